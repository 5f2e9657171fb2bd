package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

var walFunctions = []string{
	"pg_current_wal_lsn()", "pg_current_wal_insert_lsn()", "pg_current_wal_flush_lsn()", "pg_last_wal_replay_lsn()", "pg_last_wal_receive_lsn()",
}

const linkWatch = `data "postgresql_replication_slots" "all" { depends_on = [postgresql_subscription.s] }
	data "postgresql_subscription" "watched" {
	  name      = postgresql_subscription.s.name
	  publisher = "source"
	}
	output "retained" { value = [for slot in data.postgresql_replication_slots.all.slots : slot.retained_bytes] }
	output "lag" { value = [data.postgresql_subscription.watched.lag_bytes] }`

// destroyWhileBehind requires that the drain brings in rows which are held back when it begins.
func destroyWhileBehind(l *acctest.Link) {
	l.T.Helper()
	release := l.HoldBack("t")
	insertRows(l, 100)
	destroy := l.Remove("watch.tf").StartApply("-destroy")
	awaitPolling(l)
	release()
	l.Outcome(destroy.Wait()).OK()
	acctest.Equal(l.T, l.DB.Value("SELECT count(*) FROM t"), l.Publisher.Value("SELECT count(*) FROM t"))
	l.LeavesNothing()
}

func TestBetweenAuroraClusters(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_level": "replica"}}))
	// The server calls a built-in function by its OID, whatever its body is replaced with.
	for i, function := range walFunctions {
		l.DB.Exec(fmt.Sprintf(`ALTER FUNCTION %s RENAME TO replaced_%d; CREATE FUNCTION pg_catalog.%[1]s RETURNS pg_lsn LANGUAGE plpgsql AS
			$$ BEGIN RAISE object_not_in_prerequisite_state USING MESSAGE = 'wal_level must be set to ''logical'''; END $$`, function, i))
	}
	l.DB.Exec("SELECT pg_create_physical_replication_slot('physical', true)")
	l.Publisher.Exec("ALTER DATABASE " + l.Publisher.Name + " SET rds.logical_replication = on")
	l.Publisher.Exec(`ALTER FUNCTION pg_logical_emit_message(bool, text, text` + flushParameter(l.Publisher) + `) RENAME TO emit;
		CREATE FUNCTION pg_catalog.pg_logical_emit_message(bool, text, text) RETURNS pg_lsn LANGUAGE sql AS
		$$ SELECT emit($1, $2, $3); SELECT '0/1'::pg_lsn $$`)

	applied := l.WithPublisher().Set("drain = true", "wait_for_sync = true").Write("watch.tf", linkWatch).Apply().Quiet()
	acctest.Equal(t, acctest.Output[[]*int64](applied, "retained"), []*int64{nil})
	acctest.Equal(t, acctest.Output[[]*int64](applied, "lag")[0] != nil, true)
	destroyWhileBehind(l.Streams("t").Settled())
}

func flushParameter(db *pgtest.DB) string {
	if db.Server.AtLeast(17) {
		return ", bool"
	}
	return ""
}

func TestWithoutExecuteOnTheWALFunctions(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 16)
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t)
	for _, function := range walFunctions {
		l.DB.Exec("REVOKE EXECUTE ON FUNCTION " + function + " FROM PUBLIC")
		l.Publisher.Exec("REVOKE EXECUTE ON FUNCTION " + function + " FROM PUBLIC")
	}
	owner := l.DB.NewRole("IN ROLE pg_create_subscription")
	l.DB.Exec(fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %s; ALTER TABLE t OWNER TO %[2]s", l.DB.Name, owner.User))
	l.ProviderAt(owner, "publishers = { source = "+acctest.PublisherHCL(l.Publisher.NewRole(""))+" }")

	applied := l.Set(`publisher = "source"`, "drain = true", "wait_for_sync = true").Write("watch.tf", linkWatch).Apply().Quiet()
	acctest.Equal(t, acctest.Output[[]*int64](applied, "lag"), []*int64{nil})
	destroyWhileBehind(l.Streams("t").Settled())
}
