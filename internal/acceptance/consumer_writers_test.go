package acceptance

import (
	"sync"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// keepWriting inserts, updates and deletes until the returned function is called. No write undoes the trace of another.
func keepWriting(t *testing.T, db *pgtest.DB) (stop func()) {
	t.Helper()
	done := make(chan struct{})
	var writers sync.WaitGroup
	for writer := range 2 {
		conn := db.Conn()
		writers.Go(func() {
			pace := time.NewTicker(2 * time.Millisecond)
			defer pace.Stop()
			for id := 1 + writer; ; id += 4 {
				for _, sql := range []string{
					"INSERT INTO t (id, n) VALUES ($1, 0), ($1 + 2, 0)", "UPDATE t SET n = 1 WHERE id = $1", "DELETE FROM t WHERE id = $1 + 2",
				} {
					if err := conn.TryExec(sql, id); err != nil {
						t.Errorf("%s: %v", sql, err)
						return
					}
					select {
					case <-done:
						return
					case <-pace.C:
					}
				}
			}
		})
	}
	stop = sync.OnceFunc(func() {
		close(done)
		writers.Wait()
	})
	t.Cleanup(stop)
	return stop
}

func TestChangesInPlaceLoseNoRow(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, `
CREATE TABLE t (id int PRIMARY KEY, n int, extra text); CREATE TABLE other (id int PRIMARY KEY);
CREATE FUNCTION linger() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.02); END'`)
	f.Config(acctest.FeedHCL("p", `tables = ["t"]`)).Apply().Quiet()
	subscriber := f.DB.Subscribe("p")
	// Writes land between any two statements of a change.
	f.DB.Exec("CREATE EVENT TRIGGER linger ON ddl_command_start EXECUTE FUNCTION linger()")
	stop := keepWriting(t, f.DB)

	for _, step := range []acctest.FindingCase{
		{Body: `tables = ["t"]; row_filters = { t = "id > 0" }`, Since: 15},
		{Body: `tables = ["t", "other"]`},
		{Body: `tables = ["t", "other"]; row_filters = { t = "id >= 0" }`, Since: 15},
		{Body: `tables = ["t", "other"]; column_lists = { t = ["id", "n"] }`, Since: 15},
		{Body: `tables = ["t"]; column_lists = { t = ["id", "n", "extra"] }`, Since: 15},
		{Body: `schemas = ["public"]`, Since: 15},
		{Body: `tables = ["t"]; publish = ["insert", "update", "delete"]`},
		{Body: `all_tables = true; swap_in_place = true`},
		{Body: `tables = ["t"]; swap_in_place = true`},
	} {
		if f.DB.Server.AtLeast(step.Since) {
			f.Config(acctest.FeedHCL("p", step.Body)).Apply().Plans(acctest.Changes{"postgresql_publication.p": "update"}).Lacks("publication-replaced")
		}
	}
	f.DB.WaitFor("SELECT max(id) > "+f.DB.Value("SELECT max(id) FROM t")+" FROM t", "t")
	stop()
	subscriber.WaitSame("SELECT id, n FROM t ORDER BY id")
}
