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

func (e *RefusedError) Error() string { return e.Reports[0].Summary + "\n" + e.Reports[0].Detail() }

// NameTakenError is a create or a rename whose name exists. Nothing was changed.
type NameTakenError struct {
	// Elsewhere says what has the name, if that is nothing that the resource could import.
	Elsewhere string
	// Database is set if the object that has the name is in another.
	Database ir.Name
}

func (*NameTakenError) Error() string { return "the name is taken" }

// NotFound is for a name, given to an import or a data source, that is not among those of the database.
func NotFound(database, name ir.Name, names ir.Names) error {
	return fmt.Errorf("it does not exist in database %q%s", database, check.DidYouMean(name, names))
}

// mismatch is for a result that is not what was asked for, as when an event trigger interferes.
func mismatch(remaining []diff.Step) error {
	return fmt.Errorf("the server accepted the change but holds something else, so it was rolled back; "+
		"an event trigger or a concurrent change may be the cause. Still to do would be:\n\n%s", check.Indent(sqlgen.Script(remaining)))
}

// IsNoDatabase reports whether err says that the database does not exist.
func IsNoDatabase(err error) bool { return errors.Is(err, pg.ErrNoDatabase) }

// UnlessNoDatabase drops that error, for a caller to whom a missing database means a missing object.
func UnlessNoDatabase(err error) error {
	if IsNoDatabase(err) {
		return nil
	}
	return err
}

// RefusedFor returns a test for a RefusedError that has only this code.
func RefusedFor(code check.Code) func(error) bool {
	return func(err error) bool {
		refused, ok := errors.AsType[*RefusedError](err)
		return ok && len(refused.Reports) == 1 && refused.Reports[0].Code == code
	}
}

// RefusedAfter has a refusal, if err is one, say what was done before it.
func RefusedAfter(err error, done string) error {
	refused, ok := errors.AsType[*RefusedError](err)
	if !ok {
		return err
	}
	reports := slices.Clone(refused.Reports)
	for i, report := range reports {
		if report.Outcome == check.NothingChanged {
			reports[i].Outcome = done
		}
	}
	return &RefusedError{reports}
}

// IsSlotActive reports whether err says that another process is using a slot.
func IsSlotActive(err error) bool { return pg.State(err) == pgerrcode.ObjectInUse }
