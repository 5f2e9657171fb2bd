package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// laterHCL is a resource whose output, like local.later, is unknown at plan whenever the round changes.
func laterHCL(round int, values string) string {
	return fmt.Sprintf(`
		resource "terraform_data" "later" {
			triggers_replace = %d
			input            = { %s }
		}
		locals { later = terraform_data.later.output }
		`, round, values)
}

func TestMainPathPublicationTakesUnknownValues(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	f := newFixture(t, shopSchema)
	holds := dumpOracle(t, f.db, shopSchema)
	// In the SQL, 1 is the table, 2 the filter and 3 the operation.
	cases := map[string][2]string{
		"element":   {`tables = ["kept", local.later.table]`, "FOR TABLE kept, %[1]s"},
		"whole_set": {"tables = local.later.tables\nrow_filters = { kept = \"id > 0\" }", "FOR TABLE kept WHERE (id > 0), %[1]s"},
		"whole_map": {"tables = [\"t\", \"people\"]\nrow_filters = local.later.filters", "FOR TABLE people, t WHERE (%[2]s)"},
		"key":       {"tables = [local.later.table]\ncolumn_lists = { (local.later.table) = [\"id\"] }", "FOR TABLE %[1]s (id)"},
		"filter":    {"tables = [\"t\"]\nrow_filters = { t = local.later.filter }", "FOR TABLE t WHERE (%[2]s)"},
		"column": {
			"tables = [\"people\", \"t\"]\ncolumn_lists = { people = [\"name\", local.later.column], t = local.later.columns }\npublish = [local.later.action]",
			"FOR TABLE people (id, name), t (id) WITH (publish = '%[3]s')",
		},
		"options": {
			`tables = ["ev"]
			row_filters = { ev = local.later.filter }
			all_tables = !local.later.yes
			publish_via_partition_root = local.later.yes
			schemas = [local.later.schema]
			owner = local.later.owner`,
			"FOR TABLE ev WHERE (%[2]s), TABLES IN SCHEMA sales WITH (publish_via_partition_root)",
		},
	}
	hcl := `resource "postgresql_publication" "name" { name = "named_${local.later.table}" }` + "\n"
	sql := "CREATE PUBLICATION named_%[1]s;"
	for name, c := range cases {
		hcl, sql = hcl+publicationHCL(name, c[0]), sql+"CREATE PUBLICATION "+pgtest.Ident(name)+" "+c[1]+";"
	}

	// The last round's values turn out to be what they were.
	for round, values := range [][]any{{"t", "id > 1", "insert"}, {"people", "id > 2", "update"}, {"people", "id > 2", "update"}} {
		applied := f.config(hcl + laterHCL(round, fmt.Sprintf(`table = %[1]q, tables = ["kept", %[1]q], filter = %[2]q, filters = { t = %[2]q },
			action = %[3]q, column = "id", columns = ["id"], yes = true, schema = "sales", owner = "postgres"`, values...))).apply().ok()
		if round == 0 {
			applied.quiet()
		} else {
			want := publicationChanges(tfcli.Update, append(slices.Collect(maps.Keys(cases)), "name")...)
			want["terraform_data.later"] = tfcli.Replace
			applied.plans(want)
		}
		holds(fmt.Sprintf(sql, values...))
	}
	f.plan().quiet().empty()
}

func TestPublicationChecksUnknownValuesOnceTheyAreKnown(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	versionIndependent(t)
	f := newFixture(t, shopSchema)
	f.config(laterHCL(0, `filter = "true), people WHERE (true", table = "public.t", all = true, schema = "sales"`) +
		publicationHCL("escapes", `tables = ["t"]`, `row_filters = { t = local.later.filter }`) +
		publicationHCL("twice", `tables = ["t", local.later.table]`) +
		publicationHCL("stray", `tables = [local.later.table]`, `row_filters = { people = "id > 1" }`) +
		publicationHCL("both", `tables = ["t"]`, `all_tables = local.later.all`))
	f.apply().fails("unbalanced parentheses").fails("are the same table").fails(`"people" is not in tables`).fails("cannot be combined with tables")
	equal(t, f.db.Dump(), "")
}

// Only the server can tell that the imported filter is the configured one. A plan made without it shows a change, and
// Terraform holds the apply to that plan.
func TestMainPathImportedFilterSurvivesAnUnknownServer(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	versionIndependent(t)
	f := newFixture(t, shopSchema, "CREATE PUBLICATION p FOR TABLE t WHERE (id IN (1, 2))")
	hcl := publicationHCL("p", `tables = ["t"]`, `row_filters = { t = "id IN (1, 2)" }`)
	f.config(hcl + importHCL("postgresql_publication.p", "p")).apply().plans(publicationChanges(tfcli.Import, "p"))
	const row = "SELECT oid FROM pg_publication_rel"
	before := f.db.Value(row)

	f.provider("host = local.later.host").converge(hcl + laterHCL(0, "host = "+tfcli.Quote(f.db.Endpoint().Host))).quiet()
	equal(t, f.db.Value(row), before)
}
