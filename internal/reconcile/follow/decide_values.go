package follow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// The catalog proves what the earlier rows hold only while their table has not been rewritten. Otherwise the rows must show it.

// doubt is a question to the rows of a source.
type doubt struct {
	table ir.TableName
	// local is the subscriber's table. It is zero if the question is which one value the publisher's rows have in column.
	local                       ir.TableName
	isPartitioned, localIsSplit bool
	column                      ir.Name
	// wanted and held are the values of a row on each side, if the question is whether the subscriber has each of the publisher's.
	wanted, held []string
	// upTo is the last transaction whose rows count, since the stream brings those of later ones. Zero means all rows.
	upTo uint32
	// needsWitness is set if it takes at least one such row to show that the sides agree, unless the subscriber has none at all.
	needsWitness bool
	// isRewritten is set if a rewrite may have given a later row a large value that no UPDATE has sent.
	isRewritten bool
	// isEarly is set while a change from before upTo may yet arrive, after which the rows must be asked again.
	isEarly bool
	// leaves holds the OIDs of the publisher's tables that store the rows.
	leaves []uint32
}

func (d doubt) key() string {
	return fmt.Sprint(d.table, "\x00", d.column, "\x00", d.local.IsZero(), d.isEarly)
}

// answer is what the rows say to a doubt.
type answer struct {
	// failure says why they could not be read. differs is set if they differ between the sides, or have several values.
	failure string
	differs bool
	// value is the constant that all of them have, and is empty if there is no such row.
	value string
}

// ask gives the answer to a doubt, or notes it as open.
func (p *planner) ask(source *table, d doubt) answer {
	d.table, d.isPartitioned, d.leaves = source.name, source.want.IsPartitioned(), slices.Collect(maps.Keys(p.filesOf(source)))
	d.isRewritten = p.wasRewritten(source)
	found, isAnswered := p.answers[d.key()]
	if !isAnswered {
		p.plan.doubts = append(p.plan.doubts, d)
	}
	p.plan.isMigrated = true
	return found
}

// lastMigration is the latest transaction that has changed a source's definition or its file.
func (p *planner) lastMigration(source *table) uint32 {
	latest := p.publisher.histories[source.want.Address.OID].Version
	for _, member := range source.source.Family() {
		past := p.publisher.histories[member.OID]
		for _, version := range append([]uint32{past.Version}, past.Columns...) {
			if isLater(version, latest) {
				latest = version
			}
		}
	}
	return latest
}

// earlierValue gives the constant that a new column has in the rows that are there, or "" if that needs no default.
func (p *planner) earlierValue(c *column) (filler string, isKnown bool) {
	if !c.isSent || c.table.familyFate() != keepsRows {
		return "", true
	}
	values := map[string]bool{}
	for _, own := range c.inKeptSources() {
		found, problem := p.earlierValuesIn(own)
		if problem != "" {
			p.needsRecopy(c.table, fmt.Sprintf("lacks the column %s, %s", c.name, problem))
			return "", false
		}
		for _, value := range found {
			values[value] = true
		}
	}
	if len(values) > 1 {
		p.needsRecopy(c.table, fmt.Sprintf("lacks the column %s, which has another value in the earlier rows of each partition or child", c.name))
		return "", false
	}
	for value := range values {
		filler = value
	}
	// A domain may have a default of its own.
	if hasUserType := len(c.want.Needs) > 1; filler == ir.NoEarlierValue && !hasUserType {
		return "", true
	} else if filler == "" && hasUserType {
		return ir.NoEarlierValue, true
	}
	return filler, true
}

// earlierValuesIn gives the values that a column has in the earlier rows of one source, or why those are not known.
func (p *planner) earlierValuesIn(c *column) (values []string, problem string) {
	source := c.table
	for _, leaf := range source.source.Leaves() {
		stored := columnsOf(p.publisher.table(leaf.OID))[c.name]
		if stored != nil && stored.Has(ir.FactEarlierValue) && stored.Properties[ir.FactEarlierValue] != ir.NoEarlierValue {
			values = append(values, stored.Properties[ir.FactEarlierValue])
		}
	}
	isRewritten := p.wasRewritten(source)
	if isNewSinceNote := source.note != nil && c.note == nil && !c.wasUnsent(); isNewSinceNote && !isRewritten && !p.hasUnnotedColumn(source) && !source.source.Listed {
		if len(values) == 0 {
			values = []string{ir.NoEarlierValue}
		}
		return values, ""
	}
	// Rows that have been changed since are found by their earlier value, which no row may show any more.
	if isRewritten && len(values) == 0 && p.comparesWholeRows(source) {
		return nil, "and has no key; the publisher's table has been rewritten, which erases the value of its earlier rows from the catalog"
	}
	if isRewritten && p.mayBeRetypedOnItsWay(c) {
		return nil, "whose values may have been changed by a rewrite of the publisher's table, after writes that are still on their way"
	}
	found := p.ask(source, doubt{column: c.name, upTo: p.lastWriterWithout(c, isRewritten)})
	switch {
	case found.failure != "":
		return nil, "and what the publisher's earlier rows have in it could not be read: " + found.failure
	case found.differs:
		return nil, "whose values in the publisher's earlier rows differ from row to row"
	case found.value != "":
		return []string{found.value}, ""
	}
	return values, ""
}

// mayBeRetypedOnItsWay reports whether the stream may bring values of a column from before the last change to that column.
func (p *planner) mayBeRetypedOnItsWay(c *column) bool {
	at := slices.IndexFunc(c.table.shapes, func(shape tracedShape) bool { return shape.nameOf[c] != "" })
	if at < 0 {
		return p.stream != onItsWay && !p.seesAllThatIsPending()
	}
	return !isLater(c.table.shapes[at].Writer, c.version)
}

// hasUnnotedColumn reports whether the subscriber has a column that may be one of the publisher's under an earlier name.
func (p *planner) hasUnnotedColumn(source *table) bool {
	var lastNoted int32
	for _, note := range source.note.Columns {
		lastNoted = max(lastNoted, note.Local)
	}
	return slices.ContainsFunc(source.have.PartsOf(ir.ColumnKind), func(have *ir.SchemaObject) bool {
		isLeftover := slices.ContainsFunc(source.leftovers, func(left leftover) bool { return left.have == have })
		return have.Address.Sub > lastNoted && source.columnWith(have) == nil && !isLeftover && !isStandIn(have)
	})
}

// lastWriterWithout gives the transaction after which each write has sent a column that the subscriber lacks, or zero.
func (p *planner) lastWriterWithout(c *column, isRewritten bool) uint32 {
	source := c.table
	at := slices.IndexFunc(source.shapes, func(shape tracedShape) bool { return shape.nameOf[c] != "" })
	isNew := c.note == nil && !c.wasUnsent() && !source.source.Listed && source.note != nil
	switch {
	case at >= 0 && !isRewritten:
		return source.shapes[at].Writer - 1
	case at >= 0 && isLater(source.shapes[at].Writer, p.lastMigration(source)):
		return source.shapes[at].Writer - 1
	case at >= 0 || isNew:
		return p.lastMigration(source)
	}
	return 0
}

// doubtValues asks the rows wherever a column that both sides have may have got other values on the publisher. converts is
// set if the subscriber's is about to get the publisher's type, and wasRounded if its present one has changed values.
func (p *planner) doubtValues(c *column, converts, wasRounded bool) {
	if !c.isSent || c.table.familyFate() != keepsRows {
		return
	}
	usesDoubtfulEnum := len(p.doubtfulEnums) > 0 && p.holdsDoubtfulEnum(c.want)
	for _, own := range c.inKeptSources() {
		isNoted, isRetyped := own.table.note != nil, c.want.Properties[ir.PropType] != p.respell(nil, c.have.Properties[ir.PropType])
		switch {
		case wasRounded:
			p.doubtInSource(own, converts, true, "has had a type that rounds its values")
		case usesDoubtfulEnum:
			p.doubtInSource(own, converts, true, "has an enum of which a label may have been renamed")
		case own.wasUnsent():
			p.doubtInSource(own, converts, true, "has not always been sent")
		case own.holdsOtherValues:
			p.doubtInSource(own, converts, false, "was dropped and added again")
		case isNoted && own.mayBeRetyped() && p.wasRewritten(own.table), !isNoted && isRetyped && p.written[c.want] && p.wasRewritten(own.table):
			p.doubtInSource(own, converts, false, "may have got other values when the publisher's table was rewritten")
		}
	}
}

// holdsDoubtfulEnum looks through the domains, ranges and composite types of a column.
func (p *planner) holdsDoubtfulEnum(holder *ir.SchemaObject) bool {
	return slices.ContainsFunc(holder.Needs, func(needed *ir.SchemaObject) bool {
		if needed == holder.Parent || needed.ID.Kind != ir.TypeKind && needed.ID.Kind != ir.DomainKind {
			return false
		}
		isAttribute := func(part *ir.SchemaObject) bool { return part.ID.Kind == ir.ColumnKind && p.holdsDoubtfulEnum(part) }
		return p.doubtfulEnums[needed] || p.holdsDoubtfulEnum(needed) || slices.ContainsFunc(needed.Parts, isAttribute)
	})
}

func (p *planner) doubtSameValues(c *column, converts, inAllRows bool, why string) {
	for _, own := range c.inKeptSources() {
		p.doubtInSource(own, converts, inAllRows, why)
	}
}

// doubtInSource compares the column beside all others that are alike on both sides, which tell its rows apart.
func (p *planner) doubtInSource(c *column, converts, inAllRows bool, why string) {
	source := c.table
	if source.fate != keepsRows || source.isRefused || c.have == nil {
		return
	}
	d := doubt{column: c.name, local: qualifiedName(source.have), localIsSplit: source.have.IsPartitioned(), wanted: []string{c.want.Spelling}, held: []string{c.have.Spelling}}
	if converts {
		d.held[0] = sqlgen.Converted(ownName(c.have), c.want)
	}
	for _, other := range source.columns {
		isUnchanged := other.note == nil && source.note == nil || !other.mayBeRetyped()
		if other != c && other.isSent && other.have != nil && isUnchanged && other.isPlainAndAlike() {
			d.wanted, d.held = append(d.wanted, other.want.Spelling), append(d.held, other.have.Spelling)
		}
	}
	// A change that finds its row by this column would not find it under another value.
	findsRows := p.comparesWholeRows(source) || source.source.IdentityKey().Has(c.name)
	if !inAllRows {
		d.upTo = p.lastMigration(source)
		d.isEarly = !p.seesAllThatIsPending() || slices.ContainsFunc(source.shapes, func(shape tracedShape) bool { return !isLater(shape.Writer, d.upTo) })
	}
	if len(source.source.Filters) > 0 {
		p.needsRecopy(source, fmt.Sprintf("has the column %s, which %s, and a row filter, so that its rows cannot be compared", c.name, why))
		return
	}
	d.needsWitness = findsRows
	switch found := p.ask(source, d); {
	case found.failure != "":
		p.needsRecopy(source, fmt.Sprintf("has the column %s, which %s, and its rows could not be compared: %s", c.name, why, found.failure))
	case found.differs:
		p.needsRecopy(source, fmt.Sprintf("has the column %s, which %s, and its earlier rows are not seen to have the publisher's values", c.name, why))
	default:
		source.markMended(p.plan.Mended)
		p.plan.remarks = append(p.plan.remarks, fmt.Sprintf("compare the values of column %s.%s", source.name, c.name))
	}
}

// isPlainAndAlike reports whether equal values of the column print the same on both sides, whatever has become of a user's type.
func (c *column) isPlainAndAlike() bool {
	wanted := c.want.Properties[ir.PropType]
	return wanted == c.have.Properties[ir.PropType] && !strings.Contains(wanted, `"."`)
}
