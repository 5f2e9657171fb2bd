package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides what gives a table that the subscriber has the publisher's columns, with the publisher's values in its rows.

// needsRecopy refuses to bring the rows of a table's family through a migration.
func (p *planner) needsRecopy(t *table, problem string) {
	t.markMended(p.plan.Mended)
	for _, source := range t.keptSources() {
		if source.fate == keepsRows && !source.isRefused {
			source.isRefused = true
			p.plan.Findings = append(p.plan.Findings, subscribing.NeedsRecopy(source.name, problem))
			p.plan.remarks = append(p.plan.remarks, "wait for a recopy of "+source.name.String())
		}
	}
}

// wasUnsent reports whether the column was there when its table was noted, and was not sent.
func (c *column) wasUnsent() bool {
	return c.table.note != nil && c.note == nil && int(c.want.Address.Sub) <= c.table.note.ColumnsEver
}

func (p *planner) followColumns(t *table) {
	if t.have == nil || t.awaitsDetach {
		return
	}
	if t.source != nil && t.fate == keepsRows && (t.note == nil || t.note.ColumnsEver != len(p.publisher.histories[t.want.Address.OID].Columns)) {
		p.plan.isMigrated = true
	}
	when := shaping
	if t.familyFate() == recopied {
		when = reshaping
		p.clearForNewShape(t)
	}
	p.refuseLeftoversWithoutKey(t)
	declared := slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return c.declared() != c })
	// A new column may take the name of one that is renamed.
	for _, c := range declared {
		if c.have != nil {
			p.followColumnName(c, when)
			p.followType(c, when)
			p.followGeneration(c, when)
		}
	}
	for _, c := range declared {
		if c.have == nil {
			p.addColumn(c, when)
		}
	}
}

// clearForNewShape takes from a table that is emptied what the publisher's has lost.
func (p *planner) clearForNewShape(t *table) {
	for _, below := range p.subscriber.below(t.have) {
		if below.IsPartition() && p.isFormerPartition(t, below) && p.tableOf[p.publisher.table(p.sourceOf(below))] == nil {
			p.addOn(t, reshaping, "detach "+describe(below), p.onTable(t, false, sqlgen.Detach(t.local, qualifiedName(below)))...)
		}
	}
	for _, have := range t.have.PartsOf(ir.ColumnKind) {
		isLeftover := slices.ContainsFunc(t.leftovers, func(left leftover) bool { return left.have == have })
		if have.Origin == ir.Declared && (isLeftover || isStandIn(have)) {
			p.addOn(t, reshaping, "drop "+describe(have), plain(sqlgen.DropColumn(t.local, ownName(have)))...)
			delete(t.held, ownName(have))
		}
	}
}

// holderOf gives the subscriber's column that has a name once the steps so far have run, or nil.
func (t *table) holderOf(name ir.Name) *ir.SchemaObject {
	for _, c := range t.columns {
		if c.have != nil && cmp.Or(c.localName, ownName(c.have)) == name {
			return c.have
		}
	}
	holder := t.held[name]
	if holder == nil || t.columnWith(holder) != nil {
		return nil
	}
	return holder
}

func (t *table) columnWith(have *ir.SchemaObject) *column {
	return find(t.columns, func(c *column) bool { return c.have == have })
}

// willFreeName reports whether the column that has a name is renamed to one that stops the stream until then. Changes for
// the next column of that name cannot reach it.
func (p *planner) willFreeName(t *table, holder *ir.SchemaObject) bool {
	c := t.columnWith(holder)
	return c != nil && t.held[c.name] == nil && (t.familyFate() != keepsRows || p.knowsApplied || p.backlog == nil)
}

func (p *planner) followColumnName(c *column, when stage) {
	t, from := c.table, ownName(c.have)
	c.localName = from
	if from != c.name && t.familyFate() != keepsRows {
		p.renameWithoutRows(c, when)
		return
	}
	names, isPossible := c.course()
	if !isPossible {
		p.needsRecopy(t, fmt.Sprintf("has the column %s, which was renamed in a transaction that writes to it under both names", c.name))
		return
	}
	var until ir.LSN
	for i, next := range names {
		holder := t.holderOf(next.name)
		if holder != nil && holder != c.have && !p.willFreeName(t, holder) {
			p.needsRecopy(t, fmt.Sprintf("has the column %s, which the publisher has renamed to %s, and another column of that name", ownName(c.have), next.name))
			return
		}
		if next.name != from {
			turn := i
			if holder != nil && holder != c.have {
				turn++
			}
			rename := p.stepOn(t, shaping, fmt.Sprintf("rename column %s.%s to %s", t.name, from, next.name), plain(sqlgen.RenameColumn(t.local, from, next.name))...)
			if p.addInTurn(rename, turn, until, next.last != 0) {
				c.localName = next.name
			}
		}
		from, until = next.name, next.last
	}
	t.root().hasWaitingColumns = t.root().hasWaitingColumns || c.localName != c.name
}

// renameWithoutRows moves a column that is in the way aside, which gets its own name in its turn.
func (p *planner) renameWithoutRows(c *column, when stage) {
	t := c.table
	entry := fmt.Sprintf("rename column %s.%s to %s", t.name, ownName(c.have), c.name)
	from := cmp.Or(c.asideName, ownName(c.have))
	if holder := t.holderOf(c.name); holder != nil {
		other := t.columnWith(holder)
		aside := c.name.Suffixed("_pgrepl_aside")
		p.addOn(t, when, entry, plain(sqlgen.RenameColumn(t.local, c.name, aside))...)
		if other != nil {
			other.asideName, other.localName = aside, aside
		}
	}
	p.addOn(t, when, entry, plain(sqlgen.RenameColumn(t.local, from, c.name))...)
	c.localName = c.name
}

// types gives what the publisher's and the subscriber's column can hold.
func (p *planner) types(c *column) (wanted, held ir.ValueType, areKnown bool) {
	source := c.table.sources()[0]
	local := source.local
	if source.have != nil {
		local = qualifiedName(source.have)
	}
	shape := cmp.Or(p.subscriber.shapes[qualifiedName(c.table.have)], p.subscriber.shapes[local])
	if shape == nil {
		return wanted, held, false
	}
	from, to := source.source.Fields[c.name], shape.Fields[ownName(c.have)]
	return from.Type, to.Type, from.Name != "" && to.Name != ""
}

// followType widens a column, and doubts its values wherever the publisher may have rewritten them.
func (p *planner) followType(c *column, when stage) {
	t, wantedType := c.table, c.want.Properties[ir.PropType]
	p.followUsed(c.want)
	isRetyped := c.note != nil && c.note.Type != wantedType
	wanted, held, areKnown := p.types(c)
	if !areKnown || wantedType == p.respell(nil, c.have.Properties[ir.PropType]) {
		p.doubtValues(c, false, false)
		return
	}
	fit := subscribing.FitOfType(wanted, held)
	isWider := subscribing.FitOfType(held, wanted) == subscribing.TakesAll && (wanted.BuiltIn || wanted.Enum || wanted.Base == held.Base)
	isOwnChoice := c.note != nil && !isRetyped || c.note == nil && fit == subscribing.TakesAll && !c.holdsOtherValues
	switch {
	case isOwnChoice && (when != reshaping || fit == subscribing.TakesAll):
		p.doubtValues(c, false, false)
	case t.familyFate() != keepsRows && (isWider || c.note != nil || when == reshaping), isWider:
		if p.canHave(t, c.want) {
			p.supplyNeeds(c.want, shaping)
			p.retype(c, when, wanted, held)
			p.doubtValues(c, wanted.BuiltIn && held.BuiltIn, fit == subscribing.ChangesSome)
		}
	// A string type takes the values of any other, but neither its operators nor its renamed labels.
	case fit == subscribing.TakesAll && held.BuiltIn && wanted.Textual == held.Textual && wanted.Array == held.Array && !wanted.Enum:
		p.doubtValues(c, false, false)
	default:
		p.needsRecopy(t, fmt.Sprintf("has the column %s as %s, which the publisher has as %s", c.name, schema.PlainName(c.have.Properties[ir.PropType]), schema.PlainName(wantedType)))
	}
}

func (p *planner) retype(c *column, when stage, wanted, held ir.ValueType) {
	t := c.table
	isSameKind := wanted.Array == held.Array && (wanted.Base == held.Base || wanted.Textual && held.Textual)
	throughText := !isSameKind && !c.have.Has(ir.PropGeneration)
	var statements []string
	// The server converts a default by itself only between some types.
	if own := firstPart(c.have, ir.DefaultKind); own != nil && throughText && (p.isCopy(own) || sqlgen.IsFiller(own.Properties[ir.PropDefault]) || when == reshaping) {
		statements = append(statements, sqlgen.DropDefault(t.local, c.localName))
		c.losesDefault = true
	}
	statements = append(statements, sqlgen.SetType(t.local, c.localName, c.want, throughText))
	p.written[c.want] = true
	p.addOn(t, when, fmt.Sprintf("change the type of column %s.%s to %s", t.name, c.name, schema.PlainName(c.want.Properties[ir.PropType])), p.onTable(t, p.hasCode(c.want), statements...)...)
}

// followGeneration makes a plain column of one that the publisher has begun to send, and renews an expression that it has changed.
func (p *planner) followGeneration(c *column, when stage) {
	t, wanted, held := c.table, c.want.Properties[ir.PropGeneration], c.have.Properties[ir.PropGeneration]
	isChanged := c.note != nil && c.note.Version != c.version || p.isCopy(c.have)
	switch {
	case held == "":
	case c.isSent && strings.HasSuffix(held, "STORED"):
		p.addOn(t, when, fmt.Sprintf("stop generating column %s.%s", t.name, c.name), plain(sqlgen.StopGenerating(t.local, c.localName))...)
		p.doubtSameValues(c, false, false, "was generated on the subscriber")
	case c.isSent || isChanged && !p.areAlike(t, wanted, held):
		// The subscriber can work out its values again, so nothing is lost.
		if !t.root().hasWaitingColumns && p.canHave(t, c.want) {
			p.supplyNeeds(c.want, shaping)
			p.written[c.want] = true
			replace := []string{sqlgen.DropColumn(t.local, c.localName), sqlgen.AddColumn(t.local, c.name, c.definition(), "", p.subscriber.Major)}
			p.addOn(t, when, fmt.Sprintf("generate column %s.%s anew", t.name, c.name), p.onTable(t, p.hasCode(c.want), replace...)...)
		}
		if c.isSent {
			p.needsRecopy(t, fmt.Sprintf("has the virtual column %s, whose values the publisher now sends", c.name))
		}
	}
}

// definition gives the column as it is added to a table that may hold rows.
func (c *column) definition() *ir.SchemaObject {
	if c.isSent {
		return without(c.want, ir.PropNotNull, ir.PropGeneration)
	}
	return without(c.want, ir.PropNotNull)
}

func (p *planner) addColumn(c *column, when stage) {
	t := c.table
	if !p.canHave(t, c.want) {
		return
	}
	names, isPossible := c.course()
	if !isPossible {
		p.needsRecopy(t, fmt.Sprintf("lacks the column %s, which was renamed in a transaction that writes to it under both names", c.name))
		return
	}
	first := names[0].name
	holder := t.holderOf(first)
	var statements []string
	if isStandIn(holder) && t.familyFate() == awaitsCopy {
		statements, holder = []string{sqlgen.DropColumn(t.local, first)}, nil
	}
	if holder != nil && !p.willFreeName(t, holder) {
		p.needsRecopy(t, fmt.Sprintf("lacks the column %s, whose changes come under the name %s, which another column has", c.name, first))
		return
	}
	filler, isKnown := p.earlierValue(c)
	// Whoever waives the copy gets NULL in the earlier rows.
	isRefused := func(source *table) bool { return !p.isWaived(subscribing.NeedsRecopy(source.name, "")) }
	if !isKnown && slices.ContainsFunc(t.keptSources(), isRefused) {
		return
	}
	var turn columnTurn
	if filler != "" && filler != ir.NoEarlierValue {
		turn = p.turnWithoutKey(c, names[0])
	}
	if turn.problem != "" {
		p.needsRecopy(t, turn.problem)
		return
	}
	p.supplyNeeds(c.want, shaping)
	p.written[c.want] = true
	statements = append(statements, sqlgen.AddColumn(t.local, first, c.definition(), filler, p.subscriber.Major))
	add := p.stepOn(t, when, fmt.Sprintf("add column %s.%s", t.name, c.name), p.onTable(t, p.hasCode(c.want), statements...)...)
	c.hasFiller = filler != ""
	// Columns are added in their order, and an expression names the others as the publisher does now.
	if t.addsLater = t.addsLater || turn.mustWait || holder != nil; t.addsLater || !c.isSent && t.root().hasWaitingColumns {
		add.stage = waiting
		t.root().hasWaitingColumns = true
	} else {
		c.localName, c.addedAs = first, first
	}
	p.add(add)
	for i := 1; i < len(names); i++ {
		from, to := names[i-1], names[i]
		rename := p.stepOn(t, shaping, fmt.Sprintf("rename column %s.%s to %s", t.name, from.name, to.name), plain(sqlgen.RenameColumn(t.local, from.name, to.name))...)
		p.addInTurn(rename, i, from.last, true)
		t.root().hasWaitingColumns = true
	}
}

// loosenColumns lets NULL into the columns in which the publisher allows it, and keeps those that it no longer sends from being filled.
func (p *planner) loosenColumns(t *table) {
	if t.have == nil {
		return
	}
	for _, c := range t.columns {
		if c.have == nil || !c.have.Has(ir.PropNotNull) || p.isHeldNotNull(t, c.have) {
			continue
		}
		// The publisher may have allowed NULL for a while.
		mayHaveBeenNull := p.suspectsRules && c.note != nil && c.note.Version != c.version && p.copiesTablesWhole() && t.familyFate() == keepsRows
		if !c.want.Has(ir.PropNotNull) || c.want.Has(ir.PropNotNullMode) && !c.have.Has(ir.PropNotNullMode) || mayHaveBeenNull && p.subscriber.sequenceOf(c.have) == nil {
			name := cmp.Or(c.declared().localName, ownName(c.have))
			p.addOn(t, keys, fmt.Sprintf("allow NULL in column %s.%s", t.name, c.name), plain(append(p.dropIdentity(t, c.have, name), sqlgen.DropNotNull(t.local, name))...)...)
			c.losesNotNull = true
		}
	}
	for _, left := range t.leftovers {
		if t.familyFate() != recopied {
			p.addOn(t, keys, fmt.Sprintf("leave %s, which is no longer sent, NULL in new rows", describe(left.have)), plain(p.release(t, left)...)...)
		}
	}
}

// isHeldNotNull reports whether a column's NOT NULL comes with its parent's, or with a key that stays for now.
func (p *planner) isHeldNotNull(t *table, have *ir.SchemaObject) bool {
	for _, parent := range parentsOf(t.have) {
		if above := columnsOf(parent)[ownName(have)]; above != nil && above.Has(ir.PropNotNull) {
			return true
		}
	}
	for _, member := range p.subscriber.family(t.have) {
		holdsIt := func(rule *ir.SchemaObject) bool {
			isKey := isPrimaryKey(rule) || rule == lookupKey(member)
			return isKey && !p.dropped[rule] && slices.ContainsFunc(rule.Needs, func(o *ir.SchemaObject) bool { return o.ID.Kind == ir.ColumnKind && o.Spelling == have.Spelling })
		}
		if slices.ContainsFunc(rulesOf(member), holdsIt) {
			return true
		}
	}
	return false
}

func (p *planner) dropIdentity(t *table, have *ir.SchemaObject, name ir.Name) []string {
	if sequence := p.subscriber.sequenceOf(have); sequence != nil && sequence.IsIdentity() {
		return []string{sqlgen.DropIdentity(t.local, name)}
	}
	return nil
}

// release takes from a leftover column what would refuse a new row, or make up a value for it.
func (p *planner) release(t *table, left leftover) []string {
	have, name := left.have, ownName(left.have)
	if have.Origin != ir.Declared || left.note.Unsent && !have.Has(ir.PropNotNull) {
		return nil
	}
	var statements []string
	own := firstPart(have, ir.DefaultKind)
	if own != nil && (p.isCopy(own) || sqlgen.IsFiller(own.Properties[ir.PropDefault])) {
		statements, own = append(statements, sqlgen.DropDefault(t.local, name)), nil
	}
	if strings.HasSuffix(have.Properties[ir.PropGeneration], "STORED") {
		statements = append(statements, sqlgen.StopGenerating(t.local, name))
	}
	if have.Has(ir.PropNotNull) && own == nil && !p.isHeldNotNull(t, have) {
		statements = slices.Concat(statements, p.dropIdentity(t, have, name), []string{sqlgen.DropNotNull(t.local, name)})
	}
	return statements
}
