package acceptance

import (
	"fmt"
	"slices"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSwitchoverGivesUpAtMaxPause(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := newFaulty(t, false)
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

	// A migration that runs while the switch gets ready is judged too.
	f.Switchover(`max_pause = "2m"`)
	f.terraform[onSubscriber].Intercept([]string{preparing}, pgtest.Delivered, func() { straggler.Exec("CREATE VIEW late AS SELECT 1") })
	f.Apply().Refuses(schemaDiffers, "view public.late is missing", "the publisher is still the primary")
	straggler.Exec("DROP VIEW late")

	// A table from a migration that ends within the pause would have rows on one side only.
	f.terraform[onPublisher].Intercept([]string{pausing}, pgtest.Delivered, func() { straggler.Exec("CREATE TABLE late (id int)") })
	f.Apply().Fails("a table was added", "the publisher is still the primary")
	straggler.Exec("DROP TABLE late")

	// Another run that reopens the publisher must keep this one from opening the subscriber.
	other := acctest.FixtureOn(t, f.DB).Provider(acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(f.Publisher.Endpoint())+" }")
	other.Config(fmt.Sprintf("resource \"postgresql_switchover\" \"x\" {\nsubscription = %q\npublisher = \"source\"\n}", f.Name))
	f.terraform[onSubscriber].Intercept([]string{settingSeqs}, pgtest.Delivered, func() { _, _ = other.TF.Apply() }) // Its effect is judged below.
	f.Apply().Fails()
	f.HasPrimary(onPublisher)

	f.SwitchTo(onSubscriber).Matches("u")
	f.holdsAcknowledged()
}

// The plan that follows a kill must not be what opens the primary: it may fail, as this one's provider would on any warning.
func TestSwitchoverPauseEndsByItself(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	f := newFaulty(t, false)
	earlier := f.Publisher.Conn()
	earlier.Exec("DELETE FROM t WHERE false")
	f.meet(momentNamed("set sequences"), killedBefore)
	earlier.Exec("INSERT INTO u VALUES (2, 'after the kill')")
	acctest.Fenced(t, f.DB, "DELETE FROM t")

	// Only an apply ends the one round trip that no deadline covers, so fail_on lets that apply run.
	f.recover(onPublisher)
	f.meet(momentNamed("take over commit"), killedBefore)
	acctest.Equal(t, f.writable(), []string{})
	f.ProviderAt(f.terraform[onSubscriber].Endpoint, f.providerArguments(`fail_on = ["all"]`)...)
	fixes := acctest.OfferedCode(f.Plan().Warns(incomplete).Findings(incomplete)[0])
	f.Publisher.Exec(fixes[0])
	acctest.Equal(t, f.writable(), []string{onPublisher})
	f.recover(onSubscriber)
	f.holdsAcknowledged()
}

// A request that arrives after the deadline must not close the primary again.
func TestSwitchoverDoesNotCloseAfterItsDeadline(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := newFaulty(t, false)
	started, delivered := make(chan *tfcli.Process, 1), make(chan struct{})
	fired := f.terraform[onPublisher].Intercept(momentNamed("close for good").texts, pgtest.Unanswered, func() {
		defer close(delivered)
		(<-started).Kill()
		_ = f.application.AwaitWriteOn(0) // The writes are judged below.
	})
	process := f.Switchover(`max_pause = "6s"`).Want(onSubscriber).StartApply()
	started <- process
	f.Outcome(process.Wait()).Require(fired(), "the switch to get as far as closing for good")
	<-delivered
	f.awaitProviderGone()
	acctest.Equal(t, f.writable(), []string{onPublisher})
	f.recover(onSubscriber)
	f.holdsAcknowledged()
}

func TestSwitchoverPauseTakesFewRoundTrips(t *testing.T) {
	t.Parallel()
	// More sequences than one transaction reads or sets.
	p := acctest.NewPair(t, "DO $$ BEGIN FOR i IN 1..600 LOOP EXECUTE format('CREATE SEQUENCE s%s', i); END LOOP; END $$")
	relays := map[string]*pgtest.Relay{onPublisher: pgtest.NewRelay(t, p.Publisher.Endpoint(), 0), onSubscriber: pgtest.NewRelay(t, p.DB.Endpoint(), 0)}
	p.ProviderAt(relays[onSubscriber].Endpoint, acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(relays[onPublisher].Endpoint)+" }")
	p.Apply().Quiet()
	count := func() int {
		return relays[onPublisher].TakeTraffic().RoundTrips + relays[onSubscriber].TakeTraffic().RoundTrips
	}
	// A worker that is slow to get the processor makes the provider look again, so the best of several counts.
	fewest := 1000
	for _, target := range slices.Repeat([]string{onSubscriber, onPublisher}, 8) {
		counted := make(chan int, 1)
		relays[otherSide(target)].Intercept([]string{pausing, pgtest.Commit}, pgtest.Delivered, func() { count() })
		relays[target].Intercept([]string{opening, pgtest.Commit}, pgtest.Delivered, func() { counted <- 1 + count() })
		p.SwitchTo(target)
		if fewest = min(fewest, <-counted); fewest <= 15 {
			return
		}
	}
	t.Errorf("the pause took %d round trips, want at most 15", fewest)
}
