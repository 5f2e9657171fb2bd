package schema

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// groupSteps makes one repair of each set of treated objects that depend on each other.
func (m *mender) groupSteps(differences []ir.SchemaDifference) []ir.SchemaRepair {
	treated := slices.DeleteFunc(slices.Clone(m.pairs), func(p *pair) bool { return m.treatments[p] == untouched })
	slices.SortStableFunc(treated, func(a, b *pair) int { return compareObjects(a.object(), b.object()) })
	groups := pairSets{}
	// Two objects of one name may not exist at once, as a table and a view cannot.
	named := map[string]*pair{}
	for _, p := range treated {
		if first, taken := named[p.object().ID.Name]; taken && p.object().ID.Kind != ir.RoleKind {
			groups.unite(first, p)
		} else if p.object().ID.Kind != ir.RoleKind {
			named[p.object().ID.Name] = p
		}
	}
	for _, p := range treated {
		for _, surplus := range m.treatedAmong(m.heldByNewParents(p)) {
			groups.unite(surplus, p)
		}
	}
	building := m.inOrder(treated, groups, func(p *pair) *ir.SchemaObject { return p.want })
	dropping := m.inOrder(treated, groups, func(p *pair) *ir.SchemaObject { return p.have })
	slices.Reverse(dropping)

	var repairs []*ir.SchemaRepair
	repairOf := map[*pair]*ir.SchemaRepair{}
	for _, d := range differences {
		group := groups.find(m.pairOf[d.Object()])
		if repairOf[group] == nil {
			repairOf[group] = &ir.SchemaRepair{Database: m.have.Database, Major: m.have.Major}
			repairs = append(repairs, repairOf[group])
		}
		repairOf[group].Differences = append(repairOf[group].Differences, d)
	}
	writer := newStepWriter(m)
	add := func(pairs []*pair, stepOf func(*pair) (ir.SchemaStep, bool)) {
		for _, p := range pairs {
			repair := repairOf[groups.find(p)]
			if step, needed := stepOf(p); needed && repair != nil {
				repair.Steps = append(repair.Steps, step)
			}
		}
	}
	add(dropping, writer.firstStep)
	add(building, writer.mainStep)
	add(dropping, writer.lastStep)

	ordered := make([]ir.SchemaRepair, len(repairs))
	for i, repair := range repairs {
		ordered[i] = *repair
	}
	return ordered
}

// heldByNewParents gives the columns and checks that only the mended database has, of the tables that a partition or a child is
// to join. They must go first, since the server requires them of it.
func (m *mender) heldByNewParents(p *pair) []*ir.SchemaObject {
	table := p.want
	switch {
	case table == nil:
		return nil
	case table.ID.Kind == ir.AttachmentKind:
		table = table.Parent
	case !table.Has(ir.PropInherits):
		return nil
	}
	var surplus []*ir.SchemaObject
	for _, needed := range table.Needs {
		if parent := m.pairOf[needed]; parent != nil && parent.have != nil && needed.ID.Kind == ir.TableKind {
			surplus = append(surplus, parent.have.Parts...)
		}
	}
	return slices.DeleteFunc(surplus, func(part *ir.SchemaObject) bool {
		held := m.pairOf[part]
		return held == nil || held.want != nil || part.ID.Kind != ir.ColumnKind && !part.IsCheck()
	})
}

// inOrder sorts the treated objects of one database so that each follows those that it needs, and unites it with them.
func (m *mender) inOrder(treated []*pair, groups pairSets, side func(*pair) *ir.SchemaObject) []*pair {
	var ordered []*pair
	// waiting holds the visited objects that are not yet among the ordered ones.
	visited, waiting := map[*pair]bool{}, map[*pair]bool{}
	stillNeeds := func(p *pair) []*pair {
		if visited[p] || side(p) == nil {
			return nil
		}
		return m.treatedAmong(m.predecessors(side(p)))
	}
	var visit func(*pair)
	visit = func(p *pair) {
		if visited[p] || side(p) == nil {
			return
		}
		needed := stillNeeds(p)
		visited[p], waiting[p] = true, true
		for _, other := range needed {
			groups.unite(other, p)
			visit(other)
		}
		for _, other := range m.treatedAmong(m.likelyPredecessors(side(p))) {
			groups.unite(other, p)
			// A guess must not put an object before one that the catalog says it needs.
			if !slices.ContainsFunc(reach([]*pair{other}, stillNeeds), func(earlier *pair) bool { return waiting[earlier] }) {
				visit(other)
			}
		}
		delete(waiting, p)
		ordered = append(ordered, p)
	}
	for _, p := range treated {
		visit(p)
	}
	return ordered
}

// treatedAmong gives those of the objects whose steps another may have to wait for. Nothing waits for a change to a schema.
func (m *mender) treatedAmong(objects []*ir.SchemaObject) []*pair {
	var treated []*pair
	for _, object := range objects {
		p := m.pairOf[object]
		if how := m.treatments[p]; how != untouched && (object.ID.Kind != ir.NamespaceKind || how != altered) {
			treated = append(treated, p)
		}
	}
	return treated
}

// predecessors gives the objects that must be right before this one is made.
func (m *mender) predecessors(object *ir.SchemaObject) []*ir.SchemaObject {
	earlier := slices.Clone(object.Needs)
	// A base type and its functions need each other. Creating its input function leaves a placeholder for the type.
	if served := servedType(object); served != nil {
		earlier = slices.DeleteFunc(earlier, func(needed *ir.SchemaObject) bool { return needed == served })
		return append(earlier, slices.DeleteFunc(slices.Clone(served.Needs), func(other *ir.SchemaObject) bool {
			return other == object || !strings.Contains(other.Spelling, `("cstring"`) || strings.Contains(other.Spelling, `("cstring"[]`)
		})...)
	}
	for _, needed := range object.Needs {
		switch {
		case needed == object.Parent:
		case needed.ID.Kind == ir.IndexKind && object.IsForeignKey():
			// The key of a partitioned table is valid only once each partition's index is attached.
			earlier = append(earlier, reach([]*ir.SchemaObject{needed}, m.keyParts)...)
		case needed.ID.Kind == ir.OperatorFamilyKind && object.ID.Kind != ir.OperatorClassKind:
			earlier = append(earlier, needed.Parts...)
		case needed.ID.Kind == ir.OperatorClassKind:
			for _, family := range needed.Needs {
				earlier = append(earlier, family.PartsOf(ir.FamilyMemberKind)...)
			}
		default:
			earlier = append(earlier, needed.PartsOf(ir.ColumnKind)...)
		}
	}
	switch object.ID.Kind {
	case ir.TableKind, ir.ForeignTableKind:
		if m.treatments[m.pairOf[object]] < created {
			return slices.DeleteFunc(earlier, func(part *ir.SchemaObject) bool { return slices.Contains(m.childrenThatLack(part), object) })
		}
		for _, column := range object.PartsOf(ir.ColumnKind) {
			earlier = append(earlier, slices.DeleteFunc(slices.Clone(column.Needs), func(needed *ir.SchemaObject) bool { return needed.Whole() == object })...)
		}
	case ir.ColumnKind:
		earlier = slices.Concat(earlier, m.previousColumn(object), m.childrenThatLack(object))
	case ir.NamedConstraintKind:
		earlier = append(earlier, m.childrenThatLack(object)...)
	case ir.AttachmentKind:
		// A partition that has the parent's indexes and constraints gets no second ones under other names.
		for _, table := range append([]*ir.SchemaObject{object.Parent}, object.Parent.Needs...) {
			for _, part := range table.Parts {
				if kind := part.ID.Kind; kind == ir.ColumnKind || kind == ir.IndexKind || kind == ir.NamedConstraintKind {
					earlier = append(earlier, part)
				}
			}
		}
	case ir.FamilyMemberKind:
		earlier = append(earlier, slices.DeleteFunc(slices.Clone(m.dependents[object.Parent]), func(o *ir.SchemaObject) bool { return o.ID.Kind != ir.OperatorClassKind })...)
	default:
	}
	return earlier
}

// likelyPredecessors gives what the server may run or read when it makes a wanted object, with the columns of each relation.
func (m *mender) likelyPredecessors(object *ir.SchemaObject) []*ir.SchemaObject {
	p := m.pairOf[object]
	if p.want != object {
		return nil
	}
	made := []*ir.SchemaObject{object}
	if object.ID.Kind == ir.TableKind && m.treatments[p] >= created {
		made = append(made, object.PartsOf(ir.ColumnKind)...)
	}
	var earlier []*ir.SchemaObject
	for _, part := range made {
		for _, used := range m.calls.usedToMake(part) {
			if !slices.Contains(part.Needs, used) {
				earlier = append(earlier, used)
				earlier = append(earlier, used.PartsOf(ir.ColumnKind)...)
			}
		}
	}
	return earlier
}

// childrenThatLack gives the present tables that are to inherit a column or a check, and do not have it. The server lets such a
// table become a child only before its parent has that part.
func (m *mender) childrenThatLack(part *ir.SchemaObject) []*ir.SchemaObject {
	var children []*ir.SchemaObject
	for _, heir := range m.dependents[part] {
		p := m.pairOf[heir]
		inherits := heir.Origin == ir.Inherited && heir.ID.Kind == part.ID.Kind && heir.Parent.Has(ir.PropInherits)
		if inherits && p != nil && p.have == nil && m.hasTable(heir) {
			children = append(children, heir.Parent)
		}
	}
	return children
}

// servedType gives the base type that a function reads or writes the values of, or nil.
func servedType(function *ir.SchemaObject) *ir.SchemaObject {
	for _, needed := range function.Needs {
		if needed.IsBaseType() && slices.Contains(needed.Needs, function) {
			return needed
		}
	}
	return nil
}

// previousColumn gives the last treated column before this one, if there is any.
func (m *mender) previousColumn(column *ir.SchemaObject) []*ir.SchemaObject {
	if column.Parent == nil {
		return nil
	}
	for _, other := range slices.Backward(column.Parent.Parts[:slices.Index(column.Parent.Parts, column)]) {
		if m.treatments[m.pairOf[other]] != untouched {
			return []*ir.SchemaObject{other}
		}
	}
	return nil
}

// keyParts leads from a partitioned index to those of the partitions, and to their attachments.
func (m *mender) keyParts(object *ir.SchemaObject) []*ir.SchemaObject {
	return slices.DeleteFunc(slices.Clone(m.dependents[object]), func(dependent *ir.SchemaObject) bool {
		kind := dependent.ID.Kind
		return dependent.IsForeignKey() || kind != ir.NamedConstraintKind && kind != ir.IndexKind && kind != ir.IndexAttachmentKind
	})
}

// pairSets is a union-find structure. It maps a pair to another of its set.
type pairSets map[*pair]*pair

func (s pairSets) find(p *pair) *pair {
	root := p
	for s[root] != nil {
		root = s[root]
	}
	for p != root {
		next := s[p]
		s[p], p = root, next
	}
	return root
}

func (s pairSets) unite(a, b *pair) {
	if a, b = s.find(a), s.find(b); a != b {
		s[b] = a
	}
}
