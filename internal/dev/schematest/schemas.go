// Package schematest has schemas for tests, random changes to them, and pg_dump as the judge of whether two databases agree.
package schematest

import (
	_ "embed"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

var (
	// EveryKind creates one of each kind of object.
	//
	//go:embed testdata/every_kind.sql
	EveryKind string
	// PrintedForms adds to EveryKind the definitions that a server prints otherwise after a restore.
	//
	//go:embed testdata/printed.sql
	PrintedForms string
	// OddTables creates tables whose parts depend on each other in unusual ways.
	//
	//go:embed testdata/odd_tables.sql
	OddTables string

	//go:embed testdata/changes.sql
	changeForms string
	choice      = regexp.MustCompile(`\{[^{}]*\}`)
)

// NewServer starts a server that has the roles of the test schemas. bin is empty for the usual version.
func NewServer(t *testing.T, bin string) *pgtest.Server {
	t.Helper()
	server := pgtest.NewServer(t, pgtest.Options{BinDir: bin})
	acctest.Must(t, server.Database("postgres").TryExec(`CREATE ROLE app LOGIN; CREATE ROLE keeper; CREATE ROLE "Odd ""one"", =/"; CREATE ROLE stranger`))
	return server
}

// Changes deals out the forms of change to EveryKind in a random order, each once before any comes again.
type Changes struct {
	*rand.Rand
	left []string
}

// NewChanges gives the same changes for the same seed.
func NewChanges(seed uint64) *Changes { return &Changes{Rand: rand.New(rand.NewPCG(seed, 0))} }

// Next gives a change, which the server may refuse after the earlier ones.
func (c *Changes) Next() string {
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
