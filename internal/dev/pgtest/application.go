package pgtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ApplicationTables creates what an Application writes to: a table whose key comes from a sequence, and one with no key,
// in which a change that came twice would show.
const ApplicationTables = `CREATE TABLE orders (id bigserial PRIMARY KEY, token text NOT NULL, paid bool NOT NULL DEFAULT false);
CREATE TABLE journal (token text); ALTER TABLE journal REPLICA IDENTITY FULL`

// Write is a transaction that a server has acknowledged.
type Write struct {
	Token string
	// Side is the index of the server that took it.
	Side int
	// Admitted is when its first statement was answered, Committing when it asked to commit, and Acknowledged when it had.
	Admitted, Committing, Acknowledged time.Time
}

// Application is several writers that follow the primary: each goes to the other server whenever one says that it is read-only.
type Application struct {
	stop    context.CancelFunc
	writers sync.WaitGroup

	mu     sync.Mutex
	writes []Write
	// doubtful holds the tokens of the transactions whose commit was not answered.
	doubtful []string
	err      error
}

// writer is one of an Application's.
type writer struct {
	number int
	sides  [2]Endpoint
	conns  [2]*pgx.Conn
	rest   time.Duration
	// durable writers commit synchronously, and take a lost connection for a reason to try the other server.
	durable bool
}

// StartApplication starts the writers, each of which rests for a while after a transaction. Every second one commits asynchronously.
func StartApplication(sides [2]Endpoint, writers int, rest time.Duration) *Application {
	return startWriters(writers, writer{sides: sides, rest: rest})
}

// StartDurableApplication is StartApplication for servers that crash. Every writer commits synchronously, and reconnects.
func StartDurableApplication(sides [2]Endpoint, writers int, rest time.Duration) *Application {
	return startWriters(writers, writer{sides: sides, rest: rest, durable: true})
}

func startWriters(count int, like writer) *Application {
	ctx, stop := context.WithCancel(context.Background())
	a := &Application{stop: stop}
	for number := range count {
		w := like
		w.number = number
		a.writers.Go(func() {
			err := a.write(ctx, &w)
			a.mu.Lock()
			defer a.mu.Unlock()
			a.err = errors.Join(a.err, err)
		})
	}
	return a
}

// write never cancels a statement, so the outcome of every transaction is known unless its server crashes.
func (a *Application) write(running context.Context, w *writer) error {
	ctx := context.WithoutCancel(running)
	defer w.close(ctx)
	for n, side := 0, 0; running.Err() == nil; n++ {
		write := Write{Token: fmt.Sprintf("%d-%d", w.number, n), Side: side}
		err := w.connect(ctx, side)
		if err == nil {
			err = pgx.BeginFunc(ctx, w.conns[side], func(tx pgx.Tx) error { return placeOrder(ctx, tx, &write) })
		}
		write.Acknowledged = time.Now()
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		lost := w.conns[side] == nil || w.conns[side].IsClosed()
		switch {
		case err == nil:
			a.mu.Lock()
			a.writes = append(a.writes, write)
			a.mu.Unlock()
		case refused && refusal.Code == pgerrcode.ReadOnlySQLTransaction:
			side = 1 - side
		case lost && w.durable:
			side = 1 - side
			a.noteIfDoubtful(write)
		default:
			return err
		}
		time.Sleep(w.rest)
	}
	return nil
}

func (a *Application) noteIfDoubtful(write Write) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !write.Committing.IsZero() {
		a.doubtful = append(a.doubtful, write.Token)
	}
}

// Doubtful gives the tokens of the transactions whose server crashed before it answered their commit.
func (a *Application) Doubtful() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.doubtful)
}

func (w *writer) connect(ctx context.Context, side int) (err error) {
	if w.conns[side] != nil && !w.conns[side].IsClosed() {
		return nil
	}
	if w.conns[side], err = w.sides[side].Connect(ctx); err != nil {
		return err
	}
	_, err = w.conns[side].Exec(ctx, fmt.Sprintf("SET synchronous_commit = %t", w.durable || w.number%2 == 0))
	return err
}

func (w *writer) close(ctx context.Context) {
	for _, conn := range w.conns {
		if conn != nil {
			conn.Close(ctx)
		}
	}
}

func placeOrder(ctx context.Context, tx pgx.Tx, write *Write) error {
	var id int64
	if err := tx.QueryRow(ctx, "INSERT INTO orders (token) VALUES ($1) RETURNING id", write.Token).Scan(&id); err != nil {
		return err
	}
	write.Admitted = time.Now()
	if _, err := tx.Exec(ctx, "INSERT INTO journal VALUES ($1)", write.Token); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, "UPDATE orders SET paid = true WHERE id = $1", id)
	write.Committing = time.Now()
	return err
}

// Writes gives those acknowledged so far, in the order in which they were admitted, and any failure that stopped a writer.
func (a *Application) Writes() ([]Write, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.SortedFunc(slices.Values(a.writes), func(x, y Write) int { return x.Admitted.Compare(y.Admitted) }), a.err
}

// AwaitWriteOn waits until the side has admitted a write that began after this call.
func (a *Application) AwaitWriteOn(side int) error {
	since := time.Now()
	var failure error
	err := Wait(func() error {
		var writes []Write
		writes, failure = a.Writes()
		if failure != nil || slices.ContainsFunc(writes, func(w Write) bool { return w.Side == side && w.Admitted.After(since) }) {
			return nil
		}
		return fmt.Errorf("server %d has taken no write", side)
	})
	return errors.Join(err, failure)
}

// Stop ends the writers, and is then Writes.
func (a *Application) Stop() ([]Write, error) {
	a.stop()
	a.writers.Wait()
	return a.Writes()
}

// Pauses gives, for each change of side among the writes, the time from the last acknowledgement of one to the first of the
// other. It fails if a side took a write while a transaction on the other had yet to commit.
func Pauses(writes []Write) ([]time.Duration, error) {
	var pauses []time.Duration
	var committing, acknowledged [2]time.Time
	for i, write := range writes {
		other := 1 - write.Side
		if committing[other].After(write.Admitted) {
			return nil, fmt.Errorf("server %d took %s while the other had a write under way", write.Side, write.Token)
		}
		if i > 0 && writes[i-1].Side == other {
			pauses = append(pauses, write.Acknowledged.Sub(acknowledged[other]))
		}
		committing[write.Side] = slices.MaxFunc([]time.Time{committing[write.Side], write.Committing}, time.Time.Compare)
		acknowledged[write.Side] = slices.MaxFunc([]time.Time{acknowledged[write.Side], write.Acknowledged}, time.Time.Compare)
	}
	return pauses, nil
}
