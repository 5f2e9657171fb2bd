//go:build extras

package acceptance

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// TestGuideUpgrade follows the guide from PostgreSQL 14 to the server under test, while an application writes.
func TestGuideUpgrade(t *testing.T) {
	acctest.VersionIndependent(t)
	acctest.NeedsCLI(t, 11)
	t.Parallel()
	oldBin, newBin := os.Getenv("PGREPL_PG14_BIN"), os.Getenv("PGREPL_PG_BIN")
	if oldBin == "" || newBin == "" {
		t.Fatal("PGREPL_PG14_BIN and PGREPL_PG_BIN are not both set: `make test-tools` sets them")
	}
	e := acctest.OpenExample(t, acctest.UpgradeExample)
	role := "CREATE ROLE app LOGIN PASSWORD " + pgtest.Literal(pgtest.Password)
	f := e.OwnShop(pgtest.Options{BinDir: oldBin}, acctest.ShopRowsSQL, role, "GRANT USAGE ON SCHEMA sales TO app; GRANT ALL ON ALL TABLES IN SCHEMA sales TO app")
	database, err := pgtest.NewServer(t, pgtest.Options{}).CreateDatabase("shop", role)
	acctest.Must(t, err)
	from, to := f.DB, database.For(t)
	acctest.Equal(t, from.Server.Major(), 14)
	f.Remove("provider.tf").Env("PATH="+newBin+":"+os.Getenv("PATH"), "PGPASSWORD="+pgtest.Password, "TF_VAR_replication_password="+pgtest.Password,
		"OLD="+acctest.LinkConnInfo(from.Endpoint()), "TF_VAR_old="+acctest.LinkConnInfo(from.Endpoint()),
		"NEW="+acctest.LinkConnInfo(to.Endpoint()), "TF_VAR_new="+acctest.LinkConnInfo(to.Endpoint()))

	write := func(db *pgtest.DB) error {
		app := db.Endpoint()
		app.User = "app"
		return app.TryExec("INSERT INTO sales.orders (customer_id, total) VALUES (1, 1); UPDATE sales.page_views SET views = views + 1")
	}
	failedWith := func(err error, states ...string) {
		t.Helper()
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || !slices.Contains(states, refusal.Code) {
			t.Fatalf("want one of the SQLSTATEs %v, got %v", states, err)
		}
	}
	var application sync.WaitGroup
	var stoppedBy error
	application.Go(func() {
		for stoppedBy == nil {
			stoppedBy = write(from)
			time.Sleep(20 * time.Millisecond) // Leaves the cores to the other tests.
		}
	})

	e.Script(f, "copy-schema.sh")
	failedWith(write(to), pgerrcode.ReadOnlySQLTransaction)
	applied := f.Config(e.File("main.tf")).Write("watch.tf", e.File("watch.tf")).Apply().Quiet()
	acctest.Equal(t, acctest.Output[*int](applied, "unread_bytes") != nil, true)

	e.Script(f, "migrate.sh")
	from.Exec("INSERT INTO sales.refunds VALUES (1); UPDATE sales.orders SET note = 'refunded' WHERE id = 1")

	f.Plan().Quiet().Empty()
	e.Script(f, "stop-writes.sh")
	application.Wait()
	failedWith(stoppedBy, pgerrcode.InvalidAuthorizationSpecification, pgerrcode.AdminShutdown)

	e.Script(f, "set-sequences.sh")
	e.Script(f, "switch.sh")
	for _, table := range []string{"customers", "orders", "page_views", "refunds"} {
		rows := "SELECT * FROM sales." + table + " ORDER BY 1"
		acctest.Equal(t, to.Strings(rows), from.Strings(rows))
	}
	acctest.Must(t, write(to))
	last, err := strconv.Atoi(from.Value("SELECT last_value FROM sales.orders_id_seq"))
	acctest.Must(t, err)
	acctest.Equal(t, to.Value("SELECT max(id) FROM sales.orders"), strconv.Itoa(last+1))
	acctest.Equal(t, from.Value("SELECT (SELECT count(*) FROM pg_replication_slots), (SELECT count(*) FROM pg_publication)"), "0|0")
}
