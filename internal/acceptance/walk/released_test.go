package walk

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// knownFaults are kinds of move by which version 0.1.0 loses, skips or doubles rows with no fitting finding.
// It must be caught at these on every server version. The first two are played in every run.
var knownFaults = []string{
	"row security, before the first apply",
	"switch to a copy of a publication",
	"switch to a new slot",
	"lose a managed slot",
	"move a table",
	"unlist a table",
	"stop publishing updates",
	"move an identity off the subscriber's key",
	"add an inheritance child",
	"copy, drop and rename on the publisher",
	"drop the subscription by hand",
	"no key on the subscriber, before the first apply",
	"a NOT NULL column on the subscriber, before the first apply",
	"a narrower type on the subscriber, before the first apply",
	"a revoked SELECT, before the first apply",
}

// TestWalkCatchesTheFirstRelease tests the judge, on a provider that is known to be wrong.
func TestWalkCatchesTheFirstRelease(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsCLI(t, 11)
	plugin, err := tfcli.Release010.Build()
	acctest.Must(t, err)
	figures := newFigures(t)
	for _, k := range kinds {
		if !*released && !slices.Contains(knownFaults[:2], k.name) {
			continue
		}
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			mode := withCheckPublisher
			if k.name == "lose a managed slot" {
				// That version notices the loss through check_publisher, but not on the slot's own resource.
				mode = withNeither
			}
			w := newWorld(t, plugin, mode, figures)
			r := rand.New(rand.NewPCG(1, 0))
			w.model.begin(r)
			s := w.script(k, r)
			if s == nil || !s.any(func(m *move) bool { return len(m.risks) > 0 || m.repoints }) {
				t.Skip("the move is harmless, or these servers do not allow it")
			}
			if !s.moves[0].fromNothing {
				// That version takes a publication that the same run creates for missing, which is not in question here.
				if objections := w.play(rebuilding(w.model)); !w.built || missesHarm(objections) {
					t.Fatal(list(objections))
				}
			}
			// That version waits for no subscriber, so the lag can last as long as the apply.
			w.lagFor = time.Minute
			caught := missesHarm(w.play(s))
			t.Logf("caught: %t; %s", caught, w.history[len(w.history)-1])
			figures.add("kinds played", 1)
			if caught {
				figures.add("kinds caught", 1)
			} else if slices.Contains(knownFaults, k.name) {
				t.Error("the judge did not object")
			}
		})
	}
}

func missesHarm(objections []objection) bool {
	return slices.ContainsFunc(objections, func(o objection) bool { return o.fault == missedHarm })
}
