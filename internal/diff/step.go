// Package diff turns a live and a desired value into ordered steps. It is pure.
package diff

import "terraform-provider-postgresql/internal/ir"

// Step is one change to the server.
type Step interface{ step() }

// isStep is embedded by every step.
type isStep struct{}

func (isStep) step() {}

// Listing is a table with the way that a publication lists it.
type Listing struct {
	Table  ir.TableName
	Member ir.Member
}

// The steps that change a publication.
type (
	// CreatePublication creates the members and the options; the comment and the owner are steps of their own.
	CreatePublication struct {
		isStep
		Publication *ir.Publication
	}
	// DropPublication drops a publication.
	DropPublication struct {
		isStep
		Publication ir.Name
	}
	// ReplacePublication swaps between all tables and a selection, or from all sequences to one. No ALTER leads back to a selection.
	ReplacePublication struct {
		isStep
		Old ir.Name
		New *ir.Publication
	}
	// RenamePublication renames a publication.
	RenamePublication struct {
		isStep
		From, To ir.Name
	}
	// AddTables lists more tables.
	AddTables struct {
		isStep
		Publication ir.Name
		Tables      []Listing
	}
	// DropTables takes tables out.
	DropTables struct {
		isStep
		Publication ir.Name
		Tables      []ir.TableName
	}
	// SetTables replaces the list of tables. The server drops every table and schema that the statement does not repeat.
	SetTables struct {
		isStep
		Publication ir.Name
		Tables      []Listing
	}
	// AddSchemas lists more schemas.
	AddSchemas struct {
		isStep
		Publication ir.Name
		Schemas     ir.Names
	}
	// DropSchemas takes schemas out.
	DropSchemas struct {
		isStep
		Publication ir.Name
		Schemas     ir.Names
	}
	// SetAllObjects sets all tables, their exceptions and all sequences, which the server takes only together.
	SetAllObjects struct {
		isStep
		Publication *ir.Publication
		// Locked holds the former and the new exceptions.
		Locked []ir.TableName
	}
	// SetPublicationOption sets one option.
	SetPublicationOption struct {
		isStep
		Publication ir.Name
		Option      ir.Option
		Value       ir.Setting
	}
)

// ObjectKind is the SQL keyword for something that has an owner and a comment.
type ObjectKind string

// KindPublication is a publication.
const KindPublication ObjectKind = "PUBLICATION"

// SetOwner hands an object to a role.
type SetOwner struct {
	isStep
	Kind  ObjectKind
	Name  ir.Name
	Owner ir.Name
}

// SetComment sets an object's comment; an empty one removes it.
type SetComment struct {
	isStep
	Kind    ObjectKind
	Name    ir.Name
	Comment string
}

// The steps that change a table.
type (
	// LockTables takes ACCESS EXCLUSIVE on all of the tables. It waits long only for the first.
	LockTables struct {
		isStep
		Tables []ir.TableName
	}
	// SetIdentity sets one table's replica identity.
	SetIdentity struct {
		isStep
		Table    ir.TableName
		Identity ir.Identity
	}
	// RetypeColumn changes a column's type.
	RetypeColumn struct {
		isStep
		Table  ir.TableName
		Column ir.Name
		Type   ir.TypeName
		Using  ir.Expression
	}
)
