package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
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

func TestWithheldOnTheServerAndNotByTheDataSource(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	imported := func(entries string) *acctest.Fixture {
		f := acctest.NewFixture(t, peopleTable, "ALTER TABLE s.people ADD card text; CREATE PUBLICATION p FOR TABLE s.people (id, name)")
		f.Config(chosenPeople(entries)).Run("import", "postgresql_publication.p", "p").OK()
		return f
	}
	f := imported(`"*.*.card"`)
	f.Apply().Refuses(notConfigured, "would send the column ssn")
	requireSent(f, "p", secretValue("s.people"), "plain")

	// The server's list has said nothing of a column that came later, and to take an entry out is an edit.
	f = imported(`"*.*.card", "*.*.ssn"`)
	f.Apply().Quiet().Empty()
	f.DB.Exec("ALTER TABLE s.people ADD city text")
	f.Config(chosenPeople(`"*.*.ssn"`)).Apply().OK()
	requireSent(f, "p", "INSERT INTO s.people (id, ssn, city) VALUES (1, 'secret', 'plain')", "plain")
}

func TestWithheldOnTheServerInATableThatIsRenamedAfterItsImport(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, "CREATE PUBLICATION p FOR TABLE "+restrictedPeople)
	f.Config(chosenPeople("")).Run("import", "postgresql_publication.p", "p").OK()
	f.DB.Exec("ALTER TABLE s.people RENAME TO humans")
	f.Apply().Refuses(notConfigured, "s.humans would send the rows outside", "s.humans would send the column ssn")
	requireSent(f, "p", secretRow("s.humans")+";"+secretValue("s.humans"), "plain")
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

// The configuration has been applied, and so has said that these go out.
func TestWithheldByHandIsDrift(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	f.Config(acctest.PublicationHCL("p", onlyPeople)).Apply().Quiet()
	f.DB.Exec("ALTER PUBLICATION p SET TABLE " + restrictedPeople)
	f.Provider(`fail_on = ["publication-sends-more"]`).Plan().Refuses(sendsMore, "starts sending the column ssn")
	f.Provider().Apply().OK().Warns(sendsMore, "starts sending the column ssn")
	requireSent(f, "p", secretPeople, "plain secret")
}

func TestWithheldByAnExceptionOnTheServer(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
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
