package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadCapacity reads the server's limits on replication, and how much of each is in use. It does not count the named
// subscription and slot, or the table synchronization of any subscription, which is temporary. Nor does it count the slots
// of REPACK, which have a separate limit.
func ReadCapacity(subscription, slot ir.Name, into *ir.Capacity) pg.Statement {
	type row struct {
		Standby                                        bool
		MaxSlots, Slots, MaxSenders, Senders           int
		MaxOrigins, Origins, MaxWorkers, Workers       int
		MaxProcesses, MaxSyncWorkersForOneSubscription int
		RetainsDeadTuples                              bool
	}
	return pg.Query(`
WITH own AS (SELECT s.oid FROM pg_subscription s WHERE s.subname = $1 AND `+inThisDatabase+`),
  slots AS (SELECT active_pid, slot_name <> $2 AND slot_name !~ '^pg_[0-9]+_sync_' AND plugin IS DISTINCT FROM 'pgrepack' AS counts FROM pg_replication_slots)
SELECT pg_is_in_recovery(),
  current_setting('max_replication_slots')::int, (SELECT count(*) FROM slots WHERE counts),
  current_setting('max_wal_senders')::int, (SELECT count(*) FROM pg_stat_replication r
    WHERE r.application_name !~ '^pg_[0-9]+_(sequence_)?sync_' AND NOT EXISTS (SELECT FROM slots WHERE active_pid = r.pid AND NOT counts)),
  COALESCE(current_setting('max_active_replication_origins', true), current_setting('max_replication_slots'))::int,
  (SELECT count(*) FROM pg_replication_origin WHERE roname !~ '^pg_[0-9]+_[0-9]+$' AND roname NOT IN (SELECT 'pg_' || oid FROM own)),
  current_setting('max_logical_replication_workers')::int,
  (SELECT count(pid) FROM pg_stat_subscription w WHERE relid IS NULL AND subid NOT IN (SELECT oid FROM own)
    AND to_jsonb(w) ->> 'worker_type' IS DISTINCT FROM 'sequence synchronization'),
  current_setting('max_worker_processes')::int, current_setting('max_sync_workers_per_subscription')::int,
  EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = 'pg_conflict_detection')`, func(r row) error {
		*into = ir.Capacity{
			Standby: r.Standby, MaxProcesses: r.MaxProcesses, MaxSyncWorkers: r.MaxSyncWorkersForOneSubscription, RetainsDeadTuples: r.RetainsDeadTuples,
			Slots: ir.Usage{Limit: r.MaxSlots, Others: r.Slots}, Senders: ir.Usage{Limit: r.MaxSenders, Others: r.Senders},
			Origins: ir.Usage{Limit: r.MaxOrigins, Others: r.Origins}, Workers: ir.Usage{Limit: r.MaxWorkers, Others: r.Workers},
		}
		return nil
	}, pg.Text(subscription), pg.Text(slot))
}

// ReadStandbys reads the server's physical standbys, using only columns that every role may see.
//
// A standby's walsender has no database. Nor has that of a backup or of Neon's walproposer, so those are left out by name.
// From PostgreSQL 18 a walsender that is still logging in is listed too, with neither a database nor a role. A standby's
// slot sync worker does have a database, and starts only once all the settings that it needs are right. Its
// application_name is the standby's, if primary_conninfo gives one.
func ReadStandbys(into *ir.Standbys) pg.Statement {
	return pg.Query(`
WITH standbys AS (
  SELECT a.pid, a.application_name FROM pg_stat_replication r JOIN pg_stat_activity a ON a.pid = r.pid
  WHERE a.datid IS NULL AND a.usesysid IS NOT NULL AND a.application_name !~ '^(pg_basebackup|pg_receivewal|barman_|walproposer$)')
SELECT (SELECT count(*) FROM standbys), ARRAY(SELECT slot_name FROM pg_replication_slots WHERE active_pid IN (SELECT pid FROM standbys)),
  EXISTS (SELECT FROM pg_stat_activity WHERE datid IS NOT NULL AND pid NOT IN (SELECT pid FROM pg_stat_replication)
    AND (application_name LIKE '%slotsync worker' OR application_name IN (SELECT application_name FROM standbys))),
  COALESCE(current_setting('synchronized_standby_slots', true), '') <> ''`, func(standbys ir.Standbys) error {
		*into = standbys
		return nil
	})
}
