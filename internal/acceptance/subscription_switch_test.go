package acceptance

import (
	"fmt"
	"strings"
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
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.SharedSubscriber(t)).WithPublisher("show_sql = true")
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
	acctest.Equal(t, vanished.Changes[acctest.SlotAddress], tfcli.Create)
}

func TestSubscriptionIsNotMovedPastChangesThatOnlyItsSlotHolds(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).Start()
	l.StopByHand()
	insertRows(l, 10)
	slot := l.MakeSlot()
	l.Set("enabled = false", "slot_name = "+tfcli.Quote(slot))
	blind := l.Plan().OK().Warns(changesMissed, "only slot "+l.Name+" holds").Warns("slot-retains-wal", "Keep it")
	blind.Require(!strings.Contains(blind.Stdout, "pg_drop_replication_slot"), "no advice to drop the slot")

	l.WithPublisher().Apply().Refuses(changesMissed, "only slot "+l.Name+" holds")
	acctest.Equal(t, l.Catalog("subslotname"), l.Name)
	l.Set("enabled").Apply().OK()
	acctest.Equal(t, l.Streams("t").Catalog("subslotname"), slot)
}

func TestSubscriptionIsNotCreatedOnASlotThatCannotReadItsPublication(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t)
	slot := l.MakeSlot()
	l.Publisher.Exec("INSERT INTO t VALUES (2)")
	l.Publisher.Exec("CREATE PUBLICATION late FOR TABLE t")
	l.Set("check_publisher = true", "create_slot = false", "slot_name = "+tfcli.Quote(slot), `publications = ["late"]`)
	if l.Publisher.Server.Major() >= 18 {
		l.Start()
		return
	}
	l.Plan().OK().Warns(undeclaredPublication, "older than its publication", "will be refused")
	l.Set(`waive = ["` + undeclaredPublication + `"]`).Apply().OK()
	l.Plan().OK().Warns(linkNotRunning, "slot "+slot+" holds such a write")
}

func TestSubscriptionThatTakesATableBackWarnsOfTheRowsItHolds(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).Start(`publications = ["p", "q"]`, "wait_for_sync = true")
	l.Publisher.Exec("ALTER PUBLICATION q DROP TABLE u")
	l.Start("refresh_triggers = { round = 2 }", "wait_for_sync")
	l.DB.Exec("ALTER TABLE u DROP CONSTRAINT u_pkey")
	l.Publisher.Exec("ALTER PUBLICATION q ADD TABLE u")
	l.Set("refresh_triggers = { round = 3 }").Apply().OK().Warns("subscription-copy-into-filled-table", "public.u holds rows")
	l.DB.WaitFor("SELECT count(*) FROM u", "2")
}

func TestSubscriptionKeepsAConnInfoThatLeadsToItsSlot(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).Start()
	elsewhere := l.Publisher.Server.NewDB(t, acctest.LinkTables, "CREATE PUBLICATION p FOR TABLE t")
	l.Via(elsewhere.Endpoint()).Apply().Refuses("slot-lost", "does not lead to its slot", "has the former one again")
	l.Streams("t")
	l.Set("check_publisher = true").Plan().OK().Warns("slot-lost", "will be refused", "belongs to database "+l.Publisher.Name)
}

func TestSubscriberTableThatAMigrationReplacesIsReported(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).Start(`publications = ["p", "q"]`, "wait_for_sync = true")
	l.DB.Exec("CREATE TABLE copy (LIKE u INCLUDING ALL); INSERT INTO copy TABLE u; DROP TABLE u; ALTER TABLE copy RENAME TO u")
	l.Publisher.Exec("INSERT INTO u VALUES (2)")
	l.Streams("t").Apply("-refresh-only").OK()
	l.Plan().Empty().Warns(changesMissed, "public.u has been replaced")
	acctest.Equal(t, l.DB.Strings("SELECT id FROM u"), []string{"1"})

	l.DB.Exec("TRUNCATE u")
	l.Start("refresh_triggers = { round = 2 }").Streams("u").Settled()
}

func TestSubscriptionChecksTakeTheSameRoundTripsAtAnySize(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	count := func(tables int) [2]int {
		l := acctest.NewLink(t)
		create := fmt.Sprintf(`DO $$ BEGIN FOR i IN 1..%d LOOP EXECUTE format('CREATE TABLE n%%s (id int PRIMARY KEY)', i); END LOOP; END $$`, tables)
		l.DB.Exec(create)
		l.Publisher.Exec(create + "; CREATE PUBLICATION everything FOR ALL TABLES")
		publisher, subscriber := pgtest.NewRelay(t, l.Publisher.Endpoint(), 0), pgtest.NewRelay(t, l.DB.Endpoint(), 0)
		l.ProviderAt(subscriber.Endpoint, "publishers = { source = "+acctest.PublisherHCL(publisher.Endpoint)+" }")
		l.Set(`publisher = "source"`, `publications = ["everything"]`).Plan().Quiet()
		return [2]int{publisher.TakeTraffic().RoundTrips, subscriber.TakeTraffic().RoundTrips}
	}
	acctest.Equal(t, count(60), count(1))
}

func TestSubscriptionIsNotSwitchedWhileThatCannotBeProvedSafe(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.SharedSubscriber(t))
	observer := l.Publisher.NewRole("")
	l.PublisherAt(observer).Start()
	writer := l.Publisher.Conn()
	pid := writer.Value("SELECT pg_backend_pid()")
	l.Publisher.Exec("CREATE PUBLICATION b FOR TABLE t")
	l.Set(`publications = ["b"]`, "binary = true", `timeouts = { update = "2s" }`).Plan("-out=saved").Quiet()
	writer.Exec("BEGIN; INSERT INTO u VALUES (2)")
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

func TestRowsThatASecondPublicationLetsThroughAreSaidNotToBeCopied(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("CREATE PUBLICATION few FOR TABLE t WHERE (id > 5)")
	second := func(tables string) {
		bothSides(l, acctest.PublicationHCL("second", "provider = postgresql.publisher", "tables = "+tables))
	}
	second(`["u"]`)
	l.Set(`publications = ["few", postgresql_publication.second.name]`, "wait_for_sync = true").Apply().Quiet()
	second(`["u", "t"]`)
	l.Plan().OK().Warns("publication-sends-more", "public.t starts sending rows outside the filter (id > 5)")

	second(`["u"]`)
	l.Set(`publications = ["p", postgresql_publication.second.name]`).Apply().OK().Warns("publication-sends-more", "public.t will also get rows outside the filter")
	acctest.Equal(t, l.DB.Strings("SELECT id FROM t"), nil)
}
