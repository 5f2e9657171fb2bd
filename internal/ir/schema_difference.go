package ir

import "slices"

// SchemaDifference is one object that two databases do not have alike. One of them is the model that the other should follow.
// The parts of an object that only one has are no differences of their own.
type SchemaDifference struct {
	// Want is the model's object and Have the other database's. Either is nil where that database lacks it.
	Want, Have *SchemaObject
	// Changed holds the properties that differ, and Undecided those that the two versions may only print differently.
	Changed, Undecided []Property
	// Lacking and Surplus are the grants that only Want and only Have hold.
	Lacking, Surplus []Grant
	// Tolerable marks a difference that an application of the model is not known to depend on.
	Tolerable bool
}

// Object gives the model's object, or the other where the model has none.
func (d SchemaDifference) Object() *SchemaObject {
	if d.Want != nil {
		return d.Want
	}
	return d.Have
}

// SchemaRepair mends differences that depend on each other.
type SchemaRepair struct {
	// Database and Major are those of the database to mend.
	Database    Name
	Major       Major
	Differences []SchemaDifference
	// Steps is empty where no statement mends the differences without losing data.
	Steps []SchemaStep
}

// SchemaAction is what a step does to an object.
type SchemaAction int

// The actions.
const (
	CreateObject SchemaAction = iota + 1
	AlterObject
	DropObject
	// RetypeColumn gives a column the wanted type, and MoveColumn also makes it its table's last. Both keep its values.
	RetypeColumn
	MoveColumn
	// SetAside renames a type or collation that columns still use, and DropAside drops it once they no longer do.
	SetAside
	DropAside
)

// SchemaStep is one action on one object, after which it is given the properties in Set.
type SchemaStep struct {
	Action     SchemaAction
	Want, Have *SchemaObject
	Set        []Property
	// Former is the column whose values a retype or a move converts. For a move, Have is the new and empty column.
	Former *SchemaObject
	// Strip holds the roles to which default privileges may have given a new object. They lose that before Revoke and Grant.
	Strip         []Name
	Revoke, Grant []Grant
	// InNewTable marks a part of a table that the same repair creates.
	InNewTable bool
	// PrecedesAttach marks a column or a check that a table must have before the same repair attaches it as a partition.
	PrecedesAttach bool
	// Default is the default that a new column gives to the rows that are there already.
	Default string
	// Unfilled holds the materialized views that a new one reads and that have never been refreshed, in the order to do that in.
	Unfilled []*SchemaObject
}

// LabelChange renames an enum's label, or adds one if Former is nil. Before is nil for a new label that goes last.
type LabelChange struct {
	Label          string
	Former, Before *string
}

// AltersLabels reports whether adding and renaming labels makes one enum like the other. A rename changes every row that holds
// the label, so it counts only if the wanted catalog shows it.
func AltersLabels(want, have *SchemaObject) bool {
	changes := LabelChanges(want.List(PropLabels), have.List(PropLabels))
	isGuess := func(change LabelChange) bool {
		return change.Former != nil && !slices.Contains(want.List(FactRenamedLabels), change.Label)
	}
	return changes != nil && !slices.ContainsFunc(changes, isGuess)
}

// LabelChanges gives the changes that make the held labels the wanted ones, or nil if adding or renaming labels cannot.
func LabelChanges(wanted, held []string) []LabelChange {
	var changes []LabelChange
	next, renames := 0, len(wanted) == len(held)
	for _, label := range wanted {
		switch {
		case next < len(held) && held[next] == label:
			next++
		case slices.Contains(held, label) || renames && slices.Contains(wanted, held[next]):
			return nil
		case renames:
			changes = append(changes, LabelChange{Label: label, Former: &held[next]})
			next++
		case next < len(held):
			changes = append(changes, LabelChange{Label: label, Before: &held[next]})
		default:
			changes = append(changes, LabelChange{Label: label})
		}
	}
	if next < len(held) {
		return nil
	}
	return changes
}
