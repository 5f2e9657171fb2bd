package schema

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// compareGrants gives the grants that only want and only have hold, as they will be once have has want's owner.
func (c *Comparison) compareGrants(want, have *ir.SchemaObject) (lacking, surplus []ir.Grant) {
	if slices.Equal(want.Grants, have.Grants) && want.Owner == have.Owner {
		return nil, nil
	}
	wanted, held := want.Grants, have.Grants
	if want.Origin == ir.Implied {
		// Only what someone has changed counts, since versions of a server or an extension differ in the rest.
		revoked := without(have.InitialGrants, have.Grants)
		held = slices.Concat(without(want.InitialGrants, revoked), without(have.Grants, have.InitialGrants))
	}
	wanted, held = c.comparableGrants(wanted, want, have), c.comparableGrants(held, want, have)
	return without(wanted, held), without(held, wanted)
}

// comparableGrants leaves out the grants that the comparison is not about, or that only one of the versions has.
func (c *Comparison) comparableGrants(grants []ir.Grant, want, have *ir.SchemaObject) []ir.Grant {
	asOwner := func(role ir.Name) ir.Name {
		if role == want.Owner {
			return ir.ObjectOwner
		}
		return role
	}
	var kept []ir.Grant
	for _, grant := range grants {
		grant.Grantee, grant.Grantor = asOwner(grant.Grantee), asOwner(grant.Grantor)
		// A service's role grants in place of the owner, and nobody can act as it elsewhere.
		if isServiceRole(grant.Grantor) {
			grant.Grantor = ir.ObjectOwner
		}
		if !c.ignoresGrant(grant, want, have) {
			kept = append(kept, grant)
		}
	}
	return kept
}

func (c *Comparison) ignoresGrant(grant ir.Grant, want, have *ir.SchemaObject) bool {
	switch {
	case c.roles.ignored[grant.Grantee], grant.Privilege == "MAINTAIN" && c.oldest() < maintainSince:
		return true
	case grant.Grantee == have.Owner && keepsItsOwner(want) && !c.comparesOwners(want, have):
		// That role has the privilege as the owner, so no GRANT would add it.
		return true
	case want.ID.Kind == ir.ParameterKind:
		return grant.Grantee != ir.Everyone && !c.roles.matters[grant.Grantee]
	case isUnreadWhenUnchanged(want) && want.ID.Kind != ir.DefaultPrivilegesKind:
		// The provider's remedies grant its roles some of the server's functions, and so does each version of a service.
		return c.roles.tools.Has(grant.Grantee) || isServiceRole(grant.Grantee)
	case isPublicSchema(want) && c.straddles(ownedPublicSince) && grant.Grantee == ir.Everyone && grant.Privilege == "CREATE":
		return true
	case isPublicSchema(want) && want.Owner != have.Owner && !c.comparesOwners(want, have):
		return grant.Grantee == ir.ObjectOwner
	}
	return false
}

// keepsItsOwner is false for an object whose owner follows that of its table.
func keepsItsOwner(object *ir.SchemaObject) bool {
	return object.ID.Kind == ir.DatabaseKind || object.ID.Kind == ir.NamespaceKind || isUnreadWhenUnchanged(object)
}

// without gives each of the grants once, unless it is among the others.
func without(grants, others []ir.Grant) []ir.Grant {
	seen := make(map[ir.Grant]bool, len(others))
	for _, grant := range others {
		seen[grant] = true
	}
	var rest []ir.Grant
	for _, grant := range grants {
		if !seen[grant] {
			rest, seen[grant] = append(rest, grant), true
		}
	}
	return rest
}
