package switchover

import (
	"context"
	"slices"
	"strconv"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// countersAtOnce bounds the locks of one transaction.
const countersAtOnce = 500

func readCounters(ctx context.Context, at side, names []ir.TableName) (map[ir.TableName]ir.CounterValue, error) {
	values := map[ir.TableName]ir.CounterValue{}
	for some := range slices.Chunk(names, countersAtOnce) {
		if err := at.Read(ctx, func(ir.Major) []pg.Statement { return catalog.ReadCounterValues(some, values) }); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// copyCounters sets each of the follower's sequences to just where the leader's stands.
func (s *survey) copyCounters(ctx context.Context) error {
	copies := slices.DeleteFunc(s.CounterCopies(s.Leader(), s.Follower()), func(pair ir.CounterCopy) bool { return pair.To == nil })
	names := make([]ir.TableName, len(copies))
	for i, pair := range copies {
		names[i] = pair.From.Name
	}
	values, err := readCounters(ctx, s.sides[s.Leader().Side], names)
	if err != nil {
		return err
	}
	target := s.sides[s.Follower().Side]
	for some := range slices.Chunk(copies, countersAtOnce) {
		err := target.Cluster.Write(ctx, string(target.Database), func(tx *pg.Tx) error { return tx.Run(ctx, setCounters(some, values)...) })
		if err != nil {
			return err
		}
	}
	return nil
}

func setCounters(copies []ir.CounterCopy, values map[ir.TableName]ir.CounterValue) []pg.Statement {
	var statements []pg.Statement
	var names, lasts, called []string
	for _, pair := range copies {
		value := values[pair.From.Name]
		if pair.To.Cached {
			statements = append(statements, pg.Statement{SQL: sqlgen.DiscardCache(pair.To.Name, value.Last), DDL: true})
		}
		names = append(names, sqlgen.Table(pair.To.Name))
		lasts = append(lasts, strconv.FormatInt(value.Last, 10))
		called = append(called, strconv.FormatBool(value.Called))
	}
	return append(statements, pg.Statement{SQL: sqlgen.SetCounters, Args: []pg.Arg{pg.Array(names), pg.Array(lasts), pg.Array(called)}})
}
