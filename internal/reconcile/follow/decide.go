// Package follow has a subscriber's schema follow its publisher's.
//
// decide is a pure function from the two catalogs, the slot's backlog and the notes of the last apply to steps and findings.
// What is still to do is what is missing, so a Follower decides again after each round of steps, and needs no record of them.
package follow

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Request says what is to follow what.
type Request struct {
	Mode ir.SyncMode
	// Link must have its publisher.
	Link ir.Link
	// Recopy holds the tables that the change copies again. A partitioned table stands for its partitions.
	Recopy []ir.TableName
	Notes  Notes
	// Finishes is set if the apply that creates the subscription also waits for its copy.
	Finishes bool
	// IsWaived reports whether the user accepts a finding.
	IsWaived func(check.Finding) bool
}

// streamState is how a subscription's stream stood when it was looked at.
type streamState int

const (
	// onItsWay may yet apply changes from before any migration.
	onItsWay streamState = iota
	// stopped has no worker, and stuck has also failed again since the last steps.
	stopped
	stuck
	// caughtUp has applied every change from before the publisher's catalog was read.
	caughtUp
)

// observation is all that a decision is made from.
type observation struct {
	mode                  ir.SyncMode
	link                  ir.Link
	notes                 Notes
	publisher, subscriber *catalogOf
	status                ir.Status
	recopy                map[ir.TableName]bool
	stream                streamState
	// backlog is nil unless the stream has stopped, and its slot could be read. knowsApplied is set if the role may see how far
	// the subscriber has got. Otherwise the backlog may start with changes that have been applied.
	backlog      *ir.Backlog
	knowsApplied bool
	// answers holds what the rows have said to the doubts of an earlier decision.
	answers map[string]answer
	// made holds the tables that this apply has created, and unused is set while nothing can be using those.
	made     map[ir.TableName]bool
	unused   bool
	isWaived func(check.Finding) bool
}

// planner makes one decision.
type planner struct {
	observation
	plan Plan
	// suspectsRules is set where nothing else explains a failing stream. The publisher may have been without a rule for a while.
	suspectsRules bool
	// tables has each table after its parents.
	tables  []*table
	tableOf map[*ir.SchemaObject]*table
	// supplied holds the publisher's objects that have been dealt with, and written those that a step creates or replaces.
	supplied, written map[*ir.SchemaObject]bool
	// dropped holds the subscriber's indexes and constraints that a step which is due drops.
	dropped    map[*ir.SchemaObject]bool
	obstacles  map[*ir.SchemaObject]*obstacle
	authorship map[*ir.SchemaObject]authorship
	// bySource holds the subscriber's copies by the OIDs of their sources.
	bySource map[uint32]*ir.SchemaObject
	// notedSources holds the OID of the publisher's table for that of each noted table of the subscriber's.
	notedSources map[uint32]uint32
	// newNames maps the spellings of the subscriber's objects to those that the steps give them.
	newNames map[string]string
	// takenNames holds the names of the relations that the steps create.
	takenNames map[ir.TableName]bool
	newSchemas map[ir.Name]bool
	// granted holds the GRANTs on schemas that the steps have.
	granted     map[string]bool
	namedInBody func(*ir.SchemaObject) []*ir.SchemaObject
	// doubtfulEnums holds the enums of which a label may have been renamed.
	doubtfulEnums map[*ir.SchemaObject]bool
	// lastResorts holds the steps whose moment the stream does not show.
	lastResorts []step
	alike       map[string]copyNote
	labelNotes  map[uint32]string
}

func decide(seen observation) *Plan {
	plan := newPlanner(seen).decide()
	isFailing := seen.stream == stuck || seen.stream == stopped && seen.status.ApplyErrors != 0 && !seen.status.Disabled
	if !isFailing || seen.backlog == nil || len(seen.backlog.Shapes) == 0 || plan.MendsStream() {
		return plan
	}
	p := newPlanner(seen)
	p.suspectsRules = true
	return p.decide()
}

func (p *planner) decide() *Plan {
	p.chooseTables()
	p.traceStream()
	for _, t := range p.tables {
		p.detach(t)
		p.refuseReattached(t)
		p.refuseReplacedParent(t)
		p.createTable(t)
	}
	for _, t := range p.tables {
		p.followColumns(t)
	}
	p.createPublishedSequences()
	p.standIn()
	for _, t := range p.tables {
		p.pairRules(t)
	}
	for _, t := range slices.Backward(p.tables) {
		p.followKey(t)
	}
	for _, t := range p.tables {
		p.attachToPresentTable(t)
		for _, partition := range t.looseChildren {
			p.attachThroughRoot(partition, t)
		}
		p.loosenRules(t)
		p.loosenColumns(t)
	}
	p.loosenFormerTables()
	for _, t := range p.tables {
		p.completeColumns(t)
		p.askForNewNote(t)
	}
	// An index of a partitioned table takes over those of its partitions, so theirs come first.
	for _, t := range slices.Backward(p.tables) {
		p.completeRules(t)
		p.attachLater(t)
		p.analyze(t)
	}
	p.checkRights()
	p.openSchemasToOwners()
	p.placeLastResorts()
	p.confineKeyCode()

	slices.SortStableFunc(p.plan.steps, func(a, b step) int { return cmp.Compare(a.stage, b.stage) })
	p.plan.Findings = check.Distinct(p.plan.Findings)
	p.plan.notes, p.plan.finalNotes = p.nextNotes(false), p.nextNotes(true)
	p.plan.RestingNotes = p.restingNotes()
	// A pointer into the planner would keep it and both catalogs alive.
	return new(p.plan)
}

func newPlanner(seen observation) *planner {
	p := &planner{
		observation: seen, tableOf: map[*ir.SchemaObject]*table{}, supplied: map[*ir.SchemaObject]bool{}, written: map[*ir.SchemaObject]bool{},
		obstacles: map[*ir.SchemaObject]*obstacle{}, authorship: map[*ir.SchemaObject]authorship{}, bySource: map[uint32]*ir.SchemaObject{},
		newNames: map[string]string{}, takenNames: map[ir.TableName]bool{}, newSchemas: map[ir.Name]bool{}, granted: map[string]bool{},
		namedInBody: schema.NamedInBodies(seen.publisher.Schema), doubtfulEnums: map[*ir.SchemaObject]bool{},
		alike: map[string]copyNote{}, labelNotes: map[uint32]string{}, notedSources: map[uint32]uint32{}, dropped: map[*ir.SchemaObject]bool{},
	}
	p.plan = Plan{Created: map[ir.TableName]bool{}, Renamed: map[ir.TableName]ir.TableName{}, Mended: map[ir.TableName]bool{}, newFunctions: map[uint32]bool{}}
	p.plan.newTables, p.plan.recopiedNotes = map[ir.TableName]bool{}, map[uint32]recopiedNote{}
	if seen.link.Publisher.Moment.IsOtherCluster(ir.Moment{System: seen.notes.System}) {
		p.notes = Notes{}
	}
	for oid, note := range p.notes.Tables {
		p.notedSources[note.Local] = oid
	}
	for _, object := range seen.subscriber.Objects {
		if source := p.sourceOf(object); source != 0 && object.ID.Kind != ir.ColumnKind {
			p.bySource[source] = object
		}
	}
	return p
}

func (p *planner) copiesTablesWhole() bool { return p.mode == ir.SyncTables }

func (p *planner) add(s step) {
	if len(s.statements) > 0 {
		p.plan.steps = append(p.plan.steps, s)
	}
}

// stepOn starts a step that locks a table.
func (p *planner) stepOn(t *table, when stage, entry string, statements ...statement) step {
	name := t.local
	if when > reshaping {
		name = t.name
	} else {
		t.markMended(p.plan.Mended)
	}
	return step{entry: entry, stage: when, table: name, isNew: p.isNew(t), statements: statements}
}

func (p *planner) addOn(t *table, when stage, entry string, statements ...statement) {
	if len(statements) > 0 {
		p.add(p.stepOn(t, when, entry, statements...))
	}
}

// isNew reports whether this apply creates a table, or has.
func (p *planner) isNew(t *table) bool { return t.have == nil || p.made[t.name] }

// isUnused reports whether nothing can be held up by a lock on the table.
func (p *planner) isUnused(t *table) bool { return p.unused && p.isNew(t) }

// write gives the statements of a step on one object.
func (p *planner) write(s ir.SchemaStep) []string { return sqlgen.SchemaStep(s, p.subscriber.Major) }

// placeLastResorts has those steps wait while any other may get the stream further, or nothing shows that it has come to them.
func (p *planner) placeLastResorts() {
	othersAreDue := p.plan.HasDueSteps()
	someAreLikely := slices.ContainsFunc(p.lastResorts, func(s step) bool { return s.isLikely })
	for _, s := range p.lastResorts {
		if p.stream != caughtUp && (othersAreDue || p.stream != stuck || someAreLikely && !s.isLikely) {
			s.stage = waiting
		}
		p.add(s)
	}
}

var withPartitions = strings.NewReplacer("ON ONLY ", "ON ")

// areAlike compares a definition of the publisher's with one of the subscriber's, as that will read after the renames.
func (p *planner) areAlike(t *table, wanted, held string) bool {
	return wanted == held || schema.PrintAlike(p.publisher.Schema, p.subscriber.Schema, withPartitions.Replace(wanted), withPartitions.Replace(p.respell(t, held)))
}

var spelledName = ir.LazyRegexp(`'[^']*'|(?:"[^"]*")+(?:\.(?:"[^"]*")+)?`)

// respell gives the objects and the table's columns in a definition of the subscriber's their new names. t may be nil.
func (p *planner) respell(t *table, definition string) string {
	return spelledName().ReplaceAllStringFunc(definition, func(name string) string {
		if t != nil {
			if c := find(t.columns, func(c *column) bool { return c.have != nil && c.have.Spelling == name }); c != nil {
				return c.want.Spelling
			}
		}
		return cmp.Or(p.newNames[name], name)
	})
}
