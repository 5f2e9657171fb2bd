package follow

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// This file chooses the publisher's tables and columns that the subscriber is to have, and finds the subscriber's own for each.

// table is one of the publisher's tables with the subscriber's.
type table struct {
	// name is the publisher's, and local the subscriber's once the steps that are due have run.
	name, local ir.TableName
	// have is nil if the subscriber lacks it.
	want, have *ir.SchemaObject
	// source is nil for a table that is only above or below one that is sent under its own name.
	source *ir.Source
	// withheld holds the columns that a column list keeps back.
	withheld ir.Names
	// isFlat marks a partitioned table that the subscriber has, or gets, without the publisher's partitions.
	isFlat bool
	// parents and children hold those that the subscriber's table has too.
	parents, children []*table
	fate              fate
	note              *tableNote

	columns   []*column
	byName    map[ir.Name]*column
	held      map[ir.Name]*ir.SchemaObject
	leftovers []leftover
	// shapes holds the backlog's shapes of a source that keeps its rows.
	shapes []tracedShape
	// hasWaitingColumns is set on a root while a column has yet to get its last name.
	hasWaitingColumns bool
	// addsLater is set once a new column has to wait, and isRefused once the table has been found to need a recopy.
	addsLater, isRefused bool
	// rules maps the publisher's indexes and constraints to the subscriber's. settled holds those of either side that have their steps.
	rules   map[*ir.SchemaObject]*ir.SchemaObject
	settled map[*ir.SchemaObject]bool
	// entries holds the entry of pending for each rule that the plan creates.
	entries map[*ir.SchemaObject]string
	// looseChildren holds the partitions of a table that is sent through its root, which the subscriber has apart from it.
	looseChildren []*table
	// awaitsDetach is set while the subscriber's table has its columns from a parent that the publisher's has left.
	awaitsDetach bool
	// hasCode and keepsFormer are the answers of hasAnyCode and keepsFormerPartition, once there are any.
	hasCode, keepsFormer *bool
	// remedies holds those that have been offered for code that would gain rights.
	remedies []string
}

// fate is what becomes of the rows of a table that is sent.
type fate int

const (
	// awaitsCopy gets all its rows from a first copy that has not begun.
	awaitsCopy fate = iota
	keepsRows
	recopied
)

// column is one of the publisher's columns that the subscriber is to have.
type column struct {
	table *table
	name  ir.Name
	// have is nil if the subscriber lacks it.
	want, have *ir.SchemaObject
	isSent     bool
	version    uint32
	witnesses  []uint32
	// note is nil unless the column was noted, and was not withheld then.
	note *columnNote
	// holdsOtherValues is set if have has its name from another column of the publisher's, or has not been getting its values.
	holdsOtherValues bool

	// The rest is set on a declared column. localName is its name once the steps that are due have run. addedAs is the same if
	// one of those adds it, and asideName is where one has moved it for another column's sake.
	localName, addedAs, asideName ir.Name
	// These say what else the steps do to it.
	hasFiller, losesDefault, losesNotNull, getsNotNull bool
}

// leftover is a column of the subscriber's that the publisher has dropped, or has begun to withhold.
type leftover struct {
	have   *ir.SchemaObject
	number int32
	note   columnNote
}

func (p *planner) chooseTables() {
	sent := p.link.Publisher.Sent
	var sources []*table
	for _, name := range ir.SortedTables(sent.Sources) {
		want := p.publisher.table(sent.Sources[name].OID)
		// A table of an extension comes with that, and one may have been dropped since the publications were read.
		if want == nil {
			p.supplyExtensionOf(sent.Sources[name])
			continue
		}
		t := p.include(want)
		t.source = sent.Sources[name]
		if t.source.Listed {
			t.withheld = t.source.Columns().Without(sent.Tables[name])
		}
		sources = append(sources, t)
	}
	p.includeAncestors(sources)
	p.pairTables()
	for _, t := range sources {
		p.includePartitions(t)
	}
	p.linkTables()
	for _, t := range p.tables {
		p.chooseColumns(t)
	}
	for _, t := range sources {
		t.fate = p.fateOf(t)
	}
}

func (p *planner) include(want *ir.SchemaObject) *table {
	if p.tableOf[want] == nil {
		name := qualifiedName(want)
		p.tableOf[want] = &table{name: name, local: name, want: want, settled: map[*ir.SchemaObject]bool{}}
		p.tables = append(p.tables, p.tableOf[want])
	}
	return p.tableOf[want]
}

func partitionRoot(table *ir.SchemaObject) *ir.SchemaObject {
	for table.IsPartition() && len(parentsOf(table)) > 0 {
		table = parentsOf(table)[0]
	}
	return table
}

// includeAncestors leaves out a tree whose partitions withhold different columns, or a column of a partition key.
func (p *planner) includeAncestors(sources []*table) {
	withheld, isUneven := map[*ir.SchemaObject]ir.Names{}, map[*ir.SchemaObject]bool{}
	for _, t := range sources {
		root := partitionRoot(t.want)
		first, seen := withheld[root]
		withheld[root] = t.withheld
		isUneven[root] = isUneven[root] || seen && !slices.Equal(first, t.withheld) || withholdsPartitionKey(t.withheld, t.source.Ancestors())
	}
	for _, t := range sources {
		for member := t.want; member.IsPartition() && len(parentsOf(member)) > 0 && !isUneven[partitionRoot(t.want)]; {
			member = parentsOf(member)[0]
			p.include(member).withheld = t.withheld
		}
	}
}

func withholdsPartitionKey(withheld ir.Names, tables []*ir.Shape) bool {
	return slices.ContainsFunc(tables, func(shape *ir.Shape) bool { return slices.ContainsFunc(shape.PartitionKey.Columns, withheld.Has) })
}

// includePartitions includes those of a table that is sent through its root, unless the subscriber has split it in its own way.
func (p *planner) includePartitions(t *table) {
	if !t.want.IsPartitioned() {
		return
	}
	t.isFlat = t.source != nil && withholdsPartitionKey(t.withheld, t.source.Family())
	if t.have != nil {
		t.isFlat = t.isFlat || !p.isSplitAlike(t)
	}
	if t.isFlat {
		return
	}
	for _, want := range p.publisher.below(t.want) {
		if want.ID.Kind != ir.TableKind {
			continue
		}
		partition := &table{name: qualifiedName(want), local: qualifiedName(want), want: want, withheld: t.withheld, settled: map[*ir.SchemaObject]bool{}}
		p.pairTable(partition)
		if partition.have == nil && p.hasOwnPartitionFor(t, want) {
			continue
		}
		if p.isLoose(partition) {
			t.looseChildren = append(t.looseChildren, partition)
			continue
		}
		p.tableOf[want], p.tables = partition, append(p.tables, partition)
		p.includePartitions(partition)
	}
}

// isSplitAlike allows for a column of the partition key that the publisher has renamed.
func (p *planner) isSplitAlike(t *table) bool {
	held := t.have.Definition
	if t.note != nil {
		for _, want := range t.want.PartsOf(ir.ColumnKind) {
			if have := p.notedColumn(t, t.note.Columns[want.Address.Sub]); have != nil && have.Has(ir.FactPartitionKey) {
				held = strings.ReplaceAll(held, have.Spelling, want.Spelling)
			}
		}
	}
	return t.have.IsPartitioned() && p.areAlike(nil, t.want.Definition, held)
}

// hasOwnPartitionFor reports whether partitions that the subscriber has under other names take the rows of one of the publisher's.
func (p *planner) hasOwnPartitionFor(parent *table, partition *ir.SchemaObject) bool {
	held, source := p.subscriber.shapes[parent.local], parent.source
	if held == nil || source == nil {
		return false
	}
	wanted := find(source.Partitions, func(shape *ir.Shape) bool { return shape.OID == partition.Address.OID })
	if wanted == nil {
		return false
	}
	var bounds []ir.Bound
	for _, own := range held.Partitions {
		if own.Bound.Default == wanted.Bound.Default && !p.isFormerPartition(parent, p.subscriber.table(own.OID)) {
			bounds = append(bounds, own.Bound)
		}
	}
	canTell := held.PartitionKey.Ordered || held.PartitionKey.Strategy != ir.ByRange || slices.ContainsFunc(bounds, func(b ir.Bound) bool { return b.Text == wanted.Bound.Text })
	return len(bounds) > 0 && canTell && len(held.PartitionKey.Uncovered([]ir.Bound{wanted.Bound}, bounds)) == 0
}

// isFormerPartition reports whether a partition of the subscriber's came from one that the publisher has dropped or detached.
func (p *planner) isFormerPartition(parent *table, have *ir.SchemaObject) bool {
	if have == nil || !p.isCopy(have) {
		return false
	}
	source := p.publisher.table(p.sourceOf(have))
	return source == nil || !slices.Contains(parentsOf(source), parent.want)
}

func (p *planner) pairTables() {
	for _, t := range p.tables {
		p.pairTable(t)
	}
}

// pairTable goes by the name, as a worker does. Only where that is free does it follow a rename.
func (p *planner) pairTable(t *table) {
	note, noted := p.notes.Tables[t.want.Address.OID]
	namesake, former := p.subscriber.relations[t.name], p.subscriber.table(note.Local)
	switch {
	case isStandIn(namesake):
	case namesake != nil:
		t.have = namesake
		if noted && (former == namesake || note.Name == t.name) {
			t.note = &note
		}
	case noted && former != nil && p.canFollowRename(t, former, note):
		t.have, t.note, t.local = former, &note, qualifiedName(former)
		p.plan.Renamed[t.name], p.newNames[former.Spelling] = t.local, t.want.Spelling
	}
}

// canFollowRename is false if another of the publisher's tables has taken the name, whose changes may be in the table by now.
func (p *planner) canFollowRename(t *table, former *ir.SchemaObject, note tableNote) bool {
	local := qualifiedName(former)
	_, isSubscribed := p.status.Copied[local]
	isSame := local == note.Name || isSubscribed
	return isSame && (isSubscribed || t.source == nil) && p.link.Publisher.Sources[local] == nil && p.publisher.relations[local] == nil
}

// linkTables also puts each table after its parents.
func (p *planner) linkTables() {
	for _, t := range p.tables {
		for _, above := range parentsOf(t.want) {
			if parent := p.tableOf[above]; parent != nil && p.staysBelow(t, parent) {
				t.parents, parent.children = append(t.parents, parent), append(parent.children, t)
			}
		}
	}
	// An ancestor is of no use once the subscriber has each of its partitions elsewhere.
	var isNeeded func(*table) bool
	isNeeded = func(t *table) bool {
		return t.source != nil || len(t.sourcesAbove()) > 0 || slices.ContainsFunc(t.children, isNeeded)
	}
	p.tables = slices.DeleteFunc(p.tables, func(t *table) bool {
		if !isNeeded(t) {
			delete(p.tableOf, t.want)
		}
		return p.tableOf[t.want] == nil
	})
	for _, t := range p.tables {
		t.children = slices.DeleteFunc(t.children, func(child *table) bool { return p.tableOf[child.want] == nil })
	}
	slices.SortStableFunc(p.tables, func(a, b *table) int { return cmp.Compare(a.depth(), b.depth()) })
}

func (p *planner) staysBelow(t, parent *table) bool {
	switch {
	case t.have != nil:
		return parent.have != nil && slices.Contains(parentsOf(t.have), parent.have)
	case !t.want.IsPartition():
		return len(t.withheld)+len(parent.withheld) == 0
	}
	return slices.Equal(t.withheld, parent.withheld) && (parent.have == nil || p.isSplitAlike(parent))
}

func (t *table) depth() int {
	depth := 0
	for _, parent := range t.parents {
		depth = max(depth, parent.depth()+1)
	}
	return depth
}

func (t *table) root() *table {
	for len(t.parents) > 0 {
		t = t.parents[0]
	}
	return t
}

// family gives the table and all that is below it.
func (t *table) family() []*table {
	members := []*table{t}
	for _, child := range t.children {
		members = append(members, child.family()...)
	}
	return members
}

// sourcesAbove gives the partitioned table through which a partition is sent, if there is one.
func (t *table) sourcesAbove() []*table {
	for t.want.IsPartition() && len(t.parents) > 0 {
		if t = t.parents[0]; t.source != nil {
			return []*table{t}
		}
	}
	return nil
}

// sources gives the tables under whose names the rows of the table's family are sent.
func (t *table) sources() []*table {
	return append(t.sourcesAbove(), slices.DeleteFunc(t.family(), func(member *table) bool { return member.source == nil })...)
}

// keptSources gives those of sources whose present rows stay, or stay until a recopy.
func (t *table) keptSources() []*table {
	return slices.DeleteFunc(t.sources(), func(source *table) bool { return source.fate == awaitsCopy })
}

// familyFate is keepsRows if any row of the table's family stays.
func (t *table) familyFate() fate {
	kept := t.keptSources()
	switch {
	case len(kept) == 0:
		return awaitsCopy
	case slices.ContainsFunc(kept, func(source *table) bool { return source.fate == keepsRows }):
		return keepsRows
	}
	return recopied
}

// sends reports whether each source of the table's family sends all of the operations.
func (t *table) sends(actions ir.Actions) bool {
	return !slices.ContainsFunc(t.sources(), func(source *table) bool { return source.source.Actions&actions != actions })
}

func (t *table) findsRows() bool {
	return slices.ContainsFunc(t.sources(), func(source *table) bool { return source.source.Actions&(ir.Update|ir.Delete) != 0 })
}

func (t *table) markMended(mended map[ir.TableName]bool) {
	for _, member := range append(t.sourcesAbove(), t.family()...) {
		mended[member.name], mended[member.local] = true, true
	}
}

func (t *table) isUnanalyzed() bool {
	return t.source != nil && (t.fate != keepsRows || t.note != nil && t.note.Unanalyzed)
}

func (p *planner) fateOf(t *table) fate {
	state, isSubscribed := p.status.States[t.local]
	// A copy that runs may have begun before the migration. One that is begun again has not.
	copyIsAhead := state == ir.TableWaiting || state == ir.TableCopying && len(p.status.SyncWorkers) == 0
	switch {
	case t.have == nil:
		return awaitsCopy
	case p.recopy[t.name] || slices.ContainsFunc(t.source.Ancestors(), func(above *ir.Shape) bool { return p.recopy[above.Name] }):
		return recopied
	case copyIsAhead || !isSubscribed && p.link.CopyData:
		return awaitsCopy
	}
	return keepsRows
}

func (p *planner) chooseColumns(t *table) {
	t.held, t.byName = columnsOf(t.have), map[ir.Name]*column{}
	versions := p.publisher.histories[t.want.Address.OID].Columns
	for _, want := range t.want.PartsOf(ir.ColumnKind) {
		c := &column{table: t, name: ownName(want), want: want, version: versions[want.Address.Sub-1], witnesses: p.witnessesOf(want)}
		c.isSent = !t.withheld.Has(c.name) && (!want.Has(ir.PropGeneration) || p.sendsGenerated(t, c.name))
		readsWithheld := slices.ContainsFunc(want.Needs, func(o *ir.SchemaObject) bool { return o.ID.Kind == ir.ColumnKind && t.withheld.Has(ownName(o)) })
		if c.isSent || p.copiesTablesWhole() && want.Has(ir.PropGeneration) && !t.withheld.Has(c.name) && !readsWithheld {
			t.columns, t.byName[c.name] = append(t.columns, c), c
		}
	}
	p.pairColumns(t)
}

func (p *planner) sendsGenerated(t *table, name ir.Name) bool {
	return slices.ContainsFunc(t.sources(), func(source *table) bool { return p.link.Publisher.Tables[source.name].Has(name) })
}

// notedColumn goes by the name where the subscriber's table is another than was noted, as after a restore.
func (p *planner) notedColumn(t *table, note columnNote) *ir.SchemaObject {
	if note.Local == 0 || t.note.Local != t.have.Address.OID {
		return find(t.have.PartsOf(ir.ColumnKind), func(have *ir.SchemaObject) bool { return ownName(have) == note.Name })
	}
	return p.subscriber.byAddress[ir.ObjectAddress{Catalog: classCatalog, OID: t.note.Local, Sub: note.Local}]
}

// pairColumns goes by the noted numbers first, and then by the names.
func (p *planner) pairColumns(t *table) {
	if t.have == nil {
		return
	}
	paired, former := map[*ir.SchemaObject]bool{}, map[*ir.SchemaObject]leftover{}
	if t.note != nil {
		for _, c := range t.columns {
			if note, noted := t.note.Columns[c.want.Address.Sub]; noted && !note.Unsent {
				c.note, c.have = &note, p.notedColumn(t, note)
				paired[c.have] = true
			}
		}
		for number, note := range t.note.Columns {
			if have := p.notedColumn(t, note); have != nil && !paired[have] {
				former[have] = leftover{have: have, number: number, note: note}
			}
		}
	}
	// The columns of a table that the publisher has replaced have no number in the new one.
	if replaced := p.predecessorOf(t); t.note == nil && replaced != 0 {
		for number, note := range p.notes.Tables[replaced].Columns {
			if have := p.subscriber.byAddress[ir.ObjectAddress{Catalog: classCatalog, OID: t.have.Address.OID, Sub: note.Local}]; have != nil && note.Local != 0 {
				former[have] = leftover{have: have, number: -number, note: note}
			}
		}
	}
	for _, c := range t.columns {
		if namesake := t.held[c.name]; c.have == nil && namesake != nil && !paired[namesake] && !isStandIn(namesake) {
			_, wasAnother := former[namesake]
			c.have, c.holdsOtherValues = namesake, wasAnother || c.note != nil
			delete(former, namesake)
		}
	}
	for _, have := range t.have.PartsOf(ir.ColumnKind) {
		left, isLeft := former[have]
		source := p.publisher.byAddress[ir.ObjectAddress{Catalog: classCatalog, OID: t.want.Address.OID, Sub: left.number}]
		// A generated column stays as it is when the mode no longer covers it.
		if isLeft && (source == nil || !source.Has(ir.PropGeneration)) {
			t.leftovers = append(t.leftovers, left)
		}
	}
}

// declared gives the column in the topmost table that has it, which is where DDL must change it.
func (c *column) declared() *column {
	for _, parent := range c.table.parents {
		if above := parent.byName[c.name]; above != nil {
			return above.declared()
		}
	}
	return c
}

// inKeptSources gives the column as each source has it whose rows stay.
func (c *column) inKeptSources() []*column {
	var columns []*column
	for _, source := range c.table.keptSources() {
		if own := source.byName[c.name]; own != nil {
			columns = append(columns, own)
		}
	}
	return columns
}
