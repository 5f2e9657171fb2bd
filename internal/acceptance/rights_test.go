package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// hookedTables have a witness on every hook that a table offers. u is referenced, so that only DELETE can empty it.
const hookedTables = `
CREATE DOMAIN public.counted AS int CHECK (trap.witness('domain'));
CREATE TYPE public.mood AS ENUM ('first', 'later', 'new');
CREATE FUNCTION trap.to_mood(text) RETURNS mood IMMUTABLE LANGUAGE sql AS $$SELECT 'new'::public.mood WHERE trap.witness('cast to a type')$$;
CREATE FUNCTION trap.to_text(mood) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'new' WHERE trap.witness('cast from a type')$$;
CREATE CAST (text AS mood) WITH FUNCTION trap.to_mood AS ASSIGNMENT; CREATE CAST (mood AS text) WITH FUNCTION trap.to_text AS IMPLICIT;
CREATE TABLE t (id serial PRIMARY KEY, s text CHECK (s IS NULL OR trap.witness('check')), n counted, ns counted[], m mood,
  d bool DEFAULT trap.witness('default'));
CREATE TABLE u (id serial PRIMARY KEY, s text, g bool GENERATED ALWAYS AS (trap.witness('generated column')) STORED);
CREATE TABLE referrer (id int PRIMARY KEY, u int REFERENCES u);
CREATE TABLE odd_key (m mood, ns counted[], PRIMARY KEY (m, ns));
CREATE TABLE parted (id int, s text) PARTITION BY LIST ((trap.witness('partition key') AND id > 0));
CREATE TABLE part PARTITION OF parted (PRIMARY KEY (id)) DEFAULT;
CREATE INDEX t_some ON t (id) WHERE s <> '' AND trap.witness('index predicate');
CREATE INDEX ON u ((trap.witness('index expression') AND id > 0));
CREATE STATISTICS t_stats ON (trap.witness('statistics') AND id > 0) FROM t;
CREATE TRIGGER emptied BEFORE TRUNCATE ON t EXECUTE FUNCTION trap.on_change(); ALTER TABLE t ENABLE ALWAYS TRIGGER emptied;
CREATE TRIGGER emptied BEFORE TRUNCATE ON part EXECUTE FUNCTION trap.on_change(); ALTER TABLE part ENABLE REPLICA TRIGGER emptied;
CREATE CONSTRAINT TRIGGER deleted AFTER DELETE ON u INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION trap.on_change();
ALTER TABLE u ENABLE ALWAYS TRIGGER deleted;
CREATE RULE deleted AS ON DELETE TO u DO ALSO SELECT trap.testify('rule'); ALTER TABLE u ENABLE ALWAYS RULE deleted;
CREATE POLICY everyone ON t USING (trap.witness('policy')); ALTER TABLE t ENABLE ROW LEVEL SECURITY`

const hookedRows = `INSERT INTO t (s, n, ns, m) VALUES ('first', 1, '{1}', 'first'); INSERT INTO u (s) VALUES ('first');
INSERT INTO parted VALUES (1, 'first'); INSERT INTO odd_key VALUES ('first', '{1}')`

func requireRan(t *testing.T, trap *acctest.Trap, hooks ...string) {
	t.Helper()
	ran := trap.Witnesses()
	for _, hook := range hooks {
		if !slices.Contains(ran, hook) {
			t.Fatalf("want the hook %q to have run as its owner, got only %q", hook, ran)
		}
	}
}

// trappedFixture logs in as a superuser. To learn whether a server is a standby is the first thing that a session does.
func trappedFixture(t *testing.T, trap *acctest.Trap) *acctest.Fixture {
	t.Helper()
	return acctest.FixtureOn(t, trap.DB).ProviderAt(trap.Admin).Env("PGTARGETSESSIONATTRS=primary")
}

func TestRightsOfAPublishersResources(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	trap := acctest.NewTrap(t, pgtest.Options{}, hookedTables, hookedRows, "CREATE TABLE keyless (id int NOT NULL); CREATE UNIQUE INDEX keyless_id ON keyless (id)")
	f := trappedFixture(t, trap)
	restrictions := ""
	if trap.Server.AtLeast(15) {
		restrictions = "row_filters = { t = \"id > 0 + 1\" }\ncolumn_lists = { t = [\"id\", \"s\"] }"
	}
	config := acctest.PolicyHCL("on_ddl = true") +
		acctest.IdentityHCL("keyless", "keyless", "index", `index = "keyless_id"`) + acctest.IdentityHCL("parted", "parted", "full") +
		acctest.PublicationHCL("feed", `tables = ["t", postgresql_replica_identity.keyless.table, postgresql_replica_identity.parted.table]`, restrictions) +
		acctest.PublicationHCL("shared", "keep_other_tables = true") + acctest.MemberHCL("odd", "odd_key", "publication = postgresql_publication.shared.name") +
		acctest.SlotBlock("cdc", "publications = [postgresql_publication.feed.name]") + `
		data "postgresql_publication" "feed" { name = postgresql_publication.feed.name }
		data "postgresql_publications" "all" {}
		data "postgresql_publishable_tables" "all" {}
		data "postgresql_replication_slots" "all" {}`
	f.Converge(config)

	trap.AsOwner("CREATE TABLE newcomer (id int)", "ALTER TABLE keyless REPLICA IDENTITY FULL")
	acctest.Equal(t, trap.Value("SELECT relreplident FROM pg_class WHERE relname = 'newcomer'"), "f")
	f.Converge(strings.NewReplacer(`"t", `, `"t", "referrer", `, "0 + 1", "2", "on_ddl = true", "on_ddl = true\nexclude = [\"public.newcomer\"]").Replace(config))
	for address, id := range map[string]string{
		"postgresql_publication.feed": "feed", "postgresql_replica_identity.keyless": "keyless", "postgresql_publication_table.odd": "shared.public.odd_key",
		acctest.SlotAddress: "cdc", acctest.PolicyAddress: "rule",
	} {
		f.Run("state", "rm", address).OK()
		f.Run("import", address, id).OK()
	}
	f.Apply().OK()

	// The server would evaluate the predicate before it refuses the index.
	trap.AsOwner("CREATE UNIQUE INDEX t_partial ON t (id) WHERE trap.witness('identity index')")
	f.Write("partial.tf", acctest.IdentityHCL("t", "t", "index", `index = "t_partial"`)).Apply().Refuses("unknown-replica-identity-index", "partial")
	f.Remove("partial.tf").Destroy().OK()
	acctest.Equal(t, trap.Strings("SELECT pubname FROM pg_publication UNION ALL SELECT slot_name FROM pg_replication_slots"), nil)
	acctest.Equal(t, trap.Witnesses(), nil)
}

// trappedPair has both sides trapped, and the publisher's owner held to its own row security.
func trappedPair(t *testing.T) (p *acctest.Pair, publisher, subscriber *acctest.Trap) {
	t.Helper()
	publisher = acctest.NewTrap(t, pgtest.Options{}, hookedTables, hookedRows)
	subscriber = acctest.NewTrap(t, pgtest.Options{}, hookedTables)
	publisher.Exec("CREATE PUBLICATION p FOR ALL TABLES")
	l := &acctest.Link{Fixture: trappedFixture(t, subscriber), Publisher: publisher.DB, Name: "sub", Arguments: map[string]string{}}
	l.ProviderAt(subscriber.Admin, acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(publisher.Admin)+" }")
	l.Set(`name = "sub"`, `publications = ["p"]`, `publisher = "source"`, "wait_for_sync = true", "conninfo = "+tfcli.Quote(publisher.Endpoint().ConnInfo()))
	return acctest.PairOf(l), publisher, subscriber
}

func compareTrapped(p *acctest.Pair) comparisonOutput {
	p.T.Helper()
	p.Write("compare.tf", `data "postgresql_subscription_comparison" "c" {
		subscription = "sub"
		publisher    = "source"
	}
	output "c" { value = data.postgresql_subscription_comparison.c }`)
	defer p.Remove("compare.tf")
	return acctest.Output[comparisonOutput](p.Apply().OK(), "c")
}

func TestRightsOfASubscriptionAndAComparison(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	p, publisher, subscriber := trappedPair(t)
	subscriber.AsOwner("INSERT INTO t VALUES (9); INSERT INTO u VALUES (9); INSERT INTO parted VALUES (9)")
	p.Plan().Warns("subscription-copy-into-filled-table", "public.t", "public.part")
	requireRan(t, subscriber, "index predicate", "index expression", "statistics")
	subscriber.AsOwner("DELETE FROM t; DELETE FROM u; DELETE FROM parted")
	p.Apply().OK().Lacks("subscription-copy-into-filled-table")
	p.Matches("t").Matches("u")

	// The owner's rights would not show it these rows.
	publisher.AsOwner("INSERT INTO t (s) SELECT 'more' FROM generate_series(1, 6000); ALTER POLICY everyone ON t USING (false); ALTER TABLE t FORCE ROW LEVEL SECURITY")
	p.Matches("t")
	subscriber.Exec("UPDATE t SET s = 'changed' WHERE id > 1; DELETE FROM part; INSERT INTO u VALUES (5)")
	acctest.Equal(t, compareTrapped(p).lines(), []string{
		"odd_key equal 1/1 -0 +0 ~0 ?0", "part different 1/0 -1 +0 ~0 ?0", "referrer equal 0/0 -0 +0 ~0 ?0",
		"t different 6001/6001 -0 +0 ~6000 ?0", "u different 1/2 -0 +1 ~0 ?0",
	})
	requireRan(t, publisher, "index predicate", "index expression", "statistics")

	p.Set(`recopy = { t = "1", u = "1", parted = "1" }`).Apply().OK()
	requireRan(t, subscriber, "truncate trigger", "delete trigger", "rule")
	acctest.Equal(t, compareTrapped(p).Equal, true)

	subscriber.Exec("INSERT INTO odd_key VALUES ('later', '{2}')")
	publisher.Exec("INSERT INTO odd_key VALUES ('later', '{2}')")
	subscriber.WaitFor("SELECT count(pid) FROM pg_stat_subscription", "0")
	p.Write("data.tf", `data "postgresql_subscription" "s" { name = "sub" }
		data "postgresql_subscriptions" "all" {}`).Plan().Warns(linkNotRunning, "duplicate key in index odd_key_pkey")
	subscriber.Exec("DELETE FROM odd_key WHERE m::text::mood IS NOT NULL AND ns[1] = 2")
	p.Remove("data.tf").Run("state", "rm", acctest.LinkAddress).OK()
	p.Run("import", acctest.LinkAddress, "sub").OK()
	p.Set("recopy", "binary = true", "refresh_triggers = { round = 2 }").Apply().OK()

	p.Destroy().OK().Says("public.t_id_seq")
	p.LeavesNothing()
	publisher.Witnesses()
	subscriber.Witnesses()
}

func TestRightsOfASwitchover(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	p, publisher, subscriber := trappedPair(t)
	p.Switchover("subscription = "+acctest.LinkAddress+".name", `publisher = "source"`, "reverse_conninfo = "+tfcli.Quote(subscriber.Endpoint().ConnInfo()))
	for _, primary := range []string{onPublisher, onSubscriber, onPublisher} {
		p.Want(primary).Apply().OK()
		p.HasPrimary(primary)
		acctest.Equal(t, compareTrapped(p).Equal, true)
	}
	p.Set(`recopy = { t = "1" }`).Apply().OK()
	p.Run("state", "rm", acctest.SwitchoverAddress).OK()
	p.Run("import", acctest.SwitchoverAddress, "sub").OK()
	p.Destroy().OK()
	acctest.Equal(t, publisher.Strings(acctest.Installed), nil)
	requireRan(t, subscriber, "truncate trigger")
	publisher.Witnesses()
}

func TestRightsOfARetype(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	acctest.NeedsTerraform(t, 14)
	trap := acctest.NewTrap(t, pgtest.Options{}, hookedTables, hookedRows, "CREATE TABLE plain (id int PRIMARY KEY, s text); INSERT INTO plain VALUES (1, 'a')")
	listing := "t, plain"
	if trap.Server.AtLeast(15) {
		listing = "t (id, s, n), plain (id, s)"
	}
	trap.Exec("CREATE PUBLICATION p FOR TABLE " + listing)
	f, before := trappedFixture(t, trap), trap.Strings("SELECT * FROM pg_publication_tables ORDER BY tablename")

	retype(f, "t", "s", "varchar(20)").OK()
	retype(f, "t", "n", "public.counted", `using = "n + 1"`).OK()
	retype(f, "plain", "s", "public.mood").OK()
	// The owner alone can create in the schemas of the search_path, so its own names need none.
	retype(f, "plain", "s", "bool", `using = "witness(s::text)"`).OK()
	acctest.Equal(t, trap.Strings("SELECT t.s, t.n, plain.s FROM t, plain"), []string{"first|2|t"})
	acctest.Equal(t, trap.Strings("SELECT * FROM pg_publication_tables ORDER BY tablename"), before)
	requireRan(t, trap, "check", "domain", "cast to a type", "cast from a type")

	trap.Exec("CREATE ROLE stranger; GRANT CREATE ON SCHEMA public TO stranger")
	retype(f, "plain", "s", "mood", `using = "'new'"`).Fails(`"mood" does not exist`, "with its schema")
	trap.Exec("ALTER TABLE part OWNER TO postgres")
	retype(f, "parted", "s", "varchar").Fails("owner of table part", "must own it and its partitions")
	trap.Exec("ALTER TABLE part OWNER TO " + acctest.TrapOwner)
	retype(f, "parted", "s", "varchar").OK()
	trap.Witnesses()
}

func TestRightsOfARowFilter(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 15, 19)
	acctest.NeedsPostgreSQL(t, 15)
	trap := acctest.NewTrap(t, pgtest.Options{}, hookedTables, `
		CREATE FUNCTION public.f() RETURNS bool IMMUTABLE LANGUAGE sql AS $$SELECT trap.witness('filter')$$;
		CREATE FUNCTION public.pair(int, counted[]) RETURNS bool IMMUTABLE LANGUAGE sql AS $$SELECT trap.witness('operator')$$;
		CREATE OPERATOR public.=== (LEFTARG = int, RIGHTARG = counted[], FUNCTION = pair);
		CREATE SCHEMA t; CREATE FUNCTION t.id() RETURNS bool IMMUTABLE LANGUAGE sql AS $$SELECT trap.witness('namesake')$$`)
	cases := acctest.FindingCases{}
	for i, filter := range []string{
		`public.f()`, `f()`, `PUBLIC . /* */ "f" ()`, trap.Name + `.public.f()`, `U&"publi\0063".U&"\0066"()`, `U&"public" UESCAPE '!' .f()`, `t.id()`,
		`1 OPERATOR(public.===) '{1}'`, `1 === '{1}'`, `'{1}'::public.counted[] IS NULL`, `'{1}'::counted[] IS NULL`, `CAST(1 AS public.counted) > 0`,
		`public._counted '{1}' IS NULL`, `public._counted U&'{1}' IS NULL`, `'a'::text::public.mood IS NULL`, `id > 0 OR false AND public.f()`,
	} {
		body := "tables = [\"t\"]\nrow_filters = { t = " + tfcli.Quote(filter) + " }"
		cases[fmt.Sprint("p", i)] = acctest.FindingCase{Body: body, Refuses: "invalid-row-filter", At: "row_filters"}
	}
	f := trappedFixture(t, trap)
	cases.Judge(f.Config(cases.HCL()).Plan()).Says("calls f", "operator public.===", "type public.counted")

	f.Env("PGTARGETSESSIONATTRS=prefer-standby")
	// A built-in operator that the owner has shadowed is still the one that the filter gets.
	f.Converge(acctest.PublicationHCL("p", `tables = ["t"]`, `row_filters = { t = "t.id > 0 AND public.t.id < pg_catalog.abs(-9)" }`)).Quiet()
	acctest.Equal(t, trap.Witnesses(), nil)
}
