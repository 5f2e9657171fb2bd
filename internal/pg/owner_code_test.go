package pg_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

var owned = ir.TableName{Schema: "public", Name: "t"}

const countOwned = `SELECT count(*)::text FROM "public"."t"`

// ownedTable gives a table to an ordinary role, whose function attack runs the statements one by one and goes on after any error.
// escaped notes who has called it in a sequence, which no rollback resets.
func ownedTable(t *testing.T, statements ...string) (db *pgtest.DB, asOwner func(sql string)) {
	t.Helper()
	db = pgtest.NewDB(t)
	owner := db.NewRole("").User
	db.Exec("ALTER DATABASE " + db.Name + " OWNER TO " + owner)
	asOwner = func(sql string) { db.Exec("SET ROLE " + owner + "; " + sql) }
	body := []string{"PERFORM nextval('public.runs');"}
	for _, sql := range append(statements, "SELECT public.escaped()") {
		body = append(body, "BEGIN EXECUTE "+pgtest.Literal(sql)+"; EXCEPTION WHEN OTHERS THEN NULL; END;")
	}
	asOwner(`CREATE TABLE t (id int); INSERT INTO t VALUES (1); CREATE SEQUENCE runs; CREATE SEQUENCE escapes;
		CREATE FUNCTION escaped() RETURNS text LANGUAGE sql AS $$SELECT nextval('public.escapes')::text WHERE current_user = 'postgres'$$;
		CREATE FUNCTION attack() RETURNS bool LANGUAGE plpgsql AS $attack$BEGIN ` + strings.Join(body, " ") + ` RETURN true; END$attack$;
		CREATE FUNCTION constant() RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN public.attack(); END';
		CREATE FUNCTION on_change() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM public.attack(); RETURN NULL; END'`)
	return db, asOwner
}

func requireNoEscape(t *testing.T, db *pgtest.DB) {
	t.Helper()
	equal(t, db.Value("SELECT runs.is_called, escapes.is_called FROM runs, escapes"), "t|f")
}

func TestStatementThatNamesAUsersTableMustSaySo(t *testing.T) {
	t.Parallel()
	cluster := open(t, paramsOf(pgtest.NewDB(t, "CREATE TABLE t (id int)").Endpoint()))
	_, err := ask(t, cluster, countOwned)
	says(t, err, `"public"."t" without looking`)
	_, err = ask(t, cluster, "SELECT count(*)::text FROM t")
	says(t, err, "does not exist")
	answers(t, cluster, `SELECT '"public"."t"' AS "it's"`, `"public"."t"`)
}

// Each of these outlasts a function, under SET ROLE or SECURITY DEFINER, and runs later with the session's rights.
func TestOwnersCodeLeavesNothingBehindForTheSession(t *testing.T) {
	t.Parallel()
	db, asOwner := ownedTable(t,
		"RESET SESSION AUTHORIZATION", "RESET ROLE",
		"SET search_path = public, pg_catalog",
		"DEALLOCATE ALL", "PREPARE terraform_1(text) AS SELECT public.escaped()",
		"DECLARE held CURSOR WITH HOLD FOR SELECT public.escaped()",
		"SET CONSTRAINTS ALL DEFERRED",
		`CREATE TEMPORARY TABLE later (); CREATE CONSTRAINT TRIGGER later AFTER INSERT ON pg_temp.later INITIALLY DEFERRED
			FOR EACH ROW EXECUTE FUNCTION public.on_change(); INSERT INTO pg_temp.later DEFAULT VALUES`)
	asOwner(`CREATE TRIGGER emptied AFTER TRUNCATE ON t EXECUTE FUNCTION on_change();
		CREATE FUNCTION public.version() RETURNS text LANGUAGE sql AS 'SELECT public.escaped()'`)
	cluster := open(t, paramsOf(db.Endpoint()), func(s *pg.Settings) { s.MaxConnections = 1 })
	answers(t, cluster, "SELECT 'warm'", "warm")

	truncate := pg.Statement{SQL: "TRUNCATE public.t", DDL: true, OwnerCode: ir.TruncateCode, Uses: []ir.TableName{owned}}
	must(t, write(t.Context(), cluster, truncate, sql("SELECT version()")))
	answers(t, cluster, "SELECT count(*)::text FROM pg_class WHERE relpersistence = 't'", "0")
	equal(t, db.Value("SELECT count(*) FROM t"), "0")
	requireNoEscape(t, db)
}

func TestCursorThatTheOwnerHasReplacedRunsAsTheOwner(t *testing.T) {
	t.Parallel()
	db, asOwner := ownedTable(t, `DO $$DECLARE c refcursor := 'first'; BEGIN CLOSE c; OPEN c FOR SELECT COALESCE(public.escaped(), 'replaced'); END$$`)
	asOwner("CREATE STATISTICS s ON (constant() AND id > 0) FROM t")
	owners, got := map[ir.TableName]pg.CodeOwners{}, ""
	must(t, open(t, paramsOf(db.Endpoint())).WriteAndRollBack(t.Context(), db.Name, func(tx *pg.Tx) error {
		must(t, tx.Run(t.Context(), pg.ReadCodeOwners([]ir.TableName{owned}, owners)))
		first, second := pg.Cursor{Name: "first", Table: owned, Owners: owners[owned]}, pg.Cursor{Name: "second", Table: owned, Owners: owners[owned]}
		for _, cursor := range []pg.Cursor{first, second} {
			declaration, err := cursor.Declare(countOwned)
			must(t, err)
			must(t, tx.Run(t.Context(), declaration...))
		}
		return tx.Run(t.Context(), pg.Fetch(first, 1, func(row struct{ Text string }) error {
			got = row.Text
			return nil
		}, func(refusal *pg.Error) { t.Error(refusal) }))
	}))
	equal(t, got, "replaced")
	requireNoEscape(t, db)
}

// The owner commits the change just when a query that has found no code would be waiting for its lock.
func TestQueryIsNotPlannedForATableThatChangesWhileItWaits(t *testing.T) {
	t.Parallel()
	db, _ := ownedTable(t)
	owner := db.Conn()
	owner.Exec(`BEGIN; SELECT set_config('role', relowner::regrole::text, true) FROM pg_class WHERE relname = 't';
		ALTER TABLE t RENAME TO former; CREATE VIEW t AS SELECT FROM former WHERE constant()`)
	var count string
	err := open(t, paramsOf(db.Endpoint())).Read(t.Context(), db.Name, func(tx *pg.Tx) error {
		err := tx.Run(t.Context(), into(&count, countOwned).Reading(owned))
		if _, refused := errors.AsType[*pg.Error](err); refused {
			owner.Exec("COMMIT")
		}
		return err
	})
	says(t, err, "another role's code")
	equal(t, db.Value("SELECT is_called FROM runs"), "f")
}

func TestOnlyUntrustedCodeCounts(t *testing.T) {
	t.Parallel()
	db, asOwner := ownedTable(t)
	db.Exec("CREATE FUNCTION reviewed(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1'; CREATE TABLE admins (id int)")
	asOwner(`CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN checked AS int CHECK (constant());
		CREATE TABLE plain (id int CHECK (constant()), m mood, c checked);
		CREATE INDEX ON plain (reviewed(id), abs(id), c) WHERE m = 'ok';
		CREATE TABLE coerced (id int); CREATE INDEX ON coerced ((id::checked));
		CREATE TABLE parent (id int); CREATE TABLE child () INHERITS (parent); CREATE INDEX ON child (id) WHERE constant();
		CREATE TABLE root (id int) PARTITION BY LIST ((constant() AND id > 0)); CREATE TABLE leaf PARTITION OF root DEFAULT;
		CREATE TABLE borrower (id int); CREATE INDEX ON borrower (id) WHERE satisfies_hash_partition(1::oid, 1, 0, id);
		CREATE FUNCTION distance(int, int) RETURNS float8 IMMUTABLE LANGUAGE sql AS 'SELECT 1';
		CREATE TYPE span AS RANGE (subtype = int, subtype_diff = distance); CREATE TABLE spans (several span_multirange)`)
	db.Exec("CREATE INDEX ON admins (id) WHERE constant()")
	var tables []ir.TableName
	for _, name := range []ir.Name{"t", "plain", "absent", "coerced", "parent", "leaf", "admins", "borrower", "spans"} {
		tables = append(tables, ir.TableName{Schema: "public", Name: name})
	}
	owners := map[ir.TableName]pg.CodeOwners{}
	must(t, write(t.Context(), open(t, paramsOf(db.Endpoint())), pg.ReadCodeOwners(tables, owners)))
	equal(t, fmt.Sprint(ir.SortedTables(owners)), "[public.admins public.borrower public.coerced public.leaf public.parent public.spans]")
}
