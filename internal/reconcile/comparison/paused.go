package comparison

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// unpausedError says why a table's writers could not be paused.
type unpausedError struct {
	reason string
	// mayPass is set if another try may do better.
	mayPass bool
}

func (e *unpausedError) Error() string { return e.reason }

const pauseTries = 3

// comparePaused leaves no row undecided. It holds up the table's writers until both sides have a snapshot of the same
// point, and hashes after they have gone on. It fails with an unpausedError if it cannot.
func (l *link) comparePaused(ctx context.Context, p *pair) (Tally, error) {
	switch {
	case l.MaxPause == 0:
		return Tally{}, &unpausedError{reason: "max_pause is zero; raise it, or compare at a quieter time"}
	case l.publisher.server.Standby:
		return Tally{}, &unpausedError{reason: "the publisher is a standby; compare at a quieter time"}
	}
	locker := l.publisher.pool.ExtraConnection()
	defer locker.Close()
	for try := 1; ; try++ {
		tally, err := l.tryPaused(ctx, locker, p)
		unpaused, isUnpaused := errors.AsType[*unpausedError](err)
		if !isUnpaused || !unpaused.mayPass || try == pauseTries {
			return tally, err
		}
		// The writers that queued get time to drain.
		if err := pg.Sleep(ctx, l.MaxPause/2); err != nil {
			return Tally{}, err
		}
	}
}

func (l *link) tryPaused(ctx context.Context, locker *pg.Cluster, p *pair) (tally Tally, err error) {
	// Writers would queue for nothing behind a request that waits for a vacuum or a long transaction.
	lasting, err := l.awaitHolders(ctx, []*pair{p}, func(catalog.LockHolder) bool { return true })
	if err != nil {
		return Tally{}, err
	}
	if len(lasting) > 0 {
		return Tally{}, &unpausedError{reason: describeHolder(lasting[0]) + " holds a lock on the table; compare again once it has ended", mayPass: true}
	}
	if err := l.catchUp(ctx); err != nil {
		return Tally{}, err
	}
	err = l.withSnapshots(ctx, []*pair{p}, func(s *snapshots) error {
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

func describeHolder(holder catalog.LockHolder) string {
	switch {
	case holder.PID == 0:
		return "a prepared transaction"
	case holder.Writes:
		return fmt.Sprintf("a long transaction (pid %d)", holder.PID)
	}
	return fmt.Sprintf("a vacuum or other maintenance (pid %d)", holder.PID)
}

// The server itself bounds the wait for the lock and the time for which it is held, so the bound holds even if
// Terraform is suspended or cut off.
const boundPause = `SELECT set_config('statement_timeout', LEAST($1::int, ` + briefWait + `)::text, true), set_config('lock_timeout', '0', true),
  set_config('idle_in_transaction_session_timeout', $2, true)`

func (s *snapshots) takePaused(ctx context.Context, locker *pg.Cluster) error {
	p := s.pairs[0]
	s.progress.begin(ctx, "pausing the writes to %s", p.result.Table)
	lockWait := max(s.MaxPause/3, time.Millisecond)
	hold := max(s.MaxPause-lockWait, time.Millisecond)
	bound := pg.Statement{SQL: boundPause, Args: []pg.Arg{pg.Int(int(lockWait.Milliseconds())), pg.Int(int(hold.Milliseconds()))}}
	return locker.Rehearse(ctx, s.publisher.database, func(tx *pg.Tx) error {
		err := tx.Run(ctx, bound, pg.Statement{SQL: sqlgen.PauseWrites(p.publisher), OnlyLocks: true})
		if err != nil {
			return s.explainUnpaused(ctx, err)
		}
		holding, cancel := context.WithTimeout(ctx, hold)
		defer cancel()
		if err := s.takeBoth(holding); err != nil {
			return s.explainUnpaused(ctx, err)
		}
		// This fails if the server has ended the session, and so let the writers go before both snapshots were taken.
		return s.explainUnpaused(ctx, tx.Run(ctx, pg.Statement{SQL: "ROLLBACK"}))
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

// explainUnpaused makes an unpausedError of a lack of rights or of time. Nothing then retries the lock unasked.
func (s *snapshots) explainUnpaused(ctx context.Context, err error) error {
	state := pg.State(err)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case state == pgerrcode.InsufficientPrivilege:
		return &unpausedError{reason: fmt.Sprintf("role %s may not lock the table on the publisher; grant it UPDATE or, from PostgreSQL 17, MAINTAIN",
			s.publisher.server.Role)}
	case state == pgerrcode.QueryCanceled || state == pgerrcode.LockNotAvailable || state == pgerrcode.DeadlockDetected:
		return &unpausedError{reason: "other transactions kept their locks on the table too long; compare at a quieter time", mayPass: true}
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, pg.ErrConnectionLost):
		return &unpausedError{reason: "the subscription did not catch up within max_pause; raise that, or compare at a quieter time", mayPass: true}
	}
	return err
}
