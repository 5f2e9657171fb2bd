package walk

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// side is one of the two servers, as a message names it.
type side string

const (
	thePublisher  side = "publisher"
	theSubscriber side = "subscriber"
)

// servers are one walk's own, so that every error in the subscriber's log is about its subscription.
type servers struct {
	t                     *testing.T
	publisher, subscriber *pgtest.DB
	// onPublisher and onSubscriber are superusers' sessions. locker holds the lock that makes the subscriber lag.
	onPublisher, onSubscriber, locker *pgtest.Conn
	// reportHang fails the test, unless the provider is known to be wrong.
	reportHang func(format string, args ...any)
}

func (w *world) database(of side) *pgtest.DB {
	if of == thePublisher {
		return w.publisher
	}
	return w.subscriber
}

func (w *world) startServers() {
	w.publisher, w.subscriber = startServer(w.t, *publisherBin), startServer(w.t, *subscriberBin)
	w.links, w.upgraded = map[time.Duration]*pgtest.Relay{}, false
	w.connect(thePublisher)
	w.connect(theSubscriber)
	w.onPublisher.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN REPLICATION PASSWORD '%s'; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO %[1]s",
		replicator, replicatorPassword))
	w.onSubscriber.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN; GRANT CREATE ON DATABASE postgres TO %[1]s", applier))
	if w.subscriber.Server.UncheckedMajor() >= 16 {
		w.onSubscriber.Exec("GRANT pg_create_subscription TO " + applier)
	}
}

func (w *world) replaceServers() {
	w.subscriber.Server.Stop()
	w.publisher.Server.Stop()
	w.startServers()
}

func startServer(t *testing.T, bin string) *pgtest.DB {
	return pgtest.NewServer(t, pgtest.Options{
		BinDir: bin,
		// SCRAM costs more than the rest of a connection.
		HBA: []string{"host all " + pgtest.Superuser + " 127.0.0.1/32 trust"},
		Settings: map[string]string{
			"wal_retrieve_retry_interval": "200ms",
			"log_line_prefix":             "%m [%b] ",
			"shared_buffers":              "16MB",
			"max_connections":             "60",
			"max_prepared_transactions":   "10",
		},
	}).Database("postgres").For(t)
}

// connect opens the test's own sessions on a server.
func (w *world) connect(to side) {
	if to == thePublisher {
		w.onPublisher = w.publisher.Conn()
		w.writer.use(w.publisher.Conn())
	} else {
		w.onSubscriber, w.locker = w.subscriber.Conn(), w.subscriber.Conn()
	}
}

// interrupt runs something that cuts a server's connections. The application waits until it is resumed.
func (w *world) interrupt(of side, run func(*pgtest.Server) error) {
	w.writer.hold()
	acctest.Must(w.t, run(w.database(of).Server))
	w.connect(of)
}

func (w *world) crash(of side) { w.interrupt(of, (*pgtest.Server).Restart) }

// link gives the way from the subscriber to the publisher that has this delay.
func (w *world) link(roundTrip time.Duration) pgtest.Endpoint {
	if roundTrip == 0 {
		return w.publisher.Endpoint()
	}
	if w.links[roundTrip] == nil {
		w.links[roundTrip] = pgtest.NewRelay(w.t, w.publisher.Endpoint(), roundTrip)
	}
	return w.links[roundTrip].Endpoint
}

// majorIn gives the version of an installation, or zero for none.
func majorIn(t *testing.T, bin string) (major int) {
	if bin == "" {
		return 0
	}
	version, err := exec.Command(filepath.Join(bin, "pg_upgrade"), "--version").Output()
	acctest.Must(t, err)
	_, err = fmt.Sscanf(string(version), "pg_upgrade (PostgreSQL) %d", &major)
	acctest.Must(t, err)
	return major
}
