package follow

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// This file decides what creates or replaces a function.

// defineFunction also takes from PUBLIC the right to run a function, if the publisher has. have is nil for a new one.
func (p *planner) defineFunction(want, have *ir.SchemaObject) []statement {
	definition := plain(want.Properties[ir.PropSource])
	if p.parsesCode(want) && p.ownerCanCreate(want) {
		definition = p.asOwner(p.ownerOf(want), definition)
	}
	statements := append(plain("SET LOCAL check_function_bodies = off"), definition...)
	if have == nil {
		statements = append(statements, plain(p.giveOwner(want)...)...)
		statements = append(statements, plain(p.setProperty(want, blank(want), ir.PropDependsOn)...)...)
	}
	return append(statements, plain(p.restrictFunction(want, have)...)...)
}

func isOpenToAll(function *ir.SchemaObject) bool {
	return slices.ContainsFunc(function.Grants, func(grant ir.Grant) bool { return grant.Grantee == ir.Everyone })
}

func (p *planner) restrictFunction(want, have *ir.SchemaObject) []string {
	if isOpenToAll(want) || have != nil && !isOpenToAll(have) {
		return nil
	}
	restrict := ir.SchemaStep{Action: ir.AlterObject, Want: want, Have: want, Strip: []ir.Name{ir.Everyone}}
	for _, grant := range want.Grants {
		if _, exists := p.subscriber.roles[grant.Grantee]; exists && !grant.Option {
			restrict.Grant = append(restrict.Grant, ir.Grant{Grantee: grant.Grantee, Privilege: grant.Privilege})
		}
	}
	return p.write(restrict)
}

// followFunction replaces a copy once the stream has come to the change, which may have made a CHECK looser or stricter.
func (p *planner) followFunction(want, have *ir.SchemaObject) {
	isAlike := p.areAlike(nil, want.Properties[ir.PropSource], have.Properties[ir.PropSource])
	switch {
	case isAlike:
		p.noteCopy(want, have)
		if p.isCopy(have) {
			p.add(step{entry: "restrict " + describe(want), stage: loosening, statements: plain(p.restrictFunction(want, have)...)})
		}
	case p.isCopy(have) && p.copiesTablesWhole() && p.obstacleToNeeds(want) == nil:
		p.supplyNeeds(want, shaping)
		p.written[want], p.plan.newFunctions[want.Address.OID] = true, true
		p.lastResorts = append(p.lastResorts, step{entry: "replace " + describe(want), stage: shaping, manner: alone, statements: p.defineFunction(want, have)})
	}
}
