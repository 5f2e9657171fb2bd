package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestWaiveInEveryForm(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, `
CREATE TABLE a (x int); CREATE TABLE b (x int); CREATE TABLE "Odd: a.b" (x int); CREATE TABLE everywhere (x int);
CREATE TABLE ev (x int) PARTITION BY LIST (x); CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1); CREATE TABLE ev2 PARTITION OF ev DEFAULT;
CREATE VIEW v AS SELECT 1`)
	const code = "unidentified-published-table"
	f.Provider(`waive = ["` + code + `:everywhere", "unknown-published-table"]`)
	waiving := func(tables, entry string) string { return fmt.Sprintf(`tables = [%s]; waive = ["%s"]`, tables, entry) }
	cases := acctest.FindingCases{
		"whole_code":      {Body: waiving(`"a", "b"`, code)},
		"qualified":       {Body: waiving(`"a"`, code+":public.a")},
		"bare":            {Body: waiving(`"public.a"`, code+": a")},
		"quoted":          {Body: waiving(`"\"Odd: a.b\""`, code+`:public.\"Odd: a.b\"`)},
		"root":            {Body: waiving(`"ev"`, code+":ev")},
		"provider_object": {Body: `tables = ["everywhere"]`},
		"provider_code":   {Body: `tables = ["not_yet"]`},
		"an_error":        {Body: waiving(`"v"`, "unpublishable-relation:v")},
		"one_of_two":      {Body: waiving(`"a", "b"`, code+":a"), Warns: code, Says: []string{`waive = ["` + code + `:public.b"]`}},
		"one_leaf":        {Body: waiving(`"ev"`, code+":ev1"), Warns: code, Says: []string{`waive = ["` + code + `:public.ev2"]`}},
		"other_code":      {Body: waiving(`"a"`, "filter-outside-identity:a"), Warns: code},
		"other_case":      {Body: waiving(`"a"`, code+":A"), Warns: code},
		"not_the_object":  {Body: waiving(`"a"`, code+":not_the_object"), Warns: code},
	}
	cases.Judge(f.Config(cases.HCL()).Plan().OK())

	f.Config(acctest.FeedHCL("p", `waive = ["unidentified-table", "`+code+`:"]`))
	f.Validate().Fails(`"unidentified-table" is not a finding's code`).Fails("Nothing follows the colon").PointsAt("waive")
	f.Config("").Provider(`waive = ["publication-inuse"]`).Config(acctest.FeedHCL("p", ""))
	f.Plan().Fails("did you mean `publication-in-use`?")
}

func TestOneFindingListsTwentyTables(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, `DO $$ BEGIN FOR i IN 10..34 LOOP EXECUTE format('CREATE TABLE k%s (a int)', i); END LOOP; END $$`)
	const code = "unidentified-published-table"
	plan := f.Config(acctest.FeedHCL("p", "all_tables = true")).Plan().Warns(code, `Publication "p"`, "public.k29 ", "- and 5 more").PointsAt("all_tables")
	acctest.Equal(t, len(plan.Diagnostics), 1)
	acctest.Equal(t, strings.Contains(plan.Diagnostics[0].Detail, "k30"), false)

	f.Config(acctest.FeedHCL("p", "all_tables = true; "+acctest.OfferedWaiver(plan.Diagnostics[0]))).Apply().Quiet()
	acctest.Equal(t, acctest.WriteFailure(f.DB, "k34"), "55000")
}

// Each step's SQL is run by hand on a twin, which must end up as the apply leaves the original.
func TestShowSQLIsWhatApplyRuns(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, acctest.FindingsSchema).Provider("show_sql = true")
	twin := f.DB.Server.NewDB(t, acctest.FindingsSchema)
	owner := f.DB.NewRole("").User
	identity := func(mode string) string {
		return acctest.FindingCases{"ev": {Body: `table = "ev"; mode = "` + mode + `"`}}.HCL()
	}
	restrictions := ""
	if f.DB.Server.AtLeast(15) {
		restrictions = `; row_filters = { t = "id > 0 -- why\nAND 'it''s' <> '\\'" }; column_lists = { t = ["id", "s"] }`
	}
	for _, hcl := range []string{
		identity("full") + acctest.FeedHCL("p", `tables = ["t", "orders"]; comment = "it's\n  \\ here"; owner = "`+owner+`"`) +
			acctest.FeedHCL("swapped", `all_tables = true; publish = ["insert"]`) + acctest.FeedHCL("in_place", `tables = ["orders"]; comment = "kept"`),
		identity("default") + acctest.FeedHCL("p", `name = "My \"p\""; tables = ["t", "ev"]; publish = ["insert", "update"]; publish_via_partition_root = true`+restrictions) +
			acctest.FeedHCL("swapped", `tables = ["orders"]`) + acctest.FeedHCL("in_place", `all_tables = true; publish = ["insert"]; swap_in_place = true; comment = "kept"`),
		"",
	} {
		before := f.DB.Dump()
		plan := f.Config(hcl).Plan("-out=saved").OK()
		acctest.Equal(t, f.DB.Dump(), before)
		for _, d := range plan.Diagnostics {
			if strings.HasSuffix(d.Summary, "planned SQL") {
				twin.Exec(d.Detail)
			}
		}
		f.Apply("saved").OK()
		acctest.Equal(t, twin.Dump(), f.DB.Dump())
		if hcl != "" {
			f.Plan().Empty().Quiet()
		}
	}
}
