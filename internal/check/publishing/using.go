package publishing

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// HiddenOverloads finds the functions and operators that a retype's expression may mean, and that the server would not choose.
func HiddenOverloads(c check.Checker, table ir.TableName, objects []ir.UserObject) []check.Finding {
	var findings []check.Finding
	for _, object := range objects {
		qualified := func(schema ir.Name) string {
			if object.Kind == ir.OperatorObject {
				return fmt.Sprintf("OPERATOR(%s.%s)", sqlgen.Ident(schema), object.Name)
			}
			return sqlgen.Ident(schema) + "." + sqlgen.Ident(object.Name)
		}
		problem := fmt.Sprintf("would be converted with the built-in %s %s, and not with that of schema %s", object.Kind, object.Name, object.Schema)
		remedy := fmt.Sprintf("Write %s, or %s for the built-in one.", qualified(object.Schema), qualified("pg_catalog"))
		findings = append(findings, c.About(check.AmbiguousUsing, check.AtUsing, table, problem, check.Fix{Text: remedy}))
	}
	return findings
}
