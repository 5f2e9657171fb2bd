package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	linkAddress = "postgresql_subscription.s"
	linkTables  = "CREATE TABLE t (id int PRIMARY KEY, s text); CREATE TABLE u (id int PRIMARY KEY, s text)"
	linkRows    = "INSERT INTO t VALUES (1, 'first'); INSERT INTO u VALUES (1, 'first')"
)

var linkUpdate = changes{linkAddress: tfcli.Update}

// link is a module for a subscriber with the empty tables t and u. Its publisher has a row in each, and publishes t
// as p and u as q.
type link struct {
	*fixture
	publisher *pgtest.DB
	// name is the subscription's and its slot's.
	name string
	// arguments holds the subscription's, as HCL.
	arguments map[string]string
}

func newLink(t *testing.T) *link {
	t.Helper()
	return linkBetween(t, pgtest.Shared(t), pgtest.SharedSubscriber(t))
}

func linkBetween(t *testing.T, from, to *pgtest.Server, others ...tfcli.Plugin) *link {
	t.Helper()
	l := &link{name: pgtest.UniqueName("sub"), arguments: map[string]string{}}
	l.publisher = from.NewDB(t, linkTables, linkRows, "CREATE PUBLICATION p FOR TABLE t; CREATE PUBLICATION q FOR TABLE u")
	l.fixture = fixtureOn(t, to.NewDB(t, linkTables), others...)
	return l.set("name = "+tfcli.Quote(l.name), `publications = ["p"]`).via(l.publisher.Endpoint())
}

// set rewrites the subscription with these arguments changed. One without a value is removed.
func (l *link) set(arguments ...string) *link {
	l.t.Helper()
	for _, argument := range arguments {
		name, value, given := strings.Cut(argument, " = ")
		if l.arguments[name] = value; !given {
			delete(l.arguments, name)
		}
	}
	var body strings.Builder
	for _, name := range slices.Sorted(maps.Keys(l.arguments)) {
		assign := " = "
		if name == "timeouts" {
			assign = " "
		}
		body.WriteString("  " + name + assign + l.arguments[name] + "\n")
	}
	l.config("resource \"postgresql_subscription\" \"s\" {\n" + body.String() + "}\n")
	return l
}

// via has the subscription log in at the endpoint.
func (l *link) via(e pgtest.Endpoint) *link {
	l.t.Helper()
	return l.set("conninfo = "+tfcli.Quote(linkConnInfo(e)), "password_wo = "+tfcli.Quote(e.Password))
}

// linkConnInfo leaves out the password.
func linkConnInfo(e pgtest.Endpoint) string {
	return fmt.Sprintf("host=%s port=%d dbname=%s user=%s sslmode=disable", e.Host, e.Port, e.Database, e.User)
}

// replicator makes a role that can do no more on the publisher than a subscription needs.
func (l *link) replicator() pgtest.Endpoint {
	l.t.Helper()
	role := l.publisher.NewRole("REPLICATION")
	l.publisher.Exec("GRANT SELECT ON t, u TO " + role.User)
	return role
}

// start applies the subscription, and waits for t's rows.
func (l *link) start(arguments ...string) *link {
	l.t.Helper()
	l.set(arguments...).apply().quiet()
	return l.streams("t")
}

// streams requires that each table comes to hold what the publisher's does, and then follows a new row too.
func (l *link) streams(tables ...string) *link {
	l.t.Helper()
	for _, table := range tables {
		l.matches(table).publisher.Exec(fmt.Sprintf("INSERT INTO %[1]s SELECT max(id) + 1, 'later' FROM %[1]s", table))
		l.matches(table)
	}
	return l
}

func (l *link) matches(table string) *link {
	l.t.Helper()
	rows := "SELECT id, s FROM " + table + " ORDER BY id"
	l.db.WaitFor(rows, l.publisher.Strings(rows)...)
	return l
}

// settled requires a plan with no change and no warning.
func (l *link) settled() *link {
	l.t.Helper()
	l.plan().quiet().empty()
	return l
}

// catalog gives columns of the database's subscriptions.
func (l *link) catalog(columns string) string {
	l.t.Helper()
	return strings.Join(l.db.Strings(linkCatalog(columns)), "\n")
}

func linkCatalog(columns string) string {
	return "SELECT " + columns + " FROM pg_subscription WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())"
}

const linkSlots = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"

// leavesNothing requires that there is no subscription, and no slot on the publisher.
func (l *link) leavesNothing() {
	l.t.Helper()
	equal(l.t, l.catalog("subname"), "")
	l.publisher.WaitFor(linkSlots)
}

// subscribeByHand creates the subscription with SQL.
func (l *link) subscribeByHand() *link {
	l.t.Helper()
	must(l.t, l.db.TrySubscribe(l.name, l.publisher.Database, "p"))
	return l
}

// makeSlot creates a slot on the publisher with SQL.
func (l *link) makeSlot() string {
	l.t.Helper()
	slot := pgtest.UniqueName("slot")
	l.publisher.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", slot)
	return slot
}

// stopByHand disables the subscription with SQL, and waits until its slot is idle.
func (l *link) stopByHand() {
	l.t.Helper()
	l.db.Exec("ALTER SUBSCRIPTION " + l.name + " DISABLE")
	l.publisher.WaitFor(linkSlots + " AND active")
}
