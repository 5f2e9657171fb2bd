package walk

import (
	"fmt"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const schemaSubscription = "replica"

// schemaSettings is all that varies in the configuration of a walk through migrations.
type schemaSettings struct {
	syncSchema           string
	waitForSync, viaRoot bool
	mode                 mode
	disabled             bool
	// recopy is the whole argument, as a message has last printed it.
	recopy string
	// gapsMended stands in the publication's comment.
	gapsMended int
}

// settingsOfWalk gives each combination once in 16 walks, and both values of each setting in the first four.
func settingsOfWalk(number int) schemaSettings {
	bit := func(position int) bool { return number>>position&1 == 1 }
	settings := schemaSettings{syncSchema: "tables", waitForSync: !bit(1), viaRoot: bit(0) != bit(1) != bit(2), mode: withPublisher}
	if bit(0) {
		settings.syncSchema = "minimal"
	}
	if bit(1) != bit(3) {
		settings.mode = withCheckPublisher
	}
	return settings
}

func (w *schemaWorld) configure() {
	providers := tfcli.ProviderBlock("postgresql", w.publisher.Endpoint(), `alias = "publisher"`) +
		tfcli.ProviderBlock("postgresql", w.subscriber.Endpoint(), publishersHCL(w.publisher.Endpoint()))
	publication := resourceHCL(publicationAddress("it"), []string{
		onPublisher,
		`name = "everything"`,
		"all_tables = true",
		fmt.Sprintf("publish_via_partition_root = %t", w.settings.viaRoot),
		fmt.Sprintf(`comment = "%d gaps mended"`, w.settings.gapsMended),
	})
	login := w.publisher.Endpoint()
	login.User = replicator
	reach := `publisher = "source"`
	if w.settings.mode == withCheckPublisher {
		reach = "check_publisher = true"
	}
	subscription := resourceHCL(subscriptionAddress, []string{
		"name = " + tfcli.Quote(schemaSubscription),
		"conninfo = " + tfcli.Quote(acctest.LinkConnInfo(login)),
		"password_wo = " + tfcli.Quote(replicatorPassword),
		"publications = [" + publicationAddress("it") + ".name]",
		reach,
		"sync_schema = " + tfcli.Quote(w.settings.syncSchema),
		fmt.Sprintf("wait_for_sync = %t", w.settings.waitForSync),
		fmt.Sprintf("enabled = %t", !w.settings.disabled),
		w.settings.recopy,
		"timeouts {\n    create = \"60s\"\n    update = \"60s\"\n  }",
	})
	acctest.Must(w.t, w.terraform.Write("main.tf", providers+publication+"\n"+subscription+"\n"))
}
