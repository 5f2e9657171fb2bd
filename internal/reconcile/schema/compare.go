package schema

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Options say what a comparison leaves out.
type Options struct {
	// ToolRoles are the roles of the provider and of its streams. One that neither owns nor writes anything in the model is
	// no part of the application, so it is left out with its grants.
	ToolRoles ir.Names
	// AnyIdentity holds the tables whose replica identity may differ.
	AnyIdentity map[ir.TableName]bool
	// AnyReadOnly lets the databases differ in default_transaction_read_only.
	AnyReadOnly bool
}

// Comparison is two databases, with each object of one paired with its like in the other.
type Comparison struct {
	// Differences has those that are not tolerable first, and among those the roles.
	Differences []ir.SchemaDifference

	want, have *ir.Schema
	options    Options
	roles      roleScope
	pairs      []*pair
	pairOf     map[*ir.SchemaObject]*pair
}

// pair is one object as each database has it. Either side may be nil.
type pair struct {
	want, have *ir.SchemaObject
	// wantIsBlank is set where want only stands for an implied object that nobody has changed.
	wantIsBlank bool
}

func (p *pair) object() *ir.SchemaObject { return cmp.Or(p.want, p.have) }

// Compare finds all in which have differs from want. It changes neither.
func Compare(want, have *ir.Schema, options Options) *Comparison {
	c := &Comparison{want: want, have: have, options: options, roles: newRoleScope(want, have, options.ToolRoles), pairOf: map[*ir.SchemaObject]*pair{}}
	c.pairObjects()
	for _, p := range c.pairs {
		if difference, differs := c.difference(p); differs {
			c.Differences = append(c.Differences, difference)
		}
	}
	c.judgeTolerable()
	slices.SortFunc(c.Differences, func(a, b ir.SchemaDifference) int {
		return cmp.Or(falseFirst(a.Tolerable, b.Tolerable), compareObjects(a.Object(), b.Object()))
	})
	return c
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// compareObjects orders objects by name, after the roles, which any other may need.
func compareObjects(a, b *ir.SchemaObject) int {
	return cmp.Or(falseFirst(a.ID.Kind != ir.RoleKind, b.ID.Kind != ir.RoleKind), cmp.Compare(a.ID.Name, b.ID.Name), cmp.Compare(a.ID.Kind, b.ID.Kind))
}

// Unpopulated gives the materialized views that can be read in the model and not in the other database. pg_dump --schema-only
// leaves them so, which makes this no difference of schema.
func (c *Comparison) Unpopulated() []*ir.SchemaObject {
	var views []*ir.SchemaObject
	for _, p := range c.pairs {
		if p.want != nil && p.have != nil && p.want.Has(ir.FactPopulated) && !p.have.Has(ir.FactPopulated) {
			views = append(views, p.have)
		}
	}
	slices.SortFunc(views, compareObjects)
	return views
}

func (c *Comparison) difference(p *pair) (ir.SchemaDifference, bool) {
	d := ir.SchemaDifference{Want: p.want, Have: p.have}
	if p.want == nil || p.have == nil {
		if p.have == nil && c.isUnknownSetting(p.want) {
			d.Undecided = []ir.Property{ir.PropValue}
		}
		return d, c.standsAlone(p.object())
	}
	for _, property := range c.comparedProperties(p.want, p.have) {
		switch c.compareProperty(property, p.want, p.have) {
		case different:
			d.Changed = append(d.Changed, property)
		case undecided:
			d.Undecided = append(d.Undecided, property)
		case same:
		}
	}
	if d.Lacking, d.Surplus = c.compareGrants(p.want, p.have); len(d.Lacking)+len(d.Surplus) > 0 {
		d.Changed = append(d.Changed, ir.PropGrants)
	}
	return d, len(d.Changed)+len(d.Undecided) > 0
}

// standsAlone reports whether an object that only one database has is a difference of its own, and does not follow from another.
func (c *Comparison) standsAlone(object *ir.SchemaObject) bool {
	if object.Origin != ir.Declared || object.ID.Kind == ir.IndexKind && object.Has(ir.PropNotValid) {
		return false
	}
	if object.Parent == nil {
		return true
	}
	parent := c.pairOf[object.Parent]
	return parent.want != nil && parent.have != nil
}

// isUnknownSetting reports whether the other server's version may lack the setting.
func (c *Comparison) isUnknownSetting(object *ir.SchemaObject) bool {
	name := strings.Trim(object.Spelling, `"`)
	return object.ID.Kind == ir.SettingKind && c.want.Major != c.have.Major && !strings.Contains(name, ".") && !c.have.Parameters.Has(ir.Name(name))
}

func (c *Comparison) judgeTolerable() {
	// A further function or operator of a known name may fit a call better, or make it ambiguous.
	called := map[string]bool{}
	for _, object := range c.want.Objects {
		if isCalled(object) {
			called[bareName(object)] = true
		}
	}
	for i, d := range c.Differences {
		switch {
		case d.Want == nil:
			c.Differences[i].Tolerable = isInert(d.Have) || isCalled(d.Have) && d.Have.ID.Kind != ir.OperatorKind && !called[bareName(d.Have)]
		case d.Have == nil:
			c.Differences[i].Tolerable = len(d.Undecided) > 0
		default:
			c.Differences[i].Tolerable = !slices.ContainsFunc(d.Changed, func(p ir.Property) bool { return !isTolerableChange(p, d.Want, d.Have) })
		}
	}
}

func isCalled(object *ir.SchemaObject) bool {
	return slices.Contains([]ir.SchemaKind{ir.FunctionKind, ir.ProcedureKind, ir.AggregateKind, ir.OperatorKind}, object.ID.Kind)
}

// bareName gives the name of a function without its schema and its arguments.
func bareName(routine *ir.SchemaObject) string {
	name, _, _ := strings.Cut(routine.ID.Name, "(")
	return name[strings.LastIndexByte(name, '.')+1:]
}

// isInert reports whether an object leaves alone an application that does not name it.
func isInert(object *ir.SchemaObject) bool {
	switch object.ID.Kind {
	case ir.TableKind, ir.ForeignTableKind:
		hasForeignKey := slices.ContainsFunc(object.Parts, (*ir.SchemaObject).IsForeignKey)
		return !object.IsPartition() && !object.Has(ir.PropInherits) && !hasForeignKey
	case ir.IndexKind:
		return !object.Has(ir.PropUnique)
	case ir.OperatorClassKind, ir.ConversionKind:
		return !strings.HasPrefix(object.Definition, "DEFAULT")
	case ir.NamespaceKind, ir.ExtensionKind, ir.LanguageKind, ir.CollationKind, ir.TypeKind, ir.DomainKind, ir.OperatorFamilyKind, ir.FamilyMemberKind,
		ir.AccessMethodKind, ir.TransformKind, ir.SearchParserKind, ir.SearchTemplateKind, ir.SearchDictionaryKind, ir.SearchConfigKind,
		ir.WrapperKind, ir.ServerKind, ir.ViewKind, ir.MaterializedViewKind, ir.SequenceKind, ir.StatisticsKind:
		return object.Definition == "" || object.ID.Kind != ir.SequenceKind
	default:
		return false
	}
}

// isTolerableChange holds for what the other server may well do without, or cannot be given: a password where a role logs in
// another way, attributes that a managed service does not give or that its first superuser must keep, and what comes from
// the files of an extension.
func isTolerableChange(property ir.Property, want, have *ir.SchemaObject) bool {
	if want.ID.Kind == ir.ExtensionKind {
		return property == ir.PropVersion || property == ir.PropComment
	}
	// It only decides whether the column stays when its parent drops it.
	if property == ir.PropOwnDefinition {
		return true
	}
	return property == ir.PropPassword || property == ir.PropPowers && (isSuperuser(want) || !isSuperuser(have) || have.Has(ir.FactBootstrap))
}
