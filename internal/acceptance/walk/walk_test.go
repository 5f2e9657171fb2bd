// Package walk takes random walks through what a user can do to a publisher and a subscriber, with a real terraform
// and under continuous writes.
//
// Once a step has settled, the subscriber must hold exactly the rows that the configuration promises, unless a finding
// that fits the cause came no later than the harmful apply. For harm that is done in SQL, the next plan is in time. A
// finding that fits nothing in the step is a fault too. The verdict on rows comes from the two servers and from the
// test's own model, and nothing of the provider is used but its codes.
//
// With neither publisher nor check_publisher, each provider block sees one server. Then a walk demands:
//   - the finding that fits, for all that one server and the state show: any change to or drift of a managed object,
//     row security, inheritance children, a copy into a filled table, and a publication that does not exist;
//   - only subscription-not-running, on the next plan, where a table that does not fit, a missing grant or the loss of
//     the subscription's own slot stops a worker;
//   - nothing where a change to a subscriber's table loses rows without an error. It does not make those moves.
package walk

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// The default seed gives three short walks that are varied, and need no rebuild.
var (
	steps         = flag.Int("walk.steps", 3, "steps in each walk")
	seed          = flag.Uint64("walk.seed", 188, "seed of the walks")
	publisherBin  = flag.String("walk.publisher", "", "the publisher's bin directory (default $PGREPL_PG_BIN)")
	subscriberBin = flag.String("walk.subscriber", "", "the subscriber's bin directory (default $PGREPL_PG_BIN)")
	released      = flag.Bool("walk.released", false, "play every harmful kind of move against version 0.1.0")
	everyKind     = flag.Bool("walk.kinds", false, "play every kind of move once in each mode")
)

func TestMain(m *testing.M) {
	if err := acctest.Isolate(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestWalk(t *testing.T) {
	inEachMode(t, func(w *world) {
		// Each step has its own stream, so that a race which ends otherwise changes as little as possible of a replay.
		stream := func(number int) *rand.Rand {
			return rand.New(rand.NewPCG(*seed, uint64(number*len(modes)+slices.Index(modes, w.model.mode))))
		}
		w.model.begin(stream(0))
		for number := range *steps {
			w.take(drawStep(w.model, stream(number+1)), fmt.Sprintf("-walk.steps=%d", number+1))
		}
	})
}

// TestEveryKind reaches the kinds of move that a walk seldom draws. It is too long for CI, so `make test-walks` runs it.
func TestEveryKind(t *testing.T) {
	if !*everyKind {
		t.Skip("needs -walk.kinds, which `make test-walks` passes")
	}
	inEachMode(t, func(w *world) {
		r := rand.New(rand.NewPCG(*seed, 0))
		w.model.begin(r)
		for _, k := range kinds {
			if s := w.script(k, r); s != nil {
				w.take(s, "-walk.kinds")
			}
		}
	})
}

func inEachMode(t *testing.T, walk func(*world)) {
	t.Parallel()
	acctest.NeedsCLI(t, 11)
	plugin, err := tfcli.Provider()
	acctest.Must(t, err)
	figures := newFigures(t)
	for _, mode := range modes {
		if testing.Short() && mode != withPublisher {
			continue
		}
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			if mode != withPublisher {
				pgtest.Long(t)
			}
			w := newWorld(t, plugin, mode, figures)
			defer func() {
				t.Logf("seed %d, PostgreSQL %d to %d:\n%s", *seed, w.model.publisherMajor, w.model.subscriberMajor, strings.Join(w.history, "\n"))
			}()
			walk(w)
		})
	}
}

// take plays a step, after a rebuild if one is due. It goes on after an objection, so that a long run finds them all.
func (w *world) take(s *step, replayFlag string) {
	due := []*step{s}
	if !w.built && !s.any(func(m *move) bool { return m.fromNothing }) {
		due = []*step{rebuilding(w.model), s}
	}
	w.figures.addStep(s)
	for _, next := range due {
		objections := w.play(next)
		if len(objections) > 0 {
			w.figures.add("steps with an objection", 1)
			w.t.Errorf("OBJECTION to %s\nreplay: -run '^%s$' -walk.seed=%d %s -walk.publisher=%s -walk.subscriber=%s\n%s",
				w.history[len(w.history)-1], w.t.Name(), *seed, replayFlag, binOrDefault(*publisherBin), binOrDefault(*subscriberBin), list(objections))
		}
		if next != s && !w.built {
			w.t.Fatal("a healthy configuration could not be built")
		}
	}
}

func binOrDefault(bin string) string { return cmp.Or(bin, os.Getenv("PGREPL_PG_BIN")) }

// list puts the objection that holds the evidence last.
func list(objections []objection) string {
	var lines []string
	for _, o := range slices.Backward(objections) {
		lines = append(lines, o.String())
	}
	return strings.Join(lines, "\n")
}

// script gives a step with one move of the kind, under lag if it allows that. If the world does not suit the kind, it
// looks for a model that does, and leaves that to be built. It gives nil if the mode or the versions rule the kind out.
func (w *world) script(k kind, r *rand.Rand) *step {
	m := w.model
	for range 500 {
		if s := (&step{after: m}); s.add(k, r) {
			w.model, w.built = m, w.built && m == w.model
			if k.company == underLag || k.company == together {
				s.delay = lagging
			}
			s.weighCircumstances()
			return s
		}
		m = m.clone()
		m.begin(r)
		if s := drawStep(m, r); !s.any(func(m *move) bool { return m.undone || m.refusable || m.act != nil }) {
			m = s.after.clone()
		}
	}
	return nil
}
