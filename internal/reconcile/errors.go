package reconcile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// RefusedError is a change that findings stopped. Nothing was changed.
type RefusedError struct{ Reports []check.Report }

func (e *RefusedError) Error() string { return e.Reports[0].Summary + "\n" + e.Reports[0].Detail }

// Failures that callers tell apart. Nothing was changed by any of them.
var (
	// ErrExists means that the name is taken by an object that Terraform does not manage here.
	ErrExists = errors.New("the name is taken")
	// ErrStalePlan means that the server changed since the plan, in a way that calls for another kind of change.
	ErrStalePlan = errors.New("the server has changed since the plan was made; plan again")
)

// NotFound is for a name, given to an import or a data source, that is not among those of the database.
func NotFound(database, name ir.Name, names ir.Names) error {
	return fmt.Errorf("it does not exist in database %q%s", database, check.DidYouMean(name, names))
}

// mismatch is for a result that is not what was asked for, as when an event trigger interferes.
func mismatch(remaining []diff.Step) error {
	return fmt.Errorf("the server accepted the change but holds something else, so it was rolled back; "+
		"an event trigger or a concurrent change may be the cause. Still to do would be:\n\n%s", check.Indent(sqlgen.Script(remaining)))
}

func isNoDatabase(err error) bool { return errors.Is(err, pg.ErrNoDatabase) }

// foretellers are the findings that foretell each of the server's refusals.
var foretellers = map[string][]check.Code{
	pgerrcode.UndefinedTable:         {check.UnknownTable},
	pgerrcode.InvalidSchemaName:      {check.UnknownTable},
	pgerrcode.UndefinedColumn:        {check.UnknownColumn, check.FilterUnmanagedColumn},
	pgerrcode.InvalidColumnReference: {check.UnknownColumn},
	pgerrcode.InsufficientPrivilege:  {check.MissingPrivilege},
	pgerrcode.InvalidParameterValue:  {check.UnpublishableRelation, check.PartitionFilterNeedsRoot},
	pgerrcode.WrongObjectType:        {check.UnpublishableRelation},
	pgerrcode.FeatureNotSupported:    {check.InvalidFilter},

	pgerrcode.ObjectNotInPrerequisiteState: {check.WALLevelNotLogical},
}

// explain turns a refusal of the steps into the finding that says what to do, where there is one.
func explain(err error, subject check.Subject, findings []check.Finding, steps []diff.Step) error {
	refusal, ok := errors.AsType[*pg.Error](err)
	if !ok || !refusal.Statement.DDL {
		return err
	}
	for _, code := range foretellers[refusal.State] {
		if foretold := slices.DeleteFunc(slices.Clone(findings), func(f check.Finding) bool { return f.Code != code }); len(foretold) > 0 {
			return &RefusedError{[]check.Report{check.Explain(subject, foretold, refusal.Error())}}
		}
	}
	if tables := suspectFilters(refusal, diff.Written(steps)); len(tables) > 0 {
		return &RefusedError{[]check.Report{check.Explain(subject, check.RefusedFilters(tables), refusal.Error())}}
	}
	return err
}

// suspectFilters returns the table whose filter the server refused or, when it does not say which, the candidates.
func suspectFilters(refusal *pg.Error, written []diff.Listing) []ir.TableName {
	written = slices.DeleteFunc(written, func(l diff.Listing) bool { return l.Member.Filter == "" })
	if table, found := sqlgen.TableAt(refusal.Statement.SQL, refusal.Position, written); found {
		return []ir.TableName{table}
	}
	var tables []ir.TableName
	if refusal.State == pgerrcode.FeatureNotSupported {
		for _, listing := range written {
			tables = append(tables, listing.Table)
		}
	}
	return tables
}

func refusedFor(code check.Code) func(error) bool {
	return func(err error) bool {
		refused, ok := errors.AsType[*RefusedError](err)
		return ok && refused.Reports[0].Code == code
	}
}

// advisedError is a failure with what to do about it.
type advisedError struct {
	err    error
	advice string
}

func (e *advisedError) Error() string { return e.err.Error() + "\n\n" + e.advice }
func (e *advisedError) Unwrap() error { return e.err }

func advised(err error, advice string) error {
	if err == nil {
		return nil
	}
	return &advisedError{err, advice}
}
