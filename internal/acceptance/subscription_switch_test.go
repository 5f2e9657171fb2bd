package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	changesMissed         = "changes-missed"
	undeclaredPublication = "subscription-references-undeclared-publication"
)

// insertRows inserts count rows into t, in two transactions, so that one is still unread while the other is held back.
func insertRows(l *acctest.Link, count int) {
	for range 2 {
		l.Publisher.Exec(fmt.Sprintf("INSERT INTO t SELECT (SELECT max(id) FROM t) + n, 'behind' FROM generate_series(1, %d) n", count/2))
	}
}

// awaitPolling returns once the provider has been connected to the publisher for longer than its checks take.
func awaitPolling(l *acctest.Link) {
	l.Publisher.WaitFor("SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'terraform-provider-postgresql' "+
		"AND backend_start < now() - interval '1.5 s'", "t")
}

// bothSides adds a provider for the publisher, and the resources.
func bothSides(l *acctest.Link, resources string) *acctest.Link {
	l.Write("publisher.tf", tfcli.ProviderBlock("postgresql", l.Publisher.Endpoint(), `alias = "publisher"`)+resources)
	return l
}

func TestSubscriptionThatIsBehindTakesOnANewPublicationWithoutLosingARow(t *testing.T) {
	t.Parallel()
	l := acctest.NewLinkFromOwnServer(t).WithPublisher("show_sql = true")
	l.Set("wait_for_sync = true").Apply().OK()
	release := l.HoldBack("t")
	insertRows(l, 500)
	// Its row is written before the publication exists, and committed after the subscriber has caught up with the rest.
	slow := l.Publisher.Conn()
	slow.Exec("BEGIN; INSERT INTO t VALUES (-1, 'slow')")

	bothSides(l, acctest.PublicationHCL("b", "provider = postgresql.publisher", `tables = ["t"]`))
	apply := l.Set("publications = [postgresql_publication.b.name]").StartApply()
	awaitPolling(l)
	release()
	l.Matches("t")
	acctest.Equal(t, l.Catalog("subpublications"), "{p}")
	slow.Exec("COMMIT")
	l.Outcome(apply.Wait()).OK().Lacks(changesMissed).Lacks(undeclaredPublication).Says("pg_logical_emit_message")
	acctest.Equal(t, l.Streams("t").Catalog("subpublications"), "{b}")
}

func TestSubscriptionThatCannotCatchUpKeepsItsPublications(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).Start("check_publisher = true").Set("enabled = false")
	l.Apply().Quiet()
	insertRows(l, 10)
	l.Publisher.Exec("CREATE PUBLICATION b FOR TABLE t")
	l.Set(`publications = ["b"]`).Apply().Warns(changesMissed, "will be refused").Refuses(changesMissed, "it is disabled", "enabled = true")

	l.DB.Exec("INSERT INTO t VALUES (5, 'in the way')")
	l.Set("enabled").Apply().Refuses(changesMissed, "makes no progress")
	acctest.Equal(t, l.Catalog("subenabled, subpublications"), "f|{p}")

	l.DB.Exec("DELETE FROM t WHERE id = 5")
	l.Apply().Quiet()
	acctest.Equal(t, l.Streams("t").Catalog("subpublications"), "{b}")
}

func TestSubscriptionRefusesAMistypedPublication(t *testing.T) {
	t.Parallel()
	for name, reach := range map[string]string{"alone": "check_publisher = false", "with the publisher": "check_publisher = true"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := acctest.NewLink(t).Start(reach)
			l.Set(`publications = ["pp"]`).Apply().Refuses(undeclaredPublication, "pp")
			acctest.Equal(t, l.Streams("t").Catalog("subpublications"), "{p}")
		})
	}
}

func TestSubscriptionAndItsPublicationArePlannedTogetherInSilence(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).WithPublisher()
	slot := pgtest.UniqueName("slot")
	bothSides(l, acctest.PublicationHCL("feed", "provider = postgresql.publisher", `tables = ["t"]`)+
		acctest.SlotBlock(slot, "provider = postgresql.publisher", "publications = [postgresql_publication.feed.name]"))
	l.Start("publications = [postgresql_publication.feed.name]", "create_slot = false", "slot_name = "+acctest.SlotAddress+".name").Settled()

	l.StopByHand()
	l.Publisher.Exec("SELECT pg_drop_replication_slot($1)", slot)
	vanished := l.Plan().OK().Warns("slot-lost", "has gone from the server", "copy them again")
	acctest.Equal(t, vanished.Changes[acctest.SlotAddress], tfcli.Update)
}

func TestSubscriptionIsNotSwitchedWhileThatCannotBeProvedSafe(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLinkFromOwnServer(t)
	observer := l.Publisher.NewRole("")
	l.PublisherAt(observer).Start()
	writer := l.Publisher.Conn()
	pid := writer.Value("SELECT pg_backend_pid()")
	// A writer that is older than b keeps the slot from moving past b's creation, which would prove the switch safe.
	writer.Exec("BEGIN; INSERT INTO u VALUES (2)")
	l.Publisher.Exec("CREATE PUBLICATION b FOR TABLE t")
	l.Set(`publications = ["b"]`, "binary = true", `timeouts = { update = "2s" }`).Plan("-out=saved").Quiet()
	l.Apply("saved").Refuses(changesMissed, "open write transactions (pid "+pid)
	writer.Exec("COMMIT")

	l.Publisher.Exec("ALTER ROLE " + observer.User + " NOLOGIN")
	l.Apply().Refuses(changesMissed, "out of reach")
	acctest.Equal(t, l.Catalog("subpublications, subbinary"), "{p}|f")
}

func TestSubscriptionThatHasStoppedItselfCanGiveUpThePublicationAtFault(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).Start("check_publisher = true", "disable_on_error = true", `publications = ["p", "q"]`, "wait_for_sync = true")
	l.DB.Exec("INSERT INTO u VALUES (2)")
	l.Publisher.Exec("INSERT INTO u VALUES (2); ALTER PUBLICATION p SET (publish = 'insert')")
	l.DB.WaitFor(acctest.LinkCatalog("subenabled"), "f")
	l.Set(`publications = ["p"]`).Apply().OK().Warns(changesMissed, "gives up publication q")

	// Its errors are in the past, and it was Terraform that disabled it.
	l.Streams("t").Set("enabled = false").Apply().Quiet()
	l.Set("enabled").Plan().Quiet()
}

func TestSubscriptionFinishesAFirstCopyBeforeItTakesOnAPublication(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).WithPublisher()
	l.Set("enabled = false").Apply().Quiet()
	// The copy waits for this key, as a long one would for its rows.
	obstacle := l.DB.Conn()
	obstacle.Exec("BEGIN; INSERT INTO t VALUES (1)")
	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + " ENABLE")
	l.DB.WaitFor("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'", "1")
	insertRows(l, 10)
	l.Publisher.Exec("CREATE PUBLICATION b FOR TABLE t")

	apply := l.Set("enabled", `publications = ["b"]`).StartApply()
	awaitPolling(l)
	acctest.Equal(t, l.Catalog("subpublications"), "{p}")
	obstacle.Exec("ROLLBACK")
	l.Outcome(apply.Wait()).Quiet()
	l.Streams("t")
}
