package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// No index here depends on a function of the owner's.
func TestRightsOfCodeThatBuiltInFunctionsReach(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	trap := acctest.NewTrap(t, pgtest.Options{}, `
		CREATE TABLE hashed (id int) PARTITION BY HASH ((trap.witness('key of another table') AND id > 0));
		CREATE TABLE t (id int PRIMARY KEY, s text); CREATE INDEX ON t (id) WHERE satisfies_hash_partition('hashed'::regclass, 1, 0, true);
		CREATE FUNCTION trap.distance(int, int) RETURNS float8 IMMUTABLE LANGUAGE sql AS $$SELECT $1 - $2 WHERE trap.witness('subtype_diff')$$;
		CREATE TYPE public.span AS RANGE (subtype = int, subtype_diff = trap.distance);
		CREATE TABLE u (id serial PRIMARY KEY, s text, r span DEFAULT span((random() * 100)::int, 100 + (random() * 100)::int));
		CREATE INDEX ON u (s) WHERE id > 0 OR r @> 50`)
	trap.AsOwner("INSERT INTO t VALUES (9); DELETE FROM t")
	l := acctest.NewLink(t)
	l.Publisher.Exec("INSERT INTO u SELECT generate_series(2, 500)")
	l.Fixture = trappedFixture(t, trap)
	l.Start(`publications = ["p", "q"]`)
	trap.AsOwner("ANALYZE u")
	l.Destroy().OK()
	requireRan(t, trap, "key of another table", "subtype_diff")
}

func TestRightsOfAPartitionKeyThatARowFilterReaches(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 15, 19)
	acctest.NeedsPostgreSQL(t, 15)
	const filter = "satisfies_hash_partition('public.hashed'::regclass, 1, 0, true)"
	trap := acctest.NewTrap(t, pgtest.Options{}, `CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'first');
		CREATE TABLE hashed (id int) PARTITION BY HASH ((trap.witness('key') AND id > 0)); CREATE PUBLICATION p FOR TABLE t WHERE (`+filter+`)`)
	f := trappedFixture(t, trap)
	publication := func(filter string) string {
		return acctest.PublicationHCL("q", `tables = ["t"]`, `owner = "owner"`, "row_filters = { t = "+tfcli.Quote(filter)+" }")
	}
	f.Config(publication(filter)).Plan().Refuses("invalid-row-filter", "partition key")
	f.Converge(publication("id > 0"))
	trap.AsOwner("ALTER PUBLICATION q SET TABLE t WHERE (" + filter + ")")
	f.Apply().OK()
	acctest.Equal(t, trap.Value("SELECT rowfilter FROM pg_publication_tables WHERE pubname = 'q'"), "(id > 0)")

	l := acctest.NewLink(t)
	l.Publisher = trap.DB
	l.Provider(acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(trap.Admin)+" }")
	l.Via(trap.Endpoint()).Set(`publisher = "source"`, "wait_for_sync = true").Apply().OK()
	l.Write("compare.tf", `data "postgresql_subscription_comparison" "c" {
		subscription = `+tfcli.Quote(l.Name)+`
		publisher    = "source"
	}`).Plan().OK()

	// A plan looks into the slot of a subscription that is stuck.
	l.DB.Exec("INSERT INTO t VALUES (2)")
	trap.Exec("INSERT INTO t VALUES (2)")
	l.DB.WaitFor("SELECT count(pid) FROM pg_stat_subscription WHERE subname = '"+l.Name+"'", "0")
	l.Remove("compare.tf").Plan().Warns(linkNotRunning)
	l.Destroy().OK()
	requireRan(t, trap, "key")
}

func TestRightsOfATriggerThatAPartitionInherits(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	const tables = "CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parted DEFAULT;"
	trap := acctest.NewTrap(t, pgtest.Options{}, tables+`CREATE TABLE referrer (id int REFERENCES parted);
		CREATE TRIGGER deleted AFTER DELETE ON parted FOR EACH ROW EXECUTE FUNCTION trap.on_change();
		ALTER TABLE parted ENABLE ALWAYS TRIGGER deleted; ALTER TABLE part ENABLE ALWAYS TRIGGER deleted`)
	l := acctest.NewLink(t)
	l.Publisher.Exec(tables + "INSERT INTO parted VALUES (1); ALTER PUBLICATION p SET TABLE parted")
	l.Fixture = trappedFixture(t, trap)
	l.Set("wait_for_sync = true").Apply().OK()
	l.Set(`recopy = { parted = "1" }`).Apply().OK()
	l.Destroy().OK()
	requireRan(t, trap, "delete trigger")
}

// The domain stands for citext, which not every server has.
func TestRightsDoNotChangeWhatARetypesExpressionMeans(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	acctest.NeedsTerraform(t, 14)
	f := acctest.NewFixture(t, `GRANT CREATE ON SCHEMA public TO PUBLIC; CREATE DOMAIN caseless AS text;
		CREATE FUNCTION same(caseless, caseless) RETURNS bool LANGUAGE sql AS 'SELECT lower($1) = lower($2)';
		CREATE OPERATOR = (LEFTARG = caseless, RIGHTARG = caseless, FUNCTION = same);
		CREATE TABLE t (n int, a caseless, b caseless); INSERT INTO t VALUES (1, 'YES', 'YES')`)
	retype(f, "t", "n", "bool", `using = "n = 1"`).OK()
	retype(f, "t", "a", "bool", `using = "a = 'yes'"`).Refuses("ambiguous-using-expression", `OPERATOR("public".=)`)
	retype(f, "t", "a", "bool", "using = "+tfcli.Quote(`a OPERATOR("public".=) 'yes'`)).OK()
	f.DB.Exec("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
	retype(f, "t", "b", "bool", `using = "b = 'yes'"`).OK()
	acctest.Equal(t, f.DB.Strings("TABLE t"), []string{"t|t|t"})
}

func TestRightsOfARetypeToABuiltInType(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	acctest.NeedsTerraform(t, 14)
	trap := acctest.NewTrap(t, pgtest.Options{}, hookedTables)
	checks := map[string]string{
		"by_text":  `query_to_xml('SELECT trap.witness(''query in a string'') WHERE ' || id || ' > 0', true, true, '') IS NOT NULL`,
		"by_array": `('{' || id || '}')::counted[] IS NOT NULL`,
	}
	if trap.Server.AtLeast(17) {
		checks["by_json"] = `JSON_VALUE('1', '$' RETURNING counted) IS NOT NULL AND id > 0`
	}
	f := trappedFixture(t, trap)
	for table, check := range checks {
		trap.AsOwner(fmt.Sprintf("CREATE TABLE %s (id int CHECK (%s)); INSERT INTO %[1]s VALUES (1)", table, check))
		retype(f, table, "id", "bigint").OK()
	}
	trap.AsOwner("INSERT INTO t (m) VALUES ('first'); CREATE TABLE moods AS SELECT m FROM t")
	retype(f, "moods", "m", "text").OK()
	requireRan(t, trap, "query in a string", "domain", "cast from a type")

	trap.Exec("CREATE TABLE admins (id int PRIMARY KEY, n int); INSERT INTO admins VALUES (1); GRANT REFERENCES ON admins TO " + acctest.TrapOwner)
	trap.AsOwner("CREATE TABLE follower (id int REFERENCES admins); CREATE INDEX ON follower (id) WHERE trap.witness('referencing table')")
	retype(f, "admins", "n", "bigint").OK()
	retype(f, "admins", "id", "bigint").Fails("code that belongs to role owner", "drop that key first")
	trap.AsOwner("ALTER TABLE follower DROP CONSTRAINT follower_id_fkey")
	trap.AsOwner("CREATE TABLE checked (id int REFERENCES admins CHECK (trap.witness('check of a referencing table')))",
		"ALTER DATABASE "+trap.Name+" SET constraint_exclusion = on")
	retype(f, "admins", "id", "bigint").OK()
	trap.Witnesses()
}

// The owners have none of the privileges that running as them would take.
func TestRightsOfTheOwnerAreNotNeededWhereNoCodeRuns(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsTerraform(t, 14)
	acctest.NeedsPostgreSQL(t, 16)
	l := acctest.NewLink(t)
	operator, one, other := asOrdinaryOwner(l).User, l.DB.NewRole("").User, l.DB.NewRole("").User
	l.DB.Exec(fmt.Sprintf(`ALTER TABLE u ADD FOREIGN KEY (id) REFERENCES t, ADD CHECK (id > 0), ADD seen timestamptz DEFAULT now();
		CREATE TYPE mood AS ENUM ('ok'); ALTER TYPE mood OWNER TO %[1]s; ALTER TABLE u ADD m mood DEFAULT 'ok';
		ALTER TABLE t OWNER TO %[1]s; ALTER TABLE u OWNER TO %[2]s; GRANT %[1]s, %[2]s TO %[3]s; REVOKE TEMPORARY ON DATABASE %[4]s FROM PUBLIC, %[3]s`,
		one, other, operator, l.DB.Name))
	l.Start(`publications = ["p", "q"]`)
	l.Set(`recopy = { t = "1", u = "1" }`).Apply().OK()
	l.Streams("t", "u")

	retype(acctest.FixtureOn(t, l.DB), "u", "id", "BIGINT").OK()
	acctest.Equal(t, l.DB.Value("SELECT pg_typeof(min(id)) FROM u"), "bigint")
}

func TestRightsThatARoleLacksDoNotHideAFilledTable(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 16)
	l := acctest.NewLink(t)
	operator, owner := asOrdinaryOwner(l).User, l.DB.NewRole("").User
	l.DB.Exec(fmt.Sprintf(`CREATE FUNCTION plain(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
		CREATE INDEX ON t (plain(s)); CREATE INDEX ON u (plain(s)); INSERT INTO t VALUES (9);
		ALTER FUNCTION plain OWNER TO %s; ALTER TABLE t OWNER TO %[1]s; ALTER TABLE u OWNER TO %[1]s; GRANT %[1]s TO %[2]s;
		REVOKE TEMPORARY ON DATABASE %[3]s FROM PUBLIC, %[2]s`, owner, operator, l.DB.Name))
	findings := l.Set(`publications = ["p", "q"]`, "check_publisher = true").Plan().OK().Findings("subscription-copy-into-filled-table")
	acctest.Equal(t, len(findings), 1)
	acctest.Equal(t, []bool{acctest.Holds(findings[0].Detail, "public.t"), acctest.Holds(findings[0].Detail, "public.u")}, []bool{true, false})
}
