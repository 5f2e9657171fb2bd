package follow

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides what creates a table that the subscriber lacks.

func (p *planner) createTable(t *table) {
	if t.have != nil || p.supplied[t.want] {
		return
	}
	p.supplied[t.want] = true
	if t.source != nil {
		p.plan.Created[t.name] = true
	}
	p.plan.newTables[t.name] = true
	t.markMended(p.plan.Mended)
	for _, c := range t.columns {
		c.localName = c.name
	}
	for _, parent := range t.parents {
		p.createTable(parent)
	}
	if !p.canHave(t, t.want) {
		return
	}
	p.supplyNeeds(t.want, shaping)
	p.written[t.want] = true
	if t.joinsPresentTable() {
		return
	}
	// The server evaluates a generation expression when it is defined, so one with a role's code is added once that owns the table.
	var inCreate, added []*ir.SchemaObject
	shell := p.shellOf(t)
	for _, c := range t.columns {
		if !p.canHave(t, c.want) {
			continue
		}
		p.supplyNeeds(c.want, shaping)
		p.written[c.want] = true
		definition := p.newColumn(c, shell)
		isInherited := len(t.parents) > 0 && !t.want.IsPartition() && c.declared() != c
		if !isInherited && !definition.Has(ir.FactPartitionKey) && (len(added) > 0 || definition.Has(ir.PropGeneration) && p.isUntrusted(c.want)) {
			added = append(added, definition)
		} else {
			inCreate = append(inCreate, definition)
		}
	}
	shell.Parts = inCreate
	statements := plain(p.makeWayForTable(t)...)
	statements = append(statements, plain(p.write(ir.SchemaStep{Action: ir.CreateObject, Want: shell, Have: blank(shell)})...)...)
	statements = append(statements, plain(p.giveOwner(t.want)...)...)
	for _, definition := range added {
		statements = append(statements, p.onTable(t, true, sqlgen.AddColumn(t.name, ownName(definition), definition, "", p.subscriber.Major))...)
	}
	p.add(step{entry: "create " + describe(t.want), stage: shaping, table: t.name, isNew: true, statements: statements})
	if t.want.IsPartition() && len(t.parents) > 0 {
		p.add(step{entry: "create " + describe(t.want), stage: shaping, table: t.parents[0].name, isNew: true, statements: p.attach(t)})
	}
}

func (p *planner) makeWayForTable(t *table) []string {
	if holder := p.subscriber.relations[t.name]; isStandIn(holder) {
		return []string{sqlgen.DropStandIn(holder)}
	}
	return nil
}

// shellOf gives the table with only what its CREATE is to say, and without columns.
func (p *planner) shellOf(t *table) *ir.SchemaObject {
	shell := without(t.want, ir.PropInherits)
	var parents []string
	for _, parent := range t.parents {
		parents = append(parents, parent.want.Spelling)
	}
	if !t.want.IsPartition() && len(parents) > 0 {
		shell.Properties[ir.PropInherits] = ir.ListValue(parents)
	}
	if t.isFlat {
		shell.Definition = ""
	}
	if !p.copiesTablesWhole() {
		shell = without(shell, ir.PropOptions, ir.PropAccessMethod)
	}
	if !p.copiesTablesWhole() || len(t.withheld) > 0 {
		shell = without(shell, ir.PropOfType)
	}
	return shell
}

// newColumn gives a column of a new table. The copy is later than the catalog's reading, so no row that it brings fails a NOT NULL.
func (p *planner) newColumn(c *column, shell *ir.SchemaObject) *ir.SchemaObject {
	definition := without(c.want)
	definition.Parent = shell
	if c.isSent {
		delete(definition.Properties, ir.PropGeneration)
	}
	if !p.copiesTablesWhole() || c.want.Has(ir.PropNotNullMode) {
		delete(definition.Properties, ir.PropNotNull)
	}
	if c.declared() == c {
		definition.Properties[ir.FactLocal] = "true"
	}
	return definition
}

func (p *planner) isReferenced(rule *ir.SchemaObject) bool {
	return slices.ContainsFunc(p.subscriber.dependents[indexOf(rule)], (*ir.SchemaObject).IsForeignKey)
}

// supplyExtensionOf is for a published table that the reading of the schema leaves out.
func (p *planner) supplyExtensionOf(source *ir.Source) {
	if extension := p.publisher.byAddress[ir.ObjectAddress{Catalog: extensionCatalog, OID: p.publisher.histories[source.OID].Extension}]; extension != nil {
		if p.counterpart(extension) == nil && p.obstacleTo(extension) == nil {
			p.plan.Created[source.Name], p.plan.Mended[source.Name] = true, true
			p.supply(extension, shaping)
		}
	}
}

// createPublishedSequences is for PostgreSQL 19, which refuses a refresh while the subscriber lacks one.
func (p *planner) createPublishedSequences() {
	for _, name := range ir.SortedTables(p.link.SentSequences()) {
		want := p.publisher.relations[name]
		if want == nil || p.counterpart(want) != nil {
			continue
		}
		p.plan.Created[name], p.plan.Mended[name] = true, true
		if c := p.servedColumn(want); want.IsIdentity() && c != nil && c.table.have == nil && p.copiesTablesWhole() && !c.table.joinsPresentTable() {
			p.addIdentity(c, want, shaping)
			continue
		}
		p.supply(want, shaping)
	}
}

// servedColumn gives the column that owns a sequence, or nil.
func (p *planner) servedColumn(sequence *ir.SchemaObject) *column {
	want := find(sequence.Needs, func(needed *ir.SchemaObject) bool { return needed.ID.Kind == ir.ColumnKind })
	if want == nil || p.tableOf[want.Parent] == nil {
		return nil
	}
	return p.tableOf[want.Parent].byName[ownName(want)]
}
