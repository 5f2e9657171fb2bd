package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Waivers let each of these reach the server, whose refusal must come back explained.
func TestServerRefusalsKeepTheirSQLSTATE(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, acctest.FindingsSchema, "CREATE TABLE times (id int PRIMARY KEY, tz timestamptz, d date)")
	f.Provider(`waive = ["unknown-published-table", "unknown-published-column", "unpublishable-relation", "invalid-row-filter",
		"partition-filter-needs-root", "publication-row-filter-references-unmanaged-column"]`)
	refusal := func(since int, body, code string, says ...string) acctest.FindingCase {
		return acctest.FindingCase{Body: body, Since: since, Refuses: code, Says: append(says, "nothing was changed")}
	}
	cases := acctest.FindingCases{
		"table":    refusal(14, `tables = ["t", "order"]`, "unknown-published-table", "SQLSTATE 42P01", "`public.orders`"),
		"identity": refusal(14, `table = "order"; mode = "full"`, "unknown-published-table", "SQLSTATE 42P01", "`public.orders`"),
		"view":     refusal(14, `tables = ["a_view"]`, "unpublishable-relation", "SQLSTATE 22023"),
		"schema":   refusal(15, `schemas = ["sale"]`, "unknown-published-table", "SQLSTATE 3F000", "`sales`"),
		"column":   refusal(15, `tables = ["t"]; column_lists = { t = ["id", "nope"] }`, "unknown-published-column", "SQLSTATE 42703"),
		"filtered": refusal(15, `tables = ["t"]; row_filters = { t = "nope" }`, "publication-row-filter-references-unmanaged-column", "SQLSTATE 42703"),
		"root":     refusal(15, `tables = ["ev"]; row_filters = { ev = "id > 0" }`, "partition-filter-needs-root", "SQLSTATE 22023"),
		"filter": refusal(15, `tables = ["t", "times"]; row_filters = { t = "id > 0", times = "tz > d" }; publish = ["insert"]`,
			"invalid-row-filter", "SQLSTATE 0A000", "public.times has the filter that was refused"),
	}.On(f)
	if f.DB.Server.AtLeast(15) && !f.DB.Server.AtLeast(18) {
		cases["generated"] = refusal(15, `tables = ["t"]; column_lists = { t = ["id", "g"] }`, "unknown-published-column", "SQLSTATE", "PostgreSQL 18")
	}
	cases.Judge(f.Config(cases.HCL()).Apply())
	acctest.Equal(t, f.DB.Dump(), "")
}

func TestMissingPrivilegesComeAtOnce(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t)
	me, app, cdc := f.DB.NewRole(""), f.DB.NewRole("").User, f.DB.NewRole("").User
	f.DB.Exec(fmt.Sprintf(`CREATE SCHEMA sales; CREATE TABLE sales.t (id int PRIMARY KEY); ALTER TABLE sales.t OWNER TO %s`, app))
	const code = "missing-privilege"
	selection := acctest.FeedHCL("p", `tables = ["sales.t"]; owner = "`+cdc+`"`)
	identity := acctest.FindingCases{"t": {Body: `table = "sales.t"; mode = "full"`}}.HCL()

	lacks := []string{
		me.User + " lacks CREATE on database", "lacks USAGE on schema sales", "does not own table sales.t",
		"not a member of the new owner " + cdc, cdc + " lacks CREATE on database",
	}
	refused := f.ProviderAt(me).Config(selection+identity).Apply().
		Warns(code, lacks...).Refuses(code, append(lacks, "SQLSTATE 42501")...).
		Refuses(code, `Replica identity of "sales.t"`, "does not own table sales.t", "SQLSTATE 42501")
	acctest.Equal(t, f.DB.Dump(), "")

	f.DB.Exec(acctest.OfferedCode(refused.About("p")[0])[0])
	f.Apply().Quiet()
	before := f.DB.Dump()

	for _, swap := range []string{"all_tables = true", "all_tables = true; swap_in_place = true"} {
		f.Config(acctest.FeedHCL("p", swap+`; owner = "`+cdc+`"`)+identity).Apply().
			Warns(code, "not a superuser, which all_tables takes").Refuses(code, "SQLSTATE 42501")
		acctest.Equal(t, f.DB.Dump(), before)
	}

	f.DB.Exec(fmt.Sprintf("REVOKE %s, %s FROM %s", app, cdc, me.User))
	f.Config(selection + identity).Plan().Empty().Quiet()
	f.Destroy("-target=postgresql_publication.p").Warns(code, "does not own publication p").Refuses(code, "SQLSTATE 42501")
	acctest.Equal(t, f.DB.Dump(), before)
}
