package pgtest

import (
	"fmt"
	"strings"
)

// TrySubscribe subscribes d, which has the tables, to publications of another server, and waits for the first copy.
// The subscription and its slot take the given name.
func (d *Database) TrySubscribe(name string, publisher *Database, publications ...string) error {
	quoted := make([]string, len(publications))
	for i, publication := range publications {
		quoted[i] = Ident(publication)
	}
	err := d.TryExec(fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION %s",
		Ident(name), Literal(publisher.Endpoint().ConnInfo()), strings.Join(quoted, ", ")))
	if err != nil {
		return err
	}
	return d.waitSynced(name, publisher)
}

func (d *Database) waitSynced(name string, publisher *Database) error {
	if err := d.TryWaitFor("SELECT srrelid::regclass, srsubstate FROM pg_subscription_rel WHERE srsubstate NOT IN ('s', 'r')"); err != nil {
		return fmt.Errorf("copying tables: %w", err)
	}
	return publisher.TryWaitFor(`SELECT state FROM pg_stat_replication JOIN pg_replication_slots ON pid = active_pid
		WHERE slot_name = `+Literal(name), "streaming")
}

// Subscriber is a database on a second server that follows a publisher.
type Subscriber struct {
	*DB
	// Subscription names both the subscription and its slot.
	Subscription string
	publisher    *DB
}

// Replica makes a database on the shared subscriber with the same tables as db, empty and not subscribed.
func (db *DB) Replica() *DB {
	db.t.Helper()
	replica := SharedSubscriber(db.t).NewDB(db.t)
	must(db.t, db.CopySchemaTo(replica.Database))
	return replica
}

// Subscribe makes a Replica and subscribes it. It returns once the tables are copied and changes are streaming.
func (db *DB) Subscribe(publications ...string) *Subscriber {
	db.t.Helper()
	return db.Replica().SubscribeTo(db, publications...)
}

// SubscribeTo is Subscribe for a database whose tables the test made itself.
func (db *DB) SubscribeTo(publisher *DB, publications ...string) *Subscriber {
	db.t.Helper()
	s := &Subscriber{DB: db, Subscription: UniqueName("sub"), publisher: publisher}
	must(db.t, db.TrySubscribe(s.Subscription, publisher.Database, publications...))
	return s
}

// Refresh takes in newly published tables and waits for their copy.
func (s *Subscriber) Refresh() {
	s.t.Helper()
	s.Exec("ALTER SUBSCRIPTION " + s.Subscription + " REFRESH PUBLICATION")
	must(s.t, s.waitSynced(s.Subscription, s.publisher.Database))
}

// Disable stops the subscription and waits until its slot is idle.
func (s *Subscriber) Disable() {
	s.t.Helper()
	s.Exec("ALTER SUBSCRIPTION " + s.Subscription + " DISABLE")
	s.publisher.WaitFor("SELECT active FROM pg_replication_slots WHERE slot_name = "+Literal(s.Subscription), "f")
}

// WaitSame waits until an ordered query gives here what it gives on the publisher now.
func (s *Subscriber) WaitSame(sql string) {
	s.t.Helper()
	s.WaitFor(sql, s.publisher.Strings(sql)...)
}
