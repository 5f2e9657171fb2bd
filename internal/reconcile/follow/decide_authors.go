package follow

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// This file finds which of the publisher's roles choose the code that an object runs.

// authorship is whose code an object runs.
type authorship struct {
	// hasCode is set if it runs any but the server's harmless functions. authors holds those who choose that code and are no
	// superusers of the publisher.
	hasCode bool
	authors ir.Names
}

func (p *planner) authorshipOf(want *ir.SchemaObject) authorship {
	found, isKnown := p.authorship[want]
	if !isKnown {
		found = p.authorshipOfAll(append(p.reachedFrom(want), want))
		// Most objects have no code, and reach little.
		if found.hasCode {
			p.authorship[want] = found
		}
	}
	return found
}

func (p *planner) authorshipOfAll(objects []*ir.SchemaObject) authorship {
	var found authorship
	for _, object := range objects {
		if !p.isCode(object) {
			continue
		}
		found.hasCode = true
		if owner := object.Whole().Owner; !p.publisher.isSuperuser(owner) {
			found.authors = ir.NewNames(append(found.authors, owner)...)
		}
	}
	return found
}

// isCode reports whether the object is a function, or has an expression whose effect depends on the rights that it runs with.
func (p *planner) isCode(want *ir.SchemaObject) bool {
	isPowerful := func(o *ir.SchemaObject) bool { return o != nil && p.publisher.expressions[o.Address].Powerful }
	switch want.ID.Kind {
	case ir.FunctionKind:
		return true
	case ir.DomainKind:
		return p.copiesTablesWhole() && (isPowerful(want) || slices.ContainsFunc(rulesOf(want), isPowerful))
	default:
		return isPowerful(want) && !p.isSentGenerated(want) || isPowerful(indexOf(want))
	}
}

// reachedFrom gives all that may run when the object is used, with the schemas that it is in.
func (p *planner) reachedFrom(want *ir.SchemaObject) []*ir.SchemaObject {
	return p.reachedThrough(p.needsOf(want))
}

func (p *planner) reachedThrough(needs []*ir.SchemaObject) []*ir.SchemaObject {
	var reached []*ir.SchemaObject
	visited := map[*ir.SchemaObject]bool{}
	for queue := slices.Clone(needs); len(queue) > 0; queue = queue[1:] {
		object := queue[0]
		if visited[object] {
			continue
		}
		visited[object] = true
		switch {
		case isRelationWithRows(object):
			// A value of a table's row type runs the checks of its columns' domains.
			queue = append(queue, typesOfColumns(object)...)
		case !isRelationWithRows(object.Whole()):
			reached = append(reached, object)
			queue = append(queue, p.needsOf(object)...)
			queue = append(queue, object.PartsOf(ir.FamilyMemberKind)...)
		}
	}
	return reached
}

func typesOfColumns(relation *ir.SchemaObject) []*ir.SchemaObject {
	var types []*ir.SchemaObject
	for _, column := range relation.PartsOf(ir.ColumnKind) {
		types = append(types, column.Needs...)
	}
	return slices.DeleteFunc(types, func(o *ir.SchemaObject) bool { return !isType(o) })
}

// isType holds for a relation too, which is also the type of its rows.
func isType(object *ir.SchemaObject) bool {
	return object.ID.Kind == ir.TypeKind || object.ID.Kind == ir.DomainKind || isRelationWithRows(object)
}

func (p *planner) hasCode(want *ir.SchemaObject) bool { return p.authorshipOf(want).hasCode }

func (p *planner) isUntrusted(want *ir.SchemaObject) bool {
	return len(p.authorshipOf(want).authors) > 0
}

var typeOfConstant = ir.LazyRegexp(`'::((?:"[^"]*")+\.(?:"[^"]*")+)`)

// authorsOfConstants gives the roles whose code the server runs as it reads a definition. A constant of an array, a range or a
// composite type runs the checks of the domains in it.
func (p *planner) authorsOfConstants(want *ir.SchemaObject) ir.Names {
	var types []*ir.SchemaObject
	for _, match := range typeOfConstant().FindAllStringSubmatch(expressionsOf(want), -1) {
		for _, needed := range append([]*ir.SchemaObject{want.Whole()}, want.Needs...) {
			// The catalog has a multirange as a detail of its range, and a column's row type as that column's table.
			isNamed := needed.Whole().Spelling == match[1] || strings.Contains(needed.Definition, "MULTIRANGE_TYPE_NAME = "+match[1])
			if isNamed && isType(needed.Whole()) {
				types = append(types, needed.Whole())
			}
		}
	}
	return p.authorshipOfAll(p.reachedThrough(types)).authors
}

func (p *planner) parsesCode(want *ir.SchemaObject) bool { return len(p.authorsOfConstants(want)) > 0 }

// hasKeyCode reports whether a table's partition key has a role's code. A session runs the constant calls in that as soon as it
// looks at the key.
func (p *planner) hasKeyCode(t *table) bool {
	return t.want.IsPartitioned() && !t.isFlat && p.isUntrusted(t.want)
}

// plannedAuthors gives the roles whose code the planning of a query on a table runs, on either side.
func (p *planner) plannedAuthors(t *table) ir.Names {
	var authors ir.Names
	for _, member := range t.family() {
		if p.hasKeyCode(member) {
			authors = append(authors, p.authorshipOf(member.want).authors...)
		}
		for _, rule := range rulesOf(member.want) {
			if p.publisher.hasIndexExpression(rule) {
				authors = append(authors, p.authorshipOf(rule).authors...)
			}
		}
		for _, rule := range rulesOf(member.have) {
			if p.subscriber.hasIndexExpression(rule) {
				authors = append(authors, p.ordinaryOwnersOfCode(rule.Needs)...)
			}
		}
	}
	return ir.NewNames(authors...)
}

func (c *catalogOf) hasIndexExpression(rule *ir.SchemaObject) bool {
	_, hasExpression := c.expressions[ir.ObjectAddress{Catalog: classCatalog, OID: indexOID(rule)}]
	return hasExpression
}

// ordinaryOwnersOfCode takes objects of the subscriber's.
func (p *planner) ordinaryOwnersOfCode(objects []*ir.SchemaObject) ir.Names {
	var owners ir.Names
	for _, object := range objects {
		mayRunCode := slices.Contains([]ir.SchemaKind{ir.FunctionKind, ir.OperatorKind, ir.DomainKind}, object.ID.Kind)
		if mayRunCode && p.isOrdinary(object.Owner) {
			owners = append(owners, object.Owner)
		}
	}
	return owners
}

// hasAnyCode reports whether the publisher's table, or one below it, has a role's code.
func (p *planner) hasAnyCode(root *table) bool {
	if root.hasCode == nil {
		root.hasCode = new(slices.ContainsFunc(root.family(), func(t *table) bool { return slices.ContainsFunc(p.codeHolders(t), p.isUntrusted) }))
	}
	return *root.hasCode
}

// codeHolders gives the table and those of its parts that can have an expression.
func (p *planner) codeHolders(t *table) []*ir.SchemaObject {
	holders := append([]*ir.SchemaObject{t.want}, rulesOf(t.want)...)
	for _, c := range t.columns {
		holders = append(holders, c.want)
		holders = append(holders, c.want.PartsOf(ir.DefaultKind)...)
	}
	return holders
}
