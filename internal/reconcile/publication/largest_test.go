//go:build extras

package publication_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

// Terraform itself takes minutes over a set of this size, so this goes without it.
func TestLargestPublicationLeavesTheApplicationItsLocks(t *testing.T) {
	t.Parallel()
	// These are PostgreSQL's defaults, which size its lock table.
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"max_connections": "100", "max_wal_senders": "10", "max_worker_processes": "8"}})
	db := server.NewDB(t, acctest.CreateTables(ir.MaxTables, "()"), "CREATE TABLE unpublished (id int)")
	ctx, client := t.Context(), superuserClient(t, db)

	var writers sync.WaitGroup
	var stop atomic.Bool
	for range 4 {
		conn := db.Conn()
		writers.Go(func() {
			for !stop.Load() && !t.Failed() {
				// An advisory lock always goes in the shared table, where a plain write's may not.
				if err := conn.TryExec("INSERT INTO unpublished SELECT 1 FROM pg_advisory_xact_lock(pg_backend_pid()), pg_sleep(0.005)"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	defer writers.Wait()
	defer stop.Store(true)

	listing := func(count int) *ir.Publication {
		p := &ir.Publication{Name: "p", Publish: ir.Insert, Tables: map[ir.TableName]ir.Member{}}
		for i := range count {
			p.Tables[ir.TableName{Schema: ir.DefaultSchema, Name: ir.Name(fmt.Sprint("t", i))}] = ir.Member{}
		}
		return p
	}
	change := func(prior, desired *ir.Publication) error {
		_, err := publication.Apply(ctx, client, publication.Change{Database: client.Database(), Prior: prior, Desired: desired})
		return err
	}
	const members = "SELECT count(*) FROM pg_publication_rel"
	all, half := listing(ir.MaxTables), listing(ir.MaxTables/2)
	acctest.Must(t, change(nil, all))
	acctest.Equal(t, reconcile.RefusedFor(check.LockTableFull)(change(all, listing(0))), true)
	acctest.Equal(t, db.Value(members), "10000")
	acctest.Must(t, change(all, half))
	acctest.Equal(t, db.Value(members), "5000")
	acctest.Must(t, change(half, all))
	acctest.Must(t, publication.Remove(ctx, client, publication.Removal{Database: client.Database(), Prior: all}))
	acctest.Equal(t, db.Value(members), "0")
	acctest.Equal(t, strings.Contains(server.Log(), "out of shared memory"), false)
}
