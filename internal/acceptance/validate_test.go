package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathValidateRefusesBadInputWithoutAServer(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	const publication, identity = "postgresql_publication", "postgresql_replica_identity"
	const listed, named = "name = \"p\"\ntables = [\"t\"]", `name = "p"`
	long := strings.Repeat("x", 64)
	// The error has to point at the bad line, and at no other.
	cases := []struct{ resource, good, bad, says string }{
		{publication, "", `name = ""`, "cannot be empty"},
		{publication, "", `name = "` + long + `"`, "use a shorter name"},
		{publication, named, `owner = "` + long + `"`, "keeps only 63"},
		{publication, named, `comment = "a\u0000"`, "NUL"},
		{publication, named, `tables = ["db.sales.orders"]`, "write schema.table"},
		{publication, named, `tables = ["\"open"]`, "never closed"},
		{publication, named, `tables = ["sales."]`, "empty part"},
		{publication, named, `tables = ["t", null]`, "compact()"},
		{publication, named, `tables = ["t", "public.t"]`, "are the same table; keep one"},
		{publication, named, `schemas = [""]`, "cannot be empty"},
		{publication, named, `publish = []`, "at least one"},
		{publication, named, `publish = ["upsert"]`, `"insert", "update", "delete", "truncate"`},
		{publication, named, `publish_generated_columns = true`, `"none", "stored"`},
		{publication, named, `waive = ["no-such-code"]`, "no-such-code"},
		{publication, named, `row_filters = { t = "id > 1" }`, "not in tables"},
		{publication, named + "\nall_tables = true", `tables = ["t"]`, "remove one of the two"},
		{publication, named + "\nall_tables = true", `schemas = ["sales"]`, "remove one of the two"},
		{publication, named + "\nall_tables = true", `row_filters = { t = "true" }`, "remove one of the two"},
		{publication, named + "\nall_tables = true", `column_lists = { t = ["id"] }`, "remove one of the two"},
		{publication, listed, `row_filters = { T = "id > 1" }`, "did you mean `public.t`?"},
		{publication, listed, `row_filters = { t = "id > 1", "public.t" = "id > 2" }`, "are the same table"},
		{publication, listed, `row_filters = { t = "true), people WHERE (true" }`, "write one SQL expression"},
		{publication, listed, `row_filters = { t = "true; DROP TABLE t" }`, "semicolon"},
		{publication, listed, `row_filters = { t = "s = 'open" }`, "close it"},
		{publication, listed, `row_filters = { t = "true /* open" }`, "close it with */"},
		{publication, listed, `row_filters = { t = " " }`, "is empty"},
		{publication, listed, `column_lists = { t = [] }`, "remove the entry to send all"},
		{publication, listed, `column_lists = { t = ["id", ""] }`, "cannot be empty"},
		{publication, listed, `column_lists = { people = ["id"] }`, "not in tables"},
		{publication, listed + "\nschemas = [\"sales\"]", `column_lists = { t = ["id"] }`, "(schema-with-column-list)"},
		{identity, `mode = "full"`, `table = "a.b.c"`, "write schema.table"},
		{identity, `table = "t"`, `mode = "key"`, `"default", "full", "index", "nothing"`},
		{identity, `table = "t"`, `mode = "INDEX"`, "needs the index argument"},
		{identity, "table = \"t\"\nmode = \"full\"", `index = "t_pkey"`, "or remove index"},
	}
	var hcl strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&hcl, "resource %q \"r%d\" {\n%s\n%s # case %[2]d.\n}\n", c.resource, i, c.good, c.bad)
	}

	f := acctest.NewFixture(t)
	validated := f.Remove("provider.tf").Config(hcl.String()).Validate()
	for i, c := range cases {
		validated.Require(slices.ContainsFunc(validated.Diagnostics, func(d tfcli.Diagnostic) bool {
			return d.Severity == tfcli.Error && acctest.Holds(d.Snippet.Code, fmt.Sprintf("# case %d.", i)) && acctest.Holds(d.Summary+" "+d.Detail, c.says)
		}), "an error at %s that says %q", c.bad, c.says)
	}
	validated.Require(len(validated.Diagnostics) == len(cases), "one error for each of the %d cases", len(cases))
}

func TestPublicationFeaturesAreGatedByVersion(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	const code = "publication-feature-requires-pg-version"
	features := []struct {
		argument, value string
		since           int
	}{
		{"schemas", `["sales"]`, 15},
		{"row_filters", `{ t = "id > 1" }`, 15},
		{"column_lists", `{ t = ["id"] }`, 15},
		{"publish_generated_columns", `"stored"`, 18},
	}
	f := acctest.NewFixture(t, acctest.ShopSchema).Config(acctest.PublicationHCL("plain",
		`tables = ["t", "kept"]`, `schemas = []`, `row_filters = { t = null }`, `column_lists = {}`, `publish_generated_columns = "none"`))
	for _, feature := range features {
		f.Write(feature.argument+".tf", acctest.PublicationHCL(feature.argument, `tables = ["t"]`, feature.argument+" = "+feature.value))
	}
	live := f.DB.Server.Major()

	for minimum, gate := range map[string]int{"14": 14, "15": min(15, live), "18": min(18, live), "null": live} {
		planned, refused := f.Provider("min_pg_version = "+minimum).Plan(), 0
		for _, feature := range features {
			if feature.since <= gate {
				continue
			}
			because := fmt.Sprint("the server is ", live)
			if feature.since <= live {
				because = "min_pg_version is " + minimum
			}
			planned.Refuses(code, feature.argument, fmt.Sprint("needs PostgreSQL ", feature.since), because).PointsAt(feature.argument + " =")
			refused++
		}
		planned.Require(len(planned.Diagnostics) == refused, "%d diagnostics with min_pg_version = %s", refused, minimum)
	}

	// A feature that is unknown at plan meets the gate at apply, before any DDL.
	acctest.FixtureOn(t, f.DB).Provider("min_pg_version = 14").
		Config(acctest.LaterHCL(0, `filters = { t = "id > 1" }`)+acctest.PublicationHCL("p", `tables = ["t"]`, "row_filters = local.later.filters")).
		Apply().Refuses(code, "row_filters needs PostgreSQL 15")
	acctest.Equal(t, f.DB.Dump(), "")
}
