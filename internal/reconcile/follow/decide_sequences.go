package follow

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides about sequences and identities.

func (p *planner) hasIdentity(have *ir.SchemaObject) bool {
	sequence := p.subscriber.sequenceOf(have)
	return sequence != nil && sequence.IsIdentity()
}

// followSequence gives a column its identity, or the sequence that it owns.
func (p *planner) followSequence(c *column) {
	t := c.table
	want, have := p.publisher.sequenceOf(c.want), p.subscriber.sequenceOf(c.have)
	own := firstPart(c.have, ir.DefaultKind)
	keepsDefault := own != nil && !p.isCopy(own) && !sqlgen.IsFiller(own.Properties[ir.PropDefault])
	switch {
	case want == nil:
		if p.hasIdentity(c.have) && p.isCopy(have) && firstPart(c.want, ir.DefaultKind) == nil {
			p.addOn(t, completing, fmt.Sprintf("drop the identity of column %s.%s", t.name, c.name), plain(sqlgen.DropIdentity(t.name, c.name))...)
		}
	case want.IsIdentity() && p.hasIdentity(c.have):
		renamed := *want
		renamed.Spelling = have.Spelling
		p.addOn(t, completing, "change "+describe(want), plain(p.setProperties(&renamed, have)...)...)
	case want.IsIdentity():
		if !p.supplied[want] && !keepsDefault && (p.willBeNotNull(c) || t.joinsPresentTable()) && p.canHave(t, want) {
			p.addIdentity(c, want, completing)
		}
	case have == nil || have.IsIdentity() && p.isCopy(have):
		held := p.counterpart(want)
		if held == nil && !p.canHave(t, want) {
			return
		}
		p.supply(want, completing)
		if held == nil || !held.Has(ir.PropOwnedBy) && held.Owner == p.ownerOfTable(t) {
			p.addOn(t, completing, "create "+describe(want), plain(p.setProperty(want, blank(want), ir.PropOwnedBy)...)...)
		}
	}
}

// addIdentity takes over from a published sequence that has had to stand by itself. The next refresh subscribes to the new one.
func (p *planner) addIdentity(c *column, want *ir.SchemaObject, when stage) {
	p.supplied[want] = true
	sequence, name := *want, qualifiedName(want)
	holder := p.subscriber.relations[name]
	isUnusedSequence := holder != nil && holder.ID.Kind == ir.SequenceKind && p.subscriber.dependents[holder] == nil && !holder.IsIdentity() && !holder.Has(ir.PropOwnedBy)
	_, isPublished := p.link.SentSequences()[name]
	takesOver := isUnusedSequence && isPublished
	other := ir.TableName{Schema: name.Schema, Name: name.Name.Suffixed(fmt.Sprintf("_%d", want.Address.OID))}
	if holder != nil && !takesOver {
		sequence.Spelling = sqlgen.Table(other)
	}
	statements := p.write(ir.SchemaStep{Action: ir.CreateObject, Want: &sequence, Have: blank(want), Set: setAfterCreate(want)})
	if takesOver {
		statements = slices.Concat(sqlgen.Rename(ir.SequenceKind, name, other), statements, sqlgen.HandOverSequence(other, name))
	}
	p.addOn(c.table, when, "create "+describe(want), plain(statements...)...)
}

// createPublishedSequences is for PostgreSQL 19, which refuses a refresh while the subscriber lacks one.
func (p *planner) createPublishedSequences() {
	for _, name := range ir.SortedTables(p.link.SentSequences()) {
		want := p.publisher.relations[name]
		if want == nil || p.counterpart(want) != nil {
			continue
		}
		p.plan.Created[name], p.plan.Mended[name] = true, true
		if c := p.servedColumn(want); want.IsIdentity() && c != nil && p.takesIdentityNow(c) {
			p.addIdentity(c, want, shaping)
		} else {
			p.supply(want, shaping)
		}
	}
}

// takesIdentityNow reports whether a column is NOT NULL and has no default before the refresh, as an identity requires.
func (p *planner) takesIdentityNow(c *column) bool {
	switch {
	case !p.copiesTablesWhole():
		return false
	case c.table.have == nil:
		return !c.table.joinsPresentTable()
	case c.have == nil || c.table.local != c.table.name || ownName(c.have) != c.name:
		return false
	}
	return c.have.Has(ir.PropNotNull) && firstPart(c.have, ir.DefaultKind) == nil && !p.hasIdentity(c.have)
}

// standingAlone gives the sequence of an identity as one that no column has.
func standingAlone(identity *ir.SchemaObject) *ir.SchemaObject {
	sequence := without(identity)
	sequence.Definition = ""
	column := find(identity.Needs, func(needed *ir.SchemaObject) bool { return needed.ID.Kind == ir.ColumnKind })
	sequence.Properties[ir.PropSequenceOptions] = "AS " + column.Properties[ir.FactBareType] + " " + identity.Properties[ir.PropSequenceOptions]
	return sequence
}

// servedColumn gives the column that owns a sequence, or nil.
func (p *planner) servedColumn(sequence *ir.SchemaObject) *column {
	want := find(sequence.Needs, func(needed *ir.SchemaObject) bool { return needed.ID.Kind == ir.ColumnKind })
	if want == nil || p.tableOf[want.Parent] == nil {
		return nil
	}
	return p.tableOf[want.Parent].byName[ownName(want)]
}
