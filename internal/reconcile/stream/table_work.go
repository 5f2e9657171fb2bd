package stream

import (
	"context"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// CopyTotals asks a publisher how many rows first copies will bring, once for each table.
type CopyTotals struct {
	publisher Publisher
	sources   map[ir.TableName]*ir.Source
	// rows has a key for each table that was asked about. Its value is nil if the publisher gave no estimate.
	rows map[ir.TableName]*int64
}

// CopyTotals takes what was read of the publisher earlier. If facts is nil, no total is known and nothing connects to it.
func (p Publisher) CopyTotals(facts *ir.Publisher) *CopyTotals {
	totals := &CopyTotals{publisher: p, rows: map[ir.TableName]*int64{}}
	if facts != nil {
		totals.sources = facts.Sources
	}
	return totals
}

// fill sets the RowsTotal of each copy. A table with a row filter gets none, since an unknown part of its rows is sent.
func (t *CopyTotals) fill(ctx context.Context, copies []ir.TableWork) {
	var unasked []ir.TableName
	for _, work := range copies {
		source := t.sources[work.Table]
		if _, asked := t.rows[work.Table]; !asked && source != nil && len(source.Filters) == 0 {
			unasked = append(unasked, work.Table)
		}
	}
	if len(unasked) > 0 {
		t.ask(ctx, unasked)
	}
	for i, work := range copies {
		copies[i].RowsTotal = t.rows[work.Table]
	}
}

// ask leaves the totals unknown if the publisher fails or is slow, since nothing depends on them.
func (t *CopyTotals) ask(ctx context.Context, tables []ir.TableName) {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	estimates := map[ir.TableName]int64{}
	if t.publisher.ReadTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadRowEstimates(tables, estimates)) }) != nil {
		return
	}
	for _, table := range tables {
		t.rows[table] = nil
		if rows, known := estimates[table]; known {
			t.rows[table] = &rows
		}
	}
}

// ReadTableWork reads the first copies, and then the index builds, that are running on a subscription's tables. A role
// from which the server's views of progress were revoked gets none, and no error.
func (d Database) ReadTableWork(ctx context.Context, subscription ir.Name, totals *CopyTotals) ([]ir.TableWork, error) {
	var copies, builds []ir.TableWork
	if err := d.Query(ctx, catalog.ReadFirstCopies(subscription, &copies), catalog.ReadIndexBuilds(subscription, &builds)); err != nil {
		return nil, err
	}
	totals.fill(ctx, copies)
	return append(copies, builds...), nil
}
