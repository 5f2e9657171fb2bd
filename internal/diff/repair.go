package diff

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// The steps that repair a subscription.
type (
	// AwaitWorkers waits until no worker copies any of the tables and, with Apply, until none applies changes.
	AwaitWorkers struct {
		isStep
		Subscription ir.Name
		Tables       []uint32
		Apply        bool
	}
	// ActAsReplica keeps triggers and foreign keys from acting, until the transaction ends.
	ActAsReplica struct{ isStep }
	// PassFence gets past a switchover's fence, until the transaction ends.
	PassFence struct{ isStep }
	// RefuseRowSecurity has a statement fail where row security would hide rows from it, until the transaction ends.
	RefuseRowSecurity struct{ isStep }
	// TruncateTables empties tables and their partitions.
	TruncateTables struct {
		isStep
		Tables ir.LocalTables
	}
	// DeleteRows empties a table that TRUNCATE cannot.
	DeleteRows struct {
		isStep
		Table *ir.LocalTable
	}
	// ReshapeTable gives an emptied table a part of the publisher's shape. sqlgen has written its statement.
	ReshapeTable struct {
		isStep
		Table     ir.TableName
		Statement string
		// Redacted is set if the statement seems to hold a secret, and RunAs if it must run as that role.
		Redacted  string
		RunAs     ir.Name
		OwnerCode ir.OwnerCode
	}
	// DropCopyOrigin drops the origin that an unfinished copy of the table has left, if any.
	DropCopyOrigin struct {
		isStep
		Subscription ir.Name
		Table        *ir.LocalTable
	}
	// MarkUncopied has the server take the table's first copy to have been cut short.
	MarkUncopied struct {
		isStep
		Subscription ir.Name
		Table        *ir.LocalTable
	}
	// RenameTable renames a table within its schema.
	RenameTable struct {
		isStep
		From, To ir.TableName
	}
	// CreatePlaceholder creates an empty table under the name of a displaced table.
	CreatePlaceholder struct {
		isStep
		ir.DisplacedTable
	}
	// LabelPlaceholder gives a placeholder a comment that names the real table.
	LabelPlaceholder struct {
		isStep
		ir.DisplacedTable
		Subscription ir.Name
	}
	// DropPlaceholder drops a placeholder.
	DropPlaceholder struct {
		isStep
		ir.DisplacedTable
	}
	// SetSkip has the worker skip the next transaction if that finishes at LSN. An LSN of zero cancels the skip.
	SetSkip struct {
		isStep
		Subscription ir.Name
		LSN          ir.LSN
	}
	// AwaitSkip waits until the worker has skipped the transaction.
	AwaitSkip struct {
		isStep
		Subscription ir.Name
	}
	// AdvanceOrigin has the subscription pass over all that commits before Position.
	AdvanceOrigin struct {
		isStep
		Subscription ir.Name
		Position     ir.LSN
		// OnlyForward is for a subscription that has run, and so may have got further meanwhile.
		OnlyForward bool
	}
)

// stop disables the subscription and waits for its workers. That must come before any table changes its state, since a
// worker remembers for good that a table is ready.
func stop(subscription ir.Name, tables []uint32) []Step {
	return []Step{SetEnabled{Subscription: subscription}, AwaitWorkers{Subscription: subscription, Tables: tables, Apply: true}}
}

// Recopy returns the steps that empty subscribed tables and start their copy. reshape runs in the transaction that empties them.
func Recopy(subscription ir.Name, recopy ir.Recopy, reshape ...Step) []Step {
	oids, enable := recopy.Tables.OIDs(), SetEnabled{Subscription: subscription, Enabled: true}
	// A disable does not end a copy that is under way, so the other tables keep streaming until that copy is over.
	steps := []Step{AwaitWorkers{Subscription: subscription, Tables: oids}}
	steps = append(steps, stop(subscription, oids)...)
	steps = slices.Concat(steps, empty(recopy), reshape)
	if recopy.ByCatalog {
		for _, table := range recopy.Tables {
			steps = append(steps, DropCopyOrigin{Subscription: subscription, Table: table}, MarkUncopied{Subscription: subscription, Table: table})
		}
		return append(steps, enable)
	}

	// A refresh finds tables by name. The first refresh subscribes the placeholder in place of the table, and the second
	// does the reverse, with a copy.
	var displaced []ir.DisplacedTable
	for _, table := range recopy.Tables {
		names := table.Displaced()
		displaced = append(displaced, names)
		steps = append(steps, RenameTable{From: names.Name, To: names.Temporary}, CreatePlaceholder{DisplacedTable: names},
			LabelPlaceholder{DisplacedTable: names, Subscription: subscription})
	}
	steps = append(steps, enable, Refresh{Subscription: subscription})
	steps = append(steps, stop(subscription, oids)...)
	steps = append(steps, RestoreNames(displaced)...)
	return append(steps, enable, Refresh{Subscription: subscription, CopyData: true})
}

func empty(recopy ir.Recopy) []Step {
	var steps []Step
	if recopy.ByCatalog || slices.ContainsFunc(recopy.Tables, recopy.SetsOffTriggers) {
		steps = append(steps, ActAsReplica{})
	}
	if recopy.Fenced {
		steps = append(steps, PassFence{})
	}
	deleted := recopy.Deleted()
	truncated := slices.DeleteFunc(slices.Clone(recopy.Tables), func(table *ir.LocalTable) bool { return deleted.Has(table.OID) })
	for _, tables := range recopy.ByOwner(truncated) {
		steps = append(steps, TruncateTables{Tables: tables})
	}
	if len(deleted) > 0 {
		steps = append(steps, RefuseRowSecurity{})
	}
	for _, table := range deleted {
		steps = append(steps, DeleteRows{Table: table})
	}
	return steps
}

// RestoreNames returns the steps that give tables their names again. No worker may be running.
func RestoreNames(displaced []ir.DisplacedTable) []Step {
	var steps []Step
	for _, table := range displaced {
		steps = append(steps, DropPlaceholder{DisplacedTable: table}, RenameTable{From: table.Temporary, To: table.Name})
	}
	return steps
}

// StopAndRestoreNames is RestoreNames for a subscription that may be running, and leaves the subscription enabled or not as the argument says.
func StopAndRestoreNames(subscription ir.Name, displaced []ir.DisplacedTable, enabled bool) []Step {
	if len(displaced) == 0 {
		return nil
	}
	steps := append(stop(subscription, nil), RestoreNames(displaced)...)
	if enabled {
		steps = append(steps, SetEnabled{Subscription: subscription, Enabled: true})
	}
	return steps
}

// Skip returns the steps that get past the transaction that finishes at lsn, and leave the subscription enabled.
func Skip(live *ir.Subscription, lsn ir.LSN, major ir.Major) []Step {
	enable := SetEnabled{Subscription: live.Name, Enabled: true}
	if !major.Has(ir.SkipCommand) {
		return append(stop(live.Name, nil), AdvanceOrigin{Subscription: live.Name, Position: lsn + 1, OnlyForward: true}, enable)
	}
	steps := []Step{SetSkip{Subscription: live.Name, LSN: lsn}}
	if !live.Enabled {
		steps = append(steps, enable)
	}
	return append(steps, AwaitSkip{Subscription: live.Name})
}
