package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

const manyRows = "INSERT INTO t SELECT n, 'lost' FROM generate_series(1000, 30000) n"

// notePositions is a change of the subscription, whose apply notes where both servers stand.
const notePositions = `comment = "noted"`

// loseRows takes a snapshot of a server, lets many rows arrive, calls meanwhile, and restores the snapshot.
func loseRows(l *acctest.Link, server *pgtest.Server, meanwhile func()) {
	l.T.Helper()
	snapshot, err := server.Snapshot()
	acctest.Must(l.T, err)
	l.Publisher.Exec(manyRows)
	l.Matches("t")
	l.Publisher.WaitFor(acctest.LinkSlots+" AND confirmed_flush_lsn >= "+pgtest.Literal(l.Publisher.Value("SELECT pg_current_wal_flush_lsn()::text")), l.Name)
	meanwhile()
	acctest.Must(l.T, snapshot.Restore())
	l.Publisher.WaitFor(acctest.LinkSlots+" AND active", l.Name)
}

func TestPublisherBehindItsSubscriberRefusesDrainRecopyAndSwitch(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	p := acctest.NewPair(t).Switchover("reverse_conninfo")
	p.Apply().Quiet()
	loseRows(p.Link, p.Publisher.Server, func() {})
	p.Publisher.Exec("INSERT INTO u VALUES (2, 'skipped')")

	const ahead = "its publisher's WAL ends at"
	p.Plan().Empty().Warns(missedChanges, ahead)
	p.Want(acctest.OnSubscriber).Apply().Refuses("switchover-not-ready", ahead)
	p.Want(acctest.OnPublisher).Set("drain = true", "enabled = false").Apply().Refuses("subscription-not-drained", ahead)
	refused := p.Set("drain", "enabled", `recopy = { u = "1" }`).Apply().Refuses(missedChanges, ahead)
	acctest.Equal(t, p.DB.Value("SELECT count(*) FROM u"), "1")

	followGapRemedy(p.Link, refused.Findings(missedChanges)[0])
	p.Apply().Lacks(missedChanges)
	p.Streams("t", "u").Settled()
}

func TestPublisherBehindItsSubscriberRefusesAnEnableAndAllowsADestroy(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	pgtest.Long(t)
	l := acctest.NewLinkFromOwnServer(t).WithPublisher().Start()
	loseRows(l, l.Publisher.Server, func() {})

	const ahead = "its publisher's WAL ends at"
	l.Set("enabled = false").Apply().Warns(missedChanges, ahead)
	l.Set("enabled").Apply().Refuses(missedChanges, ahead)
	acctest.Equal(t, l.Catalog("subenabled"), "f")

	l.Set("enabled = false", "drain = true").Apply().OK()
	l.Destroy().Refuses(missedChanges, "the publisher has been restored")
	l.Set("drain").Apply().OK()
	l.Destroy().OK()
	l.LeavesNothing()
}

func TestRestoredPublisherIsToldAfterItsWALHasPassed(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	pgtest.Long(t)
	p := acctest.NewPair(t).Switchover("reverse_conninfo")
	p.Apply().Quiet()
	loseRows(p.Link, p.Publisher.Server, func() { p.Set(notePositions).Apply().Quiet() })
	p.Publisher.Exec("INSERT INTO u VALUES (2, 'skipped')")
	p.Publisher.Exec("SELECT pg_switch_wal()")
	p.Publisher.Exec("INSERT INTO u VALUES (3, 'sent')")
	p.DB.WaitFor("SELECT id FROM u ORDER BY 1", "1", "3")

	const restored = "the publisher has been restored"
	p.Apply().Warns(missedChanges, restored)
	p.Publisher.Exec("CHECKPOINT")
	p.Want(acctest.OnSubscriber).Plan().Refuses(missedChanges, restored)
	refused := p.Want(acctest.OnPublisher).Set("drain = true", "enabled = false").Apply().Refuses(missedChanges, restored)

	followGapRemedy(p.Set("drain", "enabled"), refused.Findings(missedChanges)[0])
	p.Apply().Lacks(missedChanges)
	p.Streams("t", "u").Settled()
}

func TestRestoredSubscriberIsToldFromACrash(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{})).WithPublisher().Start()
	acctest.Must(t, l.Publisher.Server.Restart())
	acctest.Must(t, l.DB.Server.Restart())
	l.Streams("t").Settled()
	// Any change of the private state would count as drift.
	l.Plan("-refresh-only", "-detailed-exitcode").OK()
	for _, server := range []*pgtest.Server{l.Publisher.Server, l.DB.Server} {
		acctest.Must(t, server.ShutDown())
		acctest.Must(t, server.Restart())
	}
	l.Streams("t").Set("publisher").Apply().Quiet()

	loseRows(l, l.DB.Server, func() { l.Set(notePositions).Apply().Quiet() })
	l.Publisher.Exec("INSERT INTO t VALUES (99, 'sent')")
	l.DB.WaitFor("SELECT max(id) FROM t", "99")
	l.Apply().Warns(missedChanges, "the subscriber has been restored")
	followGapRemedy(l, l.Plan().Warns(missedChanges).Findings(missedChanges)[0])
	l.Apply().Lacks(missedChanges)
	l.Streams("t").Settled()
}

func TestFailoverToAStandbyThatWasBehind(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	pgtest.Long(t)
	l := acctest.NewLinkFromOwnServer(t).WithPublisher().Start()
	snapshot, err := l.Publisher.Server.Snapshot()
	acctest.Must(t, err)
	l.Publisher.Exec(manyRows)
	l.Matches("t").Set(notePositions).Apply().Quiet()

	// The snapshot becomes a standby at the same address, with the slot.
	acctest.Must(t, snapshot.Restore())
	l.Publisher.Exec("COPY (SELECT) TO PROGRAM 'cat > standby.signal'")
	acctest.Must(t, l.Publisher.Server.Restart())
	l.Publisher.Exec("SELECT pg_promote()")
	l.Publisher.Exec("INSERT INTO u VALUES (2, 'skipped')")
	l.Publisher.Exec("SELECT pg_switch_wal()")
	l.Publisher.Exec("CHECKPOINT")
	l.Publisher.Exec("INSERT INTO t VALUES (99, 'sent')")
	l.DB.WaitFor("SELECT s FROM t WHERE id = 99", "sent")
	l.Plan().Warns(missedChanges, "the publisher has been restored, or has failed over")
}
