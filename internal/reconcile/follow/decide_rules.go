package follow

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides which indexes and constraints a table is to have. The package calls them rules.

// pairRules goes by the definition first, and then by the name.
func (p *planner) pairRules(t *table) {
	t.rules, t.entries = map[*ir.SchemaObject]*ir.SchemaObject{}, map[*ir.SchemaObject]string{}
	held := slices.DeleteFunc(rulesOf(t.have), func(have *ir.SchemaObject) bool { return have.ID.Kind == ir.IndexKind && have.Has(ir.PropNotValid) })
	isNamesake := func(want, have *ir.SchemaObject) bool { return ownName(want) == ownName(have) }
	tests := []func(want, have *ir.SchemaObject) bool{
		func(want, have *ir.SchemaObject) bool { return isNamesake(want, have) && p.isSameRule(t, want, have) },
		func(want, have *ir.SchemaObject) bool { return p.isSameRule(t, want, have) },
		func(want, have *ir.SchemaObject) bool { return isNamesake(want, have) && !p.isCopy(have) },
	}
	for _, matches := range tests {
		for _, want := range rulesOf(t.want) {
			if t.rules[want] != nil {
				continue
			}
			if at := slices.IndexFunc(held, func(have *ir.SchemaObject) bool { return have.ID.Kind == want.ID.Kind && matches(want, have) }); at >= 0 {
				t.rules[want] = held[at]
				held = slices.Delete(held, at, at+1)
			}
		}
	}
}

func (p *planner) isSameRule(t *table, want, have *ir.SchemaObject) bool {
	if want.Has(ir.PropUnique) != have.Has(ir.PropUnique) {
		return false
	}
	definition := have.Definition
	// The columns that a foreign key refers to may have been renamed too.
	if before, referenced, isKey := strings.Cut(definition, " REFERENCES "); isKey && want.IsForeignKey() {
		return schema.PrintAlike(p.publisher.Schema, p.subscriber.Schema, want.Definition, p.respell(t, before)+" REFERENCES "+p.respell(p.referencedBy(want), referenced))
	}
	return p.areAlike(t, want.Definition, definition)
}

// referencedBy gives the table that a foreign key refers to, or nil if the subscriber does not get it.
func (p *planner) referencedBy(key *ir.SchemaObject) *table {
	index := find(key.Needs, func(needed *ir.SchemaObject) bool {
		return needed.ID.Kind == ir.IndexKind && refersTo(key, needed.Whole())
	})
	if index == nil {
		return nil
	}
	return p.tableOf[index.Whole()]
}

func refersTo(key, table *ir.SchemaObject) bool {
	return strings.Contains(key.Definition, " REFERENCES "+table.Spelling+"(")
}

// leavesOut reports whether the rows that the subscriber gets need not keep a rule, or the rule is of no use there.
func (p *planner) leavesOut(t *table, want *ir.SchemaObject) bool {
	const changes = ir.Insert | ir.Update | ir.Delete
	switch {
	case indexOf(want) != nil && p.isUnfinished(t.want, indexOf(want)):
		return true
	case restricts(want) && want != lookupKey(t.want) && t.rules[want] == nil && p.keepsFormerPartition(t):
		return true
	case want.IsForeignKey():
		referenced := p.referencedBy(want)
		isFiltered := func(source *table) bool { return len(source.source.Filters) > 0 }
		return referenced == nil || !t.sends(changes) || !referenced.sends(changes) || slices.ContainsFunc(referenced.sources(), isFiltered) || !p.getsAllPartitions(referenced)
	case want.IsCheck():
		return t.familyFate() == keepsRows && !t.sends(ir.Update|ir.Delete)
	case !restricts(want):
		return false
	}
	isSplitOtherwise := t.have != nil && t.have.IsPartitioned() && t.isFlat
	return isSplitOtherwise || !t.sends(ir.Update|ir.Delete) && !isPrimaryKey(want) && want != lookupKey(t.want)
}

// isUnfinished reports whether an index of the publisher's is invalid. That of a partitioned table is until each partition has its share.
func (p *planner) isUnfinished(table, index *ir.SchemaObject) bool {
	if !table.IsPartitioned() {
		return index.Has(ir.PropNotValid)
	}
	return slices.ContainsFunc(p.publisher.below(table), func(partition *ir.SchemaObject) bool {
		share := find(rulesOf(partition), func(rule *ir.SchemaObject) bool {
			attachment := firstPart(indexOf(rule), ir.IndexAttachmentKind)
			return attachment != nil && attachment.Spelling == index.Spelling
		})
		return partition.ID.Kind == ir.TableKind && (share == nil || p.isUnfinished(partition, indexOf(share)))
	})
}

// getsAllPartitions reports whether each partition of a table that can hold rows is sent.
func (p *planner) getsAllPartitions(t *table) bool {
	if t.source != nil || len(t.sourcesAbove()) > 0 {
		return true
	}
	return !slices.ContainsFunc(p.publisher.family(t.want), func(member *ir.SchemaObject) bool {
		return !member.IsPartitioned() && p.tableOf[member] == nil
	})
}

func indexOID(rule *ir.SchemaObject) uint32 {
	if index := indexOf(rule); index != nil {
		return index.Address.OID
	}
	return 0
}

// completeRules gives a table the rest of its rules, once its rows are there.
func (p *planner) completeRules(t *table) {
	finder := p.finderOf(t)
	for _, want := range rulesOf(t.want) {
		have := t.rules[want]
		comesWithParent := len(t.parents) > 0 && (want.Origin == ir.Inherited || t.joinsPresentTable() && isAttached(want))
		switch {
		case have != nil && !p.dropped[have]:
			p.followRule(t, want, have)
		case !p.copiesTablesWhole() && (want != finder || t.have != nil && len(rulesOf(t.have)) > 0):
		case t.settled[want] || comesWithParent || p.leavesOut(t, want) || !p.canHave(t, want):
		case isPrimaryKey(want) && slices.ContainsFunc(rulesOf(t.have), func(o *ir.SchemaObject) bool { return isPrimaryKey(o) && !p.dropped[o] && !t.settled[o] }):
		default:
			delete(t.rules, want)
			p.createRule(t, want, indexes, "create "+describe(want))
		}
		if index := indexOf(want); index != nil && p.copiesTablesWhole() && t.settled[want] {
			p.setIndexProperties(t, want, nil)
		}
	}
}

// followRule is for a rule that both sides have.
func (p *planner) followRule(t *table, want, have *ir.SchemaObject) {
	if !p.isSameRule(t, want, have) {
		return
	}
	p.followUsed(want)
	wasCopy := p.isCopy(have)
	p.noteCopy(want, have)
	if !p.copiesTablesWhole() {
		return
	}
	name, to := ownName(have), ir.TableName{Schema: t.name.Schema, Name: ownName(want)}
	wasRenamed := wasCopy && p.notes.Copies[addressKey(have)].IsNamesake || isAttached(have) && have.Origin != ir.Inherited
	if name != to.Name && wasRenamed && p.subscriber.relations[to] == nil {
		rename := sqlgen.Rename(ir.IndexKind, ir.TableName{Schema: to.Schema, Name: name}, to)
		if indexOf(have) == nil {
			rename = []string{sqlgen.RenameConstraint(t.name, name, to.Name)}
		}
		p.addOn(t, completing, fmt.Sprintf("rename %s to %s", describe(have), to.Name), plain(rename...)...)
		name = to.Name
	}
	if have.Has(ir.PropNotValid) && !want.Has(ir.PropNotValid) && !isValidatedAbove(t, want) {
		p.validate(t, want, name, "validate "+describe(want))
	}
	if indexOf(want) != nil && name == to.Name {
		p.setIndexProperties(t, want, indexOf(have))
	}
}

// isValidatedAbove reports whether a parent's VALIDATE takes in the rule.
func isValidatedAbove(t *table, want *ir.SchemaObject) bool {
	isValidNamesake := func(rule *ir.SchemaObject) bool { return rule.Spelling == want.Spelling && !rule.Has(ir.PropNotValid) }
	return want.Origin == ir.Inherited && slices.ContainsFunc(t.parents, func(parent *table) bool { return slices.ContainsFunc(rulesOf(parent.want), isValidNamesake) })
}

func (p *planner) setIndexProperties(t *table, rule, have *ir.SchemaObject) {
	want := indexOf(rule)
	if have == nil && p.nameFor(t, rule) != ownName(rule) {
		return
	}
	if t.settled[want] {
		want = without(want, ir.PropReplicaIdentity)
	}
	// A constraint's index has been built with its options.
	if have == nil {
		want = without(want, ir.PropOptions)
	}
	entry := "change the settings of " + describe(want)
	if have == nil {
		entry = t.entries[rule]
	}
	statements := p.setProperties(want, have)
	if have == nil {
		statements = append(statements, p.setProperty(want, blank(want), ir.PropDependsOn)...)
	}
	p.addOn(t, constraints, entry, plain(statements...)...)
}
