package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// exceptions finds those that the server would refuse.
func (c Checker) exceptions(p *ir.Publication) []Finding {
	var findings []Finding
	var missing []ir.TableName
	for _, name := range ir.SortedTables(p.Except) {
		var refused Finding
		switch table := c.Tables().Get(name); {
		case table == nil:
			missing = append(missing, name)
			continue
		case !table.Publishable():
			refused = c.unpublishable(AtExceptTables, table)
			refused.Remedy = advise("Remove it from except_tables: all_tables does not publish it as it is.")
		case !table.Parent.IsZero():
			refused = c.About(UnpublishableRelation, AtExceptTables, name, fmt.Sprintf("is a partition of %s", c.rootOf(table)),
				Fix{Text: "Name the root instead, which leaves out all of its partitions. List those that should go out in another publication."})
		default:
			continue
		}
		refused.Title = "names a relation that cannot be excepted"
		refused.Consequence = "PostgreSQL excepts only a permanent table that is not a partition:"
		findings = append(findings, refused)
	}
	return append(findings, c.missingTables(AtExceptTables, missing...)...)
}

// ChildrenLeftIn finds the inheritance children that go out though their parent is excepted. Those that do so under live,
// which may be nil, only warn.
func (c Checker) ChildrenLeftIn(live, desired *ir.Publication) []Finding {
	if len(desired.Except) == 0 {
		return nil
	}
	c.NeedTableDetails(ir.InheritanceParents)
	leftIn, begins := map[ir.TableName][]ir.TableName{}, map[ir.TableName]bool{}
	for _, child := range c.Tables().All() {
		for _, parent := range child.InheritsFrom {
			if desired.Except[parent] && !desired.Except[child.Name] && child.Stores() {
				leftIn[parent] = append(leftIn[parent], child.Name)
				begins[parent] = begins[parent] || live == nil || !live.Except[parent] || live.Except[child.Name]
			}
		}
	}
	var findings []Finding
	for _, parent := range ir.SortedTables(leftIn) {
		finding := c.About(ChildrenNotExcepted, AtExceptTables, parent, "has children that go out: "+SomeTables(leftIn[parent]),
			Fix{Text: "Add the children to except_tables. One that is created later goes out until it is added too."})
		finding.Verdict = RefusesApplyIf(begins[parent])
		findings = append(findings, finding)
	}
	return findings
}

// exceptInstead is the remedy of leaving a table out, where the publication can.
func (c Checker) exceptInstead(p *ir.Publication, table *ir.Table) []Fix {
	if !p.AllTables || !c.Server().Major.Has(ir.Exceptions) {
		return nil
	}
	return []Fix{{"Or, if consumers do not need the table, add it to except_tables:", HCL(c.rootOf(table).String())}}
}

// sequenceChange words, for the readers of a publication, that all_sequences is turned on or off.
func sequenceChange(live, desired *ir.Publication, readers []ir.Consumer) []Finding {
	switch {
	case live.AllSequences == desired.AllSequences:
		return nil
	case live.AllSequences:
		return []Finding{{
			Code: SendsLess, Attribute: AtAllSequences, Problem: fmt.Sprintf("its sequences stop going out, and %s may read it", slotNames(readers)),
			Remedy: advise("A subscriber's sequences keep the values of its last refresh. Set them by other means before it takes writes."),
		}}
	}
	return []Finding{{
		Code: SubscriberRefreshNeeded, Attribute: AtAllSequences, Title: "gains sequences that its subscribers must be told about",
		Consequence: "A subscriber gets their values only from a refresh, which fails if it lacks one:",
		Problem:     fmt.Sprintf("every sequence is added, and %s may read this publication", slotNames(readers)),
		Remedy:      advise("Create them on each subscriber first. After the apply, change refresh_triggers on its postgresql_subscription."),
	}}
}
