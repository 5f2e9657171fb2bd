package catalog

import (
	"slices"
	"strconv"

	"github.com/jackc/pglogrepl"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadBacklog reads the shapes of the tables in the changes that are still to be applied, up to a limit on messages.
func (c SlotChanges) ReadBacklog(major ir.Major, most int, into *ir.Backlog) pg.Statement {
	*into = ir.Backlog{Whole: true}
	source, args := c.changes(major, strconv.Itoa(most))
	type row struct {
		Data        []byte
		First, Last string
		LastLookup  string
		Writer      uint32
		Cut         bool
	}
	relations, isListed := map[uint32]*pglogrepl.RelationMessage{}, map[ir.StreamValue]bool{}
	// A table is described once, and again after each change to it. A message has its table's OID after its kind, and that of a
	// TRUNCATE has those of all its tables five bytes later. Each description comes before the changes that go by it.
	return pg.Query(`
WITH messages AS MATERIALIZED (
  SELECT n, xid, data, chr(get_byte(data, 0)) AS kind, max(lsn) OVER (PARTITION BY xid::text) AS ends FROM `+source+`),
mentions AS (
  SELECT n, kind, ends, substring(data FROM start FOR 4) AS relation
  FROM messages, generate_series(CASE kind WHEN 'T' THEN 7 ELSE 2 END, CASE kind WHEN 'T' THEN length(data) ELSE 2 END, 4) start
  WHERE kind = 'R' OR kind IN ('I', 'U', 'D', 'T') AND ends > $3::pg_lsn),
shapes AS (
  SELECT described, min(ends) AS first, max(ends) AS last, max(ends) FILTER (WHERE kind IN ('U', 'D')) AS last_lookup, min(n) AS first_change FROM (
    SELECT *, max(n) FILTER (WHERE kind = 'R') OVER (PARTITION BY relation ORDER BY n) AS described FROM mentions) changes
  WHERE kind <> 'R' GROUP BY described)
SELECT data, first, last, last_lookup, writer, (SELECT count(*) >= `+strconv.Itoa(most)+` FROM messages) FROM (
  SELECT first_change - 0.5, relation.data, first::text, last::text, coalesce(last_lookup::text, ''), change.xid::text::oid
  FROM shapes JOIN messages relation ON relation.n = described JOIN messages change ON change.n = first_change
  UNION ALL (SELECT n, data, '', '', '', 0 FROM messages
    WHERE kind IN ('I', 'U', 'D') AND ends = (SELECT min(first) FROM shapes) AND length(data) <= 65536 ORDER BY n LIMIT 1000)
  UNION ALL SELECT 0, NULL, '', '', '', 0) found(place, data, first, last, last_lookup, writer) ORDER BY place`, func(r row) error {
		into.Whole = !r.Cut
		if r.Data == nil {
			return nil
		}
		message, err := pglogrepl.Parse(r.Data)
		if relation, isRelation := message.(*pglogrepl.RelationMessage); isRelation {
			shape := streamShape(relation)
			shape.First, shape.Last, shape.LastLookup, shape.Writer = ir.ParseLSN(r.First), ir.ParseLSN(r.Last), ir.ParseLSN(r.LastLookup), r.Writer
			into.Shapes, relations[relation.RelationID] = append(into.Shapes, shape), relation
		}
		for _, value := range userValues(message, relations) {
			if !isListed[value] {
				into.NextValues, isListed[value] = append(into.NextValues, value), true
			}
		}
		return err
	}, append(args, pg.Text(ir.ParseLSN(c.Applied).String()))...).Decoding()
}

// userValues gives the short values of user-defined types in a change.
func userValues(message pglogrepl.Message, relations map[uint32]*pglogrepl.RelationMessage) []ir.StreamValue {
	const firstUserOID, longest = 16384, 1000
	var table uint32
	var tuples []*pglogrepl.TupleData
	switch change := message.(type) {
	case *pglogrepl.InsertMessage:
		table, tuples = change.RelationID, append(tuples, change.Tuple)
	case *pglogrepl.UpdateMessage:
		table, tuples = change.RelationID, append(tuples, change.OldTuple, change.NewTuple)
	case *pglogrepl.DeleteMessage:
		table, tuples = change.RelationID, append(tuples, change.OldTuple)
	}
	var values []ir.StreamValue
	for _, tuple := range slices.DeleteFunc(tuples, func(tuple *pglogrepl.TupleData) bool { return tuple == nil }) {
		for i, value := range tuple.Columns {
			valueType := relations[table].Columns[i].DataType
			if valueType >= firstUserOID && value.DataType == pglogrepl.TupleDataTypeText && len(value.Data) <= longest {
				values = append(values, ir.StreamValue{Table: table, Type: valueType, Text: string(value.Data)})
			}
		}
	}
	return values
}

func streamShape(relation *pglogrepl.RelationMessage) ir.StreamShape {
	const isPartOfKey = 1
	shape := ir.StreamShape{OID: relation.RelationID, Name: ir.TableName{Schema: ir.Name(relation.Namespace), Name: ir.Name(relation.RelationName)}}
	var key []ir.Name
	for _, column := range relation.Columns {
		shape.Columns = append(shape.Columns, ir.Name(column.Name))
		if column.Flags&isPartOfKey != 0 {
			key = append(key, ir.Name(column.Name))
		}
	}
	shape.Key = ir.NewNames(key...)
	return shape
}
