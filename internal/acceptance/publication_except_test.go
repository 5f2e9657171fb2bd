package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	everyTable    = "all_tables = true"
	everySequence = "all_sequences = true"
	exceptSchema  = `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE secrets (id int PRIMARY KEY, token text); CREATE TABLE log (id int);
		CREATE TABLE ev (id int) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT; CREATE SEQUENCE numbers`
	exceptKeyless   = `except_tables = ["log", "ev"]`
	publishedTables = "SELECT tablename FROM pg_publication_tables WHERE pubname = 'p' ORDER BY 1"
)

func TestExceptionsAndSequencesNeed19(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	const code = "publication-feature-requires-pg-version"
	f := acctest.NewFixture(t, exceptSchema)
	f.Config(acctest.PublicationHCL("p", everyTable, everySequence, exceptKeyless))
	if f.DB.Server.AtLeast(19) {
		f.Provider("min_pg_version = 18")
	}
	f.Apply().Refuses(code, "except_tables needs PostgreSQL 19").Says("all_sequences needs PostgreSQL 19")
	acctest.Equal(t, f.DB.Dump(), "")
	f.Converge(acctest.PublicationHCL("p", "except_tables = []", "all_sequences = false"))
}

func TestAllObjectsGoOnlyWithEachOther(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NewFixture(t).Config(acctest.PublicationHCL("a", exceptKeyless) + acctest.PublicationHCL("b", everySequence, `tables = ["t"]`) +
		acctest.PublicationHCL("c", everySequence, `schemas = ["s"]`, keepOthers) + acctest.PublicationHCL("d", everyTable, `except_tables = ["t", "public.t"]`)).Validate().
		Fails("except_tables needs all_tables = true").Fails("all_sequences = true cannot be combined with tables").
		Fails("all_sequences = true cannot be combined with schemas").Fails("cannot list the tables of others").Fails("are the same table")
}

func TestExceptionsAndSequencesChangeInPlace(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	f := acctest.NewFixture(t, exceptSchema)
	update, holds := acctest.PublicationChanges(tfcli.Update, "p"), acctest.DumpOracle(t, f.DB, exceptSchema)
	change := func(arguments ...string) acctest.Result {
		return f.Config(acctest.PublicationHCL("p", arguments...)).Apply()
	}
	change(everyTable, exceptKeyless).Quiet()
	acctest.RequireWrites(f, "log", "ev1")
	oid := f.DB.Value("SELECT oid FROM pg_publication")

	change(everyTable, everySequence, `except_tables = ["log", "ev", "secrets"]`).Quiet().Plans(update)
	holds("CREATE PUBLICATION p FOR ALL TABLES EXCEPT (TABLE log, ev, secrets), ALL SEQUENCES")
	acctest.Equal(t, f.DB.Strings(publishedTables), []string{"t"})
	change(everyTable, everySequence, `except_tables = ["public.secrets", "\"log\"", " ev"]`).Quiet().Empty()
	change(everyTable, `except_tables = ["log", "secrets"]`).Refuses("unidentified-published-table", "public.ev1", "add it to except_tables", `"public.ev"`)
	change(everyTable, exceptKeyless).Plans(update).Warns("publication-sends-more", "public.secrets is no longer excepted").PointsAt("except_tables")
	holds("CREATE PUBLICATION p FOR ALL TABLES EXCEPT (TABLE log, ev)")
	acctest.Equal(t, f.DB.Value("SELECT oid FROM pg_publication"), oid)

	// A migration that rebuilds a table loses its exception.
	f.DB.Exec("DROP TABLE log; CREATE TABLE log (id int)")
	f.Apply().Plans(update)
	acctest.RequireWrites(f, "log")
	f.DB.Exec("ALTER PUBLICATION p SET ALL TABLES EXCEPT (TABLE log, ev, t), ALL SEQUENCES")
	f.Config(acctest.PublicationHCL("p", everyTable, exceptKeyless, `comment = "new"`)).Apply("-refresh=false").Refuses("stale-plan", "public.t has been excepted", "all_sequences has changed")
	change(everyTable, exceptKeyless).Plans(update)
	holds("CREATE PUBLICATION p FOR ALL TABLES EXCEPT (TABLE log, ev)")

	change(everySequence).Plans(acctest.PublicationChanges(tfcli.Replace, "p"))
	holds("CREATE PUBLICATION p FOR ALL SEQUENCES")
	change(`tables = ["t"]`).Quiet().Plans(update)
	holds("CREATE PUBLICATION p FOR TABLE t")
	change(everySequence).Quiet().Plans(update)
	holds("CREATE PUBLICATION p FOR ALL SEQUENCES")
	change(everyTable, exceptKeyless, "swap_in_place = true").Quiet().Plans(update)
	holds("CREATE PUBLICATION p FOR ALL TABLES EXCEPT (TABLE log, ev)")
}

func TestFindingsOnExceptions(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	f := acctest.NewFixture(t, exceptSchema, `CREATE UNLOGGED TABLE scratch (id int); CREATE VIEW v AS SELECT 1;
		CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (parent)`).Provider(`never_publish = ["secrets.token"]`)
	except := func(tables string) string {
		return everyTable + `; except_tables = ["log", "ev", "secrets", ` + tables + "]"
	}
	const refused = "unpublishable-relation"
	cases := acctest.FindingCases{
		"family":    {Body: except(`"parent", "heir"`)},
		"partition": {Body: except(`"ev1"`), Refuses: refused, At: "except_tables", Says: []string{"public.ev1 is a partition of public.ev"}},
		"unlogged":  {Body: except(`"scratch"`), Refuses: refused, Says: []string{"cannot be excepted"}},
		"view":      {Body: except(`"v"`), Refuses: refused},
		"sequence":  {Body: except(`"numbers"`), Refuses: refused},
		"missing":   {Body: except(`"tt"`), Warns: "unknown-published-table", At: "except_tables"},
		"parent":    {Body: except(`"parent"`), Warns: "children-not-excepted", Says: []string{"public.heir"}},
		"heir":      {Body: except(`"heir"`), Warns: "children-not-published", At: "except_tables"},
		"forbidden": {Body: everyTable + "; " + exceptKeyless, Refuses: forbidden, Says: []string{"add it to except_tables"}},
	}
	cases.Judge(f.Config(cases.HCL()).Plan())

	role := f.DB.NewRole("")
	f.DB.Exec("GRANT CREATE ON DATABASE " + f.DB.Name + " TO " + role.User)
	f.ProviderAt(role).Config(acctest.PublicationHCL("p", everySequence)).Apply().Refuses("missing-privilege", "which all_sequences takes")
}

func TestSomeoneElsesExceptions(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	f := acctest.NewFixture(t, exceptSchema, "CREATE PUBLICATION p FOR ALL TABLES EXCEPT (TABLE log, ev, secrets), ALL SEQUENCES; CREATE PUBLICATION q FOR ALL SEQUENCES")
	f.Converge(acctest.IdentityHCL("s", "secrets", "nothing") + acctest.IdentityHCL("ev", "ev", "nothing") + `
		data "postgresql_publication" "p" { name = "p" }
		output "p" { value = jsonencode([for name in ["except_tables", "all_sequences"] : data.postgresql_publication.p[name]]) }
		output "published" { value = data.postgresql_publication.p.published_tables[*].name }`)
	acctest.RequireWrites(f, "secrets", "ev1")
	applied := f.Apply().Quiet()
	acctest.Equal(t, acctest.Output[string](applied, "p"), `[["public.ev","public.log","public.secrets"],true]`)
	acctest.Equal(t, acctest.Output[[]string](applied, "published"), []string{"public.t"})
	f.Config(acctest.IdentityHCL("t", "t", "nothing")).Apply().Refuses("unidentified-published-table", "public.t")
	f.Config(acctest.MemberHCL("m", "t", `publication = "q"`)).Apply().Refuses("unknown-publication", "is for all sequences")

	// FULL would block writes to a published table with a generated column, and not to one that is excepted.
	f.Config(acctest.PolicyHCL(onDDL)).Apply().OK()
	f.DB.Exec("ALTER TABLE ev ADD g int GENERATED ALWAYS AS (id) STORED; CREATE TABLE ev2 PARTITION OF ev FOR VALUES IN (2)")
	acctest.Equal(t, acctest.IdentityOf(f.DB, "ev2"), "f")
	f.Plan().Quiet().Empty()
}

func TestExceptionsThatAreUnknownAtPlan(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	f := acctest.NewFixture(t, exceptSchema)
	later := func(round int, tables string) *acctest.Fixture {
		return f.Config(acctest.LaterHCL(round, "yes = true, tables = "+tables) + acctest.PublicationHCL("p", everyTable, "all_sequences = local.later.yes", "except_tables = local.later.tables"))
	}
	later(1, `["log", "ev", "t"]`).Apply().Quiet()
	later(2, `["log", "ev"]`).Apply("-replace=postgresql_publication.p").OK().Lacks("unidentified-published-table")
	later(3, `["log"]`).Apply().Refuses("unidentified-published-table", "public.ev1")
	acctest.Equal(t, f.DB.Strings(publishedTables), []string{"secrets", "t"})
}

func TestExceptionsUnderAConsumer(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	f := acctest.NewFixture(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE x (id int PRIMARY KEY)")
	change := func(arguments ...string) acctest.Result {
		return f.Config(acctest.PublicationHCL("p", append(arguments, everyTable)...)).Apply()
	}
	change(`except_tables = ["x"]`).Quiet()
	subscriber := f.DB.Subscribe("p")
	change(`except_tables = ["u"]`, everySequence).Warns("publication-sends-less", "public.u stops going out").
		Warns("subscriber-refresh-needed", "public.x is added", "every sequence is added")
	subscriber.Refresh()
	f.DB.Exec("INSERT INTO u VALUES (1); INSERT INTO x VALUES (1); INSERT INTO t VALUES (1)")
	subscriber.WaitFor("SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM u), (SELECT count(*) FROM x)", "1|0|1")

	f.DB.Exec("ALTER PUBLICATION p SET ALL TABLES EXCEPT (TABLE u, t), ALL SEQUENCES")
	change(`except_tables = ["u"]`).Warns("changes-missed", "public.t left the publication").Warns("publication-sends-less", "its sequences stop going out")
}

func TestReplicaIsEnoughFrom19(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	const code = "wal-level-not-logical"
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_level": "replica"}}), pgtest.SharedSubscriber(t))
	onPublisher := acctest.FixtureOn(t, l.Publisher).Config(acctest.PublicationHCL("r", `tables = ["t"]`) + acctest.SlotBlock("on_demand"))
	acctest.FixtureOn(t, l.Publisher.Standby()).Config(acctest.SlotBlock("on_standby")).Plan().Warns(code, "A standby follows its primary")
	onPublisher.Apply().OK().Lacks(code)
	onPublisher.Destroy().OK()
	l.WithPublisher().Start("wait_for_sync = true").Settled()
}
