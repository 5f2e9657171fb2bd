package acctest

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// SwitchoverAddress is the address of a Pair's switchover.
const SwitchoverAddress = "postgresql_switchover.x"

// The values of primary.
const (
	OnPublisher  = "publisher"
	OnSubscriber = "subscriber"
)

// Pair is a Link over all tables, with a switchover that has a reverse stream. Its passwords are in the connection strings,
// as Terraform 1.5 needs them.
type Pair struct {
	*Link
	arguments map[string]string
}

// NewPair makes a Pair between servers of its own, since an open transaction on a shared one would hold up its new slots.
// The setup runs on both sides.
func NewPair(t *testing.T, setup ...string) *Pair {
	t.Helper()
	return PairBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{}), setup...)
}

// PairBetween makes a Pair between two servers. Nothing is applied yet.
func PairBetween(t *testing.T, from, to *pgtest.Server, setup ...string) *Pair {
	t.Helper()
	p := PairOf(LinkBetween(t, from, to))
	p.Publisher.Exec("DROP PUBLICATION p, q; CREATE PUBLICATION p FOR ALL TABLES")
	p.OnBoth(setup...)
	p.WithPublisher(PasswordsWaived).Set("password_wo", "conninfo = "+tfcli.Quote(p.Publisher.Endpoint().ConnInfo()), "wait_for_sync = true")
	return p.Switchover("subscription = "+LinkAddress+".name", `publisher = "source"`, "reverse_conninfo = "+tfcli.Quote(p.DB.Endpoint().ConnInfo()))
}

// PairOf makes a Pair of a Link. It has no switchover until Switchover is called.
func PairOf(l *Link) *Pair { return &Pair{Link: l, arguments: map[string]string{}} }

// PasswordsWaived is the provider argument that a Pair needs for a quiet plan.
const PasswordsWaived = `waive = ["subscription-password-in-state"]`

// OnBoth runs SQL on the subscriber, and then on the publisher.
func (p *Pair) OnBoth(statements ...string) {
	p.T.Helper()
	for _, sql := range statements {
		p.DB.Exec(sql)
		p.Publisher.Exec(sql)
	}
}

// Switchover rewrites the switchover with these arguments changed. One without a value is removed.
func (p *Pair) Switchover(arguments ...string) *Pair {
	p.T.Helper()
	p.Write("switchover.tf", "resource \"postgresql_switchover\" \"x\" {\n"+changeArguments(p.arguments, arguments)+"}\n")
	return p
}

// Want sets primary.
func (p *Pair) Want(primary string) *Pair { return p.Switchover("primary = " + tfcli.Quote(primary)) }

// SwitchTo applies primary, and requires the switch to be quiet and whole.
func (p *Pair) SwitchTo(primary string) *Pair {
	p.T.Helper()
	p.Want(primary).Apply().Quiet()
	return p.HasPrimary(primary)
}

// Sides gives the database of the primary, and the other.
func (p *Pair) Sides(primary string) (leader, follower *pgtest.DB) {
	if primary == OnPublisher {
		return p.Publisher, p.DB
	}
	return p.DB, p.Publisher
}

// HasPrimary requires that only this side takes a write, which then reaches the other.
func (p *Pair) HasPrimary(primary string) *Pair {
	p.T.Helper()
	leader, follower := p.Sides(primary)
	const write = "INSERT INTO t SELECT max(id) + 1, 'later' FROM t"
	Fenced(p.T, follower, write)
	leader.Exec(write)
	const rows = "SELECT id, s FROM t ORDER BY id"
	follower.WaitFor(rows, leader.Strings(rows)...)
	return p
}

// Fenced requires that a fence refuses each of the statements.
func Fenced(t *testing.T, db *pgtest.DB, statements ...string) {
	t.Helper()
	for _, sql := range statements {
		if err := db.TryExec(sql); err == nil || !Holds(err.Error(), "cannot write to", "SQLSTATE 25006") {
			t.Fatalf("want a fence to refuse %s, got %v", sql, err)
		}
	}
}

// Installed is the query for all that a switchover leaves in a database.
const Installed = `SELECT 'trigger' FROM pg_trigger WHERE tgname LIKE 'switchover%' UNION SELECT 'event trigger' FROM pg_event_trigger
UNION SELECT 'schema' FROM pg_namespace WHERE nspname = 'pgrepl' UNION SELECT 'publication' FROM pg_publication WHERE pubname LIKE 'switchover%'
UNION SELECT 'slot' FROM pg_replication_slots WHERE slot_name LIKE 'switchover%' UNION SELECT 'subscription' FROM pg_subscription WHERE subname LIKE 'switchover%' ORDER BY 1`
