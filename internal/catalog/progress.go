package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadFirstCopies reads the first copies that a subscription's workers are making, in order of table. Any role sees which
// table a worker has, so a role that may not see its progress gets the table without figures.
func ReadFirstCopies(subscription ir.Name, into *[]ir.TableWork) pg.Statement {
	*into = nil
	type row struct {
		ir.TableName
		Bytes, Rows *int64
	}
	statement := pg.Query(`
SELECT n.nspname, c.relname, p.bytes_processed, p.tuples_processed
FROM pg_subscription s JOIN pg_stat_subscription w ON w.subid = s.oid JOIN pg_stat_progress_copy p ON p.pid = w.pid
JOIN pg_class c ON c.oid = w.relid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE s.subname = $1 AND `+inThisDatabase+` ORDER BY 1, 2`, func(r row) error {
		*into = append(*into, ir.TableWork{Kind: ir.FirstCopyWork, Table: r.TableName, BytesDone: r.Bytes, RowsDone: r.Rows})
		return nil
	}, pg.Text(subscription))
	statement.Refused = leaveUnknown
	return statement
}

// newIndexName matches the name that a statement gives to an index, or to the constraint that the index will serve.
const newIndexName = `\m(?:CREATE\s+(?:UNIQUE\s+)?INDEX|ADD\s+CONSTRAINT)\s+("(?:[^"]|"")+"|[[:alpha:]_]\w*)\s+(?:ON|PRIMARY|UNIQUE|EXCLUDE)\M`

// indexBuildsQuery finds the index of a concurrent build in the catalog. Any other build has not committed its index yet,
// so the name comes from its session's statement, if that is shown whole and names only one. The server keeps the counts
// of the last phase while a build waits, and so they are left out there.
const indexBuildsQuery = `
SELECT n.nspname, c.relname,
  COALESCE((SELECT relname::text FROM pg_class WHERE oid = p.index_relid),
    (SELECT min((parse_ident(m[1]))[1]) FROM pg_stat_get_activity(p.pid) a, regexp_matches(a.query, $2, 'gi') m
      WHERE octet_length(a.query) + 4 < pg_size_bytes(current_setting('track_activity_query_size')) HAVING count(*) = 1), ''),
  p.phase, CASE WHEN scans THEN p.blocks_done * block_bytes END, CASE WHEN scans THEN p.blocks_total * block_bytes END,
  CASE WHEN loads THEN p.tuples_done END, CASE WHEN loads THEN p.tuples_total END
FROM pg_stat_progress_create_index p JOIN pg_class c ON c.oid = p.relid JOIN pg_namespace n ON n.oid = c.relnamespace,
  LATERAL (SELECT current_setting('block_size')::int8, p.blocks_total > 0 AND p.phase NOT LIKE 'waiting%',
    p.tuples_total > 0 AND p.phase LIKE 'building%') counted(block_bytes, scans, loads)
WHERE p.datname = current_database() AND EXISTS (
  SELECT FROM pg_subscription s JOIN pg_subscription_rel r ON r.srsubid = s.oid
  WHERE s.subname = $1 AND ` + inThisDatabase + ` AND r.srrelid = ANY (c.oid || ARRAY(SELECT pg_partition_ancestors(c.oid)::oid)))
ORDER BY 1, 2, 3`

// ReadIndexBuilds reads the index builds that run on a subscription's tables and on their partitions, in order of table.
// It leaves out those of a role whose progress the current role may not see, since the server hides their table too.
func ReadIndexBuilds(subscription ir.Name, into *[]ir.TableWork) pg.Statement {
	*into = nil
	type row struct {
		ir.TableName
		Index                                      ir.Name
		Phase                                      string
		BytesDone, BytesTotal, RowsDone, RowsTotal *int64
	}
	statement := pg.Query(indexBuildsQuery, func(r row) error {
		*into = append(*into, ir.TableWork{
			Kind: ir.IndexBuildWork, Table: r.TableName, Index: r.Index, Phase: r.Phase,
			BytesDone: r.BytesDone, BytesTotal: r.BytesTotal, RowsDone: r.RowsDone, RowsTotal: r.RowsTotal,
		})
		return nil
	}, pg.Text(subscription), pg.Text(newIndexName))
	statement.Refused = leaveUnknown
	return statement
}

// ReadRowEstimates reads about how many rows each table holds, with its partitions. It takes the count of the last vacuum
// or analyze, or else the running statistics, and waits for no lock. A table that neither has counted is left out.
func ReadRowEstimates(tables []ir.TableName, into map[ir.TableName]int64) pg.Statement {
	type row struct {
		ir.TableName
		Rows int64
	}
	schemas, names := splitNames(tables)
	return pg.Query(`
WITH RECURSIVE named(oid) AS (`+namedTables+`), tree(root, oid) AS (
  SELECT oid, oid FROM named
  UNION ALL SELECT tree.root, i.inhrelid FROM tree JOIN pg_class parent ON parent.oid = tree.oid AND parent.relkind = 'p'
    JOIN pg_inherits i ON i.inhparent = tree.oid),
totals(root, row_count) AS (
  SELECT tree.root, sum(CASE WHEN leaf.reltuples > 0 THEN leaf.reltuples::int8 ELSE pg_stat_get_live_tuples(leaf.oid) END)::int8
  FROM tree JOIN pg_class leaf ON leaf.oid = tree.oid AND leaf.relkind = 'r' GROUP BY 1)
SELECT n.nspname, c.relname, row_count
FROM totals JOIN pg_class c ON c.oid = root JOIN pg_namespace n ON n.oid = c.relnamespace WHERE row_count > 0`, func(r row) error {
		into[r.TableName] = r.Rows
		return nil
	}, schemas, names)
}
