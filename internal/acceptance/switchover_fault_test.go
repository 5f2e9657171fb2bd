package acceptance

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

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
	enabling    = `" ENABLE`
	settingSeqs = "setval"
	copyingSlot = "pg_copy_logical_replication_slot"
)

var moments = []moment{
	{name: "first wait", toLeader: true, texts: []string{aMark}},
	{name: "preparing", texts: []string{preparing, pgtest.Commit}},
	{name: "create publication", texts: []string{"CREATE PUBLICATION", pgtest.Commit}, only: onSubscriber},
	{name: "create slot", texts: []string{"pg_create_logical_replication_slot"}},
	{name: "create subscription", toLeader: true, texts: []string{`CREATE SUBSCRIPTION "switchover`, pgtest.Commit}, only: onSubscriber},
	{name: "pause", toLeader: true, texts: []string{pausing}},
	{name: "pause commit", toLeader: true, texts: []string{pausing, pgtest.Commit}},
	{name: "wait for writers", toLeader: true, texts: []string{pausing, pgtest.Commit, "BEGIN"}},
	{name: "last wait", toLeader: true, texts: []string{pausing, aMark}},
	{name: "read sequences", toLeader: true, texts: []string{pausing, aMark, "SET TRANSACTION"}},
	{name: "set sequences", texts: []string{settingSeqs}},
	{name: "take over", texts: []string{opening}},
	{name: "close for good", toLeader: true, texts: []string{pausing, pausing}},
	{name: "take over commit", texts: []string{opening, pgtest.Commit}},
	{name: "drop subscription", texts: []string{"DROP SUBSCRIPTION", pgtest.Commit}, only: onPublisher},
	{name: "drop slot", toLeader: true, texts: []string{pausing, "pg_drop_replication_slot"}},
	{name: "drop publication", toLeader: true, texts: []string{"DROP PUBLICATION", pgtest.Commit}, only: onPublisher},
	{name: "advance slot", texts: []string{"pg_replication_slot_advance"}},
	{name: "copy slot", texts: []string{copyingSlot}},
	{name: "drop staged slot", texts: []string{copyingSlot, "pg_drop_replication_slot"}},
	{name: "enable", toLeader: true, texts: []string{pausing, enabling, pgtest.Commit}},
	{name: "close", toLeader: true, texts: []string{pausing, closing, pgtest.Commit}},
	{name: "wait for the new stream", texts: []string{opening, aMark}},
}

func momentNamed(name string) moment {
	return moments[slices.IndexFunc(moments, func(m moment) bool { return m.name == name })]
}

type switchFault string

const (
	killedBefore    switchFault = "killed before"
	killedAfter     switchFault = "killed after"
	cutBefore       switchFault = "cut before"
	cutAfter        switchFault = "cut after"
	streamsCut      switchFault = "streams cut"
	terminated      switchFault = "SIGTERM at"
	hungUp          switchFault = "SIGHUP at"
	networkLost     switchFault = "network lost at"
	leaderCrashes   switchFault = "former primary crashes at"
	followerCrashes switchFault = "new primary crashes at"
)

var switchFaults = []switchFault{killedBefore, killedAfter, cutBefore, cutAfter, streamsCut, terminated, hungUp, networkLost, leaderCrashes, followerCrashes}

// mayCloseBoth reports whether the fault ends Terraform within the one round trip between closing for good and opening.
func mayCloseBoth(at moment, fault switchFault) bool {
	return at.name == "close for good" && fault == killedAfter || at.name == "take over commit" && (fault == killedBefore || fault == networkLost)
}

// faulty is a pair with a relay on each of its four connections.
type faulty struct {
	*acctest.Pair
	followers
	terraform map[string]*pgtest.Relay
	streams   []*pgtest.Relay
	primary   string
}

// newFaulty has Terraform and the streams log in as the tables' owner if ordinary is set, and otherwise as a superuser.
func newFaulty(t *testing.T, ordinary bool) *faulty {
	t.Helper()
	p := newPairFrom(t, *switchoverPublisher)
	logins := map[string]pgtest.Endpoint{onPublisher: p.Publisher.Endpoint(), onSubscriber: p.DB.Endpoint()}
	if ordinary {
		logins = map[string]pgtest.Endpoint{onPublisher: handToOrdinaryRole(p.Publisher), onSubscriber: handToOrdinaryRole(p.DB)}
		// Such a role cannot install the event trigger.
		p.Switchover(`waive = ["missing-privilege"]`)
	}
	relay := func(side string) *pgtest.Relay { return pgtest.NewRelay(t, logins[side], 0) }
	f := &faulty{Pair: p, primary: onPublisher, terraform: map[string]*pgtest.Relay{onPublisher: relay(onPublisher), onSubscriber: relay(onSubscriber)}}
	f.streams = []*pgtest.Relay{relay(onPublisher), relay(onSubscriber)}
	p.ProviderAt(f.terraform[onSubscriber].Endpoint, f.providerArguments()...)
	p.Set("conninfo = " + tfcli.Quote(f.streams[0].Endpoint.ConnInfo()))
	p.Switchover("reverse_conninfo = " + tfcli.Quote(f.streams[1].Endpoint.ConnInfo()))
	p.Apply().Quiet()
	p.Switchover("waive")
	f.followers = followThroughCrashes(t, p.Publisher, p.DB)
	return f
}

// handToOrdinaryRole gives the database and its tables to a role with only the rights that a switchover is documented to need.
func handToOrdinaryRole(db *pgtest.DB) pgtest.Endpoint {
	db.Exec(`CREATE ROLE mover LOGIN REPLICATION PASSWORD 'moving' IN ROLE pg_create_subscription;
DO $$ DECLARE name regclass; BEGIN
  EXECUTE format('ALTER DATABASE %I OWNER TO mover', current_database());
  FOR name IN SELECT oid FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' LOOP
    EXECUTE format('ALTER TABLE %s OWNER TO mover', name);
  END LOOP;
END $$`)
	login := db.Endpoint()
	login.User, login.Password = "mover", "moving"
	return login
}

func (f *faulty) providerArguments(more ...string) []string {
	return append(more, acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(f.terraform[onPublisher].Endpoint)+" }")
}

func otherSide(primary string) string {
	return map[string]string{onPublisher: onSubscriber, onSubscriber: onPublisher}[primary]
}

// suffer starts a switch that meets the fault, and then applies the primary given, which finishes or undoes it.
func (f *faulty) suffer(at moment, fault switchFault, then string) {
	f.meet(at, fault)
	f.recover(then)
}

// meet starts a switch that meets the fault, and requires one side to take writes afterwards with no further apply.
func (f *faulty) meet(at moment, fault switchFault) {
	t, target := f.T, otherSide(f.primary)
	t.Logf("to the %s, %s %s", target, fault, at.name)
	relay := f.terraform[target]
	if at.toLeader {
		relay = f.terraform[f.primary]
	}
	// Only where Terraform is gone may the deadline be what ends the pause.
	vanishes := fault == killedBefore || fault == killedAfter || fault == networkLost
	maxPause := 5 * time.Minute
	if vanishes {
		maxPause = 4 * time.Second
	}
	fate := pgtest.Delivered
	switch fault {
	case killedBefore, cutBefore, networkLost:
		fate = pgtest.Lost
	case killedAfter, cutAfter:
		fate = pgtest.Unanswered
	default:
	}
	started, struck := make(chan *tfcli.Process, 1), make(chan time.Time, 1)
	var heal []func()
	fired := relay.Intercept(at.texts, fate, func() {
		when := time.Now()
		heal = f.strike(fault, <-started)
		struck <- when
	})
	process := f.Switchover("max_pause = " + tfcli.Quote(maxPause.String())).Want(target).StartApply()
	started <- process
	result := f.Outcome(process.Wait())
	result.Require(fired(), "the fault to happen")
	when := <-struck
	if fault != networkLost {
		f.awaitProviderGone()
	}

	writable := f.writable()
	if len(writable) == 0 && vanishes {
		time.Sleep(time.Until(when.Add(maxPause)))
		writable = f.writable()
	}
	result.Require(len(writable) == 1 || mayCloseBoth(at, fault) && len(writable) == 0, "one side to take writes, got %v", writable)
	result.Require(result.ExitCode != 0 || slices.Equal(writable, []string{target}), "a green run to have switched")
	for _, end := range heal {
		end()
	}
	f.Apply("-refresh-only").OK()
	acctest.Equal(t, fmt.Sprint(f.State(acctest.SwitchoverAddress)["writable"]), append(writable, "none")[0])
}

// strike runs while the relay holds a request back. It returns what ends a fault that lasts.
func (f *faulty) strike(fault switchFault, process *tfcli.Process) (heal []func()) {
	leader, follower := f.Sides(f.primary)
	switch fault {
	case killedBefore, killedAfter:
		process.Kill()
	case streamsCut:
		f.streams[0].CutAll()
		f.streams[1].CutAll()
	case terminated:
		process.SignalGroup(syscall.SIGTERM)
	case hungUp:
		process.SignalGroup(syscall.SIGHUP)
	case networkLost:
		// The servers hear nothing more, not even that the runner has died.
		heal = []func(){f.terraform[onPublisher].Partition(), f.terraform[onSubscriber].Partition()}
		process.Kill()
	case leaderCrashes:
		f.crash(leader)
	case followerCrashes:
		f.crash(follower)
	case cutBefore, cutAfter:
	}
	return heal
}

func (f *faulty) crash(db *pgtest.DB) {
	if err := db.Server.Restart(); err != nil {
		f.T.Error(err)
	}
}

func (f *faulty) awaitProviderGone() {
	for _, db := range []*pgtest.DB{f.Publisher, f.DB} {
		db.WaitFor("SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'terraform%'", "0")
	}
}

// recover applies a primary, and requires both sides to be in order then.
func (f *faulty) recover(primary string) {
	f.Switchover("max_pause").Want(primary).Apply().OK()
	f.primary = primary
	f.HasPrimary(primary).Settled()
	f.writesOn(primary)
	leader, follower := f.Sides(primary)
	acctest.Equal(f.T, []int{len(leader.Strings(acctest.LinkSlots)), len(follower.Strings(acctest.LinkSlots))}, []int{1, 0})
}

func (f *faulty) writable() []string {
	return slices.DeleteFunc([]string{onPublisher, onSubscriber}, func(side string) bool {
		db, _ := f.Sides(side)
		return db.TryExec("DELETE FROM t WHERE false") != nil
	})
}

// crashAfterSwitch crashes a server before the new primary has had a write, which would make it save its slot.
func (f *faulty) crashAfterSwitch(crashes string, delay time.Duration) {
	target := otherSide(f.primary)
	f.writesOn(f.primary)
	// The last writes must reach the new primary after it has made the slot.
	f.terraform[f.primary].Intercept([]string{pausing}, pgtest.Delivered, func() {
		_ = f.application.AwaitWriteOn(slices.Index([]string{onPublisher, onSubscriber}, f.primary)) // holdsAcknowledged reports its failures.
		_, _ = f.application.Stop()
	})
	f.Want(target).Apply().Quiet()
	f.primary = target
	db, _ := f.Sides(crashes)
	time.Sleep(delay)
	f.crash(db)
	f.HasPrimary(target)
	f.holdsAcknowledged()
	f.OnBoth("SET pgrepl.pass_fence TO on; TRUNCATE orders, journal")
	f.HasPrimary(target)
	f.followers = followThroughCrashes(f.T, f.Publisher, f.DB)
}

func TestSwitchoverSurvivesFaults(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	if !*switchoverLong {
		acctest.VersionIndependent(t)
		f := newFaulty(t, false)
		f.suffer(momentNamed("take over commit"), killedAfter, onSubscriber)
		f.suffer(momentNamed("close for good"), cutAfter, onSubscriber)
		f.suffer(momentNamed("take over commit"), cutAfter, onPublisher)
		f.suffer(momentNamed("set sequences"), terminated, onPublisher)
		f.suffer(momentNamed("set sequences"), hungUp, onPublisher)
		f.suffer(momentNamed("last wait"), networkLost, onPublisher)
		f.suffer(momentNamed("copy slot"), followerCrashes, onSubscriber)
		f.holdsAcknowledged()
		return
	}
	for i, fault := range switchFaults {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			f := newFaulty(t, *switchoverOrdinary)
			for j, at := range moments {
				for _, target := range []string{onSubscriber, onPublisher} {
					if at.only != "" && at.only != target {
						continue
					}
					if f.primary == target {
						f.recover(otherSide(target))
					}
					// Every fifth one is given up, rather than tried again.
					if (i+j)%5 == 0 {
						target = f.primary
					}
					f.suffer(at, fault, target)
				}
			}
			f.holdsAcknowledged()
		})
	}
}

// The servers move a slot's positions and log their running transactions at intervals of 10 to 30 seconds, so the long run
// spreads its crashes over a minute.
func TestSwitchoverSurvivesACrashJustAfter(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	crashes, delays := []string{onSubscriber, onPublisher}, []time.Duration{0}
	if *switchoverLong {
		crashes, delays = append(crashes, onPublisher, onSubscriber), append(delays, 5*time.Second, 20*time.Second, time.Minute)
	}
	for _, delay := range delays {
		t.Run("after "+delay.String(), func(t *testing.T) {
			t.Parallel()
			f := newFaulty(t, *switchoverOrdinary)
			for _, side := range crashes {
				f.crashAfterSwitch(side, delay)
			}
		})
	}
}
