package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// Slots holds a server's slots, whose names are unique over all of its databases.
type Slots map[ir.Name]*ir.SlotStatus

type slotRow struct {
	Name, Plugin, Database                ir.Name
	Temporary, TwoPhase, Failover, Synced bool
	PID                                   int
	WALStatus, Position                   string
	Retained, Unread                      int64
	Unlimited                             bool
}

// ReadSlots reads the named slots or, without names, all of them.
func ReadSlots(major ir.Major, into Slots, names ...ir.Name) pg.Statement {
	failover := "false, false"
	if major.Has(ir.Failover.Feature()) {
		failover = "s.failover, s.synced"
	}
	return pg.Query(`
SELECT s.slot_name, COALESCE(s.plugin, ''), COALESCE(s.database, ''), s.temporary, s.two_phase, `+failover+`,
  COALESCE(s.active_pid, 0), COALESCE(s.wal_status, ''), COALESCE(s.confirmed_flush_lsn::text, ''),
  greatest(wal.lsn - s.restart_lsn, 0)::int8, greatest(wal.lsn - s.confirmed_flush_lsn, 0)::int8,
  current_setting('max_slot_wal_keep_size') = '-1'
FROM pg_replication_slots s,
  (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END) wal(lsn)
WHERE cardinality($1::name[]) = 0 OR s.slot_name = ANY ($1)`, func(row slotRow) error {
		into[row.Name] = &ir.SlotStatus{
			Slot: ir.Slot{Name: row.Name, Plugin: row.Plugin, Options: map[ir.Option]ir.Setting{
				ir.TwoPhase: ir.OnOff(row.TwoPhase), ir.Failover: ir.OnOff(row.Failover),
			}},
			Database: row.Database, Temporary: row.Temporary, Synced: row.Synced, PID: row.PID, WALStatus: row.WALStatus, Position: row.Position,
			Retained: row.Retained, Unread: row.Unread, Unlimited: row.Unlimited,
		}
		return nil
	}, pg.Array(names))
}

// ReadCanReplicate reads whether the current role may create and drop slots. Amazon RDS grants that through a role.
func ReadCanReplicate(into *bool) pg.Statement {
	return pg.Query(`
SELECT rolreplication OR COALESCE(pg_has_role(to_regrole('rds_replication'), 'USAGE'), false)
FROM pg_roles WHERE rolname = current_user`, func(row struct{ Can bool }) error {
		*into = row.Can
		return nil
	})
}
