package follow

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file drops the copied rules that would refuse what the publisher now allows.

// isFormerRule reports whether a rule of the subscriber's is a copy of one that the publisher has dropped or changed, or that the
// rows need no longer keep.
func (p *planner) isFormerRule(t *table, have *ir.SchemaObject) bool {
	if !p.isCopy(have) || isAttached(have) {
		return false
	}
	for want, paired := range t.rules {
		if paired != have {
			continue
		}
		// The publisher may have been without it for a while, and a copy does not get past a CHECK that its rows are exempt from.
		wasAway := p.suspectsRules && p.sourceOf(have) != want.Address.OID && have != lookupKey(t.have) && !p.isReferenced(have)
		return wasAway || want.IsCheck() && want.Has(ir.PropNotValid) && t.familyFate() == recopied || want.IsForeignKey() && p.leavesOut(t, want)
	}
	return true
}

// loosenRules drops the copies that would refuse what the publisher now allows. Any other index stays.
func (p *planner) loosenRules(t *table) {
	for _, have := range rulesOf(t.have) {
		if restricts(have) && p.isFormerRule(t, have) {
			p.dropRule(t, have, loosening)
		}
	}
}

// loosenFormerTables drops the foreign keys of tables that are no longer sent, which would refuse a TRUNCATE of those that are.
func (p *planner) loosenFormerTables() {
	isPresent := map[*ir.SchemaObject]bool{}
	for _, t := range p.tables {
		isPresent[t.have] = true
	}
	for _, have := range p.subscriber.Objects {
		if !have.IsForeignKey() || isPresent[have.Parent] || !p.isCopy(have) || isAttached(have) || p.dropped[have] {
			continue
		}
		if slices.ContainsFunc(have.Needs, func(needed *ir.SchemaObject) bool { return isPresent[needed.Whole()] }) && p.publisher.byAddress[ir.ObjectAddress{Catalog: have.Address.Catalog, OID: p.sourceOf(have)}] == nil {
			p.dropForeignKey(have, loosening)
		}
	}
}

func (p *planner) dropForeignKey(key *ir.SchemaObject, when stage) {
	name := qualifiedName(key.Parent)
	for _, t := range p.tables {
		if t.have == key.Parent {
			name, t.settled[key] = t.local, true
		}
	}
	p.dropped[key] = true
	p.add(step{entry: "drop " + describe(key), stage: when, table: name, drops: key, statements: plain(sqlgen.RemoveConstraint(name, ownName(key)))})
}

// dropRule first drops the copied foreign keys that depend on the rule, which come back with the next one.
func (p *planner) dropRule(t *table, have *ir.SchemaObject, when stage) {
	if t.settled[have] {
		return
	}
	t.settled[have], p.dropped[have] = true, true
	for _, dependent := range p.subscriber.dependents[indexOf(have)] {
		if dependent.IsForeignKey() && p.isCopy(dependent) && !isAttached(dependent) && !p.dropped[dependent] {
			p.dropForeignKey(dependent, when)
		}
	}
	var statements []string
	if index := indexOf(have); index != nil && index.Has(ir.PropReplicaIdentity) {
		statements = append(statements, strings.TrimSuffix(sqlgen.ResetIdentity(t.local), ";"))
	}
	if have.ID.Kind == ir.IndexKind {
		statements = append(statements, sqlgen.DropIndex(ir.TableName{Schema: t.local.Schema, Name: ownName(have)}, false))
	} else {
		statements = append(statements, sqlgen.RemoveConstraint(t.local, ownName(have)))
	}
	drop := p.stepOn(t, when, "drop "+describe(have), plain(statements...)...)
	drop.drops = have
	p.add(drop)
}
