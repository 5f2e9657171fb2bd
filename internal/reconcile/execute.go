package reconcile

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// DDL readies steps for running.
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
		for _, table := range s.Tables {
			statement.Tables = append(statement.Tables, sqlgen.Table(table))
		}
		statements = append(statements, statement)
	}
	return statements
}

// Execute runs steps that cannot all share a transaction. Neighbours that can, do. A step that runs alone is repeated
// for a short while if mayPass, which may be nil, says so of its error.
func (c *Client) Execute(ctx context.Context, database ir.Name, steps []diff.Step, mayPass func(diff.Step, error) bool) error {
	channel := func(step diff.Step) sqlgen.Channel { return sqlgen.Statements([]diff.Step{step})[0].Channel }
	for len(steps) > 0 {
		count := 1
		var err error
		switch channel(steps[0]) {
		case sqlgen.InTransaction:
			for count < len(steps) && channel(steps[count]) == sqlgen.InTransaction {
				count++
			}
			err = c.Cluster.Write(ctx, string(database), func(tx *pg.Tx) error { return tx.Run(ctx, DDL(steps[:count])...) })
		case sqlgen.Alone:
			repeatable := func(err error) bool { return mayPass != nil && mayPass(steps[0], err) }
			err = RetryWhile(ctx, OtherResourceWait, repeatable, func() error { return c.Cluster.RunAlone(ctx, string(database), DDL(steps[:1])[0]) })
		case sqlgen.Replication:
			err = c.Cluster.Command(ctx, string(database), DDL(steps[:1])[0])
		}
		if err != nil {
			return err
		}
		steps = steps[count:]
	}
	return nil
}
