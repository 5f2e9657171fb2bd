package acctest

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// OnlySlots waits for the slots of the first copy to go, which would count as consumers.
func OnlySlots(db *pgtest.DB, count int) {
	db.WaitFor("SELECT count(*) FROM pg_replication_slots WHERE database = current_database() AND plugin = 'pgoutput'", fmt.Sprint(count))
}

// SlotLosingServer configures a server that gives up a slot after little WAL.
var SlotLosingServer = pgtest.Options{Settings: map[string]string{"max_slot_wal_keep_size": "1MB", "wal_init_zero": "off"}}

// SlotNextSegment makes the server start a new WAL segment.
const SlotNextSegment = "SELECT pg_logical_emit_message(false, 'test', ''), pg_switch_wal()"

// LoseSlot writes WAL until the server gives up an idle slot.
func LoseSlot(t *testing.T, db *pgtest.DB, slot string) {
	t.Helper()
	pgtest.Eventually(t, "the slot to be lost", func() bool {
		db.Exec(SlotNextSegment + "; CHECKPOINT")
		return db.Value("SELECT wal_status FROM pg_replication_slots WHERE slot_name = $1", slot) == "lost"
	})
}
