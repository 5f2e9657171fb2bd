package comparison

import (
	"context"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// compareLive holds up no writer. It takes all its snapshots within moments of each other and only then reads them, so
// however large a table is, only the rows that changed in those moments can be undecided.
func (c *comparer) compareLive(ctx context.Context, pairs []*tablePair) (tallies []Tally, err error) {
	err = c.withSnapshots(ctx, pairs, func(s *snapshots) error {
		if err := s.chooseSamples(ctx); err != nil {
			return err
		}
		for _, m := range allMoments {
			if err := s.awaitOtherSide(ctx, m); err != nil {
				return err
			}
			if err := s.take(ctx, m); err != nil {
				return err
			}
		}
		for _, p := range pairs {
			p.wasDoubtful = s.doubtful
		}
		tallies, err = s.tally(ctx)
		return err
	})
	return tallies, err
}

// awaitOtherSide returns once the side of the moment shows every change that the other side's last snapshot holds.
func (s *snapshots) awaitOtherSide(ctx context.Context, m moment) error {
	if m == publisherBefore {
		return nil
	}
	if !m.onPublisher() && s.surveys {
		return s.catchUpBriefly(ctx)
	}
	if !m.onPublisher() {
		return s.catchUp(ctx)
	}
	// A commit is sent once it is on disk, which is a little before the publisher's own sessions see it.
	lasting, err := s.awaitWriters(ctx, s.pairs, func(writers []ir.Writer) []ir.Writer {
		return slices.DeleteFunc(writers, func(writer ir.Writer) bool { return writer.Maintains || writer.Idle })
	})
	if slices.ContainsFunc(lasting, func(writer ir.Writer) bool { return writer.MayAwaitStandby }) {
		s.doubtful = true
	}
	return err
}

// awaitWriters waits a moment, without taking a lock, for the publisher's transactions that are at work on the tables.
// keep may narrow those down. It gives the ones that go on.
func (c *comparer) awaitWriters(ctx context.Context, pairs []*tablePair, keep func([]ir.Writer) []ir.Writer) ([]ir.Writer, error) {
	var tables []*ir.Shape
	for _, p := range pairs {
		tables = append(tables, p.source)
	}
	writers := stream.Writers{In: c.publisher.Database, Scope: catalog.WritersOfTables(tables), Keep: keep}
	return writers.Await(ctx, stream.WriterWait{Patience: 250 * time.Millisecond, Hurry: true})
}
