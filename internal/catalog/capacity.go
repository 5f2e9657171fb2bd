package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadCapacity reads the limits on replication. It counts neither the named subscription and slot, nor the first copies
// of any subscription, which give back what they take. The slots of REPACK have a limit of their own.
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
			Slots: ir.Use{Limit: r.MaxSlots, Others: r.Slots}, Senders: ir.Use{Limit: r.MaxSenders, Others: r.Senders},
			Origins: ir.Use{Limit: r.MaxOrigins, Others: r.Origins}, Workers: ir.Use{Limit: r.MaxWorkers, Others: r.Workers},
		}
		return nil
	}, pg.Text(subscription), pg.Text(slot))
}

// ReadStandbys reads only what every role may see. A standby's walsender has no database. Its slot sync worker has one,
// starts only once every setting that it needs is right, and goes by the standby's name if primary_conninfo gives one.
// Backups, and Neon's walproposer, stream as a standby does. From 18 a consumer shows while it logs in, with no database or role yet.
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
