package reconcile

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Retype asks for a column to get another type.
type Retype struct {
	Database ir.Name
	Table    ir.TableName
	Column   ir.Name
	Type     ir.TypeName
	Using    ir.Expression
}

// Subject names the column in reports.
func (r Retype) Subject() check.Subject {
	return check.Subject{Kind: "Retype of", Name: ir.Dotted(r.Table.Schema, r.Table.Name, r.Column)}
}

// retypeSurvey is the table, its descendants and their publications.
type retypeSurvey struct {
	facts  ir.Facts
	family []ir.TableName
	found  catalog.Publications
	steps  []diff.Step
}

func (r Retype) survey(ctx context.Context, tx *pg.Tx, first ...pg.Statement) (*retypeSurvey, error) {
	s := &retypeSurvey{found: catalog.Publications{}}
	if err := tx.Run(ctx, append(first, catalog.ReadFamily(r.Table, &s.family), catalog.ReadServer(major(tx), &s.facts.Server))...); err != nil {
		return nil, err
	}
	scope := catalog.Scope{Tables: append([]ir.TableName{r.Table}, s.family...), Detailed: []ir.TableName{r.Table}}
	statements := append(catalog.ReadPublicationsOver(major(tx), s.found, s.family, true), catalog.ReadTables(major(tx), scope, &s.facts.Tables))
	if len(s.family) == 0 {
		statements = append(statements, catalog.ReadTableNames(&s.facts.AllTables))
	}
	err := tx.Run(ctx, statements...)
	s.steps = diff.Retype(diff.RetypeColumn{Table: r.Table, Column: r.Column, Type: r.Type, Using: r.Using}, s.family, s.found.Sorted())
	return s, err
}

func (r Retype) findings(c *Client, s *retypeSurvey) []check.Finding {
	checker := c.checker(&s.facts)
	return slices.Concat(checker.Column(r.Table, r.Column), checker.TablePrivileges(s.family))
}

func (r Retype) columnType(s *retypeSurvey) ir.TypeName {
	var column ir.Column
	if table := s.facts.Tables.Get(r.Table); table != nil {
		column, _ = table.Column(r.Column)
	}
	return column.Type
}

// PlanRetype checks a retype. It only reads.
func (c *Client) PlanRetype(ctx context.Context, retype Retype) (plan Plan, err error) {
	if c.Offline() {
		return plan, nil
	}
	err = c.cluster.Read(ctx, string(retype.Database), func(tx *pg.Tx) error {
		s, err := retype.survey(ctx, tx)
		if err == nil {
			plan = c.plan(retype.Subject(), retype.findings(c, s), nil, s.steps)
		}
		return err
	})
	if isNoDatabase(err) {
		err = nil
	}
	return plan, err
}

// ApplyRetype takes the table out of each publication that uses the column, retypes it and puts the table back, in
// one transaction. It returns the SQL that it ran.
func (c *Client) ApplyRetype(ctx context.Context, retype Retype) (string, error) {
	lock := pg.LockAgainstPublications(retype.Table.String())
	var before, after *retypeSurvey
	err := c.write(ctx, retype.Database, func(tx *pg.Tx) (err error) {
		if before, err = retype.survey(ctx, tx, lock); err != nil {
			return err
		}
		findings := retype.findings(c, before)
		if err := c.refuse(retype.Subject(), findings, nil); err != nil {
			return err
		}
		if after, err = retype.survey(ctx, tx, ddl(before.steps)...); err != nil {
			return explain(err, retype.Subject(), findings, before.steps)
		}
		for name, was := range before.found {
			written := slices.DeleteFunc(slices.Clone(before.steps), func(step diff.Step) bool {
				add, ok := step.(diff.AddTables)
				return !ok || add.Publication != name
			})
			if remaining := diff.Publication(after.found[name], asWritten(was, after.found[name], written)); len(remaining) > 0 {
				return mismatch(remaining)
			}
		}
		return nil
	}, func(ctx context.Context, tx *pg.Tx) (bool, error) {
		if retype.columnType(before) == retype.columnType(after) {
			return false, fmt.Errorf("%w, and the column's type is the same either way", pg.ErrOutcomeUnknown)
		}
		now, err := retype.survey(ctx, tx, lock)
		return err == nil && retype.columnType(now) == retype.columnType(after), err
	})
	if err != nil {
		return "", err
	}
	return sqlgen.Script(before.steps), nil
}
