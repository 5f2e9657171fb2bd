package walk

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	leftover       fault = "a stand-in or an invalid index left behind"
	unfinishedWork fault = "a second plan that is not empty"
)

// userColumns joins each table that is not the server's own to its columns.
const userColumns = ` FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped WHERE c.oid >= 16384 AND relkind IN ('r', 'p')`

const namesQuery = "SELECT 'table ' || relname" + userColumns + " UNION SELECT 'column ' || attname" + userColumns

const schemaQuery = `
SELECT concat_ws(' ', c.oid::regclass, attname, format_type(atttypid, atttypmod), attnotnull, relreplident, pg_get_expr(relpartbound, c.oid),
  (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = c.oid AND adnum = attnum))` + userColumns + `
UNION ALL SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid >= 16384 AND indrelid::regclass::text NOT LIKE 'pg_toast.%'
UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid)) FROM pg_constraint WHERE oid >= 16384
UNION ALL SELECT concat_ws(' ', enumtypid::regtype, enumlabel) FROM pg_enum
UNION ALL SELECT 'schema ' || nspname FROM pg_namespace WHERE nspname NOT LIKE 'pg\_%'`

const publishedColumnsQuery = `
SELECT format('%I.%I', schemaname, tablename), string_agg(quote_ident(attname), ', ' ORDER BY attnum)
FROM pg_publication_tables JOIN pg_attribute ON attrelid = format('%I.%I', schemaname, tablename)::regclass
WHERE attnum > 0 AND NOT attisdropped GROUP BY 1 ORDER BY 1`

func (w *schemaWorld) subscriberSchema() []string { return w.onSubscriber.Strings(schemaQuery) }

// subscriberColumns identifies each column in a way that a rename leaves alone.
func (w *schemaWorld) subscriberColumns() []string {
	return w.onSubscriber.Strings("SELECT format('column %s of the table %s', attnum, c.oid)" + userColumns)
}

// lacking gives the wanted values that are not held, as often as each is missing.
func lacking(held, wanted []string) (missing []string) {
	counts := map[string]int{}
	for _, value := range held {
		counts[value]++
	}
	for _, value := range wanted {
		counts[value]--
		if counts[value] < 0 {
			missing = append(missing, value)
		}
	}
	return missing
}

// judgeRows holds every published table to the publisher's rows, by the publisher's columns.
func (w *schemaWorld) judgeRows() {
	w.awaitStream()
	// A first copy may have taken in all the earlier writes, so only these are sure to be streamed.
	w.writeToAll()
	w.awaitStream()
	for _, published := range w.onPublisher.Strings(publishedColumnsQuery) {
		table, columns, _ := strings.Cut(published, "|")
		query := fmt.Sprintf("SELECT %s FROM %s", columns, table)
		if err := w.onSubscriber.TryExec(query + " LIMIT 0"); err != nil {
			w.fail(unexcusedHarm, "%s cannot be read on the subscriber: %v", table, err)
		}
		sent, held := w.onPublisher.Strings(query), w.onSubscriber.Strings(query)
		w.figures.add("rows compared", len(sent))
		missing, extra := lacking(held, sent), lacking(sent, held)
		if len(missing)+len(extra) > 0 {
			w.fail(unexcusedHarm, "of %d rows of %s (%s) the subscriber lacks %d, such as %q, and it has %d others, such as %q",
				len(sent), table, columns, len(missing), missing[:min(1, len(missing))], len(extra), extra[:min(1, len(extra))])
		}
	}
}

func (w *schemaWorld) awaitStream() {
	if stopped := w.catchUp(); stopped != "" {
		w.fail(unexcusedHarm, "the subscription is stopped after a green apply: %s", stopped)
	}
}

var admitsEarlierSteps = regexp.MustCompile(`The steps (until then|(of sync_schema )?before it) have been made`)

// judgeRefusal demands that a refused apply has left the subscriber's schema alone. A failed wait is no refusal.
func (w *schemaWorld) judgeRefusal(result *tfcli.Result, before []string) {
	failures := where(result.Diagnostics, isError)
	if len(failures) == 0 || codeOf(failures[0]) == check.SubscriptionNotRunning {
		return
	}
	if admitsEarlierSteps.MatchString(failures[0].Detail) {
		w.figures.add("refusals that say that earlier steps were made", 1)
		return
	}
	after := w.subscriberSchema()
	lost, gained := lacking(after, before), lacking(before, after)
	if len(lost)+len(gained) > 0 {
		w.object(lateRefusal, "the subscriber's schema lost %q and gained %q", lost, gained)
	}
}

// leftovers takes for a stand-in any name that the publisher has never had during an apply.
func (w *schemaWorld) leftovers() []string {
	standIns := where(w.onSubscriber.Strings(namesQuery), func(name string) bool { return !w.namesAtApplies[name] })
	return append(standIns, w.onSubscriber.Strings("SELECT 'index ' || indexrelid::regclass FROM pg_index WHERE NOT indisvalid")...)
}

func (w *schemaWorld) judgeLeftovers() {
	if len(w.leftovers()) > 0 {
		w.applyStepsAfterCopy()
	}
	if left := w.leftovers(); len(left) > 0 {
		w.fail(leftover, "the subscriber has %q", left)
	}
}

func (w *schemaWorld) judgeNothingDropped(columnsBefore []string) {
	if dropped := lacking(w.subscriberColumns(), columnsBefore); len(dropped) > 0 {
		w.object(unexcusedHarm, "the subscriber has lost %q", dropped)
	}
}

// renamesOfTables need a copy when their earlier changes are held up behind another table's.
var renamesOfTables = []string{"rename a table", "move a table to a new schema"}

// judgeCopies counts a copy against each migration of its table in the step, and objects to one that nothing called for.
func (w *schemaWorld) judgeCopies(s *schemaStep, copies recopies) {
	for _, m := range s.migrations {
		outcome := "followed"
		if i := slices.IndexFunc(m.tables, func(oid string) bool { return copies[oid] != "" }); i >= 0 {
			outcome = "copied for " + string(copies[m.tables[i]])
		}
		w.figures.add("migrations", 1)
		w.figures.add("migrations "+outcome, 1)
		w.figures.add("kinds: "+m.kind.name+": "+outcome, 1)
	}
	if len(copies) > 0 {
		w.figures.add("steps with a copy", 1)
	}
	for _, oid := range slices.Sorted(maps.Keys(copies)) {
		causes := where(s.migrations, func(m migration) bool { return slices.Contains(m.tables, oid) })
		if len(causes) == 0 {
			w.object(needlessRefusal, "%s had a table copied that the step did not migrate", copies[oid])
		} else if len(causes) == 1 && causes[0].isProvable && (len(copies) == 1 || !slices.Contains(renamesOfTables, causes[0].kind.name)) {
			w.object(needlessRefusal, "%s had a table copied for nothing but: %s", copies[oid], causes[0].kind.name)
		}
	}
}

// applyStepsAfterCopy makes the further apply that a subscription without wait_for_sync needs.
func (w *schemaWorld) applyStepsAfterCopy() {
	if !w.settings.waitForSync && w.apply(&schemaStep{}).ExitCode != 0 {
		w.fail(needlessRefusal, "the apply after a green one fails")
	}
}

func (w *schemaWorld) judgeNextPlan() {
	w.applyStepsAfterCopy()
	result, err := w.terraform.Plan()
	acctest.Must(w.t, err)
	w.runs = append(w.runs, result)
	w.figures.add("second plans", 1)
	if result.ExitCode != 0 || len(result.Changes) > 0 {
		w.fail(unfinishedWork, "%s", w.readablePlan())
	}
	for _, d := range result.Diagnostics {
		w.object(falseAlarm, "the second plan says: %s", d.Summary)
	}
}

func (w *schemaWorld) readablePlan() string {
	result, err := w.terraform.Run("plan", "-no-color")
	acctest.Must(w.t, err)
	return result.Stdout
}
