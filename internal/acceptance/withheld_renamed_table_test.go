package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

const movePeople = "ALTER TABLE s.people SET SCHEMA public"

func TestWithheldByNameInATableThatIsRenamed(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const filter = `row_filters = { for t in local.it.names : t => "id > 0" if contains([%s], t) }`
	const list = `column_lists = { for t in local.it.names : t => ["id", "name"] if contains([%s], t) }`
	for name, c := range map[string]struct{ restriction, migration, table, write string }{
		"filter": {filter, movePeople, "public.people", secretRow("public.people")},
		"list":   {list, "ALTER TABLE s.people RENAME TO humans", "s.humans", secretValue("s.humans")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := acctest.NewFixture(t, peopleTable)
			restricting := func(tables string) *acctest.Fixture {
				return f.Config(publishable() + acctest.PublicationHCL("p", "tables = local.it.names", fmt.Sprintf(c.restriction, tables)))
			}
			restricting(`"s.people"`).Apply().Quiet()
			f.DB.Exec(c.migration)
			f.Apply("-refresh=false").Refuses(tableRenamed)
			f.Apply("-refresh-only").OK()
			f.DB.Exec(restamp)
			f.Apply().Refuses(tableRenamed, c.table+" was s.people")
			f.Apply("-replace=postgresql_publication.p").Refuses(tableRenamed)
			requireSent(f, "p", c.write, "plain")

			restricting(`"` + c.table + `"`).Apply().Quiet()
			restricting("").Apply().OK().Warns(sendsMore)
			requireSent(f, "p", c.write, "plain secret")
		})
	}
}

func TestWithheldInATableThatIsRenamedInTheConfigurationToo(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	f.Config(acctest.PublicationHCL("p", onlyPeople, peopleList, peopleRows)).Apply().Quiet()
	f.DB.Exec(movePeople)
	const moved = `tables = ["people"]`
	f.Config(acctest.PublicationHCL("p", moved)).Plan().OK().Warns(tableRenamed, "would send the rows outside", "would send the column ssn")
	f.Config(acctest.PublicationHCL("p", moved, `column_lists = { people = ["id", "name"] }`, `row_filters = { people = "id > 0" }`)).Apply().Quiet().Empty()
	f.Config(acctest.PublicationHCL("p", moved)).Apply().OK().Lacks(tableRenamed)
	requireSent(f, "p", secretValue("people"), "plain secret")
}

func TestWithheldInATableThatIsRenamedTwiceIsNotTakenForAnImport(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	f.Config(acctest.PublicationHCL("p", onlyPeople, peopleRows)).Apply().Quiet()
	f.DB.Exec(movePeople)
	f.Config(acctest.PublicationHCL("p", `tables = ["people"]`, `row_filters = { people = "id > 0" }`)).Apply().Quiet().Empty()
	f.DB.Exec("ALTER TABLE people RENAME TO humans")
	const renamed = `tables = ["humans"]`
	f.Config(acctest.PublicationHCL("p", renamed)).Plan().OK().Warns(tableRenamed).Lacks(notConfigured)
	f.Config(acctest.PublicationHCL("p", renamed, `row_filters = { humans = "id > 0" }`)).Apply().Quiet().Empty()
	f.Config(acctest.PublicationHCL("p", renamed)).Apply().OK().Warns(sendsMore)
}

func TestWithheldByAnEntryThatFollowsItsTableAndIsThenRemoved(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	f.Config(chosenPeople(`"s.people.ssn"`)).Apply().Quiet()
	f.DB.Exec(movePeople)
	f.Config(chosenPeople(`"public.people.ssn"`)).Apply().Quiet().Empty()
	f.Config(chosenPeople("")).Apply().OK().Lacks(tableRenamed)
	requireSent(f, "p", secretValue("people"), "plain secret")
}

func TestWithheldInATableThatTradesNamesWithAnother(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, "CREATE TABLE s.guests (LIKE s.people INCLUDING ALL); CREATE PUBLICATION shared")
	f.Config(acctest.PublicationHCL("p", `tables = ["s.people", "s.guests"]`, peopleRows) +
		acctest.MemberHCL("a", "s.people", `row_filter = "id > 0"`) + acctest.MemberHCL("b", "s.guests")).Apply().Quiet()
	f.DB.Exec("ALTER TABLE s.people RENAME TO aside; ALTER TABLE s.guests RENAME TO people; ALTER TABLE s.aside RENAME TO guests")
	f.Apply("-refresh-only").OK()
	f.Apply().Refuses(tableRenamed, "s.guests was s.people").Refuses(notConfigured, "s.guests would send the rows outside")
	requireSent(f, "p,shared", secretRow("s.guests"), "plain")
}

func TestWithheldInARenamedTableOfASharedPublication(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, "CREATE PUBLICATION shared")
	f.Config(publishable() + acctest.PublicationHCL("p", keepOthers, "tables = local.it.names",
		`row_filters = { for t in local.it.names : t => "id > 0" if t == "s.people" }`) + `resource "postgresql_publication_table" "each" {
		for_each    = local.it.names
		publication = "shared"
		table       = each.key
		row_filter  = each.key == "s.people" ? "id > 0" : null
	}`).Apply().Quiet()
	f.DB.Exec(movePeople)
	f.Apply().Refuses("name-taken").Refuses(notConfigured)
	requireSent(f, "p,shared", secretRow("people"), "plain")
}
