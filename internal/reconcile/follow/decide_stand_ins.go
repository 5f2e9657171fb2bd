package follow

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// A stand-in is a table or a column for a name that only the stream has. Its comment marks it, so that a later apply finds
// what a killed one has left.

// standIn gives each name of the backlog that nothing else will have a stand-in, and drops those that the stream has passed.
func (p *planner) standIn() {
	needed := map[ir.TableName][]ir.Name{}
	for _, shape := range p.backlogShapes() {
		if p.receiverOf(shape) == nil {
			needed[shape.Name] = append(needed[shape.Name], shape.Columns...)
		}
	}
	byLocalName := map[ir.TableName]*table{}
	for _, t := range p.tables {
		byLocalName[t.local] = t
		if len(needed[t.local]) > 0 && t.source != nil && t.fate == keepsRows {
			p.checkNameIsItsOwn(t)
		}
		for _, shape := range t.shapes {
			needed[t.local] = append(needed[t.local], shape.scratch...)
			p.checkScratchColumns(t, shape)
		}
	}
	added := map[ir.TableName][]ir.Name{}
	for _, name := range ir.SortedTables(needed) {
		p.addStandIns(name, byLocalName[name], ir.NewNames(needed[name]...), added)
	}
	p.dropStandIns()
}

// checkNameIsItsOwn finds the changes of another table that would be applied to this one.
func (p *planner) checkNameIsItsOwn(t *table) {
	for _, shape := range p.backlogShapes() {
		if shape.Name == t.local && shape.OID != t.want.Address.OID && shape.Last > p.status.CopyEnds[t.local] {
			p.needsRecopy(t, "has changes on their way from another table that had its name")
		}
	}
}

func (p *planner) checkScratchColumns(t *table, shape tracedShape) {
	for _, name := range shape.scratch {
		isHeldByLeftover := slices.ContainsFunc(t.leftovers, func(left leftover) bool { return ownName(left.have) == name })
		switch {
		case isHeldByLeftover:
		case t.byName[name] != nil:
			p.needsRecopy(t, fmt.Sprintf("has changes on their way for a column %s that was dropped, and today's column of that name is another", name))
		case p.comparesWholeRows(t):
			p.needsRecopy(t, fmt.Sprintf("has no key, and changes on their way with the column %s, which was dropped; they would not find their rows", name))
		}
	}
}

// addStandIns takes nil for a table that is not the publisher's any more. added holds the columns that have their steps, by root.
func (p *planner) addStandIns(name ir.TableName, t *table, columns ir.Names, added map[ir.TableName][]ir.Name) {
	have, root, when := p.subscriber.relations[name], name, shaping
	var present []ir.Name
	switch {
	case t != nil:
		have = t.have
		if t.want.IsPartition() {
			root = t.root().local
		}
		if t.familyFate() == recopied {
			when = reshaping
		}
		present = p.namesAfterSteps(t, when)
	case have == nil:
		p.supplySchema(name.Schema)
		p.add(step{entry: "create the stand-in table " + name.String(), stage: shaping, statements: plain(sqlgen.CreateStandInTable(name)...)})
	default:
		root, present = qualifiedName(partitionRoot(have)), slices.Collect(maps.Keys(columnsOf(have)))
	}
	binary := p.link.Subscription.Options[ir.Binary] == ir.On
	for _, column := range columns.Without(ir.NewNames(slices.Concat(present, added[root])...)) {
		added[root] = append(added[root], column)
		s := step{entry: fmt.Sprintf("add the stand-in column %s to %s", column, root), stage: when, table: root, statements: plain(sqlgen.AddStandInColumn(root, column, binary)...)}
		if t == nil && have == nil {
			s.entry, s.table = "create the stand-in table "+name.String(), ir.TableName{}
		}
		p.add(s)
	}
}

// namesAfterSteps names the columns that a table has once the steps of a stage have run.
func (p *planner) namesAfterSteps(t *table, when stage) []ir.Name {
	names := maps.Clone(t.root().held)
	maps.Copy(names, t.held)
	for _, holder := range []*table{t.root(), t} {
		for _, left := range holder.leftovers {
			if when == reshaping {
				delete(names, ownName(left.have))
			}
		}
	}
	for _, c := range t.columns {
		if declared := c.declared(); declared.have != nil && declared.localName != ownName(declared.have) {
			delete(names, ownName(declared.have))
		}
	}
	for _, c := range t.columns {
		names[c.declared().localName] = nil
	}
	return slices.Collect(maps.Keys(names))
}

// dropStandIns lists the drops for after the stream has caught up.
func (p *planner) dropStandIns() {
	for _, object := range slices.Backward(p.subscriber.Objects) {
		if !isStandIn(object) || isStandIn(object.Parent) {
			continue
		}
		s := step{entry: "drop the stand-in " + describe(object), stage: standInsOut, manner: alone}
		switch object.ID.Kind {
		case ir.ColumnKind:
			s.table = qualifiedName(object.Parent)
			s.statements = plain(sqlgen.DropColumn(s.table, ownName(object)))
		case ir.TableKind:
			s.statements = plain(sqlgen.DropStandIn(object))
		case ir.NamespaceKind:
			s.statements = plain(sqlgen.DropStandIn(object))
			if slices.ContainsFunc(p.subscriber.dependents[object], func(inside *ir.SchemaObject) bool { return !isStandIn(inside) }) {
				s.entry, s.statements = "keep the "+describe(object), plain(sqlgen.KeepStandInSchema(object))
			}
		default:
		}
		p.add(s)
	}
}

// supplySchema makes sure of a schema that the stream names, and that the publisher may have dropped.
func (p *planner) supplySchema(name ir.Name) {
	if want := p.publisher.namespace(name); want != nil && slices.ContainsFunc(p.tables, func(t *table) bool { return t.name.Schema == name }) {
		p.supply(want, shaping)
	} else if p.subscriber.namespace(name) == nil && !p.newSchemas[name] {
		p.newSchemas[name], p.supplied[want] = true, true
		p.add(step{entry: "create the stand-in schema " + string(name), stage: foundations, statements: plain(sqlgen.CreateStandInSchema(name)...)})
	}
}
