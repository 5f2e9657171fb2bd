package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

var slotLosingServer = pgtest.Options{Settings: map[string]string{"max_slot_wal_keep_size": "1MB", "wal_init_zero": "off"}}

const slotNextSegment = "SELECT pg_logical_emit_message(false, 'test', ''), pg_switch_wal()"

// loseSlot writes WAL until the server gives up an idle slot.
func loseSlot(t *testing.T, db *pgtest.DB, slot string) {
	t.Helper()
	pgtest.Eventually(t, "the slot to be lost", func() bool {
		db.Exec(slotNextSegment + "; CHECKPOINT")
		return db.Value("SELECT wal_status FROM pg_replication_slots WHERE slot_name = $1", slot) == "lost"
	})
}

const slotListing = `data "postgresql_replication_slots" "all" {}
	output "slots" { value = data.postgresql_replication_slots.all.slots }`

type listedSlot struct {
	Name, Database, Plugin string
	Active                 bool
	WALStatus              string `json:"wal_status"`
	Retained               int64  `json:"retained_bytes"`
}

func TestSlotThatIsLostIsReported(t *testing.T) {
	t.Parallel()
	f := fixtureOn(t, pgtest.NewServer(t, slotLosingServer).NewDB(t))
	f.config(slotBlock("s")).apply().quiet()
	loseSlot(t, f.db, "s")
	f.plan().empty().warns("slot-lost", "-replace")

	listed := fixtureOn(t, f.db).config(slotListing).apply().warns("slot-lost")
	equal(t, output[[]listedSlot](listed, "slots")[0].WALStatus, "lost")

	f.apply("-replace=" + slotAddress).ok()
	f.plan().quiet().empty()
}

func TestSlotThatHoldsWALWithoutLimitIsReported(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	const code, segments = "slot-retains-wal", 1<<30/(16<<20) + 1
	f := fixtureOn(t, pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_init_zero": "off", "max_wal_size": "4GB"}}).NewDB(t))
	f.config(slotBlock("s")).apply().quiet()
	conn := f.db.Conn()
	for range segments {
		conn.Exec(slotNextSegment)
	}
	f.plan().empty().warns(code, "slot s is idle and holds 1.0 GiB", "max_slot_wal_keep_size")
	listed := fixtureOn(t, f.db).config(slotListing).apply().warns(code)
	equal(t, output[[]listedSlot](listed, "slots")[0].Retained > 1<<30, true)

	conn.Exec("ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'")
	conn.Exec("SELECT pg_reload_conf()")
	f.db.WaitFor("SHOW max_slot_wal_keep_size", "50GB")
	f.plan().quiet().empty()
}

func TestSlotsDataSource(t *testing.T) {
	t.Parallel()
	l := linkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.SharedSubscriber(t)).subscribeByHand()
	idle := l.makeSlot()
	l.publisher.Exec("SELECT pg_create_physical_replication_slot('physical')")
	l.publisher.WaitFor(linkSlots+" ORDER BY 1", idle, l.name)

	f := fixtureOn(t, l.publisher).providerAt(l.publisher.NewRole(""))
	listed := f.config(slotListing + `
		data "postgresql_replication_slots" "none" { database = "postgres" }
		output "none" { value = data.postgresql_replication_slots.none.slots }`).apply().quiet()
	slots := output[[]listedSlot](listed, "slots")
	equal(t, slots[1].Retained > 0, true)
	for i := range slots {
		slots[i].Retained = 0
	}
	equal(t, slots, []listedSlot{
		{Name: "physical"},
		{Name: idle, Database: l.publisher.Name, Plugin: "pgoutput", WALStatus: "reserved"},
		{Name: l.name, Database: l.publisher.Name, Plugin: "pgoutput", WALStatus: "reserved", Active: true},
	})
	equal(t, output[[]listedSlot](listed, "none"), nil)
}
