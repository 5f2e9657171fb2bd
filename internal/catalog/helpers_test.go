package catalog_test

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

func inPublic(name ir.Name) ir.TableName { return ir.TableName{Schema: "public", Name: name} }

func majorOf(db *pgtest.DB) ir.Major { return ir.Major(db.Server.Major()) }

// read runs the statements as the superuser.
func read(t *testing.T, db *pgtest.DB, statements ...pg.Statement) {
	t.Helper()
	err := acctest.Cluster(t, db).Read(t.Context(), db.Name, func(tx *pg.Tx) error { return tx.Run(t.Context(), statements...) })
	acctest.Must(t, err)
}

func setRole(role string) pg.Statement {
	return pg.Statement{SQL: "SET LOCAL ROLE " + pgtest.Ident(role)}
}

// readWhileLocked is read while another session holds the tables. They stay locked until it returns, so a read that
// waits for them fails.
func readWhileLocked(t *testing.T, db *pgtest.DB, tables string, statements ...pg.Statement) {
	t.Helper()
	holder := db.Conn()
	holder.Exec("BEGIN; LOCK TABLE " + tables + " IN ACCESS EXCLUSIVE MODE")
	read(t, db, statements...)
	holder.Exec("ROLLBACK")
}
