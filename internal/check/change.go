package check

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Lifecycle is a change after which, for a moment or for good, no publication has a name that consumers know.
type Lifecycle struct {
	Old ir.Name
	// New is set for a rename in place.
	New ir.Name
	// Replaced is set when Terraform drops it and then creates another; Swap, when that is for all_tables alone; Moved,
	// when the other is in another database.
	Replaced, Swap, Moved bool
	// Tainted is set when that is the reason for the replacement.
	Tainted bool
	// OtherTables are those that other resources have put in the publication.
	OtherTables []ir.TableName
}

// Announce warns of a drop, a replacement or a rename.
func (l Lifecycle) Announce(consumers []ir.Consumer) Finding {
	readers := "no replication slot is known to read it"
	if found := ir.Readers(consumers, l.Old); len(found) > 0 {
		readers = "it may be read by " + slotNames(found)
	}
	finding := Finding{Code: PublicationDropped, Object: l.Old, Problem: fmt.Sprintf("%s goes; %s", l.Old, readers), Remedy: l.remedy()}
	switch {
	case l.Replaced:
		finding.Code, finding.Attribute = PublicationReplaced, l.attribute()
		finding.Problem = fmt.Sprintf("%s is replaced; %s", l.Old, readers)
	case l.New != "":
		finding.Code, finding.Attribute = PublicationRenamed, AtName
		finding.Problem = fmt.Sprintf("%s becomes %s; %s", l.Old, l.New, readers)
	}
	if len(l.OtherTables) > 0 {
		finding.Problem += "; the tables that others have put in it are no longer published: " + SomeTables(l.OtherTables)
	}
	return finding
}

// InUse names each consumer that the change may cut off.
func (l Lifecycle) InUse(consumers []ir.Consumer) []Finding {
	var findings []Finding
	for _, consumer := range ir.Readers(consumers, l.Old) {
		findings = append(findings, Finding{Code: PublicationInUse, Attribute: l.attribute(), Object: l.Old, Problem: describe(consumer), Remedy: l.remedy()})
	}
	return findings
}

func (l Lifecycle) attribute() Attribute {
	switch {
	case l.Swap:
		return AtAllTables
	case l.Moved:
		return AtDatabase
	case l.Replaced || l.New != "":
		return AtName
	}
	return ""
}

func (l Lifecycle) remedy() []Fix {
	switch {
	case l.Tainted:
		return advise("The resource is tainted. To keep the publication, run terraform untaint.")
	case l.Swap:
		return []Fix{{"To swap between all tables and a selection in one transaction, which loses no row, add:", "swap_in_place = true"}}
	case l.Replaced || l.New != "":
		return advise("To keep consumers going, create the new publication beside the old one, move them to it once they have caught up, and then remove the old one.")
	}
	return advise("Remove its subscriptions and connectors, and their slots, first. To stop managing it and keep it, use a removed block or terraform state rm.")
}

// describe says who holds a slot and what is known of what it reads.
func describe(consumer ir.Consumer) string {
	var who []string
	if consumer.Application != "" {
		who = append(who, fmt.Sprintf("application %q", consumer.Application))
	}
	if consumer.Address != "" {
		who = append(who, "from "+consumer.Address)
	}
	slot := "slot " + string(consumer.Slot)
	if len(who) > 0 {
		slot += " (" + strings.Join(who, " ") + ")"
	}
	switch {
	case consumer.IsSeenStreaming():
		return slot + " is streaming " + consumer.Streams.String()
	case consumer.Active:
		return slot + " is active and may read it; seeing what it streams takes pg_read_all_stats"
	}
	return slot + " is idle and may read it when its consumer comes back"
}

func slotNames(consumers []ir.Consumer) string {
	var names []ir.Name
	for _, consumer := range consumers[:min(len(consumers), mostListed)] {
		names = append(names, consumer.Slot)
	}
	switch more := len(consumers) - len(names); {
	case more > 0:
		return fmt.Sprintf("slots %s and %d more", ir.Names(names), more)
	case len(names) > 1:
		return "slots " + ir.Names(names).String()
	}
	return "slot " + ir.Names(names).String()
}

// Change checks what the steps from live, which may be nil, to desired need and do.
func (c Checker) Change(live, desired *ir.Publication, steps []diff.Step) []Finding {
	if len(steps) == 0 {
		return nil
	}
	findings := c.PublicationPrivileges(live, desired, steps)
	if len(c.Consumers()) == 0 {
		return findings
	}
	before := map[ir.TableName]ir.Route{}
	if live != nil {
		before = byPublishedName(live, c.Tables())
	}
	after := byPublishedName(desired, c.Tables())
	findings = slices.Concat(findings, c.conflicts(live, desired, before, after), c.consumerOverlaps(live, desired))

	if live == nil {
		return findings
	}
	if readers := ir.Readers(c.Consumers(), live.Name); len(readers) > 0 {
		findings = slices.Concat(findings, c.rerouted(live, desired, readers), sequenceChange(live, desired, readers))
		remedy := Fix{
			Text: fmt.Sprintf("Create them on each subscriber first (%s may read this publication). "+
				"After the apply, change refresh_triggers on its postgresql_subscription, or run there:", slotNames(readers)),
			Code: sqlgen.RefreshSubscription,
		}
		elsewhere := c.gotElsewhere(desired, readers)
		for _, name := range ir.SortedTables(after) {
			if _, had := before[name]; !had && !elsewhere[name] {
				findings = append(findings, c.About(SubscriberRefreshNeeded, c.absence(ir.Flow{Publication: desired, Route: after[name]}, live), name, "is added", remedy))
			}
		}
	}
	return findings
}

// gotElsewhere finds the published tables that every reader is seen to get through another publication already.
func (c Checker) gotElsewhere(p *ir.Publication, readers []ir.Consumer) map[ir.TableName]bool {
	others, got := c.otherFlows(), map[ir.TableName]bool{}
	for _, route := range p.Routes(c.Tables()) {
		got[route.As.Name] = allStreamOneOf(readers, others.sendingAs(route))
	}
	return got
}

// rerouted finds the partitions whose changes would go out under another name, which cuts them off as a rename does.
func (c Checker) rerouted(live, desired *ir.Publication, readers []ir.Consumer) []Finding {
	was := map[*ir.Table]*ir.Table{}
	for _, route := range live.Routes(c.Tables()) {
		was[route.Table] = route.As
	}
	var findings []Finding
	for _, route := range desired.Routes(c.Tables()) {
		if old := was[route.Table]; old != nil && old != route.As {
			findings = append(findings, Finding{
				Code: PublicationInUse, Attribute: AtTables, Object: live.Name,
				Consequence: "A subscriber silently skips changes that come under a name that it is not subscribed to, and a refresh does not bring them back:",
				Problem:     fmt.Sprintf("changes to %s would go out as %s instead of %s, and %s may read them", route.Table.Name, route.As.Name, old.Name, slotNames(readers)),
				Remedy:      advise("Stop writes to the table until each subscriber has caught up and then, after the apply, has been refreshed with copy_data = false."),
			})
			if live.ViaRoot != desired.ViaRoot {
				findings[len(findings)-1].Attribute = AtViaRoot
			}
		}
	}
	return findings
}

// byPublishedName keys a publication's routes by the name that consumers see.
func byPublishedName(p *ir.Publication, tables *ir.Tables) map[ir.TableName]ir.Route {
	routes := map[ir.TableName]ir.Route{}
	for _, route := range p.Published(tables) {
		routes[route.As.Name] = route
	}
	return routes
}

// conflicts compares the columns that are really sent: a list of every column is the same as no list.
func (c Checker) conflicts(live, desired *ir.Publication, before, after map[ir.TableName]ir.Route) []Finding {
	var findings []Finding
	seen := map[string]bool{}
	for _, other := range slices.Concat(c.Others(), c.Planned()) {
		readers := ir.Readers(c.Consumers(), desired.Name, other.Name)
		if len(readers) == 0 {
			continue
		}
		theirs := byPublishedName(other, c.Tables())
		for _, name := range ir.SortedTables(theirs) {
			route, published := after[name]
			if !published {
				continue
			}
			sent, theySend := desired.SentColumns(route), other.SentColumns(theirs[name])
			if old, had := before[name]; slices.Equal(sent, theySend) || had && slices.Equal(sent, live.SentColumns(old)) {
				continue
			}
			finding := c.About(ColumnListConflict, AtColumnLists, name,
				fmt.Sprintf("would send %s here but %s in publication %q, and %s may read both", columnsOf(route), columnsOf(theirs[name]), other.Name, slotNames(readers)),
				Fix{Text: "Send the same columns in both, or take the table out of one of them first."})
			if !seen[finding.Problem] {
				seen[finding.Problem] = true
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func columnsOf(route ir.Route) string {
	if len(route.Member.Columns) == 0 {
		return "its default columns"
	}
	return "(" + route.Member.Columns.String() + ")"
}
