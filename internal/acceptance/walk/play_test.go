package walk

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// outcome is what came of a step.
type outcome struct {
	// inTime holds the runs whose findings can excuse the step's harm, and others the rest.
	inTime, others []*tfcli.Result
	// refused is set if a run failed, and partly if it changed something first.
	refused, partly bool
	// stopped says why the subscription does not stream.
	stopped string
	// damage says for each table how it fails its promise.
	damage map[string]string
}

// play takes a step, judges it, and repairs the world.
func (w *world) play(s *step) []objection {
	started := time.Now()
	o := w.perform(s)
	w.inspect(s, o)
	objections := judge(s, o, w.figures)
	w.history = append(w.history, fmt.Sprintf("%s => %s [%.1f s]", s, o, time.Since(started).Seconds()))
	if len(objections) > 0 {
		objections[0].evidence = w.evidence(o)
	}
	w.repair(s, o)
	return objections
}

func (w *world) perform(s *step) *outcome {
	o := &outcome{}
	fromNothing := s.any(func(m *move) bool { return m.fromNothing })
	if fromNothing {
		w.startOver()
	}
	w.writer.resume()
	if s.paused() {
		w.configure(pausedCopy(w.model))
		o.others = append(o.others, w.run("apply", "-auto-approve"))
	}
	w.configure(s.after)
	if s.delay == pausedThroughout {
		w.configure(pausedCopy(s.after))
	}

	var options []string
	for _, m := range where(s.moves, func(m *move) bool { return m.replace != "" }) {
		options = append(options, "-replace="+m.replace)
	}
	if s.saved {
		o.record(w.run("plan", append(options, "-out=saved")...))
		options = []string{"saved"}
	}
	for _, m := range where(s.moves, func(m *move) bool { return m.act != nil }) {
		m.act(w)
		w.writer.burst()
	}
	if !o.refused && !s.any(func(m *move) bool { return m.noApply }) {
		started := time.Now()
		o.record(w.apply(s, options))
		if fromNothing {
			// A lag should outlast an apply that does not wait for it.
			w.lagFor = time.Since(started) + time.Second
		}
	}

	if s.paused() && o.refused {
		w.onSubscriber.Exec("ALTER SUBSCRIPTION " + w.onSubscriber.Value("SELECT subname FROM pg_subscription") + " ENABLE")
	} else if s.delay == pausedThroughout {
		w.writer.burst()
		w.configure(s.after)
		o.others = append(o.others, w.run("apply", "-auto-approve"))
	}
	return o
}

func pausedCopy(m *model) *model {
	paused := m.clone()
	paused.subscription.paused = true
	return paused
}

func (w *world) apply(s *step, options []string) *tfcli.Result {
	if s.paused() {
		w.writer.burst()
	}
	if s.delay == lagging {
		end := w.lag()
		defer end()
	}
	if s.any(func(m *move) bool { return m.holdsWriter }) {
		w.writer.hold()
	}
	return w.run("apply", append([]string{"-auto-approve"}, options...)...)
}

func (o *outcome) record(result *tfcli.Result) {
	o.inTime = append(o.inTime, result)
	o.refused = result.ExitCode != 0
	o.partly = o.refused && strings.Contains(result.Stdout, `"type":"apply_complete"`)
}

func (w *world) configure(m *model) {
	acctest.Must(w.t, w.terraform.Write("main.tf", w.resourcesHCL(m)))
}

func (w *world) run(command string, args ...string) *tfcli.Result {
	result, err := w.terraform.Run(append([]string{command, "-json"}, args...)...)
	acctest.Must(w.t, err)
	w.figures.add("terraform "+command, 1)
	return result
}

// inspect lets things settle, and holds the subscriber to its promises.
func (w *world) inspect(s *step, o *outcome) {
	if s.after.subscription != nil || o.refused {
		o.stopped = w.settle()
	}
	o.damage = map[string]string{}
	for _, table := range allTables {
		for _, p := range w.owed(s, o, table) {
			if difference := w.compare(table, p); difference != "" {
				o.damage[table] = difference
			}
		}
	}
	for table, err := range w.writer.takeFailures() {
		o.damage[table] = "the application's writes fail: " + err.Error()
	}
	if s.any(func(m *move) bool { return m.nextPlan }) {
		o.inTime = append(o.inTime, w.run("plan"))
	}
}

// owed gives the table's promises. What was promised before a step still is after it, unless the user lets go of it on
// the subscriber: so a publication that sends less breaks a promise, and needs a finding.
func (w *world) owed(s *step, o *outcome, table string) []promise {
	was, is := w.model.promise(table), s.after.promise(table)
	if s.any(func(m *move) bool { return m.fromNothing || slices.Contains(m.letsGo, table) }) {
		was = promise{}
	}
	// A column that a migration has dropped cannot be compared.
	was.columns = where(was.columns, func(column string) bool {
		return slices.Contains(baseColumns, column) || slices.Contains(s.after.addedColumns[table], column)
	})
	switch {
	case o.partly && !was.equal(is):
		return nil
	case o.refused || was.equal(is):
		is = promise{}
	}
	return where([]promise{was, is}, func(p promise) bool { return p.rows != 0 })
}

// repair does what the remedies ask for, so that the next step is judged strictly again.
func (w *world) repair(s *step, o *outcome) {
	undone := s.any(func(m *move) bool { return m.undone })
	untouched := !o.partly && !s.paused() && len(o.damage) == 0 && !s.any(func(m *move) bool { return m.act != nil })
	if o.refused {
		w.built = untouched && o.stopped == "" && !s.any(func(m *move) bool { return m.fromNothing })
	} else {
		w.built = !undone && o.stopped == ""
	}
	if !o.refused && !undone {
		w.model = s.after.clone()
	}
	if !w.built {
		w.model.forgetMigrations()
		return
	}

	for _, table := range allTables {
		if o.damage[table] != "" || !w.model.follows(table) {
			w.copyAgain(table, w.model.promise(table))
		}
	}
	if s.any(func(m *move) bool { return m.repoints }) && w.model.subscription.slot != "" {
		// The subscription may have left its own slot behind.
		for _, slot := range w.onPublisher.Strings("SELECT slot_name FROM pg_replication_slots WHERE slot_name LIKE 'copy%'") {
			w.dropSlot(slot)
		}
	}
	w.writer.trim()
}

func (w *world) evidence(o *outcome) string {
	var text strings.Builder
	for _, result := range slices.Concat(o.inTime, o.others) {
		fmt.Fprintf(&text, "terraform %s: exit code %d, changes %v\n", strings.Join(result.Args, " "), result.ExitCode, result.Changes)
		for _, diagnostic := range result.Diagnostics {
			fmt.Fprintln(&text, diagnostic)
		}
	}
	configuration, err := w.terraform.Read("main.tf")
	acctest.Must(w.t, err)
	return text.String() + "\n" + configuration
}
