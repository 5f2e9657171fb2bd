package publishing

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// Overridden finds the row filters and column lists that the server ignores because of the rest of desired. One that live has
// in the same form, and ignores too, only warns, since the change lets nothing more out.
func Overridden(c check.Checker, live, desired *ir.Publication) []check.Finding {
	var findings []check.Finding
	for _, listing := range diff.Listings(desired) {
		finding, ignored := ignoredRestriction(c, desired, listing.Table)
		if !ignored {
			continue
		}
		if live != nil && live.Tables[listing.Table].Equal(listing.Member) {
			if _, ignoredAlready := ignoredRestriction(c, live, listing.Table); ignoredAlready {
				finding.Verdict = check.Warns
			}
		}
		findings = append(findings, finding)
	}
	return findings
}

// ignoredRestriction finds whether the server ignores a table's own row filter or column list. Without
// publish_via_partition_root, those of a partition do apply, even if its ancestor is published.
func ignoredRestriction(c check.Checker, p *ir.Publication, name ir.TableName) (finding check.Finding, ignored bool) {
	member, table := p.Tables[name], c.Tables().Get(name)
	if !member.Restricted() {
		return check.Finding{}, false
	}
	if table != nil {
		if route, _ := p.RouteOf(c.Tables(), table); route.As != table {
			problem := fmt.Sprintf("is published through its ancestor %s, so the server ignores its own %s", route.As.Name, restrictionsOf(member))
			return c.About(check.RedundantFilter, restrictedAt(member), name, problem,
				check.Fix{Text: "Restrict that ancestor instead, or stop publishing it, or turn publish_via_partition_root off."}), true
		}
	}
	if member.Filter != "" && p.Schemas.Has(name.Schema) {
		problem := fmt.Sprintf("is also published through schema %s, so the server ignores its row filter", name.Schema)
		return c.About(check.RedundantFilter, check.AtRowFilters, name, problem, check.Fix{
			Text: "Take the schema out of schemas, and list its tables in tables instead. The data source postgresql_publishable_tables gives them.",
		}), true
	}
	return check.Finding{}, false
}

func restrictionsOf(member ir.Member) string {
	switch {
	case member.Filter == "":
		return "column list"
	case len(member.Columns) == 0:
		return "row filter"
	}
	return "row filter and column list"
}

func restrictedAt(member ir.Member) check.Attribute {
	if member.Filter == "" {
		return check.AtColumnLists
	}
	return check.AtRowFilters
}

// UnrestrictedChildren finds the inheritance children that go out without the kind of restriction that their parent has. A
// child that live sends so already only warns. live is nil for a create.
func UnrestrictedChildren(c check.Checker, live, desired *ir.Publication) []check.Finding {
	if !slices.ContainsFunc(slices.Collect(maps.Values(desired.Tables)), ir.Member.Restricted) {
		return nil
	}
	c.NeedTableDetails(ir.InheritanceParents)
	var findings []check.Finding
	for _, child := range c.Tables().All() {
		for _, parent := range child.InheritsFrom {
			lacking := lackedByChild(c, desired, parent, child)
			if !lacking.Restricted() {
				continue
			}
			problem := fmt.Sprintf("inherits from %s, and goes out without its %s", parent, restrictionsOf(lacking))
			finding := c.About(check.ChildrenNotRestricted, restrictedAt(lacking), child.Name, problem, check.Fix{
				Text: "List the child in tables with a row filter or column list of its own, and do not publish its schema. Or leave the child out.",
			})
			before := lackedByChild(c, live, parent, child)
			losesFilter := lacking.Filter != "" && before.Filter == ""
			losesColumnList := len(lacking.Columns) > 0 && len(before.Columns) == 0
			finding.Verdict = check.RefusesApplyIf(losesFilter || losesColumnList)
			findings = append(findings, finding)
		}
	}
	return findings
}

// lackedByChild gives the parent's filter and column list, as far as the published child has none.
func lackedByChild(c check.Checker, p *ir.Publication, parent ir.TableName, child *ir.Table) ir.Member {
	flow, published := p.FlowOf(c.Tables(), child)
	if !published {
		return ir.Member{}
	}
	lacking := p.Tables[parent]
	// A filter of its own that the server ignores is reported as that.
	if flow.Route.Member.Filter != "" {
		lacking.Filter = ""
	}
	if len(flow.Route.Member.Columns) > 0 || listsEveryColumn(c, parent, lacking.Columns) {
		lacking.Columns = nil
	}
	return lacking
}

// listsEveryColumn is false for a table whose columns were not read.
func listsEveryColumn(c check.Checker, name ir.TableName, list ir.Names) bool {
	table := c.Tables().Get(name)
	return table != nil && slices.Equal(table.PlainColumns(), list)
}
