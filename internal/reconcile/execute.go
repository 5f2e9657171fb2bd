package reconcile

import (
	"context"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// execute runs steps that cannot all share a transaction. Neighbours that can, do.
func (c *Client) execute(ctx context.Context, database ir.Name, steps []diff.Step) error {
	channel := func(step diff.Step) sqlgen.Channel { return sqlgen.Statements([]diff.Step{step})[0].Channel }
	for len(steps) > 0 {
		count := 1
		var err error
		switch statement := ddl(steps[:1])[0]; channel(steps[0]) {
		case sqlgen.InTransaction:
			for count < len(steps) && channel(steps[count]) == sqlgen.InTransaction {
				count++
			}
			err = c.cluster.Write(ctx, string(database), func(tx *pg.Tx) error { return tx.Run(ctx, ddl(steps[:count])...) })
		case sqlgen.Alone:
			err = patiently(ctx, stillRunning(steps[0]), func() error {
				return c.cluster.RunAlone(ctx, string(database), statement)
			})
		case sqlgen.Replication:
			err = c.cluster.Command(ctx, string(database), statement)
		}
		if err != nil {
			return err
		}
		steps = steps[count:]
	}
	return nil
}

// stillRunning recognises the refusals that end once a worker, which has just been told to stop, is gone.
func stillRunning(step diff.Step) func(error) bool {
	return func(err error) bool {
		switch step := step.(type) {
		case diff.SetOption:
			return step.Option == ir.TwoPhase && pg.State(err) == pgerrcode.ObjectNotInPrerequisiteState
		case diff.DropSlot:
			return pg.State(err) == pgerrcode.ObjectInUse
		}
		return false
	}
}
