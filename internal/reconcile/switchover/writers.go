package switchover

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/catalog"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// leaderWriters chooses the transactions that may write to the leader's fenced tables.
func (s *snapshot) leaderWriters() stream.Writers { return s.writersOf(s.Leader()) }

func (s *snapshot) writersOf(end *ir.End) stream.Writers {
	var tables []*ir.Table
	for name := range s.Fenced(end) {
		tables = append(tables, end.Facts.Tables.Get(name))
	}
	return stream.Writers{In: s.databases[end.Side], Scope: catalog.WritersPastFence(s.desired.Stem(), tables), FollowPrepared: true}
}

// awaitWriters waits for the leader's writers that are open now. Once the leader is paused, later ones can write nothing.
// onlyLong is for the time before that: it waits only for long transactions, and for no longer than max_pause.
func (s *snapshot) awaitWriters(ctx context.Context, onlyLong bool) error {
	progress := stream.StartProgress(ctx, s.desired.Subscription, "waiting for the primary's write transactions")
	defer progress.Stop()
	writers := s.leaderWriters()
	how := stream.WriterWait{Hurry: true, Report: func(left []ir.Writer) {
		progress.Set("waiting for the primary's write transactions: " + describeWriters(left))
	}}
	if onlyLong {
		writers.Keep = func(open []ir.Writer) []ir.Writer { return switchovercheck.LongWriters(open, s.desired.MaxPause) }
		// While the leader takes writes, an application may prepare transactions without end.
		writers.FollowPrepared = false
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.desired.MaxPause)
		defer cancel()
	}
	left, err := writers.Await(ctx, how)
	if len(left) > 0 && (err == nil || ctx.Err() != nil) {
		return fmt.Errorf("%s. Let such a transaction end, or raise max_pause", describeWriters(left))
	}
	return err
}

func describeWriters(writers []ir.Writer) string {
	const mostNamed = 5
	var texts []string
	for _, writer := range writers[:min(len(writers), mostNamed)] {
		texts = append(texts, switchovercheck.DescribeWriter(writer))
	}
	return strings.Join(texts, "; ")
}
