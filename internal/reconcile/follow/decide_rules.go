package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides about a table's indexes and constraints, which it calls rules.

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
	if index := find(key.Needs, func(needed *ir.SchemaObject) bool { return needed.ID.Kind == ir.IndexKind }); index != nil {
		return p.tableOf[index.Whole()]
	}
	return nil
}

// leavesOut reports whether the rows that the subscriber gets need not keep a rule, or the rule is of no use there.
func (p *planner) leavesOut(t *table, want *ir.SchemaObject) bool {
	const changes = ir.Insert | ir.Update | ir.Delete
	switch {
	case want.ID.Kind == ir.IndexKind && want.Has(ir.PropNotValid):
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

func (p *planner) getsAllPartitions(t *table) bool {
	return t.source != nil || len(t.sourcesAbove()) > 0 || !slices.ContainsFunc(p.publisher.below(t.want), func(partition *ir.SchemaObject) bool {
		return p.tableOf[partition] == nil || !p.getsAllPartitions(p.tableOf[partition])
	})
}

// finderOf gives the publisher's rule by which a worker can find a table's rows, or nil. Without a key, the first copy's catch-up
// and each later change read the whole table unless it has some index.
func (p *planner) finderOf(t *table) *ir.SchemaObject {
	isUsable := func(want *ir.SchemaObject) bool {
		return want != nil && !p.leavesOut(t, want) && p.obstacleToNeeds(want) == nil
	}
	if !t.findsRows() && !p.copiesTablesWhole() {
		return nil
	}
	if key := lookupKey(t.want); isUsable(key) {
		return key
	}
	if !t.findsRows() {
		return nil
	}
	indexes := slices.DeleteFunc(rulesOf(t.want), func(want *ir.SchemaObject) bool {
		definition := cmp.Or(p.publisher.constraintIndexes[indexOID(want)], want.Definition)
		_, columns, isBtree := strings.Cut(definition, ` USING "btree" (`)
		return !isBtree || !strings.HasPrefix(columns, `"`) || strings.Contains(definition, " WHERE ") || p.hasCode(want) || !isUsable(want)
	})
	if len(indexes) == 0 {
		return nil
	}
	return cmp.Or(find(indexes, restricts), indexes[0])
}

func indexOID(rule *ir.SchemaObject) uint32 {
	if index := indexOf(rule); index != nil {
		return index.Address.OID
	}
	return 0
}

// followKey gives a table what finds its rows before those arrive. One that keeps its rows changes its key when the stream does.
func (p *planner) followKey(t *table) {
	want := p.finderOf(t)
	if t.joinsPresentTable() {
		return
	}
	when := keys
	switch t.familyFate() {
	case recopied:
		when = reshaping
	case keepsRows:
		isNeeded := want != nil && want == lookupKey(t.want) && t.findsRows() && !t.want.Has(ir.PropReplicaIdentity)
		if !isNeeded || t.root().hasWaitingColumns {
			want = nil
		}
	case awaitsCopy:
	}
	first := len(p.plan.steps)
	held := lookupKey(t.have)
	if held != nil && p.isFormerRule(t, held) {
		p.dropRule(t, held, when)
	}
	isOwnKey := held != nil && !p.dropped[held] && !p.isCopy(held) && t.rules[want] != held
	if want != nil && !isOwnKey {
		if key := find(rulesOf(t.have), isPrimaryKey); key != nil && isPrimaryKey(want) && t.rules[want] == nil && p.isCopy(key) {
			p.dropRule(t, key, when)
		}
		p.supplyKey(t, want, when)
	}
	// A table that the subscriber publishes in turn takes no change without an identity.
	if t.have == nil && lookupKey(t.want) == nil {
		t.settled[t.want] = true
		p.addOn(t, when, "create "+describe(t.want), plain(p.setProperty(t.want, blank(t.want), ir.PropReplicaIdentity)...)...)
	}
	if isReached, until := t.keyIsReached(); !isReached && when == keys {
		p.holdBack(first, until)
	} else if t.familyFate() == keepsRows && !p.seesAllThatIsPending() && p.stream != stuck {
		p.holdBack(first, 0)
	}
}

// holdBack makes the steps of the keys stage from first on wait.
func (p *planner) holdBack(first int, until ir.LSN) {
	for i := first; i < len(p.plan.steps); i++ {
		if s := &p.plan.steps[i]; s.stage == keys {
			s.stage, s.until = waiting, until
			delete(p.dropped, s.drops)
		}
	}
}

func (p *planner) supplyKey(t *table, want *ir.SchemaObject, when stage) {
	have := t.rules[want]
	isIdentity := indexOf(want).Has(ir.PropReplicaIdentity)
	if have != nil && (!isIdentity || indexOf(have).Has(ir.PropReplicaIdentity)) {
		return
	}
	entry := "create " + describe(want)
	if t.have == nil {
		entry = "create " + describe(t.want)
	}
	if want == lookupKey(t.want) {
		for _, needed := range want.Needs {
			if c := t.byName[ownName(needed)]; needed.ID.Kind == ir.ColumnKind && c.want.Has(ir.PropNotNull) && !p.willBeNotNull(c) {
				p.setNotNull(c, when, entry)
			}
		}
	}
	if have == nil {
		p.createRule(t, want, when, entry)
	}
	if isIdentity {
		t.settled[indexOf(want)] = true
		p.addOn(t, when, entry, plain(sqlgen.IdentifyByIndex(t.local, p.nameFor(t, want)))...)
	}
}

// nameFor gives the name of the subscriber's like of a rule. That of an index must be free in the whole schema.
func (p *planner) nameFor(t *table, want *ir.SchemaObject) ir.Name {
	if have := t.rules[want]; have != nil {
		return ownName(have)
	}
	name := ownName(want)
	holder := p.subscriber.relations[ir.TableName{Schema: t.local.Schema, Name: name}]
	if indexOf(want) == nil || holder == nil || holder.Whole() == t.have && (holder.Parent == t.have && !p.isPaired(t, holder) || p.dropped[ruleOf(holder)]) {
		return name
	}
	return name.Suffixed(fmt.Sprintf("_%d", want.Address.OID))
}

func (p *planner) isPaired(t *table, have *ir.SchemaObject) bool {
	for _, paired := range t.rules {
		if paired == have {
			return true
		}
	}
	return false
}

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
	if have.Has(ir.PropNotValid) && !want.Has(ir.PropNotValid) && have.Origin != ir.Inherited {
		p.validate(t, want, name, "validate "+describe(want))
	}
	if indexOf(want) != nil && name == to.Name {
		p.setIndexProperties(t, want, indexOf(have))
	}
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
	p.addOn(t, constraints, entry, plain(p.setProperties(want, have)...)...)
}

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
		p.addOn(t, afterIndex, entry, plain(sqlgen.AddConstraint(at, name, sqlgen.UsingIndex(want.Definition, name)))...)
	default:
		p.addOn(t, afterIndex, entry, plain(sqlgen.AddConstraint(at, name, want.Definition))...)
	}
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
	when, name := constraints, ownName(want)
	if want.IsForeignKey() {
		when = foreignKeys
	}
	isEnforced := !strings.HasSuffix(want.Definition, "NOT ENFORCED")
	canWait := isEnforced && (!want.IsForeignKey() || !isPartitioned || p.subscriber.Major >= partitionedNotValidSince)
	inOneStep := !canWait || p.isUnused(t) && !want.Has(ir.PropNotValid)
	definition := want.Definition
	if !inOneStep {
		definition += " NOT VALID"
	}
	add := p.stepOn(t, when, entry, p.onTable(t, p.hasCode(want), sqlgen.AddConstraint(t.name, name, definition))...)
	if referenced := p.referencedBy(want); referenced != nil {
		add.alsoLocks = referenced.name
	}
	p.add(add)
	if !inOneStep && !want.Has(ir.PropNotValid) {
		p.validate(t, want, name, entry)
	}
}

func (p *planner) validate(t *table, want *ir.SchemaObject, name ir.Name, entry string) {
	when := constraints
	if want.IsForeignKey() {
		when = foreignKeys
	}
	s := p.stepOn(t, when, entry, p.onTable(t, p.hasCode(want), sqlgen.ValidateConstraint(t.name, name))...)
	s.manner = scans
	p.add(s)
}

// analyze gathers statistics once after each copy. Autovacuum never does so for a partitioned table.
func (p *planner) analyze(t *table) {
	if t.source != nil && t.isUnanalyzed() && !t.root().isAnalyzedWhole() || t.isAnalyzedWhole() {
		s := p.stepOn(t, analyzing, "analyze "+t.name.String(), plain(sqlgen.Analyze(t.name))...)
		s.manner = scans
		p.add(s)
	}
}

// isAnalyzedWhole reports whether the table is a root whose partitions are sent under their own names, and have all been copied.
func (t *table) isAnalyzedWhole() bool {
	return t.source == nil && len(t.parents) == 0 && !slices.ContainsFunc(t.sources(), func(source *table) bool { return !source.isUnanalyzed() })
}
