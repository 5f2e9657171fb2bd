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
	err    error
}

// StartApplication starts the writers, each of which rests for a while after a transaction. Every second one commits asynchronously.
func StartApplication(sides [2]Endpoint, writers int, rest time.Duration) *Application {
	ctx, stop := context.WithCancel(context.Background())
	a := &Application{stop: stop}
	for writer := range writers {
		a.writers.Go(func() {
			err := a.write(ctx, sides, writer, rest)
			a.mu.Lock()
			defer a.mu.Unlock()
			a.err = errors.Join(a.err, err)
		})
	}
	return a
}

// write never cancels a statement, so the outcome of every transaction is known.
func (a *Application) write(running context.Context, sides [2]Endpoint, writer int, rest time.Duration) error {
	ctx := context.WithoutCancel(running)
	var conns [2]*pgx.Conn
	for i, side := range sides {
		conn, err := side.Connect(ctx)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		conns[i] = conn
		if _, err := conn.Exec(ctx, fmt.Sprintf("SET synchronous_commit = %t", writer%2 == 0)); err != nil {
			return err
		}
	}
	for n, side := 0, 0; running.Err() == nil; n++ {
		write := Write{Token: fmt.Sprintf("%d-%d", writer, n), Side: side}
		err := pgx.BeginFunc(ctx, conns[side], func(tx pgx.Tx) error { return placeOrder(ctx, tx, &write) })
		write.Acknowledged = time.Now()
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == pgerrcode.ReadOnlySQLTransaction {
			side = 1 - side
		} else if err != nil {
			return err
		} else {
			a.mu.Lock()
			a.writes = append(a.writes, write)
			a.mu.Unlock()
		}
		time.Sleep(rest)
	}
	return nil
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
