package follow

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file finds out what the names in the slot's backlog stand for. A worker needs a table and a column for every name,
// even in a change that it then passes over.

// tracedShape is a shape of the backlog, with the publisher's column behind each of its names.
type tracedShape struct {
	ir.StreamShape
	// nameOf holds the name that each column has in the shape. scratch holds the names of those that have been dropped since.
	nameOf  map[*column]ir.Name
	scratch []ir.Name
}

// span is a stretch of the backlog in which a table or a column has one name.
type span[Name comparable] struct {
	name        Name
	first, last ir.LSN
}

// course is the names that the subscriber must give something in turn, the first of them now.
type course[Name comparable] []span[Name]

// courseOf joins the spans, and ends with the last name. It reports false if one transaction needs two of the names.
func courseOf[Name comparable](spans []span[Name], last Name) (_ course[Name], isPossible bool) {
	slices.SortStableFunc(spans, func(a, b span[Name]) int { return cmp.Compare(a.first, b.first) })
	var joined course[Name]
	for _, next := range append(spans, span[Name]{name: last, first: math.MaxUint64}) {
		end := len(joined) - 1
		switch {
		case end >= 0 && joined[end].name == next.name:
			joined[end].last = max(joined[end].last, next.last)
		case end >= 0 && joined[end].last >= next.first:
			return nil, false
		default:
			joined = append(joined, next)
		}
	}
	return joined, true
}

func (p *planner) backlogShapes() []ir.StreamShape {
	if p.backlog == nil {
		return nil
	}
	return p.backlog.Shapes
}

// seesAllThatIsPending is false where changes may be on their way whose names are not known.
func (p *planner) seesAllThatIsPending() bool {
	return p.stream == caughtUp || p.backlog != nil && p.backlog.Whole
}

// receiverOf gives the source that applies the changes of a shape, or nil if they are passed over.
func (p *planner) receiverOf(shape ir.StreamShape) *table {
	t := p.tableOf[p.publisher.table(shape.OID)]
	if t == nil || t.source == nil || t.fate != keepsRows || shape.Last <= p.status.CopyEnds[t.local] {
		return nil
	}
	return t
}

func (p *planner) traceStream() {
	for _, shape := range p.backlogShapes() {
		t := p.receiverOf(shape)
		if t == nil {
			continue
		}
		if traced, isCertain := p.trace(t, shape); isCertain {
			t.shapes = append(t.shapes, traced)
		} else {
			p.needsRecopy(t, fmt.Sprintf("has changes on their way with the columns (%s), and nothing shows which of today's columns those are", strings.Join(ir.Names(shape.Columns).Strings(), ", ")))
		}
	}
	for _, t := range p.tables {
		p.followTableName(t)
	}
}

// place is one column number of the publisher's table.
type place struct {
	// column is nil if the column has been dropped, or is not sent.
	column *column
	// note is nil unless the column was sent when the table was noted.
	note      *columnNote
	version   uint32
	isDropped bool
}

// The costs of the ways to read a shape. Each outweighs any number of those before it.
const (
	// A transaction may get its ID before a migration does, and yet write after it. The reverse is rarer.
	costOfLateCommit  = 1
	costOfEarlyCommit = 1 << 11
	costOfPassingName = 1 << 22
	costOfImpossible  = 1 << 33
)

// costOfTaking is that of the place being the column with this name in a shape.
func (l place) costOfTaking(name ir.Name, writer uint32) int64 {
	isChangedBefore := (l.note == nil || l.note.Version != l.version) && isLater(writer, l.version)
	hasPresentName := l.column != nil && l.column.name == name
	var cost int64
	if l.note != nil && l.note.Name != name && !hasPresentName {
		cost += costOfPassingName
	}
	if isChangedBefore && !hasPresentName {
		cost += costOfEarlyCommit
	}
	return cost
}

// costOfSkipping is that of the place not being in a shape. isInside is set if a later place is.
func (l place) costOfSkipping(writer uint32, isInside, mayBeWithheld bool) int64 {
	switch {
	case l.isDropped && (isInside || l.note != nil) && !isLater(writer, l.version):
		return costOfLateCommit
	case l.column == nil || mayBeWithheld:
		return 0
	case isInside || l.note != nil:
		return costOfImpossible
	case isLater(writer, l.version):
		return costOfEarlyCommit
	}
	return 0
}

// placesOf leaves out the columns that no shape since the note can have.
func (p *planner) placesOf(t *table) []place {
	var places []place
	for i, version := range p.publisher.histories[t.want.Address.OID].Columns {
		number := int32(i + 1)
		want := p.publisher.byAddress[ir.ObjectAddress{Catalog: classCatalog, OID: t.want.Address.OID, Sub: number}]
		l := place{version: version, isDropped: want == nil}
		if want != nil && t.byName[ownName(want)] != nil && t.byName[ownName(want)].isSent {
			l.column = t.byName[ownName(want)]
		}
		isNew := t.note == nil || i >= t.note.ColumnsEver
		if !isNew {
			if note, noted := t.note.Columns[number]; noted && !note.Unsent {
				l.note = &note
			}
		}
		if l.column != nil || l.note != nil || isNew && l.isDropped {
			places = append(places, l)
		}
	}
	return places
}

// reading is the cheapest way to read the rest of a shape.
type reading struct {
	cost int64
	// columns has an entry for each name, which is nil for a column that is gone.
	columns []*column
	isTied  bool
}

// trace finds the column behind each name. A shape has its columns in the order of their numbers, and a new column gets the
// greatest. It reports false unless one way to read the shape is better than all others.
func (p *planner) trace(t *table, shape ir.StreamShape) (_ tracedShape, isCertain bool) {
	places := p.placesOf(t)
	known := map[[2]int]reading{}
	var read func(at, next int) reading
	read = func(at, next int) reading {
		isInside := next < len(shape.Columns)
		if best, isKnown := known[[2]int{at, next}]; isKnown || at == len(places) && !isInside {
			return best
		} else if len(places)-at < len(shape.Columns)-next {
			return reading{cost: math.MaxInt64 / 2}
		}
		l := places[at]
		best := read(at+1, next)
		best.cost += l.costOfSkipping(shape.Writer, isInside, l.column != nil && (t.source.Listed || l.column.wasUnsent() || l.column.want.Has(ir.PropGeneration)))
		if isInside {
			taken := read(at+1, next+1)
			taken.cost += l.costOfTaking(shape.Columns[next], shape.Writer)
			taken.columns = append([]*column{l.column}, taken.columns...)
			if taken.cost < best.cost {
				best = taken
			} else if taken.cost == best.cost && !slices.Equal(taken.columns, best.columns) {
				best.isTied = true
			}
		}
		known[[2]int{at, next}] = best
		return best
	}
	best := read(0, 0)
	traced := tracedShape{StreamShape: shape, nameOf: map[*column]ir.Name{}}
	if best.isTied || best.cost >= costOfImpossible {
		return traced, false
	}
	for i, c := range best.columns {
		if c == nil {
			traced.scratch = append(traced.scratch, shape.Columns[i])
		} else {
			traced.nameOf[c] = shape.Columns[i]
		}
	}
	return traced, true
}

// course gives the names of a declared column in all the tables that have it.
func (c *column) course() (course[ir.Name], bool) {
	var spans []span[ir.Name]
	for _, own := range c.inKeptSources() {
		for _, shape := range own.table.shapes {
			if name, isIn := shape.nameOf[own]; isIn {
				spans = append(spans, span[ir.Name]{name, shape.First, shape.Last})
			}
		}
	}
	return courseOf(spans, c.name)
}

// followTableName renames a table when the stream has come to its new name.
func (p *planner) followTableName(t *table) {
	if t.have == nil {
		return
	}
	if t.source != nil && t.fate == keepsRows && t.note == nil && p.predecessorOf(t) != 0 {
		p.needsRecopy(t, "is another table on the publisher than the one whose rows the subscriber has")
	}
	var spans []span[ir.TableName]
	for _, shape := range t.shapes {
		spans = append(spans, span[ir.TableName]{shape.Name, shape.First, shape.Last})
	}
	names, isPossible := courseOf(spans, t.name)
	if !isPossible {
		p.needsRecopy(t, "was renamed in a transaction that writes to it under both names")
		return
	}
	from, until := t.local, ir.LSN(0)
	for i, next := range names {
		if holder := p.subscriber.relations[next.name]; holder != nil && holder != t.have {
			p.needsRecopy(t, fmt.Sprintf("has changes on their way under the name %s, which the subscriber has given to another %s", next.name, holder.ID.Kind))
			return
		}
		if next.name != from {
			p.supplySchema(next.name.Schema)
			rename := p.stepOn(t, renames, fmt.Sprintf("rename table %s to %s", from, next.name), plain(sqlgen.Rename(ir.TableKind, from, next.name)...)...)
			rename.renames = t.name
			if p.addInTurn(rename, i, until, t.source == nil || t.fate == recopied || len(spans) > 0) {
				t.local, p.takenNames[next.name] = next.name, true
			}
		}
		from, until = next.name, next.last
	}
}

// addInTurn adds the step that leads to entry i of a course, and reports whether it is due. until is where the entry before
// ends, and isSeen is set if the backlog shows the name.
func (p *planner) addInTurn(s step, i int, until ir.LSN, isSeen bool) (isDue bool) {
	switch {
	case i > 0:
		s.stage, s.until = waiting, until
		p.add(s)
	case isSeen || p.seesAllThatIsPending():
		p.add(s)
		return true
	default:
		p.lastResorts = append(p.lastResorts, s)
	}
	return false
}

// keyIsReached reports whether no change is on its way that identifies its row otherwise than the publisher does now.
func (t *table) keyIsReached() (isReached bool, until ir.LSN) {
	for _, source := range t.keptSources() {
		for _, shape := range source.shapes {
			var key []ir.Name
			for c, name := range shape.nameOf {
				if shape.Key.Has(name) {
					key = append(key, c.name)
				}
			}
			staysWhole := source.source.Identity.Mode == ir.IdentityFull && len(shape.Key) == len(shape.Columns)
			if !staysWhole && (len(key) != len(shape.Key) || !slices.Equal(ir.NewNames(key...), source.source.IdentityKey())) {
				until = max(until, shape.Last)
			}
		}
	}
	return until == 0, until
}
