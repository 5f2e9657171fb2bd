package pg

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// LockError reports that a statement could not get a lock within the time allowed for retries.
type LockError struct {
	Cause    *Error
	Attempts int
	Waited   time.Duration
	Blockers []Blocker
}

// Blocker is a backend that holds a lock in the statement's way. Its query is left out, as it may hold a secret.
type Blocker struct {
	// PID is 0 for a prepared transaction.
	PID                      int
	Role, Application, State string
	Seconds                  int
	// Lock describes the lock that the backend holds or is queued for.
	Lock string
	// Certain is false if the locks that the statement needs are unknown, and the backend merely holds one that could block it.
	Certain bool
	// Maintains is the quoted name of one of the statement's tables on which the backend has a lock of DDL or of a vacuum, if any.
	Maintains string
}

func (b Blocker) String() string {
	if b.PID == 0 {
		return "a prepared transaction (see pg_prepared_xacts) " + b.Lock
	}
	var about []string
	if b.Role != "" {
		about = append(about, "role "+b.Role)
	}
	if b.Application != "" {
		about = append(about, fmt.Sprintf("application %q", b.Application))
	}
	if b.State != "" {
		about = append(about, fmt.Sprintf("%s, transaction open for %s", b.State, time.Duration(b.Seconds)*time.Second))
	}
	if len(about) == 0 {
		about = append(about, "a server process, such as autovacuum")
	}
	return fmt.Sprintf("backend pid %d (%s) %s", b.PID, strings.Join(about, ", "), b.Lock)
}

func (e *LockError) Unwrap() error { return e.Cause }

func (e *LockError) Error() string {
	text := fmt.Sprintf("gave up waiting for a lock at attempt %d, after %s: %s (SQLSTATE %s)",
		e.Attempts, e.Waited.Round(100*time.Millisecond), e.Cause.Message, e.Cause.State)
	if len(e.Blockers) == 0 {
		return text
	}
	lines := []string{"Possibly in the way:"}
	if e.Blockers[0].Certain {
		lines[0] = "In the way:"
	}
	for _, blocker := range e.Blockers {
		lines = append(lines, blocker.String())
	}
	return text + "\n\n" + strings.Join(lines, "\n  - ")
}

// blockersQuery runs after the wait has ended, when pg_blocking_pids would return nothing. It ranks other sessions' locks
// instead: first those that conflict with what the statement is known to need, then those that block any reader, and last
// open write transactions, which the creation of a slot waits for. A queued request blocks later ones just as a granted
// lock does.
const blockersQuery = `
WITH locks AS (
  SELECT l.pid, l.mode, l.locktype, l.relation, l.classid, l.granted,
    CASE
      WHEN $4 THEN CASE WHEN l.locktype = 'advisory' AND l.classid = $3::oid AND l.granted THEN 1 END
      WHEN l.locktype = 'relation' AND l.relation IN (SELECT to_regclass(t)::oid FROM unnest($1::text[]) t)
        AND ($2 OR l.mode NOT IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock')) THEN 1
      WHEN l.locktype = 'object' AND l.classid IN ('pg_publication'::regclass, 'pg_subscription'::regclass)
        OR l.mode = 'AccessExclusiveLock' AND l.relation IN (SELECT prrelid FROM pg_publication_rel) THEN 2
      WHEN l.mode = 'AccessExclusiveLock' AND l.relation IN (SELECT oid FROM pg_class WHERE relpersistence <> 't') THEN 3
      WHEN l.locktype = 'relation' AND l.mode = 'ShareUpdateExclusiveLock' THEN 4
      WHEN l.locktype = 'transactionid' AND l.granted THEN 5
    END AS rank
  FROM pg_locks l
  WHERE l.pid IS DISTINCT FROM pg_backend_pid() AND l.mode <> 'SIReadLock'
    AND (l.database IS NULL OR l.database IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())))
)
SELECT COALESCE(h.pid, 0), COALESCE(a.usename, ''), COALESCE(a.application_name, ''), COALESCE(a.state, ''),
  COALESCE(extract(epoch FROM clock_timestamp() - a.xact_start)::int, 0),
  min(CASE WHEN h.granted THEN 'holds ' ELSE 'is queued for ' END || CASE h.locktype
    WHEN 'advisory' THEN 'the advisory lock of another Terraform change'
    WHEN 'object' THEN h.mode || ' on a row of ' || h.classid::regclass
    WHEN 'transactionid' THEN 'an open write transaction'
    ELSE h.mode || ' on ' || h.relation::regclass
  END), h.rank = 1,
  COALESCE(min(h.relation::regclass::text) FILTER (WHERE h.rank = 1 AND h.mode NOT IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock')), '')
FROM locks h LEFT JOIN pg_stat_activity a ON a.pid = h.pid
WHERE h.rank = (SELECT min(rank) FROM locks)
GROUP BY 1, 2, 3, 4, a.xact_start, h.rank ORDER BY bool_or(h.granted) DESC, a.xact_start NULLS LAST, 1 LIMIT 5`

func (t *Tx) blockers(ctx context.Context, waiter Statement) []Blocker {
	var blockers []Blocker
	query := Query(blockersQuery, func(b Blocker) error {
		blockers = append(blockers, b)
		return nil
	}, Array(waiter.Tables), Bool(waiter.Exclusive), advisoryClass, Bool(waiter.advisory))
	if err := t.Run(ctx, query); err != nil {
		_ = t.finish(ctx, false) // The lock error is worth reporting without its blockers.
	}
	return blockers
}
