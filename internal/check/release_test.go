package check

import (
	"fmt"
	"testing"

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
	people := keyedTable(ir.TableName{Schema: "hr", Name: "people"}, defaultIdentity)
	people.Columns = []ir.Column{{Name: "id"}, {Name: "ssn"}, {Name: "tax_id"}, {Name: "password"}, {Name: "phone1"}, {Name: "iban_old"}}
	release := Release{Desired: publishing("p", members{people.Name: {}})}
	for entry, refused := range map[string]bool{
		"people.ssn": true, "staff.people.ssn": true, "HR.people.ssn": true, "hr.People.ssn": true, `hr.people."ssn "`: true, `"hr.people".ssn`: true,
		"hr.people.sns": true, "hr.people.ssm": true, "hr.peoples.ssn": true, "hr.people.TaxId": true, "hr.people.iban": true, "hr.people": true,
		"*.ssn": true, "*.*.SSN": true, "*.*.PASS*": true, "*.*.pasword": true, "Hr.*.ssn": true, "people.snn": true,

		"hr.people.ssn": false, "hr.people.salary": false, "hr.people.phone2": false, "hr.people.secret*": false,
		"*.*.lsn": false, "*.*.sn": false, "billing.*.ssn": false, "billing.cards.ssn": false, "hr.cards.ssn": false,
	} {
		checker := NewChecker(Policy{NeverPublish: columnPatterns(t, entry)}, &ir.Facts{Tables: tablesOf(people)})
		if findings := checker.Released(release); len(findings) > 0 != refused {
			t.Errorf("%s: want a refusal to be %t, got %v", entry, refused, findings)
		}
	}
}

func TestUnmatchedEntryIsQuietOnWhatGoesOutAlready(t *testing.T) {
	checker := NewChecker(Policy{NeverPublish: columnPatterns(t, "orders.notes")}, &ir.Facts{Tables: tablesOf(keyedTable(orders, defaultIdentity))})
	whole, listed := publishing("p", members{orders: {}}), publishing("p", members{orders: {Columns: ir.Names{"id", "region"}}})
	wantFindings(t, checker.Released(Release{Live: whole, Desired: whole}), WithheldColumnUnmatched)
	wantFindings(t, checker.Released(Release{Desired: listed}), WithheldColumnUnmatched)
	wantFindings(t, checker.Released(Release{Live: listed, Desired: whole}), WithheldColumnUnmatched,
		`tables: "orders.notes" in never_publish matches no column, and public.orders would send the column note`)
}

func TestPartitionUnderAFilteredRootOverlapsOnlyBefore16(t *testing.T) {
	root, leaf := keyedTable(events, defaultIdentity), keyedTable(eventsLeaf, defaultIdentity)
	root.Kind, leaf.Parent = ir.KindPartitioned, events
	filtered := publishing("filtered", members{events: {Filter: "(id > 0)"}})
	filtered.ViaRoot = true
	sent := ir.NewSent([]*ir.Publication{filtered, publishing("leaf", members{eventsLeaf: {}})}, tablesOf(root, leaf))
	link := ir.Link{Subscriber: ir.Server{Major: 16}, Publisher: &ir.Publisher{Sent: sent, Server: ir.Server{Major: 18}}}
	wantFindings(t, LinkOverlaps(link, nil), PublicationsOverlap)
	link.Subscriber.Major = 15
	wantFindings(t, LinkOverlaps(link, nil), PublicationsOverlap,
		`publications: public.events would send through publication "leaf" the rows outside its row filter, which publication "filtered" withholds`)
}

func TestWhatAnEntryThatMatchesElsewhereMisses(t *testing.T) {
	table := func(schema, name ir.Name, columns ...ir.Name) *ir.Table {
		made := keyedTable(ir.TableName{Schema: schema, Name: name}, defaultIdentity)
		made.Columns = []ir.Column{{Name: "id"}}
		for _, column := range columns {
			made.Columns = append(made.Columns, ir.Column{Name: column})
		}
		return made
	}
	unpublished := table("hr", "people", "ssn", "tax_id", "password", "card", "_id", "pin", "iban")
	published := table("HR", "People", "SSN", "TaxId", "Password", "card", "pins")
	facts, sending := &ir.Facts{Tables: tablesOf(unpublished, published)}, publishing("p", members{published.Name: {}})
	for entry, missed := range map[string]bool{
		"*.*.ssn": true, "*.*.tax_id": true, "*.*.pass*": true, "hr.*.card": true, "*.people.card": true, "hr.people.card": true,

		"*.*.card": false, "*.*._id": false, "*.*.pin": false, "*.*.iban": false,
	} {
		checker := NewChecker(Policy{NeverPublish: columnPatterns(t, entry)}, facts)
		wantEqual(t, len(checker.Released(Release{Desired: sending})) > 0, missed)
		wantEqual(t, len(NewChecker(Policy{}, facts).Released(Release{Desired: sending, Excluded: checker.NeverPublish})) > 0, missed)
		wantEqual(t, len(checker.SentNearMisses(sending, sending)) > 0, missed)
		wantFindings(t, checker.SentNearMisses(nil, sending), WithheldColumnUnmatched)
		wantFindings(t, checker.Released(Release{Live: sending, Desired: sending}), WithheldColumnUnmatched)
	}
}

func TestNearMissesFoldAColumnOnceForAllEntries(t *testing.T) {
	table := keyedTable(orders, defaultIdentity)
	table.Columns = nil
	for i := range 100 {
		table.Columns = append(table.Columns, ir.Column{Name: ir.Name(fmt.Sprint("plain_", i))})
	}
	var entries []ir.Pattern
	for i := range 100 {
		entries = append(entries, columnPatterns(t, fmt.Sprint("orders.secret_", i)).All()...)
	}
	table.Columns[0].Name = "Secret7"
	tables, set := tablesOf(table), ir.NewPatterns(entries...)
	wantEqual(t, len(set.NearMisses(tables, table)), 1)
	wantEqual(t, testing.AllocsPerRun(1, func() { set.NearMisses(tables, table) }) < 1000, true)
}

func TestWhatARenamedTableMayLose(t *testing.T) {
	table := keyedTable(orders, defaultIdentity)
	checker := NewChecker(Policy{}, &ir.Facts{Tables: tablesOf(table)})
	both := ir.Member{Filter: "(id > 0)", Columns: ir.Names{"id", "region"}}
	released := func(former ir.TableName, desired members) []Finding {
		record := ir.NewWithheldColumns(checker.Tables(), table, both.Columns)
		record.RestrictedAs = former
		return checker.Released(Release{Live: publishing("p", members{orders: both}), Desired: publishing("p", desired), Recorded: []ir.WithheldColumns{record}})
	}
	wantFindings(t, released(items, members{orders: {}}), RestrictedTableRenamed,
		"row_filters: public.orders was "+items.String()+", and would send the rows outside its row filter, (id > 0)",
		"column_lists: public.orders was "+items.String()+", and would send the column note, which its column list withholds")
	wantFindings(t, released(orders, members{orders: {}}), RestrictedTableRenamed)
	wantFindings(t, released(items, members{}), RestrictedTableRenamed)
	wantFindings(t, released(items, members{orders: {Filter: "(id > 7)", Columns: ir.Names{"id", "note"}}}), RestrictedTableRenamed)
}

func TestOverlapsOfASubscriptionThatIsEnabled(t *testing.T) {
	filtered, whole := publishing("filtered", members{orders: {Filter: "(id > 0)"}}), publishing("whole", members{orders: {}})
	link := ir.Link{Publisher: &ir.Publisher{Sent: ir.NewSent([]*ir.Publication{filtered, whole}, tablesOf(keyedTable(orders, defaultIdentity)))}}
	both := ir.Names{"filtered", "whole"}
	wantFindings(t, ResumedOverlaps(link, both, nil), PublicationsOverlap,
		`publications: public.orders would send through publication "whole" the rows outside its row filter, which publication "filtered" withholds`)
	wantFindings(t, ResumedOverlaps(link, both, OverlappedTables(link)), PublicationsOverlap)
}

func TestDetachedPartitionOfAnotherResourcesRoot(t *testing.T) {
	root, leaf := keyedTable(events, defaultIdentity), keyedTable(eventsLeaf, defaultIdentity)
	root.Kind, root.OID, leaf.OID = ir.KindPartitioned, 1, 2
	filtered := ir.Member{Filter: "(id > 0)"}
	detached := func(own ir.Member, selected bool) []Finding {
		return NewChecker(Policy{}, &ir.Facts{Tables: tablesOf(root, leaf)}).Detached(Release{
			Desired: publishing("p", members{events: filtered, eventsLeaf: own}), Selected: selected,
			Recorded: []ir.WithheldColumns{{Table: events, OID: root.OID, Partitions: []uint32{leaf.OID}}},
		})
	}
	wantFindings(t, detached(ir.Member{}, true), ChildrenNotRestricted,
		"row_filters: "+eventsLeaf.String()+" was a partition of public.events, and would go out without its row filter")
	wantFindings(t, detached(filtered, true), ChildrenNotRestricted)
	wantFindings(t, detached(ir.Member{}, false), ChildrenNotRestricted)
}

func TestWhichSlotsAnOverlapCountsFor(t *testing.T) {
	live, desired := publishing("p", members{}), publishing("p", members{})
	desired.Schemas = ir.Names{orders.Schema}
	refused := func(streams ...ir.Name) bool {
		facts := &ir.Facts{
			Tables: tablesOf(keyedTable(orders, defaultIdentity)), Consumers: ir.Loaded([]ir.Consumer{{Slot: "s", Streams: streams}}),
			Others: ir.Loaded([]*ir.Publication{publishing("filtered", members{orders: {Filter: "(id > 0)"}})}),
		}
		return len(NewChecker(Policy{}, facts).consumerOverlaps(live, desired)) > 0
	}
	wantEqual(t, refused("filtered", "p"), true)
	wantEqual(t, refused("p"), false)
	wantEqual(t, refused(), false)
}
