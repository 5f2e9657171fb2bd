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

// This file decides about defaults, NOT NULL and settings, which follow after the stream has caught up.

// followedProperties holds the properties that "tables" copies and that an ALTER can set.
var followedProperties = map[ir.SchemaKind][]ir.Property{
	ir.TableKind:    {ir.PropOptions, ir.PropReplicaIdentity},
	ir.ColumnKind:   {ir.PropStorage, ir.PropCompression, ir.PropStatisticsTarget, ir.PropOptions},
	ir.DefaultKind:  {ir.PropDefault},
	ir.IndexKind:    {ir.PropOptions, ir.PropClustered, ir.PropReplicaIdentity, ir.PropColumnTargets},
	ir.SequenceKind: {ir.PropSequenceOptions, ir.PropIdentity, ir.PropUnlogged},
	ir.DomainKind:   {ir.PropDefault, ir.PropNotNull},
	ir.FunctionKind: {ir.PropSource},
}

// setProperties gives an object the settings that it lacks. It changes or takes away only those of a copy that nobody has
// changed. have is nil for an object that the plan creates.
func (p *planner) setProperties(want, have *ir.SchemaObject) []string {
	held := cmp.Or(have, blank(want))
	var statements []string
	isAlike := true
	for _, property := range followedProperties[want.ID.Kind] {
		isTooNew := property == ir.PropUnlogged && p.subscriber.Major < unloggedSequenceSince
		if isTooNew || p.areAlike(nil, want.Properties[property], held.Properties[property]) {
			continue
		}
		isAlike = false
		if !held.Has(property) || p.isCopy(held) {
			statements = append(statements, p.setProperty(want, held, property)...)
		}
	}
	// A column or a constraint's index without any setting needs no note, since it has nothing to lose.
	isWorthNoting := slices.ContainsFunc(followedProperties[want.ID.Kind], want.Has) || want.ID.Kind != ir.ColumnKind && want.Origin != ir.Implied
	if isAlike && have != nil && isWorthNoting {
		p.noteCopy(want, have)
	}
	return statements
}

func (p *planner) setProperty(want, have *ir.SchemaObject, property ir.Property) []string {
	if want.Properties[property] == have.Properties[property] {
		return nil
	}
	return p.write(ir.SchemaStep{Action: ir.AlterObject, Want: want, Have: have, Set: []ir.Property{property}})
}

func (p *planner) completeColumns(t *table) {
	for _, c := range t.columns {
		if c.have == nil && c.declared().have == nil && !p.written[c.declared().want] {
			continue
		}
		if p.copiesTablesWhole() && p.lacksNotNull(c) {
			p.setNotNull(c, completing, fmt.Sprintf("set NOT NULL on column %s.%s", t.name, c.name))
		}
		p.followDefault(c)
		if p.copiesTablesWhole() {
			p.followSequence(c)
			p.addOn(t, completing, fmt.Sprintf("change the settings of column %s.%s", t.name, c.name), plain(p.setProperties(c.want, c.have)...)...)
		}
	}
	if t.have != nil && (!p.copiesTablesWhole() || t.have.IsPartitioned() != t.want.IsPartitioned()) {
		p.noteCopy(t.want, t.have)
	} else if p.copiesTablesWhole() {
		p.addOn(t, completing, "change the settings of "+describe(t.want), plain(p.setProperties(p.withSettingsToCome(t), t.have)...)...)
	}
}

// withSettingsToCome leaves out what a new table gets when it is created, and the options of a TOAST table that the subscriber lacks.
func (p *planner) withSettingsToCome(t *table) *ir.SchemaObject {
	want := without(t.want)
	switch {
	case t.have == nil && !t.joinsPresentTable():
		delete(want.Properties, ir.PropOptions)
		if t.settled[t.want] {
			delete(want.Properties, ir.PropReplicaIdentity)
		}
	case t.have != nil && t.have.Has(ir.FactNoToast):
		want.Properties[ir.PropOptions] = ir.ListValue(slices.DeleteFunc(want.List(ir.PropOptions), func(option string) bool { return strings.HasPrefix(option, "toast.") }))
	}
	return want
}

// willBeNotNull reports whether the column is NOT NULL after the steps so far.
func (p *planner) willBeNotNull(c *column) bool {
	if c.getsNotNull || c.table.have == nil && p.copiesTablesWhole() && !c.want.Has(ir.PropNotNullMode) && !c.table.joinsPresentTable() {
		return true
	}
	return c.have != nil && c.have.Has(ir.PropNotNull) && !c.losesNotNull
}

// lacksNotNull is false where the column gets it from its parent's, and where no backfill would arrive.
func (p *planner) lacksNotNull(c *column) bool {
	t := c.table
	comesWithParent := slices.ContainsFunc(t.parents, func(parent *table) bool {
		above := parent.byName[c.name]
		return above != nil && above.want.Has(ir.PropNotNull) && !strings.Contains(above.want.Properties[ir.PropNotNullMode], "NO INHERIT")
	})
	if !c.want.Has(ir.PropNotNull) || comesWithParent || p.willBeNotNull(c) || t.familyFate() == keepsRows && !t.sends(ir.Update|ir.Delete) || p.keepsFormerPartition(t) {
		return false
	}
	if mode := c.want.Properties[ir.PropNotNullMode]; mode != "" && !p.subscriber.Major.Has(ir.NamedNotNull) {
		for _, source := range t.sources() {
			why := fmt.Sprintf("and PostgreSQL %d does not have NOT NULL %s", p.subscriber.Major, mode)
			p.plan.Findings = append(p.plan.Findings, subscribing.NotCopied(source.name, describe(c.want), why, `Upgrade the subscriber, or set sync_schema = "minimal".`, false))
		}
		return false
	}
	return true
}

// setNotNull has a CHECK read the rows of a table that is in use, since SET NOT NULL would do that under an exclusive lock.
func (p *planner) setNotNull(c *column, when stage, entry string) {
	t := c.table
	c.getsNotNull = true
	name, owner := t.name, *t.want
	if when <= reshaping {
		name, owner.Spelling = t.local, sqlgen.Table(t.local)
	}
	want := without(c.want)
	want.Parent = &owner
	// A partition's key is made before its parent's.
	if when <= reshaping {
		want = without(want, ir.FactInheritedNotNull)
	}
	if when <= reshaping && len(t.parents) > 0 || !p.copiesTablesWhole() {
		want = without(want, ir.PropNotNullName)
	}
	set := p.setProperty(want, &ir.SchemaObject{ID: want.ID}, ir.PropNotNull)
	isEmpty := when <= reshaping && t.familyFate() != keepsRows
	if isEmpty || p.isUnused(t) || c.want.Has(ir.PropNotNullMode) {
		p.addOn(t, when, entry, p.onTable(t, false, set...)...)
		return
	}
	const proof ir.Name = "pgrepl_not_null"
	remove := sqlgen.RemoveConstraint(name, proof)
	p.addOn(t, when, entry, plain(remove, sqlgen.AddConstraint(name, proof, sqlgen.NotNullCheck(c.name)))...)
	validate := p.stepOn(t, when, entry, p.onTable(t, false, sqlgen.ValidateConstraint(name, proof))...)
	validate.manner, validate.undo = scans, remove
	p.add(validate)
	finish := p.stepOn(t, when, entry, append(p.onTable(t, false, set...), plain(remove)...)...)
	finish.undo = remove
	p.add(finish)
}

// followDefault replaces the default that has filled the earlier rows, now that no earlier insert is on its way.
func (p *planner) followDefault(c *column) {
	t, declared := c.table, c.declared()
	want, have := firstPart(c.want, ir.DefaultKind), firstPart(c.have, ir.DefaultKind)
	isFiller := declared.hasFiller || have != nil && sqlgen.IsFiller(have.Properties[ir.PropDefault]) && (want == nil || !sqlgen.IsFiller(want.Properties[ir.PropDefault]))
	if declared.losesDefault {
		have = nil
	}
	var statements []string
	entry := fmt.Sprintf("drop the default of column %s.%s", t.name, c.name)
	if isFiller {
		statements, have = []string{sqlgen.DropDefault(t.name, c.name)}, nil
	}
	switch {
	case !p.copiesTablesWhole() || c.have != nil && c.have.Has(ir.PropGeneration) || have == nil && want == nil:
	case want != nil && have != nil && p.areAlike(nil, want.Properties[ir.PropDefault], have.Properties[ir.PropDefault]):
		p.followUsed(want)
		p.noteCopy(want, have)
	case have != nil && !p.isCopy(have), p.hasIdentity(c.have) && !p.isCopy(p.subscriber.sequenceOf(c.have)):
	case want == nil:
		statements = append(statements, sqlgen.DropOwnDefault(t.name, c.name))
	case p.canHave(t, want):
		p.supplyNeeds(want, completing)
		p.written[want] = true
		entry = fmt.Sprintf("set the default of column %s.%s", t.name, c.name)
		if p.hasIdentity(c.have) {
			statements = append(statements, sqlgen.DropIdentity(t.name, c.name))
		}
		statements = append(statements, p.setProperty(want, blank(want), ir.PropDefault)...)
	}
	// Only a constant of a user's type runs code when it is defined.
	if want != nil && p.parsesCode(want) {
		p.addOn(t, completing, entry, p.onTable(t, true, statements...)...)
	} else {
		p.addOn(t, completing, entry, plain(statements...)...)
	}
}
