package follow

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides what attaches a new partition.

// joinsPresentTable reports whether a new partition belongs to a table that the subscriber has. It then takes that table's
// columns, which may be more than the publisher's.
func (t *table) joinsPresentTable() bool {
	return t.have == nil && t.want.IsPartition() && t.root().have != nil
}

func (p *planner) attach(t *table) []statement {
	attachment := *firstPart(t.want, ir.AttachmentKind)
	parent := t.parents[0]
	attachment.Definition = strings.Replace(attachment.Definition, parent.want.Spelling, sqlgen.Table(parent.local), 1)
	statements := p.onTable(parent, p.hasCode(t.want), p.write(ir.SchemaStep{Action: ir.CreateObject, Want: &attachment, Have: blank(&attachment)})...)
	// The partition gets the foreign keys that its parent has by now.
	for _, rule := range rulesOf(t.want) {
		if t.joinsPresentTable() && rule.IsForeignKey() && rule.Origin == ir.Inherited {
			statements = p.checkingKey(t, rule, statements)
		}
	}
	return statements
}

// attachToPresentTable creates a partition of a table that the subscriber has, once that has the publisher's columns.
func (p *planner) attachToPresentTable(t *table) {
	if !t.joinsPresentTable() || !p.written[t.want] {
		return
	}
	parent, partitioning := t.parents[0], t.want.Definition
	definition := plain(sqlgen.CreateLikeParent(t.name, parent.local, partitioning))
	if p.hasKeyCode(t) {
		definition = p.createAsOwner(t, t.want, p.authorshipOf(t.want).authors, definition)
	}
	statements := slices.Concat(plain(p.makeWayForTable(t)...), definition, plain(p.giveOwner(t.want)...))
	when := partitions
	if len(t.sourcesAbove()) > 0 && t.familyFate() == recopied {
		when = reshaping
	} else if fallback := p.defaultPartitionOf(parent); fallback != nil && len(t.sourcesAbove()) > 0 {
		statements = append(statements, p.takeRowsFromDefault(t, fallback)...)
	}
	create := step{entry: "create " + describe(t.want), stage: when, manner: alone, table: parent.local, statements: append(statements, p.attach(t)...)}
	if above := t.sourcesAbove(); len(above) > 0 {
		create.partitionOf = above[0].name
	} else if p.overlapsFormerPartition(t) {
		// It takes its rows under its own name, and so need not be attached.
		create.statements = statements
	}
	if partitioning != "" && t.root().hasWaitingColumns {
		create.stage = waiting
	}
	p.add(create)
	t.markMended(p.plan.Mended)
}

// overlapsFormerPartition reports whether the subscriber keeps a partition that the publisher has replaced by this one.
func (p *planner) overlapsFormerPartition(t *table) bool {
	parent := t.parents[0]
	if parent.have == nil || t.source == nil || p.subscriber.shapes[qualifiedName(parent.have)] == nil {
		return false
	}
	held := p.subscriber.shapes[qualifiedName(parent.have)]
	covers := func(outer, inner ir.Bound) bool {
		canTell := !outer.Default && !inner.Default && (held.PartitionKey.Ordered || held.PartitionKey.Strategy != ir.ByRange)
		return outer.Text == inner.Text || canTell && len(held.PartitionKey.Uncovered([]ir.Bound{inner}, []ir.Bound{outer})) == 0
	}
	return slices.ContainsFunc(held.Partitions, func(own *ir.Shape) bool {
		return covers(own.Bound, t.source.Bound) || covers(t.source.Bound, own.Bound)
	})
}

func (p *planner) defaultPartitionOf(parent *table) *ir.SchemaObject {
	if parent.have == nil {
		return nil
	}
	return find(p.subscriber.below(parent.have), func(have *ir.SchemaObject) bool {
		return have.IsPartition() && strings.HasSuffix(firstPart(have, ir.AttachmentKind).Definition, " DEFAULT")
	})
}

// takeRowsFromDefault moves the rows that have come through the root while the partition was missing. A trigger or a foreign
// key would take that for a DELETE, so where there is one the rows stay, and the server refuses the partition if there are any.
func (p *planner) takeRowsFromDefault(t *table, fallback *ir.SchemaObject) []statement {
	parent := t.parents[0]
	reacts := func(o *ir.SchemaObject) bool { return o.ID.Kind == ir.TriggerKind || o.ID.Kind == ir.RuleKind }
	for _, member := range p.subscriber.family(partitionRoot(fallback)) {
		if slices.ContainsFunc(member.Parts, reacts) || slices.ContainsFunc(rulesOf(member), p.isReferenced) {
			return nil
		}
	}
	if t.want.IsPartitioned() || t.root().hasWaitingColumns {
		return nil
	}
	var columns []ir.Name
	for _, name := range ir.NewNames(p.namesAfterSteps(parent, shaping)...) {
		generated := parent.byName[name] != nil && !parent.byName[name].isSent || parent.byName[name] == nil && parent.held[name] != nil && parent.held[name].Has(ir.PropGeneration)
		if name != "" && !generated {
			columns = append(columns, name)
		}
	}
	condition := sqlgen.WithinBound(parent.want.Definition, firstPart(t.want, ir.AttachmentKind).Definition)
	if condition == "" {
		return nil
	}
	move := statement{sql: sqlgen.MoveRows(qualifiedName(fallback), t.name, columns, condition), code: ir.DefinitionCode}
	return []statement{{sql: sqlgen.PassFence}, move}
}
