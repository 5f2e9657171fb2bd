package catalog

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/jackc/pglogrepl"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// SlotChanges is what an idle slot would send to a subscription. Reading it consumes nothing, and needs REPLICATION.
type SlotChanges struct {
	Subscription *ir.Subscription
	// Applied is where the last transaction that the subscriber has applied ends. The slot may stand before that.
	Applied string
}

// changes gives an item for a FROM clause, with its arguments. The server checks the limit on messages only at the end of a transaction.
func (c SlotChanges) changes(major ir.Major, limit string) (string, []pg.Arg) {
	options := []string{"proto_version", "1", "publication_names", sqlgen.NameList(c.Subscription.Publications)}
	if origin := c.Subscription.Options[ir.Origin]; origin != "" && major.Has(ir.Origin.Feature()) {
		options = append(options, "origin", string(origin))
	}
	return "pg_logical_slot_peek_binary_changes($1, NULL, " + limit + ", VARIADIC $2::text[]) WITH ORDINALITY c(lsn, xid, data, n)",
		[]pg.Arg{pg.Text(c.Subscription.Slot), pg.Array(options)}
}

// ReadAny reads whether any change is still to be applied. If the query reaches its limit on messages, the answer is yes.
func (c SlotChanges) ReadAny(major ir.Major, into *bool) pg.Statement {
	const most = "100000"
	source, args := c.changes(major, most)
	// PostgreSQL 14 sends empty transactions too. The messages K and r commit or roll back a prepared transaction.
	return pg.Query(`
SELECT COALESCE(bool_or(pending) OR sum(messages) >= `+most+`, false) FROM (
  SELECT count(*) AS messages, bool_or(chr(get_byte(data, 0)) IN ('I', 'U', 'D', 'T', 'K', 'r')) AND max(lsn) > $3::pg_lsn AS pending
  FROM `+source+` GROUP BY xid::text) transactions`, func(row struct{ Pending bool }) error {
		*into = row.Pending
		return nil
	}, append(args, pg.Text(cmp.Or(c.Applied, "0/0")))...).Decoding()
}

// ReadTally counts the changes of each table that are still to be applied, up to a limit on messages.
func (c SlotChanges) ReadTally(major ir.Major, into *ir.Tally) pg.Statement {
	*into = ir.Tally{Changes: map[ir.TableName]int64{}}
	const most = "1000000"
	source, args := c.changes(major, most)
	type row struct {
		ir.TableName
		Changes int64
		Cut     bool
	}
	// A row's message has its table's OID after its kind, and that of a TRUNCATE has the first table's five bytes later.
	return pg.Query(`
WITH messages AS MATERIALIZED (
  SELECT max(lsn) OVER (PARTITION BY xid::text) AS ends, chr(get_byte(data, 0)) AS kind,
    substring(data FROM CASE chr(get_byte(data, 0)) WHEN 'T' THEN 7 ELSE 2 END FOR 4) AS relation FROM `+source+`),
tally AS (SELECT ('x' || encode(relation, 'hex'))::bit(32)::int8::oid AS oid, count(*) AS changes FROM messages
  WHERE kind IN ('I', 'U', 'D', 'T') AND ends > $3::pg_lsn GROUP BY relation)
SELECT n.nspname, c.relname, changes, (SELECT count(*) >= `+most+` FROM messages)
FROM tally JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace`, func(r row) error {
		into.Changes[r.TableName], into.Cut = r.Changes, r.Cut
		return nil
	}, append(args, pg.Text(cmp.Or(c.Applied, "0/0")))...).Decoding()
}

// ReadNext reads the first transaction that is still to be applied: all of its tables, and its first rows. into stays
// zero if there is no such transaction.
func (c SlotChanges) ReadNext(major ir.Major, into *ir.Transaction) pg.Statement {
	*into = ir.Transaction{}
	const mostBytes = "8000000"
	source, args := c.changes(major, "5000")
	decoder := decoder{applied: ir.ParseLSN(c.Applied), next: into, relations: map[uint32]*pglogrepl.RelationMessage{}, rewritten: map[uint32]bool{}}
	// The first five bytes of a row's message give its kind and its table.
	return pg.Query(`
WITH messages AS (SELECT n, xid, data, sum(length(data)) OVER (ORDER BY n) AS bytes FROM `+source+`)
SELECT data FROM messages WHERE bytes < `+mostBytes+` OR chr(get_byte(data, 0)) NOT IN ('I', 'U', 'D')
  OR n IN (SELECT min(n) FROM messages GROUP BY xid::text, substring(data FOR 5)) ORDER BY n`,
		func(row struct{ Data []byte }) error {
			if message, err := parseMessage(row.Data); err == nil {
				decoder.take(message)
			}
			return nil
		}, args...).Decoding()
}

// parseMessage takes the start of a prepared transaction, which the parser does not know, for that of any other. Both
// begin with the position at which it finishes.
func parseMessage(data []byte) (pglogrepl.Message, error) {
	const beginPrepare = 'b'
	if len(data) > 8 && data[0] == beginPrepare {
		return &pglogrepl.BeginMessage{FinalLSN: pglogrepl.LSN(binary.BigEndian.Uint64(data[1:]))}, nil
	}
	return pglogrepl.Parse(data)
}

// mostInserts bounds the rows of one table that are kept.
const mostInserts = 1000

// decoder picks one transaction out of pgoutput's messages.
type decoder struct {
	applied   ir.LSN
	next      *ir.Transaction
	relations map[uint32]*pglogrepl.RelationMessage
	// rewritten holds the tables in which the transaction has done more than insert.
	rewritten map[uint32]bool
	// commit is the commit position of the transaction being read, or is empty while a transaction is passed over.
	commit string
}

func (d *decoder) take(message pglogrepl.Message) {
	switch m := message.(type) {
	case *pglogrepl.RelationMessage:
		d.relations[m.RelationID] = m
	case *pglogrepl.BeginMessage:
		d.commit = ""
		if d.next.Commit == "" && ir.LSN(m.FinalLSN) >= d.applied {
			d.commit = m.FinalLSN.String()
		}
	case *pglogrepl.InsertMessage:
		d.insert(m)
	case *pglogrepl.UpdateMessage:
		d.rewrite(m.RelationID)
	case *pglogrepl.DeleteMessage:
		d.rewrite(m.RelationID)
	case *pglogrepl.TruncateMessage:
		d.rewrite(m.RelationIDs...)
		for _, id := range m.RelationIDs {
			if table, wanted := d.touch(id); wanted {
				d.next.Truncated = append(d.next.Truncated, table)
			}
		}
	}
}

// touch notes a change to a table. It reports false for a transaction that is passed over.
func (d *decoder) touch(id uint32) (ir.TableName, bool) {
	relation := d.relations[id]
	if d.commit == "" || relation == nil {
		return ir.TableName{}, false
	}
	if d.next.Commit == "" {
		*d.next = ir.Transaction{Commit: d.commit, Inserts: map[ir.TableName][]ir.Row{}}
	}
	table := ir.TableName{Schema: ir.Name(relation.Namespace), Name: ir.Name(relation.RelationName)}
	if at, found := slices.BinarySearchFunc(d.next.Tables, table, ir.TableName.Compare); !found {
		d.next.Tables = slices.Insert(d.next.Tables, at, table)
	}
	return table, true
}

func (d *decoder) rewrite(ids ...uint32) {
	for _, id := range ids {
		if _, wanted := d.touch(id); wanted {
			d.rewritten[id] = true
		}
	}
}

func (d *decoder) insert(m *pglogrepl.InsertMessage) {
	table, wanted := d.touch(m.RelationID)
	if !wanted || d.rewritten[m.RelationID] || len(d.next.Inserts[table]) == mostInserts {
		return
	}
	row := ir.Row{}
	for i, value := range m.Tuple.Columns {
		if value.DataType == pglogrepl.TupleDataTypeText {
			row[ir.Name(d.relations[m.RelationID].Columns[i].Name)] = string(value.Data)
		}
	}
	d.next.Inserts[table] = append(d.next.Inserts[table], row)
}

// ReadKeyTaken reads whether the table holds a row with the key of any of the rows. It does not wait for a lock.
func ReadKeyTaken(table *ir.Shape, key ir.Names, rows []ir.Row, taken func()) pg.Statement {
	statement := pg.Query(sqlgen.HasKeys(table, key, rows), func(row struct{ Taken bool }) error {
		if row.Taken {
			taken()
		}
		return nil
	}).Reading(table.Name)
	statement.Redacted = sqlgen.HasKeys(table, key, nil)
	statement.Refused, statement.SkipIfLocked = leaveUnknown, true
	return statement
}
