package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// followAdvice runs the ALTER SYSTEM statements of a finding, and restarts the server.
func followAdvice(t *testing.T, db *pgtest.DB, r acctest.Result, code string) {
	t.Helper()
	for _, piece := range acctest.OfferedCode(r.Findings(code)[0]) {
		for line := range strings.SplitSeq(piece, "\n") {
			if strings.HasPrefix(line, "ALTER SYSTEM") {
				db.Exec(line)
			}
		}
	}
	acctest.Must(t, db.Server.Restart())
}

func TestSubscriptionWithoutRoomForItsCopyIsReported(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	const code = "replication-limit"
	cramped := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{
		"max_replication_slots": "1", "max_wal_senders": "1", "max_logical_replication_workers": "1", "max_worker_processes": "2",
	}})

	t.Run("on the publisher", func(t *testing.T) {
		l := acctest.LinkBetween(t, cramped, pgtest.SharedSubscriber(t)).WithPublisher()
		l.Apply().Refuses(code, "max_replication_slots is 1 on the publisher", "max_wal_senders is 1 on the publisher")
		l.LeavesNothing()
		l.Set(`waive = ["replication-limit"]`).Apply().OK()
		bothSides(l.Set("waive"), acctest.SlotBlock("another", "provider = postgresql.publisher"))
		l.Plan().OK().Warns(linkNotRunning, "max_replication_slots is 1").Warns(code, "the new slot")
		acctest.Equal(t, l.DB.Strings("SELECT id FROM t"), nil)
		followAdvice(t, l.Publisher, l.Remove("publisher.tf").Plan(), code)
		l.Streams("t").Start().Settled()
	})
	t.Run("on the subscriber", func(t *testing.T) {
		l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), cramped)
		refused := l.Apply().Refuses(code, "max_logical_replication_workers is 1 on the subscriber", "max_worker_processes is 2")
		l.LeavesNothing()
		followAdvice(t, l.DB, refused, code)
		l.Start().Settled()
	})
}

func TestFailoverSlotThatAStandbyWouldLackIsReported(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 17)
	const code = "failover-not-ready"
	l := acctest.NewLinkFromOwnServer(t)
	l.PublisherAt(l.Publisher.NewRole("")).Start("failover = true")
	standby := l.Publisher.Standby()
	l.Publisher.WaitFor("SELECT count(*) FROM pg_stat_replication WHERE application_name = 'walreceiver'", "1")
	bothSides(l, acctest.SlotBlock("connector", "provider = postgresql.publisher", "failover = true"))
	unready := l.Plan().OK().Warns(code, "sync_replication_slots", "hot_standby_feedback", "primary_slot_name", "synchronized_standby_slots")
	acctest.Equal(t, len(unready.Findings(code)), 2)

	l.Publisher.Exec("SELECT pg_create_physical_replication_slot('the_standby_slot', true)")
	standby.Exec("ALTER SYSTEM SET primary_slot_name = 'the_standby_slot'")
	standby.Exec("ALTER SYSTEM SET primary_conninfo = " + pgtest.Literal(l.Publisher.Endpoint().ConnInfo()))
	followAdvice(t, standby, unready, code)
	l.Publisher.Exec("ALTER SYSTEM SET synchronized_standby_slots = 'the_standby_slot'")
	l.Publisher.Exec("SELECT pg_reload_conf()")
	standby.WaitFor("SELECT slot_name FROM pg_replication_slots WHERE synced", l.Name)
	l.Plan().Quiet()

	l.PublisherAt(standby.Endpoint()).Plan().OK().Warns("publisher-mismatch", "is not the primary")
}

func TestSubscriptionOnAStandbyIsNotTakenForBroken(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), pgtest.NewServer(t, pgtest.Options{})).Start()
	l.ProviderAt(l.DB.Standby().Endpoint()).Plan().Empty().Lacks(linkNotRunning).Warns("server-read-only", "is on a standby")
}

func TestPublishersTakeNoSecretAndLeaveNone(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t)
	role := l.Publisher.NewRole("")
	l.Publisher.Exec("ALTER ROLE " + role.User + " PASSWORD 'hunter2'")
	role.Password = "hunter2"
	applied := l.PublisherAt(role).Env("TF_LOG_PROVIDER=TRACE").Apply().Quiet()
	acctest.Equal(t, strings.Contains(applied.Stdout+applied.Stderr+l.Read("terraform.tfstate"), "hunter2"), false)

	// The provider's own password, and the runner's, would let this superuser in.
	e := l.Publisher.Endpoint()
	l.Env("PGPASSWORD=" + e.Password).Provider(fmt.Sprintf(`publishers = { source = { host = %q, port = %d, sslmode = "disable" } }`, e.Host, e.Port))
	l.Plan().Empty().Warns("publisher-unreachable", "password authentication failed")
	l.Set(`publisher = "sorce"`).Plan().Fails(`no entry "sorce"`, "did you mean `source`")

	l.Provider(`publishers = { a = { host = "127.0.0.1", port = 0, password = "hunter2" }, b = { connection_string = "pasword=hunter2" } }`)
	invalid := l.Validate().Fails(`"a"`, "Invalid port").Fails(`"b"`, "Invalid connection_string")
	invalid.Omits("hunter2")
}

func TestPublisherThatIsUnknownAtPlanIsAskedAtApply(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).Start()
	l.Write("later.tf", acctest.LaterHCL(1, "entry = "+acctest.PublisherHCL(l.Publisher.Endpoint())))
	l.Provider("publishers = { source = local.later.entry }")
	l.Set(`publisher = "source"`, `publications = ["p", "q"]`).Apply().Quiet().Plans(acctest.Changes{acctest.LinkAddress: tfcli.Update, "terraform_data.later": tfcli.Create})
	l.Streams("t", "u")
}
