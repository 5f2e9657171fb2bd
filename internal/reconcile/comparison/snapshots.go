package comparison

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// snapshots is a transaction on each side, whose cursors keep some tables as they were at several moments.
type snapshots struct {
	*comparer
	onPublisher, onSubscriber *pg.Tx
	pairs                     []*tablePair
	paused, doubtful          bool
}

// One side is idle while the other hashes, and the comparison's own timeout bounds both. Lock waits are short, so that
// the application is never the one that the server picks to end a deadlock.
const scanSettings = `SELECT set_config('cursor_tuple_fraction', '1', true),
  set_config('statement_timeout', '0', true), set_config('idle_in_transaction_session_timeout', $1, true),
  set_config('lock_timeout', ` + briefWait + `::text, true)`

// briefWait is a third of deadlock_timeout, in milliseconds.
const briefWait = `GREATEST(1, extract(epoch FROM current_setting('deadlock_timeout')::interval) * 1000 / 3)::int`

// withSnapshots calls work with a transaction on each side. It begins both anew, and calls work again, if a table was locked.
func (c *comparer) withSnapshots(ctx context.Context, pairs []*tablePair, work func(*snapshots) error) error {
	longestIdle := 24 * time.Hour
	if deadline, has := ctx.Deadline(); has {
		longestIdle = min(longestIdle, time.Until(deadline).Abs()+time.Second)
	}
	settings := pg.Statement{SQL: scanSettings, Args: []pg.Arg{pg.Int(int(longestIdle.Milliseconds()))}}
	return c.publisher.scanner.RolledBackTx(ctx, func(onPublisher *pg.Tx) error {
		if err := onPublisher.Run(ctx, settings); err != nil {
			return c.publisher.WithTitle(err)
		}
		// The subscriber's transaction must not see work's error: it would be retried alone, with the publisher's cursors still open.
		var workErr error
		err := c.subscriber.scanner.RolledBackTx(ctx, func(onSubscriber *pg.Tx) error {
			if err := onSubscriber.Run(ctx, settings); err != nil {
				return err
			}
			workErr = work(&snapshots{comparer: c, onPublisher: onPublisher, onSubscriber: onSubscriber, pairs: pairs})
			return nil
		})
		return cmp.Or(workErr, c.subscriber.WithTitle(err))
	})
}

func (s *snapshots) method(table int) method {
	return method{keyed: s.pairs[table].keyed(), paused: s.paused, doubtful: s.doubtful}
}

// scanKind is what a cursor gives of a table.
type scanKind string

const (
	versionScan scanKind = "versions"
	bucketScan  scanKind = "buckets"
	keyScan     scanKind = "keys"
	drawScan    scanKind = "drawn"
	countScan   scanKind = "counts"
)

func (c *comparer) sideAt(m moment) *side {
	if m.onPublisher() {
		return c.publisher
	}
	return c.subscriber
}

func (s *snapshots) cursor(kind scanKind, table int, m moment) pg.Cursor {
	on, name := s.sideAt(m), s.pairs[table].result.Table
	return pg.Cursor{Name: sqlgen.Ident(ir.Name(fmt.Sprintf("%s_%d_%d", kind, table, m))), Table: name, Owners: on.codeOwners[name]}
}

// take opens the cursors of one moment. The first moment is the publisher's, so that its locks keep back a TRUNCATE
// there. A TRUNCATE that reached the subscriber would wait for the cursors, and hold up the worker.
func (s *snapshots) take(ctx context.Context, m moment) error {
	return s.declare(ctx, m, func(table int) map[scanKind]string { return s.queriesAt(table, m) })
}

// declare opens a cursor for each of the queries of each table, on the side of the moment.
func (s *snapshots) declare(ctx context.Context, m moment, queriesOf func(table int) map[scanKind]string) error {
	on, tx := s.subscriber, s.onSubscriber
	if m.onPublisher() {
		on, tx = s.publisher, s.onPublisher
	}
	var statements []pg.Statement
	for table, p := range s.pairs {
		queries := queriesOf(table)
		for _, kind := range slices.Sorted(maps.Keys(queries)) {
			declaration, err := s.cursor(kind, table, m).Declare(queries[kind])
			if err != nil {
				return s.readFailure(ctx, on, fmt.Errorf("reading %s: %w", p.result.Table, err))
			}
			statements = append(statements, declaration...)
		}
	}
	return s.readFailure(ctx, on, tx.Run(ctx, statements...))
}

func (s *snapshots) queriesAt(table int, m moment) map[scanKind]string {
	scan := s.pairs[table].scanAt(m)
	queries := map[scanKind]string{keyScan: sqlgen.Keys(scan)}
	if slices.Contains(present, m) {
		queries[bucketScan] = sqlgen.Buckets(scan)
	}
	if slices.Contains(s.method(table).restMoments(), m) {
		queries[versionScan], queries[bucketScan] = sqlgen.TableVersions(scan), sqlgen.BucketVersions(scan)
	}
	return queries
}

// scripts is statements for both sides.
type scripts struct {
	publisher, subscriber script
}

// script is the statements for one side, and the first refusal of a fetch among them.
type script struct {
	statements []pg.Statement
	refusal    error
}

func (both *scripts) at(m moment) *script {
	if m.onPublisher() {
		return &both.publisher
	}
	return &both.subscriber
}

func (s *script) add(statement pg.Statement) { s.statements = append(s.statements, statement) }

func (s *script) fetch(cursor pg.Cursor, limit int, into *[]ir.Group) {
	s.statements = append(s.statements, catalog.FetchGroups(cursor, limit, into, func(refusal *pg.Error) {
		s.refusal = cmp.Or(s.refusal, withoutValues(cursor.Table, refusal))
	}))
}

// withoutValues keeps a row's values, which the server's complaint of bad data quotes, out of the message.
func withoutValues(table ir.TableName, refusal *pg.Error) error {
	if !strings.HasPrefix(refusal.State, "22") {
		return fmt.Errorf("reading %s: %w", table, refusal)
	}
	return fmt.Errorf("%w. The server's log names it. Correct the row, or leave the table out of tables", &badValueError{table, refusal.State})
}

// badValueError is a row that a query cannot convert or filter.
type badValueError struct {
	table ir.TableName
	state string
}

func (e *badValueError) Error() string {
	return fmt.Sprintf("a row of %s has a value that the other side's type or encoding cannot take, or on which a row filter fails (SQLSTATE %s)", e.table, e.state)
}

func (s *script) run(ctx context.Context, tx *pg.Tx) error {
	err := tx.Run(ctx, s.statements...)
	return cmp.Or(err, s.refusal)
}

// run has both servers work at once.
func (s *snapshots) run(ctx context.Context, both *scripts) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.readFailure(ctx, s.publisher, both.publisher.run(ctx, s.onPublisher)) })
	group.Go(func() error { return s.readFailure(ctx, s.subscriber, both.subscriber.run(ctx, s.onSubscriber)) })
	return group.Wait()
}
