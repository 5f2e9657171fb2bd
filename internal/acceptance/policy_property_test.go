package acceptance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/sqlgen"
)

var (
	policyStatements = flag.Int("policy.statements", 300, "how many statements each variant of TestRandomDDLLeavesTablesWritable tries")
	policySeed       = flag.Uint64("policy.seed", 1, "their seed")
)

// writeOracle updates and deletes in each published table. Where that fails, it tries, unseen by the trigger, the
// identities that the policy could have given.
const writeOracle = `
CREATE FUNCTION write_failure(subject regclass, identity text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  IF identity IS NOT NULL THEN
    PERFORM set_config('pgrepl.identity_set_by', 'resource', true);
    EXECUTE format('ALTER TABLE ONLY %s REPLICA IDENTITY %s', subject, identity);
  END IF;
  EXECUTE format('UPDATE ONLY %1$s SET s = s; DELETE FROM ONLY %1$s', subject);
  RAISE 'undo';
EXCEPTION
  WHEN raise_exception THEN RETURN NULL;
  WHEN object_not_in_prerequisite_state OR invalid_column_reference THEN RETURN SQLSTATE;
END $$;
CREATE VIEW failing AS SELECT oid::regclass AS name, relreplident AS identity, state,
    CASE WHEN state = '55000' THEN write_failure(oid, 'FULL') IS NULL OR write_failure(oid, 'DEFAULT') IS NULL END AS for_want_of_identity
  FROM (SELECT oid, relreplident, write_failure(oid, NULL) AS state FROM pg_class
    WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('app', 'staging') OFFSET 0) tried WHERE state IS NOT NULL`

// In these, A is any table, ROOT a partitioned one, KEYED one with the primary key KEY, and NEW a new name. The server refuses many.
var (
	plainDDL = []string{
		"CREATE TABLE NEW (id int NOT NULL, k int NOT NULL, s text)", "CREATE TABLE NEW (id int PRIMARY KEY, k int NOT NULL, s text)",
		"CREATE UNLOGGED TABLE NEW (id int NOT NULL, k int NOT NULL, s text)", "CREATE TABLE NEW AS TABLE A", "SELECT * INTO NEW FROM A",
		"CREATE TABLE NEW (LIKE A)", "CREATE TABLE NEW (LIKE A INCLUDING ALL)", "CREATE TABLE NEW () INHERITS (A)",
		"CREATE TABLE NEW (id int NOT NULL, k int NOT NULL, s text) PARTITION BY LIST (id)", "CREATE TABLE NEW (LIKE A INCLUDING ALL) PARTITION BY LIST (id)",
		"CREATE TABLE NEW PARTITION OF ROOT FOR VALUES IN (NUMBER)", "CREATE TABLE NEW PARTITION OF ROOT FOR VALUES IN (NUMBER) PARTITION BY LIST (id)",
		"ALTER TABLE ROOT ATTACH PARTITION A FOR VALUES IN (NUMBER)", "ALTER TABLE ROOT ATTACH PARTITION A FOR VALUES IN (NUMBER)", "ALTER TABLE ROOT DETACH PARTITION A",
		"ALTER TABLE A SET SCHEMA app", "ALTER TABLE A SET SCHEMA staging", "ALTER TABLE A SET LOGGED", "ALTER TABLE A SET UNLOGGED", "ALTER TABLE A RENAME TO rNUMBER",
		"ALTER TABLE A ADD PRIMARY KEY (id)", "ALTER TABLE A ADD PRIMARY KEY (id, k)", "ALTER TABLE A ADD PRIMARY KEY (id) DEFERRABLE", "ALTER TABLE ONLY A ADD PRIMARY KEY (id)",
		"ALTER TABLE KEYED DROP CONSTRAINT KEY", "ALTER TABLE KEYED DROP CONSTRAINT KEY", "ALTER TABLE A DROP k CASCADE", "ALTER TABLE A ADD k int NOT NULL", "ALTER TABLE A ALTER k TYPE bigint",
		"CREATE UNIQUE INDEX iNUMBER ON A (id, k)", "CREATE UNIQUE INDEX iNUMBER ON A (id); ALTER TABLE A REPLICA IDENTITY USING INDEX iNUMBER",
		"DROP INDEX INDEX", "DROP INDEX CONCURRENTLY INDEX", "REINDEX TABLE CONCURRENTLY A",
		"ALTER TABLE A REPLICA IDENTITY DEFAULT", "ALTER TABLE A REPLICA IDENTITY NOTHING", "DROP TABLE A CASCADE", "DROP TABLE A CASCADE",
	}
	restrictingDDL = []string{"ALTER TABLE A ADD g int GENERATED ALWAYS AS (id) STORED", "ALTER TABLE A DROP g", "ALTER TABLE A REPLICA IDENTITY FULL"}
	// These are undone if they block a write, as the write guard would.
	publishingDDL = []string{
		"ALTER PUBLICATION listed ADD TABLE ONLY A (id, s)", "ALTER PUBLICATION listed ADD TABLE ONLY A WHERE (k > 0)",
		"ALTER PUBLICATION rooted ADD TABLE ONLY A WHERE (k > 0)", "ALTER PUBLICATION rooted ADD TABLE ONLY A (id, k)",
	}
	exceptingDDL = []string{"ALTER PUBLICATION p SET ALL TABLES EXCEPT (TABLE ONLY A)", "ALTER PUBLICATION p SET ALL TABLES EXCEPT (TABLE ONLY ROOT)"}
)

var ddlPlaceholder = regexp.MustCompile(`\b(A|NEW|ROOT|KEYED)\b|NUMBER|KEY$|INDEX$`)

// randomDDL fills a template in from what the database has. It gives "" if that lacks what the template needs.
func randomDDL(conn *pgtest.Conn, random *rand.Rand, template string, number int) string {
	pick := func(sql string) string {
		if rows := conn.Strings(sql + " AND relnamespace::regnamespace::text IN ('app', 'staging') ORDER BY 1"); len(rows) > 0 {
			return rows[random.IntN(len(rows))]
		}
		return ""
	}
	const relations = "SELECT oid::regclass::text FROM pg_class WHERE "
	keyed, key, _ := strings.Cut(pick("SELECT conrelid::regclass || ' ' || conname FROM pg_constraint JOIN pg_class c ON c.oid = conrelid WHERE contype = 'p'"), " ")
	values := map[string]string{
		"A": pick(relations + "relkind IN ('r', 'p')"), "ROOT": pick(relations + "relkind = 'p'"), "INDEX": pick(relations + "relkind IN ('i', 'I') AND relname ~ '^i'"),
		"KEYED": keyed, "KEY": key, "NUMBER": fmt.Sprint(number), "NEW": fmt.Sprintf("%s.t%d", []string{"app", "staging"}[random.IntN(2)], number),
	}
	if slices.ContainsFunc(ddlPlaceholder.FindAllString(template, -1), func(name string) bool { return values[name] == "" }) {
		return ""
	}
	return ddlPlaceholder.ReplaceAllStringFunc(template, func(name string) string { return values[name] })
}

func TestRandomDDLLeavesTablesWritable(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	pgtest.Long(t)
	const failures = "SELECT * FROM failing"
	for name, variant := range map[string]struct {
		since      int
		policy     string
		publishes  string
		statements []string
		wrong      string
	}{
		"all tables": {14, "", "FOR ALL TABLES", plainDDL, failures},
		"one schema": {15, `include = ["app.*"]`, "FOR TABLES IN SCHEMA app WITH (publish_via_partition_root)", plainDDL, failures},
		"exceptions": {19, `applies_to = "all"`, "FOR ALL TABLES", slices.Concat(plainDDL, restrictingDDL[:2], exceptingDDL), failures + " WHERE for_want_of_identity"},
		"restricted": {15, "", "FOR ALL TABLES", slices.Concat(plainDDL, restrictingDDL, publishingDDL), failures + " WHERE for_want_of_identity"},
		"restricted, applies to all": {
			15, `applies_to = "all"`, "FOR ALL TABLES", slices.Concat(plainDDL, restrictingDDL[:2], publishingDDL),
			failures + " WHERE for_want_of_identity OR identity = 'f' AND write_failure(name, 'DEFAULT') IS NULL AND name IN (SELECT relation FROM " + sqlgen.MarksTable("rule") + ")",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			acctest.NeedsPostgreSQL(t, variant.since)
			db := pgtest.NewDB(t, writeOracle, "CREATE PUBLICATION listed; CREATE PUBLICATION rooted WITH (publish_via_partition_root)")
			f, role := underTrigger(t, db, variant.policy)
			db.Exec("CREATE PUBLICATION p " + variant.publishes)
			admin, user, random := db.Conn(), db.Conn(), rand.New(rand.NewPCG(*policySeed, 0))
			user.Exec("SET SESSION AUTHORIZATION " + role.User)

			var history []string
			for number := range *policyStatements {
				template := variant.statements[random.IntN(len(variant.statements))]
				if admin.Value("SELECT count(*) > 25 FROM pg_tables WHERE schemaname IN ('app', 'staging')") == "t" {
					template = "DROP TABLE A CASCADE"
				}
				sql, conn := randomDDL(admin, random, template, number), user
				if strings.HasPrefix(template, "ALTER PUBLICATION") && sql != "" {
					sql, conn = sql+"; DO $$BEGIN ASSERT NOT EXISTS (SELECT FROM failing);END$$", admin
				}
				if sql == "" || conn.TryExec(sql) != nil {
					continue
				}
				history = append(history, sql)
				if wrong := admin.Strings(variant.wrong); len(wrong) > 0 {
					t.Fatalf("seed %d: writes fail on %v after\n%s", *policySeed, wrong, strings.Join(history, ";\n"))
				}
			}
			t.Logf("the server took %d of %d statements", len(history), *policyStatements)
			acctest.Equal(t, len(history) > *policyStatements/3, true)
			// The trigger and the provider follow one rule.
			if planned := f.Plan().OK(); len(planned.Changes) > 0 {
				t.Fatalf("seed %d: drift after\n%s\n%s", *policySeed, strings.Join(history, ";\n"), f.Run("plan", "-no-color").Stdout)
			}
		})
	}
}
