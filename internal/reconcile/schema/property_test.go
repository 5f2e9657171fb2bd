package schema_test

import (
	_ "embed"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/schema"
)

var (
	changeCount = flag.Int("schema.changes", 40, "how many random changes the property test makes")
	changeSeed  = flag.Uint64("schema.seed", 1, "the seed of those changes")

	//go:embed testdata/changes.sql
	changeForms string
	choice      = regexp.MustCompile(`\{[^{}]*\}`)
)

// changes deals out the forms of change in a random order, each once before any comes again.
type changes struct {
	*rand.Rand
	left []string
}

func (c *changes) next() string {
	if len(c.left) == 0 {
		c.left = strings.Split(strings.TrimSpace(changeForms), "\n")[1:]
		c.Shuffle(len(c.left), func(i, j int) { c.left[i], c.left[j] = c.left[j], c.left[i] })
	}
	form := c.left[0]
	c.left = c.left[1:]
	return choice.ReplaceAllStringFunc(form, func(choices string) string {
		options := strings.Split(choices[1:len(choices)-1], "|")
		return options[c.IntN(len(options))]
	})
}

// sighting is one database as pg_dump and as the reader have seen it.
type sighting struct {
	entries []string
	schema  *ir.Schema
}

func sight(s side) sighting { return sighting{s.entries(), s.read()} }

// requireAgreement requires that the reader finds a difference exactly if pg_dump does.
func requireAgreement(t *testing.T, want, have sighting) *schema.Comparison {
	t.Helper()
	comparison, entries := schema.Compare(want.schema, have.schema, schema.Options{}), unlike(want.entries, have.entries)
	if (len(entries) == 0) != (len(comparison.Differences) == 0) {
		t.Fatalf("pg_dump finds:\n%s\nand the reader:\n%s", strings.Join(entries, "\n"), explain(comparison.Differences))
	}
	return comparison
}

// Each round makes a few changes, each on either side, and then pastes the repair.
func TestRandomChangesAreReportedExactlyWhenDumpsDiffer(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	server := newServer(t, "")
	needsClients(t, server)
	template := sideOf(t, server.NewDB(t, everyKind))
	start := sight(template)
	template.cluster.Close()
	random := &changes{Rand: rand.New(rand.NewPCG(*changeSeed, 0))}
	for made := 0; made < *changeCount; {
		var round []string
		for range 1 + random.IntN(5) {
			round = append(round, random.next())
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
			sides[1].paste(sql)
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
