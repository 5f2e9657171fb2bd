package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const replicationLoop = "replication-loop"

// sendBack has the publisher subscribe to the subscriber's u, and gives the name of that subscription and its slot.
func sendBack(l *acctest.Link) string {
	l.T.Helper()
	l.DB.Exec("CREATE PUBLICATION back FOR TABLE u")
	back := pgtest.UniqueName("back")
	l.DB.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", back)
	l.Publisher.Exec(fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION back WITH (create_slot = false, copy_data = false)",
		back, pgtest.Literal(l.DB.Endpoint().ConnInfo())))
	return back
}

// awaitPosition waits until the subscription's worker has heard from its publisher.
func awaitPosition(db *pgtest.DB, subscription string) {
	db.WaitFor("SELECT received_lsn IS NOT NULL FROM pg_stat_subscription WHERE relid IS NULL AND subname = "+pgtest.Literal(subscription), "t")
}

func TestSubscriptionsThatSendChangesRoundAreReported(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := acctest.NewLink(t).WithPublisher().Set("copy_data = false")
	back := sendBack(l)
	l.Plan().Quiet()

	l.Set(`publications = ["q"]`).Apply().Refuses(replicationLoop, "public.u goes back", back)
	l.LeavesNothing()
	if !l.DB.Server.AtLeast(16) {
		return
	}
	l.Set(`origin = "none"`).Plan().OK().Warns(replicationLoop)
	l.Publisher.Exec("ALTER SUBSCRIPTION " + back + " SET (origin = none)")
	l.Apply().Quiet()
	l.Publisher.Exec("INSERT INTO u VALUES (2)")
	l.DB.Exec("INSERT INTO u VALUES (3)")
	l.DB.WaitFor("SELECT id FROM u ORDER BY 1", "2", "3")
	l.Publisher.WaitFor("SELECT id FROM u ORDER BY 1", "1", "2", "3")
}

func TestLoopThatOneApplyMakesIsRefused(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).WithPublisher()
	l.DB.Exec("CREATE PUBLICATION back FOR TABLE t")
	back := pgtest.UniqueName("back")
	l.DB.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", back)
	l.Write("back.tf", tfcli.ProviderBlock("postgresql", l.Publisher.Endpoint(), `alias = "back"`, "publishers = { other = "+acctest.PublisherHCL(l.DB.Endpoint())+" }")+
		fmt.Sprintf(`resource "postgresql_subscription" "back" {
			provider     = postgresql.back
			name         = %q
			conninfo     = %q
			publications = ["back"]
			publisher    = "other"
			create_slot  = false
			copy_data    = false
		}`, back, l.DB.Endpoint().ConnInfo()))
	l.Set("create_slot = false", "copy_data = false", "slot_name = "+tfcli.Quote(l.MakeSlot())).Apply().Refuses(replicationLoop)
	enabled := acctest.LinkCatalog("subname") + " AND subenabled"
	acctest.Equal(t, len(l.DB.Strings(enabled))+len(l.Publisher.Strings(enabled)) < 2, true)
}

// The two servers are read one after the other, and the other direction does not stand still in between.
func TestLoopIsSeenWhateverHappensBetweenTheReadings(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]func(l *acctest.Link, back string){
		"the slot moves on": func(l *acctest.Link, back string) {
			l.DB.Exec("SELECT pg_logical_emit_message(false, 'filler', repeat('x', 4 << 20))")
			end := l.DB.Value("SELECT pg_current_wal_insert_lsn()")
			// A slot's restart_lsn moves only to a record of the running transactions, which each checkpoint writes.
			pgtest.Eventually(l.T, "the slot to move on", func() bool {
				l.DB.Exec("CHECKPOINT")
				return l.DB.Value("SELECT restart_lsn > $1 FROM pg_replication_slots WHERE slot_name = $2", end, back) == "t"
			})
		},
		"the worker exits": func(l *acctest.Link, back string) {
			l.Publisher.Exec("ALTER SUBSCRIPTION " + back + " CONNECTION 'host=/nonexistent'")
			l.DB.WaitFor(acctest.LinkSlots + " AND active")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), pgtest.NewServer(t, pgtest.Options{}))
			back := sendBack(l)
			awaitPosition(l.Publisher, back)
			relay := pgtest.NewRelay(t, l.DB.Endpoint(), 0)
			l.ProviderAt(relay.Endpoint, "publishers = { source = "+acctest.PublisherHCL(l.Publisher.Endpoint())+" }")
			l.Set(`publisher = "source"`, `publications = ["q"]`, "copy_data = false")

			fired := relay.Intercept([]string{"pg_last_wal_replay_lsn"}, pgtest.Delivered, func() { meanwhile(l, back) })
			l.Plan().OK().Warns(replicationLoop, "public.u goes back", back).Require(fired(), "the reading of the slots to be held back")
		})
	}
}

// A chain of servers often has one name for all of its slots, and one for all of its publications.
func TestChainOfServersIsNoLoop(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	first := pgtest.NewServer(t, pgtest.Options{}).NewDB(t, acctest.LinkTables)
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), pgtest.NewServer(t, pgtest.Options{}))
	last := first.Server.NewDB(t, acctest.LinkTables)
	// The WAL of two new servers would otherwise be at about the same position. The first is near the end of its first segment.
	for range 3 {
		l.DB.Exec(acctest.SlotNextSegment)
	}

	slot := pgtest.UniqueName("chain")
	for from, to := range map[*pgtest.DB]*pgtest.DB{first: l.Publisher, l.DB: last} {
		from.Exec("CREATE PUBLICATION chain FOR TABLE u")
		from.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", slot)
		to.Exec(fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION chain WITH (create_slot = false, copy_data = false)",
			slot, pgtest.Literal(from.Endpoint().ConnInfo())))
		awaitPosition(to, slot)
	}

	l.WithPublisher().Set(`publications = ["q"]`, "copy_data = false").Apply().Quiet()
	first.Exec("INSERT INTO u VALUES (2)")
	last.WaitFor("SELECT id FROM u", "2")
}
