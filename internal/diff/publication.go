package diff

import (
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// Publication returns the steps from live to desired, either of which may be nil. They belong in one transaction:
// a table that is dropped and added again in two loses the rows written in between.
func Publication(live, desired *ir.Publication) []Step {
	switch {
	case live == nil && desired == nil:
		return nil
	case desired == nil:
		return []Step{DropPublication{Publication: live.Name}}
	case live == nil:
		steps := []Step{CreatePublication{Publication: desired}}
		return append(steps, label(KindPublication, desired.Name, labels{}, labels{desired.Owner, desired.Comment})...)
	case live.AllTables != desired.AllTables, live.AllSequences && !desired.AllSequences && !desired.AllTables:
		owner := desired.Owner
		if owner == "" {
			owner = live.Owner
		}
		steps := []Step{ReplacePublication{Old: live.Name, New: desired}}
		return append(steps, label(KindPublication, desired.Name, labels{}, labels{owner, desired.Comment})...)
	}

	name := desired.Name
	var steps []Step
	if live.Name != name {
		steps = append(steps, RenamePublication{From: live.Name, To: name})
	}
	beforeMembers, afterMembers := options(live, desired)
	steps = slices.Concat(steps, beforeMembers, members(live, desired), allObjects(live, desired), afterMembers)
	return append(steps, label(KindPublication, name, labels{live.Owner, live.Comment}, labels{desired.Owner, desired.Comment})...)
}

// options returns the steps that set options. publish_via_partition_root is turned on before the members change and off
// after, since a partitioned table may have a row filter or a column list only while it is on.
func options(live, desired *ir.Publication) (beforeMembers, afterMembers []Step) {
	had, wanted := live.Options(), desired.Options()
	for _, option := range ir.PublicationOptions() {
		step := SetPublicationOption{Publication: desired.Name, Option: option, Value: wanted[option]}
		switch {
		case had[option] == step.Value:
		case option == ir.PublishViaRoot && step.Value == ir.On:
			beforeMembers = append(beforeMembers, step)
		default:
			afterMembers = append(afterMembers, step)
		}
	}
	return beforeMembers, afterMembers
}

// members returns the steps that change the tables and schemas. It removes before it adds, because the server refuses a
// publication that has both a schema and a column list, even between two statements.
func members(live, desired *ir.Publication) []Step {
	name := desired.Name
	var drop []ir.TableName
	for _, table := range ir.SortedTables(live.Tables) {
		if member, kept := desired.Tables[table]; !kept || !member.Equal(live.Tables[table]) {
			drop = append(drop, table)
		}
	}
	var add []Listing
	for _, listing := range Listings(desired) {
		if member, had := live.Tables[listing.Table]; !had || !member.Equal(listing.Member) {
			add = append(add, listing)
		}
	}

	var steps []Step
	dropSchemas := live.Schemas.Without(desired.Schemas)
	if len(dropSchemas) > 0 {
		steps = append(steps, DropSchemas{Publication: name, Schemas: dropSchemas})
	}
	// SET TABLE compares old and new listings pairwise, which takes seconds once thousands of tables are in both.
	nothingKept := len(drop) == len(live.Tables) && len(dropSchemas) == len(live.Schemas) && !slices.ContainsFunc(drop, desired.Lists)
	if nothingKept && len(drop) > 0 && len(add) > 0 {
		steps = append(steps, SetTables{Publication: name, Tables: add})
	} else {
		if len(drop) > 0 {
			steps = append(steps, DropTables{Publication: name, Tables: drop})
		}
		if len(add) > 0 {
			steps = append(steps, AddTables{Publication: name, Tables: add})
		}
	}
	if addSchemas := desired.Schemas.Without(live.Schemas); len(addSchemas) > 0 {
		steps = append(steps, AddSchemas{Publication: name, Schemas: addSchemas})
	}
	return steps
}

// allObjects returns the step that changes ALL SEQUENCES or the EXCEPT list. It must follow the steps of members, since
// only a publication that lists nothing can be for all sequences.
func allObjects(live, desired *ir.Publication) []Step {
	if live.AllSequences == desired.AllSequences && maps.Equal(live.Except, desired.Except) {
		return nil
	}
	locked := map[ir.TableName]bool{}
	maps.Copy(locked, live.Except)
	maps.Copy(locked, desired.Except)
	return []Step{SetAllObjects{Publication: desired, Locked: ir.SortedTables(locked)}}
}

// Listings returns a publication's tables in order.
func Listings(publication *ir.Publication) []Listing {
	listings := make([]Listing, 0, len(publication.Tables))
	for _, table := range ir.SortedTables(publication.Tables) {
		listings = append(listings, Listing{table, publication.Tables[table]})
	}
	return listings
}

// WrittenListings returns the listings that the steps send to the server.
func WrittenListings(steps []Step) []Listing {
	var written []Listing
	for _, step := range steps {
		switch step := step.(type) {
		case CreatePublication:
			written = append(written, Listings(step.Publication)...)
		case ReplacePublication:
			written = append(written, Listings(step.New)...)
		case AddTables:
			written = append(written, step.Tables...)
		case SetTables:
			written = append(written, step.Tables...)
		}
	}
	return written
}

type labels struct {
	owner   ir.Name
	comment string
}

// label changes the owner last, since the role may then no longer alter the object.
func label(kind ObjectKind, name ir.Name, live, desired labels) []Step {
	var steps []Step
	if live.comment != desired.comment {
		steps = append(steps, SetComment{Kind: kind, Name: name, Comment: desired.comment})
	}
	if desired.owner != "" && live.owner != desired.owner {
		steps = append(steps, SetOwner{Kind: kind, Name: name, Owner: desired.owner})
	}
	return steps
}

// Remaining returns the steps that are still needed to turn result, which may be nil, into target. A row filter in written
// counts as right if its table has any filter, since the server prints a filter in its own spelling.
func Remaining(result, target *ir.Publication, written []Listing) []Step {
	expected := *target
	expected.Tables = maps.Clone(target.Tables)
	for _, listing := range written {
		if result != nil && listing.Member.Filter != "" && result.Tables[listing.Table].Filter != "" {
			listing.Member.Filter = result.Tables[listing.Table].Filter
			expected.Tables[listing.Table] = listing.Member
		}
	}
	return Publication(result, &expected)
}
