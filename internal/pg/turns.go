package pg

import (
	"context"
	"errors"
	"time"
)

// firstOfManyLockTimeout is how long a transaction's first try waits for a lock, while other transactions are queued behind it.
const firstOfManyLockTimeout = 10 * time.Millisecond

// WriteEach is Write for several transactions, one at a time, and returns the error of each. A transaction that cannot get
// a lock moves to the back of the queue, and is retried in turn for as long as Write would retry.
func (c *Cluster) WriteEach(ctx context.Context, database string, works []func(*Tx) error) []error {
	type turn struct {
		work, attempts int
		notBefore      time.Time
	}
	var queue []turn
	errs := make([]error, len(works))
	var fatal error
	for i, work := range works {
		errs[i] = fatal
		if fatal == nil {
			errs[i] = c.try(ctx, database, commit, lockState{firstOfMany: true}, work)
		}
		if _, locked := errors.AsType[*LockError](errs[i]); locked {
			queue = append(queue, turn{work: i})
		} else if errs[i] != nil && (ctx.Err() != nil || errors.Is(errs[i], ErrConnect)) {
			fatal = errs[i]
		}
	}

	for start := time.Now(); len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if Sleep(ctx, time.Until(next.notBefore)) != nil || ctx.Err() != nil {
			errs[next.work] = errors.Join(ctx.Err(), errs[next.work])
			continue
		}
		began := time.Now()
		errs[next.work] = c.attempt(ctx, database, commit, works[next.work])
		lock, locked := errors.AsType[*LockError](errs[next.work])
		if !locked {
			continue
		}
		lock.Attempts, lock.Waited = next.attempts+1, time.Since(start)
		if lock.Waited >= c.settings.LockRetryFor {
			break
		}
		// The application's queries queued behind the attempt, and get about as long to drain.
		pause := max(shortestPause, min(time.Since(began), longestPause))
		queue = append(queue, turn{next.work, lock.Attempts, time.Now().Add(pause)})
	}
	return errs
}
