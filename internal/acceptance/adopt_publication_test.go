//go:build extras

package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

var formerPublications = map[string]string{
	"whole":  "all_tables = true",
	"empty":  "",
	"leaves": `tables = ["public.events"]`,
	"tables": `tables = ["public.orders", "public.OrderLines", "billing.invoices"]`,
	"params": `owner = "postgres"
		tables = ["public.orders", "public.events"]
		publish_param = ["update", "insert"]
		publish_via_partition_root_param = true
		drop_cascade = true`,
}

// formerConfig writes every kind of publication, each with the further line, under labels that end in the suffix.
func formerConfig(suffix, line string) string {
	var config strings.Builder
	for _, name := range slices.Sorted(maps.Keys(formerPublications)) {
		fmt.Fprintf(&config, "resource \"postgresql_publication\" \"%s%s\" {\nname = %[1]q\n%[3]s\n%s\n}\n", name, suffix, line, formerPublications[name])
	}
	return config.String()
}

// adoptionEdit is all that a user changes in a resource's arguments.
var adoptionEdit = strings.NewReplacer("_param =", " =", "drop_cascade = true", "").Replace

func TestAdoptPublications(t *testing.T) {
	t.Parallel()
	ours := tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.Source})
	beside := func(f *fixture) *fixture {
		return f.write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource, "pgrepl": tfcli.Source})).
			write("pgrepl.tf", tfcli.ProviderBlock("pgrepl", f.db.Endpoint()))
	}
	for name, adopt := range map[string]func(*fixture){
		"replace-provider": func(f *fixture) {
			f.write("versions.tf", ours).config(adoptionEdit(formerConfig("", "")))
			f.run("state", "replace-provider", "-auto-approve", tfcli.IncumbentSource, tfcli.Source).ok()
		},
		"side by side": func(f *fixture) { beside(f).config(adoptionEdit(formerConfig("", "provider = pgrepl"))) },
		"moved": func(f *fixture) {
			var moves strings.Builder
			for name := range formerPublications {
				fmt.Fprintf(&moves, "moved {\nfrom = postgresql_publication.%[1]s\nto = postgresql_publication.%[1]s_new\n}\n", name)
			}
			beside(f).config(adoptionEdit(formerConfig("_new", "provider = pgrepl")) + moves.String())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			incumbent, err := tfcli.Incumbent()
			must(t, err)
			f := fixtureOn(t, pgtest.NewDB(t, `CREATE SCHEMA billing; CREATE TABLE billing.invoices (id int PRIMARY KEY);
				CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE "OrderLines" (id int PRIMARY KEY);
				CREATE TABLE events (id int PRIMARY KEY) PARTITION BY LIST (id);
				CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1); CREATE TABLE events_2 PARTITION OF events DEFAULT`), incumbent)
			f.write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource})).config(formerConfig("", "")).apply().ok()
			const rows = "SELECT oid, xmin FROM pg_publication UNION ALL SELECT oid, xmin FROM pg_publication_rel ORDER BY 1"
			before := f.db.Strings(rows)

			adopt(f)
			adopted := f.apply().quiet()
			for address, action := range adopted.Changes {
				adopted.require(action == tfcli.Move, "no change to %s", address)
			}
			f.plan().quiet().empty()
			equal(t, f.db.Strings(rows), before)
			equal(t, strings.Contains(f.read("terraform.tfstate"), tfcli.IncumbentSource), false)

			f.config(strings.Replace(f.read("main.tf"), `name = "empty"`, "name = \"renamed\"\ntables = [\"orders\"]", 1)).apply().ok()
			equal(t, f.db.Value("SELECT tablename FROM pg_publication_tables WHERE pubname = 'renamed'"), "orders")
		})
	}
}
