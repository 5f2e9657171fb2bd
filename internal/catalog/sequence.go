package catalog

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// tableAddress starts a subquery that gives a table's schema and name. The table's OID and a parenthesis must follow.
const tableAddress = "(SELECT ARRAY[(SELECT nspname FROM pg_namespace WHERE oid = t.relnamespace), t.relname] FROM pg_class t WHERE t.oid = "

// sequenceColumns gives the columns of a sequenceRow, from pg_sequence and the tables of sequenceJoins.
func sequenceColumns(canAskSetRole bool) string {
	become := "MEMBER"
	if canAskSetRole {
		become = "SET"
	}
	// A test gives NULL for a role that does not exist, and for a sequence that has just been dropped.
	privilege := func(test string) string { return "COALESCE(" + test + ", r.oid IS NULL)" }
	return strings.Join([]string{`(SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname,
  format('AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s %s', seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart,
    CASE WHEN seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END),
  seqincrement, seqmin, seqmax, seqcycle, seqcache > 1,
  COALESCE((SELECT attname FROM pg_attribute WHERE attrelid = o.refobjid AND attnum = o.refobjsubid), ''), ` + tableAddress + `o.refobjid),
  (SELECT json_agg(` + tableAddress + `(SELECT adrelid FROM pg_attrdef WHERE oid = d.objid))) FROM pg_depend d
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid AND d.classid = 'pg_attrdef'::regclass)`,
		ofExtensionColumn, "pg_get_userbyid(c.relowner)",
		privilege("pg_has_role(r.oid, c.relowner, 'USAGE')"), privilege("pg_has_role(r.oid, c.relowner, '" + become + "')"),
		privilege("has_schema_privilege(r.oid, c.relnamespace, 'USAGE')"),
		privilege("has_sequence_privilege(r.oid, c.oid, 'SELECT')"), privilege("has_sequence_privilege(r.oid, c.oid, 'UPDATE')"),
	}, ",\n  ")
}

// sequenceJoins joins pg_sequence to the sequence's relation c, to the column o that owns it, and to the role r, whose name
// is given as an expression. OFFSET 0 keeps the planner from scanning all of pg_class.
func sequenceJoins(role string) string {
	return `
  CROSS JOIN LATERAL (SELECT * FROM pg_class WHERE oid = seqrelid OFFSET 0) c
  LEFT JOIN LATERAL (SELECT refobjid, refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid
    AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i') LIMIT 1) o ON true
  LEFT JOIN (SELECT oid FROM pg_roles WHERE rolname = ` + role + `) r ON true`
}

type sequenceRow struct {
	ir.TableName
	Definition                                              string
	Increment, Min, Max                                     int64
	Cycles, Cached                                          bool
	OwningColumn                                            ir.Name
	OwningTable                                             []ir.Name
	Callers                                                 [][2]ir.Name
	OfExtension                                             bool
	Owner                                                   ir.Name
	Owned, MayBecomeOwner, SchemaUsable, MayRead, MayUpdate bool
}

func (r sequenceRow) sequence() ir.Sequence {
	sequence := ir.Sequence{
		Name: r.TableName, Definition: r.Definition, Increment: r.Increment, Min: r.Min, Max: r.Max,
		Descends: r.Increment < 0, Cycles: r.Cycles, Cached: r.Cached, Column: r.OwningColumn, OfExtension: r.OfExtension, Owner: r.Owner,
		Owned: r.Owned, MayBecomeOwner: r.MayBecomeOwner, SchemaUsable: r.SchemaUsable, MayRead: r.MayRead, MayUpdate: r.MayUpdate,
	}
	if r.OwningTable != nil {
		sequence.Serves = []ir.TableName{{Schema: r.OwningTable[0], Name: r.OwningTable[1]}}
	}
	sequence.Serves = append(sequence.Serves, sortedNames(r.Callers)...)
	return sequence
}

// ReadOwnSequences reads the database's sequences, with the current role's privileges.
func ReadOwnSequences(major ir.Major, into *ir.Sequences) pg.Statement {
	return readSequences(sequenceColumns(major.Has(ir.SetOption)), "current_user", "c.relpersistence <> 't'", into)
}

// ReadSequences reads the database's sequences, with a role's privileges. It is for a subscriber that can copy sequences,
// which it does into unlogged ones too.
func ReadSequences(role ir.Name, into *ir.Sequences) pg.Statement {
	return readSequences(sequenceColumns(true), "$1", "c.relpersistence <> 't'", into, pg.Text(role))
}

// ReadPublishedSequences is ReadSequences for a publisher, and reads the sequences that all_sequences takes in.
func ReadPublishedSequences(role ir.Name, into *ir.Sequences) pg.Statement {
	return readSequences(sequenceColumns(true), "$1", "c.relpersistence = 'p'", into, pg.Text(role))
}

func readSequences(columns, role, condition string, into *ir.Sequences, args ...pg.Arg) pg.Statement {
	*into = ir.Sequences{}
	sql := fmt.Sprintf("SELECT %s\nFROM pg_sequence%s\nWHERE %s AND c.oid >= %s", columns, sequenceJoins(role), condition, pg.FirstUserOID)
	return pg.Query(sql, func(r sequenceRow) error {
		(*into)[r.TableName] = r.sequence()
		return nil
	}, args...)
}

// ReadSequenceStates waits for the sequences' locks, and fails if one may not be read.
func ReadSequenceStates(names []ir.TableName, into map[ir.TableName]ir.SequenceState) []pg.Statement {
	// PostgreSQL 14 takes seconds to plan one UNION of thousands.
	const perStatement = 25
	type row struct {
		Place int
		ir.SequenceState
	}
	var statements []pg.Statement
	for some := range slices.Chunk(names, perStatement) {
		statements = append(statements, pg.Query(sqlgen.SequenceStates(some), func(r row) error {
			into[some[r.Place]] = r.SequenceState
			return nil
		}).Reading(some...))
	}
	return statements
}

// TryReadSequenceState reads nothing if the sequence is locked or may not be read.
func TryReadSequenceState(name ir.TableName, into map[ir.TableName]ir.SequenceState) pg.Statement {
	statement := ReadSequenceStates([]ir.TableName{name}, into)[0]
	statement.Refused, statement.SkipIfLocked = leaveUnknown, true
	return statement
}

// ReadSequenceValues is for servers that can copy sequences. Unlike ReadSequenceStates it takes one statement for any number,
// and leaves out those that may not be read. It locks each sequence against DDL, and reads none if one is locked already.
func ReadSequenceValues(sequences []ir.TableName, into ir.SequenceValues) pg.Statement {
	type row struct {
		ir.TableName
		Value *int64
	}
	schemas, names := splitNames(sequences)
	statement := pg.Query(`
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, COALESCE(pg_sequence_last_value(c.oid),
  (SELECT LEAST(GREATEST(last_value::numeric - seqincrement, -9223372036854775808), 9223372036854775807)::int8
    FROM pg_get_sequence_data(c.oid) WHERE NOT is_called))
FROM pg_class c JOIN pg_sequence ON seqrelid = c.oid WHERE c.oid = ANY (ARRAY(`+namedTables+`))`, func(r row) error {
		if r.Value != nil {
			into[r.TableName] = *r.Value
		}
		return nil
	}, schemas, names)
	statement.Refused, statement.SkipIfLocked = leaveUnknown, true
	return statement
}
