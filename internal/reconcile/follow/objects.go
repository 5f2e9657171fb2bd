package follow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file holds small questions about one object of a schema.

// qualifiedName takes apart the spelling of an object that is in a schema.
func qualifiedName(object *ir.SchemaObject) ir.TableName {
	schemaName, rest := cutName(object.Spelling)
	name, _ := cutName(strings.TrimPrefix(rest, "."))
	return ir.TableName{Schema: schemaName, Name: name}
}

// ownName is an object's name without that of its schema or its table.
func ownName(object *ir.SchemaObject) ir.Name {
	name := qualifiedName(object)
	return cmp.Or(name.Name, name.Schema)
}

// cutName takes the first name off a spelling, in which every name is quoted.
func cutName(spelling string) (name ir.Name, rest string) {
	if !strings.HasPrefix(spelling, `"`) {
		return "", spelling
	}
	end := ir.ClosingQuote(spelling, '"', false)
	return ir.Name(strings.ReplaceAll(spelling[1:end-1], `""`, `"`)), spelling[end:]
}

// describe words an object for pending and for messages.
func describe(object *ir.SchemaObject) string { return string(object.ID.Kind) + " " + object.ID.Name }

func find[T any](items []*T, matches func(*T) bool) *T {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		return items[at]
	}
	return nil
}

// firstPart takes nil for the whole, and gives nil if there is no such part.
func firstPart(whole *ir.SchemaObject, kind ir.SchemaKind) *ir.SchemaObject {
	if whole == nil {
		return nil
	}
	return find(whole.Parts, func(part *ir.SchemaObject) bool { return part.ID.Kind == kind })
}

// columnsOf takes nil for a table that does not exist.
func columnsOf(table *ir.SchemaObject) map[ir.Name]*ir.SchemaObject {
	columns := map[ir.Name]*ir.SchemaObject{}
	if table != nil {
		for _, column := range table.PartsOf(ir.ColumnKind) {
			columns[ownName(column)] = column
		}
	}
	return columns
}

// parentsOf gives the partitioned table of a partition, or the parents of an inheritance child.
func parentsOf(table *ir.SchemaObject) []*ir.SchemaObject {
	if table.ID.Kind != ir.TableKind && table.ID.Kind != ir.ForeignTableKind {
		return nil
	}
	names := table.List(ir.PropInherits)
	if attachment := firstPart(table, ir.AttachmentKind); attachment != nil {
		names = []string{attachment.Spelling}
	}
	var parents []*ir.SchemaObject
	for _, name := range names {
		if parent := find(table.Needs, func(needed *ir.SchemaObject) bool { return needed.Spelling == name }); parent != nil {
			parents = append(parents, parent)
		}
	}
	return parents
}

// indexOf gives an index itself, or that of a constraint. It gives nil for a constraint without one.
func indexOf(part *ir.SchemaObject) *ir.SchemaObject {
	if part.ID.Kind == ir.IndexKind {
		return part
	}
	return firstPart(part, ir.IndexKind)
}

// isAttached reports whether an index or a constraint is a partition's share of its parent's.
func isAttached(part *ir.SchemaObject) bool {
	return part.Origin == ir.Inherited || firstPart(indexOf(part), ir.IndexAttachmentKind) != nil
}

func isPrimaryKey(part *ir.SchemaObject) bool {
	return part.ID.Kind == ir.NamedConstraintKind && strings.HasPrefix(part.Definition, "PRIMARY KEY")
}

// restricts reports whether an index or a constraint can refuse a change.
func restricts(part *ir.SchemaObject) bool {
	return part.ID.Kind == ir.NamedConstraintKind || part.Has(ir.PropUnique)
}

// rulesOf gives the indexes and constraints of a table or a domain, which may be nil.
func rulesOf(whole *ir.SchemaObject) []*ir.SchemaObject {
	if whole == nil {
		return nil
	}
	return slices.Concat(whole.PartsOf(ir.NamedConstraintKind), whole.PartsOf(ir.IndexKind))
}

// lookupKey gives the index or constraint by which a worker finds a table's rows, or nil.
func lookupKey(table *ir.SchemaObject) *ir.SchemaObject {
	rules := rulesOf(table)
	isIdentity := func(part *ir.SchemaObject) bool {
		return indexOf(part) != nil && indexOf(part).Has(ir.PropReplicaIdentity)
	}
	isImmediateKey := func(part *ir.SchemaObject) bool {
		return isPrimaryKey(part) && !strings.Contains(part.Definition, " DEFERRABLE")
	}
	return cmp.Or(find(rules, isIdentity), find(rules, isImmediateKey))
}

// isStandIn takes nil too.
func isStandIn(object *ir.SchemaObject) bool {
	return object != nil && object.Properties[ir.PropComment] == sqlgen.StandInComment
}

// without gives a copy of an object without some properties.
func without(object *ir.SchemaObject, properties ...ir.Property) *ir.SchemaObject {
	copied := *object
	copied.Properties = maps.Clone(object.Properties)
	for _, property := range properties {
		delete(copied.Properties, property)
	}
	return &copied
}

// blank gives the object as a plain CREATE leaves it.
func blank(object *ir.SchemaObject) *ir.SchemaObject {
	return &ir.SchemaObject{ID: object.ID, Origin: object.Origin, Spelling: object.Spelling, Definition: object.Definition, Parent: object.Parent}
}

// isLater compares two transaction IDs, which wrap around.
func isLater(transaction, other uint32) bool { return int32(transaction-other) > 0 }
