package subscription

import (
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

const (
	checkConninfo = "Check conninfo and the password: the subscriber's server connects with them, not Terraform. " +
		"The role needs REPLICATION, and a line in the publisher's pg_hba.conf."
	createTablesFirst = "DDL is not replicated. Set sync_schema, or create every published table and sequence on the subscriber first, for instance from pg_dump --schema-only."
	useOrDropSlot     = "To use the slot that is on the publisher, set create_slot = false. Otherwise drop it there, or choose another slot_name."
)

var advice = reconcile.Advice{
	{
		State: pgerrcode.InsufficientPrivilege, When: func(refusal *pg.Error) bool { return strings.Contains(refusal.Message, "oauth_") },
		Text: "The server lets no subscription use this setting, not even a superuser's, so take it out of conninfo.",
	},
	{State: pgerrcode.InsufficientPrivilege, Codes: []check.Code{check.MissingPrivilege}},
	{State: pgerrcode.UndefinedObject, Codes: []check.Code{check.UnusableForeignServer}},
	{
		State: pgerrcode.ConnectionFailure, When: func(refusal *pg.Error) bool { return strings.Contains(refusal.Error(), "startup parameter") },
		Text: "Without the publisher in reach, the provider adds row_security=off to the connection's options. If a proxy refuses that, " +
			"set publisher or check_publisher, or waive " + string(check.RowSecurityHidesRows) + ".",
	},
	{State: pgerrcode.ConnectionFailure, Text: checkConninfo},
	{State: pgerrcode.UndefinedTable, Text: createTablesFirst},
	{State: pgerrcode.InvalidSchemaName, Text: createTablesFirst},
	{
		State: pgerrcode.ProhibitedSQLStatementAttemptedSQLRoutineException,
		Text:  "A subscription of a role that is not a superuser must log in with a password; give one in password_wo, or with server in the user mapping.",
	},
	// The subscriber passes on the publisher's refusal of a slot without its SQLSTATE.
	{
		When: func(refusal *pg.Error) bool { return strings.Contains(refusal.Error(), "already exists") },
		Text: useOrDropSlot,
	},
}

func orphanAdvice(slot ir.Name) string {
	return fmt.Sprintf("Making a slot waits for the publisher's open write transactions. Unless the subscription exists, slot %s may have been left "+
		"on the publisher, where it holds WAL. Set create_slot = false to use it, or run there:\n\n%s",
		slot, check.Indent(sqlgen.DropSlot(slot)))
}
