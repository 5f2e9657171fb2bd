package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

func TestWithheldRowsBesideTheirSchema(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const schema = `schemas = ["s"]`
	f := acctest.NewFixture(t, peopleTable)
	config := func(arguments ...string) *acctest.Fixture { return f.Config(acctest.PublicationHCL("p", arguments...)) }
	config(onlyPeople, peopleRows, schema).Apply().Refuses(ignoredRestriction, "through schema s")
	acctest.Equal(t, f.DB.Dump(), "")

	config(onlyPeople, peopleRows).Apply().Quiet()
	_, waiver := offered(config(onlyPeople, peopleRows, schema).Apply().Refuses(ignoredRestriction), ignoredRestriction)
	requireSent(f, "p", secretRow("s.people"), "plain")
	config(onlyPeople, peopleRows, schema, waiver).Apply().OK()
	requireSent(f, "p", secretRow("s.people"), "plain secret")

	// What goes out already only warns, but another filter that has no effect is refused again.
	config(onlyPeople, peopleRows, schema, `comment = "changed"`).Apply().OK().Warns(ignoredRestriction)
	config(onlyPeople, `row_filters = { "s.people" = "id > 7" }`, schema).Apply().Refuses(ignoredRestriction)
	f.Destroy().OK()
}

func TestWithheldRowsInASharedPublication(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, `CREATE SCHEMA whole; CREATE TABLE whole.t (id int PRIMARY KEY);
		CREATE TABLE ev (id int PRIMARY KEY, name text) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT;
		CREATE TABLE staff (PRIMARY KEY (id)) INHERITS (s.people); CREATE TABLE base (id int PRIMARY KEY); CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (base)`).
		Provider(`waive = ["children-not-published"]`)
	owner := func(arguments ...string) *acctest.Fixture {
		return f.Config(acctest.PublicationHCL("shared", append(arguments, keepOthers, "publish_via_partition_root = true")...))
	}
	owner(`schemas = ["whole"]`).Apply().Quiet()
	f.DB.Exec("ALTER PUBLICATION shared ADD TABLE ONLY s.people WHERE (id > 0), ev1 WHERE (id > 0), heir")
	before := f.DB.Dump()

	team := acctest.FixtureOn(t, f.DB)
	team.Config(acctest.MemberHCL("a", "whole.t", `row_filter = "id > 0"`)).Apply().Refuses(ignoredRestriction, "through schema whole")
	team.Config(acctest.MemberHCL("b", "ev")).Apply().Refuses(ignoredRestriction, "public.ev1 is published through its ancestor")
	team.Config(acctest.MemberHCL("c", "staff")+acctest.MemberHCL("d", "base", `row_filter = "id > 0"`)).Apply().
		Refuses(childrenUnlimited, "public.staff inherits from s.people").Refuses(childrenUnlimited, "public.heir inherits from public.base")
	owner(`schemas = ["whole", "s"]`).Apply().Refuses(ignoredRestriction, "s.people is also published")
	owner(`schemas = ["whole"]`, `tables = ["ev", "staff"]`).Apply().Refuses(ignoredRestriction, "public.ev1").Refuses(childrenUnlimited, "public.staff")
	owner(`schemas = ["whole"]`, onlyPeople).Apply().Refuses(notConfigured, "s.people would send the rows outside")
	acctest.Equal(t, f.DB.Dump(), before)

	team.Config(acctest.MemberHCL("c", "staff", `row_filter = "id > 0"`)).Apply().Quiet()
	requireSent(f, "shared", secretRow("s.people")+";"+secretRow("ev")+";"+secretRow("staff"), "plain")
	team.Destroy().OK()
}

func TestWithheldInAParentAndNotInItsChild(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, "CREATE SCHEMA more; CREATE TABLE more.staff (PRIMARY KEY (id)) INHERITS (s.people)")
	const both = `tables = ["s.people", "more.staff"]; `
	cases := acctest.FindingCases{
		"rows":         {Body: both + peopleRows, Warns: childrenUnlimited, Refuses: childrenUnlimited},
		"columns":      {Body: both + peopleList, Warns: childrenUnlimited, Refuses: childrenUnlimited},
		"in_schema":    {Body: onlyPeople + `; schemas = ["more"]; ` + peopleRows, Warns: childrenUnlimited, Refuses: childrenUnlimited},
		"both_rows":    {Body: both + `row_filters = { "s.people" = "id > 0", "more.staff" = "id > 0" }`},
		"both_lists":   {Body: both + `column_lists = { "s.people" = ["id", "name"], "more.staff" = ["id", "name"] }`},
		"every_column": {Body: both + `column_lists = { "s.people" = ["id", "name", "ssn"] }`},
		"only_child":   {Body: both + `row_filters = { "more.staff" = "id > 0" }`},
	}
	cases.Judge(f.Config(cases.HCL()).Apply())
	acctest.Equal(t, f.DB.Strings("SELECT pubname FROM pg_publication ORDER BY 1"), []string{"both_lists", "both_rows", "every_column", "only_child"})
	requireSent(f, "both_rows", secretRow("more.staff"), "plain")
	requireSent(f, "both_lists", secretValue("more.staff"), "plain")
	f.Destroy().OK()
}

func TestWithheldByOnePublicationAndSentByAnother(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const tree = "CREATE TABLE ev (id int PRIMARY KEY, s text) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT"
	l := acctest.NewLink(t).WithPublisher()
	l.DB.Exec(tree)
	l.Publisher.Exec(tree + `; INSERT INTO t VALUES (6, 'sixth'), (-6, 'negative'); CREATE PUBLICATION high FOR TABLE t WHERE (id > 5);
		CREATE PUBLICATION low FOR TABLE t WHERE (id < -5); CREATE PUBLICATION leaf FOR TABLE ev1 (id);
		CREATE PUBLICATION root FOR TABLE ev WITH (publish_via_partition_root)`)
	l.Set(`publications = ["high", "p", "leaf", "root"]`).Apply().
		Refuses(overlapping, `public.t would send through publication "p" the rows outside`, `public.ev1 would send through publication "root" the column s`)
	l.LeavesNothing()

	l.Set(`publications = ["high", "low"]`, "wait_for_sync = true").Apply().Quiet()
	refused := l.Set(`publications = ["high", "low", "p"]`).Apply().Refuses(overlapping)
	l.Publisher.Exec("INSERT INTO t VALUES (2, 'withheld'); INSERT INTO t VALUES (7, 'seventh')")
	l.DB.WaitFor("SELECT id FROM t ORDER BY 1", "-6", "6", "7")

	_, waiver := offered(refused, overlapping)
	l.Set(waiver).Apply().OK()
	l.Set("waive").Apply().Quiet()
	l.Publisher.Exec("INSERT INTO t VALUES (3, 'wanted')")
	l.DB.WaitFor("SELECT s FROM t WHERE id = 3", "wanted")
}

func TestWithheldTableIsSentByASecondPublicationOnlyIfThatListsIt(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("CREATE PUBLICATION high FOR TABLE t WHERE (id > 5)")
	second := func(selection string) {
		bothSides(l, acctest.PublicationHCL("second", "provider = postgresql.publisher", selection))
	}
	second(`tables = ["u"]`)
	l.Set(`publications = ["high", postgresql_publication.second.name]`, "wait_for_sync = true").Apply().Quiet()
	acctest.OnlySlots(l.Publisher, 1)

	second(`schemas = ["public"]`)
	l.Apply().Refuses(overlapping, `which publication "high" withholds from slot`)
	l.Publisher.Exec("INSERT INTO t VALUES (2, 'withheld'); INSERT INTO t VALUES (7, 'seventh')")
	l.DB.WaitFor("SELECT id FROM t", "7")

	second(`tables = ["u", "t"]`)
	l.Apply().OK().Warns("publication-sends-more", "public.t starts sending rows outside the filter (id > 5)")
	l.Publisher.Exec("INSERT INTO t VALUES (3, 'wanted')")
	l.DB.WaitFor("SELECT s FROM t WHERE id = 3", "wanted")
}

func TestWithheldByOnePublicationOfAPublisherThatIsNotNamed(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).WithPublisher().Set("publisher")
	l.Publisher.Exec("CREATE PUBLICATION high FOR TABLE t WHERE (id > 5)")
	l.Set(`publications = ["high", "p"]`).Apply().Refuses(overlapping)
	l.LeavesNothing()

	l.Set(`publications = ["high", "q"]`, "wait_for_sync = true").Apply().Quiet()
	l.Set(`publications = ["high", "q", "p"]`).Apply().Refuses(overlapping)
	l.Publisher.Exec("INSERT INTO t VALUES (2, 'withheld'); INSERT INTO t VALUES (7, 'seventh')")
	l.DB.WaitFor("SELECT id FROM t", "7")
}

func TestWithheldFromACopyThatWaitsWhileAnOverlapBegins(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("INSERT INTO t VALUES (7, 'seventh'); CREATE PUBLICATION high FOR TABLE t WHERE (id > 5)")
	l.Set(`publications = ["high", "q"]`, "enabled = false").Apply().OK()
	l.Publisher.Exec("ALTER PUBLICATION q ADD TABLE t")
	l.Set("enabled", "wait_for_sync = true").Apply().Refuses(overlapping)

	l.Publisher.Exec("ALTER PUBLICATION q DROP TABLE t")
	l.Apply().OK()
	l.DB.WaitFor("SELECT id FROM t", "7")
}

// pause disables the subscription, and waits until the publisher no longer shows what it reads.
func pause(l *acctest.Link) {
	l.Set("wait_for_sync", "enabled = false").Apply().OK()
	l.Publisher.WaitFor("SELECT count(*) FROM pg_replication_slots WHERE active AND database = current_database()", "0")
}

func TestWithheldFromADisabledSubscriptionWhileAPublicationChanges(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("CREATE PUBLICATION high FOR TABLE t WHERE (id > 5)")
	second := func(selection string) *acctest.Link {
		return bothSides(l, acctest.PublicationHCL("second", "provider = postgresql.publisher", selection))
	}
	second(`tables = ["u"]`).Set(`publications = ["high", postgresql_publication.second.name]`, "wait_for_sync = true").Apply().Quiet()
	pause(l)

	// The publisher cannot tell what the idle slot reads. The subscription can.
	second(`schemas = ["public"]`).Apply().OK().Warns(sendsMore, "public.t starts sending rows outside").Lacks(overlapping)
	l.Publisher.Exec("INSERT INTO t VALUES (2, 'withheld'); INSERT INTO t VALUES (7, 'seventh')")
	l.Set("enabled").Apply().Refuses(overlapping, `which publication "high" withholds`)
	l.Set(`publications = ["high"]`, "enabled = false").Apply().OK()
	l.Set("enabled").Apply().OK()
	l.DB.WaitFor("SELECT id FROM t", "7")
}

func TestWithheldFromASubscriptionThatIsEnabledAfterAnOverlapBegan(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("CREATE PUBLICATION high FOR TABLE t WHERE (id > 5)")
	l.Set(`publications = ["high", "q"]`, "wait_for_sync = true").Apply().Quiet()
	pause(l)
	l.Publisher.Exec("ALTER PUBLICATION q ADD TABLE t")
	l.Publisher.Exec("INSERT INTO t VALUES (2, 'withheld'); INSERT INTO t VALUES (7, 'seventh')")
	l.Set(`comment = "still disabled"`).Apply().OK()
	l.Set("enabled", "publisher").Apply().Refuses(overlapping, `take "q" out of publications`)

	// Before it takes on a new publication, it would catch up with both of the former ones.
	l.Publisher.Exec("CREATE PUBLICATION fresh FOR TABLE u")
	l.WithPublisher().Set(`publications = ["high", "fresh"]`).Apply().Refuses(overlapping)
	l.Set(`publications = ["high"]`, "enabled = false").Apply().OK()
	l.Set("enabled").Apply().OK()
	l.DB.WaitFor("SELECT id FROM t", "7")
}

func TestWithheldNoLongerOnceAnOverlapHasRun(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("CREATE PUBLICATION high FOR TABLE t WHERE (id > 5)")
	l.Set(`publications = ["high", "q"]`, "wait_for_sync = true").Apply().Quiet()
	l.Publisher.Exec("ALTER PUBLICATION q ADD TABLE t")
	pause(l)
	l.Set("enabled").Apply().OK().Lacks(overlapping)
}
