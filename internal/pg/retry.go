package pg

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
)

const (
	commitTimeout = time.Minute
	shortestPause = 50 * time.Millisecond
	longestPause  = 10 * time.Second
)

type ending int

const (
	readOnly ending = iota
	commit
	rollBack
	noTransaction
)

// Read runs work, which only reads, and runs it again after a lock timeout.
func (c *Cluster) Read(ctx context.Context, database string, work func(*Tx) error) error {
	return c.retry(ctx, database, readOnly, work)
}

// Write runs work in one transaction, and commits if it returns nil. A lock timeout or a deadlock replays all of it.
func (c *Cluster) Write(ctx context.Context, database string, work func(*Tx) error) error {
	return c.retry(ctx, database, commit, work)
}

// WriteAndRollBack is like Write, but always rolls the transaction back.
func (c *Cluster) WriteAndRollBack(ctx context.Context, database string, work func(*Tx) error) error {
	return c.retry(ctx, database, rollBack, work)
}

// RunAlone runs a statement that the server refuses inside a transaction block, and again after a lock timeout.
func (c *Cluster) RunAlone(ctx context.Context, database string, statement Statement) error {
	return c.retry(ctx, database, noTransaction, func(tx *Tx) error { return tx.runAlone(ctx, statement) })
}

func (c *Cluster) retry(ctx context.Context, database string, end ending, work func(*Tx) error) error {
	if c == nil {
		return ErrOffline
	}
	start := time.Now()
	var stuck *LockError
	pause := shortestPause
	for attempt := 1; ; attempt++ {
		began := time.Now()
		err := c.attempt(ctx, database, end, work)
		// The application's queries queued behind the attempt for up to lock_timeout, and get about as long to drain.
		pause = min(max(pause, min(time.Since(began), c.settings.LockTimeout)/2), longestPause)

		var wait time.Duration
		lock, locked := errors.AsType[*LockError](err)
		switch {
		case locked:
			stuck = lock
			stuck.Attempts, stuck.Waited = attempt, time.Since(start)
			wait = pause + rand.N(pause)
			pause = min(pause*3/2, longestPause)
		case stuck != nil && errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, ErrOutcomeUnknown):
			return errors.Join(err, stuck)
		case State(err) == pgerrcode.TooManyConnections && attempt <= 4:
			// A backend that has just been closed counts against connection limits a moment longer.
			wait = shortestPause << attempt
		default:
			return err
		}

		left := c.settings.LockRetryFor - time.Since(start)
		if left < shortestPause {
			return err
		}
		interrupted := Sleep(ctx, min(wait, left))
		if interrupted != nil {
			return errors.Join(interrupted, err)
		}
	}
}

// attempt runs the transaction once. If that gave up on a lock after a shortened wait, it waits for any DDL or vacuum and
// tries once more.
func (c *Cluster) attempt(ctx context.Context, database string, end ending, work func(*Tx) error) error {
	err := c.try(ctx, database, end, lockState{}, work)
	lock, locked := errors.AsType[*LockError](err)
	if !locked || !lock.Cause.Statement.shortWait {
		return err
	}
	if err := c.awaitMaintenance(ctx, database, lock.Blockers); err != nil {
		return err
	}
	return c.try(ctx, database, end, lockState{secondTry: true}, work)
}

// try runs the transaction, and replays it once if an object was dropped concurrently, such as the function of an event
// trigger that another resource removes. A statement outside a transaction block is not replayed, since it may have had
// lasting effects.
func (c *Cluster) try(ctx context.Context, database string, end ending, locks lockState, work func(*Tx) error) error {
	err := c.transact(ctx, database, end, locks, work)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.isDroppedObject() && end != noTransaction {
		return c.transact(ctx, database, end, locks, work)
	}
	return err
}

func (c *Cluster) transact(ctx context.Context, database string, end ending, locks lockState, work func(*Tx) error) error {
	tx := &Tx{cluster: c, database: database, writes: end == commit || end == rollBack, locks: locks}
	defer tx.release(ctx)
	// A read connects only when it first sends a statement. A plan that follows a refresh often sends none.
	if end != readOnly || c.major.Load() == 0 {
		if err := tx.connect(ctx); err != nil {
			return err
		}
	}
	err := work(tx)
	if err == nil {
		err = ctx.Err()
	}
	if err == nil && end == commit {
		err = tx.finish(ctx, true)
	} else if tx.conn != nil {
		_ = tx.finish(ctx, false) // A connection that fails to roll back is discarded, which rolls back too.
	}
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.isContention() {
		tx.writes = false
		return &LockError{Cause: refusal, Blockers: tx.blockers(ctx, refusal.Statement)}
	}
	return err
}

func (e *Error) isContention() bool {
	switch e.State {
	case pgerrcode.LockNotAvailable, pgerrcode.DeadlockDetected, pgerrcode.SerializationFailure:
		return true
	case pgerrcode.QueryCanceled:
		return e.Statement.OnlyWaits
	case pgerrcode.InternalError:
		// The second of two concurrent changes to one catalog row gets this error. The message is never translated.
		return strings.HasPrefix(e.Message, "tuple concurrently")
	}
	return false
}

// isDroppedObject reports whether the error is about an OID that the catalog no longer has. The message is never translated.
func (e *Error) isDroppedObject() bool {
	return e.State == pgerrcode.InternalError && strings.HasPrefix(e.Message, "cache lookup failed")
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
