package publishing

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// checkExceptions finds the entries of except_tables that the server would refuse.
func checkExceptions(c check.Checker, p *ir.Publication) []check.Finding {
	var findings []check.Finding
	var missing []ir.TableName
	for _, name := range ir.SortedTables(p.Except) {
		var refused check.Finding
		switch table := c.Tables().Get(name); {
		case table == nil:
			missing = append(missing, name)
			continue
		case !table.Publishable():
			refused = unpublishableFinding(c, check.AtExceptTables, table)
			refused.Remedy = check.Advise("Remove it from except_tables: all_tables does not publish it as it is.")
		case !table.Parent.IsZero():
			refused = c.About(check.UnpublishableRelation, check.AtExceptTables, name, fmt.Sprintf("is a partition of %s", rootOf(c, table)),
				check.Fix{Text: "Name the root instead, which leaves out all of its partitions. List those that should go out in another publication."})
		default:
			continue
		}
		refused.Title = "names a relation that cannot be excepted"
		refused.Consequence = "PostgreSQL excepts only a permanent table that is not a partition:"
		findings = append(findings, refused)
	}
	return append(findings, missingTables(c, check.AtExceptTables, missing...)...)
}

// ChildrenLeftIn finds the inheritance children that go out though their parent is excepted. A child that live sends already
// only warns. live is nil for a create.
func ChildrenLeftIn(c check.Checker, live, desired *ir.Publication) []check.Finding {
	if len(desired.Except) == 0 {
		return nil
	}
	c.NeedTableDetails(ir.InheritanceParents)
	leftIn, begins := map[ir.TableName][]ir.TableName{}, map[ir.TableName]bool{}
	for _, child := range c.Tables().All() {
		for _, parent := range child.InheritsFrom {
			if desired.Except[parent] && !desired.Except[child.Name] && child.StoresRows() {
				leftIn[parent] = append(leftIn[parent], child.Name)
				begins[parent] = begins[parent] || live == nil || !live.Except[parent] || live.Except[child.Name]
			}
		}
	}
	var findings []check.Finding
	for _, parent := range ir.SortedTables(leftIn) {
		finding := c.About(check.ChildrenNotExcepted, check.AtExceptTables, parent, "has children that go out: "+check.SomeTables(leftIn[parent]),
			check.Fix{Text: "Add the children to except_tables. One that is created later goes out until it is added too."})
		finding.Verdict = check.RefusesApplyIf(begins[parent])
		findings = append(findings, finding)
	}
	return findings
}

// exceptInstead advises adding the table to except_tables, if the publication and the server allow that.
func exceptInstead(c check.Checker, p *ir.Publication, table *ir.Table) []check.Fix {
	if !p.AllTables || !c.Server().Major.Has(ir.Exceptions) {
		return nil
	}
	return []check.Fix{{Text: "Or, if consumers do not need the table, add it to except_tables:", Code: check.HCL(rootOf(c, table).String())}}
}

// sequenceChange warns that all_sequences is turned on or off under the readers of a publication.
func sequenceChange(live, desired *ir.Publication, readers []ir.Consumer) []check.Finding {
	switch {
	case live.AllSequences == desired.AllSequences:
		return nil
	case live.AllSequences:
		return []check.Finding{{
			Code: check.SendsLess, Attribute: check.AtAllSequences, Problem: fmt.Sprintf("its sequences stop going out, and %s may read it", slotNames(readers)),
			Remedy: check.Advise("A subscriber's sequences keep the values of its last refresh. Set them by other means before it takes writes."),
		}}
	}
	return []check.Finding{{
		Code: check.SubscriberRefreshNeeded, Attribute: check.AtAllSequences, Title: "gains sequences that its subscribers must be told about",
		Consequence: "A subscriber gets their values only from a refresh, which fails if it lacks one:",
		Problem:     fmt.Sprintf("every sequence is added, and %s may read this publication", slotNames(readers)),
		Remedy:      check.Advise("Create them on each subscriber first. After the apply, change refresh_triggers on its postgresql_subscription."),
	}}
}
