//go:build extras

package acceptance

import (
	"os"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestWithheldFromAFirstCopyOn14(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	programs := os.Getenv("PGREPL_PG14_BIN")
	if programs == "" {
		t.Fatal("PGREPL_PG14_BIN is not set: `make test-tools` installs PostgreSQL 14 and sets it")
	}
	old := pgtest.NewServer(t, pgtest.Options{BinDir: programs})
	const code, rowsOfU = "first-copy-ignores-restriction", "SELECT * FROM u ORDER BY id"
	newLink := func(t *testing.T) *acctest.Link {
		l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), old)
		l.Publisher.Exec(`CREATE PUBLICATION listed FOR TABLE u (id); CREATE PUBLICATION filtered FOR TABLE u WHERE (false);
			CREATE PUBLICATION every_column FOR TABLE t (id, s)`)
		return l
	}

	t.Run("create and recopy", func(t *testing.T) {
		t.Parallel()
		l := newLink(t).Set("check_publisher = true")
		l.Set(`publications = ["filtered"]`, "enabled = false").Apply().Refuses(code, "public.u would be copied with the rows outside")
		remedy, _ := offered(l.Set(`publications = ["listed"]`, "enabled").Apply().Refuses(code, "public.u would be copied with the column s"), code)
		l.LeavesNothing()

		l.Set(remedy).Apply().Quiet()
		l.Publisher.Exec("INSERT INTO u VALUES (2, 'secret')")
		l.DB.WaitFor(rowsOfU, "2|NULL")
		_, waiver := offered(l.Set(`recopy = { u = "1" }`).Apply().Refuses(code, "Take the table out of recopy"), code)
		acctest.Equal(t, l.DB.Strings(rowsOfU), []string{"2|NULL"})
		l.Set(waiver).Apply().OK()
		l.DB.WaitFor(rowsOfU, "1|first", "2|secret")
	})
	t.Run("new publication and refresh", func(t *testing.T) {
		t.Parallel()
		l := newLink(t).WithPublisher().Start(`publications = ["every_column"]`)
		l.Set(`publications = ["every_column", "listed"]`).Apply().Refuses(code)
		l.Publisher.Exec("ALTER PUBLICATION every_column ADD TABLE u WHERE (id > 5)")
		l.Set(`publications = ["every_column"]`).Apply().Refuses(code)
		// Without publisher, the provider's entry for the same address still answers.
		l.Set("publisher", "refresh_triggers = { round = 2 }").Apply().Refuses(code)
		l.Streams("t")
		acctest.Equal(t, l.DB.Strings(rowsOfU), nil)
		l.WithPublisher().Destroy().OK()
	})
	t.Run("table that joins and is loaded by hand", func(t *testing.T) {
		t.Parallel()
		l := newLink(t).WithPublisher().Set("copy_data = false")
		l.Apply().Quiet()
		l.Set(`publications = ["p", "listed"]`).Apply().OK().Warns(changesMissed, "Load the rows and columns").Omits("copy_data = true")
		l.DB.Exec("INSERT INTO u VALUES (1)")
		l.Publisher.Exec("INSERT INTO u VALUES (2, 'secret')")
		l.DB.WaitFor(rowsOfU, "1|NULL", "2|NULL")
		l.Settled()
	})
	t.Run("copy that is due", func(t *testing.T) {
		t.Parallel()
		l := newLink(t).WithPublisher().Set(`publications = ["q"]`, "enabled = false")
		l.Apply().OK()
		l.Publisher.Exec("ALTER PUBLICATION q SET TABLE u (id)")
		l.Set("enabled").Apply().Refuses(code, "as soon as the subscription runs")
		l.Set("copy_data = false").Apply("-replace=" + acctest.LinkAddress).OK()
		l.Publisher.Exec("INSERT INTO u VALUES (2, 'secret')")
		l.DB.WaitFor(rowsOfU, "2|NULL")
	})
}
