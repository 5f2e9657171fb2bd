package follow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file follows ATTACH PARTITION and DETACH PARTITION for the tables that the subscriber has.

// formerParent gives the table from which the publisher has detached a table that is still a partition of it on the subscriber.
func (p *planner) formerParent(t *table) *ir.SchemaObject {
	if t.have == nil || !t.have.IsPartition() || len(parentsOf(t.have)) == 0 || !p.isCopy(t.have) {
		return nil
	}
	parent := parentsOf(t.have)[0]
	isStillAbove := func(above *ir.SchemaObject) bool {
		return above.Address.OID == p.sourceOf(parent) || qualifiedName(above) == qualifiedName(parent)
	}
	if !p.isCopy(parent) || slices.ContainsFunc(parentsOf(t.want), isStillAbove) {
		return nil
	}
	return parent
}

// detach has a table that is sent under its own name leave its former parent.
func (p *planner) detach(t *table) {
	parent := p.formerParent(t)
	if parent == nil {
		return
	}
	s := step{entry: "detach " + describe(t.have), stage: detaching, table: qualifiedName(parent), alsoLocks: qualifiedName(t.have)}
	s.statements = plain(sqlgen.Detach(s.table, s.alsoLocks))
	t.markMended(p.plan.Mended)
	switch root := p.senderAbove(t.have); {
	case root == nil:
		p.add(s)
	case root.fate == recopied:
		s.stage, t.fate = reshaping, recopied
		p.add(s)
	default:
		// Its changes from before come through the root, and nothing has applied those since.
		t.awaitsDetach = true
		p.needsRecopy(root, fmt.Sprintf("has lost the partition %s, which is now sent under its own name", t.name))
		if t.source != nil && t.fate == awaitsCopy {
			p.plan.Findings = append(p.plan.Findings, subscribing.NeedsRecopy(t.name, "holds the rows that it had as a partition of "+root.name.String()))
		}
	}
}

// attachmentsOf gives the versions of the attachments of the partitions that are sent through a table, by their OIDs.
func (p *planner) attachmentsOf(t *table) map[uint32]uint32 {
	if t.source == nil || !t.want.IsPartitioned() {
		return nil
	}
	versions := map[uint32]uint32{}
	for _, member := range t.source.Family() {
		if member.OID != t.source.OID {
			versions[member.OID] = p.publisher.histories[member.OID].Attachment
		}
	}
	return versions
}

// refuseReattached is for a partition whose changes were not sent through its root for a while, as when a default one is split.
func (p *planner) refuseReattached(t *table) {
	if t.note == nil || t.fate != keepsRows {
		return
	}
	present := p.attachmentsOf(t)
	for _, oid := range slices.Sorted(maps.Keys(present)) {
		if noted := t.note.Attachments[oid]; noted != 0 && noted != present[oid] && p.publisher.table(oid) != nil {
			p.needsRecopy(t, fmt.Sprintf("has the partition %s, which was detached and attached again; its changes meanwhile have not been applied", qualifiedName(p.publisher.table(oid))))
		}
	}
}

// senderAbove gives the source through which one of the subscriber's partitions gets its rows, or nil.
func (p *planner) senderAbove(have *ir.SchemaObject) *table {
	for have.IsPartition() && len(parentsOf(have)) > 0 {
		have = parentsOf(have)[0]
		if above := find(p.tables, func(t *table) bool { return t.have == have && t.source != nil }); above != nil {
			return above
		}
	}
	return nil
}

// isLoose reports whether the subscriber's table was made for one of the publisher's that has become a partition since.
func (p *planner) isLoose(t *table) bool {
	return t.have != nil && t.want.IsPartition() && !t.have.IsPartition() && p.isCopy(t.have)
}

// attachThroughRoot is for a partition that used to be sent under its own name. Where its own changes end is not known.
func (p *planner) attachThroughRoot(t, parent *table) {
	if parent.have == nil {
		return
	}
	if parent.familyFate() == keepsRows {
		p.needsRecopy(parent, fmt.Sprintf("has gained the partition %s, which the subscriber has as a table apart", t.name))
		return
	}
	t.parents = []*table{parent}
	p.add(step{entry: "attach " + describe(t.want), stage: reshaping, table: parent.local, statements: append(plain(sqlgen.Empty(t.local)), p.attach(t)...)})
}

// attachLater is for a partition that is sent under its own name, and so takes its rows wherever it is.
func (p *planner) attachLater(t *table) {
	if !p.isLoose(t) || len(parentsOf(t.want)) == 0 {
		return
	}
	parent := p.tableOf[parentsOf(t.want)[0]]
	if parent == nil || parent.have == nil || !p.isSplitAlike(parent) || !slices.Equal(p.finalColumns(t), p.finalColumns(parent)) {
		return
	}
	joined := *t
	joined.parents = []*table{{name: parent.name, local: parent.name, want: parent.want, have: parent.have}}
	if !p.overlapsFormerPartition(&joined) {
		p.add(step{entry: "attach " + describe(t.want), stage: attaching, manner: alone, table: parent.name, alsoLocks: t.name, statements: p.attach(&joined)})
	}
}

// finalColumns gives the names of the subscriber's columns once it has followed the publisher's.
func (p *planner) finalColumns(t *table) ir.Names {
	names := slices.Collect(maps.Keys(t.byName))
	for name, have := range t.held {
		if t.columnWith(have) == nil && !isStandIn(have) {
			names = append(names, name)
		}
	}
	return ir.NewNames(names...)
}

// keepsFormerPartition reports whether a table holds rows that the publisher's migrations no longer reach.
func (p *planner) keepsFormerPartition(t *table) bool {
	if t.have == nil || !t.have.IsPartitioned() || t.isFlat || t.familyFate() == recopied {
		return false
	}
	if t.keepsFormer == nil {
		isFormer := func(have *ir.SchemaObject) bool {
			return have.IsPartition() && p.isFormerPartition(t, have) && p.tableOf[p.publisher.table(p.sourceOf(have))] == nil
		}
		t.keepsFormer = new(slices.ContainsFunc(p.subscriber.below(t.have), isFormer) || slices.ContainsFunc(t.children, p.keepsFormerPartition))
	}
	return *t.keepsFormer
}

// refuseReplacedParent is for a partitioned table that has taken the name of a table with rows of its own. Its partitions would
// get the rows, and the subscriber's readers would go on reading the old ones.
func (p *planner) refuseReplacedParent(t *table) {
	if t.source == nil || t.have != nil || !t.want.IsPartition() {
		return
	}
	root := partitionRoot(t.want)
	namesake := p.subscriber.relations[qualifiedName(root)]
	if namesake == nil || namesake.IsPartitioned() {
		return
	}
	if former := p.notedSources[namesake.Address.OID]; former != 0 && former != root.Address.OID {
		name := ownName(namesake).Suffixed("_old")
		if renamed := p.publisher.table(former); renamed != nil {
			name = ownName(renamed)
		}
		rename := sqlgen.Rename(ir.TableKind, qualifiedName(namesake), ir.TableName{Schema: qualifiedName(namesake).Schema, Name: name})
		p.plan.Findings = append(p.plan.Findings, subscribing.NameIsTaken(qualifiedName(root), strings.Join(rename, ";\n")+";"))
	}
}
