package sqlgen

import (
	"fmt"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

func setGate(step diff.SetGate) []string {
	statements := []string{createFunction(GateFunction(step.Fence, step.Record))}
	switch {
	case step.Record.ReadOnly:
		return append(statements, "ALTER DATABASE "+Ident(step.Database)+" SET default_transaction_read_only TO on")
	case step.EndsReadOnly:
		return append(statements, endReadOnly(step.Database))
	}
	return statements
}

func dropGate(step diff.DropGate) []string {
	statements := []string{fmt.Sprintf("DROP FUNCTION %s.%s()", ir.OwnSchema, step.Fence)}
	if step.ReadOnlyDatabase != "" {
		return append(statements, endReadOnly(step.ReadOnlyDatabase))
	}
	return statements
}

func endReadOnly(database ir.Name) string {
	return "ALTER DATABASE " + Ident(database) + " RESET default_transaction_read_only"
}

// EndReadOnlyHere undoes move_clients in whichever database it is run.
const EndReadOnlyHere = "DO $$ BEGIN EXECUTE pg_catalog.format('ALTER DATABASE %I RESET default_transaction_read_only', pg_catalog.current_database()); END $$;"

// InWritingTransaction lets a script run in a database that a fence has made read-only by default.
func InWritingTransaction(script string) string { return "BEGIN READ WRITE;\n" + script + "\nCOMMIT;" }

// LiftFenceOf is LiftFence for a side whose record is known, and also undoes move_clients.
func LiftFenceOf(record ir.FenceRecord, stem ir.Name) string {
	if !record.ReadOnly {
		return LiftFence(stem)
	}
	return InWritingTransaction(LiftFence(stem) + "\n" + EndReadOnlyHere)
}

// LetRoleFollowDatabase removes a role's own default_transaction_read_only, wherever it is set.
func LetRoleFollowDatabase(role, database ir.Name) string {
	return fmt.Sprintf("ALTER ROLE %[1]s RESET default_transaction_read_only;\nALTER ROLE %[1]s IN DATABASE %[2]s RESET default_transaction_read_only;", Ident(role), Ident(database))
}

// GrantEndingSessions lets a role end the sessions of every role that is not a superuser.
func GrantEndingSessions(role ir.Name) string {
	return "GRANT pg_signal_backend TO " + Ident(role) + ";"
}
