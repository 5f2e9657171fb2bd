package follow

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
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
	namespace := p.subscriber.namespace(name)
	if namespace == nil {
		return p.publisher.namespace(name) != nil && p.newOwnerOf(p.publisher.namespace(name)) == owner
	}
	ownsDatabase := namespace.Owner == "pg_database_owner" && p.subscriber.byID[ir.SchemaID{Kind: ir.DatabaseKind}].Owner == owner
	return namespace.Owner == owner || ownsDatabase || slices.ContainsFunc(namespace.Grants, func(grant ir.Grant) bool {
		return grant.Privilege == "CREATE" && (grant.Grantee == owner || grant.Grantee == ir.Everyone)
	})
}

// giveOwner also lets the owner use a schema that the plan creates, as a worker must that writes with its rights.
func (p *planner) giveOwner(want *ir.SchemaObject) []string {
	owned := *want
	owned.Owner = p.ownerOf(want)
	if want.Owner == "" || owned.Owner == p.subscriber.Reader {
		return nil
	}
	statements := p.write(ir.SchemaStep{Action: ir.AlterObject, Want: &owned, Have: want, Set: []ir.Property{ir.PropOwner}})
	name := qualifiedName(want).Schema
	if namespace := p.publisher.namespace(name); want != namespace && namespace != nil && p.isCopiedSchema(namespace) && p.ownerOf(namespace) != owned.Owner && !p.usage[[2]ir.Name{name, owned.Owner}] {
		p.usage[[2]ir.Name{name, owned.Owner}] = true
		statements = append(statements, sqlgen.LetUseSchema(name, owned.Owner))
	}
	return statements
}

func (p *planner) isCopiedSchema(want *ir.SchemaObject) bool {
	have := p.subscriber.byID[want.ID]
	return have == nil || p.isCopy(have) && ownName(have) != ir.DefaultSchema
}
