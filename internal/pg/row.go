package pg

import (
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

// row is the current row of an answer, for pgx to scan into a struct.
type row struct {
	types  *pgtype.Map
	fields []pgconn.FieldDescription
	values [][]byte
	// plans holds a way to decode each column, chosen at the first row.
	plans []pgtype.ScanPlan
}

var _ pgx.CollectableRow = (*row)(nil)

func (r *row) describe(fields []pgproto3.FieldDescription) {
	r.fields, r.plans = nil, nil
	for _, field := range fields {
		r.fields = append(r.fields, pgconn.FieldDescription{Name: string(field.Name), DataTypeOID: field.DataTypeOID, Format: field.Format})
	}
}

func (r *row) Scan(targets ...any) error {
	if len(targets) != len(r.values) {
		return errors.New("a query has fewer columns than its row has fields")
	}
	for i, target := range targets {
		if i == len(r.plans) {
			r.plans = append(r.plans, r.types.PlanScan(r.fields[i].DataTypeOID, r.fields[i].Format, target))
		}
		if err := r.plans[i].Scan(r.values[i], target); err != nil {
			return pgx.ScanArgError{ColumnIndex: i, Err: err}
		}
	}
	return nil
}

func (r *row) FieldDescriptions() []pgconn.FieldDescription { return r.fields }
func (r *row) RawValues() [][]byte                          { return r.values }
func (*row) Values() ([]any, error)                         { return nil, errors.ErrUnsupported }
