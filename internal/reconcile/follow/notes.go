package follow

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Notes is what an apply has seen of the two schemas, by which a later run proves what a migration has done. Its JSON form is
// kept in private state.
type Notes struct {
	// System is the publisher's cluster, outside of which no OID means anything.
	System string `json:"system,omitempty"`
	// Tables and Labels are by the publisher's OIDs. Labels holds the subscriber's text.
	Tables map[uint32]tableNote `json:"tables,omitempty"`
	Labels map[uint32]string    `json:"labels,omitempty"`
	// Copies holds the subscriber's objects that were like the publisher's, by their addresses.
	Copies map[string]copyNote `json:"copies,omitempty"`
}

type tableNote struct {
	// Local and Name are the OID and the name of the subscriber's table.
	Local uint32       `json:"local,omitempty"`
	Name  ir.TableName `json:"name"`
	// Files holds the file of the publisher's table and of each of its partitions, by their OIDs.
	Files map[uint32]uint32 `json:"files,omitempty"`
	// Attachments holds the version of each of those partitions' attachment.
	Attachments map[uint32]uint32 `json:"attachments,omitempty"`
	// Columns is by the publisher's numbers, and ColumnsEver is the greatest of those.
	Columns     map[int32]columnNote `json:"columns,omitempty"`
	ColumnsEver int                  `json:"columns_ever,omitempty"`
	// Unanalyzed is set from the start of the table's copy until its ANALYZE.
	Unanalyzed bool `json:"unanalyzed,omitempty"`
}

// recopiedNote replaces the note of predecessor, which is the OID of the publisher's table whose rows were there before.
type recopiedNote struct {
	tableNote
	predecessor uint32
}

type columnNote struct {
	// Name, Type and Version are the publisher's.
	Name    ir.Name `json:"name"`
	Type    string  `json:"type,omitempty"`
	Version uint32  `json:"version,omitempty"`
	// Witness is the OID of a default, an index or a constraint on the publisher's, which any ALTER TYPE makes anew.
	Witness uint32 `json:"witness,omitempty"`
	// Local is the number of the subscriber's column. It is zero where only Name tells which that is.
	Local int32 `json:"local,omitempty"`
	// Unsent is set for a column that was withheld or dropped.
	Unsent bool `json:"unsent,omitempty"`
}

type copyNote struct {
	// Source is the OID of the publisher's object.
	Source uint32 `json:"source"`
	// Digest shows whether someone has changed the subscriber's since.
	Digest uint32 `json:"digest"`
	// IsNamesake is set if the two have had the same name.
	IsNamesake bool `json:"namesake,omitempty"`
}

// plainNotes is Notes without its methods.
type plainNotes Notes

// MarshalJSON compresses the notes, since Terraform writes the whole state after each resource.
func (n Notes) MarshalJSON() ([]byte, error) { return ir.Pack(plainNotes(n)) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (n *Notes) UnmarshalJSON(text []byte) error { return ir.Unpack(text, (*plainNotes)(n)) }

func addressKey(object *ir.SchemaObject) string {
	return fmt.Sprintf("%d.%d.%d", object.Address.Catalog, object.Address.OID, object.Address.Sub)
}

// digestOf covers the name too, since a restore gives the OIDs to other objects.
func digestOf(object *ir.SchemaObject) uint32 {
	texts := []string{string(object.ID.Kind)}
	if object.ID.Kind != ir.ColumnKind && object.ID.Kind != ir.TableKind {
		texts = append(texts, string(ownName(object)))
	}
	for _, property := range followedProperties[object.ID.Kind] {
		texts = append(texts, object.Properties[property])
	}
	return crc32.ChecksumIEEE([]byte(strings.Join(texts, "\x00")))
}

// sourceOf gives the OID of the publisher's object that one of the subscriber's was last seen to be like. It gives zero for
// an object that is the subscriber's own, or that someone has changed there.
func (p *planner) sourceOf(have *ir.SchemaObject) uint32 {
	if note, noted := p.notes.Copies[addressKey(have)]; noted && note.Digest == digestOf(have) {
		return note.Source
	}
	return 0
}

func (p *planner) isCopy(have *ir.SchemaObject) bool { return p.sourceOf(have) != 0 }

// noteCopy records that two objects are alike.
func (p *planner) noteCopy(want, have *ir.SchemaObject) {
	wasNamesake := p.isCopy(have) && p.notes.Copies[addressKey(have)].IsNamesake
	p.alike[addressKey(have)] = copyNote{Source: want.Address.OID, Digest: digestOf(have), IsNamesake: wasNamesake || ownName(want) == ownName(have)}
}

// nextNotes gives the notes after the decision. Those of a table that keeps its rows move on only once the stream has caught
// up, since they are what tells its earlier changes from its later ones.
func (p *planner) nextNotes(caughtUp bool) Notes {
	next := Notes{System: p.link.Publisher.Moment.System, Tables: map[uint32]tableNote{}, Labels: p.labelNotes, Copies: maps.Clone(p.alike)}
	for _, object := range p.subscriber.Objects {
		if key := addressKey(object); p.isCopy(object) && (!caughtUp || next.Copies[key].Source == 0) {
			next.Copies[key] = p.notes.Copies[key]
		}
	}
	// A table that has left the publications may come back, or have a foreign key that is in the way.
	for oid, note := range p.notes.Tables {
		if p.subscriber.table(note.Local) != nil {
			next.Tables[oid] = note
		}
	}
	for _, t := range p.tables {
		switch {
		case t.familyFate() == recopied:
			p.plan.recopiedNotes[t.want.Address.OID] = recopiedNote{tableNote: p.presentNote(t), predecessor: p.predecessorOf(t)}
		case caughtUp || len(t.keptSources()) == 0:
			delete(next.Tables, p.predecessorOf(t))
			next.Tables[t.want.Address.OID] = p.presentNote(t)
		case t.note != nil:
			next.Tables[t.want.Address.OID] = t.noteWithNewColumns()
		case p.predecessorOf(t) == 0:
			next.Tables[t.want.Address.OID] = p.firstNote(t)
		}
	}
	return next
}

// predecessorOf gives the OID of the publisher's table whose rows the subscriber's was noted to get, or zero.
func (p *planner) predecessorOf(t *table) uint32 {
	if t.have == nil {
		return 0
	}
	return p.notedSources[t.have.Address.OID]
}

func (p *planner) presentNote(t *table) tableNote {
	past := p.publisher.histories[t.want.Address.OID]
	note := tableNote{Name: t.name, Files: p.filesOf(t), Attachments: p.attachmentsOf(t), Columns: map[int32]columnNote{}, ColumnsEver: len(past.Columns), Unanalyzed: t.isUnanalyzed()}
	if t.have != nil {
		note.Local = t.have.Address.OID
	}
	for _, c := range t.columns {
		note.Columns[c.want.Address.Sub] = c.presentNote()
	}
	for _, c := range t.leftovers {
		kept := c.note
		kept.Unsent = true
		note.Columns[c.number] = kept
	}
	return note
}

func (c *column) presentNote() columnNote {
	note := columnNote{Name: c.name, Type: c.want.Properties[ir.PropType], Version: c.version, Unsent: !c.isSent && !c.want.Has(ir.PropGeneration)}
	if c.have != nil {
		note.Local = c.have.Address.Sub
	}
	if len(c.witnesses) > 0 {
		note.Witness = slices.Min(c.witnesses)
	}
	return note
}

// witnessesOf gives the OIDs that can be a column's columnNote.Witness.
func (p *planner) witnessesOf(want *ir.SchemaObject) []uint32 {
	var oids []uint32
	for _, object := range slices.Concat(want.Parts, p.publisher.dependents[want]) {
		isOwnDefault := object.ID.Kind == ir.DefaultKind && object.Parent == want
		if isOwnDefault || object.ID.Kind == ir.IndexKind || object.ID.Kind == ir.NamedConstraintKind {
			oids = append(oids, object.Address.OID)
		}
	}
	return oids
}

// mayBeRetyped is false if the column is proved to have had no ALTER TYPE since it was noted.
func (c *column) mayBeRetyped() bool {
	return c.note == nil || c.note.Version != c.version && !slices.Contains(c.witnesses, c.note.Witness)
}

// restingNotes gives the notes with the present files of each table that has gained no column and retyped none, so that a
// TRUNCATE or a VACUUM FULL of today casts no doubt on a later migration. Where the rows need no step, it also has the tables
// and copies that a killed apply has not come to note.
func (p *planner) restingNotes() Notes {
	notes := p.notes
	if !p.plan.MendsStream() && len(p.plan.Findings) == 0 {
		notes = p.plan.notes
	}
	notes.Tables = maps.Clone(notes.Tables)
	for _, t := range p.tables {
		oid := t.want.Address.OID
		if t.note != nil && t.note.ColumnsEver == len(p.publisher.histories[oid].Columns) && !slices.ContainsFunc(t.columns, (*column).mayBeRetyped) {
			note := notes.Tables[oid]
			note.Files = p.filesOf(t)
			notes.Tables[oid] = note
		}
	}
	return notes
}

// askForNewNote makes work for an apply where the publisher has added a column and no step is needed, as after a kill. That apply
// sees the stream past the migration, whose column may be gone again, and then notes the table.
func (p *planner) askForNewNote(t *table) {
	if t.source == nil || t.note == nil || t.note.ColumnsEver == 0 || p.stream != onItsWay || p.plan.Mended[t.name] {
		return
	}
	if t.note.ColumnsEver != len(p.publisher.histories[t.want.Address.OID].Columns) {
		p.plan.remarks = append(p.plan.remarks, "see the stream past a migration of "+t.name.String())
	}
}

// firstNote is for a table that keeps its rows and has no note, while any of its earlier changes may still be on their way.
func (p *planner) firstNote(t *table) tableNote {
	note := p.presentNote(t)
	note.ColumnsEver = 0
	for _, c := range t.columns {
		added := c.presentNote()
		added.Name = cmp.Or(c.declared().addedAs, c.name)
		note.Columns[c.want.Address.Sub] = added
		if c.have == nil && c.declared().addedAs == "" {
			delete(note.Columns, c.want.Address.Sub)
			note.Files = nil
		}
	}
	return note
}

// noteWithNewColumns keeps a table's note, and adds the columns that the decision gives it.
func (t *table) noteWithNewColumns() tableNote {
	note := *t.note
	note.Name, note.Columns, note.Unanalyzed = t.local, maps.Clone(note.Columns), t.isUnanalyzed()
	if note.Columns == nil {
		note.Columns = map[int32]columnNote{}
	}
	for _, c := range t.columns {
		added := c.presentNote()
		switch declared := c.declared(); {
		case declared.addedAs != "":
			added.Name = declared.addedAs
			note.Columns[c.want.Address.Sub] = added
		case c.note != nil && c.have != nil:
			known := *c.note
			known.Local = added.Local
			note.Columns[c.want.Address.Sub] = known
		}
	}
	return note
}

// filesOf gives the files of the publisher's table and its partitions.
func (p *planner) filesOf(t *table) map[uint32]uint32 {
	files := map[uint32]uint32{}
	if t.source == nil {
		return files
	}
	for _, leaf := range t.source.Leaves() {
		files[leaf.OID] = p.publisher.histories[leaf.OID].File
	}
	return files
}

// wasRewritten reports whether a source may have been rewritten since it was noted or, without a note, ever.
func (p *planner) wasRewritten(source *table) bool {
	for oid, file := range p.filesOf(source) {
		first := oid
		if source.note != nil {
			first = cmp.Or(source.note.Files[oid], oid)
		}
		if file != first {
			return true
		}
	}
	return false
}
