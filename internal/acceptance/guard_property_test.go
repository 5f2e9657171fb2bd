package acceptance

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/reconcile/publication"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

var (
	guardCases = flag.Int("guard.cases", 60, "how many cases TestGuardPredictsTheServer runs")
	guardSeed  = flag.Uint64("guard.seed", 1, "the seed of its first case; each further case takes the next")
)

// guardOracle really updates and deletes each table's rows, and undoes that.
const guardOracle = `
CREATE FUNCTION failing_writes() RETURNS TABLE (name text, action text) LANGUAGE plpgsql AS $$
DECLARE touched int;
BEGIN
  FOR name, action IN SELECT c.oid::regclass, a FROM pg_class c, unnest('{update,delete}'::text[]) a
    WHERE relkind = 'r' AND relnamespace IN ('one'::regnamespace, 'two'::regnamespace)
  LOOP
    BEGIN
      EXECUTE format(CASE action WHEN 'update' THEN 'UPDATE ONLY %s SET s = ''x''' ELSE 'DELETE FROM ONLY %s' END, name);
      GET DIAGNOSTICS touched = ROW_COUNT;
      ASSERT touched = 2;
      RAISE 'undo';
    EXCEPTION
      WHEN raise_exception THEN NULL;
      WHEN object_not_in_prerequisite_state OR invalid_column_reference THEN RETURN NEXT;
    END;
  END LOOP;
END $$`

// failingWrites holds the writes that fail on each table where any does.
type failingWrites map[string]ir.Actions

func (w failingWrites) exceeds(before failingWrites) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(w)), func(table string) bool { return w[table]&^before[table] != 0 })
}

// guardTrial sets predictions against the server.
type guardTrial struct {
	t       *testing.T
	conn    *pgtest.Conn
	cluster *pg.Cluster
	db      ir.Name
	schema  *guardSchema
	seed    uint64

	judged, blocked, misses, falseAlarms, refusals int
}

// TestGuardPredictsTheServer holds each way of predicting blocked writes against real UPDATEs and DELETEs.
func TestGuardPredictsTheServer(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, guardOracle, "CREATE SCHEMA one; CREATE SCHEMA two")
	trial := &guardTrial{t: t, conn: db.Conn(), cluster: acctest.Cluster(t, db), db: ir.Name(db.Name)}
	for i := range uint64(*guardCases) {
		trial.seed = *guardSeed + i
		trial.schema = &guardSchema{Rand: rand.New(rand.NewPCG(trial.seed, 0)), conn: trial.conn, major: ir.Major(db.Server.Major())}
		trial.run()
		trial.conn.Exec("DROP PUBLICATION IF EXISTS p0, p1, p2; DROP SCHEMA one, two CASCADE; CREATE SCHEMA one; CREATE SCHEMA two")
		if i%100 == 99 {
			trial.conn.Exec("VACUUM")
		}
	}
	t.Logf("PostgreSQL %d: %d cases, %d tables judged, %d blocked, %d misses, %d false alarms, %d identities refused",
		db.Server.UncheckedMajor(), *guardCases, trial.judged, trial.blocked, trial.misses, trial.falseAlarms, trial.refusals)
	if *guardCases >= 50 && (trial.blocked < trial.judged/10 || trial.blocked > trial.judged*9/10) {
		t.Error("the cases are too one-sided to prove anything")
	}
}

func (g *guardTrial) run() {
	s, ctx := g.schema, g.t.Context()
	// The server accepts a restriction that it then ignores, so that error predicts no refusal.
	client := reconcile.New(g.cluster, check.Policy{Database: g.db}, check.Waivers{{Code: check.RedundantFilter}})
	s.create()

	planned := failingWrites{}
	for i := range 1 + s.IntN(3) {
		p := s.publication(ir.Name(fmt.Sprint("p", i)))
		plan, err := publication.Plan(ctx, client, publication.Change{Database: g.db, Desired: p})
		acctest.Must(g.t, err)
		sql := sqlgen.Script(diff.Publication(nil, p))
		if err, refusals := s.try("%s", sql), errorsAmong(plan.Reports); (err == nil) != (len(refusals) == 0) {
			g.fail("%s\ngave %v, and the plan's errors were %v", sql, err, refusals)
		} else if err == nil {
			planned.add(plan.Reports)
		}
	}
	before := g.observe()
	g.compare("the plans of the publications", planned, before)
	g.compare("the stored publications", g.predict(), before)
	for _, table := range s.tables {
		if !table.partitioned {
			g.judged++
		}
	}
	g.blocked += len(before)
	g.changeIdentity(client, before)
}

// changeIdentity requires a refusal exactly when the identity, forced through by a waiver, stops another write.
func (g *guardTrial) changeIdentity(client *reconcile.Client, before failingWrites) {
	change := replicaidentity.Change{Database: g.db, Desired: g.schema.identity()}
	g.schema.script = append(g.schema.script, fmt.Sprintf("-- then the identity %+v", change.Desired))
	plan, err := replicaidentity.Plan(g.t.Context(), client, change)
	acctest.Must(g.t, err)
	if len(errorsAmong(plan.Reports)) > 0 {
		return
	}
	_, err = replicaidentity.Apply(g.t.Context(), client, change)
	refusal, refused := errors.AsType[*reconcile.RefusedError](err)
	if refused {
		g.refusals++
		g.compare("a refused identity", before, g.observe())
		for _, report := range refusal.Reports {
			change.Waivers = append(change.Waivers, check.Waiver{Code: report.Code})
		}
		_, err = replicaidentity.Apply(g.t.Context(), client, change)
	}
	acctest.Must(g.t, err)

	after := g.observe()
	if refused != after.exceeds(before) {
		g.fail("refused is %t, and the failing writes went from %v to %v", refused, before, after)
	}
	// The plan speaks only of the tables that the identity covers.
	planned := maps.Clone(before)
	covered := "SELECT $1::regclass UNION SELECT relid FROM pg_partition_tree($1::regclass) WHERE $2::bool"
	for _, table := range g.conn.Strings(covered, change.Desired.Table.String(), change.Desired.Partitions) {
		delete(planned, table)
	}
	planned.add(plan.Reports)
	g.compare("the plan of the identity", planned, after)
}

var guardLine = regexp.MustCompile(`(?m)^  - (\S+) .*, so (.*)$`)

// add takes the prediction from the words that the user reads.
func (w failingWrites) add(reports []check.Report) {
	for _, report := range reports {
		for _, line := range guardLine.FindAllStringSubmatch(report.Detail(), -1) {
			for verb, action := range map[string]ir.Actions{"UPDATE": ir.Update, "DELETE": ir.Delete} {
				if report.Code.UsualVerdict() == check.RefusesApply && strings.Contains(line[2], verb) {
					w[line[1]] |= action
				}
			}
		}
	}
}

func (g *guardTrial) observe() failingWrites {
	failing := failingWrites{}
	for _, row := range g.conn.Strings("SELECT * FROM failing_writes()") {
		table, verb, _ := strings.Cut(row, "|")
		action, err := ir.ParseAction(verb)
		acctest.Must(g.t, err)
		failing[table] |= action
	}
	return failing
}

func (g *guardTrial) predict() failingWrites {
	var tables *ir.Tables
	ctx, major, found := g.t.Context(), g.schema.major, catalog.Publications{}
	acctest.Must(g.t, g.cluster.Read(ctx, string(g.db), func(tx *pg.Tx) error {
		return tx.Run(ctx, append(catalog.ReadAllPublications(major, found, catalog.WithFilterText), catalog.ReadTables(major, catalog.Scope{AllTables: true}, &tables))...)
	}))
	predicted := failingWrites{}
	for table, actions := range publishing.BlockedWrites(publishing.Blocks(major, tables, found.Sorted()...)) {
		predicted[table.String()] = actions
	}
	return predicted
}

func (g *guardTrial) compare(what string, predicted, observed failingWrites) {
	if observed.exceeds(predicted) {
		g.misses++
	}
	if predicted.exceeds(observed) {
		g.falseAlarms++
	}
	if !maps.Equal(predicted, observed) {
		g.fail("from %s the failing writes would be %v, and they are %v", what, predicted, observed)
	}
}

func (g *guardTrial) fail(format string, args ...any) {
	g.t.Errorf("-guard.seed=%d -guard.cases=1: %s\n\n%s", g.seed, fmt.Sprintf(format, args...), strings.Join(g.schema.script, ";\n"))
}

func errorsAmong(reports []check.Report) []check.Report {
	return slices.DeleteFunc(slices.Clone(reports), func(report check.Report) bool { return !report.IsError })
}
