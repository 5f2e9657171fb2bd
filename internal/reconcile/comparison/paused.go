package comparison

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// pauseError says why a table's writers could not be paused.
type pauseError struct {
	reason string
	// worthRetrying is set if another try may do better.
	worthRetrying bool
}

func (e *pauseError) Error() string { return e.reason }

const pauseTries = 3

// comparePaused leaves no row undecided. It holds up the table's writers until both sides have a snapshot of the same
// point, and hashes after they have gone on. It fails with a pauseError if it cannot.
func (c *comparer) comparePaused(ctx context.Context, p *tablePair) (Tally, error) {
	switch {
	case c.MaxPause == 0:
		return Tally{}, &pauseError{reason: "max_pause is zero; raise it, or compare at a quieter time"}
	case c.publisher.server.Standby:
		return Tally{}, &pauseError{reason: "the publisher is a standby; compare at a quieter time"}
	}
	locker := c.publisher.WithExtraConnection()
	defer locker.Cluster.Close()
	for try := 1; ; try++ {
		tally, err := c.tryPaused(ctx, locker, p)
		failure, pauseFailed := errors.AsType[*pauseError](err)
		if !pauseFailed || !failure.worthRetrying || try == pauseTries {
			return tally, err
		}
		// The writers that queued for the lock get time to finish.
		if err := pg.Sleep(ctx, c.MaxPause/2); err != nil {
			return Tally{}, err
		}
	}
}

func (c *comparer) tryPaused(ctx context.Context, locker stream.Database, p *tablePair) (tally Tally, err error) {
	// A request for the lock would wait for a vacuum or a long transaction, and the application's writers would queue behind it.
	lasting, err := c.awaitWriters(ctx, []*tablePair{p}, nil)
	if err != nil {
		return Tally{}, err
	}
	if len(lasting) > 0 {
		return Tally{}, &pauseError{reason: describeWriter(lasting[0]) + " holds a lock on the table; compare again once it has ended", worthRetrying: true}
	}
	if err := c.catchUp(ctx); err != nil {
		return Tally{}, err
	}
	err = c.withSnapshots(ctx, []*tablePair{p}, func(s *snapshots) error {
		s.paused = true
		if err := s.takePaused(ctx, locker); err != nil {
			return err
		}
		tallies, err := s.tally(ctx)
		if err == nil {
			tally = tallies[0]
		}
		return err
	})
	return tally, err
}

func describeWriter(writer ir.Writer) string {
	switch {
	case writer.Prepared:
		return "a prepared transaction"
	case !writer.Maintains:
		return fmt.Sprintf("a long transaction (pid %d)", writer.PID)
	}
	return fmt.Sprintf("a vacuum or other maintenance (pid %d)", writer.PID)
}

// The server itself bounds the wait for the lock and the time for which it is held, so the bound holds even if
// Terraform is suspended or cut off.
const boundPause = `SELECT set_config('statement_timeout', LEAST($1::int, ` + briefWait + `)::text, true), set_config('lock_timeout', '0', true),
  set_config('idle_in_transaction_session_timeout', $2, true)`

func (s *snapshots) takePaused(ctx context.Context, locker stream.Database) error {
	p := s.pairs[0]
	s.begin(ctx, "pausing the writes to %s", p.result.Table)
	lockWait := max(s.MaxPause/3, time.Millisecond)
	hold := max(s.MaxPause-lockWait, time.Millisecond)
	bound := pg.Statement{SQL: boundPause, Args: []pg.Arg{pg.Int(int(lockWait.Milliseconds())), pg.Int(int(hold.Milliseconds()))}}
	return locker.RolledBackTx(ctx, func(tx *pg.Tx) error {
		err := tx.Run(ctx, bound, pg.Statement{SQL: sqlgen.PauseWrites(p.publisher), OnlyLocks: true})
		if err != nil {
			return s.asPauseError(ctx, err)
		}
		holding, cancel := context.WithTimeout(ctx, hold)
		defer cancel()
		if err := s.takeBoth(holding); err != nil {
			return s.asPauseError(ctx, err)
		}
		// This fails if the server has ended the session, and so let the writers go before both snapshots were taken.
		return s.asPauseError(ctx, tx.Run(ctx, pg.Statement{SQL: "ROLLBACK"}))
	})
}

func (s *snapshots) takeBoth(ctx context.Context) error {
	if err := s.take(ctx, publisherNow); err != nil {
		return err
	}
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	return s.take(ctx, subscriberNow)
}

// asPauseError turns a lack of rights or of time into a pauseError, which also keeps pg from retrying the lock by itself.
func (s *snapshots) asPauseError(ctx context.Context, err error) error {
	state := pg.State(err)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case state == pgerrcode.InsufficientPrivilege:
		return &pauseError{reason: fmt.Sprintf("role %s may not lock the table on the publisher; grant it UPDATE or, from PostgreSQL 17, MAINTAIN",
			s.publisher.server.Role)}
	case state == pgerrcode.QueryCanceled || state == pgerrcode.LockNotAvailable || state == pgerrcode.DeadlockDetected:
		return &pauseError{reason: "other transactions kept their locks on the table too long; compare at a quieter time", worthRetrying: true}
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, pg.ErrConnectionLost):
		return &pauseError{reason: "the subscription did not catch up within max_pause; raise that, or compare at a quieter time", worthRetrying: true}
	}
	return err
}
