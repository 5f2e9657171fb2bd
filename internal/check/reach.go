package check

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// SomeTables keeps a long list, such as a hypertable's chunks, from filling the message.
func SomeTables(tables []ir.TableName) string {
	const mostNamed = 5
	var names []string
	for _, table := range tables[:min(len(tables), mostNamed)] {
		names = append(names, table.String())
	}
	if more := len(tables) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// Reach finds the rows that show in a published table and yet do not reach a consumer.
func (c Checker) Reach(p *ir.Publication) []Finding {
	c.NeedTableDetails(ir.UnsentRows)
	var findings []Finding
	for _, route := range p.Published(c.Tables()) {
		if len(route.As.Children) > 0 || len(route.As.HiddenFrom) > 0 {
			attribute := source(Block{Publication: p, Route: route}, c.Tables())
			findings = append(findings, c.childrenLeftOut(p, attribute, route.As)...)
			findings = append(findings, c.hiddenRows(attribute, route.As)...)
		}
	}
	return findings
}

func (c Checker) childrenLeftOut(p *ir.Publication, attribute Attribute, table *ir.Table) []Finding {
	children := slices.DeleteFunc(slices.Clone(table.Children), func(child ir.TableName) bool { return p.TakesIn(&ir.Table{Name: child}) })
	if len(children) == 0 {
		return nil
	}
	problem := "has children that stay out: " + SomeTables(children)
	if p.AllTables {
		return []Finding{c.About(ChildrenNotPublished, AtExceptTables, table.Name, problem, Fix{Text: "Take the children out of except_tables, or waive this if they are meant to stay out."})}
	}
	if member := p.Tables[table.Name]; member.Restricted() {
		return []Finding{c.About(ChildrenNotPublished, attribute, table.Name, problem, Fix{
			Text: "Add the children to tables, each with the table's " + restrictionsOf(member) + ". Each goes out under its own name, so a subscriber needs it as well.",
		})}
	}
	return []Finding{c.About(ChildrenNotPublished, attribute, table.Name, problem, Fix{
		Text: "Add the children to tables, or their schema to schemas, which takes in later ones too. Each goes out under its own name, so a subscriber needs it as well.",
	})}
}

func (c Checker) hiddenRows(attribute Attribute, table *ir.Table) []Finding {
	var findings []Finding
	for _, role := range table.HiddenFrom {
		problem := fmt.Sprintf("has row security that applies to role %q, which may replicate and read it", role)
		findings = append(findings, c.About(RowSecurityHidesRows, attribute, table.Name, problem, Fix{
			Text: "Row security does not hold back later changes. If a consumer logs in as the role, run before its first copy:",
			Code: showAllRows(table.Name, role, !table.RestrictedFor.Has(role)),
		}))
	}
	return findings
}
