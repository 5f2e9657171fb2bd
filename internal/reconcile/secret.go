package reconcile

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// HoldsSecret reports whether the step's SQL has a password in it.
func HoldsSecret(step diff.Step) bool {
	return slices.ContainsFunc(sqlgen.Statements([]diff.Step{step}), func(s sqlgen.Statement) bool { return len(s.Secrets) > 0 })
}

// BeginWithSecret starts a transaction, and reports whether its statements are hidden from the server's log. In the same
// round trip it tries the role's right to the steps, without their secrets, since the server logs a statement that it refuses.
func BeginWithSecret(ctx context.Context, tx *pg.Tx, steps ...diff.Step) (hidden bool, err error) {
	var denial error
	var trials []pg.Statement
	for _, step := range steps {
		trials = append(trials, pg.Statement{SQL: sqlgen.RightsTrial(step), Refused: func(refusal *pg.Error) {
			if refusal.State == pgerrcode.InsufficientPrivilege {
				refusal.Statement = DDL([]diff.Step{step})[0]
				denial = refusal
			}
		}, IsTrial: true})
	}
	hidden, err = tx.BeginHidden(ctx, trials...)
	return hidden, cmp.Or(err, denial)
}
