package follow

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides who owns what the subscriber gets.

// ownerOf gives the role that owns the subscriber's like of an object, or will: the publisher's owner if it can be had, and
// otherwise the provider's role.
func (p *planner) ownerOf(want *ir.SchemaObject) ir.Name {
	if t := p.tableOf[want]; t != nil {
		return p.ownerOfTable(t)
	}
	if have := p.counterpart(want); have != nil {
		return have.Owner
	}
	// A sequence must have the owner of its table.
	if c := p.servedColumn(want); want.ID.Kind == ir.SequenceKind && c != nil {
		return p.ownerOfTable(c.table)
	}
	return p.newOwnerOf(want)
}

func (p *planner) ownerOfTable(t *table) ir.Name {
	switch {
	case t.have != nil:
		return t.have.Owner
	case t.joinsPresentTable():
		// A worker that writes through the root does so as its owner.
		return p.ownerOfTable(t.root())
	}
	return p.newOwnerOf(t.want)
}

func (p *planner) newOwnerOf(want *ir.SchemaObject) ir.Name {
	provider := p.subscriber.Reader
	if !p.subscriber.roles[want.Owner].Assumable {
		return provider
	}
	if want.ID.Kind == ir.NamespaceKind || p.subscriber.isSuperuser(provider) || p.mayCreateIn(qualifiedName(want).Schema, want.Owner) {
		return want.Owner
	}
	return provider
}

// mayCreateIn is what the server asks of a new owner, unless a superuser gives it the object.
func (p *planner) mayCreateIn(name, owner ir.Name) bool {
	if have := p.subscriber.namespace(name); have != nil {
		return p.subscriber.holds(owner, "CREATE", have)
	}
	want := p.publisher.namespace(name)
	return want != nil && p.publisher.holds(owner, "CREATE", want)
}

// holds reports whether a role has a privilege on a schema, by itself or through the roles that it is a member of.
func (c *catalogOf) holds(role ir.Name, privilege string, namespace *ir.SchemaObject) bool {
	owner := namespace.Owner
	if owner == "pg_database_owner" {
		owner = c.byID[ir.SchemaID{Kind: ir.DatabaseKind}].Owner
	}
	isGranted := func(grant ir.Grant) bool {
		return grant.Privilege == privilege && (grant.Grantee == role || grant.Grantee == ir.Everyone)
	}
	if role == owner || c.isSuperuser(role) || slices.ContainsFunc(namespace.Grants, isGranted) {
		return true
	}
	member := c.byID[ir.SchemaID{Kind: ir.RoleKind, Name: schema.PlainName(sqlgen.Ident(role))}]
	return member != nil && slices.ContainsFunc(member.PartsOf(ir.MembershipKind), func(membership *ir.SchemaObject) bool {
		return !membership.Has(ir.PropNoInherit) && c.holds(membership.Roles[0], privilege, namespace)
	})
}

func (p *planner) giveOwner(want *ir.SchemaObject) []string {
	owned := *want
	owned.Owner = p.ownerOf(want)
	if want.Owner == "" || owned.Owner == p.subscriber.Reader {
		return nil
	}
	return p.write(ir.SchemaStep{Action: ir.AlterObject, Want: &owned, Have: want, Set: []ir.Property{ir.PropOwner}})
}

// openSchemasToOwners lets the owner of each object that the plan writes use the copied schemas that the object needs, as a worker
// must that has its rights. In a new schema it may also create, if it may on the publisher.
func (p *planner) openSchemasToOwners() {
	for _, want := range p.publisher.Objects {
		if !p.written[want] || want.Whole().Owner == "" || want.ID.Kind == ir.NamespaceKind {
			continue
		}
		owner := p.ownerOf(want.Whole())
		if !p.isOrdinary(owner) {
			continue
		}
		if own := p.publisher.namespace(qualifiedName(want.Whole()).Schema); own != nil {
			p.grantOnSchema(own, "USAGE", owner)
			if p.newSchemas[ownName(own)] && p.publisher.holds(owner, "CREATE", own) {
				p.grantOnSchema(own, "CREATE", owner)
			}
		}
		for _, needed := range p.reachedFrom(want) {
			if needed.ID.Kind == ir.NamespaceKind && p.publisher.holds(owner, "USAGE", needed) {
				p.grantOnSchema(needed, "USAGE", owner)
			}
		}
	}
}

// grantOnSchema leaves alone a schema that is the subscriber's own, or that the provider's role cannot change.
func (p *planner) grantOnSchema(want *ir.SchemaObject, privilege string, role ir.Name) {
	name, have := ownName(want), p.subscriber.byID[want.ID]
	grant := sqlgen.GrantOnSchema(name, privilege, role)
	entry := "create " + describe(want)
	isNeeded := p.newSchemas[name] && p.ownerOf(want) != role
	if have != nil {
		entry = fmt.Sprintf("let %s use %s", role, describe(want))
		isNeeded = p.isCopy(have) && name != ir.DefaultSchema && p.subscriber.roles[have.Owner].Assumable && !p.subscriber.holds(role, privilege, have)
	}
	if isNeeded && !p.granted[grant] {
		p.granted[grant] = true
		p.add(step{entry: entry, stage: foundations, statements: plain(grant)})
	}
}

// openToRootsOwner lets a worker write to a new partition, as it does with the rights of the root's owner. That role can do the
// same through the root.
func (p *planner) openToRootsOwner(t *table) []string {
	var grants []string
	for _, root := range t.sourcesAbove() {
		if writer := p.ownerOfTable(root); writer != p.ownerOfTable(t) && !p.subscriber.isSuperuser(writer) {
			grants = append(grants, sqlgen.LetWrite(t.name, writer))
		}
	}
	return grants
}
