package schema_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/schematest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/schema"
)

var (
	changeCount = flag.Int("schema.changes", 40, "how many random changes the property test makes")
	changeSeed  = flag.Uint64("schema.seed", 1, "the seed of those changes")
)

// sighting is one database as pg_dump and as the reader have seen it.
type sighting struct {
	entries []string
	schema  *ir.Schema
}

func sight(s side) sighting { return sighting{s.client.Entries(), s.read()} }

// requireAgreement requires that the reader finds a difference exactly if pg_dump does.
func requireAgreement(t *testing.T, want, have sighting) *schema.Comparison {
	t.Helper()
	comparison, entries := schema.Compare(want.schema, have.schema, schema.Options{}), schematest.Unlike(want.entries, have.entries)
	if (len(entries) == 0) != (len(comparison.Differences) == 0) {
		t.Fatalf("pg_dump finds:\n%s\nand the reader:\n%s", strings.Join(entries, "\n"), explain(comparison.Differences))
	}
	return comparison
}

// Each round makes a few changes, each on either side, and then pastes the repair.
func TestRandomChangesAreReportedExactlyWhenDumpsDiffer(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	server := schematest.NewServer(t, "")
	needsClients(t, server)
	template := sideOf(t, server.NewDB(t, schematest.EveryKind))
	start := sight(template)
	template.cluster.Close()
	random := schematest.NewChanges(*changeSeed)
	for made := 0; made < *changeCount; {
		var round []string
		for range 1 + random.IntN(5) {
			round = append(round, random.Next())
		}
		made += len(round)
		t.Run(fmt.Sprint("to change ", made), func(t *testing.T) {
			sides, seen := [2]side{copyOf(t, template), copyOf(t, template)}, [2]sighting{start, start}
			for _, change := range round {
				i := random.IntN(2)
				if err := sides[i].TryExec(change); err == nil {
					t.Logf("on %s: %s", []string{"want", "have"}[i], change)
					before := seen[i]
					seen[i] = sight(sides[i])
					requireAgreement(t, before, seen[i])
				}
			}
			sql, unmendable := script(requireAgreement(t, seen[0], seen[1]))
			t.Log(sql)
			sides[1].client.Paste(sql)
			mended := sight(sides[1])
			left := requireAgreement(t, seen[0], mended).Differences
			// No statement makes a child's own column an inherited one again.
			left = slices.DeleteFunc(left, func(d ir.SchemaDifference) bool { return slices.Equal(d.Changed, []ir.Property{ir.PropOwnDefinition}) })
			if len(unmendable) > 0 || len(left) > 0 {
				t.Fatalf("without SQL: %q\nleft:\n%s", unmendable, explain(left))
			}
		})
	}
}

func copyOf(t *testing.T, template side) side {
	db := template.Server.Database(pgtest.UniqueName("copy"))
	admin := template.Server.Database("postgres")
	acctest.Must(t, admin.TryExec("CREATE DATABASE "+db.Name+" TEMPLATE "+template.Name))
	t.Cleanup(func() { acctest.Must(t, admin.TryExec("DROP DATABASE "+db.Name+" WITH (FORCE)")) })
	return sideOf(t, db.For(t))
}
