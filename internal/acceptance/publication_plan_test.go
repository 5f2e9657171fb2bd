package acceptance

import (
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestPlanOnlyReads(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	// On a server of its own nothing else takes a transaction id.
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"autovacuum": "off"}})
	f := acctest.FixtureOn(t, server.NewDB(t, acctest.ShopSchema))
	reader := f.DB.NewRole("")
	f.DB.Exec("ALTER ROLE " + reader.User + " SET default_transaction_read_only = on")
	filter := func(text string) string {
		if !server.AtLeast(15) {
			return ""
		}
		return `row_filters = { "sales.orders" = "` + text + `" }`
	}
	f.Config(acctest.PublicationHCL("same", `tables = ["sales.orders"]`, filter("id IN (1, 2)")) +
		acctest.PublicationHCL("edited", `tables = ["sales.orders"]`, filter("id > 1")) +
		acctest.PublicationHCL("swapped", `tables = ["t"]`) + acctest.PublicationHCL("dropped") +
		acctest.IdentityHCL("edited", "sales.orders", "default") + acctest.IdentityHCL("dropped", "people", "full")).Apply().Quiet()

	f.Config(acctest.PublicationHCL("same", `tables = ["sales.orders"]`, filter("id = ANY ('{1,2}')")) +
		acctest.PublicationHCL("edited", `tables = ["sales.orders", "t"]`, filter("id > 2 OR (false AND id > 1)")) +
		acctest.PublicationHCL("swapped", "all_tables = true") + acctest.PublicationHCL("created", `tables = ["ev"]`) +
		acctest.IdentityHCL("edited", "sales.orders", "full") + acctest.IdentityHCL("created", "ev", "full"))
	want := acctest.Changes{
		"postgresql_publication.edited": tfcli.Update, "postgresql_publication.swapped": tfcli.Replace,
		"postgresql_publication.dropped": tfcli.Delete, "postgresql_publication.created": tfcli.Create,
		"postgresql_replica_identity.edited": tfcli.Update, "postgresql_replica_identity.dropped": tfcli.Delete,
		"postgresql_replica_identity.created": tfcli.Create,
	}

	const nextTransaction = "SELECT pg_snapshot_xmax(pg_current_snapshot())"
	before := f.DB.Value(nextTransaction)
	f.Plan().Plans(want).Lacks("invalid-row-filter")
	f.ProviderAt(reader).Plan().Plans(want).Lacks("invalid-row-filter").Warns("missing-privilege")
	acctest.Equal(t, f.DB.Value(nextTransaction), before)

	reader.Port = f.DB.Standby().Server.Port
	f.ProviderAt(reader).Plan().Plans(want).Lacks("invalid-row-filter")
}

func TestEveryStatementIsLogged(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.ShopSchema)
	role := f.DB.NewRole("SUPERUSER")
	f.DB.Exec("ALTER ROLE " + role.User + " SET log_statement = 'all'")
	f.ProviderAt(role).Env("TF_LOG_PROVIDER=DEBUG", "TF_LOG_PATH="+filepath.Join(f.TF.Dir, "log")).
		Config(acctest.PublicationHCL("p", `tables = ["t"]`, `comment = "x"`) + acctest.IdentityHCL("ev", "ev", "full")).Apply().Quiet()

	// The pool's own check of an idle connection is no statement of the provider's.
	received := 0
	for line := range strings.Lines(f.DB.Server.Log()) {
		if strings.Contains(line, role.User+"@") && (strings.Contains(line, "LOG:  execute") || strings.Contains(line, "LOG:  statement")) && !strings.Contains(line, "-- ping") {
			received++
		}
	}
	log := f.Read("log")
	acctest.Equal(t, strings.Count(log, "Sending SQL"), received)
	for _, statement := range []string{"CREATE PUBLICATION", "COMMENT ON PUBLICATION", "REPLICA IDENTITY FULL", "FROM pg_publication", "COMMIT"} {
		if !strings.Contains(log, statement) {
			t.Errorf("the log lacks %s", statement)
		}
	}
}
