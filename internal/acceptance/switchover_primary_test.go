package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestAnUnsetPrimaryFollowsTheServers(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.Apply().Quiet()
	p.HasPrimary(onPublisher).SwitchTo(onSubscriber)
	pause := p.State(acctest.SwitchoverAddress)["last_pause"]
	p.Switchover("primary").Settled()

	p.Run("state", "rm", acctest.SwitchoverAddress).OK()
	p.Run("import", acctest.SwitchoverAddress, p.Name).OK()
	p.Settled()
	p.Switchover(`max_pause = "1m"`, `compare_rows = "All"`).Apply().Quiet()
	acctest.Equal(t, p.State(acctest.SwitchoverAddress)["last_pause"], pause)

	// A create in a new state goes on from the fences too.
	p.Run("state", "rm", acctest.SwitchoverAddress).OK()
	p.Apply().Quiet()
	acctest.Equal(t, p.State(acctest.SwitchoverAddress)["primary"], onSubscriber)
	p.HasPrimary(onSubscriber).Settled()
}

func TestASwitchNeverSetsASequenceBehindAValueInUse(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	p := acctest.NewPair(t, `CREATE TABLE moving (id serial PRIMARY KEY, down int, cached int);
CREATE SEQUENCE down INCREMENT -1; CREATE SEQUENCE cached CACHE 10; ALTER TABLE moving ALTER down SET DEFAULT nextval('down'), ALTER cached SET DEFAULT nextval('cached');
CREATE TABLE staying (id int PRIMARY KEY DEFAULT nextval('moving_id_seq'), down int UNIQUE, cached int UNIQUE)`)
	p.Publisher.Exec("DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t, moving")
	p.Switchover(`waive = ["switchover-leaves-behind"]`).SwitchTo(onSubscriber)
	const write = "INSERT INTO staying (down, cached) SELECT nextval('down'), nextval('cached') FROM generate_series(1, 50)"
	p.Publisher.Exec(write)
	p.DB.Exec("INSERT INTO moving DEFAULT VALUES")
	p.SwitchTo(onPublisher)
	p.Publisher.Exec(write)
	p.Publisher.Exec("INSERT INTO moving DEFAULT VALUES")
	p.SwitchTo(onSubscriber)
	p.DB.Exec("INSERT INTO moving DEFAULT VALUES")
	acctest.Equal(t, p.DB.Strings("SELECT count(DISTINCT down), count(DISTINCT cached) FROM moving"), []string{"3|3"})
}

func TestASwitchBackGivesTheSlotItsOptions(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 15, 17, 19)
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	options := pgtest.Options{Settings: map[string]string{"max_prepared_transactions": "2"}}
	p := acctest.PairBetween(t, pgtest.NewServer(t, options), pgtest.NewServer(t, options))
	columns, want := "two_phase", "t"
	p.Set("two_phase = true")
	if p.DB.Server.AtLeast(17) {
		columns, want = "two_phase, failover", "t|t"
		p.Set("failover = true")
	}
	p.SwitchTo(onPublisher).SwitchTo(onSubscriber).SwitchTo(onPublisher).Settled()
	acctest.Equal(t, p.Publisher.Strings("SELECT "+columns+" FROM pg_replication_slots"), []string{want})
	p.Publisher.Exec("BEGIN; INSERT INTO u VALUES (7); PREPARE TRANSACTION 'later'")
	p.DB.WaitFor("SELECT count(*) FROM pg_prepared_xacts", "1")
	p.Publisher.Exec("COMMIT PREPARED 'later'")
	p.Matches("u")
}

func TestASwitchNeedsRoomForItsStagedSlot(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.PairBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"max_replication_slots": "4"}}))
	p.Apply().Quiet()
	p.DB.Exec("SELECT pg_create_physical_replication_slot('taken' || n) FROM generate_series(1, 3) n")
	p.Want(onSubscriber).Apply().Refuses("replication-limit", "a switch needs 2")
	p.DB.Exec("SELECT pg_drop_replication_slot('taken1')")
	p.SwitchTo(onSubscriber)
}
