package pg

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	gentlePollInterval = 100 * time.Millisecond
	// A gentle write first waits this long for a lock. Its patience grows by one part in patienceGrowth of the time that has
	// passed, so that it also gets a table that slow transactions use in turn.
	firstPatience  = 100 * time.Millisecond
	patienceGrowth = 20
)

// TableLock is the lock that a gentle write takes.
type TableLock int

// The locks.
const (
	BlocksWrites TableLock = iota
	BlocksReadsAndWrites
)

// conflicts lists the modes that keep the lock from being granted. It leaves out a vacuum's, for which writeWithin waits.
func (l TableLock) conflicts() []string {
	modes := []string{"RowExclusiveLock", "ShareLock", "ShareRowExclusiveLock", "ExclusiveLock", "AccessExclusiveLock"}
	if l == BlocksReadsAndWrites {
		return append(modes, "AccessShareLock", "RowShareLock")
	}
	return modes
}

// TableWrite is a transaction that locks one table, whose name is quoted.
type TableWrite struct {
	Table      string
	Statements []Statement
}

// WriteGently runs the transactions one at a time, and stops at the first error. The application's queries queue behind a
// request for a lock, so it makes none while a transaction has held the table for longer than the request would wait.
// It goes on for as long as Write would retry.
func (c *Cluster) WriteGently(ctx context.Context, database string, lock TableLock, writes []TableWrite) error {
	start := time.Now()
	var holders holderSightings
	for round := 1; len(writes) > 0; round++ {
		var err error
		holders, err = c.sightHolders(ctx, database, lock, writes, holders)
		if err != nil {
			return err
		}
		patience := min(firstPatience+time.Since(start)/patienceGrowth, c.settings.LockTimeout)
		isLastRound := time.Since(start) >= max(c.settings.LockRetryFor, c.settings.LockTimeout)
		if isLastRound {
			patience = firstOfManyLockTimeout
		}
		heldLong := holders.tablesHeldSince(time.Now().Add(-patience))

		var left []TableWrite
		for _, write := range writes {
			if heldLong[write.Table] && !isLastRound {
				left = append(left, write)
				continue
			}
			err := c.writeWithin(ctx, database, patience, write)
			stuck, locked := errors.AsType[*LockError](err)
			switch {
			case locked && isLastRound:
				stuck.Attempts, stuck.Waited = round, time.Since(start)
				return err
			case locked:
				left = append(left, write)
			case err != nil:
				return err
			}
		}
		writes = left
		if len(writes) > 0 && Sleep(ctx, gentlePollInterval) != nil {
			return errors.Join(ctx.Err(), errors.New("a long transaction still holds table "+writes[0].Table))
		}
	}
	return nil
}

// writeWithin waits for the table's lock no longer than patience. It first waits for any vacuum or index build, in a way
// that holds up no query.
func (c *Cluster) writeWithin(ctx context.Context, database string, patience time.Duration, write TableWrite) error {
	if err := c.awaitMaintenance(ctx, database, []Blocker{{Maintains: write.Table}}); err != nil {
		return err
	}
	limit := Statement{SQL: "SELECT pg_catalog.set_config('lock_timeout', $1, true)", Args: []Arg{Int(int(patience.Milliseconds()))}}
	return c.try(ctx, database, commit, lockState{}, func(tx *Tx) error {
		return tx.Run(ctx, slices.Concat([]Statement{limit}, write.Statements)...)
	})
}

// holder is a transaction that has a lock on a table.
type holder struct{ Table, Transaction string }

// holderSightings says when each holder was first seen. A role cannot read the age of other roles' transactions, so those
// of the first look have the zero time, and count as old.
type holderSightings map[holder]time.Time

func (sightings holderSightings) tablesHeldSince(moment time.Time) map[string]bool {
	tables := map[string]bool{}
	for holder, firstSeen := range sightings {
		if firstSeen.Before(moment) {
			tables[holder.Table] = true
		}
	}
	return tables
}

const holdersQuery = `
SELECT name, virtualtransaction FROM unnest($1::text[]) name JOIN pg_locks ON relation = to_regclass(name)::oid
WHERE granted AND mode = ANY ($2::text[]) AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

// sightHolders reads the present holders of the tables. earlier is nil at the first look.
func (c *Cluster) sightHolders(ctx context.Context, database string, lock TableLock, writes []TableWrite, earlier holderSightings) (holderSightings, error) {
	tables := make([]string, len(writes))
	for i, write := range writes {
		tables[i] = write.Table
	}
	sightings := holderSightings{}
	query := Query(holdersQuery, func(found holder) error {
		firstSeen, known := earlier[found]
		if !known && earlier != nil {
			firstSeen = time.Now()
		}
		sightings[found] = firstSeen
		return nil
	}, Array(tables), Array(lock.conflicts()))
	return sightings, c.Read(ctx, database, func(tx *Tx) error { return tx.Run(ctx, query) })
}
