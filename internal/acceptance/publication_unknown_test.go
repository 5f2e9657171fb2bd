package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathPublicationTakesUnknownValues(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, acctest.ShopSchema)
	holds := acctest.DumpOracle(t, f.DB, acctest.ShopSchema)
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
		hcl, sql = hcl+acctest.PublicationHCL(name, c[0]), sql+"CREATE PUBLICATION "+pgtest.Ident(name)+" "+c[1]+";"
	}

	// The last round's values turn out to be what they were.
	for round, values := range [][]any{{"t", "id > 1", "insert"}, {"people", "id > 2", "update"}, {"people", "id > 2", "update"}} {
		applied := f.Config(hcl + acctest.LaterHCL(round, fmt.Sprintf(`table = %[1]q, tables = ["kept", %[1]q], filter = %[2]q, filters = { t = %[2]q },
			action = %[3]q, column = "id", columns = ["id"], yes = true, schema = "sales", owner = "postgres"`, values...))).Apply().OK()
		if round == 0 {
			applied.Quiet()
		} else {
			want := acctest.PublicationChanges(tfcli.Update, append(slices.Collect(maps.Keys(cases)), "name")...)
			want["terraform_data.later"] = tfcli.Replace
			applied.Plans(want)
		}
		holds(fmt.Sprintf(sql, values...))
	}
	f.Plan().Quiet().Empty()
}

func TestPublicationChecksUnknownValuesOnceTheyAreKnown(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.ShopSchema)
	f.Config(acctest.LaterHCL(0, `filter = "true), people WHERE (true", table = "public.t", all = true, schema = "sales"`) +
		acctest.PublicationHCL("escapes", `tables = ["t"]`, `row_filters = { t = local.later.filter }`) +
		acctest.PublicationHCL("twice", `tables = ["t", local.later.table]`) +
		acctest.PublicationHCL("stray", `tables = [local.later.table]`, `row_filters = { people = "id > 1" }`) +
		acctest.PublicationHCL("both", `tables = ["t"]`, `all_tables = local.later.all`))
	f.Apply().Fails("unbalanced parentheses").Fails("are the same table").Fails(`"people" is not in tables`).Fails("cannot be combined with tables")
	acctest.Equal(t, f.DB.Dump(), "")
}

// Only the server can tell that the imported filter is the configured one. A plan made without it shows a change, and
// Terraform holds the apply to that plan.
func TestMainPathImportedFilterSurvivesAnUnknownServer(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.ShopSchema, "CREATE PUBLICATION p FOR TABLE t WHERE (id IN (1, 2))")
	hcl := acctest.PublicationHCL("p", `tables = ["t"]`, `row_filters = { t = "id IN (1, 2)" }`)
	f.Config(hcl + acctest.ImportHCL("postgresql_publication.p", "p")).Apply().Plans(acctest.PublicationChanges(tfcli.Import, "p"))
	const row = "SELECT oid FROM pg_publication_rel"
	before := f.DB.Value(row)

	f.Provider("host = local.later.host").Converge(hcl + acctest.LaterHCL(0, "host = "+tfcli.Quote(f.DB.Endpoint().Host))).Quiet()
	acctest.Equal(t, f.DB.Value(row), before)
}
