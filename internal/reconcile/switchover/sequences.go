package switchover

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// sequenceChange is a sequence of the follower, with the state that it gets.
type sequenceChange struct {
	ir.SequenceCopy
	state ir.SequenceState
}

// copySequences brings the follower's sequences up to the leader's, and marks the follower's WAL. It reads the catalogs
// again only if a stamp has changed.
func (r *runner) copySequences(ctx context.Context) error {
	changes, stamps, err := r.readSequences(ctx)
	if !maps.Equal(stamps, r.stamps) && ctx.Err() == nil && !pg.IsUnreachable(err) {
		if err := r.checkTablesAgain(ctx); err != nil {
			return err
		}
		changes, _, err = r.readSequences(ctx)
	}
	if err != nil {
		return err
	}
	var transactions [][]pg.Statement
	for some := range slices.Chunk(changes, stream.SequencesPerTransaction) {
		transactions = append(transactions, setSequences(some))
	}
	follower := r.Follower()
	transactions = append(transactions, stream.MarkTransactions(follower.Facts.Server, &r.since)...)
	return r.databases[follower.Side].RunInOneTrip(ctx, transactions...)
}

// readSequences takes one round trip to each side, which also brings its stamp.
func (r *runner) readSequences(ctx context.Context) ([]sequenceChange, map[ir.Side]catalog.Stamp, error) {
	leader, follower := r.checked.Leader(), r.checked.Follower()
	copies := slices.DeleteFunc(r.checked.SequenceCopies(leader, follower), func(pair ir.SequenceCopy) bool { return pair.To == nil })
	var onLeader, onFollower []ir.TableName
	for _, pair := range copies {
		onLeader = append(onLeader, pair.From.Name)
		if !pair.Exact {
			onFollower = append(onFollower, pair.To.Name)
		}
	}
	from, to := map[ir.TableName]ir.SequenceState{}, map[ir.TableName]ir.SequenceState{}
	stamps, err := r.readStamps(ctx, map[ir.Side][][]pg.Statement{
		leader.Side: stream.SequenceReads(onLeader, from), follower.Side: stream.SequenceReads(onFollower, to),
	})
	changes := make([]sequenceChange, len(copies))
	for i, pair := range copies {
		changes[i] = sequenceChange{pair, pair.Result(from[pair.From.Name], to[pair.To.Name])}
	}
	return changes, stamps, err
}

func setSequences(changes []sequenceChange) []pg.Statement {
	var statements []pg.Statement
	var names, lasts, called, directions []string
	for _, change := range changes {
		if change.To.Cached {
			statements = append(statements, pg.Statement{SQL: sqlgen.DiscardCache(change.To), DDL: true})
		}
		direction := 1
		if change.Exact {
			direction = 0
		} else if change.To.Descends {
			direction = -1
		}
		names = append(names, sqlgen.Table(change.To.Name))
		lasts = append(lasts, strconv.FormatInt(change.state.Last, 10))
		called = append(called, strconv.FormatBool(change.state.Called))
		directions = append(directions, strconv.Itoa(direction))
	}
	return append(statements, pg.Statement{SQL: sqlgen.SetSequences, Args: []pg.Arg{pg.Array(names), pg.Array(lasts), pg.Array(called), pg.Array(directions)}})
}
