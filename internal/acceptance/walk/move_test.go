package walk

import (
	"math/rand/v2"
	"slices"

	"terraform-provider-postgresql/internal/check"
)

// risk is a harm that a move may do, and the findings that would give notice of it.
type risk struct {
	codes []check.Code
	// table is the one that the finding must name, and the only one that it excuses. Empty stands for all.
	table string
	// spreads excuses the other tables too, as one change that does not fit stops the whole subscription.
	spreads bool
}

func riskToAll(codes ...check.Code) risk { return risk{codes: codes} }

// move is one thing that a user does. A harmless move has no risks.
type move struct {
	kind, story string
	risks       []risk
	// notices are true of the move and may be reported, but excuse no harm.
	notices []check.Code
	// noticesIfIdle may be reported as well if a slot is idle, since the publisher cannot tell what such a slot reads.
	noticesIfIdle []check.Code
	// noticesIfDelayed may be reported as well if the subscriber is behind.
	noticesIfDelayed []check.Code
	// refusable lets the apply be refused with the code of a risk. mayFail lets it fail without a code too.
	refusable, mayFail bool

	// act is the part that is done in SQL, before the apply.
	act func(*world)
	// tables are those that act touches.
	tables []string
	// replace is an address for -replace.
	replace string
	// fromNothing has the apply create everything.
	fromNothing bool
	// noApply is for harm that is done outside Terraform. nextPlan counts the findings of a plan after the harm.
	noApply, nextPlan bool
	// holdsWriter stops the application before the apply, as one does before a subscription is destroyed.
	holdsWriter bool

	// repoints changes the subscription's publications or slot.
	repoints bool
	// letsGo names the tables that the user no longer wants to follow.
	letsGo []string
	// undone means that the remedy is to take the move back, so the walk rebuilds what it had before.
	undone bool
}

// company says what else a step may hold beside a move.
type company int

const (
	// alone allows nothing else.
	alone company = iota
	// underLag allows a saved plan and a lag.
	underLag
	// together also allows a pause, and other such moves in the same apply.
	together
	// betweenPlanAndApply is for SQL that may also run after another move's plan is saved.
	betweenPlanAndApply
)

// kind is a family of moves.
type kind struct {
	name    string
	weight  int
	company company
	// draw edits the model and gives the move, or nil if its choices do not suit the model.
	draw func(m *model, r *rand.Rand) *move
}

var kinds = slices.Concat(publicationKinds, identityKinds, subscriptionKinds, slotKinds, migrationKinds, driftKinds, hazardKinds())

func kindNamed(name string) kind {
	return kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })]
}

// try gives a move of this kind and the model after it, or nil.
func (k kind) try(before *model, r *rand.Rand) (*move, *model) {
	if (before.subscription == nil) != slices.Contains(subscribingKinds, k.name) {
		return nil, nil
	}
	for range 8 {
		after := before.clone()
		if drawn := k.draw(after, r); drawn != nil && (drawn.undone || after.sound()) {
			drawn.kind = k.name
			drawn.tables = append(drawn.tables, changedTables(before, after)...)
			return drawn, after
		}
	}
	return nil, nil
}

// pick gives the zero value if there is nothing to choose from.
func pick[T any](r *rand.Rand, values ...T) (picked T) {
	if len(values) > 0 {
		picked = values[r.IntN(len(values))]
	}
	return picked
}

func pickRead(m *model, r *rand.Rand) (string, *publication) {
	label := pick(r, m.subscription.publications...)
	return label, m.publications[label]
}

func (m *model) unfollowed() []string {
	return where(allTables, func(table string) bool { return !m.follows(table) })
}

// fill gives a table the rows that it would have kept from an earlier subscription.
func fill(table string) func(*world) {
	return func(w *world) { w.copyAgain(table, promise{rows: 1<<residues - 1, columns: baseColumns}) }
}
