package catalog

import (
	"cmp"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

var tableStates = map[string]ir.TableState{
	"i": ir.TableWaiting, "d": ir.TableCopying, "f": ir.TableCatchingUp, "s": ir.TableSynchronized, "r": ir.TableReady,
}

type workerRow struct {
	Disabled                                 bool
	Worker                                   int
	Position                                 string
	Blocked                                  bool
	Prepared                                 int
	TwoPhase                                 bool
	SyncWorkers, Young                       []int
	Counters                                 map[string]int64
	SilenceMilliseconds, RestartMilliseconds int
}

func (row workerRow) fill(status *ir.Status) {
	status.Disabled, status.Worker, status.Position, status.Blocked = row.Disabled, row.Worker, row.Position, row.Blocked
	status.SyncWorkers, status.RecentWorkers, status.Prepared = row.SyncWorkers, row.Young, row.Prepared
	status.SinceLastMessage = time.Duration(row.SilenceMilliseconds) * time.Millisecond
	status.RestartAfter = time.Duration(row.RestartMilliseconds) * time.Millisecond
	status.TwoPhaseInEffect = row.TwoPhase
	status.ApplyErrors, status.SyncErrors = -1, -1
	if row.Counters == nil {
		return
	}
	status.ApplyErrors, status.SyncErrors = row.Counters["apply_error_count"], cmp.Or(row.Counters["sync_error_count"], row.Counters["sync_table_error_count"])
	status.SequenceErrors = row.Counters["sync_seq_error_count"]
	for counter, count := range row.Counters {
		if kind, isConflict := strings.CutPrefix(counter, "confl_"); isConflict {
			status.Conflicts[ir.Conflict(kind)] = count
		}
	}
}

// ReadStatus reads the state of a subscription's workers, tables and sequences.
func ReadStatus(major ir.Major, name ir.Name, into *ir.Status) []pg.Statement {
	*into = ir.Status{Copied: map[ir.TableName]bool{}, States: map[ir.TableName]ir.TableState{}, OIDs: ir.OIDs{}}
	into.Sequences, into.CopyEnds = map[ir.TableName]bool{}, map[ir.TableName]ir.LSN{}
	return []pg.Statement{ReadWorker(major, name, into), readTableStates(name, into)}
}

// ReadWorker is the part of ReadStatus that is not about single tables.
func ReadWorker(major ir.Major, name ir.Name, into *ir.Status) pg.Statement {
	into.Conflicts = map[ir.Conflict]int64{}
	counters, leader, twoPhase := "NULL::jsonb", "", "false"
	if major.Has(ir.TwoPhase.Feature()) {
		twoPhase = "s.subtwophasestate = 'e'"
	}
	if major.Has(ir.ErrorCounts) {
		counters = "(SELECT to_jsonb(t) - 'subid' - 'stats_reset' FROM pg_stat_get_subscription_stats(s.oid) t)"
	}
	if major.Has(ir.ParallelStreaming) {
		leader = "AND w.leader_pid IS NULL"
	}
	if major.Has(ir.SequenceCopies) {
		leader = "AND w.worker_type = 'apply'"
	}
	// The times of the last message are set when a worker starts, so only received_lsn shows that it has connected.
	// Workers come and go while the query runs, so it lists them once. One that has no row of activity has just started
	// or failed, and counts as young.
	return pg.Query(`
WITH workers AS MATERIALIZED (SELECT * FROM pg_stat_subscription WHERE pid IS NOT NULL)
SELECT NOT s.subenabled, COALESCE(w.pid, 0), COALESCE(w.received_lsn::text, ''),
  EXISTS (SELECT FROM pg_stat_get_activity(w.pid) a WHERE a.pid = w.pid AND a.wait_event_type = 'Lock'),
  (SELECT count(*) FROM pg_prepared_xacts WHERE starts_with(gid, 'pg_gid_' || s.oid || '_')), `+twoPhase+`,
  ARRAY(SELECT pid FROM workers WHERE subid = s.oid AND relid IS NOT NULL),
  ARRAY(SELECT x.pid FROM workers x WHERE x.subid = s.oid AND NOT EXISTS (SELECT FROM pg_stat_get_activity(x.pid) a
    WHERE a.pid = x.pid AND (a.backend_start > clock_timestamp() - $2::interval) IS NOT TRUE)),
  `+counters+`, COALESCE(extract(epoch FROM clock_timestamp() - w.last_msg_receipt_time) * 1000, 0)::int8,
  (extract(epoch FROM current_setting('wal_retrieve_retry_interval')::interval) * 1000)::int
FROM pg_subscription s LEFT JOIN workers w ON w.subid = s.oid AND w.relid IS NULL `+leader+`
WHERE s.subname = $1 AND `+inThisDatabase, func(row workerRow) error {
		row.fill(into)
		return nil
	}, pg.Text(name), pg.Text(ir.MinWorkerAge.String()))
}

func readTableStates(name ir.Name, into *ir.Status) pg.Statement {
	type tableRow struct {
		ir.TableName
		OID            uint32
		State, CopyEnd string
		IsSequence     bool
	}
	return pg.Query(`
SELECT n.nspname, c.relname, c.oid, r.srsubstate::text, COALESCE(r.srsublsn::text, ''), c.relkind = 'S'
FROM pg_subscription s JOIN pg_subscription_rel r ON r.srsubid = s.oid
JOIN pg_class c ON c.oid = r.srrelid JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE s.subname = $1 AND `+inThisDatabase, func(row tableRow) error {
		state := tableStates[row.State]
		if row.IsSequence {
			into.Sequences[row.TableName] = state == ir.TableReady
			return nil
		}
		into.OIDs[row.TableName], into.CopiedUpTo = row.OID, max(into.CopiedUpTo, ir.ParseLSN(row.CopyEnd))
		into.CopyEnds[row.TableName] = ir.ParseLSN(row.CopyEnd)
		// A table stays synchronized until the publisher next sends something, but its copy is done.
		into.States[row.TableName], into.Copied[row.TableName] = state, state == ir.TableSynchronized || state == ir.TableReady
		return nil
	}, pg.Text(name))
}

// ReadOrigin reads where the last transaction that a subscription applied ends. into is left alone if the role may not see that.
func ReadOrigin(name ir.Name, into *string) pg.Statement {
	statement := pg.Query(`
SELECT o.remote_lsn::text FROM pg_subscription s JOIN pg_replication_origin_status o ON o.external_id = 'pg_' || s.oid
WHERE s.subname = $1 AND `+inThisDatabase, func(row struct{ Position string }) error {
		*into = row.Position
		return nil
	}, pg.Text(name))
	statement.Refused = leaveUnknown
	return statement
}

// TableStatistics is a table's statistics. An insert that is rolled back adds to Inserted and not to Live.
type TableStatistics struct{ Inserted, Live int64 }

// ReadTableStatistics reads the statistics of a subscription's tables, with those of their partitions.
func ReadTableStatistics(name ir.Name, into map[ir.TableName]TableStatistics) pg.Statement {
	type row struct {
		ir.TableName
		TableStatistics
	}
	return pg.Query(`
WITH RECURSIVE tree(root, oid) AS (
  SELECT r.srrelid, r.srrelid FROM pg_subscription s JOIN pg_subscription_rel r ON r.srsubid = s.oid WHERE s.subname = $1 AND `+inThisDatabase+`
  UNION ALL SELECT tree.root, i.inhrelid FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid)
SELECT n.nspname, c.relname, sum(pg_stat_get_tuples_inserted(tree.oid))::int8, sum(pg_stat_get_live_tuples(tree.oid))::int8
FROM tree JOIN pg_class c ON c.oid = tree.root JOIN pg_namespace n ON n.oid = c.relnamespace GROUP BY 1, 2`, func(r row) error {
		into[r.TableName] = r.TableStatistics
		return nil
	}, pg.Text(name))
}
