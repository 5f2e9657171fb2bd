package catalog

import (
	"strconv"
	"time"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// A session learns of a changed function when it next takes a lock, so only one that holds its lock already can get past a
// gate that has closed. A relation that is not in pg_class is one that its transaction is creating.
const tableWritersQuery = `
WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted AND pid IS DISTINCT FROM pg_backend_pid()),
  writers AS (SELECT DISTINCT virtualtransaction, pid FROM locks
    WHERE locktype = 'relation' AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND (relation IN (SELECT unnest($1::oid[])) OR NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)
        OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND tgname = $2)))
SELECT w.virtualtransaction, w.pid IS NULL,
  COALESCE('pid ' || w.pid || COALESCE(' (role ' || a.usename || ')', ''),
    'prepared transaction ' || COALESCE((SELECT quote_literal(min(gid)) FROM locks x JOIN pg_prepared_xacts p ON p.transaction = x.transactionid
      WHERE x.virtualtransaction = w.virtualtransaction), w.virtualtransaction)),
  COALESCE(extract(epoch FROM clock_timestamp() - a.xact_start) * 1000, -1)::int8
FROM writers w LEFT JOIN pg_stat_activity a ON a.pid = w.pid ORDER BY 3`

// ReadTableWriters reads the transactions that may write to the tables, or to any other that has the fence's trigger.
func ReadTableWriters(stem ir.Name, tables []*ir.Table, into *[]ir.TableWriter) pg.Statement {
	*into = nil
	oids := make([]string, len(tables))
	for i, table := range tables {
		oids[i] = strconv.FormatUint(uint64(table.OID), 10)
	}
	return pg.Query(tableWritersQuery, collectWriters(into), pg.Array(oids), pg.Text(stem))
}

// ReadLongWriters reads the write transactions of every database that are seen to be older than age.
func ReadLongWriters(age time.Duration, into *[]ir.TableWriter) pg.Statement {
	*into = nil
	return pg.Query(`
SELECT id::text, prepared, who, (extract(epoch FROM clock_timestamp() - began) * 1000)::int8 FROM (
  SELECT backend_xid, false, 'pid ' || pid, xact_start FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND backend_type = 'client backend'
  UNION ALL SELECT transaction, true, 'prepared transaction ' || quote_literal(gid), prepared FROM pg_prepared_xacts) writers(id, prepared, who, began)
WHERE began < clock_timestamp() - $1::int * interval '1 ms' ORDER BY 3`, collectWriters(into), pg.Int(int(age.Milliseconds())))
}

type writerRow struct {
	ID           string
	Prepared     bool
	Who          string
	Milliseconds int64
}

func collectWriters(into *[]ir.TableWriter) func(writerRow) error {
	return func(r writerRow) error {
		*into = append(*into, ir.TableWriter{ID: r.ID, Who: r.Who, Prepared: r.Prepared, Age: time.Duration(r.Milliseconds) * time.Millisecond})
		return nil
	}
}
