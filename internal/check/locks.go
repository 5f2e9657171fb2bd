package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// FewLocks is the most locks that a change may take without a look at the lock table.
const FewLocks = 100

// usableLocks is how many locks all sessions together may hold while the application still has a sixth of the table.
// One that is not fixed can grow to about 1.6 times the size that the settings give it.
func usableLocks(table ir.LockTable) int {
	size := table.PerTransaction * table.Processes
	if table.Fixed {
		return size * 5 / 6
	}
	return size * 4 / 3
}

// LockRoom checks that the lock table has room for a change.
func LockRoom(needed int, table ir.LockTable) []Finding {
	spare := max(usableLocks(table)-table.InUse, 0)
	if needed <= spare {
		return nil
	}
	size := needed + table.InUse
	if table.Fixed {
		size = size * 6 / 5
	}
	enough := size/table.Processes + 1
	return []Finding{{
		Code:    LockTableFull,
		Problem: fmt.Sprintf("the change takes about %d locks, and the server can spare %d", needed, spare),
		Remedy: []Fix{{
			"Change fewer tables in one apply. Or raise max_locks_per_transaction, on each standby first, and restart the server:",
			sqlgen.RaiseLimit("max_locks_per_transaction", enough),
		}},
	}}
}
