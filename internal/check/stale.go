package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// staleChanges collects what has happened to an object since Terraform read it, and would be undone. Throughout, prior
// is the object as Terraform read it, live as the server has it, and desired as the apply would leave it.
type staleChanges []Finding

var planAgain = Fix{Text: "Plan again, without -refresh=false, and review what that shows. To keep a change, put it in the configuration. " +
	"If the plan cannot read the server, because the provider's settings are not known until apply, run terraform apply -refresh-only first."}

func (s *staleChanges) add(attribute Attribute, problem string) {
	*s = append(*s, Finding{Code: StalePlan, Attribute: attribute, Problem: problem, Remedy: []Fix{planAgain}})
}

func (s *staleChanges) addTable(attribute Attribute, table ir.TableName, problem string) {
	*s = append(*s, AboutTable(StalePlan, attribute, table, problem, planAgain))
}

func (s *staleChanges) compare(attribute Attribute, prior, live, desired string) {
	if undone(prior, live, desired) {
		s.add(attribute, fmt.Sprintf("%s has changed from %q to %q", attribute, ir.Abridge(prior), ir.Abridge(live)))
	}
}

// compareOwner allows for an owner that the configuration leaves alone.
func (s *staleChanges) compareOwner(prior, live, desired ir.Name) {
	s.compare(AtOwner, string(cmp.Or(prior, live)), string(live), string(cmp.Or(desired, live)))
}

func (s *staleChanges) compareSets(attribute Attribute, prior, live, desired ir.Names) {
	for _, name := range live.Without(prior).Without(desired) {
		s.add(attribute, fmt.Sprintf("%s has been added to %s", name, attribute))
	}
	for _, name := range prior.Without(live) {
		if desired.Has(name) {
			s.add(attribute, fmt.Sprintf("%s has been removed from %s", name, attribute))
		}
	}
}

func (s *staleChanges) compareExceptions(prior, live, desired *ir.Publication) {
	for _, table := range ir.SortedTables(live.Except) {
		if !prior.Except[table] && !desired.Except[table] {
			s.addTable(AtExceptTables, table, "has been excepted")
		}
	}
	for _, table := range ir.SortedTables(desired.Except) {
		if prior.Except[table] && !live.Except[table] {
			s.addTable(AtExceptTables, table, "is no longer excepted")
		}
	}
}

func (s *staleChanges) compareOptions(prior, live, desired map[ir.Option]ir.Setting) {
	for _, option := range ir.SortedOptions(desired) {
		if was, known := prior[option]; known {
			is := cmp.Or(live[option], option.Implied())
			s.compare(Attribute(option), string(was), string(is), string(desired[option]))
		}
	}
}

func undone[T comparable](prior, live, desired T) bool { return live != prior && live != desired }

// Vanished is for a change to an object that has gone since Terraform read it.
func Vanished() []Finding {
	var stale staleChanges
	stale.add("", "it has been dropped or renamed")
	return stale
}

// VanishedForGood is Vanished for an object that no change can bring back, as its position is lost.
func VanishedForGood() []Finding {
	return WithVerdict(RefusesApplyUnwaivable, Vanished())
}

// StalePublication needs filters that mean the same to have the same text.
func StalePublication(prior, live, desired *ir.Publication) []Finding {
	var stale staleChanges
	if live.AllTables && !prior.AllTables && !desired.AllTables {
		stale.add(AtAllTables, "it is now for all tables")
	}
	for _, table := range ir.SortedTables(live.Tables) {
		if !prior.Lists(table) && !desired.Lists(table) {
			stale.addTable(AtTables, table, "has been added to the publication")
		}
	}
	for _, table := range ir.SortedTables(desired.Tables) {
		was, wanted := prior.Tables[table], desired.Tables[table]
		is, listed := live.Tables[table]
		if !listed && prior.Lists(table) {
			stale.addTable(AtTables, table, "has been taken out of the publication")
		}
		if listed && undone(was.Filter, is.Filter, wanted.Filter) {
			stale.addTable(AtRowFilters, table, "now has "+describeFilter(is.Filter))
		}
		if listed && !slices.Equal(is.Columns, was.Columns) && !slices.Equal(is.Columns, wanted.Columns) {
			stale.addTable(AtColumnLists, table, "now sends "+columnsOf(ir.Route{Member: is}))
		}
	}
	if prior.AllTables && !live.AllTables && desired.AllTables {
		stale.add(AtAllTables, "it is no longer for all tables")
	}
	stale.compareExceptions(prior, live, desired)
	stale.compare(AtAllSequences, strconv.FormatBool(prior.AllSequences), strconv.FormatBool(live.AllSequences), strconv.FormatBool(desired.AllSequences))
	stale.compareSets(AtSchemas, prior.Schemas, live.Schemas, desired.Schemas)
	stale.compareOptions(prior.Options(), live.Options(), desired.Options())
	stale.compare(AtComment, prior.Comment, live.Comment, desired.Comment)
	stale.compareOwner(prior.Owner, live.Owner, desired.Owner)
	return stale
}

// StalePublicationDrop is for a drop whose successor, if it has one, is not known. It undoes any change but a removal.
func StalePublicationDrop(prior, live *ir.Publication) []Finding {
	kept := *prior
	kept.Owner, kept.Schemas, kept.Tables = "", prior.Schemas.Among(live.Schemas), map[ir.TableName]ir.Member{}
	// An exception vanishes with its table, and a drop sends nothing that a new one holds back.
	kept.Except = live.Except
	for table, member := range prior.Tables {
		// A list of the same length has most likely followed the rename of a column.
		if is := live.Tables[table]; len(is.Columns) == len(member.Columns) {
			member.Columns = is.Columns
		}
		if live.Lists(table) {
			kept.Tables[table] = member
		}
	}
	return StalePublication(prior, live, &kept)
}

func describeFilter(filter ir.Expression) string {
	if filter == "" {
		return "no row filter"
	}
	return "the row filter " + ir.Abridge(string(filter))
}

// StaleIdentities takes a table that is missing from prior to have had the default identity, as a new partition has.
func StaleIdentities(prior ir.Identities, live *ir.Tables, desired ir.Identities) []Finding {
	var stale staleChanges
	for _, table := range ir.SortedTables(desired) {
		was, is := cmp.Or(prior[table], ir.Identity{Mode: ir.IdentityDefault}), live.Get(table).Identity
		// Dropping or renaming an index is not a choice of another identity.
		sameMode := is.Dangling() || is.Mode == ir.IdentityIndex && was.Mode == ir.IdentityIndex && !hasIndex(live.Get(table), was.Index)
		if undone(was, is, desired[table]) && !sameMode {
			stale.addTable(AtMode, table, strings.TrimSpace(fmt.Sprintf("now has the identity %s %s", is.Mode, is.Index)))
		}
	}
	return stale
}

func hasIndex(table *ir.Table, name ir.Name) bool {
	_, exists := table.Index(name)
	return exists || name == ""
}

// StaleSubscription leaves out what desired leaves alone.
func StaleSubscription(prior, live, desired *ir.Subscription) []Finding {
	var stale staleChanges
	stale.compareSets(AtPublications, prior.Publications, live.Publications, desired.Publications)
	stale.compare(AtEnabled, strconv.FormatBool(prior.Enabled), strconv.FormatBool(live.Enabled), strconv.FormatBool(desired.Enabled))
	stale.compare(AtSlotName, string(prior.Slot), string(live.Slot), string(cmp.Or(desired.Slot, live.Slot)))
	if desired.Server != "" || desired.Connection != nil {
		stale.compare(AtServer, string(prior.Server), string(live.Server), string(desired.Server))
	}
	if leadsElsewhere(live, prior) && leadsElsewhere(live, desired) {
		stale.add("", "conninfo has changed")
	}
	stale.compareOptions(prior.Options, live.Options, desired.Options)
	stale.compare(AtComment, prior.Comment, live.Comment, desired.Comment)
	stale.compareOwner(prior.Owner, live.Owner, desired.Owner)
	return stale
}

// StaleSubscriptionDrop finds what a drop would undo: any change but a removal. Disabling a subscription is a step
// towards its destroy, but a replacement would enable it again.
func StaleSubscriptionDrop(prior, live *ir.Subscription, replaced bool) []Finding {
	kept := *prior
	kept.Owner, kept.Publications = "", prior.Publications.Among(live.Publications)
	if !replaced {
		kept.Enabled = live.Enabled
	}
	if live.Slot == "" {
		kept.Slot = ""
	}
	return StaleSubscription(prior, live, &kept)
}

// leadsElsewhere is false where either connection is not known. It ignores passwords, which the state may lack.
func leadsElsewhere(one, other *ir.Subscription) bool {
	return len(one.Connection) > 0 && len(other.Connection) > 0 && !maps.Equal(one.Connection.Public(), other.Connection.Public())
}

// StaleSlot takes a nil desired for a destroy, which allows for options that the slot's subscription has set.
func StaleSlot(prior, live, desired *ir.Slot) []Finding {
	var stale staleChanges
	if live.Plugin != prior.Plugin {
		stale.add("", fmt.Sprintf("it has been created again, with the plugin %s", live.Plugin))
	}
	if desired != nil {
		stale.compareOptions(prior.Options, live.Options, desired.Options)
	}
	return stale
}
