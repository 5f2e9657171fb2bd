package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSubscriptionImportPlansEmpty(t *testing.T) {
	t.Parallel()
	l := newLink(t).subscribeByHand()
	before := l.catalog("oid, xmin")
	password := l.publisher.Endpoint().Password
	l.apply().fails("already exists", "terraform import postgresql_subscription.NAME '"+l.db.Name+"."+l.name+"'")
	l.run("import", linkAddress, l.db.Name+"."+l.name).quiet()
	l.settled()

	l.set("password_wo_version = 1", "copy_data = false", "wait_for_sync = true", "check_publisher = true").settled()
	e := l.publisher.Endpoint()
	uri := fmt.Sprintf("postgresql://%s:%s@%s:%d/%s?sslmode=disable", e.User, password, e.Host, e.Port, e.Database)
	l.set("password_wo", "password_wo_version", "conninfo = "+tfcli.Quote(uri)).apply().empty()
	equal(t, strings.Contains(l.read("terraform.tfstate"), password), false)
	equal(t, l.streams("t").catalog("oid, xmin"), before)

	l.via(l.replicator()).start("password_wo_version = 1").settled()
	l.destroy().ok()
	l.leavesNothing()
}

func TestSubscriptionImportGeneratesConfiguration(t *testing.T) {
	t.Parallel()
	l := newLink(t).subscribeByHand()
	l.db.Exec(fmt.Sprintf("ALTER SUBSCRIPTION %[1]s SET (binary = true, synchronous_commit = 'true'); ALTER SUBSCRIPTION %[1]s RENAME TO \"Other\"", l.name))
	before := l.catalog("oid, xmin")
	l.config("import {\nto = "+linkAddress+"\nid = \"other\"\n}").plan("-generate-config-out=generated.tf").fails(`did you mean`, "Other")
	l.config("import {\nto = " + linkAddress + "\nid = \"Other\"\n}").plan("-generate-config-out=generated.tf").ok()
	l.apply().quiet().plans(changes{linkAddress: tfcli.Import})
	equal(t, l.settled().streams("t").catalog("oid, xmin"), before)
	equal(t, strings.Contains(l.read("generated.tf")+l.read("terraform.tfstate"), l.publisher.Endpoint().Password), false)
}

func TestSubscriptionImportsByIdentity(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	needsTerraform(t, 12)
	l := newLink(t).subscribeByHand().set("password_wo_version = 3")
	l.write("import.tf", fmt.Sprintf("import {\nto = %s\nidentity = { name = %q }\n}", linkAddress, l.name))
	l.apply().quiet().plans(changes{linkAddress: tfcli.Import})
	l.settled()
}

func TestSubscriptionsDataSourceReportsTheUnmanaged(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := newLink(t).subscribeByHand()
	newLink(t).subscribeByHand() // One of another database is not listed.
	listing := func(managed ...string) result {
		return l.config(`data "postgresql_subscriptions" "all" { managed = ` + tfcli.List(managed...) + ` }
			output "names" { value = data.postgresql_subscriptions.all.names }
			output "unmanaged" { value = data.postgresql_subscriptions.all.unmanaged }`).apply()
	}
	equal(t, output[[]string](listing().warns("unmanaged-subscription", l.name), "unmanaged"), []string{l.name})
	equal(t, output[[]string](listing(l.name).quiet(), "names"), []string{l.name})
}
