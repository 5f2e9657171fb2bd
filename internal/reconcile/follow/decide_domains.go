package follow

import "terraform-provider-postgresql/internal/ir"

// This file decides about the constraints and the default of a domain.

// followDomain drops the constraints that the publisher's has lost, and adds the new ones after the stream has caught up. have
// is nil for a domain that the plan creates.
func (p *planner) followDomain(want, have *ir.SchemaObject) {
	onDomain := func(when stage, entry string, statements ...string) {
		if when == loosening {
			p.markUsers(want)
		}
		p.add(step{entry: entry, stage: when, manner: alone, statements: p.onDomain(want, have, statements...)})
	}
	kept := map[*ir.SchemaObject]bool{}
	for _, wanted := range rulesOf(want) {
		held := find(rulesOf(have), func(held *ir.SchemaObject) bool { return p.areAlike(nil, wanted.Definition, held.Definition) })
		namesake := find(rulesOf(have), func(held *ir.SchemaObject) bool { return held.Spelling == wanted.Spelling && !p.isCopy(held) })
		switch {
		case held != nil:
			kept[held] = true
			p.noteCopy(wanted, held)
		case namesake != nil || !p.copiesTablesWhole() || have == nil && !wanted.Has(ir.PropNotValid) || p.obstacleToNeeds(wanted) != nil:
		default:
			p.supplyNeeds(wanted, shaping)
			p.written[want] = true
			onDomain(constraints, "add "+describe(wanted), p.write(ir.SchemaStep{Action: ir.CreateObject, Want: wanted, Have: blank(wanted)})...)
		}
	}
	if have == nil {
		return
	}
	for _, held := range rulesOf(have) {
		if !kept[held] && p.isCopy(held) {
			renamed := *held
			renamed.Parent = want
			onDomain(loosening, "drop "+describe(held), p.write(ir.SchemaStep{Action: ir.DropObject, Have: &renamed})...)
		}
	}
	switch {
	case have.Has(ir.PropNotNull) && !want.Has(ir.PropNotNull):
		onDomain(loosening, "allow NULL in "+describe(want), p.write(ir.SchemaStep{Action: ir.AlterObject, Want: want, Have: have, Set: []ir.Property{ir.PropNotNull}})...)
	case !p.copiesTablesWhole():
		p.noteCopy(want, have)
	case p.obstacleToNeeds(want) == nil:
		if statements := p.setProperties(want, have); len(statements) > 0 {
			p.supplyNeeds(want, shaping)
			p.written[want] = true
			onDomain(constraints, "change "+describe(want), statements...)
		}
	}
}
