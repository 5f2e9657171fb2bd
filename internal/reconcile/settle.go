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
	// settleFor is how long a server gets to come back and say whether a commit went through.
	settleFor = 20 * time.Second
	// departureWait is how long a consumer that the same run destroys gets to go.
	departureWait = 10 * time.Second
	pollEvery     = 250 * time.Millisecond
)

// write runs work in one transaction. If the answer to its commit is lost, landed reads what the server holds. It
// must first take work's advisory lock, which waits for a commit that is still under way.
func (c *Client) write(ctx context.Context, database ir.Name, work func(*pg.Tx) error, landed func(context.Context, *pg.Tx) (bool, error)) error {
	return c.settle(ctx, database, c.cluster.Write(ctx, string(database), work), landed)
}

func (c *Client) settle(ctx context.Context, database ir.Name, lost error, landed func(context.Context, *pg.Tx) (bool, error)) error {
	if !errors.Is(lost, pg.ErrOutcomeUnknown) {
		return lost
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleFor)
	defer cancel()
	for {
		var done bool
		err := c.cluster.Rehearse(ctx, string(database), func(tx *pg.Tx) (err error) {
			done, err = landed(ctx, tx)
			return err
		})
		switch {
		case err == nil && done:
			return nil
		case err == nil:
			return fmt.Errorf("%w before the commit", pg.ErrConnectionLost)
		case errors.Is(err, pg.ErrOutcomeUnknown) || pg.Sleep(ctx, pollEvery) != nil:
			return lost
		}
	}
}

// patiently repeats attempt for a short while, as long as its error is one that may pass.
func patiently(ctx context.Context, mayPass func(error) bool, attempt func() error) error {
	for deadline := time.Now().Add(departureWait); ; {
		err := attempt()
		if !mayPass(err) || time.Now().After(deadline) || pg.Sleep(ctx, pollEvery) != nil {
			return err
		}
	}
}
