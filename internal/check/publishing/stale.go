package publishing

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

func compareExceptions(s *check.StaleChanges, prior, live, desired *ir.Publication) {
	for _, table := range ir.SortedTables(live.Except) {
		if !prior.Except[table] && !desired.Except[table] {
			s.AddTable(check.AtExceptTables, table, "has been excepted")
		}
	}
	for _, table := range ir.SortedTables(desired.Except) {
		if prior.Except[table] && !live.Except[table] {
			s.AddTable(check.AtExceptTables, table, "is no longer excepted")
		}
	}
}

// StalePublication finds the changes since Terraform read a publication that the apply would undo. Filters that mean the same
// must have the same text.
func StalePublication(prior, live, desired *ir.Publication) []check.Finding {
	var stale check.StaleChanges
	if live.AllTables && !prior.AllTables && !desired.AllTables {
		stale.Add(check.AtAllTables, "it is now for all tables")
	}
	for _, table := range ir.SortedTables(live.Tables) {
		if !prior.Lists(table) && !desired.Lists(table) {
			stale.AddTable(check.AtTables, table, "has been added to the publication")
		}
	}
	for _, table := range ir.SortedTables(desired.Tables) {
		was, wanted := prior.Tables[table], desired.Tables[table]
		is, listed := live.Tables[table]
		if !listed && prior.Lists(table) {
			stale.AddTable(check.AtTables, table, "has been taken out of the publication")
		}
		if listed && check.ApplyWouldUndo(was.Filter, is.Filter, wanted.Filter) {
			stale.AddTable(check.AtRowFilters, table, "now has "+describeFilter(is.Filter))
		}
		if listed && !slices.Equal(is.Columns, was.Columns) && !slices.Equal(is.Columns, wanted.Columns) {
			stale.AddTable(check.AtColumnLists, table, "now sends "+columnsOf(ir.Route{Member: is}))
		}
	}
	if prior.AllTables && !live.AllTables && desired.AllTables {
		stale.Add(check.AtAllTables, "it is no longer for all tables")
	}
	compareExceptions(&stale, prior, live, desired)
	stale.Compare(check.AtAllSequences, strconv.FormatBool(prior.AllSequences), strconv.FormatBool(live.AllSequences), strconv.FormatBool(desired.AllSequences))
	stale.CompareSets(check.AtSchemas, prior.Schemas, live.Schemas, desired.Schemas)
	stale.CompareOptions(prior.Options(), live.Options(), desired.Options())
	stale.Compare(check.AtComment, prior.Comment, live.Comment, desired.Comment)
	stale.CompareOwner(prior.Owner, live.Owner, desired.Owner)
	return stale
}

// StalePublicationDrop finds the changes since Terraform read a publication that a drop would undo: any change but a removal.
// What replaces the publication, if anything, is not known.
func StalePublicationDrop(prior, live *ir.Publication) []check.Finding {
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

// StaleIdentities finds the changes of identity since Terraform read the tables that the apply would undo. A table that is
// missing from prior is taken to have had the default identity, as a new partition has.
func StaleIdentities(prior ir.Identities, live *ir.Tables, desired ir.Identities) []check.Finding {
	var stale check.StaleChanges
	for _, table := range ir.SortedTables(desired) {
		was, is := cmp.Or(prior[table], ir.Identity{Mode: ir.IdentityDefault}), live.Get(table).Identity
		// Dropping or renaming an index is not a choice of another identity.
		sameMode := is.Dangling() || is.Mode == ir.IdentityIndex && was.Mode == ir.IdentityIndex && !hasIndex(live.Get(table), was.Index)
		if check.ApplyWouldUndo(was, is, desired[table]) && !sameMode {
			stale.AddTable(check.AtMode, table, strings.TrimSpace(fmt.Sprintf("now has the identity %s %s", is.Mode, is.Index)))
		}
	}
	return stale
}

func hasIndex(table *ir.Table, name ir.Name) bool {
	_, exists := table.Index(name)
	return exists || name == ""
}
