package follow

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// stage says when a step runs. The stages run in this order, and the steps of one in the order of their decision.
type stage int

// The stages before the refresh.
const (
	// foundations are schemas, extensions and collations. Only trying shows whether the server has a locale, so they come first.
	foundations stage = iota
	detaching
	renames
	labels
	// loosening takes away what would refuse a change that the publisher allows.
	loosening
	shaping
	keys
	// partitions attaches new ones to a table that was there.
	partitions
	// waiting holds what is not due until the stream has got further.
	waiting
	// reshaping runs in the transaction that empties tables for a recopy.
	reshaping
)

// The stages after the copy and the wait for the stream.
const (
	standInsOut stage = iota + reshaping + 1
	completing
	indexes
	constraints
	foreignKeys
	attaching
	analyzing
)

// manner is how a step's statements are run.
type manner int

const (
	// locksTable runs in one transaction, which briefly locks the step's table, if it has one, against everyone.
	locksTable manner = iota
	// alone is locksTable in a transaction that no other step shares.
	alone
	// scans reads the whole table, under a lock that holds up no query.
	scans
	// builds creates an index on a table that nothing uses yet.
	builds
	// concurrently runs outside any transaction block.
	concurrently
)

// step is one transaction on the subscriber.
type step struct {
	// entry words it for pending. Steps that belong together have the same.
	entry  string
	stage  stage
	manner manner
	// table is the table that it locks, if any. isNew is set if the same apply has created that, and alsoLocks.
	table ir.TableName
	isNew bool
	// alsoLocks is the table that a new foreign key refers to, and drops the index or constraint that the step drops.
	alsoLocks  ir.TableName
	drops      *ir.SchemaObject
	statements []statement
	// undo takes away what the step, or the one before it, leaves behind when it fails.
	undo string
	// until is, for a waiting step, where the last transaction ends that must be applied first.
	until ir.LSN
	// renames is set for a step that leads a table to this name, which must come before any refresh.
	renames ir.TableName
	// partitionOf is set for a step that attaches a partition of a table which is sent through its root.
	partitionOf ir.TableName
	// isLikely marks a last resort for which the transaction speaks at which the stream has stopped.
	isLikely bool
}

type statement struct {
	sql string
	// code and runAs are as in a pg.Statement.
	code  ir.OwnerCode
	runAs ir.Name
}

func plain(sql ...string) []statement {
	statements := make([]statement, len(sql))
	for i, text := range sql {
		statements[i] = statement{sql: text}
	}
	return statements
}

// shown gives the statement for logs and plans.
func (s step) shown(statement statement) string {
	if ir.HoldsSecret(statement.sql) {
		return "-- The statement to " + ir.OneLine(s.entry) + " is not shown, since it seems to hold a secret"
	}
	return sqlgen.OneLine(statement.sql)
}

// Plan is what it takes for a subscriber's schema to follow its publisher's.
type Plan struct {
	Findings []check.Finding
	// Created holds the published tables and sequences that it creates, and Renamed the tables that it renames, by their new names.
	Created map[ir.TableName]bool
	Renamed map[ir.TableName]ir.TableName
	// Mended holds the tables that it changes so that they take their rows, or for which it has a finding.
	Mended map[ir.TableName]bool
	// RestingNotes is for a run that makes none of its steps.
	RestingNotes Notes

	steps  []step
	doubts []doubt
	// remarks holds the entries of pending that are no steps.
	remarks []string
	// newTables holds all the tables that it creates.
	newTables map[ir.TableName]bool
	// newFunctions holds the OIDs, on the publisher, of the functions that it creates or replaces.
	newFunctions map[uint32]bool
	// isMigrated is set if the publisher's tables are not as they were noted.
	isMigrated bool
	// notes is for a stream that has not been seen to catch up, and finalNotes for one that has.
	notes, finalNotes Notes
	// recopiedNotes holds those of the tables of a recopy, for once that has emptied them.
	recopiedNotes map[uint32]recopiedNote
}

// between gives the steps of the stages from first to last. It is for a finished plan, whose steps are in their order.
func (p *Plan) between(first, last stage) []step {
	from := leading(p.steps, func(s step) bool { return s.stage < first })
	to := leading(p.steps, func(s step) bool { return s.stage <= last })
	return p.steps[from:to:to]
}

func (p *Plan) due() []step   { return p.between(foundations, partitions) }
func (p *Plan) waits() []step { return p.between(waiting, waiting) }
func (p *Plan) later() []step { return p.between(standInsOut, analyzing) }

// MendsStream reports whether the plan has anything to do, or to refuse, before the rows arrive.
func (p *Plan) MendsStream() bool { return len(p.between(foundations, reshaping))+len(p.remarks) > 0 }

// HasDueSteps reports whether anything is to be done at once.
func (p *Plan) HasDueSteps() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.stage <= partitions })
}

// HasLaterSteps reports whether anything is left for after the copy.
func (p *Plan) HasLaterSteps() bool { return len(p.later()) > 0 }

// Pending has an entry for each object, with those of the refresh in their place.
func (p *Plan) Pending(ofRefresh []string) []string {
	entries, listed := slices.Clone(p.remarks), map[string]bool{}
	add := func(steps []step) {
		for _, s := range steps {
			if !listed[s.entry] {
				entries, listed[s.entry] = append(entries, s.entry), true
			}
		}
	}
	add(p.between(foundations, reshaping))
	entries = append(entries, ofRefresh...)
	add(p.later())
	return entries
}

// Left has an entry for each object that an apply has left for after a copy.
func (p *Plan) Left() []string { return (&Plan{steps: p.later()}).Pending(nil) }

// Scripts gives the statements before the refresh, and those after the copy.
func (p *Plan) Scripts() (before, after string) {
	return script(p.between(foundations, waiting)), script(p.later())
}

func script(steps []step) string {
	var lines []string
	for _, s := range steps {
		for _, statement := range s.statements {
			lines = append(lines, s.shown(statement)+";")
		}
	}
	return strings.Join(lines, "\n")
}

// Reshaping gives the steps by which the tables of a recopy get their new shape.
func (p *Plan) Reshaping() []diff.Step {
	var steps []diff.Step
	for _, s := range p.between(reshaping, reshaping) {
		for _, statement := range s.statements {
			reshape := diff.ReshapeTable{Table: s.table, Statement: statement.sql, RunAs: statement.runAs, OwnerCode: statement.code}
			if ir.HoldsSecret(statement.sql) {
				reshape.Redacted = s.shown(statement)
			}
			steps = append(steps, reshape)
		}
	}
	return steps
}
