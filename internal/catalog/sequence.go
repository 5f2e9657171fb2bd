package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

const sequencesQuery = `
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname,
  format('AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s %s', seqtypid::regtype, seqincrement, seqmin, seqmax, seqstart,
    CASE WHEN seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END),
  seqincrement < 0, pg_get_userbyid(c.relowner), has_sequence_privilege(r.oid, c.oid, 'SELECT') IS NOT FALSE,
  has_sequence_privilege(r.oid, c.oid, 'UPDATE') IS NOT FALSE, pg_has_role(r.oid, c.relowner, 'SET') IS NOT FALSE
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid LEFT JOIN pg_roles r ON r.rolname = $1
WHERE c.relpersistence <> 't' AND c.oid >= ` + pg.FirstUserOID

// ReadPublishedSequences reads those that all_sequences takes in, as they are for the role.
func ReadPublishedSequences(role ir.Name, into *ir.Sequences) pg.Statement {
	return readSequences(sequencesQuery+" AND c.relpersistence = 'p'", role, into)
}

// ReadSequences reads the unlogged ones too, into which a subscriber can copy.
func ReadSequences(role ir.Name, into *ir.Sequences) pg.Statement {
	return readSequences(sequencesQuery, role, into)
}

func readSequences(sql string, role ir.Name, into *ir.Sequences) pg.Statement {
	*into = ir.Sequences{}
	type row struct {
		ir.TableName
		ir.Sequence
	}
	return pg.Query(sql, func(r row) error {
		(*into)[r.TableName] = r.Sequence
		return nil
	}, pg.Text(role))
}

// ReadSequenceValues locks each of the sequences against DDL. It reads none if one is locked already.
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
