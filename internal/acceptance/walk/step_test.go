package walk

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
)

// delay is what keeps the subscriber behind while a step is applied.
type delay string

const (
	noDelay delay = ""
	lagging delay = "under lag"
	// Both pauses begin with an apply of their own.
	pausedUntilApply delay = "paused until this apply"
	pausedThroughout delay = "paused until a later apply"
)

// step is the moves of one apply, and their circumstances.
type step struct {
	moves []*move
	// after is the model once the step has been applied.
	after *model
	delay delay
	// saved has the plan saved before the moves' SQL runs and before any lag begins.
	saved bool
}

func (s *step) any(holds func(*move) bool) bool { return slices.ContainsFunc(s.moves, holds) }

func (s *step) paused() bool { return s.delay == pausedUntilApply || s.delay == pausedThroughout }

func (s *step) String() string {
	var parts []string
	for _, m := range s.moves {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s (%s)", m.kind, m.story), " ()"))
	}
	if s.delay != noDelay {
		parts = append(parts, string(s.delay))
	}
	if s.saved {
		parts = append(parts, "by a saved plan")
	}
	return strings.Join(parts, "; ")
}

// begin gives the model a healthy configuration that has a little of everything.
func (m *model) begin(r *rand.Rand) {
	first := &publication{name: "first", viaRoot: r.IntN(2) == 0, tables: map[string]member{orders: {}, payments: {}}}
	second := &publication{name: "second", tables: map[string]member{items: {}, pick(r, clicks, customers): {}}}
	if m.publisherMajor >= 15 {
		first.tables[orders] = member{modulus: pickModulus(r), columns: pickColumns(r)}
	}
	m.publications = map[string]*publication{"first": first, "second": second}
	m.identities, m.slots = map[string]identity{clicks: byWholeRow}, nil
	m.forgetMigrations()
	m.subscribe(r, "first", "second")
}

func rebuilding(m *model) *step {
	return &step{after: m.clone(), moves: []*move{{kind: "build", fromNothing: true}}}
}

// drawStep gives a step that suits the model.
func drawStep(m *model, r *rand.Rand) *step {
	s := &step{after: m}
	first := drawKind(r, kinds)
	for !s.add(first, r) {
		first = drawKind(r, kinds)
	}
	switch first.company {
	case alone:
	case underLag:
		s.delay, s.saved = pick(r, noDelay, lagging), r.IntN(6) == 0
	case together:
		for range pick(r, 0, 0, 1, 2) {
			s.add(drawKind(r, where(kinds, func(k kind) bool { return k.company == together })), r)
		}
		s.delay = pick(r, noDelay, noDelay, noDelay, noDelay, noDelay, lagging, lagging, lagging, lagging, lagging, pausedUntilApply, pausedThroughout)
		s.saved = r.IntN(8) == 0
	case betweenPlanAndApply:
		if r.IntN(4) == 0 {
			s.saved = s.add(kindNamed(pick(r, "refresh", "rename the subscription", "list a table", "unlist a table", "change a filter")), r)
		}
	}
	s.weighCircumstances()
	return s
}

func drawKind(r *rand.Rand, from []kind) kind {
	var weighted []kind
	for _, k := range from {
		weighted = append(weighted, slices.Repeat([]kind{k}, k.weight)...)
	}
	return pick(r, weighted...)
}

// add keeps the moves of a step to different tables, so that each harm has one cause.
func (s *step) add(k kind, r *rand.Rand) bool {
	drawn, after := k.try(s.after, r)
	if drawn == nil {
		return false
	}
	overlaps := func(other *move) bool {
		return drawn.repoints && other.repoints ||
			slices.ContainsFunc(other.tables, func(table string) bool { return slices.Contains(drawn.tables, table) })
	}
	if s.any(overlaps) {
		return false
	}
	s.moves, s.after = append(s.moves, drawn), after
	return true
}

// weighCircumstances declares what the moves risk only in this company.
func (s *step) weighCircumstances() {
	stalled := s.delay == pausedThroughout || s.delay != noDelay && !s.after.reachesPublisher()
	for _, m := range s.moves {
		if m.repoints && stalled {
			m.risks, m.refusable = append(m.risks, riskToAll(check.ChangesMissed)), true
		}
		if s.delay != noDelay {
			m.notices = append(m.notices, m.noticesIfDelayed...)
		}
		if m.noApply && s.saved {
			// The saved plan meets a world that it did not foresee.
			m.noApply, m.refusable, m.mayFail = false, true, true
			m.risks = append(m.risks, risk{codes: []check.Code{check.StalePlan}, table: m.risks[0].table})
		}
		// A change to the subscription restarts its worker, and leaves its slot idle for a moment.
		if s.paused() || len(s.moves) > 1 || len(s.after.spareSlots()) > 0 {
			m.notices = append(m.notices, m.noticesIfIdle...)
		}
	}
}
