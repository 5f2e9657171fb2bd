package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	forbidden     = "forbidden-column-published"
	neverPublish  = `never_publish = ["hr.people.ssn", "*.pay.card", "public.log_eu.ip", "*.*.pass*", "é.é.€"]`
	forbiddenData = `CREATE SCHEMA hr; CREATE TABLE hr.people (id int PRIMARY KEY, ssn text); CREATE TABLE staff (PRIMARY KEY (id)) INHERITS (hr.people);
		CREATE TABLE pay (id int PRIMARY KEY, card text) PARTITION BY LIST (id); CREATE TABLE pay1 PARTITION OF pay DEFAULT;
		CREATE TABLE log (id int PRIMARY KEY, ip text) PARTITION BY LIST (id); CREATE TABLE log_eu PARTITION OF log FOR VALUES IN (1);
		CREATE TABLE log_us PARTITION OF log FOR VALUES IN (2); CREATE TABLE empty (id int PRIMARY KEY, password text) PARTITION BY LIST (id);
		CREATE TABLE cache (id int PRIMARY KEY, password text) PARTITION BY LIST (id); CREATE UNLOGGED TABLE cache1 PARTITION OF cache DEFAULT;
		CREATE TABLE plain (id int PRIMARY KEY, ssn text)`
)

func TestForbiddenColumnGoesOutByNoRoute(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, forbiddenData).Provider(neverPublish, `waive = ["children-not-published"]`)
	cases := acctest.FindingCases{
		"table":         {Body: `tables = ["hr.people"]`, Refuses: forbidden, At: "tables", Says: []string{"hr.people would send the column ssn"}},
		"all_tables":    {Body: `all_tables = true`, Refuses: forbidden, At: "all_tables", Says: []string{"postgresql_publishable_tables"}},
		"schema":        {Body: `schemas = ["hr"]`, Since: 15, Refuses: forbidden, At: "schemas"},
		"partition":     {Body: `tables = ["pay1"]`, Refuses: forbidden, Says: []string{"public.pay1 would send the column card"}},
		"root":          {Body: `tables = ["log"]; publish_via_partition_root = true`, Refuses: forbidden, Says: []string{"the column ip"}},
		"no_partitions": {Body: `tables = ["empty"]`, Refuses: forbidden, Says: []string{"the column password"}},
		"unlogged":      {Body: `tables = ["cache"]; publish_via_partition_root = true`, Refuses: forbidden, Says: []string{"the column password"}},
		"child":         {Body: `tables = ["staff"]`, Refuses: forbidden},
		"first_copy":    {Body: `tables = ["hr.people"]; publish = ["truncate"]`, Refuses: forbidden},
		"in_the_list":   {Body: `tables = ["hr.people"]; column_lists = { "hr.people" = ["id", "ssn"] }`, Since: 15, Refuses: forbidden, At: "column_lists"},
		"overridden_list": {
			Body:  `tables = ["pay", "pay1"]; column_lists = { pay1 = ["id"] }; publish_via_partition_root = true`,
			Since: 15, Refuses: forbidden + " redundant-row-filter",
		},
		"listed_without": {Body: `tables = ["hr.people", "pay"]; column_lists = { "hr.people" = ["id"], pay = ["id"] }; publish_via_partition_root = true`, Since: 15},
		"others":         {Body: `tables = ["plain", "log_us"]`},
		"waived":         {Body: `tables = ["hr.people"]; waive = ["forbidden-column-published:hr.people"]`},
	}.On(f)
	planned := f.Config(cases.HCL() + acctest.PublicationHCL("shared", "keep_other_tables = true") +
		acctest.MemberHCL("member", "hr.people", "publication = postgresql_publication.shared.name")).Plan().Refuses(forbidden)
	cases.Judge(planned).Lacks("pattern-matches-nothing")
	planned.Require(len(planned.About("member")) == 1 && planned.About("member")[0].Severity == tfcli.Error, "an error for the member")
}

func TestForbiddenColumnOverTime(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, "CREATE TABLE t (id int PRIMARY KEY, password text); CREATE TABLE u (id int PRIMARY KEY)").Provider(neverPublish)
	const sent, list = "SELECT tablename, attnames FROM pg_publication_tables ORDER BY 1", `column_lists = { t = ["id"] }`
	f.Converge(acctest.PublicationHCL("p", `tables = ["t"]`, list)).Quiet()
	f.Config(acctest.PublicationHCL("p", `tables = ["t"]`)).Apply().Refuses(forbidden, "would send the column password")

	// A list that is not known at plan is judged at apply, and so is a column that comes after the plan.
	f.Config(acctest.LaterHCL(1, `list = ["id", "password"]`) + acctest.PublicationHCL("p", `tables = ["t"]`, "column_lists = { t = local.later.list }"))
	f.Plan().Quiet()
	f.Apply().Refuses(forbidden)
	f.Config(acctest.PublicationHCL("p", `tables = ["t", "u"]`, list)).Plan("-out=saved").Quiet()
	f.DB.Exec("ALTER TABLE u ADD passport text")
	f.Run("apply", "-json", "saved").Refuses(forbidden, "passport")
	acctest.Equal(t, f.DB.Strings(sent), []string{"t|{id}"})

	// What goes out already only warns, so that it can be put right, and other changes can go on.
	f.DB.Exec("ALTER PUBLICATION p ADD TABLE u")
	f.Config(acctest.PublicationHCL("p", `tables = ["t", "u"]`, list, `comment = "changed"`)).Apply().OK().Warns(forbidden, "public.u already sends the column passport")
	f.Config(acctest.PublicationHCL("p", `tables = ["t", "u"]`, `column_lists = { t = ["id"], u = ["id"] }`)).Apply().OK().Lacks(forbidden)

	f.DB.Exec("CREATE TABLE users (password text)")
	mistyped := f.Provider(`never_publish = ["t.pasword", "user.password", "public.users", "other.database.column"]`).Plan().OK()
	mistyped.Warns("pattern-matches-nothing", "did you mean `password`", "did you mean `public.users`", `"public.users" matches no column`)
	mistyped.Omits("other.database")
}

func TestForbiddenColumnBehindATableThatLeaves(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, forbiddenData).Provider(neverPublish)
	const viaRoot = "publish_via_partition_root = true"
	f.Config(acctest.PublicationHCL("p", keepOthers, viaRoot, `tables = ["pay"]`, `column_lists = { pay = ["id"] }`)).Apply().Quiet()
	f.DB.Exec("ALTER PUBLICATION p ADD TABLE pay1")
	f.Config(acctest.PublicationHCL("p", keepOthers, viaRoot)).Apply().Refuses(forbidden, "public.pay1 would send the column card")
	acctest.Equal(t, f.DB.Strings("SELECT tablename, attnames FROM pg_publication_tables"), []string{"pay|{id}"})
}
