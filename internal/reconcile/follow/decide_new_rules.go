package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides how a rule that the subscriber lacks is built and validated.

// createRule holds up neither the readers of a table that is in use, nor the stream.
func (p *planner) createRule(t *table, want *ir.SchemaObject, when stage, entry string) {
	name := p.nameFor(t, want)
	t.settled[want], t.entries[want], p.written[want] = true, entry, true
	p.supplyNeeds(want, min(when, completing))
	isEmpty := when <= reshaping && t.familyFate() != keepsRows
	isPartitioned := t.have == nil && t.want.IsPartitioned() && !t.isFlat || t.have != nil && t.have.IsPartitioned()
	at, afterIndex := t.local, when
	if when > reshaping {
		at, afterIndex = t.name, constraints
	}
	definition := strings.Replace(cmp.Or(p.publisher.constraintIndexes[indexOID(want)], want.Definition), t.want.Spelling, sqlgen.Table(at), 1)
	isBuiltApart := p.publisher.constraintIndexes[indexOID(want)] != "" && !strings.Contains(want.Definition, "WITHOUT OVERLAPS")
	// USING INDEX would make a NOT NULL that a child inherits its own.
	if isEmpty && len(t.parents) > 0 {
		isBuiltApart = false
	}
	first := len(p.plan.steps)
	switch {
	case indexOf(want) == nil:
		p.addChecked(t, want, entry, isPartitioned)
	case want.ID.Kind == ir.IndexKind && isPartitioned:
		p.buildOnOwnPartitions(t, want, when, entry, isEmpty)
		p.addOn(t, afterIndex, entry, plain(append(p.dropNamesake(t, name), sqlgen.BuildIndex(name, definition, want.Has(ir.PropUnique), false))...)...)
	case want.ID.Kind == ir.IndexKind:
		p.build(t, name, definition, want.Has(ir.PropUnique), when, entry, isEmpty)
	case isBuiltApart && !isPartitioned:
		p.build(t, name, definition, true, when, entry, isEmpty)
		// A primary key may have to prove that its columns hold no NULL, for which the server looks at the table's CHECKs.
		p.addOn(t, afterIndex, entry, p.onTable(t, false, sqlgen.AddConstraint(at, name, sqlgen.UsingIndex(want.Definition, name)))...)
	default:
		p.addOn(t, afterIndex, entry, plain(sqlgen.AddConstraint(at, name, sqlgen.WithIndexOptions(want.Definition, indexOf(want))))...)
	}
	if indexOf(want) != nil && p.parsesCode(want) {
		p.buildAsOwner(t, want, p.plan.steps[first:])
	}
}

// buildAsOwner is for an index whose definition runs a role's code as the server reads it. A concurrent build cannot be confined.
func (p *planner) buildAsOwner(t *table, want *ir.SchemaObject, steps []step) {
	authors := p.authorsOfConstants(want)
	for i, s := range steps {
		if s.manner == concurrently {
			p.refuseCreation(t, want, authors, subscribing.CreateByHand)
		} else {
			steps[i].statements = p.createAsOwner(t, want, authors, s.statements)
		}
	}
}

// nameFor gives the name of the subscriber's like of a rule. That of an index must be free in the whole schema.
func (p *planner) nameFor(t *table, want *ir.SchemaObject) ir.Name {
	if have := t.rules[want]; have != nil {
		return ownName(have)
	}
	name := ownName(want)
	holder := p.subscriber.relations[ir.TableName{Schema: t.local.Schema, Name: name}]
	if indexOf(want) == nil || holder == nil || holder.Whole() == t.have && (p.makesWay(t, holder, want) || p.dropped[ruleOf(holder)]) {
		return name
	}
	return name.Suffixed(fmt.Sprintf("_%d", want.Address.OID))
}

// makesWay reports whether the index that has a new rule's name is one that build may drop or use, and not the subscriber's own.
func (p *planner) makesWay(t *table, holder, want *ir.SchemaObject) bool {
	if holder.Parent != t.have || p.isPaired(t, holder) {
		return false
	}
	return holder.Has(ir.PropNotValid) || p.isCopy(holder) || holder.Has(ir.PropUnique) && p.areAlike(t, p.publisher.constraintIndexes[indexOID(want)], holder.Definition)
}

func (p *planner) isPaired(t *table, have *ir.SchemaObject) bool {
	for _, paired := range t.rules {
		if paired == have {
			return true
		}
	}
	return false
}

// dropNamesake drops the copy of an index that the publisher has since defined otherwise.
func (p *planner) dropNamesake(t *table, name ir.Name) []string {
	index := ir.TableName{Schema: t.name.Schema, Name: name}
	if holder := p.subscriber.relations[index]; holder != nil && holder.Parent == t.have {
		return []string{sqlgen.DropIndex(index, false)}
	}
	return nil
}

// build creates an index on a table that stores rows. What has its name there is invalid, or an outdated copy, or the same index
// that a killed apply has not come to make a constraint of.
func (p *planner) build(t *table, name ir.Name, definition string, unique bool, when stage, entry string, isEmpty bool) {
	index := ir.TableName{Schema: t.local.Schema, Name: name}
	holder := p.subscriber.relations[index]
	isInTheWay := holder != nil && holder.Parent == t.have && !p.dropped[holder]
	if isInTheWay && !holder.Has(ir.PropNotValid) && holder.Has(ir.PropUnique) == unique && p.areAlike(t, definition, holder.Definition) {
		return
	}
	how := concurrently
	switch {
	case isEmpty:
		how = locksTable
	case p.isUnused(t):
		how = builds
	}
	s := p.stepOn(t, when, entry)
	s.manner = how
	if isInTheWay {
		s.statements = plain(sqlgen.DropIndex(index, how == concurrently))
	}
	s.statements = append(s.statements, plain(sqlgen.BuildIndex(name, definition, unique, how == concurrently))...)
	if how == concurrently {
		s.undo = sqlgen.DropIndex(index, true)
	}
	p.add(s)
}

// buildOnOwnPartitions builds an index on the partitions that only the subscriber has, which its parent's would do under a lock.
func (p *planner) buildOnOwnPartitions(t *table, want *ir.SchemaObject, when stage, entry string, isEmpty bool) {
	if t.have == nil || isEmpty {
		return
	}
	for _, leaf := range p.subscriber.family(t.have) {
		isOwn := !slices.ContainsFunc(t.family(), func(member *table) bool { return member.have == leaf })
		if name := qualifiedName(leaf); isOwn && leaf.ID.Kind == ir.TableKind && !leaf.IsPartitioned() {
			own := &table{name: name, local: name, want: leaf, have: leaf}
			definition := strings.Replace(want.Definition, t.want.Spelling, leaf.Spelling, 1)
			p.build(own, name.Name.Suffixed(fmt.Sprintf("_%d_idx", want.Address.OID)), definition, want.Has(ir.PropUnique), when, entry, false)
		}
	}
}

// partitionedNotValidSince lets a partitioned table have a foreign key that is NOT VALID.
const partitionedNotValidSince ir.Major = 18

// addChecked adds a CHECK or a foreign key, and reads the rows under a weaker lock afterwards.
func (p *planner) addChecked(t *table, want *ir.SchemaObject, entry string, isPartitioned bool) {
	name := ownName(want)
	isEnforced := !strings.HasSuffix(want.Definition, "NOT ENFORCED")
	canWait := isEnforced && (!want.IsForeignKey() || !isPartitioned || p.subscriber.Major >= partitionedNotValidSince)
	// The owner, as whom the rows of a table with code are checked, may lack the right to refer to the other table.
	isCheckedAsOwner := want.IsForeignKey() && len(p.plannedAuthors(t)) > 0
	referenced := p.referencedBy(want)
	isUnused := p.isUnused(t) && (referenced == nil || p.isUnused(referenced))
	inOneStep := !canWait || isUnused && !want.Has(ir.PropNotValid) && !isCheckedAsOwner
	definition := want.Definition
	if !inOneStep {
		definition += " NOT VALID"
	}
	add := p.stepOn(t, stageOfChecked(want), entry, p.checking(t, want, inOneStep, sqlgen.AddConstraint(t.name, name, definition))...)
	if referenced != nil {
		add.alsoLocks, add.isNew = referenced.name, add.isNew && p.isNew(referenced)
	}
	p.add(add)
	switch {
	case inOneStep:
	case want.Has(ir.PropNotValid):
		p.validateBelow(t, want, entry)
	default:
		p.validate(t, want, name, entry)
	}
}

func stageOfChecked(rule *ir.SchemaObject) stage {
	if rule.IsForeignKey() {
		return foreignKeys
	}
	return constraints
}

// checking marks a statement that adds or validates a CHECK or a foreign key.
func (p *planner) checking(t *table, want *ir.SchemaObject, readsRows bool, sql string) []statement {
	switch {
	case !want.IsForeignKey():
		return p.onTable(t, p.hasCode(want), sql)
	case readsRows && len(p.plannedAuthors(t)) > 0:
		return p.checkingKey(t, want, p.asOwner(p.ownerOfTable(t), plain(sql)))
	case readsRows && !p.isNew(t) && !t.want.IsPartitioned():
		return p.checkingKey(t, want, p.onTable(t, false, sql))
	}
	return p.checkingKey(t, want, plain(sql))
}

func (p *planner) validate(t *table, want *ir.SchemaObject, name ir.Name, entry string) {
	s := p.stepOn(t, stageOfChecked(want), entry, p.checking(t, want, true, sqlgen.ValidateConstraint(t.name, name))...)
	s.manner = scans
	p.add(s)
}

// validateBelow is for a new rule that is NOT VALID. The publisher may have validated it in a child, or made the child later.
func (p *planner) validateBelow(t *table, want *ir.SchemaObject, entry string) {
	for _, child := range t.children {
		inherited := find(rulesOf(child.want), func(rule *ir.SchemaObject) bool { return rule.Spelling == want.Spelling && rule.Origin == ir.Inherited })
		switch {
		case inherited == nil:
		case inherited.Has(ir.PropNotValid):
			p.validateBelow(child, want, entry)
		default:
			p.validate(child, inherited, ownName(inherited), entry)
		}
	}
}
