package catalog

import (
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
		Writer      uint32
		Cut         bool
	}
	// A table is described once, and again after each change to it. A message has its table's OID after its kind, and that of a
	// TRUNCATE has those of all its tables five bytes later. The last row has the changes of the first transaction.
	return pg.Query(`
WITH messages AS MATERIALIZED (
  SELECT n, xid, data, chr(get_byte(data, 0)) AS kind, max(lsn) OVER (PARTITION BY xid::text) AS ends FROM `+source+`),
mentions AS (
  SELECT n, xid, kind, ends, substring(data FROM start FOR 4) AS relation
  FROM messages, generate_series(CASE kind WHEN 'T' THEN 7 ELSE 2 END, CASE kind WHEN 'T' THEN length(data) ELSE 2 END, 4) start
  WHERE kind = 'R' OR kind IN ('I', 'U', 'D', 'T') AND ends > $3::pg_lsn),
shapes AS (
  SELECT described, min(ends) AS first, max(ends) AS last, min(n) AS first_change FROM (
    SELECT *, max(n) FILTER (WHERE kind = 'R') OVER (PARTITION BY relation ORDER BY n) AS described FROM mentions) changes
  WHERE kind <> 'R' GROUP BY described)
SELECT * FROM (
  SELECT relation.data, first::text, last::text, change.xid::text::oid, false
  FROM shapes JOIN messages relation ON relation.n = described JOIN messages change ON change.n = first_change ORDER BY first_change) found
UNION ALL SELECT string_agg(left_part, ''), '', '', 0, (SELECT count(*) >= `+strconv.Itoa(most)+` FROM messages)
FROM (SELECT substring(data FOR 8192) FROM messages WHERE kind IN ('I', 'U', 'D') AND ends = (SELECT min(first) FROM shapes) LIMIT 2000) next(left_part)`,
		func(r row) error {
			if r.First == "" {
				into.Next, into.Whole = r.Data, !r.Cut
				return nil
			}
			message, err := pglogrepl.Parse(r.Data)
			if relation, isRelation := message.(*pglogrepl.RelationMessage); isRelation {
				shape := streamShape(relation)
				shape.First, shape.Last, shape.Writer = ir.ParseLSN(r.First), ir.ParseLSN(r.Last), r.Writer
				into.Shapes = append(into.Shapes, shape)
			}
			return err
		}, append(args, pg.Text(ir.ParseLSN(c.Applied).String()))...).Decoding()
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
