package acceptance

import (
	"fmt"
	"strings"
	"testing"
)

// Waivers let each of these reach the server, whose refusal must come back explained.
func TestServerRefusalsKeepTheirSQLSTATE(t *testing.T) {
	t.Parallel()
	f := newFixture(t, findingsSchema, "CREATE TABLE times (id int PRIMARY KEY, tz timestamptz, d date)")
	f.provider(`waive = ["unknown-published-table", "unknown-published-column", "unpublishable-relation", "invalid-row-filter",
		"partition-filter-needs-root", "publication-row-filter-references-unmanaged-column"]`)
	refusal := func(since int, body, code string, says ...string) findingCase {
		return findingCase{body: body, since: since, refuses: code, says: append(says, "nothing was changed")}
	}
	cases := findingCases{
		"table":    refusal(14, `tables = ["t", "order"]`, "unknown-published-table", "SQLSTATE 42P01", "`public.orders`"),
		"identity": refusal(14, `table = "order"; mode = "full"`, "unknown-published-table", "SQLSTATE 42P01", "`public.orders`"),
		"view":     refusal(14, `tables = ["a_view"]`, "unpublishable-relation", "SQLSTATE 22023"),
		"schema":   refusal(15, `schemas = ["sale"]`, "unknown-published-table", "SQLSTATE 3F000", "`sales`"),
		"column":   refusal(15, `tables = ["t"]; column_lists = { t = ["id", "nope"] }`, "unknown-published-column", "SQLSTATE 42703"),
		"filtered": refusal(15, `tables = ["t"]; row_filters = { t = "nope" }`, "publication-row-filter-references-unmanaged-column", "SQLSTATE 42703"),
		"root":     refusal(15, `tables = ["ev"]; row_filters = { ev = "id > 0" }`, "partition-filter-needs-root", "SQLSTATE 22023"),
		"filter": refusal(15, `tables = ["t", "times"]; row_filters = { t = "id > 0", times = "tz > d" }; publish = ["insert"]`,
			"invalid-row-filter", "SQLSTATE 0A000", "public.times has the filter that was refused"),
	}.on(f)
	if major := f.db.Server.Major(); major >= 15 && major < 18 {
		cases["generated"] = refusal(15, `tables = ["t"]; column_lists = { t = ["id", "g"] }`, "unknown-published-column", "SQLSTATE", "PostgreSQL 18")
	}
	cases.judge(f.config(cases.hcl()).apply())
	equal(t, f.db.Dump(), "")
}

func TestMissingPrivilegesComeAtOnce(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	me, app, cdc := f.db.NewRole(""), f.db.NewRole("").User, f.db.NewRole("").User
	f.db.Exec(fmt.Sprintf(`CREATE SCHEMA sales; CREATE TABLE sales.t (id int PRIMARY KEY); ALTER TABLE sales.t OWNER TO %s`, app))
	const code = "missing-privilege"
	selection := feedHCL("p", `tables = ["sales.t"]; owner = "`+cdc+`"`)
	identity := findingCases{"t": {body: `table = "sales.t"; mode = "full"`}}.hcl()

	lacks := []string{
		me.User + " lacks CREATE on database", "lacks USAGE on schema sales", "does not own table sales.t",
		"not a member of the new owner " + cdc, cdc + " lacks CREATE on database",
	}
	refused := f.providerAt(me).config(selection+identity).apply().
		warns(code, lacks...).refuses(code, append(lacks, "SQLSTATE 42501")...).
		refuses(code, `Replica identity of "sales.t"`, "does not own table sales.t", "SQLSTATE 42501")
	equal(t, f.db.Dump(), "")

	f.db.Exec(offeredCode(refused.about("p")[0])[0])
	f.apply().quiet()
	before := f.db.Dump()

	for _, swap := range []string{"all_tables = true", "all_tables = true; swap_in_place = true"} {
		f.config(feedHCL("p", swap+`; owner = "`+cdc+`"`)+identity).apply().
			warns(code, "not a superuser, which all_tables takes").refuses(code, "SQLSTATE 42501")
		equal(t, f.db.Dump(), before)
	}

	f.db.Exec(fmt.Sprintf("REVOKE %s, %s FROM %s", app, cdc, me.User))
	f.config(selection + identity).plan().empty().quiet()
	f.destroy("-target=postgresql_publication.p").warns(code, "does not own publication p").refuses(code, "SQLSTATE 42501")
	equal(t, f.db.Dump(), before)
}

func TestManagedServiceAdminCountsAsSuperuser(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, "DO $$ BEGIN CREATE ROLE rds_superuser; EXCEPTION WHEN duplicate_object THEN NULL; END $$")
	f.providerAt(f.db.NewRole("IN ROLE rds_superuser")).config(feedHCL("p", "all_tables = true"))
	// This server gives that role no powers, so the apply still fails, and says why.
	refused := f.apply().lacks("missing-privilege").fails("SQLSTATE 42501")
	equal(t, strings.Contains(refused.Text(), "Grant the privilege"), true)
}
