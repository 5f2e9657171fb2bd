package stream

import (
	"context"
	"fmt"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// AwaitFlushed shows what SlotConfirmed does, in two round trips where that takes a dozen: the worker has passed a mark,
// and the subscriber has flushed its WAL since, with no crash in between. It does not check that the subscription reads this
// publisher, so a CatchUp must have gone before. Only ctx limits it.
func (s *Stream) AwaitFlushed(ctx context.Context, publisher, subscriber ir.Server) error {
	var mark ir.LSN
	if err := s.Publisher.RunInOneTrip(ctx, MarkTransactions(publisher, &mark)...); err != nil {
		return err
	}
	progress := StartProgress(ctx, s.Subscription.Name, "waiting for the subscription to apply the last writes")
	defer progress.Stop()
	var last ir.Status
	err := reconcile.PollOften(ctx, func() (bool, error) {
		var status ir.Status
		worker := []pg.Statement{catalog.ReadWorker(subscriber.Major, s.Subscription.Name, &status)}
		if err := s.Subscriber.RunInOneTrip(ctx, worker, markTransaction(new(ir.LSN))); err != nil {
			return false, err
		}
		last = status
		return ir.ParseLSN(status.Position) >= mark, nil
	})
	if err != nil && ctx.Err() != nil {
		return &BehindError{Cause: WaitFailed, Reason: describeWorker(last, mark), Failure: err}
	}
	return err
}

func describeWorker(status ir.Status, mark ir.LSN) string {
	switch {
	case status.Blocked:
		return fmt.Sprintf("its worker, pid %d, is waiting for a lock", status.Worker)
	case status.Position == "":
		return "its worker was not seen to be connected"
	}
	return fmt.Sprintf("it has %d bytes of WAL to go", mark-ir.ParseLSN(status.Position))
}
