package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

const shopSchema = `
CREATE TABLE t (id int PRIMARY KEY, s text);
CREATE TABLE people (id int PRIMARY KEY, name text, ssn text);
CREATE TABLE kept (id int PRIMARY KEY);
CREATE TABLE ev (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
CREATE TABLE ev1 PARTITION OF ev FOR VALUES FROM (0) TO (10);
CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (10) TO (20);
CREATE SCHEMA sales; CREATE TABLE sales.orders (id int PRIMARY KEY, status text);
CREATE SCHEMA audit; CREATE TABLE audit.log (id int PRIMARY KEY);`

// publicationHCL writes a resource whose label is also its name.
func publicationHCL(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"postgresql_publication\" %[1]q {\nname = %[1]q\n%s\n}\n", name, strings.Join(arguments, "\n"))
}

// dumpOracle returns a check that db holds just the publications that some SQL makes in a twin with the same schema.
func dumpOracle(t *testing.T, db *pgtest.DB, schema string) func(sql string) {
	t.Helper()
	twin := pgtest.NewDB(t, schema)
	return func(sql string) {
		t.Helper()
		twin.Exec(`DO $$ DECLARE p name; BEGIN
			FOR p IN SELECT pubname FROM pg_publication LOOP EXECUTE format('DROP PUBLICATION %I', p); END LOOP; END $$;` + sql)
		equal(t, db.Dump(), twin.Dump())
	}
}

func plannedAs(address string, action plancheck.ResourceActionType) resource.ConfigPlanChecks {
	return resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(address, action)}}
}

// This uses nothing that PostgreSQL 14 lacks. Each step also requires the plan after it to be empty.
func TestMainPathPublicationLifecycle(t *testing.T) {
	t.Parallel()
	const address, undeclared = "postgresql_publication.p", "CREATE PUBLICATION undeclared FOR TABLE t;"
	db := pgtest.NewDB(t, shopSchema, undeclared)
	holds, owner := dumpOracle(t, db, shopSchema), db.NewRole("").User
	step := func(action plancheck.ResourceActionType, arguments, sql string) resource.TestStep {
		return resource.TestStep{
			Config:           "resource \"postgresql_publication\" \"p\" {\n" + arguments + "\n}",
			ConfigPlanChecks: plannedAs(address, action),
			PostApplyFunc:    func() { holds(undeclared + sql) },
		}
	}

	runSteps(t, db,
		step(plancheck.ResourceActionCreate, `
			name   = "p"
			tables = ["kept", "public.t"]`,
			"CREATE PUBLICATION p FOR TABLE kept, t"),
		step(plancheck.ResourceActionUpdate, `
			name                       = "q"
			all_tables                 = false
			tables                     = ["public.kept", "public.ev"]
			publish                    = ["insert", "update"]
			publish_via_partition_root = true
			owner                      = "`+owner+`"
			comment                    = "it's a \\ feed"`,
			`CREATE PUBLICATION q FOR TABLE kept, ev WITH (publish = 'insert, update', publish_via_partition_root);
			COMMENT ON PUBLICATION q IS 'it''s a \ feed'; ALTER PUBLICATION q OWNER TO `+owner),
		resource.TestStep{ResourceName: address, ImportState: true, ImportStateVerify: true},
		// What is left out goes back to its default, but for the owner.
		step(plancheck.ResourceActionUpdate, `name = "q"`, "CREATE PUBLICATION q; ALTER PUBLICATION q OWNER TO "+owner),
		step(plancheck.ResourceActionDestroyBeforeCreate, "name = \"q\"\nall_tables = true", "CREATE PUBLICATION q FOR ALL TABLES"),
		step(plancheck.ResourceActionDestroyBeforeCreate, "name = \"q\"\ntables = [\"t\"]", "CREATE PUBLICATION q FOR TABLE t"),
	)
	holds(undeclared)
}

// publicationForms are the six forms, as arguments and as the SQL that follows the publication's name.
var publicationForms = []struct {
	since          int
	arguments, sql string
}{
	{14, `all_tables = true`, "FOR ALL TABLES"},
	{14, `tables = ["t", "sales.orders"]`, "FOR TABLE t, sales.orders"},
	{15, `schemas = ["sales", "audit"]`, "FOR TABLES IN SCHEMA sales, audit"},
	{15, `tables = ["t", "kept"]
		row_filters = { t = "id BETWEEN 1 AND 9 AND CASE WHEN id > 2 THEN true END" }`,
		"FOR TABLE kept, t WHERE (id BETWEEN 1 AND 9 AND CASE WHEN id > 2 THEN true END)"},
	{15, `tables = ["people", "kept"]
		column_lists = { people = ["name", "id"] }`, "FOR TABLE kept, people (id, name)"},
	{15, `tables = ["t"]
		schemas = ["sales"]`, "FOR TABLE t, TABLES IN SCHEMA sales"},
}

func TestMainPathEachFormBecomesTheNext(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	db := pgtest.NewDB(t, shopSchema)
	holds := dumpOracle(t, db, shopSchema)

	var steps []resource.TestStep
	for shift := range 2 {
		var step resource.TestStep
		var sql strings.Builder
		for i, was := range publicationForms {
			name, form := fmt.Sprint("p", i), publicationForms[(i+shift)%len(publicationForms)]
			action := plancheck.ResourceActionUpdate
			if shift == 0 {
				action = plancheck.ResourceActionCreate
			} else if was == publicationForms[0] || form == publicationForms[0] {
				action = plancheck.ResourceActionDestroyBeforeCreate
			}
			step.Config += publicationHCL(name, form.arguments)
			step.ConfigPlanChecks.PreApply = append(step.ConfigPlanChecks.PreApply, plancheck.ExpectResourceAction("postgresql_publication."+name, action))
			fmt.Fprintf(&sql, "CREATE PUBLICATION %s %s;", name, form.sql)
		}
		step.PostApplyFunc = func() { holds(sql.String()) }
		steps = append(steps, step)
	}
	runSteps(t, db, steps...)
	holds("")
}
