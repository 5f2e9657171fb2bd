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
	switchoverPublisher = flag.String("switchover.publisher", "", "the bin directory of another PostgreSQL, for the publisher of those two tests")
)

// underWriters is a Pair whose application follows the primary.
type underWriters struct {
	*acctest.Pair
	application *pgtest.Application
}

func newPairFrom(t *testing.T, publisherBin string) *acctest.Pair {
	t.Helper()
	return acctest.PairBetween(t, pgtest.NewServer(t, pgtest.Options{BinDir: publisherBin}), pgtest.NewServer(t, pgtest.Options{}), pgtest.ApplicationTables)
}

func startWriters(p *acctest.Pair) underWriters {
	p.T.Helper()
	p.Apply().Quiet()
	application := pgtest.StartApplication([2]pgtest.Endpoint{p.Publisher.Endpoint(), p.DB.Endpoint()}, 4, 15*time.Millisecond)
	p.T.Cleanup(func() { _, _ = application.Stop() }) // holdsAcknowledged reports its failures.
	return underWriters{p, application}
}

func (w underWriters) writesOn(primary string) {
	w.T.Helper()
	acctest.Must(w.T, w.application.AwaitWriteOn(slices.Index([]string{onPublisher, onSubscriber}, primary)))
}

// holdsAcknowledged requires of both sides each acknowledged write once, and no other, and that they never overlapped.
func (w underWriters) holdsAcknowledged() (pauses []time.Duration) {
	w.T.Helper()
	writes, err := w.application.Stop()
	acctest.Must(w.T, err)
	pauses, err = pgtest.Pauses(writes)
	acctest.Must(w.T, err)
	var tokens []string
	for _, write := range writes {
		tokens = append(tokens, write.Token)
	}
	slices.Sort(tokens)
	for _, db := range []*pgtest.DB{w.Publisher, w.DB} {
		db.WaitFor(`SELECT token FROM journal ORDER BY token COLLATE "C"`, tokens...)
		db.WaitFor(`SELECT token FROM orders WHERE paid ORDER BY token COLLATE "C"`, tokens...)
	}
	const orders = "SELECT * FROM orders ORDER BY id"
	acctest.Equal(w.T, w.DB.Strings(orders), w.Publisher.Strings(orders))
	w.T.Logf("PostgreSQL %d to %d: %d acknowledged writes, %d changes of primary", w.Publisher.Server.Major(), w.DB.Server.Major(), len(writes), len(pauses))
	return pauses
}

func switchThereAndBack(p *acctest.Pair, times int) {
	w := startWriters(p)
	w.writesOn(onPublisher)
	for range times {
		for _, primary := range []string{onSubscriber, onPublisher} {
			w.Want(primary).Apply().Quiet()
			w.writesOn(primary)
		}
	}
	acctest.Equal(p.T, len(w.holdsAcknowledged()), 2*times)
}

func TestSwitchoverUnderWriters(t *testing.T) {
	t.Parallel()
	times := 2
	if *switchoverLong {
		times = 20
	}
	switchThereAndBack(newPairFrom(t, *switchoverPublisher), times)
}
