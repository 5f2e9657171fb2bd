package walk

import (
	"maps"
	"strings"
	"sync"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// schemaLag is what keeps the subscriber behind while the publisher is migrated.
type schemaLag string

const (
	noLag            schemaLag = "without lag"
	heldUntilApply   schemaLag = "held back until the apply"
	heldIntoApply    schemaLag = "held back into the apply"
	disabledByHand   schemaLag = "disabled until the apply"
	disabledForApply schemaLag = "disabled through one more apply"
)

// heldFor lets most applies begin their work before the subscriber goes on.
const heldFor = 1200 * time.Millisecond

// schemaStep is some migrations and the applies that follow them.
type schemaStep struct {
	migrations []migration
	lag        schemaLag
	// killAtDDL kills the first apply that sends the subscriber that many DDL statements. Zero kills none.
	killAtDDL int
	// plansAgain has the step end with a plan, which must be empty.
	plansAgain bool
}

func (w *schemaWorld) takeStep() {
	s := &schemaStep{
		lag:        pick(w.random, noLag, noLag, noLag, noLag, noLag, heldUntilApply, heldIntoApply, heldIntoApply, disabledByHand, disabledByHand, disabledForApply),
		plansAgain: w.oneIn(5),
	}
	if w.oneIn(5) {
		s.killAtDDL = 1 + w.random.IntN(6)
	}
	w.runs, w.notedBefore, w.loggedBefore = nil, len(w.history), len(w.subscriber.Server.Log())
	w.note("STEP %s", s.lag)
	w.figures.add("steps", 1)
	w.figures.add("steps "+string(s.lag), 1)
	held := w.subscriberColumns()

	w.beginLag(s.lag)
	w.writeToAll()
	for range 1 + w.random.IntN(3) {
		s.migrations = append(s.migrations, w.drawMigration())
		// Some migrations follow each other with no write between, and some leave no trace in the stream before the apply.
		if !w.oneIn(5) {
			w.writeToAll()
		}
	}
	awaitEndOfLag := sync.OnceFunc(w.endLag(s))
	defer awaitEndOfLag()
	copies := w.applyUntilGreen(s)
	// A scratch table leaves no trace in the catalog, and the slot of a worker that has not come to it yet cannot be read.
	if awaitEndOfLag(); s.lag == heldIntoApply && len(w.runs[len(w.runs)-1].Changes) == 0 && strings.HasSuffix(w.catchUp(), "does not exist") {
		w.figures.add("steps whose scratch table showed only after an empty apply", 1)
		maps.Copy(copies, w.applyUntilGreen(s))
	}

	w.judgeRows()
	w.judgeLeftovers()
	if len(copies) == 0 {
		w.judgeNothingDropped(held)
	}
	w.judgeCopies(s, copies)
	if s.plansAgain {
		w.judgeNextPlan()
	}
}

func (w *schemaWorld) beginLag(lag schemaLag) {
	switch lag {
	case noLag:
	case heldUntilApply, heldIntoApply:
		w.locker.Exec("BEGIN; LOCK " + heartbeats + " IN SHARE MODE")
		w.onPublisher.Exec("INSERT INTO " + heartbeats + " DEFAULT VALUES")
	case disabledByHand, disabledForApply:
		w.onSubscriber.Exec("ALTER SUBSCRIPTION " + schemaSubscription + " DISABLE")
		pgtest.Eventually(w.t, "the workers to stop", func() bool {
			return w.onSubscriber.Value("SELECT count(pid) FROM pg_stat_subscription") == "0"
		})
	}
}

// endLag leaves it to the next apply to enable a subscription. The function that it gives waits until no lock is held.
func (w *schemaWorld) endLag(s *schemaStep) (await func()) {
	switch s.lag {
	case noLag, disabledByHand:
	case heldUntilApply:
		w.locker.Exec("ROLLBACK")
	case heldIntoApply:
		ended := make(chan error, 1)
		time.AfterFunc(heldFor, func() { ended <- w.locker.TryExec("ROLLBACK") })
		return func() { acctest.Must(w.t, <-ended) }
	case disabledForApply:
		w.applyDisabled(s)
	}
	return func() {}
}
