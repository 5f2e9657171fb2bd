package schema

import "testing"

func TestLikenessOfPrintedSQL(t *testing.T) {
	for _, c := range []struct {
		a, b           string
		within, across likeness
	}{
		{`("s")::"text" = ANY ((ARRAY['a'::character varying])::"text"[])`, `("s")::"text" = ANY (ARRAY[('a'::character varying)::"text"])`, same, same},
		{`("s")::"text" = ANY ((ARRAY['a'::character varying])::"text"[])`, `("s")::"text" = ANY (ARRAY[('b'::character varying)::"text"])`, different, different},
		{`((("a" > 1) AND ("a" < 5)) AND "b")`, `(("a" > 1) AND ("a" < 5) AND "b")`, same, same},
		{`((("a" > 1) OR ("a" < 5)) AND "b")`, `(("a" > 1) OR (("a" < 5) AND "b"))`, different, different},
		{`(("a" + "b") * "c")`, `("a" + ("b" * "c"))`, different, different},
		{`SELECT 'x'::"text"`, `SELECT 'x'::"text" AS "text"`, same, same},
		{`EXTRACT(year FROM "d"), "j"::json`, `EXTRACT("year" FROM "d"), "j"::"json"`, same, same},
		{`SELECT "t"."a" FROM "public"."t"`, `SELECT "a" FROM "public"."t"`, different, same},
		{`SELECT "t"."a"`, `SELECT "u"."a"`, different, different},
		{`"public"."lower"("a")`, `"lower"("a")`, different, different},
		{`SELECT 1 FROM "public"."pg_class"`, `SELECT 1 FROM "pg_class"`, different, different},
		{`("a")::integer`, `"a"`, different, different},
		{`'1'::integer`, `'1'::bigint`, different, different},
		{`"f"(("a")::"text")`, `"f"("a")`, different, undecided},
		{`(SELECT "a" AS "b")`, `(SELECT "a")`, different, undecided},
		{`'($.a + 1)'::"jsonpath"`, `'$.a + 1'::"jsonpath"`, different, undecided},
		{`'$.a + 1'::"jsonpath"`, `'$.a + 2'::"jsonpath"`, different, different},
		{`FROM "f"(1) "s"("a", "b")`, `FROM "f"(1) "s"("a", "b", "c")`, different, undecided},
		{`FROM "f"(1) "s"("a", "b")`, `FROM "f"(2) "s"("a", "b", "c")`, different, different},
		{`SELECT "f"("a", "b")`, `SELECT "f"("a", "b", "c")`, different, different},
		{`AS $f$a  b$f$`, `AS $f$a b$f$`, different, different},
		{`RETURN ($1 + $2)`, `RETURN ($2 + $1)`, different, different},
	} {
		for across, want := range map[bool]likeness{false: c.within, true: c.across} {
			if p := (printers{acrossVersions: across}); p.compare(c.a, c.b) != want || p.compare(c.b, c.a) != want {
				t.Errorf("%s against %s, across versions %t: got %d, want %d", c.a, c.b, across, p.compare(c.a, c.b), want)
			}
		}
	}
}
