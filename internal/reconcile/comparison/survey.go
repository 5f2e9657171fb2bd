package comparison

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Survey asks which tables differ between the two ends of a stream that has just caught up. Unlike Compare, it never
// holds up a writer, stops counting once a table is known to differ, and goes on past a table that it cannot read.
type Survey struct {
	Stream *stream.Stream
	// Sender is the side that the stream runs from. The results call it the publisher, whichever it is.
	Sender ir.Side
	// Skips picks the stream's tables that are not to be compared.
	Skips func(ir.TableName) bool
	// Unstreamed holds further tables, which both sides have and the stream does not carry.
	Unstreamed []ir.TableName
	// Quick samples the large tables, and ends after quickTime.
	Quick bool
}

const (
	quickTime = 27 * time.Second
	// lockPatience is how long the survey goes on trying the tables that were locked, once it has done all others.
	lockPatience  = 10 * time.Second
	lockedRetries = 250 * time.Millisecond
	// mostTries is how often a batch is begun if the stream falls behind for longer than mostBehind.
	mostTries  = 3
	mostBehind = 10 * time.Second
)

// Run gives a result for each table, in order of name.
func (s Survey) Run(ctx context.Context) ([]*Result, error) {
	start := time.Now()
	progress := stream.StartProgress(ctx, s.Stream.Subscription.Name, "reading the catalogs")
	defer progress.Stop()
	c := &comparer{
		Request: Request{Subscription: s.Stream.Subscription.Name}, stream: s.Stream, progress: progress, surveys: true,
		publisher: newSide("the "+string(s.Sender), s.Stream.Publisher), subscriber: newSide("the "+string(s.Sender.Other()), s.Stream.Subscriber),
	}
	defer c.close()
	results, pairs, err := s.pairTables(ctx, c)
	if err != nil {
		return nil, err
	}
	if !s.Quick {
		return results, c.survey(ctx, batches(pairs))
	}
	limited, cancel := context.WithDeadline(ctx, start.Add(quickTime))
	defer cancel()
	err = c.survey(limited, c.quickBatches(pairs))
	if ctx.Err() == nil && limited.Err() != nil {
		return results, nil
	}
	return results, err
}

// pairTables marks each result as not reached, until its table has been compared.
func (s Survey) pairTables(ctx context.Context, c *comparer) (results []*Result, pairs []*tablePair, err error) {
	if c.status, err = c.subscriber.ReadStatus(ctx, c.Subscription); err != nil {
		return nil, nil, err
	}
	sent, err := c.readCatalogs(ctx, s.Unstreamed)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range ir.SortedTables(c.publisher.shapes) {
		source, target := c.publisher.shapes[name], c.subscriber.shapes[name]
		columns, filters := source.Columns(), []ir.Expression(nil)
		switch streamed := sent.Sources[name]; {
		case target == nil, streamed != nil && s.Skips(name):
			continue
		case streamed != nil:
			columns, filters = sent.Tables[name], streamed.Filters
		}
		result := &Result{Table: name, Skipped: NotCompared}
		results = append(results, result)
		if result.WhySkipped = cmp.Or(c.publisher.whyUnreadable(name), c.subscriber.whyUnreadable(name)); result.WhySkipped != "" {
			continue
		}
		// A column that one side lacks is a difference of the schemas, and not of the rows.
		p, err := c.newPair(result, columns.Among(target.Columns()), filters)
		if err != nil {
			return nil, nil, err
		}
		result.WhySkipped = "time ran out"
		pairs = append(pairs, p)
	}
	return results, pairs, nil
}

func (s *side) whyUnreadable(table ir.TableName) string {
	switch access := s.access[s.shapes[table].OID]; {
	case !access.UsesSchema || !access.Selects:
		return fmt.Sprintf("on %s, role %s may not read it", s.Title, s.server.Role)
	case access.RowsFiltered:
		return fmt.Sprintf("on %s, row security applies to role %s", s.Title, s.server.Role)
	}
	return ""
}

// survey compares the batches, and then once more the small tables that had undecided rows, and those that were locked.
func (c *comparer) survey(ctx context.Context, all [][]*tablePair) error {
	if err := c.surveyEach(ctx, all); err != nil {
		return err
	}
	pairs := slices.Concat(all...)
	undecided := slices.DeleteFunc(slices.Clone(pairs), func(p *tablePair) bool {
		return p.result.Status() != Undecided || len(p.result.Inexact) > 0 || p.bytes > batchBytes
	})
	if err := c.surveyEach(ctx, batches(undecided)); err != nil {
		return err
	}
	if err := c.surveyDoubtful(ctx, pairs); err != nil {
		return err
	}
	if err := c.confirmShortfalls(ctx, undecided); err != nil {
		return err
	}
	for start := time.Now(); ; {
		pairs = slices.DeleteFunc(pairs, func(p *tablePair) bool { return !p.wasLocked })
		if len(pairs) == 0 || time.Since(start) > lockPatience {
			return nil
		}
		if err := pg.Sleep(ctx, lockedRetries); err != nil {
			return err
		}
		if err := c.surveyEach(ctx, batches(pairs)); err != nil {
			return err
		}
	}
}

// surveyDoubtful looks at each doubtful table alone, since the writers of one table cast doubt on its whole batch.
func (c *comparer) surveyDoubtful(ctx context.Context, pairs []*tablePair) error {
	isDoubtful := func(p *tablePair) bool { return p.wasDoubtful && p.result.Status() == Undecided }
	for _, p := range pairs {
		if !isDoubtful(p) {
			continue
		}
		if err := c.surveyEach(ctx, [][]*tablePair{{p}}); err != nil {
			return err
		}
		if isDoubtful(p) {
			p.result.Skipped = NotCompared
			p.result.WhySkipped = "on " + c.publisher.Title + ", a transaction on it may have been waiting for a synchronous standby, which a role with pg_read_all_stats can rule out"
		}
	}
	return nil
}

// confirmShortfalls finds the missing rows that never rest, such as a counter's, without pausing their writers. Rows that
// come and go leave the subscriber short now and then, and a row that it lacks does so at every look.
func (c *comparer) confirmShortfalls(ctx context.Context, pairs []*tablePair) error {
	const looks, mostRows = 20, 50_000
	isExplained := func(p *tablePair) bool {
		return p.result.Status() != Undecided || p.result.shortfall == 0 || p.result.PublisherRows > mostRows
	}
	short := slices.DeleteFunc(slices.Clone(pairs), isExplained)
	for range looks {
		// A table that this look cannot read has then shown no shortfall.
		for _, p := range short {
			p.result.shortfall = 0
		}
		if err := c.surveyEach(ctx, batches(short)); err != nil {
			return err
		}
		short = slices.DeleteFunc(short, isExplained)
	}
	for _, p := range short {
		p.result.Missing, p.result.Partial = p.result.shortfall, true
	}
	return nil
}

// surveyEach halves a batch that cannot be read, until it has found the tables that are at fault.
func (c *comparer) surveyEach(ctx context.Context, all [][]*tablePair) error {
	for _, batch := range all {
		err := c.surveyBatch(ctx, batch)
		for try := 1; errors.Is(err, errFallsBehind) && try < mostTries; try++ {
			if err = c.catchUp(ctx); err == nil {
				err = c.surveyBatch(ctx, batch)
			}
		}
		unreadable, isUnreadable := errors.AsType[*unreadableError](err)
		switch {
		case errors.Is(err, errFallsBehind):
			for _, p := range batch {
				p.result.WhySkipped = err.Error()
			}
			err = c.catchUp(ctx)
		case isUnreadable && len(batch) == 1:
			batch[0].result.WhySkipped, batch[0].wasLocked = unreadable.reason, unreadable.locked
			continue
		case isUnreadable:
			err = c.surveyEach(ctx, [][]*tablePair{batch[:len(batch)/2], batch[len(batch)/2:]})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *comparer) surveyBatch(ctx context.Context, batch []*tablePair) error {
	if err := c.drawKeys(ctx, batch); err != nil {
		return err
	}
	compare := c.compareLive
	if batch[0].coverage == byEstimate {
		compare = c.compareEstimates
	}
	tallies, err := compare(ctx, batch)
	if err != nil {
		return err
	}
	for i, p := range batch {
		p.result.Tally, p.result.Skipped, p.wasLocked = tallies[i], NotCompared, false
		if p.coverage != byEstimate {
			if err := c.compareAgainIfInexact(ctx, p); err != nil {
				return err
			}
		}
		p.result.Skipped = ""
	}
	return nil
}

var errFallsBehind = errors.New("the stream kept falling behind")

// catchUpBriefly gives up soon, since the open snapshots keep dead rows. Those slow down a worker that scans a keyless table
// for each change, so that it could fall ever further behind.
func (s *snapshots) catchUpBriefly(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, mostBehind)
	defer cancel()
	err := s.catchUp(limited)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return errFallsBehind
	}
	return err
}

// unreadableError is a server's refusal to read a table. It wraps no error, which keeps pg from retrying a lock by itself.
type unreadableError struct {
	reason string
	locked bool
}

func (e *unreadableError) Error() string { return e.reason }

// readFailure gives the error of a query of users' tables, which is an unreadableError if a survey can go on past it.
func (c *comparer) readFailure(ctx context.Context, on *side, err error) error {
	switch {
	case err == nil || !c.surveys || ctx.Err() != nil || errors.Is(err, pg.ErrConnectionLost):
		return on.WithTitle(err)
	case pg.State(err) == pgerrcode.LockNotAvailable:
		return &unreadableError{reason: "on " + on.Title + ", another session kept it locked", locked: true}
	}
	reason := err.Error()
	if refusal, refused := errors.AsType[*pg.Error](err); refused {
		reason = refusal.Message
	} else if value, isBad := errors.AsType[*badValueError](err); isBad {
		reason = value.Error()
	}
	return &unreadableError{reason: "on " + on.Title + ", " + reason}
}
