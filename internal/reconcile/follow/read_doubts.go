package follow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// timeInPlan bounds each of a plan's looks at the slot and at the rows. The apply takes the time that they need.
const timeInPlan = 5 * time.Second

// answerDoubts leaves a doubt without an answer if a plan's time runs out, which counts for no finding.
func (f *Follower) answerDoubts(ctx context.Context, doubts []doubt) error {
	reading := ctx
	if f.isForPlan {
		var cancel context.CancelFunc
		reading, cancel = context.WithTimeout(ctx, timeInPlan)
		defer cancel()
	}
	for _, d := range doubts {
		var found answer
		err := f.Publisher.Use(func(publisher stream.Database) (err error) {
			found, err = f.answerDoubt(reading, publisher, d)
			return err
		})
		refusal, isRefused := errors.AsType[*pg.Error](err)
		switch {
		case reading.Err() != nil:
			return ctx.Err()
		case isRefused && strings.HasPrefix(refusal.State, "22"):
			// The message of a data exception quotes the value.
			found = answer{differs: true}
		case isRefused:
			found = answer{failure: refusal.Message}
		case err != nil:
			return err
		}
		f.seen.answers[d.key()] = found
	}
	return nil
}

func (f *Follower) answerDoubt(ctx context.Context, publisher stream.Database, d doubt) (answer, error) {
	tflog.Info(ctx, "Reading the rows from before a migration", map[string]any{"table": d.table.String(), "column": d.column})
	condition, err := earlierRows(ctx, publisher, d)
	if err != nil {
		return answer{}, err
	}
	if d.local.IsZero() {
		return readValues(ctx, publisher, d, condition)
	}
	// The subscriber's snapshot comes first, so that it has no change which the publisher's lacks.
	var found answer
	err = readDigests(ctx, f.Subscriber, d.local, sqlgen.DigestsOfRows(d.local, d.localIsSplit, d.held, "true"), func(held nextDigest) error {
		return readDigests(ctx, publisher, d.table, sqlgen.DigestsOfRows(d.table, d.isPartitioned, d.wanted, condition), func(wanted nextDigest) (err error) {
			found.differs, err = lacksSome(wanted, held, d.needsWitness)
			return err
		})
	})
	return found, err
}

// earlierRows writes the condition for the rows whose value in the column the stream does not bring.
func earlierRows(ctx context.Context, publisher stream.Database, d doubt) (string, error) {
	if d.upTo == 0 {
		return "true", nil
	}
	if !d.isRewritten {
		return sqlgen.WrittenUpTo(d.upTo, nil), nil
	}
	var mayBeLarge []ir.Name
	oids := make([]string, len(d.leaves))
	for i, oid := range d.leaves {
		oids[i] = fmt.Sprint(oid)
	}
	err := publisher.Query(ctx, pg.Query(`
SELECT true FROM pg_class WHERE oid = ANY ($1::oid[]) AND pg_relation_size(NULLIF(reltoastrelid, 0)) > 0
  AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = pg_class.oid AND attname = $2 AND attlen < 0) LIMIT 1`, func(struct{ HasLarge bool }) error {
		mayBeLarge = []ir.Name{d.column}
		return nil
	}, pg.Array(oids), pg.Text(d.column)))
	return sqlgen.WrittenUpTo(d.upTo, mayBeLarge), err
}

func readValues(ctx context.Context, publisher stream.Database, d doubt, condition string) (answer, error) {
	var found answer
	var refusal *pg.Error
	query := pg.Query(sqlgen.ValuesOfColumn(d.table, d.isPartitioned, d.column, condition), func(row struct{ Value *string }) error {
		found.differs, found.value = found.value != "", ir.NoEarlierValue
		if row.Value != nil {
			found.value = sqlgen.Literal(*row.Value)
		}
		return nil
	}).Reading(d.table)
	query.Refused = func(err *pg.Error) { refusal = err }
	err := publisher.ReadTx(ctx, func(tx *pg.Tx) error {
		found, refusal = answer{}, nil
		if err := tx.Run(ctx, query); err != nil || refusal == nil {
			return err
		}
		return refusal
	})
	return found, err
}

// nextDigest gives the digests of a table's rows in order, and then nil.
type nextDigest func() ([]byte, error)

func readDigests(ctx context.Context, database stream.Database, table ir.TableName, query string, use func(nextDigest) error) error {
	const pageSize = 50_000
	return database.RolledBackTx(ctx, func(tx *pg.Tx) error {
		owners := map[ir.TableName]pg.CodeOwners{}
		// This side is idle while the other sorts.
		if err := tx.Run(ctx, pg.LimitIdleTime(0), pg.ReadCodeOwners([]ir.TableName{table}, owners)); err != nil {
			return err
		}
		cursor := pg.Cursor{Name: `"terraform_digests"`, Table: table, Owners: owners[table]}
		declare, err := cursor.Declare(query)
		if err == nil {
			err = tx.Run(ctx, declare...)
		}
		if err != nil {
			return err
		}
		var page [][]byte
		return use(func() ([]byte, error) {
			var refusal *pg.Error
			if len(page) == 0 {
				keep := func(row struct{ Digest []byte }) error {
					page = append(page, row.Digest)
					return nil
				}
				if err := tx.Run(ctx, pg.Fetch(cursor, pageSize, keep, func(err *pg.Error) { refusal = err })); err != nil {
					return nil, err
				}
			}
			if refusal != nil {
				return nil, refusal
			} else if len(page) == 0 {
				return nil, nil
			}
			digest := page[0]
			page = page[1:]
			return digest, nil
		})
	})
}

// lacksSome reports whether held lacks one of wanted, counting duplicates. With needsWitness, it also counts if only held has any.
func lacksSome(wanted, held nextDigest, needsWitness bool) (bool, error) {
	for matched := 0; ; matched++ {
		want, err := wanted()
		if err != nil || want == nil && (matched > 0 || !needsWitness) {
			return false, err
		}
		have, err := held()
		for err == nil && have != nil && bytes.Compare(have, want) < 0 {
			have, err = held()
		}
		if err != nil || want == nil || !bytes.Equal(have, want) {
			return want != nil || have != nil, err
		}
	}
}
