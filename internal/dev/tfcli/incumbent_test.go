//go:build extras

package tfcli_test

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestPluginRunsWithAndWithoutInit(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE TABLE t (id int PRIMARY KEY)")
	incumbent, err := tfcli.Incumbent()
	equal(t, err, nil)
	w := workspace(t, tfcli.ProviderBlock("postgresql", db.Endpoint())+`
		resource "postgresql_publication" "p" {
			name   = "p"
			tables = ["public.t"]
		}`, incumbent)

	lock := db.Conn()
	lock.Exec("BEGIN; LOCK t")
	process, err := w.Start("apply", "-json", "-auto-approve")
	equal(t, err, nil)
	db.WaitFor("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'", "1")
	equal(t, process.Exited(), false)
	process.Kill()
	killed, err := process.Wait()
	equal(t, err, nil)
	equal(t, killed.ExitCode, -1)
	lock.Close()

	_, err = tfcli.Succeeded(w.Init())
	equal(t, err, nil)
	_, err = tfcli.Succeeded(w.Apply())
	equal(t, err, nil)
	equal(t, db.Value("SELECT pubname, tablename FROM pg_publication_tables"), "p|t")
}
