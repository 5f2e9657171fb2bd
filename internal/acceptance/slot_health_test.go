package acceptance

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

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
	f := acctest.FixtureOn(t, pgtest.NewServer(t, acctest.SlotLosingServer).NewDB(t))
	f.Config(acctest.SlotBlock("s")).Apply().Quiet()
	acctest.LoseSlot(t, f.DB, "s")
	f.Plan().Empty().Warns("slot-lost", "-replace")

	listed := acctest.FixtureOn(t, f.DB).Config(slotListing).Apply().Warns("slot-lost")
	acctest.Equal(t, acctest.Output[[]listedSlot](listed, "slots")[0].WALStatus, "lost")

	f.Apply("-replace=" + acctest.SlotAddress).OK()
	f.Plan().Quiet().Empty()
}

// readWithoutConfirming streams a slot as a connector does whose tables take no writes.
func readWithoutConfirming(t *testing.T, db *pgtest.DB, slot string) (stop func()) {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), db.Endpoint().ConnInfo()+" replication=database options='-c wal_sender_timeout=0'")
	acctest.Must(t, err)
	conn.Frontend().Send(&pgproto3.Query{String: "START_REPLICATION SLOT " + slot + " LOGICAL 0/0 (proto_version '1', publication_names 'p')"})
	acctest.Must(t, conn.Frontend().Flush())
	active := "SELECT active FROM pg_replication_slots WHERE slot_name = " + pgtest.Literal(slot)
	db.WaitFor(active, "t")
	return func() {
		acctest.Must(t, conn.Conn().Close())
		db.WaitFor(active, "f")
	}
}

func TestSlotThatHoldsWALWithoutLimitIsReported(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	const code, segments = "slot-retains-wal", 1<<30/(16<<20) + 1
	f := acctest.FixtureOn(t, pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_init_zero": "off", "max_wal_size": "4GB"}}).NewDB(t))
	f.Config(acctest.SlotBlock("s")).Apply().Quiet()
	conn := f.DB.Conn()
	for range segments {
		conn.Exec(acctest.SlotNextSegment)
	}
	f.Plan().Empty().Warns(code, "slot s is idle and holds 1.0 GiB", "max_slot_wal_keep_size")
	stopReading := readWithoutConfirming(t, f.DB, "s")
	f.Plan().Empty().Warns(code, "slot s", "heartbeat.interval.ms")
	stopReading()
	conn.Exec("ALTER DATABASE " + f.DB.Name + " SET rds.logical_replication = on")
	listed := acctest.FixtureOn(t, f.DB).Config(slotListing).Apply().Warns(code, "Make the change in the parameter group")
	acctest.Equal(t, acctest.Output[[]listedSlot](listed, "slots")[0].Retained > 1<<30, true)

	conn.Exec("ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'")
	conn.Exec("SELECT pg_reload_conf()")
	f.DB.WaitFor("SHOW max_slot_wal_keep_size", "50GB")
	f.Plan().Quiet().Empty()
}

func TestSlotsDataSource(t *testing.T) {
	t.Parallel()
	l := acctest.NewLinkFromOwnServer(t).SubscribeByHand()
	idle := l.MakeSlot()
	l.Publisher.Exec("SELECT pg_create_physical_replication_slot('physical')")
	l.Publisher.WaitFor(acctest.LinkSlots+" ORDER BY 1", idle, l.Name)

	f := acctest.FixtureOn(t, l.Publisher).ProviderAt(l.Publisher.NewRole(""))
	listed := f.Config(slotListing + `
		data "postgresql_replication_slots" "none" { database = "postgres" }
		output "none" { value = data.postgresql_replication_slots.none.slots }`).Apply().Quiet()
	slots := acctest.Output[[]listedSlot](listed, "slots")
	acctest.Equal(t, slots[1].Retained > 0, true)
	for i := range slots {
		slots[i].Retained = 0
	}
	acctest.Equal(t, slots, []listedSlot{
		{Name: "physical"},
		{Name: idle, Database: l.Publisher.Name, Plugin: "pgoutput", WALStatus: "reserved"},
		{Name: l.Name, Database: l.Publisher.Name, Plugin: "pgoutput", WALStatus: "reserved", Active: true},
	})
	acctest.Equal(t, acctest.Output[[]listedSlot](listed, "none"), nil)
}
