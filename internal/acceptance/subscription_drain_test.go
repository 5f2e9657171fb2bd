package acceptance

import (
	"context"
	"sync"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const notDrained = "subscription-not-drained"

func TestSubscriptionIsDrainedBeforeItIsDestroyed(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t)
	// The waits take no privilege, and the database comes from conninfo.
	observer := l.Publisher.NewRole("")
	observer.Database = ""
	l.PublisherAt(observer).Start("drain = true")
	release := l.HoldBack("t")
	l.Publisher.Exec("ALTER DATABASE " + l.Publisher.Name + " SET synchronous_commit = off")
	insertRows(l, 500)
	want := l.Publisher.Value("SELECT count(*) FROM t")

	destroy := l.StartApply("-destroy")
	awaitPolling(l)
	release()
	l.Outcome(destroy.Wait()).OK().Warns("subscription-dropped", "first waits")
	acctest.Equal(t, l.DB.Value("SELECT count(*) FROM t"), want)
	l.LeavesNothing()
}

func TestSubscriptionThatCannotBeDrainedIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).WithPublisher(`waive = ["` + notDrained + `"]`).Start("drain = true")
	l.Publisher.Exec("ALTER PUBLICATION p ADD TABLE u")
	l.Destroy().Refuses(notDrained, "public.u is published and not subscribed")
	l.Publisher.Exec("ALTER PUBLICATION p DROP TABLE u")

	l.DB.Exec("INSERT INTO t VALUES (100, 'in the way')")
	l.Publisher.Exec("INSERT INTO t VALUES (100, 'sent')")
	l.Set("enabled = false", `comment = "c"`).Apply().Refuses(notDrained, "makes no progress").Refuses(linkNotRunning, "public.t already holds a row")
	acctest.Equal(t, l.Catalog("subenabled, obj_description(oid, 'pg_subscription') IS NULL"), "t|t")

	l.DB.Exec("DELETE FROM t WHERE id = 100")
	l.Apply().OK()
	acctest.Equal(t, l.DB.Value("SELECT s FROM t WHERE id = 100"), "sent")

	l.Publisher.Exec("INSERT INTO u VALUES (2)")
	l.Plan("-destroy").OK().Lacks(notDrained)
	l.Publisher.Exec("INSERT INTO t VALUES (101)")
	l.Destroy().Refuses(notDrained, "holds changes that it has not applied", "drain = false")
	acctest.Equal(t, l.Publisher.Strings(acctest.LinkSlots), []string{l.Name})
}

func TestSubscriptionIsNotDrainedAgainstAnotherServer(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).WithPublisher().Start("drain = true")
	impostor, err := pgtest.SharedSubscriber(t).CreateDatabase(l.Publisher.Name, acctest.LinkTables, "CREATE PUBLICATION p FOR TABLE t")
	acctest.Must(t, err)
	t.Cleanup(func() { acctest.Must(t, impostor.Drop()) })
	l.PublisherAt(impostor.Endpoint()).Plan().Empty().Warns("publisher-mismatch", "not from a slot "+l.Name)
	l.Destroy().Refuses(notDrained, "no slot "+l.Name)
	l.PublisherAt(l.Publisher.Server.Database("postgres").Endpoint()).Plan().Empty().Warns("publisher-mismatch", "leads to postgres")
}

func TestSubscriptionIsNotDrainedPastAPreparedTransaction(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	acctest.VersionIndependent(t)
	options := pgtest.Options{Settings: map[string]string{"max_prepared_transactions": "5"}}
	l := acctest.LinkBetween(t, pgtest.NewServer(t, options), pgtest.NewServer(t, options)).WithPublisher().Start("drain = true", "two_phase = true")
	l.DB.WaitFor(acctest.LinkCatalog("subtwophasestate"), "e")
	l.Publisher.Exec("BEGIN; INSERT INTO t VALUES (77); PREPARE TRANSACTION 'undecided'")
	l.Destroy().Refuses(notDrained, "prepared on the subscriber")

	l.StopByHand()
	l.Publisher.Exec("COMMIT PREPARED 'undecided'")
	l.Destroy().Refuses(notDrained, "holds changes")
	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + " ENABLE")
	l.Destroy().OK()
	acctest.Equal(t, l.DB.Value("SELECT count(*) FROM t WHERE id = 77"), "1")
}

func TestSubscriptionThatIsReplacedOnItsSlotGetsNoChangeTwice(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("TRUNCATE t; ALTER PUBLICATION p SET (publish = 'insert')")
	l.DB.Exec("ALTER TABLE t DROP CONSTRAINT t_pkey")
	l.Set("create_slot = false", "copy_data = false", "slot_name = "+tfcli.Quote(l.MakeSlot())).Apply().Quiet()

	writing, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	conn := l.Publisher.Conn()
	writer.Go(func() {
		for id := 0; writing.Err() == nil && conn.TryExec("INSERT INTO t VALUES ($1)", id) == nil; id++ {
			time.Sleep(5 * time.Millisecond) // Leaves the cores to the other tests.
		}
	})
	replaced := l.Apply("-replace=" + acctest.LinkAddress)
	stop()
	writer.Wait()
	replaced.OK()
	l.Streams("t")
}
