package schema

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// accessList is the items of an ACL, as the server prints them, with a comma after each. Many objects share one.
type accessList struct {
	items string
	owner ir.Name
}

var privilegeNames = map[rune]string{
	'r': "SELECT", 'a': "INSERT", 'w': "UPDATE", 'd': "DELETE", 'D': "TRUNCATE", 'x': "REFERENCES", 't': "TRIGGER", 'm': "MAINTAIN",
	'X': "EXECUTE", 'U': "USAGE", 'C': "CREATE", 'c': "CONNECT", 'T': "TEMPORARY", 's': "SET", 'A': "ALTER SYSTEM",
}

var accessItem = ir.LazyRegexp(`((?:"[^"]*")+|[^=]*)=([A-Za-z*]*)/((?:"[^"]*")+|[^,]*),`)

func (r *reading) parseGrants(items string, owner ir.Name) []ir.Grant {
	if items == "" {
		return nil
	}
	list := accessList{items, owner}
	grants, known := r.grants[list]
	if !known {
		grants = list.grants()
		r.grants[list] = grants
	}
	return grants
}

func (l accessList) grants() []ir.Grant {
	var grants []ir.Grant
	for _, item := range accessItem().FindAllStringSubmatch(l.items, -1) {
		grant := ir.Grant{Grantee: l.role(item[1]), Grantor: l.role(item[3])}
		for _, letter := range item[2] {
			// A star follows the privilege that it gives the option for.
			if grant.Option = letter == '*'; !grant.Option {
				grant.Privilege = privilegeNames[letter]
			}
			if grant.Privilege != "" {
				grants = append(grants, grant)
			}
		}
	}
	return grants
}

func (l accessList) role(printed string) ir.Name {
	if strings.HasPrefix(printed, `"`) {
		printed = strings.ReplaceAll(printed[1:len(printed)-1], `""`, `"`)
	}
	switch role := ir.Name(printed); role {
	case "":
		return ir.Everyone
	case l.owner:
		return ir.ObjectOwner
	default:
		return role
	}
}
