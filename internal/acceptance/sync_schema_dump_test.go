package acceptance

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/schematest"
)

var (
	copiedSchemas = flag.Int("sync.schemas", 1, "how many random schemas sync_schema copies between each pair of versions")
	copiedSeed    = flag.Uint64("sync.seed", 1, "the seed of the first of those schemas")
	copiedFile    = flag.String("sync.file", "", "a `file` of SQL to copy in place of the random schemas; statements that fail are skipped")
)

// schemaServers are a publisher's and a subscriber's server, both with the roles of the test schemas.
type schemaServers struct{ from, to *pgtest.Server }

// newSchemaServers takes the names of the variables that hold the servers' programs.
func newSchemaServers(t *testing.T, from, to string) schemaServers {
	t.Helper()
	return schemaServers{schematest.NewServer(t, os.Getenv(from)), schematest.NewServer(t, os.Getenv(to))}
}

func (s schemaServers) follower(t *testing.T, setup ...string) follower {
	t.Helper()
	return followerOf(acctest.LinkBetween(t, s.from, s.to), "tables", setup...)
}

const usualVersion, version14 = "PGREPL_PG_BIN", "PGREPL_PG14_BIN"

// ofTables holds the types of the dump's entries that the subscriber must have all of. Of any other type it has what those need.
var ofTables = []string{"TABLE", "TABLE ATTACH", "DEFAULT", "CONSTRAINT", "CHECK CONSTRAINT", "FK CONSTRAINT", "INDEX", "INDEX ATTACH", "SEQUENCE", "SEQUENCE OWNED BY"}

// dropWhatIsLeftOut takes from a database the relations that "tables" does not promise, and what pg_dump would write into the
// entries of the others.
const dropWhatIsLeftOut = `DO $$ DECLARE command text; BEGIN
  FOREACH command IN ARRAY ARRAY(
    SELECT format('DROP %s IF EXISTS %s CASCADE', CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END, oid::regclass)
      FROM pg_class WHERE oid >= 16384 AND (relkind IN ('v', 'm', 'f') OR relkind = 'r' AND relpersistence = 'u')
    UNION ALL SELECT 'DROP INDEX IF EXISTS ' || indexrelid::regclass FROM pg_index WHERE NOT indisvalid
    UNION ALL SELECT format('ALTER TABLE IF EXISTS %s NO FORCE ROW LEVEL SECURITY', oid::regclass) FROM pg_class WHERE relforcerowsecurity AND relpersistence = 'p')
  LOOP EXECUTE command; END LOOP;
  FOR command IN SELECT 'DROP SEQUENCE ' || oid::regclass FROM pg_class c WHERE relkind = 'S' AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype IN ('a', 'i', 'e'))
    AND NOT EXISTS (SELECT FROM pg_proc WHERE oid >= 16384 AND strpos(prosrc, c.oid::regclass::text) > 0)
  LOOP BEGIN EXECUTE command; EXCEPTION WHEN dependent_objects_still_exist THEN NULL; END; END LOOP;
END$$`

// dropTablesWithoutLeaves is for a publication that does not go through roots, and so includes no such table.
const dropTablesWithoutLeaves = `DO $$ DECLARE name text; BEGIN
  FOREACH name IN ARRAY ARRAY(SELECT oid::regclass::text FROM pg_class WHERE relkind = 'p' AND NOT EXISTS (SELECT FROM pg_partition_tree(oid) WHERE isleaf)) LOOP
    IF (SELECT relispartition FROM pg_class WHERE oid = to_regclass(name)) THEN
      EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = name::regclass), name);
    END IF;
    EXECUTE format('DROP TABLE IF EXISTS %s CASCADE', name);
  END LOOP;
END$$`

// dumps gives the entries of the publisher and of the subscriber. A server prints some definitions otherwise once it has read them
// back, so a restore beside the subscriber stands for the publisher. Without pg_dump, the publisher loses what is left out.
func (f follower) dumps() (want, have []string) {
	f.T.Helper()
	prune := dropWhatIsLeftOut
	if f.Publisher.Value("SELECT pubviaroot FROM pg_publication WHERE pubname = 'p'") == "f" {
		prune = dropTablesWithoutLeaves + ";" + prune
	}
	if !f.DB.Server.HasClients() {
		f.Publisher.Exec(prune)
		return schematest.CatalogEntries(f.Publisher), schematest.CatalogEntries(f.DB)
	}
	restored := schematest.ClientOf(f.T, f.DB.Server.NewDB(f.T))
	if failures := restored.PasteLeniently(schematest.ClientOf(f.T, f.Publisher).DumpFor(f.DB.Server)); len(failures) > 0 {
		f.T.Logf("the restore has skipped: %q", failures)
	}
	restored.DB.Exec(prune)
	return restored.Entries(), schematest.ClientOf(f.T, f.DB).Entries()
}

// hasPublishersSchema requires that pg_dump agrees on all that "tables" promises.
func (f follower) hasPublishersSchema() follower {
	f.T.Helper()
	want, have := f.dumps()
	// The schema public is the subscriber's own.
	isPromised := func(entry string) bool {
		isOfPublic := schematest.TypeOf(entry) == "SCHEMA" && strings.Contains(entry, `SCHEMA "public"`)
		return !isOfPublic && !slices.Contains([]string{"ACL", "COMMENT", "SETTINGS"}, schematest.TypeOf(entry))
	}
	have = slices.DeleteFunc(have, func(entry string) bool { return !isPromised(entry) })
	want = slices.DeleteFunc(want, func(entry string) bool {
		return !slices.Contains(ofTables, schematest.TypeOf(entry)) && !slices.Contains(have, entry)
	})
	if unlike := schematest.Unlike(want, have); len(unlike) > 0 {
		f.T.Fatalf("only the publisher (<) or the subscriber (>) has:\n%s", strings.Join(unlike, "\n"))
	}
	const closedFunctions = "SELECT oid::regprocedure::text FROM pg_proc WHERE oid >= 16384 AND NOT has_function_privilege('public', oid, 'EXECUTE') AND prolang NOT IN (12, 13)"
	functions := f.DB.Strings("SELECT oid::regprocedure::text FROM pg_proc WHERE oid >= 16384")
	closed := slices.DeleteFunc(f.Publisher.Strings(closedFunctions+" ORDER BY 1"), func(function string) bool { return !slices.Contains(functions, function) })
	acctest.Equal(f.T, strings.Join(f.DB.Strings(closedFunctions+" ORDER BY 1"), " "), strings.Join(closed, " "))
	f.T.Logf("%d entries agree", len(have))
	return f
}

// copiesSchema requires an apply after which the rows and the schema are the publisher's, and the plan is empty.
func (f follower) copiesSchema() follower {
	f.T.Helper()
	f.Apply().OK()
	f.hasPublishedRows().Plan().Empty()
	return f.hasPublishersSchema()
}

// startsWithoutWaiting leaves what follows the copy to the next apply, which then takes the tables to be in use.
func (f follower) startsWithoutWaiting() follower {
	f.T.Helper()
	f.Set("wait_for_sync").Apply().OK()
	f.Set("wait_for_sync = true")
	return f
}

// refusesUnchanged requires a refusal that names each of the objects, and leaves the subscriber as it was.
func (f follower) refusesUnchanged(code string, objects ...string) follower {
	f.T.Helper()
	const everything = "SELECT DISTINCT pg_describe_object(classid, objid, 0) FROM pg_depend WHERE objid >= 16384 UNION SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' ORDER BY 1"
	before := f.DB.Strings(everything)
	refused := f.Apply()
	for _, object := range objects {
		refused.Refuses(code, object)
	}
	acctest.Equal(f.T, f.DB.Strings(everything), before)
	return f
}

const rowsOfEveryKind = `
INSERT INTO customers (email, name, age) VALUES ('a@example.com', 'A', 30), ('b@example.com', 'B', 40);
INSERT INTO shop.orders (customer, price, during, place, quantity) VALUES (1, 2.5, '[1,2)', (1, 'here'), 1);
INSERT INTO events VALUES (1, '2015-01-01', 'old', 1, 1), (2, '2025-01-01', 'new', 2, 2); INSERT INTO remarks VALUES (1, '2015-01-01');
INSERT INTO animals VALUES ('cat', 4, 3); INSERT INTO birds VALUES ('hen', 2, 2, 1); INSERT INTO spots VALUES (1, 'there')`

// The random changes give code to ordinary roles, which this test trusts.
const waivedForRandomSchemas = `waive = ["copied-code-gains-rights"]`

// copyRandomSchema publishes every other schema through the roots of its partitions. Every third takes two applies.
func (s schemaServers) copyRandomSchema(t *testing.T, seed uint64) {
	publication := ""
	if seed%2 == 0 {
		publication = throughRoots
	}
	f := s.follower(t, schematest.EveryKind, schematest.PrintedForms, rowsOfEveryKind, publication)
	random, session := schematest.NewChanges(seed), f.Publisher.Conn()
	var made []string
	for range 20 + random.IntN(120) {
		change := random.Next()
		if s.canHold(change) && session.TryExec(change) == nil {
			made = append(made, change)
		}
	}
	session.Close()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the changes were: %s", strings.Join(made, "; "))
		}
	})
	f.Set(waivedForRandomSchemas)
	if seed%3 == 0 {
		f.startsWithoutWaiting()
	}
	f.copiesSchema()
}

// canHold is false for a change whose syntax is newer than the subscriber.
func (s schemaServers) canHold(change string) bool {
	newer := []string{"VIRTUAL", "NOT ENFORCED", "NULLS NOT DISTINCT", "CONSTRAINT present NOT NULL", "SET UNLOGGED", "events SET ACCESS METHOD", "CONSTRAINT surely", "security_invoker"}
	isToOlder := s.to.UncheckedMajor() < s.from.UncheckedMajor()
	return !isToOlder || !slices.ContainsFunc(newer, func(syntax string) bool { return strings.Contains(change, syntax) })
}

// copyFile leaves it to the file to bring any rows.
func (s schemaServers) copyFile(t *testing.T) {
	sql, err := os.ReadFile(*copiedFile)
	acctest.Must(t, err)
	f := s.follower(t)
	client := schematest.ClientOf(t, f.Publisher)
	if !s.from.HasClients() {
		client.Programs = schematest.NewServer(t, os.Getenv("PGREPL_PG18_BIN"))
	}
	t.Logf("%d statements of the file have failed", len(client.PasteLeniently(string(sql))))
	t.Logf("it has %s tables, %s of them with rows", f.Publisher.Value("SELECT count(*) FROM pg_publication_tables"),
		f.Publisher.Value("SELECT count(*) FROM pg_class WHERE oid >= 16384 AND relkind = 'r' AND pg_relation_size(oid) > 0"))
	f.copiesSchema()
}

func (s schemaServers) copySchemas(t *testing.T) {
	if *copiedFile != "" {
		s.copyFile(t)
		return
	}
	t.Run("odd tables", func(t *testing.T) {
		t.Parallel()
		s.follower(t, schematest.OddTables).copiesSchema()
	})
	t.Run("odd tables, in use", func(t *testing.T) {
		pgtest.Long(t)
		t.Parallel()
		s.follower(t, schematest.OddTables, throughRoots).startsWithoutWaiting().copiesSchema()
	})
	for i := range uint64(*copiedSchemas) {
		t.Run(fmt.Sprint("seed ", *copiedSeed+i), func(t *testing.T) {
			t.Parallel()
			s.copyRandomSchema(t, *copiedSeed+i)
		})
	}
}

func TestDumpsAgreeAfterSyncSchema(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	t.Parallel()
	newSchemaServers(t, usualVersion, usualVersion).copySchemas(t)
}

func TestDumpsAgreeAfterSyncSchemaAcrossMajors(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	t.Run("from 14", func(t *testing.T) { newSchemaServers(t, version14, usualVersion).copySchemas(t) })
	t.Run("to 14", func(t *testing.T) { newSchemaServers(t, usualVersion, version14).copySchemas(t) })
}
