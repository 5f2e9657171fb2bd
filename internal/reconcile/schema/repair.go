package schema

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// treatment is what a repair does to one object. A greater one does all that a lesser one does.
type treatment int

const (
	untouched treatment = iota
	altered
	retyped
	moved
	created
	// rebuilt drops the object and creates it anew.
	rebuilt
	// droppedLast drops an object after the rest, when nothing needs it any more.
	droppedLast
	dropped
)

func (t treatment) removes() bool { return t >= rebuilt }

// mender decides how to treat each object, so that the statements lose no data and find all that they need.
type mender struct {
	*Comparison
	treatments map[*pair]treatment
	// undo holds the former treatments of the attempt that is under way.
	undo []formerTreatment
	// kept holds the differences that are to stay.
	kept map[*pair]bool
	// inTheWay holds the parts that must go before something outside their parent can.
	inTheWay map[*pair]bool
	// dependents is the reverse of Needs, in both databases.
	dependents map[*ir.SchemaObject][]*ir.SchemaObject
	// calls is that of the wanted database.
	calls callGraph
}

type formerTreatment struct {
	pair      *pair
	treatment treatment
}

// Repairs gives the steps that mend the chosen differences, which are some of Differences. The repairs are to run in their
// order. They drop nothing that was not chosen, and create it only where a chosen object needs it.
func (c *Comparison) Repairs(chosen []ir.SchemaDifference) []ir.SchemaRepair {
	if len(chosen) == 0 {
		return nil
	}
	m := &mender{
		Comparison: c, treatments: map[*pair]treatment{}, kept: map[*pair]bool{}, inTheWay: map[*pair]bool{},
		dependents: map[*ir.SchemaObject][]*ir.SchemaObject{}, calls: newCallGraph(c.want),
	}
	for _, object := range slices.Concat(c.want.Objects, c.have.Objects) {
		for _, needed := range object.Needs {
			m.dependents[needed] = append(m.dependents[needed], object)
		}
	}
	for _, d := range c.Differences {
		m.kept[c.pairOf[d.Object()]] = true
	}
	for _, d := range chosen {
		delete(m.kept, c.pairOf[d.Object()])
	}
	var mendable, unmendable []ir.SchemaDifference
	for _, d := range chosen {
		if m.attempt(func() bool { return m.mend(d) }) {
			mendable = append(mendable, d)
		} else {
			unmendable = append(unmendable, d)
		}
	}
	mendable, unordered := m.orderColumns(mendable)
	repairs := m.groupSteps(mendable)
	for _, d := range slices.Concat(unmendable, unordered) {
		repairs = append(repairs, ir.SchemaRepair{Differences: []ir.SchemaDifference{d}})
	}
	return repairs
}

// attempt takes back the treatments that work has chosen, if it fails.
func (m *mender) attempt(work func() bool) bool {
	start := len(m.undo)
	if work() {
		return true
	}
	for _, former := range slices.Backward(m.undo[start:]) {
		m.treatments[former.pair] = former.treatment
	}
	m.undo = m.undo[:start]
	return false
}

// raise gives an object a treatment, and reports whether that is more than it had.
func (m *mender) raise(p *pair, to treatment) bool {
	if m.treatments[p] >= to {
		return false
	}
	m.undo = append(m.undo, formerTreatment{p, m.treatments[p]})
	m.treatments[p] = to
	return true
}

func (m *mender) mend(d ir.SchemaDifference) bool {
	p := m.pairOf[d.Object()]
	switch {
	case len(d.Changed) == 0 && len(d.Undecided) > 0:
		return false
	case p.have == nil:
		isSecret := p.want.ID.Kind == ir.SettingKind && p.want.Has(ir.PropSecrets)
		return !isSecret && m.create(p)
	case p.want == nil:
		return m.attempt(func() bool { return m.drop(p) }) || m.dropLast(p)
	}
	switch treatmentFor(d) {
	case altered:
		return m.alter(p, d)
	case retyped:
		return m.changeColumn(p, retyped)
	case rebuilt:
		return m.rebuild(p)
	default:
		return false
	}
}

func (m *mender) alter(p *pair, d ir.SchemaDifference) bool {
	m.raise(p, altered)
	m.supply(p)
	for _, column := range p.want.PartsOf(ir.ColumnKind) {
		switch part := m.pairOf[column]; {
		case part.have == nil && column.Origin == ir.Implied:
			m.create(part)
		case part.have != nil && len(d.Surplus) > 0 && len(column.Grants) > 0:
			// A REVOKE on a table also takes that privilege on its columns.
			m.raise(part, altered)
		}
	}
	return true
}

// create also creates the object's parts, what it needs, and what inherits it.
func (m *mender) create(p *pair) bool {
	if m.raise(p, created) {
		m.supply(p)
		m.createAround(p)
	}
	return true
}

func (m *mender) createAround(p *pair) {
	for _, dependent := range m.dependents[p.want] {
		if other := m.pairOf[dependent]; other != nil && other.have == nil && (dependent.Parent == p.want || dependent.Origin == ir.Inherited && m.hasTable(dependent)) {
			m.create(other)
		}
	}
}

func (m *mender) hasTable(part *ir.SchemaObject) bool { return m.pairOf[part.Parent].have != nil }

// supply creates what an object needs and the database lacks.
func (m *mender) supply(p *pair) {
	for _, needed := range p.want.Needs {
		if other := m.pairOf[needed]; other != nil && other.have == nil {
			m.create(other)
		}
	}
}

func (m *mender) drop(p *pair) bool { return !m.raise(p, dropped) || m.clear(p) }

// dropLast is for an object that a table still uses, until another step has changed that table.
func (m *mender) dropLast(p *pair) bool {
	m.raise(p, droppedLast)
	for _, part := range p.have.Parts {
		// An index's name is unique in its schema, and a table that was renamed has kept the names that its successor needs.
		other := m.pairOf[part]
		remove := m.drop
		if other.want != nil {
			remove = m.rebuild
		}
		if hasIndex(part) && m.attempt(func() bool { return remove(other) }) {
			m.inTheWay[other] = true
		} else {
			m.dropLast(other)
		}
	}
	return true
}

func hasIndex(object *ir.SchemaObject) bool {
	return object.ID.Kind == ir.IndexKind || object.ID.Kind == ir.NamedConstraintKind && len(object.PartsOf(ir.IndexKind)) > 0
}

func (m *mender) rebuild(p *pair) bool {
	// What a rebuild cannot give back is lost: rows, and secrets.
	if p.have.ID.Kind == ir.TableKind || p.have.Has(ir.PropSecrets) || p.have.Has(ir.FactHiddenOptions) || p.have.Has(ir.FactPartitionKey) || p.have.ID.Kind == ir.ExtensionKind {
		return false
	}
	if !m.raise(p, rebuilt) {
		return true
	}
	// The index of a partition can be dropped only with that of its table.
	for _, needed := range p.have.Needs {
		if above := m.pairOf[needed]; hasIndex(p.have) && needed.ID.Kind == p.have.ID.Kind && above.want != nil && !m.rebuild(above) {
			return false
		}
	}
	m.supply(p)
	m.createAround(p)
	return m.clear(p)
}

// changeColumn retypes or moves a column, with the columns that inherit it.
func (m *mender) changeColumn(p *pair, how treatment) bool {
	if p.have.Has(ir.FactPartitionKey) || how == moved && p.have.Origin == ir.Inherited && p.have.Has(ir.FactLocal) {
		return false
	}
	if how == moved && p.have.Has(ir.PropGeneration) {
		return m.rebuild(p)
	}
	if !m.raise(p, how) {
		return true
	}
	m.supply(p)
	return m.clear(p)
}

// clear takes all that depends on an object out of its way.
func (m *mender) clear(cause *pair) bool {
	for _, dependent := range m.dependents[cause.have] {
		// An object that the comparison leaves out goes with its parent.
		if p := m.pairOf[dependent]; p != nil && !m.displace(p, cause) {
			return false
		}
	}
	return true
}

func (m *mender) displace(p, cause *pair) bool {
	object, how := p.have, m.treatments[cause]
	if object.Whole() != cause.have.Whole() && !cause.have.Has(ir.PropOwnedBy) {
		m.inTheWay[p] = true
	}
	switch kind := object.ID.Kind; {
	case how == retyped && object.IsForeignKey() && p.want != nil:
		// Its two ends get their new type one after the other, and may not fit in between.
		return m.rebuild(p)
	case how == retyped && (kind == ir.SequenceKind || kind == ir.NamedConstraintKind && !object.IsCheck()):
		// The server adapts these by itself.
		return true
	case p.want == nil || p.wantIsBlank:
		return !m.isKept(p) && m.drop(p)
	case kind == ir.ColumnKind && object.Origin == ir.Inherited && (how == retyped || how == moved) && object.Spelling == cause.have.Spelling:
		return m.changeColumn(p, how)
	case kind == ir.ColumnKind && object.Parent != cause.have && !object.Has(ir.PropGeneration):
		return how == rebuilt && isSetAside(cause.have) && m.changeColumn(p, retyped)
	case kind == ir.SequenceKind:
		return false
	}
	return m.rebuild(p)
}

func (m *mender) isKept(p *pair) bool {
	for object := p.have; object != nil; object = object.Parent {
		if parent := m.pairOf[object]; m.kept[parent] && parent.want == nil {
			return true
		}
	}
	return false
}

// isSetAside reports whether a rebuild renames the old object, so that columns can keep their values. A range or a base type
// has functions that would keep its name.
func isSetAside(object *ir.SchemaObject) bool {
	kind := object.ID.Kind
	return kind == ir.DomainKind || kind == ir.CollationKind || kind == ir.TypeKind && (object.Definition == "AS" || object.Definition == "AS ENUM")
}

// orderColumns moves columns wherever a table has them in another order, or would once it has gained one. It gives apart
// the differences of order that it cannot mend.
func (m *mender) orderColumns(differences []ir.SchemaDifference) (mended, unmended []ir.SchemaDifference) {
	for _, d := range differences {
		reordered := !slices.Contains(d.Changed, ir.PropColumnOrder) || m.attempt(func() bool { return m.arrange(m.pairOf[d.Want]) })
		if reordered || len(d.Changed) > 1 {
			mended = append(mended, d)
		} else {
			unmended = append(unmended, d)
		}
	}
	for _, p := range m.pairs {
		if how := m.treatments[p]; (how == created || how == rebuilt) && p.want.ID.Kind == ir.ColumnKind && p.want.Origin == ir.Declared {
			if table := m.pairOf[p.want.Parent]; m.treatments[table] < created {
				m.attempt(func() bool { return m.arrange(table) })
			}
		}
	}
	return mended, unmended
}

// arrange moves every column that follows the first one out of place, since a column can only be added at the end.
func (m *mender) arrange(table *pair) bool {
	if table.want.IsPartition() || table.want.Has(ir.PropOfType) {
		return false
	}
	held, appending := table.have.PartsOf(ir.ColumnKind), false
	for _, column := range table.want.PartsOf(ir.ColumnKind) {
		p := m.pairOf[column]
		place := slices.Index(held, p.have)
		switch {
		case column.Origin == ir.Inherited:
		case m.treatments[p] >= moved:
			appending = true
		case p.have == nil:
		case !appending && place >= 0:
			held = held[place+1:]
		default:
			// The move may have displaced a generated column further up.
			return m.changeColumn(p, moved) && m.arrange(table)
		}
	}
	return true
}
