//go:build extras

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestThroughPgBouncer(t *testing.T) {
	needsPostgreSQL(t, 15)
	t.Parallel()
	f := newFixture(t, feedTable)
	owner := f.db.NewRole("SUPERUSER").User
	pooled := pgtest.PgBouncer(t, f.db.Endpoint())
	f.providerAt(pooled, "role = "+tfcli.Quote(owner))
	config := func(filter string) string {
		return feedIdentity + fmt.Sprintf(`resource "postgresql_publication" "p" {
			count       = 12
			name        = "p${count.index}"
			tables      = [postgresql_replica_identity.t.table]
			row_filters = { t = %q }
		}`, filter)
	}
	f.converge(config("id > 1")).quiet()
	f.config(config("absent > 1 AND")).plan().refuses("invalid-row-filter")
	f.converge(config("s IN ('a', 'b')")).quiet()
	equal(t, f.db.Value("SELECT DISTINCT pubowner::regrole FROM pg_publication"), owner)

	// The application shares these server connections.
	for range 8 {
		rows, err := pooled.TryStrings("SELECT current_user, current_setting('lock_timeout'), current_setting('search_path'), (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())")
		must(t, err)
		equal(t, rows, []string{`postgres|0|"$user", public|0`})
	}

	reader := f.db.Conn()
	reader.Exec("BEGIN; TABLE t")
	f.config(strings.Replace(config("s IN ('a', 'b')"), `mode  = "full"`, "mode = \"nothing\"\nwaive = [\"unidentified-published-table\"]", 1))
	f.providerAt(pooled, `lock_timeout = "50ms"`, `lock_retry_for = "0s"`).apply().fails(fmt.Sprint("backend pid ", reader.PID))
	apply := f.providerAt(pooled, `lock_timeout = "1h"`).startApply()
	f.db.WaitFor(providerWaits, "1")
	apply.Interrupt()
	f.outcome(apply.Wait()).fails("interrupted")
	f.db.WaitFor(providerWaits, "0")
	reader.Close()

	f.destroy().ok()
	equal(t, f.db.Dump(), "")
}
