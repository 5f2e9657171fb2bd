package comparison

import (
	"context"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// compareLive holds up no writer. It takes all its snapshots within moments of each other and only then reads them, so
// however large a table is, only the rows that changed in those moments can be undecided.
func (l *link) compareLive(ctx context.Context, pairs []*pair) (tallies []Tally, err error) {
	err = l.withSnapshots(ctx, pairs, func(s *snapshots) error {
		for _, m := range allMoments {
			if err := s.awaitTurn(ctx, m); err != nil {
				return err
			}
			if err := s.take(ctx, m); err != nil {
				return err
			}
		}
		tallies, err = s.tally(ctx)
		return err
	})
	return tallies, err
}

// awaitTurn returns once the moment's side shows all that the other side did at the moment before.
func (s *snapshots) awaitTurn(ctx context.Context, m moment) error {
	if m == publisherBefore {
		return nil
	}
	if !m.onPublisher() {
		return s.catchUp(ctx)
	}
	// A commit is sent once it is on disk, which is a little before the publisher's own sessions see it.
	lasting, err := s.awaitHolders(ctx, s.pairs, func(h catalog.LockHolder) bool { return h.Writes && !h.Idle })
	if slices.ContainsFunc(lasting, func(h catalog.LockHolder) bool { return h.MayAwaitStandby }) {
		s.doubtful = true
	}
	return err
}

// holderPatience is how long the transactions that are at work on a table get to end.
const holderPatience = 250 * time.Millisecond

// awaitHolders waits, without taking a lock, for the chosen transactions on the publisher. It gives those that go on.
func (l *link) awaitHolders(ctx context.Context, pairs []*pair, chosen func(catalog.LockHolder) bool) (lasting []catalog.LockHolder, err error) {
	var tables []*ir.Shape
	for _, p := range pairs {
		tables = append(tables, p.source)
	}
	var deadline time.Time
	err = pollClosely(ctx, func() (bool, error) {
		var now []catalog.LockHolder
		err := l.publisher.read(ctx, func(ir.Major) []pg.Statement { return []pg.Statement{catalog.ReadLockHolders(tables, &now)} })
		if err != nil {
			return false, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(holderPatience)
			lasting = now
		}
		awaited := map[string]bool{}
		for _, holder := range lasting {
			awaited[holder.Transaction] = true
		}
		lasting = slices.DeleteFunc(now, func(h catalog.LockHolder) bool { return !awaited[h.Transaction] || !chosen(h) })
		return len(lasting) == 0 || time.Now().After(deadline), nil
	})
	return lasting, err
}
