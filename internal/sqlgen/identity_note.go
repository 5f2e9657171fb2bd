package sqlgen

import "terraform-provider-postgresql/internal/diff"

func rowTypeComment(step diff.SetRowTypeComment) Statement {
	comment := "NULL"
	if step.Comment != "" {
		comment = Literal(step.Comment)
	}
	return Statement{SQL: "COMMENT ON TYPE " + Table(step.Table) + " IS " + comment}
}
