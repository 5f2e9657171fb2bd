package catalog_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

func TestServiceIsToldFromRolesAndSettings(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	db := pgtest.NewServer(t, pgtest.Options{}).NewDB(t)
	ordinary := db.NewRole("").User
	judge := func(role string, service ir.Service, admin bool) {
		t.Helper()
		var got ir.Server
		read(t, db, setRole(role), catalog.ReadServer(majorOf(db), &got))
		acctest.Equal(t, got.Service, service)
		acctest.Equal(t, got.Admin, admin)
		acctest.Equal(t, got.Superuser, role == pgtest.Superuser)
	}
	judge(ordinary, "", false)
	db.Exec("CREATE ROLE avnadmin")
	judge("avnadmin", ir.Aiven, false)

	db.Exec("CREATE ROLE cloudsqlsuperuser; CREATE ROLE neon_superuser")
	admin := db.NewRole("IN ROLE neon_superuser").User
	judge(ordinary, ir.CloudSQL, false)
	judge(admin, ir.Neon, true)
	judge(pgtest.Superuser, "", false)

	var facts ir.Facts
	read(t, db, catalog.ReadRoles(majorOf(db), ir.Names{ir.Name(admin)}, &facts))
	acctest.Equal(t, facts.Roles.Get()[ir.Name(admin)].Superuser, true)

	db.Exec("ALTER DATABASE " + db.Name + " SET rds.logical_replication = off")
	judge(pgtest.Superuser, ir.RDS, false)
}

func TestNeonsWALProposerIsNoStandby(t *testing.T) {
	db := pgtest.NewServer(t, pgtest.Options{HBA: []string{"host replication all 127.0.0.1/32 trust"}}).NewDB(t)
	for _, name := range []string{"walproposer", "replica"} {
		conn, err := pgconn.Connect(t.Context(), db.Endpoint().ConnInfo()+" replication=true application_name="+name)
		acctest.Must(t, err)
		defer conn.Close(t.Context())
	}
	var got ir.Standbys
	read(t, db, catalog.ReadStandbys(&got))
	acctest.Equal(t, got.Count, 1)
}

func TestSlotsAreMeasuredByWhicheverFunctionMayRun(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	db := pgtest.NewDB(t)
	name, role := newSlot(db, "'pgoutput'"), db.NewRole("").User
	for _, test := range []struct {
		revoked    string
		unmeasured bool
	}{{"pg_last_wal_replay_lsn", false}, {"pg_current_wal_lsn", true}} {
		db.Exec("REVOKE EXECUTE ON FUNCTION " + test.revoked + " FROM PUBLIC")
		slots := catalog.Slots{}
		read(t, db, append([]pg.Statement{setRole(role)}, catalog.MeasureSlots(majorOf(db), slots, name)...)...)
		acctest.Equal(t, slots[name].Unmeasured, test.unmeasured)
	}
}
