package acceptance

import (
	"flag"
	"slices"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

var (
	switchoverLong      = flag.Bool("switchover.long", false, "switch there and back 20 times, and try every fault at every step")
	switchoverOrdinary  = flag.Bool("switchover.ordinary", false, "meet the faults as a role that is no superuser")
	switchoverPublisher = flag.String("switchover.publisher", "", "the bin directory of another PostgreSQL, for the publisher of those two tests")
)

func newPairFrom(t *testing.T, publisherBin string) *acctest.Pair {
	t.Helper()
	return acctest.PairBetween(t, pgtest.NewServer(t, pgtest.Options{BinDir: publisherBin}), pgtest.NewServer(t, pgtest.Options{}), pgtest.ApplicationTables)
}

// followers is an application that follows the primary between two databases.
type followers struct {
	t                     *testing.T
	publisher, subscriber *pgtest.DB
	application           *pgtest.Application
}

func follow(t *testing.T, publisher, subscriber *pgtest.DB) followers {
	return followWith(t, publisher, subscriber, pgtest.StartApplication([2]pgtest.Endpoint{publisher.Endpoint(), subscriber.Endpoint()}, 4, 25*time.Millisecond))
}

// followThroughCrashes is follow for servers that crash.
func followThroughCrashes(t *testing.T, publisher, subscriber *pgtest.DB) followers {
	return followWith(t, publisher, subscriber, pgtest.StartDurableApplication([2]pgtest.Endpoint{publisher.Endpoint(), subscriber.Endpoint()}, 4, 25*time.Millisecond))
}

func followWith(t *testing.T, publisher, subscriber *pgtest.DB, application *pgtest.Application) followers {
	t.Cleanup(func() { _, _ = application.Stop() }) // holdsAcknowledged reports its failures.
	return followers{t, publisher, subscriber, application}
}

func (w followers) writesOn(primary string) {
	w.t.Helper()
	acctest.Must(w.t, w.application.AwaitWriteOn(slices.Index([]string{onPublisher, onSubscriber}, primary)))
}

// holdsAcknowledged requires of both sides each acknowledged write once, and no other, and that they never overlapped.
func (w followers) holdsAcknowledged() (pauses []time.Duration) {
	w.t.Helper()
	writes, err := w.application.Stop()
	acctest.Must(w.t, err)
	pauses, err = pgtest.Pauses(writes)
	acctest.Must(w.t, err)
	var tokens []string
	for _, write := range writes {
		tokens = append(tokens, write.Token)
	}
	// A commit that a crash left unanswered counts if either side has it.
	for _, db := range []*pgtest.DB{w.publisher, w.subscriber} {
		tokens = append(tokens, db.Strings("SELECT token FROM orders WHERE token = ANY ($1)", w.application.Doubtful())...)
	}
	slices.Sort(tokens)
	tokens = slices.Compact(tokens)
	for _, db := range []*pgtest.DB{w.publisher, w.subscriber} {
		db.WaitFor(`SELECT token FROM journal ORDER BY token COLLATE "C"`, tokens...)
		db.WaitFor(`SELECT token FROM orders WHERE paid ORDER BY token COLLATE "C"`, tokens...)
	}
	const orders = "SELECT * FROM orders ORDER BY id"
	acctest.Equal(w.t, w.subscriber.Strings(orders), w.publisher.Strings(orders))
	w.t.Logf("PostgreSQL %d to %d: %d acknowledged writes, %d changes of primary", w.publisher.Server.UncheckedMajor(), w.subscriber.Server.UncheckedMajor(), len(writes), len(pauses))
	return pauses
}

func switchThereAndBack(p *acctest.Pair, times int) {
	p.Apply().Quiet()
	w := follow(p.T, p.Publisher, p.DB)
	w.writesOn(onPublisher)
	for range times {
		for _, primary := range []string{onSubscriber, onPublisher} {
			p.Want(primary).Apply().Quiet()
			w.writesOn(primary)
		}
	}
	acctest.Equal(p.T, len(w.holdsAcknowledged()), 2*times)
}

func TestSwitchoverUnderWriters(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	times := 2
	if *switchoverLong {
		times = 20
	}
	switchThereAndBack(newPairFrom(t, *switchoverPublisher), times)
}
