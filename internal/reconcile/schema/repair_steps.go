package schema

import (
	"cmp"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// stepWriter makes steps of treatments.
type stepWriter struct {
	*mender
	// byDefault holds the roles that default privileges name, for each class of objects that has any.
	byDefault map[string][]ir.Name
}

func newStepWriter(m *mender) stepWriter {
	w := stepWriter{mender: m, byDefault: map[string][]ir.Name{}}
	for _, p := range m.pairs {
		if p.object().ID.Kind != ir.DefaultPrivilegesKind {
			continue
		}
		roles := slices.Concat(w.byDefault[p.want.Definition], []ir.Name{ir.Everyone, ir.ObjectOwner})
		for _, grant := range slices.Concat(p.want.Grants, p.have.Grants) {
			roles = append(roles, grant.Grantee)
		}
		w.byDefault[p.want.Definition] = ir.NewNames(slices.DeleteFunc(roles, func(role ir.Name) bool { return m.roles.ignored[role] })...)
	}
	return w
}

// defaultPrivilegeClasses holds the word by which ALTER DEFAULT PRIVILEGES names each kind.
var defaultPrivilegeClasses = map[ir.SchemaKind]string{
	ir.TableKind: "TABLES", ir.ForeignTableKind: "TABLES", ir.ViewKind: "TABLES", ir.MaterializedViewKind: "TABLES", ir.SequenceKind: "SEQUENCES",
	ir.FunctionKind: "FUNCTIONS", ir.ProcedureKind: "FUNCTIONS", ir.AggregateKind: "FUNCTIONS", ir.TypeKind: "TYPES", ir.DomainKind: "TYPES", ir.NamespaceKind: "SCHEMAS",
}

// firstStep gives the step that takes an object out of the way.
func (w stepWriter) firstStep(p *pair) (ir.SchemaStep, bool) {
	how := w.treatments[p]
	if how == rebuilt && isSetAside(p.have) {
		return ir.SchemaStep{Action: ir.SetAside, Have: p.have}, true
	}
	return ir.SchemaStep{Action: ir.DropObject, Want: p.want, Have: p.have}, (how == rebuilt || how == dropped) && !w.goesWithAnother(p)
}

func (w stepWriter) lastStep(p *pair) (ir.SchemaStep, bool) {
	how := w.treatments[p]
	if how == rebuilt && isSetAside(p.have) {
		return ir.SchemaStep{Action: ir.DropAside, Have: p.have}, true
	}
	return ir.SchemaStep{Action: ir.DropObject, Have: p.have}, how == droppedLast && !w.goesWithAnother(p)
}

// goesWithAnother reports whether the server drops the object along with another one.
func (w stepWriter) goesWithAnother(p *pair) bool {
	object := p.have
	isRemoved := func(other *ir.SchemaObject) bool { return w.treatments[w.pairOf[other]].removes() }
	switch kind := object.ID.Kind; {
	case object.Origin != ir.Declared || kind == ir.IndexAttachmentKind:
		return true
	case servedType(object) != nil:
		return isRemoved(servedType(object))
	case kind == ir.SequenceKind:
		return slices.ContainsFunc(object.Needs, func(column *ir.SchemaObject) bool { return column.ID.Kind == ir.ColumnKind && isRemoved(column) })
	case (kind == ir.IndexKind || kind == ir.NamedConstraintKind) && slices.ContainsFunc(object.Needs, func(parent *ir.SchemaObject) bool {
		return parent.ID.Kind == kind && isRemoved(parent)
	}):
		return true
	}
	return object.Parent != nil && isRemoved(object.Parent) && (!w.inTheWay[p] || object.ID.Kind == ir.ColumnKind)
}

// mainStep gives the step that makes an object as it is wanted.
func (w stepWriter) mainStep(p *pair) (ir.SchemaStep, bool) {
	step := ir.SchemaStep{Want: p.want, Have: p.have}
	switch how := w.treatments[p]; how {
	case altered, retyped:
		d, _ := w.difference(p)
		step.Action, step.Set, step.Grant, step.Revoke = ir.AlterObject, d.Changed, d.Lacking, d.Surplus
		if p.want.ID.Kind == ir.ColumnKind && p.want.Parent != nil && w.treatments[w.pairOf[p.want.Parent]] == altered {
			step.Grant = w.comparableGrants(p.want.Grants, p.want, p.have)
		}
		if how == retyped {
			// A new type brings its own storage and compression.
			reset := slices.DeleteFunc([]ir.Property{ir.PropStorage, ir.PropCompression}, func(lost ir.Property) bool { return !p.want.Has(lost) || slices.Contains(d.Changed, lost) })
			step.Action, step.Former, step.Set = ir.RetypeColumn, p.have, slices.Concat(d.Changed, reset)
		}
	case moved:
		step = w.fromNothing(p)
		step.Action, step.Former = ir.MoveColumn, p.have
	case created, rebuilt:
		step = w.fromNothing(p)
	default:
		return step, false
	}
	return step, true
}

// fromNothing gives the step that creates an object with all its properties.
func (w stepWriter) fromNothing(p *pair) ir.SchemaStep {
	want, fresh := p.want, blank(p.want)
	step := ir.SchemaStep{Action: ir.CreateObject, Want: want, Have: fresh}
	step.InNewTable = want.Parent != nil && w.treatments[w.pairOf[want.Whole()]] >= created
	step.PrecedesAttach = (want.IsCheck() || want.ID.Kind == ir.ColumnKind && !step.InNewTable) && w.isAttachedAnew(want.Parent)
	for _, property := range w.comparedProperties(want, fresh) {
		isOwnComment := property == ir.PropComment && want.ID.Kind != ir.ExtensionKind
		if isOwnComment || w.compareProperty(property, want, fresh) != same {
			step.Set = append(step.Set, property)
		}
	}
	if want.Owner != "" && !isServiceRole(want.Owner) && want.Origin == ir.Declared && want.ID.Kind != ir.ColumnKind && !want.IsIdentity() {
		step.Set = append([]ir.Property{ir.PropOwner}, step.Set...)
	}
	if step.Strip = w.byDefault[defaultPrivilegeClasses[want.ID.Kind]]; len(step.Strip) > 0 {
		fresh.Grants = nil
	}
	step.Grant, step.Revoke = w.compareGrants(want, fresh)
	// The owner has just lost all privileges, and the model's server does not know this one.
	if len(step.Strip) > 0 && defaultPrivilegeClasses[want.ID.Kind] == "TABLES" && w.want.Major < maintainSince && w.have.Major >= maintainSince {
		step.Grant = append(step.Grant, ir.Grant{Grantee: ir.ObjectOwner, Grantor: ir.ObjectOwner, Privilege: "MAINTAIN"})
	}
	if want.ID.Kind == ir.ColumnKind && w.treatments[p] == created && !step.InNewTable {
		step.Default = w.valueOfPresentRows(want)
	}
	if want.Has(ir.FactPopulated) {
		step.Unfilled = slices.DeleteFunc(w.calls.usedToMake(want), func(object *ir.SchemaObject) bool { return !w.isUnfilled(object) })
	}
	return step
}

// valueOfPresentRows gives what a new column is to hold in the rows that are there, or "" to leave that to its type. That is what
// the model has stored for its own earlier rows, which a partitioned table has only in its partitions. Failing that, it is the
// present default.
func (w stepWriter) valueOfPresentRows(column *ir.SchemaObject) string {
	var earlier string
	for _, holder := range reach([]*ir.SchemaObject{column}, w.inPresentPartitions) {
		if earlier == "" || earlier == ir.NoEarlierValue {
			earlier = cmp.Or(holder.Properties[ir.FactEarlierValue], earlier)
		}
	}
	defaults := column.PartsOf(ir.DefaultKind)
	if earlier != "" || len(defaults) == 0 || slices.ContainsFunc(defaults[0].Needs, w.isPendingFor(column)) {
		return earlier
	}
	return defaults[0].Properties[ir.PropDefault]
}

// inPresentPartitions gives a wanted column as those partitions of its table have it which are attached on both sides.
func (w stepWriter) inPresentPartitions(column *ir.SchemaObject) []*ir.SchemaObject {
	return slices.DeleteFunc(slices.Clone(w.dependents[column]), func(other *ir.SchemaObject) bool {
		if other.ID.Kind != ir.ColumnKind || other.Spelling != column.Spelling {
			return true
		}
		table := w.pairOf[other.Parent]
		return table == nil || table.have == nil || !table.have.IsPartition()
	})
}

// isUnfilled reports whether a wanted object is a materialized view that cannot be read once its own step has run.
func (w stepWriter) isUnfilled(object *ir.SchemaObject) bool {
	p := w.pairOf[object]
	if object.ID.Kind != ir.MaterializedViewKind || p == nil {
		return false
	}
	if p.have == nil || w.treatments[p] >= created {
		return !object.Has(ir.FactPopulated)
	}
	return !p.have.Has(ir.FactPopulated)
}

func (w stepWriter) isAttachedAnew(table *ir.SchemaObject) bool {
	return table != nil && slices.ContainsFunc(table.PartsOf(ir.AttachmentKind), func(bound *ir.SchemaObject) bool { return w.treatments[w.pairOf[bound]] >= created })
}

// isPendingFor gives a test of whether an object, other than the column and its type, may not be there yet.
func (w stepWriter) isPendingFor(column *ir.SchemaObject) func(*ir.SchemaObject) bool {
	return func(object *ir.SchemaObject) bool {
		return object != column && !slices.Contains(column.Needs, object) && w.treatments[w.pairOf[object]] >= created
	}
}
