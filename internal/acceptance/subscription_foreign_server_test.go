package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

const unusableServer = "unusable-foreign-server"

func createForeignServer(db *pgtest.DB, name string, to pgtest.Endpoint) {
	db.Exec(fmt.Sprintf(`CREATE EXTENSION IF NOT EXISTS postgres_fdw; CREATE SERVER %s FOREIGN DATA WRAPPER postgres_fdw
		OPTIONS (host '%s', port '%d', dbname '%s', sslmode 'disable', fetch_size '10')`, pgtest.Ident(name), to.Host, to.Port, to.Database))
}

func mapUser(db *pgtest.DB, role, server string, to pgtest.Endpoint) {
	db.Exec(fmt.Sprintf("CREATE USER MAPPING FOR %s SERVER %s OPTIONS (user '%s', password '%s')", role, pgtest.Ident(server), to.User, to.Password))
}

func TestSubscriptionThroughAForeignServer(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	l := acctest.NewLink(t)
	login := l.Replicator()
	connection := func() string {
		return l.Catalog("subconninfo IS NULL, (SELECT srvname FROM pg_foreign_server WHERE oid = subserver)")
	}
	byServer := func(name string) *acctest.Link {
		return l.Set("conninfo", "password_wo", fmt.Sprintf("server = %q", name))
	}
	l.Set(`server = "Source"`).Validate().Fails("server stands in for conninfo")

	byServer("Source").Set("check_publisher = true").Apply().Refuses(unusableServer, "no foreign server Source").Lacks("publisher-unreachable")
	createForeignServer(l.DB, "Source", login)
	l.Apply().Refuses(unusableServer, "has no user mapping")
	mapUser(l.DB, "CURRENT_USER", "Source", login)
	l.Start().Settled()
	acctest.Equal(t, connection(), "t|Source")
	acctest.Equal(t, strings.Contains(l.Read("terraform.tfstate"), login.Password), false)

	l.Set("server").Via(login).Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, connection(), "f|NULL")
	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + ` SERVER "Source"`)
	l.Set("password_wo_version = 2").Apply("-refresh=false").Refuses("stale-plan", "server has changed")
	l.Apply().Quiet()
	acctest.Equal(t, connection(), "f|NULL")
	byServer("Source").Apply().Quiet().Plans(acctest.LinkUpdate)
	l.Streams("t")

	// A server that does not lead to the slot is not kept.
	wrong := login
	wrong.Password = "wrong"
	createForeignServer(l.DB, "other", login)
	mapUser(l.DB, "PUBLIC", "other", wrong)
	byServer("other").Set("check_publisher").Apply().Fails("Nothing was changed")
	acctest.Equal(t, connection(), "t|Source")

	owner := l.DB.NewRole("")
	byServer("Source").Set(`owner = "`+owner.User+`"`).Apply().Refuses(unusableServer, "lacks USAGE", "has no user mapping")
	l.Run("state", "rm", acctest.LinkAddress).OK()
	l.Set("owner").Write("import.tf", acctest.ImportHCL(acctest.LinkAddress, l.Name)).Apply().Quiet()
	l.Set("server", `publications = ["p", "q"]`, "check_publisher").Apply().OK()
	l.Streams("t", "u").Settled()
	acctest.Equal(t, connection(), "t|Source")
	l.Destroy().OK()
	l.LeavesNothing()
}

func TestForeignServerLogsInAsTheOwner(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	l := acctest.NewLink(t)
	login, owner := l.Replicator(), l.DB.NewRole("IN ROLE pg_create_subscription")
	wrong := login
	wrong.Password = pgtest.UniqueName("mistyped")
	createForeignServer(l.DB, "a", login)
	createForeignServer(l.DB, "b", login)
	mapUser(l.DB, "PUBLIC", "a", login)
	mapUser(l.DB, "PUBLIC", "b", login)
	mapUser(l.DB, owner.User, "a", wrong)
	l.DB.Exec(fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %s; ALTER TABLE t OWNER TO %[2]s; GRANT USAGE ON FOREIGN SERVER a, b TO %[2]s", l.DB.Name, owner.User))
	l.Start("conninfo", "password_wo", `server = "a"`)

	l.Set(`owner = "` + owner.User + `"`).Apply().Fails("Nothing was changed")
	l.Start(`server = "b"`).Set(`server = "a"`).Apply().Fails("Nothing was changed")
	acctest.Equal(t, strings.Contains(l.DB.Server.Log(), wrong.Password), false)

	// An owner that may not create subscriptions cannot try its login first.
	l.DB.Exec("REVOKE pg_create_subscription FROM " + owner.User)
	l.Apply().Fails("has the former one again")
	l.Streams("t").Set(`server = "b"`).DB.Exec("DROP USER MAPPING FOR PUBLIC SERVER b")
	l.Destroy().Warns(unusableServer, "keep_slot").Fails("Cannot drop subscription")
	mapUser(l.DB, "PUBLIC", "b", login)
}

func TestRetentionNeedsAPrimaryAndASlot(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	subscriber, _ := pgtest.NewServerWithoutDecoding(t)
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), subscriber)
	standby := l.Publisher.Standby().Endpoint()
	l.Via(standby).PublisherAt(standby).Set("retain_dead_tuples = true").Apply().Refuses("replication-limit", "the publisher is a standby", "wal_level is minimal")
	l.Via(l.Publisher.Endpoint()).WithPublisher().Set(`waive = ["replication-limit"]`).Apply().Fails("insufficient to create the replication slot")
}

func TestNewOptionsOfSubscriptions(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	l := acctest.NewLink(t)
	if !l.DB.Server.AtLeast(19) {
		l.Set("conninfo", "password_wo", `server = "s"`, "retain_dead_tuples = true", "max_retention_duration = 1", `wal_receiver_timeout = "1s"`).Apply().
			Refuses("subscription-feature-requires-pg-version", "server needs PostgreSQL 19").Says("retain_dead_tuples needs", "max_retention_duration needs", "wal_receiver_timeout needs")
		l.Via(l.Publisher.Endpoint()).Start("server", "retain_dead_tuples = false", "max_retention_duration = 0", "wal_receiver_timeout = -1").Settled()
		return
	}
	// retain_dead_tuples holds back vacuum on its whole server.
	l = acctest.LinkBetween(t, pgtest.SharedPublisher(t), pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"max_replication_slots": "1"}}))
	const options = "subretaindeadtuples, submaxretention, subwalrcvtimeout, subenabled"
	l.DB.Exec("SELECT pg_create_physical_replication_slot('taken')")
	l.Set("retain_dead_tuples = true", `max_retention_duration = "5m"`, "wal_receiver_timeout = 30000").Apply().Refuses("replication-limit", "the slot of retain_dead_tuples")
	l.DB.Exec("SELECT pg_drop_replication_slot('taken')")
	l.Start()
	acctest.Equal(t, l.Catalog(options), "t|300000|30s|t")
	l.DB.WaitFor("SELECT slot_name FROM pg_replication_slots", "pg_conflict_detection")

	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + " SET (wal_receiver_timeout = '0.5 min')")
	l.Set("max_retention_duration = 300000").Settled()
	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + " SET (wal_receiver_timeout = 0, max_retention_duration = 9)")
	l.Set("retain_dead_tuples = false").Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, l.Catalog(options), "f|300000|30s|t")
	l.Streams("t").Set("retain_dead_tuples = true", "enabled = false", "wal_receiver_timeout = -1").Apply().Warns("dead-rows-retained")
	acctest.Equal(t, l.Catalog(options), "t|300000|-1|f")
	l.Set(`max_retention_duration = "soon"`).Validate().Fails("is not a duration")
}
