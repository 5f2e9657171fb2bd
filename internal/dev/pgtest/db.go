package pgtest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
)

// TB is what *testing.T and *rapid.T have in common.
type TB interface {
	Helper()
	Cleanup(func())
	Name() string
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

func must(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func startDefault() (*Server, error) { return Start(Options{}) }

var sharedServer, sharedPublisher, sharedSubscriber = sync.OnceValues(startDefault), sync.OnceValues(startDefault), sync.OnceValues(startDefault)

// Shared is the server that all tests of this process use. A test that crashes it, changes its settings or keeps a
// write transaction open for long (which holds up every new slot) takes its own from NewServer.
func Shared(t TB) *Server {
	t.Helper()
	return share(t, sharedServer)
}

// SharedPublisher is for the publishers of subscriptions that Terraform manages. A new slot waits for every open write
// transaction on its server, and the tests of locks keep those open on Shared for seconds.
func SharedPublisher(t TB) *Server {
	t.Helper()
	return share(t, sharedPublisher)
}

// SharedSubscriber is another shared server, since CREATE SUBSCRIPTION hangs within one cluster.
func SharedSubscriber(t TB) *Server {
	t.Helper()
	return share(t, sharedSubscriber)
}

// share gives the test a handle of its own, by which the server knows who asks for its version.
func share(t TB, start func() (*Server, error)) *Server {
	t.Helper()
	SkipInUnitSuite(t)
	s, err := start()
	must(t, err)
	handle := *s
	handle.test = t
	return &handle
}

// NewServer starts a server for one test.
func NewServer(t TB, options Options) *Server {
	t.Helper()
	SkipInUnitSuite(t)
	s, err := Start(options)
	must(t, err)
	t.Cleanup(s.Stop)
	must(t, s.skipOIDs())
	if options.BinDir == "" {
		s.test = t
	}
	return s
}

var serversStarted atomic.Int64

// skipOIDs gives the server other OIDs than the servers that run beside it. All are copies with one system identifier, and a
// first copy names its slot by that and two OIDs. So two subscribers of one publisher would drop each other's slots.
func (s *Server) skipOIDs() error {
	const turns, oidsApart = 32, 50
	count := serversStarted.Add(1) % turns * oidsApart
	return s.Database("postgres").TryExec(fmt.Sprintf("BEGIN READ WRITE; SELECT count(lo_create(0)) FROM generate_series(1, %d); ROLLBACK", count))
}

// DB is a database that belongs to one test. Each call makes its own connection, so goroutines may share it.
type DB struct {
	*Database
	t TB
}

// NewDB makes a database on the shared server and runs the setup in it.
func NewDB(t TB, setup ...string) *DB {
	t.Helper()
	return Shared(t).NewDB(t, setup...)
}

// NewDB makes a database on this server and runs the setup in it.
func (s *Server) NewDB(t TB, setup ...string) *DB {
	t.Helper()
	d, err := s.CreateDatabase(UniqueName("db"), setup...)
	must(t, err)
	t.Cleanup(func() {
		if s.daemon != nil {
			must(t, d.Drop())
		}
	})
	return d.For(t)
}

// For gives a view of the database whose failures go to t, as a subtest or a property needs.
func (d *Database) For(t TB) *DB { return &DB{Database: d, t: t} }

// Exec runs SQL as the superuser.
func (db *DB) Exec(sql string, args ...any) {
	db.t.Helper()
	must(db.t, inSQL(sql, db.TryExec(sql, args...)))
}

// Strings gives a query's rows as [Endpoint.TryStrings] does.
func (db *DB) Strings(sql string, args ...any) []string {
	db.t.Helper()
	rows, err := db.TryStrings(sql, args...)
	must(db.t, inSQL(sql, err))
	return rows
}

// Value gives the only row of a query. Booleans are "t" and "f".
func (db *DB) Value(sql string, args ...any) string {
	db.t.Helper()
	return onlyRow(db.t, sql, db.Strings(sql, args...))
}

// WaitFor waits until a query gives exactly these rows.
func (db *DB) WaitFor(sql string, want ...string) {
	db.t.Helper()
	must(db.t, inSQL(sql, db.TryWaitFor(sql, want...)))
}

// TryWaitFor waits until a query gives exactly these rows.
func (d *Database) TryWaitFor(sql string, want ...string) error {
	return Wait(func() error {
		got, err := d.TryStrings(sql)
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("got %d rows, want %d:\n got %.2000s\nwant %.2000s", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
		}
		return err
	})
}

// Dump is [Database.TryDump].
func (db *DB) Dump() string {
	db.t.Helper()
	dump, err := db.TryDump()
	must(db.t, err)
	return dump
}

// NewRole makes a login role with attributes such as "REPLICATION", and gives its way into this database.
func (db *DB) NewRole(attributes string) Endpoint {
	db.t.Helper()
	e := db.Endpoint()
	e.User = UniqueName("role")
	e.Password = UniqueName("pgtest-role-secret")
	db.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD %s %s", e.User, Literal(e.Password), attributes))
	return e
}

// Standby starts a hot standby of the whole server, and gives this database on it.
func (db *DB) Standby() *DB {
	db.t.Helper()
	standby, err := db.Server.StartStandby()
	must(db.t, err)
	db.t.Cleanup(standby.Stop)
	standby.test = db.Server.test
	return standby.Database(db.Name).For(db.t)
}

// Conn is a session that stays open, to hold a lock or a transaction, or to run many statements quickly.
type Conn struct {
	// PID is the backend's process id.
	PID int
	Raw *pgx.Conn
	t   TB
}

// Conn opens a superuser's session that lasts until Close or the end of the test.
func (db *DB) Conn() *Conn {
	db.t.Helper()
	raw, err := db.local().Connect(context.Background())
	must(db.t, err)
	c := &Conn{PID: int(raw.PgConn().PID()), Raw: raw, t: db.t}
	db.t.Cleanup(c.Close)
	return c
}

// Close ends the session, and so rolls back its transaction.
func (c *Conn) Close() { c.Raw.Close(context.Background()) }

// TryExec runs SQL.
func (c *Conn) TryExec(sql string, args ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err := c.Raw.Exec(ctx, sql, args...)
	return err
}

// Exec runs SQL that must succeed.
func (c *Conn) Exec(sql string, args ...any) {
	c.t.Helper()
	must(c.t, inSQL(sql, c.TryExec(sql, args...)))
}

// Strings gives a query's rows as [Endpoint.TryStrings] does.
func (c *Conn) Strings(sql string, args ...any) []string {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	rows, err := queryStrings(ctx, c.Raw, sql, args)
	must(c.t, inSQL(sql, err))
	return rows
}

// Value gives the only row of a query.
func (c *Conn) Value(sql string, args ...any) string {
	c.t.Helper()
	return onlyRow(c.t, sql, c.Strings(sql, args...))
}

func onlyRow(t TB, sql string, rows []string) string {
	t.Helper()
	if len(rows) != 1 {
		t.Fatalf("got %d rows, want one: %q\n%s", len(rows), rows, sql)
	}
	return rows[0]
}

func inSQL(sql string, err error) error {
	if err != nil {
		return fmt.Errorf("%w\n%.2000s", err, sql)
	}
	return nil
}

// NewServerWithoutDecoding has the highest wal_level that allows no logical slot, and gives that level.
func NewServerWithoutDecoding(t TB) (*Server, string) {
	t.Helper()
	settings := map[string]string{"wal_level": "replica"}
	if Shared(t).AtLeast(19) {
		settings = map[string]string{"wal_level": "minimal", "max_wal_senders": "0"}
	}
	return NewServer(t, Options{Settings: settings}), settings["wal_level"]
}

// OldStringLiterals is the value of standard_conforming_strings that makes a backslash special, where the server still has one.
func (s *Server) OldStringLiterals() string {
	if s.AtLeast(19) {
		return "on"
	}
	return "off"
}
