package comparison

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-postgresql/internal/reconcile/stream"
)

var errWorkerFailing = errors.New("it is not replicating: its worker keeps failing or does not start, so a row that is still to come cannot be told from one that is lost. " +
	"The subscriber's log has the cause, and so may the findings of the data source postgresql_subscription. Mend that, and run again")

// catchUp returns once the subscriber shows all that the publisher has committed so far. Writers may be paused meanwhile.
func (c *comparer) catchUp(ctx context.Context) error {
	err := c.stream.CatchUp(ctx, stream.CatchUp{Proof: stream.WorkerPosition, LockPatience: 10 * time.Second, Hurry: true, Progress: c.progress})
	behind, isBehind := errors.AsType[*stream.BehindError](err)
	if !isBehind {
		return err
	}
	switch behind.Cause {
	case stream.WaitFailed:
		return behind.Failure
	case stream.Disabled:
		return errDisabled
	case stream.WorkerFailing:
		return errWorkerFailing
	case stream.WorkerBlocked:
		return fmt.Errorf("it cannot catch up: %s. End the transaction that pg_blocking_pids(%d) gives, and run again", behind.Reason, behind.Worker)
	case stream.WrongSlot:
		return c.wrongPublisher(behind.Reason)
	}
	return err
}
