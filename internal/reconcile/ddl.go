package reconcile

import (
	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// DDL gives the statements of the steps, with all that pg must know to run them safely.
func DDL(steps []diff.Step) []pg.Statement {
	var statements []pg.Statement
	for _, s := range sqlgen.Statements(steps) {
		if s.PlainIndex.Name != "" {
			statements = append(statements, catalog.RequirePlainIndex(s.PlainIndex))
		}
		statement := pg.Statement{
			SQL: s.SQL, Redacted: s.Redacted, Secrets: s.Secrets, DDL: true, Exclusive: s.Exclusive, OnlyWaits: s.OnlyWaits,
			OwnerCode: s.OwnerCode, Uses: s.Uses, OwnerLock: s.OwnerLock, Retyped: s.Retyped,
		}
		if s.RunAs != "" {
			statement.RunAs = sqlgen.Ident(s.RunAs)
		}
		for _, table := range s.Tables {
			statement.Tables = append(statement.Tables, sqlgen.Table(table))
		}
		statements = append(statements, statement)
	}
	return statements
}
