package walk

import (
	"fmt"
	"regexp"
	"slices"
)

// proof says whether the catalog and the stream show all that a kind of migration did to the rows.
type proof int

const (
	// provable forbids a recopy of a table to which nothing else was done in the step.
	provable proof = iota
	// provableWithKey is for dropped columns. The subscriber keeps their values, by which a keyless table's rows are no longer found.
	provableWithKey
	mayNeedCopy
)

// migrationKind is one thing that an application's release may do to the publisher.
type migrationKind struct {
	name   string
	weight int
	proof  proof
	// run gives the names that the migrated tables have afterwards. If the table does not suit it, it does nothing and gives nil.
	run func(w *schemaWorld, t liveTable) []string
}

// migration is one that has run.
type migration struct {
	kind migrationKind
	// tables holds the rootOID of each table that it has migrated.
	tables     []string
	isProvable bool
}

// drawMigration runs a random migration on a random table that suits it.
func (w *schemaWorld) drawMigration() migration {
	skipped := regexp.MustCompile(*schemaSkip)
	var lots []migrationKind
	for _, kind := range slices.Concat(tableMigrations, partitionMigrations, columnMigrations, constraintMigrations) {
		if !skipped.MatchString(kind.name) {
			lots = append(lots, slices.Repeat([]migrationKind{kind}, kind.weight)...)
		}
	}
	if len(lots) == 0 {
		w.t.Fatalf("%q leaves no kind of migration", *schemaSkip)
	}
	tables := w.tables()
	for range 1000 {
		kind := pick(w.random, lots...)
		for _, i := range w.random.Perm(len(tables)) {
			if names := kind.run(w, tables[i]); names != nil {
				return w.migrationOf(kind, tables[i], names)
			}
		}
	}
	w.t.Fatalf("no table suits the migrations that %q leaves", *schemaSkip)
	return migration{}
}

func (w *schemaWorld) migrationOf(kind migrationKind, drawn liveTable, names []string) migration {
	w.note("that was: %s", kind.name)
	m := migration{kind: kind, isProvable: kind.proof == provable || kind.proof == provableWithKey && len(drawn.Key) > 0}
	for _, name := range names {
		m.tables = append(m.tables, w.rootOID(name))
	}
	return m
}

// migrate runs SQL on the publisher, as one transaction.
func (w *schemaWorld) migrate(format string, args ...any) {
	sql := fmt.Sprintf(format, args...)
	w.history = append(w.history, sql+";")
	w.onPublisher.Exec(sql)
}

// alter runs one ALTER TABLE, and gives what a migrationKind's run does.
func (w *schemaWorld) alter(t liveTable, format string, args ...any) []string {
	w.migrate("ALTER TABLE %s %s", t.Name, fmt.Sprintf(format, args...))
	return []string{t.Name}
}

// newName gives an unused identifier, which at times needs its quotes.
func (w *schemaWorld) newName(stem string) string {
	w.names++
	if w.oneIn(6) {
		return fmt.Sprintf(`"%s No %d"`, stem, w.names)
	}
	return fmt.Sprintf("%s_%d", stem, w.names)
}

func (w *schemaWorld) oneIn(chances int) bool { return w.random.IntN(chances) == 0 }
