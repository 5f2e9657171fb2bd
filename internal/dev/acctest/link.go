package acctest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// LinkAddress is the address of a Link's subscription.
const LinkAddress = "postgresql_subscription.s"

// LinkTables creates the tables that both sides of a Link have.
const LinkTables = "CREATE TABLE t (id int PRIMARY KEY, s text); CREATE TABLE u (id int PRIMARY KEY, s text)"

// LinkRows puts a row in each of LinkTables.
const LinkRows = "INSERT INTO t VALUES (1, 'first'); INSERT INTO u VALUES (1, 'first')"

// LinkUpdate is a plan that only updates a Link's subscription.
var LinkUpdate = Changes{LinkAddress: tfcli.Update}

// Link is a module for a subscriber with the empty tables t and u. Its publisher has a row in each, and publishes t
// as p and u as q.
type Link struct {
	*Fixture
	Publisher *pgtest.DB
	// Name is the subscription's and its slot's.
	Name string
	// Arguments holds the subscription's, as HCL.
	Arguments map[string]string
}

// NewLink makes a Link between the shared servers.
func NewLink(t *testing.T) *Link {
	t.Helper()
	return LinkBetween(t, pgtest.SharedPublisher(t), pgtest.SharedSubscriber(t))
}

// NewLinkFromOwnServer is NewLink for a test that changes the publisher's server, or gives an apply little time. A new slot on
// the shared one waits for other tests' transactions.
func NewLinkFromOwnServer(t *testing.T) *Link {
	t.Helper()
	return LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.SharedSubscriber(t))
}

// LinkBetween makes a Link between two servers. Other plugins are installed beside ours.
func LinkBetween(t *testing.T, from, to *pgtest.Server, others ...tfcli.Plugin) *Link {
	t.Helper()
	l := &Link{Name: pgtest.UniqueName("sub"), Arguments: map[string]string{}}
	l.Publisher = from.NewDB(t, LinkTables, LinkRows, "CREATE PUBLICATION p FOR TABLE t; CREATE PUBLICATION q FOR TABLE u")
	l.Fixture = FixtureOn(t, to.NewDB(t, LinkTables), others...)
	return l.Set("name = "+tfcli.Quote(l.Name), `publications = ["p"]`).Via(l.Publisher.Endpoint())
}

// Set rewrites the subscription with these arguments changed. One without a value is removed.
func (l *Link) Set(arguments ...string) *Link {
	l.T.Helper()
	l.Config("resource \"postgresql_subscription\" \"s\" {\n" + changeArguments(l.Arguments, arguments) + "}\n")
	return l
}

// changeArguments changes those that are held, and writes them all as the body of a block.
func changeArguments(held map[string]string, arguments []string) string {
	for _, argument := range arguments {
		name, value, given := strings.Cut(argument, " = ")
		held[name] = value
		if !given {
			delete(held, name)
		}
	}
	var body strings.Builder
	for _, name := range slices.Sorted(maps.Keys(held)) {
		assign := " = "
		if name == "timeouts" {
			assign = " "
		}
		body.WriteString("  " + name + assign + held[name] + "\n")
	}
	return body.String()
}

// Via has the subscription log in at the endpoint.
func (l *Link) Via(e pgtest.Endpoint) *Link {
	l.T.Helper()
	return l.Set("conninfo = "+tfcli.Quote(LinkConnInfo(e)), "password_wo = "+tfcli.Quote(e.Password))
}

// PublisherAt gives the provider an entry in publishers, with further provider arguments, and has the subscription use it.
func (l *Link) PublisherAt(e pgtest.Endpoint, arguments ...string) *Link {
	l.T.Helper()
	l.Provider(append(arguments, "publishers = { source = "+PublisherHCL(e)+" }")...)
	return l.Set(`publisher = "source"`)
}

// WithPublisher is PublisherAt for the publisher's superuser.
func (l *Link) WithPublisher(arguments ...string) *Link {
	l.T.Helper()
	return l.PublisherAt(l.Publisher.Endpoint(), arguments...)
}

// PublisherHCL writes an entry of publishers. It has a database only if the endpoint does.
func PublisherHCL(e pgtest.Endpoint) string {
	return fmt.Sprintf(`{ host = %q, port = %d, database = %q, username = %q, password = %s, sslmode = "disable" }`,
		e.Host, e.Port, e.Database, e.User, tfcli.Quote(e.Password))
}

// HoldBack keeps the subscriber from applying changes to a table, until release is called.
func (l *Link) HoldBack(table string) (release func()) {
	l.T.Helper()
	locker := l.DB.Conn()
	locker.Exec("BEGIN; LOCK " + table + " IN SHARE MODE")
	return func() { locker.Exec("COMMIT") }
}

// LinkConnInfo leaves out the password.
func LinkConnInfo(e pgtest.Endpoint) string {
	return fmt.Sprintf("host=%s port=%d dbname=%s user=%s sslmode=disable", e.Host, e.Port, e.Database, e.User)
}

// Replicator makes a role that can do no more on the publisher than a subscription needs.
func (l *Link) Replicator() pgtest.Endpoint {
	l.T.Helper()
	role := l.Publisher.NewRole("REPLICATION")
	l.Publisher.Exec("GRANT SELECT ON t, u TO " + role.User)
	return role
}

// Start applies the subscription, and waits for t's rows.
func (l *Link) Start(arguments ...string) *Link {
	l.T.Helper()
	l.Set(arguments...).Apply().Quiet()
	return l.Streams("t")
}

// Streams requires that each table comes to hold what the publisher's does, and then follows a new row too.
func (l *Link) Streams(tables ...string) *Link {
	l.T.Helper()
	for _, table := range tables {
		l.Matches(table).Publisher.Exec(fmt.Sprintf("INSERT INTO %[1]s SELECT max(id) + 1, 'later' FROM %[1]s", table))
		l.Matches(table)
	}
	return l
}

// Matches waits until the table holds what the publisher's does.
func (l *Link) Matches(table string) *Link {
	l.T.Helper()
	rows := "SELECT id, s FROM " + table + " ORDER BY id"
	l.DB.WaitFor(rows, l.Publisher.Strings(rows)...)
	return l
}

// Settled requires a plan with no change and no warning.
func (l *Link) Settled() *Link {
	l.T.Helper()
	l.Plan().Quiet().Empty()
	return l
}

// Catalog gives columns of the database's subscriptions.
func (l *Link) Catalog(columns string) string {
	l.T.Helper()
	return strings.Join(l.DB.Strings(LinkCatalog(columns)), "\n")
}

// LinkCatalog writes the query for columns of the database's subscriptions.
func LinkCatalog(columns string) string {
	return "SELECT " + columns + " FROM pg_subscription WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())"
}

// LinkSlots is the query for the names of the database's slots.
const LinkSlots = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"

// LeavesNothing requires that there is no subscription, and no slot on the publisher.
func (l *Link) LeavesNothing() {
	l.T.Helper()
	Equal(l.T, l.Catalog("subname"), "")
	l.Publisher.WaitFor(LinkSlots)
}

// SubscribeByHand creates the subscription with SQL.
func (l *Link) SubscribeByHand() *Link {
	l.T.Helper()
	Must(l.T, l.DB.TrySubscribe(l.Name, l.Publisher.Database, "p"))
	return l
}

// MakeSlot creates a slot on the publisher with SQL.
func (l *Link) MakeSlot() string {
	l.T.Helper()
	slot := pgtest.UniqueName("slot")
	l.Publisher.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", slot)
	return slot
}

// StopByHand disables the subscription with SQL, and waits until its slot is idle.
func (l *Link) StopByHand() {
	l.T.Helper()
	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + " DISABLE")
	l.Publisher.WaitFor(LinkSlots + " AND active")
}
