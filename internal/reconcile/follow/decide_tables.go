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
	statements := append(plain(p.makeWayForTable(t)...), p.defineTable(t)...)
	p.add(step{entry: "create " + describe(t.want), stage: shaping, table: t.name, isNew: true, statements: statements})
	if t.want.IsPartition() && len(t.parents) > 0 {
		p.add(step{entry: "create " + describe(t.want), stage: shaping, table: t.parents[0].name, isNew: true, statements: p.attach(t)})
	}
}

// defineTable gives a new table its columns and its owner. The server evaluates a partition key and a generation expression when
// they are defined, so the owner creates a table that has a role's code there. Where it may not, it adds such columns afterwards.
func (p *planner) defineTable(t *table) []statement {
	shell := p.shellOf(t)
	canCreate := p.ownerCanCreate(t.want)
	var authors ir.Names
	if p.hasKeyCode(t) {
		authors = p.authorshipOf(t.want).authors
	}
	var added []statement
	shell.Parts = nil
	for _, c := range t.columns {
		if !p.canHave(t, c.want) {
			continue
		}
		p.supplyNeeds(c.want, shaping)
		p.written[c.want] = true
		definition := p.newColumn(c, shell)
		isInherited := !t.want.IsPartition() && c.declared() != c
		generatesByCode := definition.Has(ir.PropGeneration) && p.isUntrusted(c.want) && (!isInherited || definition.Has(ir.FactLocal))
		canBeAdded := !isInherited && !definition.Has(ir.FactPartitionKey) && !shell.Has(ir.PropOfType)
		if !canCreate && canBeAdded && (generatesByCode || len(added) > 0) {
			added = append(added, p.onTable(t, true, sqlgen.AddColumn(t.name, c.name, definition, "", p.subscriber.Major))...)
			continue
		}
		shell.Parts = append(shell.Parts, definition)
		if generatesByCode {
			authors = slices.Concat(authors, p.authorshipOf(c.want).authors)
		}
	}
	create := plain(sqlgen.CreateCopiedTable(shell, p.subscriber.Major))
	if len(authors) > 0 {
		create = p.createAsOwner(t, t.want, ir.NewNames(authors...), create)
	}
	return slices.Concat(create, plain(p.giveOwner(t.want)...), added, plain(p.openToRootsOwner(t)...))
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
	// Before PostgreSQL 16, a child may not repeat the expression that it inherits.
	inheritsGeneration := shell.Has(ir.PropInherits) && c.declared() != c && c.declared().want.Properties[ir.PropGeneration] == c.want.Properties[ir.PropGeneration]
	if c.isSent || inheritsGeneration {
		delete(definition.Properties, ir.PropGeneration)
	}
	// Only a NOT NULL with a name can be a child's own as well as its parent's.
	isOwnNotNull := c.want.Has(ir.PropNotNullName) && !c.want.Has(ir.FactInheritedNotNull)
	comesWithParent := shell.Has(ir.PropInherits) && c.declared() != c && c.declared().want.Has(ir.PropNotNull) && !isOwnNotNull
	if !p.copiesTablesWhole() || c.want.Has(ir.PropNotNullMode) || comesWithParent {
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
