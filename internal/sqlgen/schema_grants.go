package sqlgen

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// grants writes a step's REVOKE and GRANT statements. What another role has passed on is revoked before that role's own
// privilege, and granted after it.
func (s schemaStep) grants() []string {
	var statements []string
	if len(s.Strip) > 0 {
		statements = append(statements, "REVOKE ALL ON "+s.grantedObject()+" FROM "+join(s.Strip, s.grantee))
	}
	for _, group := range slices.Backward(groupGrants(s.Revoke, false)) {
		verb := "REVOKE "
		if group.Option {
			verb += "GRANT OPTION FOR "
		}
		statements = append(statements, s.asGrantor(group, verb+s.privileges(group)+" FROM "+s.grantee(group.Grantee))...)
	}
	for _, group := range groupGrants(s.Grant, true) {
		grant := "GRANT " + s.privileges(group) + " TO " + s.grantee(group.Grantee)
		if group.Option {
			grant += " WITH GRANT OPTION"
		}
		statements = append(statements, s.asGrantor(group, grant)...)
	}
	return statements
}

// groupGrants joins the privileges that one statement can name, with commas. Where a privilege comes with its option, one of
// the two says it all: the option for a GRANT, and the privilege for a REVOKE.
func groupGrants(grants []ir.Grant, optionSaysAll bool) []ir.Grant {
	held := map[ir.Grant]bool{}
	for _, grant := range grants {
		held[grant] = true
	}
	var groups []ir.Grant
	places := map[ir.Grant]int{}
	for _, grant := range grants {
		twin, key := grant, grant
		twin.Option, key.Privilege = optionSaysAll, ""
		if twin != grant && held[twin] {
			continue
		}
		if place, known := places[key]; known {
			groups[place].Privilege += ", " + grant.Privilege
		} else {
			places[key], groups = len(groups), append(groups, grant)
		}
	}
	passedOn := func(grant ir.Grant) int { return min(len(grant.Grantor), 1) }
	slices.SortStableFunc(groups, func(a, b ir.Grant) int { return cmp.Compare(passedOn(a), passedOn(b)) })
	return groups
}

func (s schemaStep) asGrantor(grant ir.Grant, statement string) []string {
	switch {
	case s.Want.ID.Kind == ir.DefaultPrivilegesKind:
		return []string{"ALTER DEFAULT PRIVILEGES " + s.Want.Spelling + " " + statement}
	case grant.Grantor != ir.ObjectOwner:
		return []string{"SET ROLE " + Ident(grant.Grantor), statement, "RESET ROLE"}
	}
	return []string{statement}
}

func (s schemaStep) grantee(role ir.Name) string {
	if role == ir.Everyone {
		return "PUBLIC"
	}
	return Ident(cmp.Or(role, s.Want.Owner))
}

// privileges writes the privileges of a group with their object.
func (s schemaStep) privileges(group ir.Grant) string {
	column := s.Want
	if column.ID.Kind != ir.ColumnKind {
		return group.Privilege + " ON " + s.grantedObject()
	}
	// A column of a catalog has no parent. Its table is its definition, and starts its spelling.
	table := column.Definition
	if column.Parent != nil {
		table = column.Parent.Spelling
	}
	list := " (" + strings.TrimPrefix(column.Spelling, table+".") + ")"
	return strings.ReplaceAll(group.Privilege, ",", list+",") + list + " ON TABLE " + table
}

func (s schemaStep) grantedObject() string {
	switch object := s.Want; object.ID.Kind {
	case ir.DefaultPrivilegesKind:
		return object.Definition
	case ir.ViewKind, ir.MaterializedViewKind, ir.ForeignTableKind:
		return "TABLE " + object.Spelling
	case ir.ServerKind:
		return "FOREIGN SERVER " + object.Spelling
	default:
		return s.named(object)
	}
}
