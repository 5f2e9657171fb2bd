package acceptance

import (
	"os"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/sqlgen"
)

const (
	primaryUnreachable = "primary-unreachable"
	failoverTables     = pgtest.ApplicationTables + `; CREATE TABLE counted (id int GENERATED ALWAYS AS IDENTITY (INCREMENT -1) PRIMARY KEY);
CREATE SEQUENCE loose`
	placeOrders = "INSERT INTO orders (token) VALUES ('a'), ('b'); INSERT INTO counted DEFAULT VALUES"
)

// losePrimary crashes the primary while it holds two orders that it has not sent.
func losePrimary(p *acctest.Pair, primary string) (lost, survivor *pgtest.DB) {
	p.T.Helper()
	lost, survivor = p.Sides(primary)
	lost.Exec(placeOrders)
	p.HasPrimary(primary)
	hold := survivor.Conn()
	hold.Exec("BEGIN; LOCK TABLE orders")
	lost.Exec("INSERT INTO orders (token) VALUES ('unsent'), ('unsent')")
	lost.Server.Crash()
	survivor.Exec("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_subscription")
	hold.Close()
	return lost, survivor
}

// failOverToThePublisher crashes the subscriber, and requires that an apply opens the publisher.
func failOverToThePublisher(p *acctest.Pair) {
	p.T.Helper()
	p.DB.Server.Crash()
	p.Switchover(`waive = ["primary-unreachable"]`).Want(onPublisher).Apply().OK()
	p.Publisher.Exec(placeOrders)
}

// fencesOnReturn requires that the next apply fences the side that was lost, and says what it alone holds.
func fencesOnReturn(p *acctest.Pair, lost, survivor *pgtest.DB) {
	t := p.T
	t.Helper()
	acctest.Must(t, lost.Server.Restart())
	lost.Exec("INSERT INTO journal VALUES ('after its return')")
	p.WithPublisher(acctest.PasswordsWaived, `fail_on = ["all"]`)
	p.Plan().OK().Warns("switchover-incomplete", "is back after the failover")
	p.WithPublisher(acctest.PasswordsWaived)
	applied := p.Apply().OK().Warns("changes-missed", "public.orders has 2 changes that only the", "public.journal has 1 change that")
	acctest.Fenced(t, lost, "DELETE FROM t")
	survivor.Exec(placeOrders)
	acctest.Equal(t, survivor.Strings("SELECT token FROM orders WHERE token = 'unsent' UNION SELECT token FROM journal"), nil)

	lister := lost.Conn()
	statements := strings.Split(acctest.OfferedCode(applied.Findings("changes-missed")[0])[0], "\n")
	lister.Exec(statements[0])
	acctest.Equal(t, strings.Count(strings.Join(lister.Strings(statements[1]), " "), "'unsent'"), 2)
	lister.Exec(statements[2])
}

func TestFailoverToTheSubscriber(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	p := acctest.NewPair(t, failoverTables).SwitchTo(onPublisher)
	lost, survivor := losePrimary(p, onPublisher)
	p.Want(onSubscriber).Apply().Refuses(primaryUnreachable, "nothing was changed")
	acctest.Fenced(t, survivor, placeOrders)

	p.Switchover(`waive = ["primary-unreachable"]`).Apply().OK().Warns(leavesBehind, "public.loose")
	survivor.Exec(placeOrders)
	acctest.Equal(t, survivor.Strings(acctest.LinkSlots), nil)
	p.Settled()
	p.Switchover("waive").Apply().OK().Warns(primaryUnreachable, "cannot reach its former primary")

	fencesOnReturn(p, lost, survivor)
	p.Plan().Empty().Warns("changes-missed")
	p.Want(onPublisher).Apply().Refuses(notReady, "has not followed the subscriber since the failover")

	// The way back, as the warning gives it.
	lost.Exec("SET pgrepl.pass_fence TO on; TRUNCATE orders, journal, counted")
	survivor.Exec("TRUNCATE orders, journal, counted")
	p.Want(onSubscriber).Switchover(`waive = ["changes-missed"]`).Apply().Quiet()
	p.Switchover("waive").SwitchTo(onSubscriber).SwitchTo(onPublisher).Settled()
}

func TestFailoverToThePublisher(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	p := acctest.NewPair(t, failoverTables).SwitchTo(onPublisher).SwitchTo(onSubscriber)
	// The state then says that the subscription is disabled, and the configuration does not.
	p.Apply().Quiet()
	lost, survivor := losePrimary(p, onSubscriber)
	p.Plan().Empty().Warns(primaryUnreachable, "is on a server that does not answer")
	p.Want(onPublisher).Apply().Refuses(primaryUnreachable, "nothing was changed")

	p.Switchover(`waive = ["primary-unreachable"]`).Apply("-refresh=false").OK()
	survivor.Exec(placeOrders)
	p.Plan().Empty()
	acctest.Equal(t, p.State(acctest.SwitchoverAddress)["writable"], onPublisher)

	p.Switchover("waive")
	fencesOnReturn(p, lost, survivor)

	p.Plan().Empty().Warns("changes-missed")

	// The side that was left out lacks all that was written since.
	survivor.Server.Crash()
	p.Switchover(`waive = ["primary-unreachable"]`).Want(onSubscriber).Apply().Refuses("changes-missed", "has not been following")
	acctest.Must(t, survivor.Server.Restart())
	p.Want(onPublisher)

	// The way back, as the warning gives it.
	p.Switchover(`waive = ["changes-missed"]`).Apply().Quiet()
	p.Switchover("waive").Set(`recopy = { t = "1", u = "1", orders = "1", journal = "1", counted = "1" }`).Apply().OK()
	p.HasPrimary(onPublisher).Settled()
	const rows = "SELECT o::text FROM orders o UNION ALL SELECT token FROM journal ORDER BY 1"
	acctest.Equal(t, lost.Strings(rows), survivor.Strings(rows))
	p.SwitchTo(onSubscriber)
}

func TestFailoverInSQL(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	manual, err := os.ReadFile("../../templates/resources/switchover.md.tmpl")
	acctest.Must(t, err)
	if !strings.Contains(string(manual), "```sql\n"+sqlgen.FailOver(sqlgen.AnyStem)+"\n```") {
		t.Errorf("the manual lacks this SQL:\n%s", sqlgen.FailOver(sqlgen.AnyStem))
	}
	for _, primary := range []string{onPublisher, onSubscriber} {
		t.Run("without the "+primary, func(t *testing.T) {
			t.Parallel()
			p := acctest.NewPair(t, failoverTables).SwitchTo(primary)
			lost, survivor := losePrimary(p, primary)
			sql := sqlgen.FailOver(sqlgen.AnyStem)
			if primary == onPublisher {
				sql = acctest.OfferedCode(p.Want(onSubscriber).Plan().Findings(primaryUnreachable)[0])[0]
			}
			survivor.Exec(sql)
			survivor.Exec(placeOrders)

			p.Switchover("primary").Plan().Empty()
			fencesOnReturn(p, lost, survivor)
			acctest.Equal(t, p.State(acctest.SwitchoverAddress)["primary"], any(otherSide(primary)))
		})
	}
}

// A worker that connects to a server which never answers outlasts its subscription's being disabled.
func TestFailoverFromASilentPrimary(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	for name, failOver := range map[string]func(p *acctest.Pair){
		"by an apply": func(p *acctest.Pair) { p.Switchover(`waive = ["primary-unreachable"]`).Want(onSubscriber).Apply().OK() },
		"in SQL":      func(p *acctest.Pair) { p.DB.Exec(sqlgen.FailOver(sqlgen.AnyStem)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := acctest.NewPair(t, failoverTables)
			stream := pgtest.NewRelay(t, p.Publisher.Endpoint(), 0)
			p.Set("conninfo = " + tfcli.Quote(stream.Endpoint.ConnInfo()))
			p.SwitchTo(onPublisher)
			defer stream.Partition()()
			p.DB.Exec("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_subscription")
			p.DB.WaitFor("SELECT count(*) FROM pg_stat_activity WHERE wait_event ILIKE 'LibPQWalReceiverConnect'", "1")
			p.Publisher.Server.Crash()
			failOver(p)
			p.DB.Exec(placeOrders)
		})
	}
}

// disable_on_error leaves the subscription so too. Its own resource would enable it, and wait for the lost server.
func TestFailoverThatWasCutShort(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t, failoverTables).SwitchTo(onPublisher)
	p.Publisher.Server.Crash()
	p.DB.Exec("ALTER SUBSCRIPTION " + p.Name + " DISABLE")
	p.Plan().Empty().Warns("publisher-unreachable")
	acctest.Must(t, p.Publisher.Server.Restart())
	p.Apply().OK()
	p.HasPrimary(onPublisher)

	p.Publisher.Server.Crash()
	p.DB.Exec("ALTER SUBSCRIPTION " + p.Name + " DISABLE")
	p.Switchover(`waive = ["primary-unreachable"]`).Want(onSubscriber).Apply().OK()
	p.DB.Exec(placeOrders)
}

func TestFailoverThenANewSubscriber(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t, failoverTables).SwitchTo(onPublisher).SwitchTo(onSubscriber)
	failOverToThePublisher(p)

	rebuilt, err := pgtest.NewServer(t, pgtest.Options{}).CreateDatabase(p.DB.Name, acctest.LinkTables, failoverTables)
	acctest.Must(t, err)
	p.DB = rebuilt.For(t)
	p.WithPublisher(acctest.PasswordsWaived)
	p.Switchover("waive", "reverse_conninfo = "+tfcli.Quote(p.DB.Endpoint().ConnInfo())).Apply().OK()
	p.HasPrimary(onPublisher).SwitchTo(onSubscriber)
	acctest.Equal(t, p.DB.Value("SELECT count(*) FROM orders"), "2")
}

// The subscriber is lost in the one round trip in which the publisher cannot know whether it has taken over.
func TestFailoverFromASwitchThatWasNotDecided(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := newFaulty(t, false)
	f.meet(momentNamed("take over commit"), killedBefore)
	_, _ = f.application.Stop()
	f.Publisher.Exec("CREATE VIEW a_warning AS SELECT 1")
	f.ProviderAt(f.DB.Endpoint(), f.providerArguments(`fail_on = ["all"]`)...)
	f.Plan().OK().Warns("switchover-incomplete")

	f.ProviderAt(f.DB.Endpoint(), f.providerArguments()...)
	f.DB.Server.Crash()
	f.Apply().Fails("connection refused")
	state := f.State(acctest.SwitchoverAddress)
	acctest.Equal(t, []any{state["primary"], state["writable"]}, []any{onPublisher, "none"})
	f.Switchover(`waive = ["primary-unreachable"]`).Want(onPublisher).Apply().OK()
	f.Publisher.Exec("DELETE FROM t")

	f.Switchover("waive").Apply().OK()
	f.Run("state", "rm", acctest.LinkAddress).OK()
	f.Remove("switchover.tf").Config("")
	publishers := "publishers = { source = " + acctest.PublisherHCL(f.Publisher.Endpoint()) + " }"
	f.ProviderAt(f.DB.Endpoint(), publishers).Apply().Refuses(primaryUnreachable, "cannot reach its former primary")
	acctest.Equal(t, len(f.Publisher.Strings(acctest.Installed)) > 0, true)
	f.ProviderAt(f.DB.Endpoint(), publishers, `waive = ["primary-unreachable"]`)
	f.Apply().OK()
	acctest.Equal(t, f.Publisher.Strings(acctest.Installed), nil)
}

func TestNoFailoverFromAPrimaryThatIsAlive(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := newFaulty(t, false)
	f.Switchover(`waive = ["primary-unreachable"]`).Want(onSubscriber)

	wrong := f.Publisher.Endpoint()
	wrong.Password = "mistyped"
	f.Provider(acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(wrong)+" }")
	f.Apply().Fails("password authentication failed")

	f.terraform[onPublisher].Close()
	f.Provider(f.providerArguments()...)
	f.Apply().Refuses(notReady, "still receives changes")
	f.HasPrimary(onPublisher)
	f.holdsAcknowledged()
}
