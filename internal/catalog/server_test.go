package catalog_test

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
)

func TestReadServer(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t)
	major, database := majorOf(db), ir.Name(db.Name)
	var got ir.Server
	read(t, db, catalog.ReadServer(major, &got))
	got.Strengths = ir.RoleStrengths{} // Other tests add roles to the server.
	acctest.Equal(t, got, ir.Server{Major: major, Database: database, Role: "postgres", Superuser: true, CanCreate: true, WALLevel: "logical"})

	role := db.NewRole("").User
	db.Exec("ALTER DATABASE " + db.Name + " SET default_transaction_read_only = on")
	read(t, db, setRole(role), catalog.ReadServer(major, &got))
	got.Strengths = ir.RoleStrengths{}
	acctest.Equal(t, got, ir.Server{Major: major, Database: database, Role: ir.Name(role), WALLevel: "logical", ReadOnly: true})
}

func TestReadRoles(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t)
	team := db.NewRole("").User
	db.Exec(fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %s", db.Name, team))
	for _, test := range []struct {
		name              string
		since             int
		attributes, grant string
		want              ir.Role
	}{
		{"member", 14, "", "", ir.Role{Inherited: true, Assumable: true, CanCreate: true}},
		{"member that does not inherit", 14, "NOINHERIT", "", ir.Role{Assumable: true, CanCreate: true}},
		{"member that may not set the role", 16, "", "WITH SET FALSE", ir.Role{Inherited: true, CanCreate: true}},
	} {
		t.Run(test.name, func(t *testing.T) {
			acctest.NeedsPostgreSQL(t, test.since)
			member := db.For(t).NewRole(test.attributes).User
			db.For(t).Exec(fmt.Sprintf("GRANT %s TO %s %s", team, member, test.grant))
			var facts ir.Facts
			read(t, db, setRole(member), catalog.ReadRoles(majorOf(db), ir.NewNames(ir.Name(team), "postgres", "pg_monitor", "missing"), &facts))
			acctest.Equal(t, facts.Roles.Get(), map[ir.Name]ir.Role{ir.Name(team): test.want, "postgres": {CanCreate: true, Superuser: true}, "pg_monitor": {}})
		})
	}
}

func TestReadSchemas(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, "CREATE SCHEMA closed")
	var facts ir.Facts
	read(t, db, setRole(db.NewRole("").User), catalog.ReadSchemas(ir.Names{"closed", "missing", "public"}, &facts))
	acctest.Equal(t, facts.Schemas.Get(), map[ir.Name]bool{"closed": false, "public": true})
}

func TestReadLockTable(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	settings := map[string]string{
		"max_locks_per_transaction": "50", "max_connections": "20", "max_worker_processes": "8", "max_wal_senders": "4",
		"max_prepared_transactions": "2", "autovacuum_max_workers": "5", "autovacuum": "off",
	}
	if pgtest.Shared(t).AtLeast(18) {
		settings["autovacuum_worker_slots"], settings["autovacuum_max_workers"] = "5", "1"
	}
	db := pgtest.NewServer(t, pgtest.Options{Settings: settings}).NewDB(t)
	db.Conn().Exec("SELECT pg_advisory_lock(i) FROM generate_series(1, 100) i")
	var got ir.LockTable
	read(t, db, catalog.ReadLockTable(ir.Major(db.Server.Major()), &got))
	acctest.Equal(t, got.PerTransaction, 50)
	acctest.Equal(t, got.Processes, 40)
	// The reader may hold a few of its own.
	if got.InUse < 100 || got.InUse > 110 {
		t.Errorf("%d locks are in use, want about 100", got.InUse)
	}
}
