//go:build extras

package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

var formerPublications = map[string]string{
	"whole":  "all_tables = true",
	"empty":  "",
	"nulls":  "all_tables = false\ntables = null\ndatabase = null\npublish_param = null\npublish_via_partition_root_param = null\ndrop_cascade = null",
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

func requireOnlyMoves(r acctest.Result) {
	for address, action := range r.Changes {
		r.Require(action == tfcli.Move, "no change to %s", address)
	}
}

func TestAdoptPublications(t *testing.T) {
	t.Parallel()
	ours := tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.Source})
	beside := func(f *acctest.Fixture) *acctest.Fixture {
		return f.Write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource, "pgrepl": tfcli.Source})).
			Write("pgrepl.tf", tfcli.ProviderBlock("pgrepl", f.DB.Endpoint()))
	}
	for name, adopt := range map[string]func(*acctest.Fixture){
		"replace-provider": func(f *acctest.Fixture) {
			f.Write("versions.tf", ours).Config(formerConfig("", ""))
			f.Run("state", "replace-provider", "-auto-approve", tfcli.IncumbentSource, tfcli.Source).OK()
		},
		"side by side as pgrepl": func(f *acctest.Fixture) { beside(f).Config(formerConfig("", "provider = pgrepl")) },
		"moved": func(f *acctest.Fixture) {
			var moves strings.Builder
			for name := range formerPublications {
				fmt.Fprintf(&moves, "moved {\nfrom = postgresql_publication.%[1]s\nto = postgresql_publication.%[1]s_new\n}\n", name)
			}
			beside(f).Config(formerConfig("_new", "provider = pgrepl") + moves.String())
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			incumbent, err := tfcli.Incumbent()
			acctest.Must(t, err)
			f := acctest.FixtureOn(t, pgtest.NewDB(t, `CREATE SCHEMA billing; CREATE TABLE billing.invoices (id int PRIMARY KEY);
				CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE "OrderLines" (id int PRIMARY KEY);
				CREATE TABLE events (id int PRIMARY KEY) PARTITION BY LIST (id);
				CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1); CREATE TABLE events_2 PARTITION OF events DEFAULT`), incumbent)
			f.Write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource})).Config(formerConfig("", "")).Apply().OK()
			const rows = "SELECT oid, xmin FROM pg_publication UNION ALL SELECT oid, xmin FROM pg_publication_rel ORDER BY 1"
			before := f.DB.Strings(rows)

			adopt(f)
			unedited := f.Read("main.tf")
			requireOnlyMoves(f.Config(inCurrentNames(unedited)).Plan().Quiet())
			requireOnlyMoves(onlyDeprecations(f.Config(unedited).Apply()))
			f.Config(inCurrentNames(unedited)).Plan().Quiet().Empty()
			acctest.Equal(t, f.DB.Strings(rows), before)
			acctest.Equal(t, strings.Contains(f.Read("terraform.tfstate"), tfcli.IncumbentSource), false)

			f.Config(strings.Replace(f.Read("main.tf"), `name = "empty"`, "name = \"renamed\"\ntables = [\"orders\"]", 1)).Apply().OK()
			acctest.Equal(t, f.DB.Value("SELECT tablename FROM pg_publication_tables WHERE pubname = 'renamed'"), "orders")
		})
	}
}
