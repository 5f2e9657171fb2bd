package connect

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
)

// CancelTimeout is how long a cancelled statement may take to return before its connection is given up.
const CancelTimeout = 5 * time.Second

// canceller cancels the running statement on the server when its context ends. pgx's own handler hangs up on the
// cancel request as soon as the statement returns, which can crash PgBouncer 1.18. This one waits for the other
// side to hang up, as libpq does.
type canceller struct {
	conn     *pgconn.PgConn
	returned chan struct{}
	sending  sync.WaitGroup
}

// CancelWhenDone cancels the connection's running statement if ctx ends before stop is called. The request takes the
// connection's own route.
func CancelWhenDone(ctx context.Context, conn *pgconn.PgConn) (stop func()) {
	watcher := ctxwatch.NewContextWatcher(&canceller{conn: conn})
	watcher.Watch(ctx)
	return watcher.Unwatch
}

func (c *canceller) HandleCancel(ctx context.Context) {
	deadline := time.Now().Add(CancelTimeout)
	_ = c.conn.Conn().SetDeadline(deadline) // This fails only on a closed connection, whose statement returns anyway.
	c.returned = make(chan struct{})
	c.sending.Go(func() {
		ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		// The server ignores a request that comes between two statements of a pipeline, so it is repeated.
		for c.conn.CancelRequest(ctx) == nil {
			select {
			case <-c.returned:
				// The signal may still be on its way to the backend, and must not meet the next statement.
				time.Sleep(100 * time.Millisecond)
				return
			case <-time.After(time.Second):
			}
		}
	})
}

func (c *canceller) HandleUnwatchAfterCancel() {
	close(c.returned)
	c.sending.Wait()
	_ = c.conn.Conn().SetDeadline(time.Time{}) // As above.
}
