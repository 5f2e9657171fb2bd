package follow

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides what gives the subscriber the types, functions and other objects that its tables need.

// counterpart gives the subscriber's like of an object that stands by itself, or nil. It may still have an earlier name.
func (p *planner) counterpart(want *ir.SchemaObject) *ir.SchemaObject {
	if have := p.subscriber.byID[want.ID]; have != nil {
		return have
	}
	switch want.ID.Kind {
	case ir.TypeKind, ir.DomainKind:
		// Something of another kind may be there in its place.
		other := map[ir.SchemaKind]ir.SchemaKind{ir.TypeKind: ir.DomainKind, ir.DomainKind: ir.TypeKind}[want.ID.Kind]
		if have := p.subscriber.byID[ir.SchemaID{Kind: other, Name: want.ID.Name}]; have != nil {
			return have
		}
	case ir.SequenceKind, ir.CollationKind:
	default:
		return nil
	}
	if have := p.bySource[want.Address.OID]; have != nil && have.ID.Kind == want.ID.Kind && p.publisher.byID[have.ID] == nil {
		return have
	}
	return nil
}

func (p *planner) supplyNeeds(want *ir.SchemaObject, when stage) {
	for _, needed := range p.needsOf(want) {
		p.supply(needed, when)
	}
}

// followUsed is supplyNeeds for an object that the subscriber has already, and so creates nothing that is not needed anew.
func (p *planner) followUsed(want *ir.SchemaObject) {
	for _, needed := range p.needsOf(want) {
		if needed.Parent == nil && !isRelationWithRows(needed) && p.counterpart(needed) != nil {
			p.supply(needed, shaping)
		}
	}
}

// supply creates an object that has no obstacle, after all that it needs, or has the subscriber's like of it follow.
func (p *planner) supply(want *ir.SchemaObject, when stage) {
	if t := p.tableOf[want.Whole()]; t != nil {
		p.createTable(t)
		return
	}
	if want = want.Whole(); p.supplied[want] || isRelationWithRows(want) {
		return
	}
	p.supplied[want] = true
	if have := p.counterpart(want); have != nil {
		p.followObject(want, have)
		return
	}
	switch want.ID.Kind {
	case ir.NamespaceKind:
		p.newSchemas[ownName(want)] = true
		when = foundations
	case ir.ExtensionKind, ir.CollationKind:
		when = foundations
	default:
	}
	p.supplyNeeds(want, when)
	p.written[want] = true
	p.add(step{entry: "create " + describe(want), stage: when, statements: p.create(want)})
	if want.ID.Kind == ir.OperatorClassKind {
		p.supplyFamilyMembers(want, when)
	}
	if want.ID.Kind == ir.DomainKind {
		p.followDomain(want, nil)
	}
}

// create gives an object its owner before anything that would run its code.
func (p *planner) create(want *ir.SchemaObject) []statement {
	object := want
	switch want.ID.Kind {
	case ir.FunctionKind:
		p.plan.newFunctions[want.Address.OID] = true
		return p.defineFunction(want, nil)
	case ir.SequenceKind:
		if want.IsIdentity() {
			object = standingAlone(want)
		}
	default:
	}
	statements := plain(p.write(ir.SchemaStep{Action: ir.CreateObject, Want: object, Have: blank(object), Set: setAfterCreate(want)})...)
	statements = append(statements, plain(p.giveOwner(object)...)...)
	if want.ID.Kind != ir.DomainKind || !p.copiesTablesWhole() {
		return statements
	}
	// The server cannot add a constraint once a column has an array of the domain.
	definition := p.setProperties(want, nil)
	for _, constraint := range rulesOf(want) {
		if !constraint.Has(ir.PropNotValid) {
			definition = append(definition, p.write(ir.SchemaStep{Action: ir.CreateObject, Want: constraint, Have: blank(constraint)})...)
		}
	}
	return append(statements, p.onDomain(want, nil, definition...)...)
}

func (p *planner) supplyFamilyMembers(class *ir.SchemaObject, when stage) {
	for _, family := range class.Needs {
		for _, member := range family.PartsOf(ir.FamilyMemberKind) {
			if p.written[family] && !p.supplied[member] {
				p.supplied[member] = true
				p.supplyNeeds(member, when)
				p.add(step{entry: "create " + describe(family), stage: when, statements: plain(p.write(ir.SchemaStep{Action: ir.CreateObject, Want: member, Have: blank(member)})...)})
			}
		}
	}
}

// followObject brings an object that both sides have up to the publisher's.
func (p *planner) followObject(want, have *ir.SchemaObject) {
	if have.ID.Kind != want.ID.Kind {
		return
	}
	if have.ID != want.ID {
		from, to := qualifiedName(have), qualifiedName(want)
		p.supply(p.publisher.namespace(to.Schema), shaping)
		p.newNames[have.Spelling] = want.Spelling
		p.add(step{entry: fmt.Sprintf("rename %s to %s", describe(have), want.ID.Name), stage: renames, statements: plain(sqlgen.Rename(want.ID.Kind, from, to)...)})
	}
	p.followUsed(want)
	switch {
	case want.Definition == "AS ENUM" && have.Definition == want.Definition:
		p.followLabels(want, have)
	case want.Definition == "AS" && have.Definition == want.Definition:
		p.followAttributes(want, have)
	case want.ID.Kind == ir.DomainKind:
		p.followDomain(want, have)
	case want.ID.Kind == ir.FunctionKind:
		p.followFunction(want, have)
	case want.ID.Kind == ir.SequenceKind && p.copiesTablesWhole():
		p.add(step{entry: "change " + describe(want), stage: completing, manner: alone, statements: plain(p.setProperties(want, have)...)})
	default:
		p.noteCopy(want, have)
	}
}

// markUsers counts the tables that use a type among those that the plan mends.
func (p *planner) markUsers(object *ir.SchemaObject) {
	for _, dependent := range p.publisher.dependents[object] {
		if t := p.tableOf[dependent.Whole()]; t != nil {
			t.markMended(p.plan.Mended)
		} else if whole := dependent.Whole(); whole != object && (whole.ID.Kind == ir.TypeKind || whole.ID.Kind == ir.DomainKind) {
			p.markUsers(whole)
		}
	}
}

// followAttributes adds the attributes that a composite type has gained. A value's text has one field for each, so the stream
// shows when.
func (p *planner) followAttributes(want, have *ir.SchemaObject) {
	p.noteCopy(want, have)
	if len(want.List(ir.PropColumns)) > len(have.List(ir.PropColumns)) && p.obstacleToNeeds(want) == nil {
		p.supplyNeeds(want, shaping)
		p.markUsers(want)
		statements := p.write(ir.SchemaStep{Action: ir.AlterObject, Want: want, Have: have, Set: []ir.Property{ir.PropColumns}})
		p.lastResorts = append(p.lastResorts, step{entry: "add attributes to " + describe(want), stage: shaping, manner: alone, statements: plain(statements...)})
	}
}

// setAfterCreate gives the properties of an object that its CREATE cannot say.
func setAfterCreate(want *ir.SchemaObject) []ir.Property {
	return slices.DeleteFunc([]ir.Property{ir.PropMappings, ir.PropUnlogged}, func(property ir.Property) bool { return !want.Has(property) })
}
