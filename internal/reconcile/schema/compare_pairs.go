package schema

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// pairObjects pairs objects by their IDs, and then those that only have another name.
func (c *Comparison) pairObjects() {
	wanted, held := c.inScope(c.want), c.inScope(c.have)
	byID, identitiesByColumn := make(map[ir.SchemaID]*ir.SchemaObject, len(held)), map[string][]*ir.SchemaObject{}
	for _, have := range held {
		byID[have.ID] = have
		if have.IsIdentity() {
			identitiesByColumn[have.Definition] = []*ir.SchemaObject{have}
		}
	}
	for _, want := range wanted {
		// The index of a constraint is never the like of one that stands alone.
		if have := byID[want.ID]; have != nil && (want.Origin == ir.Implied) == (have.Origin == ir.Implied) {
			c.join(want, have)
		}
	}
	for _, want := range wanted {
		if c.pairOf[want] != nil {
			continue
		}
		if have := c.renamed(want, identitiesByColumn); have != nil {
			c.join(want, have)
		} else if isUnreadWhenUnchanged(want) {
			c.join(want, blank(want))
		} else {
			c.join(want, nil)
		}
	}
	for _, have := range held {
		if c.pairOf[have] != nil {
			continue
		}
		if isUnreadWhenUnchanged(have) {
			c.join(blank(have), have).wantIsBlank = true
		} else {
			c.join(nil, have)
		}
	}
}

func (c *Comparison) join(want, have *ir.SchemaObject) *pair {
	p := &pair{want: want, have: have}
	c.pairs = append(c.pairs, p)
	for _, object := range []*ir.SchemaObject{want, have} {
		if object != nil {
			c.pairOf[object] = p
		}
	}
	return p
}

func isUnreadWhenUnchanged(object *ir.SchemaObject) bool {
	return object.Origin == ir.Implied && object.Parent == nil
}

// blank gives the object as it was before any ALTER or GRANT.
func blank(object *ir.SchemaObject) *ir.SchemaObject {
	return &ir.SchemaObject{
		ID: object.ID, Origin: object.Origin, Spelling: object.Spelling, Definition: object.Definition, Owner: object.Owner,
		Grants: object.InitialGrants, InitialGrants: object.InitialGrants,
	}
}

// renamed finds the other database's index, constraint or identity that has the same definition under another name.
func (c *Comparison) renamed(want *ir.SchemaObject, identitiesByColumn map[string][]*ir.SchemaObject) *ir.SchemaObject {
	var candidates []*ir.SchemaObject
	switch kind := want.ID.Kind; {
	case want.IsIdentity():
		candidates = identitiesByColumn[want.Definition]
	case kind == ir.IndexKind || kind == ir.IndexAttachmentKind || kind == ir.NamedConstraintKind && want.Origin == ir.Declared:
		if parent := c.pairOf[want.Parent].have; parent != nil {
			candidates = parent.Parts
		}
	}
	for _, have := range candidates {
		alike := have.ID.Kind == want.ID.Kind && c.pairOf[have] == nil && have.Origin == want.Origin && have.Has(ir.PropUnique) == want.Has(ir.PropUnique)
		if alike && have.Has(ir.PropNotValid) == want.Has(ir.PropNotValid) && c.printers().compare(want.Definition, have.Definition) == same {
			return have
		}
	}
	return nil
}

// inScope gives the objects that the comparison is about. The parts of an object that is left out are left out too.
func (c *Comparison) inScope(schema *ir.Schema) []*ir.SchemaObject {
	leftOut := map[*ir.SchemaObject]bool{}
	return slices.DeleteFunc(slices.Clone(schema.Objects), func(object *ir.SchemaObject) bool {
		if leftOut[object.Parent] || c.leavesOut(object, schema) {
			leftOut[object] = true
		}
		return leftOut[object]
	})
}

func (c *Comparison) leavesOut(object *ir.SchemaObject, of *ir.Schema) bool {
	switch object.ID.Kind {
	case ir.RoleKind:
		return !c.roles.matters[object.Roles[0]]
	case ir.MembershipKind:
		return c.roles.ignoresMembership(object.Parent.Roles[0], object.Roles[0])
	case ir.SettingKind:
		return c.options.AnyReadOnly && object.ID.Name == "default_transaction_read_only" || c.liftsTimeoutForCopy(object)
	case ir.FunctionKind, ir.ProcedureKind, ir.AggregateKind, ir.TableKind, ir.SequenceKind:
		return object.Origin == ir.Implied && c.onlyOneVersionHas(object, of)
	case ir.ParameterKind:
		return c.oldest() < parameterGrantsSince
	case ir.PolicyKind, ir.UserMappingKind:
		onlyForIgnored := len(object.Roles) > 0 && !slices.ContainsFunc(object.Roles, func(role ir.Name) bool { return !c.roles.ignored[role] })
		return onlyForIgnored || strings.HasPrefix(object.Spelling, `"`+ir.CopyPolicyPrefix)
	case ir.DefaultPrivilegesKind:
		return c.roles.ignored[object.Owner] && !c.roles.onBoth[object.Owner]
	case ir.IndexKind:
		// A build that has failed on the model is nothing to copy.
		return of == c.want && object.Has(ir.PropNotValid)
	default:
		return false
	}
}

// liftsTimeoutForCopy reports whether a setting is one that a remedy gives a stream's role on one side.
func (c *Comparison) liftsTimeoutForCopy(setting *ir.SchemaObject) bool {
	isTimeout := slices.Contains([]string{ir.StatementTimeout, ir.TransactionTimeout, ir.IdleTimeout}, PlainName(setting.Spelling))
	return isTimeout && setting.Definition == inDatabase && setting.Parent != nil && c.roles.tools.Has(setting.Parent.Roles[0]) &&
		slices.Equal(setting.List(ir.PropValue), []string{"0"})
}

// onlyOneVersionHas reports whether the other database's version of the server or of an extension lacks the object, so that
// nobody can grant it there.
func (c *Comparison) onlyOneVersionHas(object *ir.SchemaObject, of *ir.Schema) bool {
	other := c.have
	if of == c.have {
		other = c.want
	}
	if other.Supplied[object.ID.Name] {
		return false
	}
	// An extension that is still to be created will bring the object.
	return len(object.Needs) == 0 || slices.ContainsFunc(other.Objects, func(o *ir.SchemaObject) bool { return o.ID == object.Needs[0].ID })
}
