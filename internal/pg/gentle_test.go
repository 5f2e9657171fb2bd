package pg_test

import (
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

func gentleRename() []pg.TableWrite {
	rename := pg.Statement{SQL: "ALTER TABLE public.t RENAME id TO renamed", DDL: true, Tables: []string{"public.t"}, Exclusive: true}
	return []pg.TableWrite{{Table: "public.t", Statements: []pg.Statement{rename}}}
}

func TestGentleWriteGetsATableThatIsNeverFree(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE TABLE t (id int)")
	done := make(chan struct{})
	stopped := make(chan error)
	// The readers overlap, and each holds the table for longer than a gentle write waits at first.
	const readers = 3
	for range readers {
		conn := db.Conn()
		go func() {
			for {
				select {
				case <-done:
					stopped <- nil
					return
				default:
				}
				if err := conn.TryExec("SELECT pg_sleep(0.15), (SELECT count(*) FROM t)"); err != nil {
					stopped <- err
					return
				}
			}
		}()
		time.Sleep(50 * time.Millisecond)
	}
	err := open(t, paramsOf(db.Endpoint()), waits(2*time.Second, time.Minute)).WriteGently(t.Context(), db.Name, pg.BlocksReadsAndWrites, gentleRename())
	close(done)
	for range readers {
		must(t, <-stopped)
	}
	must(t, err)
	db.Exec("SELECT renamed FROM t")
}

func TestGentleWriteHasAutovacuumGiveWay(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"autovacuum_naptime": "1s"}})
	db := server.NewDB(t, `CREATE TABLE t (id int) WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
		INSERT INTO t SELECT generate_series(1, 200000)`)
	db.WaitFor("SELECT mode FROM pg_locks WHERE relation = 't'::regclass", "ShareUpdateExclusiveLock")
	must(t, open(t, paramsOf(db.Endpoint()), waits(2*time.Second, 10*time.Second)).WriteGently(t.Context(), db.Name, pg.BlocksReadsAndWrites, gentleRename()))
	db.Exec("SELECT renamed FROM t")
}
