package acceptance

import (
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestPlanOnlyReads(t *testing.T) {
	t.Parallel()
	// On a server of its own nothing else takes a transaction id.
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"autovacuum": "off"}})
	f := fixtureOn(t, server.NewDB(t, shopSchema))
	reader := f.db.NewRole("")
	f.db.Exec("ALTER ROLE " + reader.User + " SET default_transaction_read_only = on")
	filter := func(text string) string {
		if server.Major() < 15 {
			return ""
		}
		return `row_filters = { "sales.orders" = "` + text + `" }`
	}
	f.config(publicationHCL("same", `tables = ["sales.orders"]`, filter("id IN (1, 2)")) +
		publicationHCL("edited", `tables = ["sales.orders"]`, filter("id > 1")) +
		publicationHCL("swapped", `tables = ["t"]`) + publicationHCL("dropped") +
		identityHCL("edited", "sales.orders", "default") + identityHCL("dropped", "people", "full")).apply().quiet()

	f.config(publicationHCL("same", `tables = ["sales.orders"]`, filter("id = ANY ('{1,2}')")) +
		publicationHCL("edited", `tables = ["sales.orders", "t"]`, filter("id > 2 OR (false AND id > 1)")) +
		publicationHCL("swapped", "all_tables = true") + publicationHCL("created", `tables = ["ev"]`) +
		identityHCL("edited", "sales.orders", "full") + identityHCL("created", "ev", "full"))
	want := changes{
		"postgresql_publication.edited": tfcli.Update, "postgresql_publication.swapped": tfcli.Replace,
		"postgresql_publication.dropped": tfcli.Delete, "postgresql_publication.created": tfcli.Create,
		"postgresql_replica_identity.edited": tfcli.Update, "postgresql_replica_identity.dropped": tfcli.Delete,
		"postgresql_replica_identity.created": tfcli.Create,
	}

	const nextTransaction = "SELECT pg_snapshot_xmax(pg_current_snapshot())"
	before := f.db.Value(nextTransaction)
	f.plan().plans(want).lacks("invalid-row-filter")
	f.providerAt(reader).plan().plans(want).lacks("invalid-row-filter").warns("missing-privilege")
	equal(t, f.db.Value(nextTransaction), before)

	reader.Port = f.db.Standby().Server.Port
	f.providerAt(reader).plan().plans(want).lacks("invalid-row-filter")
}

func TestEveryStatementIsLogged(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, shopSchema)
	role := f.db.NewRole("SUPERUSER")
	f.db.Exec("ALTER ROLE " + role.User + " SET log_statement = 'all'")
	f.providerAt(role).env("TF_LOG_PROVIDER=DEBUG", "TF_LOG_PATH="+filepath.Join(f.tf.Dir, "log")).
		config(publicationHCL("p", `tables = ["t"]`, `comment = "x"`) + identityHCL("ev", "ev", "full")).apply().quiet()

	// The pool's own check of an idle connection is no statement of the provider's.
	received := 0
	for line := range strings.Lines(f.db.Server.Log()) {
		if strings.Contains(line, role.User+"@") && (strings.Contains(line, "LOG:  execute") || strings.Contains(line, "LOG:  statement")) && !strings.Contains(line, "-- ping") {
			received++
		}
	}
	log := f.read("log")
	equal(t, strings.Count(log, "Sending SQL"), received)
	for _, statement := range []string{"CREATE PUBLICATION", "COMMENT ON PUBLICATION", "REPLICA IDENTITY FULL", "FROM pg_publication", "COMMIT"} {
		if !strings.Contains(log, statement) {
			t.Errorf("the log lacks %s", statement)
		}
	}
}
