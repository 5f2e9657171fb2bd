package catalog_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// subscribe makes the subscription s, which never connects.
func subscribe(db *pgtest.DB, options string) {
	db.Exec(fmt.Sprintf(`CREATE SUBSCRIPTION s CONNECTION 'host=127.0.0.1 port=%d password=secret' PUBLICATION q, "P" WITH (connect = false, %s)`,
		db.Server.Port, options))
}

func readSubscription(t *testing.T, db *pgtest.DB, role string) *ir.Subscription {
	t.Helper()
	var live *ir.Subscription
	err := acctest.Cluster(t, db).Read(t.Context(), db.Name, func(tx *pg.Tx) (err error) {
		live, err = catalog.ReadSubscription(t.Context(), tx, "s", setRole(role))
		return err
	})
	acctest.Must(t, err)
	return live
}

func TestReadSubscription(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t)
	subscribe(db, "slot_name = feed")
	db.Exec("COMMENT ON SUBSCRIPTION s IS 'note'")
	want := &ir.Subscription{
		Name: "s", Owner: "postgres", Slot: "feed", Comment: "note", Publications: ir.Names{"P", "q"},
		Connection: ir.ConnInfo{"host": "127.0.0.1", "port": strconv.Itoa(db.Server.Port), "password": "secret"},
	}
	got := readSubscription(t, db, "postgres")
	acctest.Equal(t, len(got.Options), map[ir.Major]int{14: 3, 15: 5, 16: 8, 17: 9, 18: 9, 19: 12}[majorOf(db)])
	want.Options = got.Options
	acctest.Equal(t, got, want)

	want.Connection = nil
	got = readSubscription(t, db, db.NewRole("").User)
	acctest.Equal(t, got, want)
	acctest.Equal(t, got.Connection == nil, true)

	var names ir.Names
	read(t, db, catalog.ReadSubscriptionNames(&names))
	acctest.Equal(t, names, ir.Names{"s"})

	other := pgtest.NewDB(t)
	acctest.Equal(t, readSubscription(t, other, "postgres"), nil)
	read(t, other, catalog.ReadSubscriptionNames(&names))
	acctest.Equal(t, names, nil)
}

func TestReadSubscriptionOptions(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t)
	for _, test := range []struct {
		since   int
		option  ir.Option
		written string
		want    ir.Setting
	}{
		{14, ir.Binary, "true", "on"},
		{14, ir.Binary, "false", "off"},
		{14, ir.Streaming, "true", "on"},
		{14, ir.Streaming, "false", "off"},
		{16, ir.Streaming, "parallel", "parallel"},
		{14, ir.SynchronousCommit, "YES", "on"},
		{14, ir.SynchronousCommit, "Remote_Write", "remote_write"},
		{15, ir.TwoPhase, "true", "on"},
		{15, ir.DisableOnError, "true", "on"},
		{16, ir.Origin, "NONE", "none"},
		{16, ir.PasswordRequired, "false", "off"},
		{16, ir.PasswordRequired, "true", "on"},
		{16, ir.RunAsOwner, "true", "on"},
		{17, ir.Failover, "false", "off"}, // The server refuses true without a connection.
	} {
		option := fmt.Sprintf("%s = '%s'", test.option, test.written)
		t.Run(option, func(t *testing.T) {
			acctest.NeedsPostgreSQL(t, test.since)
			db := db.For(t)
			db.Exec("DROP SUBSCRIPTION IF EXISTS s")
			subscribe(db, "slot_name = NONE, "+option)
			acctest.Equal(t, readSubscription(t, db, "postgres").Options[test.option], test.want)
		})
	}
}

func TestReadStatusWithoutAWorker(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t)
	subscribe(db, "slot_name = NONE")
	want := ir.Status{Disabled: true, RestartAfter: 200 * time.Millisecond}
	if majorOf(db) < 15 {
		want.ApplyErrors, want.SyncErrors = -1, -1
	}
	var got ir.Status
	read(t, db, catalog.ReadStatus(majorOf(db), "s", &got)...)
	_, countsConflicts := got.Conflicts["insert_exists"]
	acctest.Equal(t, countsConflicts, majorOf(db) >= 18)
	got.Conflicts = nil
	acctest.Equal(t, got, want)
}

func TestReadFilledSkipsWhatItCannotRead(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, `CREATE TABLE filled AS SELECT 1; CREATE TABLE locked AS SELECT 1; CREATE TABLE denied AS SELECT 1; CREATE TABLE empty ();
GRANT SELECT ON filled, locked, empty TO PUBLIC`)
	tables := []ir.TableName{inPublic("locked"), inPublic("missing"), inPublic("denied"), inPublic("empty"), inPublic("filled")}
	var got []ir.TableName
	statements := append([]pg.Statement{setRole(db.NewRole("").User)}, catalog.ReadFilled(tables, false, &got)...)
	readWhileLocked(t, db, "locked", statements...)
	acctest.Equal(t, got, []ir.TableName{inPublic("filled")})
}

func TestReadFilledCanWaitForALock(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, "CREATE TABLE locked AS SELECT 1")
	cluster, holder := acctest.Cluster(t, db), db.Conn()
	holder.Exec("BEGIN; LOCK TABLE locked")
	var got []ir.TableName
	done := make(chan error, 1)
	go func() {
		done <- cluster.Read(t.Context(), db.Name, func(tx *pg.Tx) error {
			return tx.Run(t.Context(), catalog.ReadFilled([]ir.TableName{inPublic("locked")}, true, &got)...)
		})
	}()
	db.WaitFor(acctest.ProviderWaits, "1")
	holder.Exec("ROLLBACK")
	acctest.Must(t, <-done)
	acctest.Equal(t, got, []ir.TableName{inPublic("locked")})
}
