package schema

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// roleScope says which of a server's roles have to do with the database.
type roleScope struct {
	// matters holds the roles that the model names, their members, and the roles that any of those is a member of.
	matters map[ir.Name]bool
	// ignored holds the roles whose grants are not compared.
	ignored map[ir.Name]bool
	onBoth  map[ir.Name]bool
	// superusers holds those of the model's server.
	superusers map[ir.Name]bool
	tools      ir.Names
	// incidental holds the memberships that come from administering a server: a superuser's, and those that a role has got
	// by creating another. They differ between any two servers, as a restore by a service's administrator leaves them.
	incidental map[membership]bool
}

type membership struct{ member, granted ir.Name }

func incidentalMemberships(wanted, held map[ir.Name]*ir.SchemaObject) map[membership]bool {
	incidental := map[membership]bool{}
	for _, roles := range []map[ir.Name]*ir.SchemaObject{wanted, held} {
		for name, role := range roles {
			staysSuperuser := isSuperuser(held[name]) && (isSuperuser(wanted[name]) || held[name].Has(ir.FactBootstrap))
			for _, part := range role.PartsOf(ir.MembershipKind) {
				if staysSuperuser || part.Has(ir.FactOfCreator) && !ir.IsPredefinedRole(part.Roles[0]) {
					incidental[membership{name, part.Roles[0]}] = true
				}
			}
		}
	}
	return incidental
}

// serviceRole matches the roles that managed services make for themselves.
var serviceRole = ir.LazyRegexp(`^(?:rds_(?:superuser|replication|iam|password|ad|reserved|extension|tools)|rds[a-z]*admin|cloudsql[a-z]*|alloydb[a-z]*|` +
	`azure_(?:pg_admin|superuser|ai_settings_manager|storage_admin)|azuresu|neon_(?:superuser|service)|cloud_admin|avnadmin|_aiven)$`)

// isGiven reports whether a role comes with a server or from one of the provider's remedies, so that no user creates it.
func isGiven(role ir.Name) bool {
	return ir.IsPredefinedRole(role) || isSharedOwner(role) || isServiceRole(role)
}

func isServiceRole(role ir.Name) bool { return serviceRole().MatchString(string(role)) }

func isSharedOwner(role ir.Name) bool { return strings.HasPrefix(string(role), ir.SharedOwnerPrefix) }

func isSuperuser(role *ir.SchemaObject) bool {
	return role != nil && slices.Contains(role.List(ir.PropPowers), "SUPERUSER")
}

func rolesOf(schema *ir.Schema) map[ir.Name]*ir.SchemaObject {
	roles := map[ir.Name]*ir.SchemaObject{}
	for _, object := range schema.Objects {
		if object.ID.Kind == ir.RoleKind {
			roles[object.Roles[0]] = object
		}
	}
	return roles
}

func newRoleScope(want, have *ir.Schema, tools ir.Names) roleScope {
	s := roleScope{matters: map[ir.Name]bool{}, ignored: map[ir.Name]bool{}, onBoth: map[ir.Name]bool{}, superusers: map[ir.Name]bool{}, tools: tools}
	wanted, held := rolesOf(want), rolesOf(have)
	for _, roles := range []map[ir.Name]*ir.SchemaObject{wanted, held} {
		for role := range roles {
			s.onBoth[role] = wanted[role] != nil && held[role] != nil
			s.superusers[role] = isSuperuser(wanted[role])
			s.ignored[role] = isGiven(role) && !s.onBoth[role]
		}
	}
	s.incidental = incidentalMemberships(wanted, held)
	named, active := namedRoles(want, wanted)
	for _, role := range tools {
		s.ignored[role] = !active[role]
	}
	// A login may work through the grants to PUBLIC alone, or as a superuser.
	for name, role := range wanted {
		if s.onBoth[name] && role.Has(ir.PropLogin) && !role.Has(ir.FactNoConnect) && !maps.Equal(settingsOf(role), settingsOf(held[name])) {
			named[name] = true
		}
	}
	s.follow(named, wanted, held)
	return s
}

func settingsOf(role *ir.SchemaObject) map[ir.SchemaID]string {
	settings := map[ir.SchemaID]string{}
	for _, setting := range role.PartsOf(ir.SettingKind) {
		settings[setting.ID] = setting.Properties[ir.PropValue] + setting.Properties[ir.PropSecrets]
	}
	return settings
}

// namedRoles gives the roles that a database names, and those among them that own an object or may write to a table.
func namedRoles(schema *ir.Schema, roles map[ir.Name]*ir.SchemaObject) (named, active map[ir.Name]bool) {
	named, active = map[ir.Name]bool{"pg_read_all_data": true, "pg_write_all_data": true}, map[ir.Name]bool{}
	for _, object := range schema.Objects {
		switch kind := object.ID.Kind; {
		case kind == ir.RoleKind || kind == ir.MembershipKind || kind == ir.ParameterKind:
			continue
		case kind == ir.SettingKind && object.Parent != nil && object.Definition == inDatabase:
			named[object.Parent.Roles[0]] = true
		case kind == ir.DatabaseKind || isPublicSchema(object):
			// Every database has these two, whoever uses it.
			named[object.Owner] = named[object.Owner] || !isSuperuser(roles[object.Owner])
		case kind == ir.DefaultPrivilegesKind:
			named[object.Owner] = true
		case object.Origin == ir.Declared:
			named[object.Owner], active[object.Owner] = true, true
		}
		for _, role := range object.Roles {
			named[role] = true
		}
		for _, grant := range object.Grants {
			named[grant.Grantee] = true
			if object.ID.Kind != ir.SequenceKind && (grant.Privilege == "INSERT" || grant.Privilege == "UPDATE" || grant.Privilege == "DELETE") {
				active[grant.Grantee] = true
			}
		}
	}
	maps.DeleteFunc(named, func(role ir.Name, isNamed bool) bool { return !isNamed || roles[role] == nil })
	return named, active
}

// follow fills in matters, first down to the members of the named roles and then up to all that any of them is granted.
func (s roleScope) follow(named map[ir.Name]bool, roles, held map[ir.Name]*ir.SchemaObject) {
	members := map[ir.Name][]ir.Name{}
	for name := range roles {
		for _, role := range []*ir.SchemaObject{roles[name], held[name]} {
			// A role that cannot connect may still pass its rights on to one that can.
			if role == nil || role.Has(ir.FactNoConnect) && role.Has(ir.PropLogin) {
				continue
			}
			for _, part := range role.PartsOf(ir.MembershipKind) {
				if granted := part.Roles[0]; !s.incidental[membership{name, granted}] {
					members[granted] = append(members[granted], name)
				}
			}
		}
	}
	users := reach(slices.Collect(maps.Keys(named)), func(role ir.Name) []ir.Name {
		isDataRole := role == "pg_read_all_data" || role == "pg_write_all_data"
		if isSuperuser(roles[role]) || s.ignored[role] || isGiven(role) && !isDataRole {
			return nil
		}
		return members[role]
	})
	for _, role := range reach(users, func(role ir.Name) []ir.Name {
		var granted []ir.Name
		if roles[role] != nil && !s.ignored[role] && !isGiven(role) {
			for _, part := range roles[role].PartsOf(ir.MembershipKind) {
				if !s.incidental[membership{role, part.Roles[0]}] {
					granted = append(granted, part.Roles[0])
				}
			}
		}
		return granted
	}) {
		s.matters[role] = !s.ignored[role] && !isGiven(role)
	}
}

// reach gives the items, and all that next leads to from them.
func reach[T comparable](items []T, next func(T) []T) []T {
	var reached []T
	seen := map[T]bool{}
	for queue := slices.Clone(items); len(queue) > 0; queue = queue[1:] {
		if item := queue[0]; !seen[item] {
			seen[item] = true
			reached, queue = append(reached, item), append(queue, next(item)...)
		}
	}
	return reached
}

// ignoresMembership holds for the roles that replication or a service asks for. The provider's own role may also have been
// given a server's role on one side only, for its part there.
func (s roleScope) ignoresMembership(member, granted ir.Name) bool {
	if s.incidental[membership{member, granted}] {
		return true
	}
	if ir.IsPredefinedRole(granted) {
		return granted == ir.CreateSubscriptionRole || s.tools.Has(member) || !s.onBoth[granted]
	}
	return isGiven(granted) || s.ignored[granted]
}

// compareRoleProperty compares only what could stop a role, or let it see more.
func (s roleScope) compareRoleProperty(property ir.Property, want, have *ir.SchemaObject) likeness {
	switch isTool := s.tools.Has(want.Roles[0]); property {
	case ir.PropLogin:
		return sameIf(!want.Has(property))
	case ir.PropExpired:
		return sameIf(want.Has(property) || !want.Has(ir.PropLogin))
	case ir.PropPassword:
		return sameIf(isTool || !want.Has(ir.PropLogin) || want.Properties[property] != "set" || have.Properties[property] != "none")
	case ir.PropBypassRLS:
		return sameIf(isTool || isSuperuser(want) || isSuperuser(have))
	case ir.PropPowers:
		lacksOne := slices.ContainsFunc(want.List(property), func(power string) bool { return !slices.Contains(have.List(property), power) })
		return sameIf(isTool || isSuperuser(want) == isSuperuser(have) && (isSuperuser(have) || !lacksOne))
	default:
		return different
	}
}
