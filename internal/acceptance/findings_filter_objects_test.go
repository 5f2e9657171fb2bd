package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

// trap fails the plan that calls it.
const userObjectSchema = `
CREATE EXTENSION citext; CREATE EXTENSION hstore;
CREATE SCHEMA aside; CREATE EXTENSION ltree SCHEMA aside; CREATE EXTENSION pg_trgm SCHEMA aside;
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE COLLATION mine FROM "C";
CREATE TEXT SEARCH CONFIGURATION words (COPY = simple);
CREATE FUNCTION trap(int, text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); END';
CREATE OPERATOR === (LEFTARG = int, RIGHTARG = text, FUNCTION = trap);
CREATE FUNCTION alike(varchar, varchar) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT true';
CREATE OPERATOR ~~ (LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = alike);
CREATE FUNCTION upper(varchar) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1::text';
CREATE FUNCTION day(int) RETURNS date IMMUTABLE LANGUAGE sql AS 'SELECT date ''2020-01-01'' + $1';
CREATE CAST (int AS date) WITH FUNCTION day(int);
CREATE TABLE t (id int PRIMARY KEY, s text, v varchar(9), d date, mood text, c citext);
CREATE TABLE wide ("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa" int)`

func TestFiltersThatUseWhatIsNotBuiltIn(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	db := pgtest.NewDB(t, userObjectSchema)
	conn, client := db.Conn(), reconcile.New(acctest.Cluster(t, db), check.Policy{}, nil)
	const barred, missing = "cannot use", "does not exist"
	changeFor := func(table ir.Name, filter string) publication.Change {
		return publication.Change{Database: ir.Name(db.Name), Desired: &ir.Publication{
			Name: "p", Publish: ir.Insert, Generated: ir.GeneratedNone,
			Tables: map[ir.TableName]ir.Member{{Schema: "public", Name: table}: {Filter: ir.Expression(filter)}},
		}}
	}

	for filter, says := range map[string][]string{
		`id === 'a'`:                            {barred, "operator public.===(integer,"},
		`1 === 'a'`:                             {barred, "operator public.==="},
		`id OPERATOR(public.===) 'a'`:           {barred, "operator public.==="},
		`id === ANY (ARRAY['a'])`:               {barred, "operator public.==="},
		`s COLLATE mine > 'a'`:                  {barred, "collation public.mine"},
		`s COLLATE public.mine > 'a'`:           {barred, "collation public.mine"},
		`s::mood = 'ok'`:                        {barred, "type public.mood"},
		`s::mood = 'no such label'`:             {barred, "type public.mood"},
		`public.mood 'ok' IS NULL`:              {barred, "type public.mood"},
		`'{ok}'::mood[] IS NULL`:                {barred, "type public.mood"},
		`id > CAST(1 AS positive)`:              {barred, "type public.positive"},
		`id::date > d`:                          {barred, "cast (integer AS"},
		`alike(v, v)`:                           {barred, "alike"},
		`s::citext = 'a'`:                       {barred, "type public.citext of extension citext"},
		`c = 'a'`:                               {barred, "citext"},
		`s::hstore ? 'a'`:                       {barred, "extension hstore"},
		`s::ltree ~ 'a.*'`:                      {barred, "type aside.ltree of extension ltree"},
		`s % 'a'`:                               {barred, "operator aside.%", "extension pg_trgm"},
		`to_tsvector('words', s) @@ 'a'`:        {barred, "'public.words'"},
		`v LIKE 'a%'`:                           {barred, "operator public.~~", "OPERATOR(pg_catalog."},
		`upper(v) = 'A'`:                        {barred, "function public.upper(character varying)"},
		`s = 1`:                                 {missing},
		`d === d`:                               {missing},
		`id ==== 1`:                             {missing},
		`id OPERATOR(public.====) 1`:            {missing},
		`s COLLATE nope > 'a'`:                  {missing},
		`s COLLATE mood > 'a'`:                  {missing},
		`s COLLATE aside.mine > 'a'`:            {missing},
		`s::nope IS NULL`:                       {missing},
		`s::public.nope IS NULL`:                {missing},
		`s::nope.mood IS NULL`:                  {missing},
		`nope(s)`:                               {missing},
		`to_tsvector('nope', s) @@ 'a'`:         {missing},
		`s LIKE 'a%' AND upper(s) = mood`:       nil,
		`v = 'a' AND id % 2 = 0`:                nil,
		`pg_catalog.upper(v) = 'A'`:             nil,
		`v OPERATOR(pg_catalog.~~) 'a%'`:        nil,
		`to_tsvector('public.words', s) @@ 'a'`: nil,
	} {
		conn.Exec("BEGIN")
		verdict := conn.TryExec("CREATE PUBLICATION oracle FOR TABLE t WHERE (" + filter + ")")
		conn.Exec("ROLLBACK")
		plan, err := publication.Plan(t.Context(), client, changeFor("t", filter))
		acctest.Must(t, err)
		if says == nil {
			if verdict != nil || len(plan.Reports) > 0 {
				t.Errorf("%s: the server says %v, and the plan %v", filter, verdict, plan.Reports)
			}
			continue
		}

		other := map[string]string{barred: missing, missing: barred}[says[0]]
		if len(plan.Reports) != 1 || !plan.Reports[0].IsError || !acctest.Holds(plan.Reports[0].Detail(), says...) || acctest.Holds(plan.Reports[0].Detail(), other) {
			t.Errorf("%s: want %q in the plan, got %v", filter, says, plan.Reports)
		}
		if _, err := publication.Apply(t.Context(), client, changeFor("t", filter)); err == nil || !acctest.Holds(err.Error(), says...) {
			t.Errorf("%s: want %q at apply, got %v", filter, says, err)
		}
		if verdict == nil && !strings.Contains(filter, "'words'") {
			t.Errorf("%s: the server takes it", filter)
		}
	}

	plan, err := publication.Plan(t.Context(), client, changeFor("wide", strings.Repeat("a", 70)+" > 0"))
	acctest.Must(t, err)
	if len(plan.Reports) != 1 || plan.Reports[0].IsError || !acctest.Holds(plan.Reports[0].Detail(), "cut down to the column") {
		t.Errorf("want a warning of a name that is cut short, got %v", plan.Reports)
	}
}
