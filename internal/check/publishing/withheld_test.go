package publishing

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/ir"
)

func columnPatterns(t *testing.T, entry string) ir.Patterns {
	t.Helper()
	pattern, err := ir.ParseColumnPattern(entry)
	if err != nil {
		t.Fatal(err)
	}
	return ir.NewPatterns(pattern)
}

func TestWhatAnUnmatchedEntryMayMean(t *testing.T) {
	people := checktest.KeyedTable(ir.TableName{Schema: "hr", Name: "people"}, checktest.DefaultIdentity)
	people.Columns = []ir.Column{{Name: "id"}, {Name: "ssn"}, {Name: "tax_id"}, {Name: "password"}, {Name: "phone1"}, {Name: "iban_old"}}
	release := WithholdingChange{Desired: checktest.Publication("p", checktest.Members{people.Name: {}})}
	for entry, refused := range map[string]bool{
		"people.ssn": true, "staff.people.ssn": true, "HR.people.ssn": true, "hr.People.ssn": true, `hr.people."ssn "`: true, `"hr.people".ssn`: true,
		"hr.people.sns": true, "hr.people.ssm": true, "hr.peoples.ssn": true, "hr.people.TaxId": true, "hr.people.iban": true, "hr.people": true,
		"*.ssn": true, "*.*.SSN": true, "*.*.PASS*": true, "*.*.pasword": true, "Hr.*.ssn": true, "people.snn": true,

		"hr.people.ssn": false, "hr.people.salary": false, "hr.people.phone2": false, "hr.people.secret*": false,
		"*.*.lsn": false, "*.*.sn": false, "billing.*.ssn": false, "billing.cards.ssn": false, "hr.cards.ssn": false,
	} {
		checker := check.NewChecker(check.Policy{NeverPublish: columnPatterns(t, entry)}, &ir.Facts{Tables: checktest.TablesOf(people)})
		if findings := NoLongerWithheld(checker, release); len(findings) > 0 != refused {
			t.Errorf("%s: want a refusal to be %t, got %v", entry, refused, findings)
		}
	}
}

func TestUnmatchedEntryIsQuietOnWhatGoesOutAlready(t *testing.T) {
	checker := check.NewChecker(check.Policy{NeverPublish: columnPatterns(t, "orders.notes")}, &ir.Facts{Tables: checktest.TablesOf(checktest.KeyedTable(checktest.Orders, checktest.DefaultIdentity))})
	whole, listed := checktest.Publication("p", checktest.Members{checktest.Orders: {}}), checktest.Publication("p", checktest.Members{checktest.Orders: {Columns: ir.Names{"id", "region"}}})
	checktest.WantFindings(t, NoLongerWithheld(checker, WithholdingChange{Live: whole, Desired: whole}), check.WithheldColumnUnmatched)
	checktest.WantFindings(t, NoLongerWithheld(checker, WithholdingChange{Desired: listed}), check.WithheldColumnUnmatched)
	checktest.WantFindings(t, NoLongerWithheld(checker, WithholdingChange{Live: listed, Desired: whole}), check.WithheldColumnUnmatched,
		`tables: "orders.notes" in never_publish matches no column, and public.orders would send the column note`)
}

func TestWhatAnEntryThatMatchesElsewhereMisses(t *testing.T) {
	table := func(schema, name ir.Name, columns ...ir.Name) *ir.Table {
		made := checktest.KeyedTable(ir.TableName{Schema: schema, Name: name}, checktest.DefaultIdentity)
		made.Columns = []ir.Column{{Name: "id"}}
		for _, column := range columns {
			made.Columns = append(made.Columns, ir.Column{Name: column})
		}
		return made
	}
	unpublished := table("hr", "people", "ssn", "tax_id", "password", "card", "_id", "pin", "iban")
	published := table("HR", "People", "SSN", "TaxId", "Password", "card", "pins")
	facts, sending := &ir.Facts{Tables: checktest.TablesOf(unpublished, published)}, checktest.Publication("p", checktest.Members{published.Name: {}})
	for entry, missed := range map[string]bool{
		"*.*.ssn": true, "*.*.tax_id": true, "*.*.pass*": true, "hr.*.card": true, "*.people.card": true, "hr.people.card": true,

		"*.*.card": false, "*.*._id": false, "*.*.pin": false, "*.*.iban": false,
	} {
		checker := check.NewChecker(check.Policy{NeverPublish: columnPatterns(t, entry)}, facts)
		checktest.WantEqual(t, len(NoLongerWithheld(checker, WithholdingChange{Desired: sending})) > 0, missed)
		checktest.WantEqual(t, len(NoLongerWithheld(check.NewChecker(check.Policy{}, facts), WithholdingChange{Desired: sending, Excluded: checker.NeverPublish})) > 0, missed)
		checktest.WantEqual(t, len(SentNearMisses(checker, sending, sending)) > 0, missed)
		checktest.WantFindings(t, SentNearMisses(checker, nil, sending), check.WithheldColumnUnmatched)
		checktest.WantFindings(t, NoLongerWithheld(checker, WithholdingChange{Live: sending, Desired: sending}), check.WithheldColumnUnmatched)
	}
}

func TestNearMissesFoldAColumnOnceForAllEntries(t *testing.T) {
	table := checktest.KeyedTable(checktest.Orders, checktest.DefaultIdentity)
	table.Columns = nil
	for i := range 100 {
		table.Columns = append(table.Columns, ir.Column{Name: ir.Name(fmt.Sprint("plain_", i))})
	}
	var entries []ir.Pattern
	for i := range 100 {
		entries = append(entries, columnPatterns(t, fmt.Sprint("orders.secret_", i)).All()...)
	}
	table.Columns[0].Name = "Secret7"
	tables, set := checktest.TablesOf(table), ir.NewPatterns(entries...)
	checktest.WantEqual(t, len(set.NearMisses(tables, table)), 1)
	checktest.WantEqual(t, testing.AllocsPerRun(1, func() { set.NearMisses(tables, table) }) < 1000, true)
}

func TestWhatARenamedTableMayLose(t *testing.T) {
	table := checktest.KeyedTable(checktest.Orders, checktest.DefaultIdentity)
	checker := check.NewChecker(check.Policy{}, &ir.Facts{Tables: checktest.TablesOf(table)})
	both := ir.Member{Filter: "(id > 0)", Columns: ir.Names{"id", "region"}}
	released := func(former ir.TableName, desired checktest.Members) []check.Finding {
		record := ir.NewWithheldColumns(checker.Tables(), table, both.Columns)
		record.RestrictedAs = former
		return NoLongerWithheld(checker, WithholdingChange{Live: checktest.Publication("p", checktest.Members{checktest.Orders: both}), Desired: checktest.Publication("p", desired), Recorded: []ir.WithheldColumns{record}})
	}
	checktest.WantFindings(t, released(checktest.Items, checktest.Members{checktest.Orders: {}}), check.RestrictedTableRenamed,
		"row_filters: public.orders was "+checktest.Items.String()+", and would send the rows outside its row filter, (id > 0)",
		"column_lists: public.orders was "+checktest.Items.String()+", and would send the column note, which its column list withholds")
	checktest.WantFindings(t, released(checktest.Orders, checktest.Members{checktest.Orders: {}}), check.RestrictedTableRenamed)
	checktest.WantFindings(t, released(checktest.Items, checktest.Members{}), check.RestrictedTableRenamed)
	checktest.WantFindings(t, released(checktest.Items, checktest.Members{checktest.Orders: {Filter: "(id > 7)", Columns: ir.Names{"id", "note"}}}), check.RestrictedTableRenamed)
}

func TestDetachedPartitionOfAnotherResourcesRoot(t *testing.T) {
	root, leaf := checktest.KeyedTable(checktest.Events, checktest.DefaultIdentity), checktest.KeyedTable(checktest.EventsLeaf, checktest.DefaultIdentity)
	root.Kind, root.OID, leaf.OID = ir.KindPartitioned, 1, 2
	filtered := ir.Member{Filter: "(id > 0)"}
	detached := func(own ir.Member, selected bool) []check.Finding {
		return Detached(check.NewChecker(check.Policy{}, &ir.Facts{Tables: checktest.TablesOf(root, leaf)}), WithholdingChange{
			Desired: checktest.Publication("p", checktest.Members{checktest.Events: filtered, checktest.EventsLeaf: own}), Selected: selected,
			Recorded: []ir.WithheldColumns{{Table: checktest.Events, OID: root.OID, Partitions: []uint32{leaf.OID}}},
		})
	}
	checktest.WantFindings(t, detached(ir.Member{}, true), check.ChildrenNotRestricted,
		"row_filters: "+checktest.EventsLeaf.String()+" was a partition of public.events, and would go out without its row filter")
	checktest.WantFindings(t, detached(filtered, true), check.ChildrenNotRestricted)
	checktest.WantFindings(t, detached(ir.Member{}, false), check.ChildrenNotRestricted)
}

func TestWhichSlotsAnOverlapCountsFor(t *testing.T) {
	live, desired := checktest.Publication("p", checktest.Members{}), checktest.Publication("p", checktest.Members{})
	desired.Schemas = ir.Names{checktest.Orders.Schema}
	refused := func(streams ...ir.Name) bool {
		facts := &ir.Facts{
			Tables: checktest.TablesOf(checktest.KeyedTable(checktest.Orders, checktest.DefaultIdentity)), Consumers: ir.Loaded([]ir.Consumer{{Slot: "s", Streams: streams}}),
			Others: ir.Loaded([]*ir.Publication{checktest.Publication("filtered", checktest.Members{checktest.Orders: {Filter: "(id > 0)"}})}),
		}
		return len(consumerOverlaps(check.NewChecker(check.Policy{}, facts), live, desired)) > 0
	}
	checktest.WantEqual(t, refused("filtered", "p"), true)
	checktest.WantEqual(t, refused("p"), false)
	checktest.WantEqual(t, refused(), false)
}
