package check

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestLockRoomAtItsBoundary(t *testing.T) {
	for _, test := range []struct {
		name          string
		needed, inUse int
		want          []string
	}{
		{"fills an empty table", 8000, 0, nil},
		{"one more", 8001, 0, []string{": the change takes about 8001 locks, and the server can spare 8000"}},
		{"fills the rest", 7500, 500, nil},
		{"one more than the rest", 7501, 500, []string{": the change takes about 7501 locks, and the server can spare 7500"}},
		{"table is overfull", 1, 9000, []string{": the change takes about 1 locks, and the server can spare 0"}},
		{"needs none", 0, 9000, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantFindings(t, LockRoom(test.needed, ir.LockTable{PerTransaction: 60, Processes: 100, InUse: test.inUse}), LockTableFull, test.want...)
		})
	}
}

func TestLockRoomAdvisesALimitThatIsEnough(t *testing.T) {
	finding := LockRoom(9000, ir.LockTable{PerTransaction: 60, Processes: 100, InUse: 500})[0]
	wantEqual(t, VerdictOf(finding), RefusesApply)
	wantEqual(t, finding.Remedy[0].Code, "ALTER SYSTEM SET max_locks_per_transaction = 96;")
	wantFindings(t, LockRoom(9000, ir.LockTable{PerTransaction: 96, Processes: 100, InUse: 500}), LockTableFull)
}
