package follow

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides about the rule by which a worker finds a table's rows.

// finderOf gives the publisher's rule by which a worker can find a table's rows, or nil. Without a key, the first copy's catch-up
// and each later change read the whole table unless it has some index.
func (p *planner) finderOf(t *table) *ir.SchemaObject {
	isUsable := func(want *ir.SchemaObject) bool {
		return want != nil && !p.leavesOut(t, want) && p.obstacleToNeeds(want) == nil
	}
	if !t.findsRows() && !p.copiesTablesWhole() {
		return nil
	}
	if key := lookupKey(t.want); isUsable(key) {
		return key
	}
	if !t.findsRows() {
		return nil
	}
	indexes := slices.DeleteFunc(rulesOf(t.want), func(want *ir.SchemaObject) bool {
		definition := cmp.Or(p.publisher.constraintIndexes[indexOID(want)], want.Definition)
		_, columns, isBtree := strings.Cut(definition, ` USING "btree" (`)
		return !isBtree || !strings.HasPrefix(columns, `"`) || strings.Contains(definition, " WHERE ") || p.hasCode(want) || !isUsable(want)
	})
	if len(indexes) == 0 {
		return nil
	}
	return cmp.Or(find(indexes, restricts), indexes[0])
}

// followKey gives a table what finds its rows before those arrive. One that keeps its rows changes its key when the stream does.
func (p *planner) followKey(t *table) {
	want := p.finderOf(t)
	if t.joinsPresentTable() {
		return
	}
	when := keys
	switch t.familyFate() {
	case recopied:
		when = reshaping
	case keepsRows:
		isNeeded := want != nil && want == lookupKey(t.want) && t.findsRows() && !t.want.Has(ir.PropReplicaIdentity)
		if !isNeeded || t.root().hasWaitingColumns {
			want = nil
		}
	case awaitsCopy:
	}
	first := len(p.plan.steps)
	held := lookupKey(t.have)
	if held != nil && p.isFormerRule(t, held) {
		p.dropRule(t, held, when)
	}
	isOwnKey := held != nil && !p.dropped[held] && !p.isCopy(held) && t.rules[want] != held
	if want != nil && !isOwnKey {
		if key := find(rulesOf(t.have), isPrimaryKey); key != nil && isPrimaryKey(want) && t.rules[want] == nil && p.isCopy(key) {
			p.dropPrimaryKey(t, key, when)
		}
		p.supplyKey(t, want, when)
	}
	// A table that the subscriber publishes in turn takes no change without an identity.
	if t.have == nil && lookupKey(t.want) == nil {
		t.settled[t.want] = true
		p.addOn(t, when, "create "+describe(t.want), plain(p.setProperty(t.want, blank(t.want), ir.PropReplicaIdentity)...)...)
	}
	if isReached, until := t.keyHolder().keyIsReached(); !isReached && when == keys {
		p.holdBack(first, until)
	} else if t.familyFate() == keepsRows && !p.seesAllThatIsPending() && p.stream != stuck {
		p.holdBack(first, 0)
	}
}

// keyHolder gives the topmost of the subscriber's tables whose primary key the table has a share of.
func (t *table) keyHolder() *table {
	if key := find(rulesOf(t.have), isPrimaryKey); key != nil && isAttached(key) && len(t.parents) > 0 {
		return t.parents[0].keyHolder()
	}
	return t
}

// dropPrimaryKey drops a partition's share of a key with the whole, since the server allows no other way.
func (p *planner) dropPrimaryKey(t *table, key *ir.SchemaObject, when stage) {
	holder := t.keyHolder()
	p.dropRule(holder, find(rulesOf(holder.have), isPrimaryKey), when)
	t.settled[key], p.dropped[key] = true, true
}

// holdBack makes the steps of the keys stage from first on wait.
func (p *planner) holdBack(first int, until ir.LSN) {
	for i := first; i < len(p.plan.steps); i++ {
		if s := &p.plan.steps[i]; s.stage == keys {
			s.stage, s.until = waiting, until
			delete(p.dropped, s.drops)
		}
	}
}

// setNotNullOfKey gives an empty partition its NOT NULL through the root. From PostgreSQL 18, one of its own under another name
// than the root's makes each later ALTER TYPE fail.
func (p *planner) setNotNullOfKey(c *column, when stage, entry string) {
	declared := c.declared()
	if !c.table.want.IsPartition() || !declared.want.Has(ir.PropNotNull) || declared.table.familyFate() == keepsRows {
		declared = c
	}
	if !p.willBeNotNull(declared) {
		p.setNotNull(declared, when, entry)
	}
	c.getsNotNull = true
}

func (p *planner) supplyKey(t *table, want *ir.SchemaObject, when stage) {
	have := t.rules[want]
	isIdentity := indexOf(want).Has(ir.PropReplicaIdentity)
	if have != nil && (!isIdentity || indexOf(have).Has(ir.PropReplicaIdentity)) {
		return
	}
	entry := "create " + describe(want)
	if t.have == nil {
		entry = "create " + describe(t.want)
	}
	if want == lookupKey(t.want) {
		for _, needed := range want.Needs {
			if c := t.byName[ownName(needed)]; needed.ID.Kind == ir.ColumnKind && c.want.Has(ir.PropNotNull) && !p.willBeNotNull(c) {
				p.setNotNullOfKey(c, when, entry)
			}
		}
	}
	if have == nil {
		p.createRule(t, want, when, entry)
	}
	if isIdentity {
		t.settled[indexOf(want)] = true
		p.addOn(t, when, entry, plain(sqlgen.IdentifyByIndex(t.local, p.nameFor(t, want)))...)
	}
}
