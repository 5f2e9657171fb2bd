package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const restrictedPeople = "s.people (id, name) WHERE (id > 0)"

var secretPeople = secretRow("s.people") + ";" + secretValue("s.people")

func TestWithheldOnTheServerBeforeAnImport(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, "CREATE PUBLICATION p FOR TABLE "+restrictedPeople)
	config := func(arguments ...string) *acctest.Fixture { return f.Config(acctest.PublicationHCL("p", arguments...)) }
	f.Write("import.tf", acctest.ImportHCL("postgresql_publication.p", "p"))
	config(onlyPeople, `column_lists = { "s.people" = ["id", "name", "ssn"] }`, `row_filters = { "s.people" = "true" }`).Apply().
		Refuses(notConfigured, "would send the column ssn", "would get another row filter")
	refused := config(onlyPeople).Apply().Refuses(notConfigured, "would send the column ssn", "would send the rows outside")
	f.Remove("import.tf").Apply("-refresh-only").OK()
	config(onlyPeople, peopleRows).Apply("-refresh=false").Refuses(notConfigured)
	config(onlyPeople).Apply("-replace=postgresql_publication.p").Refuses(notConfigured, "The existing publication is still there")
	config("all_tables = true").Apply().Refuses(notConfigured)
	config(`schemas = ["s"]`).Apply().Refuses(notConfigured)
	requireSent(f, "p", secretPeople, "plain")

	pieces := acctest.OfferedCode(refused.Findings(notConfigured)[0])
	list, filter := "column_lists = { "+pieces[0]+" }", "row_filters = { "+pieces[1]+" }"
	config(onlyPeople, list, filter).Apply().Quiet()
	f.Plan().Quiet().Empty()
	requireSent(f, "p", secretPeople, "plain")

	config(onlyPeople).Apply().OK().Warns(sendsMore)
	requireSent(f, "p", secretPeople, "plain secret")
}

func TestWithheldOnTheServerBeforeAnImportThatMatches(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, "CREATE PUBLICATION p FOR TABLE "+restrictedPeople)
	f.Config(acctest.PublicationHCL("p", onlyPeople, peopleList, peopleRows) + acctest.ImportHCL("postgresql_publication.p", "p")).
		Apply().Quiet().Plans(acctest.PublicationChanges(tfcli.Import, "p"))
	f.Config(acctest.PublicationHCL("p", onlyPeople, peopleList, `row_filters = { "s.people" = "id <> 0" }`)).Apply().OK()
	requireSent(f, "p", secretValue("s.people"), "plain")
	f.Config(acctest.PublicationHCL("p", onlyPeople)).Apply().OK()
	requireSent(f, "p", secretValue("s.people"), "plain secret")
}

func TestWithheldOnTheServerBeforeATableIsImported(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const address = "postgresql_publication_table.m"
	f := acctest.NewFixture(t, peopleTable, "CREATE PUBLICATION shared FOR TABLE "+restrictedPeople)
	f.Config(acctest.MemberHCL("m", "s.people")).Run("import", address, "shared.s.people").OK()
	f.Apply("-replace=" + address).Refuses(notConfigured)
	pieces := acctest.OfferedCode(f.Apply().Refuses(notConfigured).Findings(notConfigured)[0])
	requireSent(f, "shared", secretPeople, "plain")

	f.Config(acctest.MemberHCL("m", "s.people", pieces[0], pieces[1])).Apply().Quiet()
	f.Config(acctest.MemberHCL("m", "s.people")).Apply("-replace=" + address).OK()
	requireSent(f, "shared", secretPeople, "plain secret")
}

func TestWithheldOnTheServerUnderAnotherProvidersState(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, "CREATE PUBLICATION p FOR TABLE "+restrictedPeople)
	f.Write("terraform.tfstate", `{"version": 4, "serial": 1, "lineage": "former", "resources": [{
		"mode": "managed", "type": "postgresql_publication", "name": "p", "provider": "provider[\"`+tfcli.Source+`\"]",
		"instances": [{"schema_version": 0, "attributes": {"id": "`+f.DB.Name+`.p", "database": "`+f.DB.Name+`", "name": "p", "owner": "postgres",
			"all_tables": false, "tables": ["s.people"], "publish_param": ["insert", "update", "delete", "truncate"]}}]}]}`)
	f.Config(acctest.PublicationHCL("p", onlyPeople)).Apply().Refuses(notConfigured)
	requireSent(f, "p", secretPeople, "plain")
	f.Destroy().OK()
}

func TestWithheldByHand(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	const filtered = onlyPeople + "; " + peopleRows
	cases, drift := acctest.FindingCases{}, ""
	for name, c := range map[string]struct {
		body, listing string
		refused       bool
	}{
		"list_added":      {onlyPeople, "(id, name)", true},
		"list_narrowed":   {onlyPeople + "; " + peopleList, "(id)", true},
		"filter_added":    {onlyPeople, "WHERE (id > 0)", true},
		"filter_narrowed": {filtered, "WHERE (id > 0 AND id <> 7)", true},
		"every_column":    {onlyPeople, "(id, name, ssn)", false},
		"list_widened":    {onlyPeople + "; " + peopleList, "(id, name, ssn)", false},
		"filter_widened":  {filtered, "WHERE (id > 0 OR id = -1)", false},
		"filter_removed":  {filtered, "", false},
	} {
		cases[name], drift = acctest.FindingCase{Body: c.body}, drift+"ALTER PUBLICATION "+name+" SET TABLE s.people "+c.listing+";"
		if c.refused {
			cases[name] = acctest.FindingCase{Body: c.body, Warns: notConfigured, Refuses: notConfigured}
		}
	}
	f.Provider(`waive = ["publication-sends-more"]`).Config(cases.HCL()).Apply().Quiet()
	f.DB.Exec(drift)
	f.Apply("-refresh-only").OK()
	cases.Judge(f.Apply())
	requireSent(f, "list_added", secretValue("s.people"), "plain")
	requireSent(f, "filter_added,filter_widened,filter_removed", secretRow("s.people"), "plain")

	f.Provider(`waive = ["restriction-not-configured:s.people"]`).Apply().OK()
	requireSent(f, "list_added", secretValue("s.people"), "plain secret")
	f.Provider().Plan().Quiet().Empty()
}

func TestWithheldByAnExceptionOnTheServer(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 19)
	f := acctest.NewFixture(t, peopleTable, "CREATE TABLE t (LIKE s.people INCLUDING ALL); CREATE PUBLICATION p FOR ALL TABLES EXCEPT (TABLE s.people)")
	writes := "INSERT INTO t VALUES (1, 'plain'); DELETE FROM t; INSERT INTO s.people VALUES (1, 'secret'); DELETE FROM s.people"
	f.Config(acctest.PublicationHCL("p", everyTable)).Run("import", "postgresql_publication.p", "p").OK()
	entry, _ := offered(f.Apply().Refuses(notConfigured, "s.people is excepted on the server"), notConfigured)
	requireSent(f, "p", writes, "plain")
	f.Config(acctest.PublicationHCL("p", everyTable, "except_tables = ["+entry+"]")).Apply().Quiet()

	f.DB.Exec("CREATE TABLE heir (PRIMARY KEY (id)) INHERITS (t)")
	f.Config(acctest.PublicationHCL("p", everyTable, `except_tables = ["t"]`)).Apply().Refuses("children-not-excepted", "public.heir")
	f.Config(acctest.PublicationHCL("p", everyTable)).Apply().OK()
	requireSent(f, "p", writes, "plain secret")
}
