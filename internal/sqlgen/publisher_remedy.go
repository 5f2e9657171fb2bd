package sqlgen

import "terraform-provider-postgresql/internal/ir"

// ExemptFromRowSecurity lets a role read every row of the tables that it may read.
func ExemptFromRowSecurity(role ir.Name) string { return "ALTER ROLE " + Ident(role) + " BYPASSRLS;" }

// RetypeOnSubscriber gives a subscriber's column the publisher's new type.
func RetypeOnSubscriber(table ir.TableName, column ir.Name, to ir.TypeName, using ir.Expression) string {
	sql := "ALTER TABLE " + Table(table) + " ALTER " + Ident(column) + " TYPE " + string(to)
	if using != "" {
		sql += " USING (" + string(using) + ")"
	}
	return sql + ";"
}
