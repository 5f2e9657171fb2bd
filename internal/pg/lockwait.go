package pg

import (
	"context"
	"errors"
	"slices"
	"time"
)

// The server looks for a deadlock once a session has waited deadlock_timeout, and ends the session that finds it. The
// application must never be that one. So a transaction waits long only while it holds no table's lock, and otherwise
// gives up before anyone who queues behind it has waited that long.
const (
	setBriefWait = `SELECT pg_catalog.set_config('lock_timeout',
  LEAST($1::int, GREATEST(1, extract(epoch FROM pg_catalog.current_setting('deadlock_timeout')::interval) * 1000 / 3))::int::text, true)`
	// A lock_timeout of 0 would mean no limit.
	setNoWait = "SET LOCAL lock_timeout TO 1"

	boundWholeStatement = "SELECT pg_catalog.set_config('statement_timeout', pg_catalog.current_setting('lock_timeout'), true)"
	// An exclusive lock blocks the application, so the server ends the session sooner than usual if the provider vanishes
	// while holding one.
	shortenLostClientTimeouts = `SELECT pg_catalog.set_config('idle_in_transaction_session_timeout', '10s', true),
  CASE WHEN pg_catalog.version() LIKE '%linux%' THEN pg_catalog.set_config('tcp_user_timeout', '10s', true) END`
)

// lockState is what a transaction has done about locks so far.
type lockState struct {
	// secondTry is set after a first try that gave up on a lock after a short wait.
	secondTry bool
	// shortWait is set once lock_timeout has been lowered.
	shortWait bool
	hasTurn   bool
	// firstOfMany lowers lock_timeout for the whole transaction, which has others queued behind it.
	firstOfMany bool
}

// limitLockWaits puts in the statements that keep the application out of deadlocks.
func (t *Tx) limitLockWaits(statements []Statement) []Statement {
	locksTables := func(s Statement) bool { return len(s.Tables) > 0 }
	first := slices.IndexFunc(statements, locksTables)
	if t.locks.shortWait {
		return markShortWait(statements)
	} else if first < 0 {
		return statements
	}

	locker, rest := statements[first], statements[first+1:]
	limited := slices.Clone(statements[:first])
	if locker.Exclusive {
		limited = append(limited, Statement{SQL: shortenLostClientTimeouts})
	}
	briefWait := Statement{SQL: setBriefWait, Args: []Arg{t.lockTimeout()}}
	locksOthers := func(s Statement) bool { return locksTables(s) && !slices.Equal(s.Tables, locker.Tables[:1]) }
	var shortWait []Statement
	switch {
	case locker.OnlyWaits && t.locks.secondTry:
		// A timeout that fires just as the LOCK ends is raised in the statement after it.
		unbound := Statement{SQL: "SET LOCAL statement_timeout TO DEFAULT", OnlyWaits: true}
		shortWait = []Statement{briefWait, {SQL: boundWholeStatement}, locker, unbound}
	case locker.OnlyWaits:
		// The application mostly locks the first table before the others, so they are likely to be free once that one is held.
		limited = append(limited, lockTable(locker.Tables[0], true))
		locker.SQL += " NOWAIT"
		shortWait = []Statement{{SQL: setNoWait}, locker}
	case slices.ContainsFunc(statements, locksOthers):
		shortWait = []Statement{briefWait, locker}
	case locker.Exclusive:
		// This transaction locks only one table, so it may wait the whole lock_timeout.
		return slices.Concat(limited, statements[first:])
	default:
		// Reading the result back waits for each table that has a row filter.
		limited = append(limited, locker)
		shortWait = []Statement{briefWait}
	}
	t.locks.shortWait = true
	return slices.Concat(limited, markShortWait(shortWait), markShortWait(rest))
}

func markShortWait(statements []Statement) []Statement {
	marked := slices.Clone(statements)
	for i := range marked {
		marked[i].shortWait = true
	}
	return marked
}

func lockTable(table string, exclusive bool) Statement {
	mode := "SHARE UPDATE EXCLUSIVE"
	if exclusive {
		mode = "ACCESS EXCLUSIVE"
	}
	return Statement{SQL: "LOCK TABLE ONLY " + table + " IN " + mode + " MODE", DDL: true, Tables: []string{table}, Exclusive: exclusive}
}

// awaitMaintenance waits, holding no lock, for the DDL or vacuum that blocked a statement. Autovacuum is cancelled only by
// a long wait, and the requested lock blocks none of the application's queries.
func (c *Cluster) awaitMaintenance(ctx context.Context, database string, blockers []Blocker) error {
	i := slices.IndexFunc(blockers, func(b Blocker) bool { return b.Maintains != "" })
	if i < 0 {
		return nil
	}
	err := c.try(ctx, database, rollBack, lockState{}, func(tx *Tx) error { return tx.Run(ctx, lockTable(blockers[i].Maintains, false)) })
	// The table may have gone, and LOCK takes a privilege that the change itself may not need.
	if refusal, ok := errors.AsType[*Error](err); ok && isAboutStatement(refusal.State) {
		return nil
	}
	return err
}

// TakeTurnForManyLocks waits until no other transaction of this cluster has called it and is still open, since they all
// share the server's lock table.
func (t *Tx) TakeTurnForManyLocks(ctx context.Context) error {
	if t.locks.hasTurn {
		return nil
	}
	// Connect first. Otherwise the transaction with the turn could wait for a connection that one waiting for the turn holds.
	if err := t.connect(ctx); err != nil {
		return err
	}
	select {
	case t.cluster.manyLocksTurn <- struct{}{}:
		t.locks.hasTurn = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// LimitIdleTime has the server end the session if it waits longer than this for the transaction's next statement.
func LimitIdleTime(limit time.Duration) Statement {
	return Statement{SQL: "SELECT pg_catalog.set_config('idle_in_transaction_session_timeout', $1, true)", Args: []Arg{Int(int(limit.Milliseconds()))}}
}
