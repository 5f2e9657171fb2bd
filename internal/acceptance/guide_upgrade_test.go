//go:build extras

package acceptance

import (
	"os"
	"strings"
	"testing"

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
	f := e.OwnShop(pgtest.Options{BinDir: oldBin}, acctest.ShopRowsSQL, pgtest.ApplicationTables, "CREATE SEQUENCE s; ALTER SEQUENCE s RESTART WITH 500")
	database, err := pgtest.NewServer(t, pgtest.Options{}).CreateDatabase("shop")
	acctest.Must(t, err)
	from, to := f.DB, database.For(t)
	acctest.Equal(t, from.Server.Major(), 14)
	f.Remove("provider.tf").Env("PATH="+newBin+":"+os.Getenv("PATH"), "PGPASSWORD="+pgtest.Password, "TF_VAR_replication_password="+pgtest.Password,
		"OLD="+acctest.LinkConnInfo(from.Endpoint()), "TF_VAR_old="+acctest.LinkConnInfo(from.Endpoint()),
		"NEW="+acctest.LinkConnInfo(to.Endpoint()), "TF_VAR_new="+acctest.LinkConnInfo(to.Endpoint()))
	w := follow(t, from, to)
	switchTo := func(primary string) {
		t.Helper()
		f.Write("switchover.tf", strings.Replace(e.File("switchover.tf"), `= "publisher"`, `= "`+primary+`"`, 1)).Apply().Quiet()
		w.writesOn(primary)
		f.Plan("-var", "compare=true").Quiet().Empty()
	}

	e.Script(f, "copy-schema.sh")
	f.Config(e.File("main.tf")).Apply().Quiet()
	f.Write("switchover.tf", e.File("switchover.tf")).Write("compare.tf", e.File("compare.tf")).Apply().Quiet()
	acctest.Fenced(t, to, "DELETE FROM sales.orders")

	to.Exec(e.File("migration.sql"))
	from.Exec(e.File("migration.sql"))
	from.Exec("INSERT INTO sales.refunds VALUES (1); UPDATE sales.orders SET note = 'refunded' WHERE id = 1")
	f.Apply().OK()
	f.Plan("-var", "compare=true").Quiet().Empty()

	switchTo(onSubscriber)
	acctest.Equal(t, to.Value("INSERT INTO sales.orders (customer_id, total) VALUES (1, 1) RETURNING id, nextval('s')"), "2|500")
	to.Exec("UPDATE sales.page_views SET views = views + 1")
	switchTo(onPublisher)
	switchTo(onSubscriber)
	w.holdsAcknowledged()

	f.Destroy().OK().Warns(removed)
	for _, table := range []string{"customers", "orders", "page_views", "refunds"} {
		rows := "SELECT * FROM sales." + table + " ORDER BY 1"
		acctest.Equal(t, to.Strings(rows), from.Strings(rows))
	}
	to.Exec("UPDATE sales.page_views SET views = views + 1")
	acctest.Fenced(t, from, "DELETE FROM sales.orders")
	acctest.Equal(t, to.Strings(acctest.Installed), nil)
	acctest.Equal(t, from.Value("SELECT (SELECT count(*) FROM pg_replication_slots), (SELECT count(*) FROM pg_publication), (SELECT count(*) FROM pg_subscription)"), "0|0|0")
}
