package acceptance

import (
	"fmt"
	"strings"
	"testing"
)

func TestWaiveInEveryForm(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, `
CREATE TABLE a (x int); CREATE TABLE b (x int); CREATE TABLE "Odd: a.b" (x int); CREATE TABLE everywhere (x int);
CREATE TABLE ev (x int) PARTITION BY LIST (x); CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1); CREATE TABLE ev2 PARTITION OF ev DEFAULT;
CREATE VIEW v AS SELECT 1`)
	const code = "unidentified-published-table"
	f.provider(`waive = ["` + code + `:everywhere", "unknown-published-table"]`)
	waiving := func(tables, entry string) string { return fmt.Sprintf(`tables = [%s]; waive = ["%s"]`, tables, entry) }
	cases := findingCases{
		"whole_code":      {body: waiving(`"a", "b"`, code)},
		"qualified":       {body: waiving(`"a"`, code+":public.a")},
		"bare":            {body: waiving(`"public.a"`, code+": a")},
		"quoted":          {body: waiving(`"\"Odd: a.b\""`, code+`:public.\"Odd: a.b\"`)},
		"root":            {body: waiving(`"ev"`, code+":ev")},
		"provider_object": {body: `tables = ["everywhere"]`},
		"provider_code":   {body: `tables = ["not_yet"]`},
		"an_error":        {body: waiving(`"v"`, "unpublishable-relation:v")},
		"one_of_two":      {body: waiving(`"a", "b"`, code+":a"), warns: code, says: []string{`waive = ["` + code + `:public.b"]`}},
		"one_leaf":        {body: waiving(`"ev"`, code+":ev1"), warns: code, says: []string{`waive = ["` + code + `:public.ev2"]`}},
		"other_code":      {body: waiving(`"a"`, "filter-outside-identity:a"), warns: code},
		"other_case":      {body: waiving(`"a"`, code+":A"), warns: code},
		"not_the_object":  {body: waiving(`"a"`, code+":not_the_object"), warns: code},
	}
	cases.judge(f.config(cases.hcl()).plan().ok())

	f.config(feedHCL("p", `waive = ["unidentified-table", "`+code+`:"]`))
	f.validate().fails(`"unidentified-table" is not a finding's code`).fails("Nothing follows the colon").pointsAt("waive")
	f.config("").provider(`waive = ["publication-inuse"]`).config(feedHCL("p", ""))
	f.plan().fails("did you mean `publication-in-use`?")
}

func TestOneFindingListsTwentyTables(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, `DO $$ BEGIN FOR i IN 10..34 LOOP EXECUTE format('CREATE TABLE k%s (a int)', i); END LOOP; END $$`)
	const code = "unidentified-published-table"
	plan := f.config(feedHCL("p", "all_tables = true")).plan().warns(code, `Publication "p"`, "public.k29 ", "- and 5 more").pointsAt("all_tables")
	equal(t, len(plan.Diagnostics), 1)
	equal(t, strings.Contains(plan.Diagnostics[0].Detail, "k30"), false)

	f.config(feedHCL("p", "all_tables = true; "+offeredWaiver(plan.Diagnostics[0]))).apply().quiet()
	equal(t, writeFailure(f.db, "k34"), "55000")
}

// Each step's SQL is run by hand on a twin, which must end up as the apply leaves the original.
func TestShowSQLIsWhatApplyRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, findingsSchema).provider("show_sql = true")
	twin := f.db.Server.NewDB(t, findingsSchema)
	owner := f.db.NewRole("").User
	identity := func(mode string) string {
		return findingCases{"ev": {body: `table = "ev"; mode = "` + mode + `"`}}.hcl()
	}
	restrictions := ""
	if f.db.Server.Major() >= 15 {
		restrictions = `; row_filters = { t = "id > 0 -- why\nAND 'it''s' <> '\\'" }; column_lists = { t = ["id", "s"] }`
	}
	for _, hcl := range []string{
		identity("full") + feedHCL("p", `tables = ["t", "orders"]; comment = "it's\n  \\ here"; owner = "`+owner+`"`) +
			feedHCL("swapped", `all_tables = true; publish = ["insert"]`) + feedHCL("in_place", `tables = ["orders"]; comment = "kept"`),
		identity("default") + feedHCL("p", `name = "My \"p\""; tables = ["t", "ev"]; publish = ["insert", "update"]; publish_via_partition_root = true`+restrictions) +
			feedHCL("swapped", `tables = ["orders"]`) + feedHCL("in_place", `all_tables = true; publish = ["insert"]; swap_in_place = true; comment = "kept"`),
		"",
	} {
		before := f.db.Dump()
		plan := f.config(hcl).plan("-out=saved").ok()
		equal(t, f.db.Dump(), before)
		for _, d := range plan.Diagnostics {
			if strings.HasSuffix(d.Summary, "planned SQL") {
				twin.Exec(d.Detail)
			}
		}
		f.apply("saved").ok()
		equal(t, twin.Dump(), f.db.Dump())
		if hcl != "" {
			f.plan().empty().quiet()
		}
	}
}
