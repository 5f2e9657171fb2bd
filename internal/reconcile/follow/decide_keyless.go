package follow

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// Without a key, an UPDATE or a DELETE finds its row by all the subscriber's columns, and wants NULL in those that it does not
// have. If it finds none, the worker passes over it.

// comparesWholeRows reports whether some of the subscriber's tables in a family find their rows like that.
func (p *planner) comparesWholeRows(t *table) bool {
	return t.findsRows() && slices.ContainsFunc(p.subscriber.family(t.have), func(member *ir.SchemaObject) bool {
		return !member.IsPartitioned() && lookupKey(member) == nil
	})
}

// losesKey reports whether some of them are to do so, since the publisher has dropped the key of which theirs is a copy.
func (p *planner) losesKey(t *table) bool {
	return t.findsRows() && slices.ContainsFunc(t.family(), func(member *table) bool {
		held := lookupKey(member.have)
		return held != nil && lookupKey(member.want) == nil && (p.isCopy(held) || isAttached(held))
	})
}

// refuseLeftoversWithoutKey is for the values that a column keeps after the publisher has stopped sending it.
func (p *planner) refuseLeftoversWithoutKey(t *table) {
	for _, left := range t.leftovers {
		if t.familyFate() == keepsRows && (p.losesKey(t) || p.comparesWholeRows(t) && !left.note.Unsent) {
			p.needsRecopy(t, fmt.Sprintf("has no key, and the column %s, which is no longer sent; an UPDATE or DELETE finds no row that has a value in it", ownName(left.have)))
		}
	}
}

// columnTurn says when a new column may give the earlier rows a value. problem is set if no moment is known to be safe.
type columnTurn struct {
	mustWait bool
	problem  string
}

// turnWithoutKey has a new column wait for each UPDATE and DELETE from before it. first is the first span of its course.
func (p *planner) turnWithoutKey(c *column, first span[ir.Name]) columnTurn {
	t := c.table
	if !p.comparesWholeRows(t) && !p.losesKey(t) {
		return columnTurn{}
	}
	var lastLookup ir.LSN
	for _, own := range c.inKeptSources() {
		for _, shape := range own.table.shapes {
			if shape.nameOf[own] == "" {
				lastLookup = max(lastLookup, shape.LastLookup)
			}
		}
	}
	isSeen, problem := first.last != 0, fmt.Sprintf("has no key, and lacks the column %s, ", c.name)
	switch {
	case lastLookup == 0 && (isSeen || p.seesAllThatIsPending()):
		return columnTurn{}
	case lastLookup >= first.first:
		return columnTurn{problem: problem + "which was added amid a transaction that changes its rows"}
	case p.stream == stuck && (p.backlog == nil || !p.knowsApplied):
		return columnTurn{problem: problem + "which must wait for the earlier changes; to see that those have been applied takes REPLICATION on the publisher, " +
			"and the right to read pg_replication_origin_status on the subscriber"}
	}
	return columnTurn{mustWait: true}
}
