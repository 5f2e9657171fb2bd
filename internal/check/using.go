package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// AtUsing is the retype action's argument.
const AtUsing Attribute = "using"

// HiddenOverloads is for the functions and operators that a retype's expression may mean, and would not get.
func (c Checker) HiddenOverloads(table ir.TableName, objects []ir.UserObject) []Finding {
	var findings []Finding
	for _, object := range objects {
		qualified := func(schema ir.Name) string {
			if object.Kind == ir.OperatorObject {
				return fmt.Sprintf("OPERATOR(%s.%s)", sqlgen.Ident(schema), object.Name)
			}
			return sqlgen.Ident(schema) + "." + sqlgen.Ident(object.Name)
		}
		problem := fmt.Sprintf("would be converted with the built-in %s %s, and not with that of schema %s", object.Kind, object.Name, object.Schema)
		remedy := fmt.Sprintf("Write %s, or %s for the built-in one.", qualified(object.Schema), qualified("pg_catalog"))
		findings = append(findings, c.About(AmbiguousUsing, AtUsing, table, problem, Fix{Text: remedy}))
	}
	return findings
}
