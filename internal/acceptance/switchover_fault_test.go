package acceptance

import (
	"fmt"
	"slices"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// moment is a request of a switch, known by the texts that lead up to it on the way to one server.
type moment struct {
	name string
	// toLeader is set for a request to the side that is the primary at the start.
	toLeader bool
	texts    []string
	// only is set for a step that a switch makes in one direction.
	only string
}

const (
	aMark       = "SET LOCAL synchronous_commit = local"
	preparing   = `"preparing":true`
	pausing     = `"gate":"paused"`
	opening     = `"gate":"open"`
	closing     = `"gate":"closed"`
	advancing   = "pg_replication_slot_advance"
	enabling    = `" ENABLE`
	settingSeqs = "setval"
)

var moments = []moment{
	{name: "first wait", toLeader: true, texts: []string{aMark}},
	{name: "preparing", texts: []string{preparing, pgtest.Commit}},
	{name: "create publication", texts: []string{"CREATE PUBLICATION", pgtest.Commit}, only: onSubscriber},
	{name: "create slot", texts: []string{"pg_create_logical_replication_slot"}},
	{name: "create subscription", toLeader: true, texts: []string{`CREATE SUBSCRIPTION "switchover`, pgtest.Commit}, only: onSubscriber},
	{name: "first advance", texts: []string{advancing}},
	{name: "pause", toLeader: true, texts: []string{pausing}},
	{name: "pause commit", toLeader: true, texts: []string{pausing, pgtest.Commit}},
	{name: "wait for writers", toLeader: true, texts: []string{pausing, pgtest.Commit, "BEGIN"}},
	{name: "last wait", toLeader: true, texts: []string{pausing, aMark}},
	{name: "read sequences", toLeader: true, texts: []string{pausing, "is_called"}},
	{name: "set sequences", texts: []string{settingSeqs, pgtest.Commit}},
	{name: "last advance", texts: []string{settingSeqs, advancing}},
	{name: "take over", texts: []string{opening}},
	{name: "take over commit", texts: []string{opening, pgtest.Commit}},
	{name: "drop subscription", texts: []string{"DROP SUBSCRIPTION", pgtest.Commit}, only: onPublisher},
	{name: "drop slot", toLeader: true, texts: []string{pausing, "pg_drop_replication_slot"}},
	{name: "drop publication", toLeader: true, texts: []string{"DROP PUBLICATION", pgtest.Commit}, only: onPublisher},
	{name: "enable", toLeader: true, texts: []string{pausing, enabling, pgtest.Commit}},
	{name: "close", toLeader: true, texts: []string{pausing, closing, pgtest.Commit}},
	{name: "wait for the new stream", texts: []string{opening, aMark}},
}

type switchFault string

const (
	killedBefore switchFault = "killed before"
	killedAfter  switchFault = "killed after"
	cutBefore    switchFault = "cut before"
	cutAfter     switchFault = "cut after"
	streamsCut   switchFault = "streams cut"
)

// faulty is a pair with a relay on each of its four connections.
type faulty struct {
	*acctest.Pair
	followers
	terraform map[string]*pgtest.Relay
	streams   []*pgtest.Relay
	primary   string
}

func newFaulty(t *testing.T) *faulty {
	t.Helper()
	p := newPairFrom(t, *switchoverPublisher)
	relay := func(db *pgtest.DB) *pgtest.Relay { return pgtest.NewRelay(t, db.Endpoint(), 0) }
	f := &faulty{Pair: p, primary: onPublisher, terraform: map[string]*pgtest.Relay{onPublisher: relay(p.Publisher), onSubscriber: relay(p.DB)}}
	f.streams = []*pgtest.Relay{relay(p.Publisher), relay(p.DB)}
	p.ProviderAt(f.terraform[onSubscriber].Endpoint, acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(f.terraform[onPublisher].Endpoint)+" }")
	p.Set("conninfo = " + tfcli.Quote(f.streams[0].Endpoint.ConnInfo()))
	p.Switchover("reverse_conninfo = " + tfcli.Quote(f.streams[1].Endpoint.ConnInfo()))
	p.Apply().Quiet()
	f.followers = follow(t, p.Publisher, p.DB)
	return f
}

func otherSide(primary string) string {
	return map[string]string{onPublisher: onSubscriber, onSubscriber: onPublisher}[primary]
}

// suffer starts a switch that meets the fault, and then applies the primary given, which finishes or undoes it.
func (f *faulty) suffer(at moment, fault switchFault, then string) {
	t, target := f.T, otherSide(f.primary)
	t.Logf("to the %s, %s %s, then to the %s", target, fault, at.name, then)
	relay := f.terraform[target]
	if at.toLeader {
		relay = f.terraform[f.primary]
	}
	started := make(chan *tfcli.Process, 1)
	fate := map[switchFault]pgtest.Fate{killedBefore: pgtest.Lost, cutBefore: pgtest.Lost, killedAfter: pgtest.Unanswered, cutAfter: pgtest.Unanswered, streamsCut: pgtest.Delivered}
	fired := relay.Intercept(at.texts, fate[fault], func() {
		switch fault {
		case killedBefore, killedAfter:
			(<-started).Kill()
		case streamsCut:
			f.streams[0].CutAll()
			f.streams[1].CutAll()
		case cutBefore, cutAfter:
		}
	})
	process := f.Want(target).StartApply()
	started <- process
	result := f.Outcome(process.Wait())
	result.Require(fired(), "the fault to happen")

	writable := f.writable()
	killed := fault == killedBefore || fault == killedAfter
	result.Require(len(writable) == 1 || killed && len(writable) == 0, "one side to take writes, got %v", writable)
	result.Require(result.ExitCode != 0 || slices.Equal(writable, []string{target}), "a green run to have switched")
	// A request that the relay delivers after a kill may still be on its way.
	if fault != killedAfter {
		f.Apply("-refresh-only").OK()
		acctest.Equal(t, fmt.Sprint(f.State(acctest.SwitchoverAddress)["writable"]), append(writable, "none")[0])
	}

	f.Want(then).Apply().OK()
	f.primary = then
	f.HasPrimary(then).Settled()
	f.writesOn(then)
	leader, follower := f.Sides(then)
	acctest.Equal(t, []int{len(leader.Strings(acctest.LinkSlots)), len(follower.Strings(acctest.LinkSlots))}, []int{1, 0})
}

func (f *faulty) writable() []string {
	return slices.DeleteFunc([]string{onPublisher, onSubscriber}, func(side string) bool {
		db, _ := f.Sides(side)
		return db.TryExec("DELETE FROM t WHERE false") != nil
	})
}

func momentNamed(name string) moment {
	return moments[slices.IndexFunc(moments, func(m moment) bool { return m.name == name })]
}

func TestSwitchoverSurvivesFaults(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	if !*switchoverLong {
		acctest.VersionIndependent(t)
		f := newFaulty(t)
		f.suffer(momentNamed("take over commit"), killedBefore, onPublisher)
		f.suffer(momentNamed("take over commit"), killedAfter, onSubscriber)
		f.suffer(momentNamed("pause commit"), cutAfter, onSubscriber)
		f.suffer(momentNamed("take over commit"), cutAfter, onPublisher)
		f.holdsAcknowledged()
		return
	}
	for i, fault := range []switchFault{killedBefore, killedAfter, cutBefore, cutAfter, streamsCut} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			f := newFaulty(t)
			for j, at := range moments {
				for _, target := range []string{onSubscriber, onPublisher} {
					if at.only != "" && at.only != target {
						continue
					}
					if f.primary == target {
						f.primary = otherSide(target)
						f.SwitchTo(f.primary)
					}
					// Every third one is given up, rather than tried again.
					if (i+j)%3 == 0 {
						target = f.primary
					}
					f.suffer(at, fault, target)
				}
			}
			f.holdsAcknowledged()
		})
	}
}

func TestSwitchoverGivesUpAtMaxPause(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := newFaulty(t)
	f.Switchover(`max_pause = "2s"`).Want(onSubscriber)
	stillPrimary := func(result acctest.Result, cause string) {
		t.Helper()
		result.Fails("did not finish within max_pause (2s)", cause, "the publisher is still the primary")
		f.HasPrimary(onPublisher)
		acctest.Equal(t, f.DB.Strings(acctest.Installed), []string{"event trigger", "schema", "trigger"})
	}

	// A transaction that began just before the pause, and outlasts it, is still allowed to commit.
	straggler := f.Publisher.Conn()
	f.terraform[onPublisher].Intercept([]string{pausing}, pgtest.Delivered, func() { straggler.Exec("BEGIN; INSERT INTO u VALUES (2, 'slow')") })
	stillPrimary(f.Apply(), fmt.Sprintf("pid %d", straggler.PID))
	straggler.Exec("COMMIT")

	f.terraform[onSubscriber].Intercept([]string{settingSeqs}, pgtest.Silenced, nil)
	stillPrimary(f.Apply(), "on the subscriber")

	// A table from a migration that ends within the pause would have rows on one side only.
	f.terraform[onPublisher].Intercept([]string{pausing}, pgtest.Delivered, func() { straggler.Exec("CREATE TABLE late (id int)") })
	f.Apply().Fails("a table was added", "the publisher is still the primary")
	straggler.Exec("DROP TABLE late")

	// Another run that reopens the publisher must keep this one from opening the subscriber.
	other := acctest.FixtureOn(t, f.DB).Provider(acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(f.Publisher.Endpoint())+" }")
	other.Config(fmt.Sprintf("resource \"postgresql_switchover\" \"x\" {\nsubscription = %q\npublisher = \"source\"\n}", f.Name))
	f.terraform[onSubscriber].Intercept([]string{settingSeqs}, pgtest.Delivered, func() { _, _ = other.TF.Apply() }) // Its effect is judged below.
	f.Switchover(`max_pause = "2m"`).Apply().Fails()
	f.HasPrimary(onPublisher)

	f.SwitchTo(onSubscriber).Matches("u")
	f.holdsAcknowledged()
}
