package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

const (
	pollEvery = 250 * time.Millisecond
	// cleanupTime is for what must be done even after the operation's own time has run out.
	cleanupTime = 20 * time.Second
	// OtherResourceWait is how long another resource of the same run gets to come or go.
	OtherResourceWait = 10 * time.Second
)

// Poll calls read at once, and then at intervals, until it is done or fails, or ctx ends.
func Poll(ctx context.Context, read func() (done bool, err error)) error {
	return pollFrom(ctx, pollEvery, read)
}

// PollOften is Poll for a wait that holds up the application. Its intervals start short, and grow.
func PollOften(ctx context.Context, read func() (done bool, err error)) error {
	return pollFrom(ctx, 2*time.Millisecond, read)
}

// PollClosely is Poll for a wait of any length whose end is to be seen soon. It spends at most a tenth of the time reading,
// unless Poll would spend more.
func PollClosely(ctx context.Context, read func() (done bool, err error)) error {
	const shortest = 25 * time.Millisecond
	for {
		start := time.Now()
		done, err := read()
		if done || err != nil {
			return err
		}
		if err := pg.Sleep(ctx, min(max(shortest, 10*time.Since(start)), pollEvery)); err != nil {
			return err
		}
	}
}

func pollFrom(ctx context.Context, interval time.Duration, read func() (done bool, err error)) error {
	for ; ; interval = min(interval*5/4, pollEvery) {
		done, err := read()
		if done || err != nil {
			return err
		}
		if err := pg.Sleep(ctx, interval); err != nil {
			return err
		}
	}
}

// RetryWhile repeats attempt for up to limit, as long as its error is temporary, and returns the last error.
func RetryWhile(ctx context.Context, limit time.Duration, isTemporary func(error) bool, attempt func() error) error {
	deadline := time.Now().Add(limit)
	var last error
	// When ctx ends between attempts, the last attempt's error says more than that does.
	_ = Poll(ctx, func() (bool, error) {
		last = attempt()
		return !isTemporary(last) || time.Now().After(deadline), nil
	})
	return last
}

// ForCleanup gives a context that outlasts ctx by a short while.
func ForCleanup(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}

// ConfirmCommit passes on a change's error, unless the answer to its commit was lost. Then isCommitted asks the server.
func (c *Client) ConfirmCommit(ctx context.Context, database ir.Name, changeErr error, isCommitted func(context.Context, *pg.Tx) (bool, error)) error {
	if !errors.Is(changeErr, pg.ErrOutcomeUnknown) {
		return changeErr
	}
	ctx, cancel := ForCleanup(ctx)
	defer cancel()
	var committed bool
	serverIsAway := func(err error) bool { return err != nil && !errors.Is(err, pg.ErrOutcomeUnknown) }
	err := RetryWhile(ctx, cleanupTime, serverIsAway, func() error {
		return c.Cluster.WriteAndRollBack(ctx, string(database), func(tx *pg.Tx) (err error) {
			committed, err = isCommitted(ctx, tx)
			return err
		})
	})
	switch {
	case err != nil:
		return changeErr
	case !committed:
		return fmt.Errorf("%w before the commit", pg.ErrConnectionLost)
	}
	return nil
}
