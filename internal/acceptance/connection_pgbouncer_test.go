//go:build extras

package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestThroughPgBouncer(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable)
	owner := f.DB.NewRole("SUPERUSER").User
	pooled := pgtest.PgBouncer(t, f.DB.Endpoint())
	f.ProviderAt(pooled, "role = "+tfcli.Quote(owner), `waive = ["`+sendsMore+`"]`)
	config := func(filter string) string {
		return acctest.FeedIdentity + fmt.Sprintf(`resource "postgresql_publication" "p" {
			count       = 12
			name        = "p${count.index}"
			tables      = [postgresql_replica_identity.t.table]
			row_filters = { t = %q }
		}`, filter)
	}
	f.Converge(config("id > 1")).Quiet()
	f.Config(config("absent > 1 AND")).Plan().Refuses("invalid-row-filter")
	f.Converge(config("s IN ('a', 'b')")).Quiet()
	acctest.Equal(t, f.DB.Value("SELECT DISTINCT pubowner::regrole FROM pg_publication"), owner)

	// The application shares these server connections.
	for range 8 {
		rows, err := pooled.TryStrings("SELECT current_user, current_setting('lock_timeout'), current_setting('search_path'), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())")
		acctest.Must(t, err)
		acctest.Equal(t, rows, []string{`postgres|0|"$user", public|0`})
	}

	reader := f.DB.Conn()
	reader.Exec("BEGIN; TABLE t")
	f.Config(strings.Replace(config("s IN ('a', 'b')"), `mode  = "full"`, "mode = \"nothing\"\nwaive = [\"unidentified-published-table\"]", 1))
	f.ProviderAt(pooled, `lock_timeout = "50ms"`, `lock_retry_for = "0s"`).Apply().Fails(fmt.Sprint("backend pid ", reader.PID))
	apply := f.ProviderAt(pooled, `lock_timeout = "1h"`).StartApply()
	f.DB.WaitFor(acctest.ProviderWaits, "1")
	apply.Interrupt()
	f.Outcome(apply.Wait()).Fails("interrupted")
	f.DB.WaitFor(acctest.ProviderWaits, "0")
	reader.Close()

	f.Destroy().OK()
	acctest.Equal(t, f.DB.Dump(), "")
}

func TestSlotThroughPgBouncer(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 17)
	t.Parallel()
	f, name := acctest.NewFixture(t), pgtest.UniqueName("slot")
	f.ProviderAt(pgtest.PgBouncer(t, f.DB.Endpoint())).Config(acctest.SlotBlock(name)).Apply().Quiet()

	changed := f.Config(acctest.SlotBlock(name, "failover = true")).Apply()
	if pgBouncerCarriesReplication(t) {
		changed.Quiet()
		acctest.Equal(t, slotColumns(f.DB, "failover"), "t")
	} else {
		changed.Fails("does not carry replication", "the server's own host and port", "PgBouncer 1.23")
		acctest.Equal(t, slotColumns(f.DB, "failover"), "f")
	}
}

func pgBouncerCarriesReplication(t *testing.T) bool {
	t.Helper()
	version, err := exec.CommandContext(t.Context(), os.Getenv("PGREPL_PGBOUNCER"), "--version").Output()
	acctest.Must(t, err)
	var major, minor int
	_, err = fmt.Sscanf(string(version), "PgBouncer %d.%d", &major, &minor)
	acctest.Must(t, err)
	return major > 1 || minor >= 23
}
