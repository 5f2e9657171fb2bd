package switchover

import (
	"context"
	"slices"
	"strconv"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// copySequences sets each of the follower's sequences to the state of the matching sequence on the leader.
func (s *snapshot) copySequences(ctx context.Context) error {
	copies := slices.DeleteFunc(s.SequenceCopies(s.Leader(), s.Follower()), func(pair ir.SequenceCopy) bool { return pair.To == nil })
	names := make([]ir.TableName, len(copies))
	for i, pair := range copies {
		names[i] = pair.From.Name
	}
	states, err := s.databases[s.Leader().Side].ReadSequenceStates(ctx, names)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(copies, stream.SequencesPerTransaction) {
		err := s.databases[s.Follower().Side].WriteTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, setSequences(some, states)...) })
		if err != nil {
			return err
		}
	}
	return nil
}

func setSequences(copies []ir.SequenceCopy, states map[ir.TableName]ir.SequenceState) []pg.Statement {
	var statements []pg.Statement
	var names, lasts, called []string
	for _, pair := range copies {
		state := states[pair.From.Name]
		if pair.To.Cached {
			statements = append(statements, pg.Statement{SQL: sqlgen.DiscardCache(pair.To.Name, state.Last), DDL: true})
		}
		names = append(names, sqlgen.Table(pair.To.Name))
		lasts = append(lasts, strconv.FormatInt(state.Last, 10))
		called = append(called, strconv.FormatBool(state.Called))
	}
	return append(statements, pg.Statement{SQL: sqlgen.SetSequences, Args: []pg.Arg{pg.Array(names), pg.Array(lasts), pg.Array(called)}})
}
