// Package walk takes random walks through what a user can do to a publisher and a subscriber, with a real terraform
// and under continuous writes.
//
// Once a step has settled, the subscriber must hold exactly the rows that the configuration promises, and the
// application's writes must work. A warning excuses only a harm that the move asked for or that was done outside
// Terraform; excuse_test.go lists the few exceptions. Any other harm must be avoided, or refused before the resource has
// changed anything. A refusal of a harmless move is a fault, and so is a finding that fits nothing in the step.
//
// After a refusal or a reported harm, the walk follows the remedy as it is printed, and the rows must then be right.
// At times it waives a refusal instead, and the harm must then come.
//
// The verdict on rows comes from the two servers and from the test's own model. Nothing of the provider is used but its
// codes and the text of its messages.
//
// The files named schema_*_test.go hold a second kind of walk, through random migrations under sync_schema.
package walk

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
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
	seed          = flag.Uint64("walk.seed", 522, "seed of the walks")
	publisherBin  = flag.String("walk.publisher", "", "the publisher's bin directory (default $PGREPL_PG_BIN)")
	subscriberBin = flag.String("walk.subscriber", "", "the subscriber's bin directory (default $PGREPL_PG_BIN)")
	newerBin      = flag.String("walk.newer", "", "the bin directory of a newer version, to which pg_upgrade may take a server")
	released      = flag.Bool("walk.released", false, "play every harmful kind of move against version 0.2.0")
	everyKind     = flag.Bool("walk.kinds", false, "play every kind of move once in each mode")
	onlyKinds     = flag.String("walk.only", "", "with -walk.kinds or -walk.released, a regular expression for the kinds to play")
)

func TestMain(m *testing.M) {
	if err := acctest.Isolate(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestWalk(t *testing.T) {
	inEachMode(t, 1, func(w *world, _ int) {
		// Each step has its own stream, so that a race which ends otherwise changes as little as possible of a replay.
		stream := func(number int) *rand.Rand {
			return rand.New(rand.NewPCG(*seed, uint64(number*len(modes)+slices.Index(modes, w.model.mode))))
		}
		w.model.begin(stream(0))
		for number := range *steps {
			r := stream(number + 1)
			if !w.built {
				w.model.vary(r)
			}
			w.take(drawStep(w.model, r), fmt.Sprintf("-walk.steps=%d", number+1))
		}
	})
}

// TestEveryKind reaches the kinds of move that a walk seldom draws. It is too long for CI, so `make test-walks` runs it.
func TestEveryKind(t *testing.T) {
	if !*everyKind {
		t.Skip("needs -walk.kinds, which `make test-walks` passes")
	}
	const worlds = 4
	inEachMode(t, worlds, func(w *world, number int) {
		r := rand.New(rand.NewPCG(*seed, uint64(number)))
		w.model.begin(r)
		for i, k := range chosenKinds() {
			if i%worlds != number {
				continue
			}
			if !w.built {
				w.model.vary(r)
			}
			if s := w.script(k, r); s != nil {
				// The two modes with the publisher in reach get the same refusals, so one of them has the waivers.
				s.waives = w.model.mode == withCheckPublisher
				w.take(s, fmt.Sprintf("-walk.kinds -walk.only=%q", *onlyKinds))
			}
		}
	})
}

func chosenKinds() []kind {
	chosen := regexp.MustCompile(*onlyKinds)
	return where(kinds, func(k kind) bool { return chosen.MatchString(k.name) })
}

// inEachMode walks in that many worlds of each mode at once.
func inEachMode(t *testing.T, worlds int, walk func(w *world, number int)) {
	t.Parallel()
	acctest.NeedsCLI(t, 11)
	plugin, err := tfcli.Provider()
	acctest.Must(t, err)
	figures := newFigures(t)
	for _, mode := range modes {
		if testing.Short() && mode != withPublisher {
			continue
		}
		for number := range worlds {
			t.Run(fmt.Sprintf("%s %d", mode, number), func(t *testing.T) {
				t.Parallel()
				if mode != withPublisher {
					pgtest.Long(t)
				}
				w := newWorld(t, plugin, mode, figures)
				defer func() {
					t.Logf("seed %d, PostgreSQL %d to %d:\n%s", *seed, w.model.publisherMajor, w.model.subscriberMajor, strings.Join(w.history, "\n"))
				}()
				walk(w, number)
			})
		}
	}
}

// take plays a step, after a rebuild if one is due. It goes on after an objection, so that a long run finds them all.
func (w *world) take(s *step, replayFlag string) {
	due := []*step{s}
	if !w.built && !s.fromNothing() {
		due = []*step{rebuilding(w.model), s}
	}
	w.figures.addStep(s)
	for _, next := range due {
		objections := w.play(next)
		if len(objections) > 0 {
			w.figures.addObjections(objections)
			w.t.Errorf("OBJECTION to %s\nreplay: -run '^%s$' -walk.seed=%d %s -walk.publisher=%s -walk.subscriber=%s -walk.newer=%s\n%s",
				w.history[len(w.history)-1], strings.ReplaceAll(w.t.Name(), "/", "$/^"), *seed, replayFlag, binOrDefault(*publisherBin), binOrDefault(*subscriberBin), *newerBin, list(objections))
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
			s.weighCircumstances(m)
			return s
		}
		m = m.clone()
		m.begin(r)
		if s := drawStep(m, r); !s.any(func(m *move) bool { return m.undone || len(m.refusals) > 0 || m.act != nil }) {
			m = s.after.clone()
		}
	}
	return nil
}
