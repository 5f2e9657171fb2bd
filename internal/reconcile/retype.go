package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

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
		statements = append(statements, catalog.ReadTableNames(&s.facts.TableNames))
	}
	err := tx.Run(ctx, statements...)
	s.steps = diff.Retype(diff.RetypeColumn{Table: r.Table, Column: r.Column, Type: r.Type, Using: r.Using}, s.family, s.found.Sorted())
	if len(s.family) > 1 {
		// The ALTER would wait a lock_timeout for each descendant, with the application queued behind the first.
		descendants := slices.DeleteFunc(slices.Clone(s.family), func(name ir.TableName) bool { return name == r.Table })
		s.steps = slices.Insert(s.steps, 0, diff.Step(diff.LockTables{Tables: append([]ir.TableName{r.Table}, descendants...)}))
	}
	return s, err
}

// lostIdentities returns the steps that restore what a retype takes from partitions. The server rebuilds their
// indexes, perhaps under other names, but does not mark them as the identity again, and so blocks every UPDATE.
func lostIdentities(before, after *ir.Tables) []diff.Step {
	var steps []diff.Step
	for _, table := range after.All() {
		if was := before.Get(table.Name); was != nil && table.Identity.Dangling() && !was.Identity.Dangling() {
			index := rebuiltIndex(before, after, was, was.Identity.Index)
			steps = append(steps, diff.SetIdentity{Table: table.Name, Identity: ir.Identity{Mode: ir.IdentityIndex, Index: index}})
		}
	}
	return steps
}

// rebuiltIndex follows an index up to the one that is attached to no other, which keeps its name, and down again.
func rebuiltIndex(before, after *ir.Tables, table *ir.Table, name ir.Name) ir.Name {
	if index, _ := table.Index(name); index.Parent != "" {
		parent := rebuiltIndex(before, after, before.Parent(table), index.Parent)
		for _, rebuilt := range after.Get(table.Name).Indexes {
			if rebuilt.Parent == parent {
				return rebuilt.Name
			}
		}
	}
	return name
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

// explain adds what to do when the values, or a filter that is put back, do not fit the new type.
func (r Retype) explain(err error, findings []check.Finding, steps []diff.Step) error {
	if refusal, ok := errors.AsType[*pg.Error](err); ok && refusal.Statement.DDL {
		unfit := slices.Contains([]string{pgerrcode.UndefinedFunction, pgerrcode.DatatypeMismatch, pgerrcode.CannotCoerce, pgerrcode.FeatureNotSupported}, refusal.State)
		if unfit && !refusal.Statement.Exclusive {
			return fmt.Errorf("a row filter does not fit the new type, so nothing was changed; first change or remove that filter:\n%w", err)
		} else if refusal.State == pgerrcode.DatatypeMismatch {
			return fmt.Errorf("nothing was changed; where the values need converting, give the expression in the using argument:\n%w", err)
		}
	}
	return explain(err, r.Subject(), findings, steps)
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
			return retype.explain(err, findings, before.steps)
		}
		restore := lostIdentities(before.facts.Tables, after.facts.Tables)
		before.steps = append(before.steps, restore...)
		if err := tx.Run(ctx, ddl(restore)...); err != nil {
			return err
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
