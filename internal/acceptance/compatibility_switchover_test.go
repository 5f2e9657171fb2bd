package acceptance

import (
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// newReleasedPair is a pair that version 0.2.0 has applied, with the publisher as its primary.
func newReleasedPair(t *testing.T) *acctest.Pair {
	t.Helper()
	p := acctest.NewPair(t)
	p.UseBuild(tfcli.Release020.Build)
	return p.SwitchTo(onPublisher)
}

// upgradePair switches to the current build, and requires that the fence's new version is its only change.
func upgradePair(p *acctest.Pair) {
	p.T.Helper()
	p.UseBuild(tfcli.Provider)
	p.Plan("-refresh=false").Quiet().Plans(switchoverUpdate)
	p.Run("plan").Says("upgrade the fence's function")
	p.Apply().Quiet().Plans(switchoverUpdate)
	p.Settled()
}

// destroyPair requires that a destroy leaves nothing on the primary. A former primary keeps its fence until the
// SQL of the warning is run.
func destroyPair(p *acctest.Pair, primary string) {
	p.T.Helper()
	destroyed := p.Destroy().OK()
	p.LeavesNothing()
	leader, follower := p.Sides(primary)
	acctest.Equal(p.T, leader.Strings(acctest.Installed), nil)
	leader.Exec("DELETE FROM t")
	if primary == onSubscriber {
		acctest.Fenced(p.T, follower, "DELETE FROM t")
		follower.Exec(acctest.OfferedCode(destroyed.Warns(removed).Findings(removed)[0])[0])
		follower.Exec("DELETE FROM t")
	}
}

func TestCompatibilityOfASwitchover(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	for name, test := range map[string]struct{ byRelease, byCurrent []string }{
		"publisher leads":             {byCurrent: []string{onSubscriber}},
		"subscriber leads":            {byRelease: []string{onSubscriber}, byCurrent: []string{onPublisher}},
		"subscriber leads to the end": {byRelease: []string{onSubscriber}},
		"switched back":               {byRelease: []string{onSubscriber, onPublisher}, byCurrent: []string{onSubscriber}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, primary := newReleasedPair(t), onPublisher
			for _, primary = range test.byRelease {
				p.SwitchTo(primary)
			}
			// This has the subscription's private state say whether the switchover holds it.
			p.Apply("-refresh-only").OK()

			upgradePair(p)
			p.HasPrimary(primary)

			for _, primary = range test.byCurrent {
				p.SwitchTo(primary).Settled()
			}
			destroyPair(p, primary)
		})
	}
}

// The writers try the fenced side too whenever the primary refuses them, and another session tries nothing else.
func TestCompatibilityOfAFenceUnderWriters(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := acctest.NewPair(t, pgtest.ApplicationTables)
	p.UseBuild(tfcli.Release020.Build)
	p.SwitchTo(onSubscriber)
	w := follow(t, p.Publisher, p.DB)
	w.writesOn(onSubscriber)

	var stop atomic.Bool
	slipped, intruder := make(chan int, 1), p.Publisher.Conn()
	go func() {
		count := 0
		for ; !stop.Load(); time.Sleep(time.Millisecond) {
			if intruder.TryExec("INSERT INTO journal VALUES ('slipped')") == nil {
				count++
			}
		}
		slipped <- count
	}()
	defer stop.Store(true)
	upgradePair(p)
	stop.Store(true)
	acctest.Equal(t, <-slipped, 0)

	p.SwitchTo(onPublisher)
	w.writesOn(onPublisher)
	acctest.Equal(t, len(w.holdsAcknowledged()), 1)
}

// killSwitchInPause kills the release just before it commits the transaction that opens the target.
func killSwitchInPause(p *acctest.Pair, target string) {
	p.T.Helper()
	targetDB, _ := p.Sides(target)
	relay := pgtest.NewRelay(p.T, targetDB.Endpoint(), 0)
	endpoints := map[string]pgtest.Endpoint{onPublisher: p.Publisher.Endpoint(), onSubscriber: p.DB.Endpoint()}
	endpoints[target] = relay.Endpoint
	p.ProviderAt(endpoints[onSubscriber], acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(endpoints[onPublisher])+" }")

	started := make(chan *tfcli.Process, 1)
	fired := relay.Intercept([]string{`"gate":"open"`, pgtest.Commit}, pgtest.Lost, func() { (<-started).Kill() })
	apply := p.Want(target).StartApply()
	started <- apply
	p.Outcome(apply.Wait()).Require(fired(), "the switch to be killed")
	p.WithPublisher(acctest.PasswordsWaived)
}

func TestCompatibilityOfASwitchThatWasKilledInItsPause(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	for name, test := range map[string]struct{ from, then string }{
		"finished":                 {from: onPublisher, then: onSubscriber},
		"undone":                   {from: onPublisher, then: onPublisher},
		"finished on the way back": {from: onSubscriber, then: onPublisher},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newReleasedPair(t)
			if test.from == onSubscriber {
				p.SwitchTo(onSubscriber)
			}
			killSwitchInPause(p, otherSide(test.from))
			acctest.Fenced(t, p.Publisher, "DELETE FROM t")
			acctest.Fenced(t, p.DB, "DELETE FROM t")

			p.UseBuild(tfcli.Provider)
			p.Want(test.then).Apply().OK().Warns(incomplete)
			p.HasPrimary(test.then).Settled()
			destroyPair(p, test.then)
		})
	}
}

func TestCompatibilityOfAnImportedSwitchover(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := newReleasedPair(t)
	p.Run("state", "rm", acctest.SwitchoverAddress).OK()
	p.Run("import", acctest.SwitchoverAddress, p.Name).OK()

	// The import could not know reverse_conninfo, which plans an update unless private state says that it was imported.
	upgradePair(p)

	p.SwitchTo(onSubscriber)
}
