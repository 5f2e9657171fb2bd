package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// UnsentRows finds the rows that show in a published table and yet do not reach a consumer.
func UnsentRows(c check.Checker, p *ir.Publication) []check.Finding {
	c.NeedTableDetails(ir.UnsentRows)
	var findings []check.Finding
	for _, route := range p.Published(c.Tables()) {
		if len(route.As.Children) > 0 || len(route.As.HiddenFrom) > 0 {
			attribute := argumentBehind(Block{Publication: p, Route: route}, c.Tables())
			findings = append(findings, childrenLeftOut(c, p, attribute, route.As)...)
			findings = append(findings, hiddenRows(c, attribute, route.As)...)
		}
	}
	return findings
}

func childrenLeftOut(c check.Checker, p *ir.Publication, attribute check.Attribute, table *ir.Table) []check.Finding {
	children := slices.DeleteFunc(slices.Clone(table.Children), func(child ir.TableName) bool { return p.IncludesDirectly(&ir.Table{Name: child}) })
	if len(children) == 0 {
		return nil
	}
	problem := "has children that stay out: " + check.SomeTables(children)
	if p.AllTables {
		return []check.Finding{c.About(check.ChildrenNotPublished, check.AtExceptTables, table.Name, problem, check.Fix{Text: "Take the children out of except_tables, or waive this if they are meant to stay out."})}
	}
	if member := p.Tables[table.Name]; member.Restricted() {
		return []check.Finding{c.About(check.ChildrenNotPublished, attribute, table.Name, problem, check.Fix{
			Text: "Add the children to tables, each with the table's " + restrictionsOf(member) + ". Each goes out under its own name, so a subscriber needs it as well.",
		})}
	}
	return []check.Finding{c.About(check.ChildrenNotPublished, attribute, table.Name, problem, check.Fix{
		Text: "Add the children to tables, or their schema to schemas, which takes in later ones too. Each goes out under its own name, so a subscriber needs it as well.",
	})}
}

func hiddenRows(c check.Checker, attribute check.Attribute, table *ir.Table) []check.Finding {
	var findings []check.Finding
	for _, role := range table.HiddenFrom {
		problem := fmt.Sprintf("has row security that applies to role %q, which may replicate and read it", role)
		findings = append(findings, c.About(check.RowSecurityHidesRows, attribute, table.Name, problem, check.Fix{
			Text: "Row security does not hold back later changes. If a consumer logs in as the role, run before its first copy:",
			Code: check.ShowAllRows(table.Name, role, !table.RestrictedFor.Has(role)),
		}))
	}
	return findings
}
