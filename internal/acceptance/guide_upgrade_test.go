//go:build extras

package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// upgradeServers are the two servers of the upgrade guide, each with its administrator.
type upgradeServers struct {
	t                  *testing.T
	example            *acctest.Example
	old, next          *pgtest.Server
	oldAdmin, newAdmin pgtest.Endpoint
	clients            string
}

// newAdministrator gives a role with the rights that the guide asks for. Before PostgreSQL 16, only a superuser has them.
func newAdministrator(t *testing.T, server *pgtest.Server) pgtest.Endpoint {
	db := server.Database("postgres").For(t)
	if server.UncheckedMajor() < 16 {
		return db.Endpoint()
	}
	db.Exec(fmt.Sprintf(`CREATE ROLE admin LOGIN CREATEROLE CREATEDB REPLICATION BYPASSRLS PASSWORD %s;
		GRANT pg_create_subscription TO admin WITH ADMIN OPTION`, pgtest.Literal(pgtest.Password)))
	return withUser("admin", db.Endpoint())
}

func withUser(role string, endpoint pgtest.Endpoint) pgtest.Endpoint {
	endpoint.User = role
	return endpoint
}

func newUpgradeServers(t *testing.T, example *acctest.Example, oldVariable, newVariable string) upgradeServers {
	oldBin, newBin := os.Getenv(oldVariable), os.Getenv(newVariable)
	if oldBin == "" || newBin == "" {
		t.Fatalf("%s and %s are not both set: `make test-tools` sets them", oldVariable, newVariable)
	}
	s := upgradeServers{t: t, example: example, clients: newBin}
	s.old, s.next = pgtest.NewServer(t, pgtest.Options{BinDir: oldBin}), pgtest.NewServer(t, pgtest.Options{BinDir: newBin})
	s.oldAdmin, s.newAdmin = newAdministrator(t, s.old), newAdministrator(t, s.next)
	s.run(s.oldAdmin, `CREATE ROLE app_owner; CREATE ROLE readers; CREATE ROLE app LOGIN IN ROLE readers;
		ALTER ROLE app SET statement_timeout = '1min'; GRANT app_owner TO CURRENT_USER`)
	return s
}

func (s upgradeServers) run(as pgtest.Endpoint, sql string) {
	s.t.Helper()
	acctest.Must(s.t, as.TryExec(sql))
}

// quoted gives a statement or a command, and requires that the guide's text has it.
func (s upgradeServers) quoted(code string) string {
	s.t.Helper()
	if !strings.Contains(acctest.CheckoutFile(s.t, "templates", "guides", "upgrade.md.tmpl"), "`"+code+"`") {
		s.t.Fatalf("the guide does not say %s", code)
	}
	return code
}

// upgradeMove is one database that follows the guide.
type upgradeMove struct {
	*acctest.Fixture
	from, to *pgtest.DB
}

// database makes a database of app_owner's on the old server, and a module with the guide's variables.
func (s upgradeServers) database(name string, setup ...string) upgradeMove {
	s.t.Helper()
	s.run(s.oldAdmin, "CREATE DATABASE "+name+" OWNER app_owner")
	m := upgradeMove{from: s.old.Database(name).For(s.t), to: s.next.Database(name).For(s.t)}
	m.from.Exec("SET ROLE app_owner;" + strings.Join(setup, ";"))
	old, next := acctest.LinkConnInfo(withUser("mover", m.from.Endpoint())), acctest.LinkConnInfo(withUser("mover", m.to.Endpoint()))
	m.Fixture = acctest.FixtureOn(s.t, m.from).Remove("provider.tf")
	passwords := filepath.Join(m.TF.Dir, "pgpass")
	acctest.Must(s.t, os.WriteFile(passwords, []byte("*:*:*:*:"+pgtest.Password), 0o600))
	m.Env("PATH="+s.clients+":"+os.Getenv("PATH"), "PGPASSFILE="+passwords, "TF_VAR_replication_password="+pgtest.Password,
		"OLD="+old, "TF_VAR_old="+old, "NEW="+next, "TF_VAR_new="+next, "NEW_ADMIN="+acctest.LinkConnInfo(s.newAdmin))
	return m
}

func (s upgradeServers) makeMover(shop upgradeMove) {
	s.t.Helper()
	admin := withUser(s.oldAdmin.User, shop.from.Endpoint())
	s.run(admin, s.example.File("mover.sql")+"ALTER ROLE mover PASSWORD "+pgtest.Literal(pgtest.Password))
	if s.old.UncheckedMajor() >= 16 {
		s.run(admin, s.quoted("GRANT pg_create_subscription TO mover"))
		return
	}
	s.run(admin, s.quoted("ALTER ROLE mover SUPERUSER"))
	s.run(admin, s.quoted("ALTER SCHEMA public OWNER TO pg_database_owner"))
}

// shopIndexes has three kinds of index that wait for the copy, and then each kind that must come with the schema.
const shopIndexes = `
CREATE INDEX orders_by_customer ON sales.orders (customer_id); ALTER TABLE sales.orders CLUSTER ON orders_by_customer;
CREATE FUNCTION sales.initial(text) RETURNS text IMMUTABLE RETURN left($1, 1); CREATE INDEX "By initial" ON sales.customers (sales.initial(name));
CREATE INDEX payments_by_amount ON sales.payments (amount); ALTER INDEX sales.payments_2025_amount_idx RENAME TO old_amounts;
CREATE INDEX payments_by_day ON sales.payments (paid_on); COMMENT ON INDEX sales.payments_2025_paid_on_idx IS 'for the audit';
CREATE INDEX orders_by_total ON sales.orders (total); COMMENT ON INDEX sales.orders_by_total IS 'for the report';
CREATE UNLOGGED TABLE sales.cache (url text); CREATE INDEX cache_by_url ON sales.cache (url);
CREATE MATERIALIZED VIEW sales.totals AS SELECT total FROM sales.orders WITH NO DATA; CREATE INDEX totals_by_total ON sales.totals (total);
CREATE INDEX views_by_url ON sales.page_views (url)`

// prepareShop makes the examples' database, and follows step 1.
func (s upgradeServers) prepareShop() upgradeMove {
	s.t.Helper()
	shop := s.database("shop", acctest.CheckoutFile(s.t, "examples", "schema.sql"), acctest.ShopRowsSQL, pgtest.ApplicationTables, shopIndexes,
		"CREATE SEQUENCE s; ALTER SEQUENCE s RESTART WITH 500", "ALTER DATABASE shop SET timezone = 'Europe/Oslo'",
		"GRANT USAGE ON SCHEMA sales TO readers; GRANT SELECT ON sales.customers TO readers",
		"ALTER TABLE sales.customers ENABLE ROW LEVEL SECURITY; CREATE POLICY eu ON sales.customers TO readers USING (region = 'eu')")
	// This owner has CREATE on the schema only by a grant.
	s.run(s.oldAdmin, "CREATE ROLE reporting; GRANT reporting TO CURRENT_USER, app_owner")
	shop.from.Exec("SET ROLE app_owner; GRANT USAGE, CREATE ON SCHEMA sales TO reporting; CREATE VIEW sales.report AS SELECT 1; ALTER VIEW sales.report OWNER TO reporting")
	s.makeMover(shop)
	s.example.Script(shop.Fixture, "copy-roles.sh")
	s.run(s.newAdmin, fmt.Sprintf("ALTER ROLE mover PASSWORD %[1]s; ALTER ROLE app PASSWORD %[1]s", pgtest.Literal(pgtest.Password)))
	s.run(s.newAdmin, s.quoted("GRANT pg_create_subscription TO mover"))
	s.example.Script(shop.Fixture, "copy-schema.sh")
	// Every rehearsal would warn of the unlogged table.
	for _, db := range []*pgtest.DB{shop.from, shop.to} {
		db.Exec("DROP INDEX sales.cache_by_url; DROP TABLE sales.cache")
	}
	acctest.Equal(s.t, shop.to.Strings("SELECT rolname FROM pg_roles WHERE rolsuper"), []string{pgtest.Superuser})
	return shop
}

// replicateAndFence follows steps 2 and 3.
func (s upgradeServers) replicateAndFence(m upgradeMove) {
	s.t.Helper()
	m.Config(s.example.File("main.tf")).Apply().Quiet()
	s.fence(m)
}

// replicateShopSlowly follows step 2, and holds up the copy of one table to see which indexes are missing meanwhile.
func (s upgradeServers) replicateShopSlowly(m upgradeMove) {
	s.t.Helper()
	const indexes = "SELECT indexname FROM pg_indexes WHERE schemaname = 'sales' ORDER BY 1"
	holder := m.to.Conn()
	holder.Exec("BEGIN; LOCK sales.orders IN SHARE MODE")
	apply := m.Config(s.example.File("main.tf")).StartApply()
	m.to.WaitFor("SELECT relid::regclass FROM pg_stat_subscription JOIN pg_locks USING (pid) WHERE relid = relation AND NOT granted", "sales.orders")
	present := m.to.Strings(indexes)
	missing := slices.DeleteFunc(m.from.Strings(indexes), func(name string) bool { return slices.Contains(present, name) })
	acctest.Equal(s.t, missing, []string{"By initial", "old_amounts", "orders_by_customer", "payments_2026_amount_idx", "payments_by_amount"})
	holder.Close()
	m.Outcome(apply.Wait()).Quiet()
	acctest.Equal(s.t, m.to.Strings(indexes), m.from.Strings(indexes))
}

// fence follows step 3. The quiet plan shows that the two schemas are the same.
func (s upgradeServers) fence(m upgradeMove) {
	s.t.Helper()
	m.Write("switchover.tf", s.example.File("switchover.tf")).Write("compare.tf", s.example.File("compare.tf")).Apply().OK()
	m.Plan().Quiet().Empty()
}

// switchTo runs the guide's command for a switch.
func (s upgradeServers) switchTo(m upgradeMove, primary string) acctest.Result {
	s.t.Helper()
	return m.Apply(s.flagsOf("terraform apply -var primary=" + primary)...).OK()
}

// flagsOf gives the flags of one of the guide's commands.
func (s upgradeServers) flagsOf(command string) []string {
	s.t.Helper()
	return strings.Fields(s.quoted(command))[2:]
}

func TestGuideUpgrade(t *testing.T) {
	acctest.VersionIndependent(t)
	acctest.NeedsCLI(t, 11)
	t.Parallel()
	// The subtests share the example, so they run one after the other.
	example := acctest.OpenExample(t, acctest.UpgradeExample)
	t.Run("from 14", func(t *testing.T) {
		s := newUpgradeServers(t, example, "PGREPL_PG14_BIN", "PGREPL_PG_BIN")
		acctest.Equal(t, s.old.UncheckedMajor(), 14)
		followUpgradeGuide(s, s.prepareShop())
	})
	t.Run("from 14 with no way back", func(t *testing.T) {
		s := newUpgradeServers(t, example, "PGREPL_PG14_BIN", "PGREPL_PG_BIN")
		shop := s.prepareShop()
		shop.from.Exec("ALTER ROLE mover NOSUPERUSER")
		oneWay := regexp.MustCompile(`(?m)^ *reverse_.*$`).ReplaceAllString(example.File("switchover.tf"), "")
		shop.Config(example.File("main.tf")).Apply().Quiet()
		shop.Write("switchover.tf", oneWay).Apply().OK()
		s.switchTo(shop, onSubscriber)
		acctest.Fenced(t, shop.from, "DELETE FROM sales.orders")
		acctest.Equal(t, shop.to.Value("INSERT INTO sales.orders (customer_id, total) VALUES (1, 1) RETURNING id"), "2")
	})
	t.Run("with no superuser", func(t *testing.T) {
		s := newUpgradeServers(t, example, "PGREPL_PG_BIN", "PGREPL_PG_BIN")
		shop := s.prepareShop()
		acctest.Equal(t, shop.from.Strings("SELECT rolname FROM pg_roles WHERE rolsuper"), []string{pgtest.Superuser})
		second := s.database("crm", "CREATE TABLE leads (name text); INSERT INTO leads VALUES ('a')")
		example.Script(second.Env("TF_VAR_name=upgrade_crm"), "copy-schema.sh")
		s.replicateAndFence(second)
		followUpgradeGuide(s, shop)
		s.switchTo(second, onSubscriber).Quiet()
		second.to.Exec("UPDATE leads SET name = 'b'")
		second.from.WaitFor("SELECT name FROM leads", "b")
	})
	t.Run("with a read-only new server", func(t *testing.T) {
		migrateUnderMoveClients(newUpgradeServers(t, example, "PGREPL_PG_BIN", "PGREPL_PG_BIN"))
	})
	for _, lost := range []string{onPublisher, onSubscriber} {
		t.Run("without the "+lost, func(t *testing.T) {
			failOverByUpgradeGuide(newUpgradeServers(t, example, "PGREPL_PG_BIN", "PGREPL_PG_BIN"), lost)
		})
	}
	t.Run("with pg_partman", func(t *testing.T) {
		followUpgradeGuideWithPartman(newUpgradeServers(t, example, "PGREPL_PARTMAN_BIN", "PGREPL_PARTMAN_BIN"))
	})
}

// followUpgradeGuide follows steps 2 to 7 while an application writes.
func followUpgradeGuide(s upgradeServers, m upgradeMove) {
	t, from, to := s.t, m.from, m.to
	w := follow(t, from, to)
	s.replicateShopSlowly(m)
	s.fence(m)
	acctest.Fenced(t, to, "DELETE FROM sales.orders")
	asApp, err := withUser("app", to.Endpoint()).TryStrings("SELECT name, current_setting('timezone'), current_setting('statement_timeout') FROM sales.customers")
	acctest.Must(t, err)
	acctest.Equal(t, asApp, []string{"a|Europe/Oslo|1min"})

	s.run(withUser("mover", from.Endpoint()), s.example.File("migration.sql"))
	from.Exec("INSERT INTO sales.refunds VALUES (1); UPDATE sales.orders SET note = 'refunded' WHERE id = 1; UPDATE sales.page_views SET views = 2")
	m.Apply().OK()
	m.Apply().OK()
	m.Plan("-var", "compare=true").Quiet().Empty()

	s.switchTo(m, onSubscriber).Quiet()
	w.writesOn(onSubscriber)
	m.Plan("-var", "compare=true").Quiet().Empty()
	acctest.Equal(t, to.Value("INSERT INTO sales.orders (customer_id, total) VALUES (1, 1) RETURNING id, nextval('s')"), "2|500")
	for _, db := range []*pgtest.DB{from, to} {
		s.run(withUser("mover", db.Endpoint()), "ALTER TABLE sales.page_views ADD source text DEFAULT 'web'")
	}
	to.Exec("UPDATE sales.page_views SET views = views + 1")
	if s.old.UncheckedMajor() < 16 {
		dropAndRestoreEventTriggers(s, m)
	}
	s.switchTo(m, onPublisher).Quiet()
	w.writesOn(onPublisher)

	switchWithAConnector(s, m)
	w.writesOn(onSubscriber)
	w.holdsAcknowledged()

	m.Destroy().OK().Warns(removed)
	for _, table := range []string{"customers", "orders", "page_views", "refunds"} {
		rows := "SELECT * FROM sales." + table + " ORDER BY 1"
		acctest.Equal(t, to.Strings(rows), from.Strings(rows))
	}
	to.Exec("UPDATE sales.page_views SET views = views + 1")
	acctest.Fenced(t, from, "DELETE FROM sales.orders")
	acctest.Equal(t, to.Strings(acctest.Installed), nil)
	const streams = `SELECT slot_name FROM pg_replication_slots WHERE database = 'shop' UNION ALL SELECT pubname FROM pg_publication
		UNION ALL SELECT subname FROM pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE datname = 'shop'`
	acctest.Equal(t, from.Strings(streams), []string{"cdc"})
	acctest.Equal(t, to.Strings(streams), []string{"debezium", "cdc"})
}

// migrateUnderMoveClients follows step 4 with a keyless table and an index, with a grant that only the rehearsal brings, and with
// a column that takes a new copy.
func migrateUnderMoveClients(s upgradeServers) {
	m := s.prepareShop()
	for _, db := range []*pgtest.DB{m.from, m.to} {
		db.Exec("GRANT pg_signal_backend, pg_read_all_stats TO mover")
	}
	m.Config(s.example.File("main.tf")).Apply().Quiet()
	m.Write("switchover.tf", strings.Replace(s.example.File("switchover.tf"), "max_pause", "move_clients = true\nmax_pause", 1)).Apply().OK()

	const grant = "GRANT SELECT ON sales.notes TO readers"
	s.run(withUser("mover", m.from.Endpoint()), s.example.File("migration.sql")+
		"CREATE INDEX ON sales.orders (seen); CREATE TABLE sales.notes (id serial, line text); INSERT INTO sales.notes (line) VALUES ('a');"+grant)
	m.from.Exec("UPDATE sales.orders SET note = 'refunded'")
	m.Apply().OK()
	m.Apply().OK()
	m.Plan().OK().Empty().Warns("switchover-schema-differs", "sales.notes", "readers")
	m.to.Exec("BEGIN READ WRITE;" + grant + "; COMMIT")
	m.Plan().Quiet().Empty()

	m.from.Exec("INSERT INTO sales.orders (customer_id, total) VALUES (2, 2); ALTER TABLE sales.orders ADD token uuid DEFAULT gen_random_uuid()")
	m.Apply().Refuses("migration-needs-recopy", "sales.orders")
	m.Config(strings.Replace(s.example.File("main.tf"), "wait_for_sync", `recopy = { "sales.orders" = "1" }`+"\nwait_for_sync", 1)).Apply().OK()
	s.switchTo(m, onSubscriber).Quiet()
	acctest.Equal(s.t, m.to.Value("INSERT INTO sales.notes (line) VALUES ('b') RETURNING id"), "2")
}

// failOverByUpgradeGuide loses the primary and has it come back. If that is the old server, it then loses it for good.
func failOverByUpgradeGuide(s upgradeServers, lost string) {
	const write = "INSERT INTO sales.orders (customer_id, total) VALUES (1, 1)"
	m := s.prepareShop()
	s.replicateAndFence(m)
	primary, survivor := m.from, m.to
	if lost == onSubscriber {
		s.switchTo(m, onSubscriber)
		primary, survivor = m.to, m.from
	}
	primary.Server.Crash()
	m.Write("lost_override.tf", s.example.File("lost_override.tf"))
	m.Apply(s.flagsOf("terraform apply -target=postgresql_switchover.upgrade -var primary=" + otherSide(lost))...).OK()
	survivor.Exec(write)

	acctest.Must(s.t, primary.Server.Restart())
	m.Remove("lost_override.tf").Apply().OK().Warns(changesMissed)
	acctest.Fenced(s.t, primary, write)
	if lost == onSubscriber {
		return
	}

	primary.Server.Crash()
	m.Write("lost_override.tf", s.example.File("lost_override.tf"))
	m.Destroy(s.flagsOf("terraform destroy -refresh=false -target=postgresql_switchover.upgrade")...).OK()
	m.Destroy(s.flagsOf("terraform destroy -refresh=false -target=postgresql_subscription.upgrade -target=postgresql_replica_identity_policy.new")...).OK()
	survivor.Exec(write)
	acctest.Equal(s.t, append(survivor.Strings(acctest.Installed), survivor.Strings("SELECT subname FROM pg_subscription")...), nil)
}

func dropAndRestoreEventTriggers(s upgradeServers, m upgradeMove) {
	const eventTriggers = "SELECT count(*) FROM pg_event_trigger"
	acctest.Equal(s.t, m.from.Value(eventTriggers), "1")
	m.Write("drop-event-triggers.sql", s.example.File("drop-event-triggers.sql"))
	s.example.Shell(m.Fixture, `psql -X -v ON_ERROR_STOP=1 --file drop-event-triggers.sql "$OLD"`)
	acctest.Equal(s.t, m.from.Value(eventTriggers), "0")
	acctest.Fenced(s.t, m.from, "DELETE FROM sales.orders")
	m.Apply().Quiet()
	acctest.Equal(s.t, m.from.Value(eventTriggers), "1")
}

// switchWithAConnector switches to the subscriber between two inserts, and requires that the connector's slots give both.
func switchWithAConnector(s upgradeServers, m upgradeMove) {
	for _, db := range []*pgtest.DB{m.from, m.to} {
		module := acctest.FixtureOn(s.t, db).Remove("provider.tf").Config(s.example.File("connector.tf"))
		module.Env("PGPASSWORD="+pgtest.Password, "TF_VAR_new="+acctest.LinkConnInfo(withUser("mover", db.Endpoint()))).Apply().OK()
	}
	waiver := s.quoted("switchover-leaves-behind:debezium")
	m.Write("switchover.tf", strings.Replace(s.example.File("switchover.tf"), "max_pause", `waive = ["`+waiver+`"]`+"\nmax_pause", 1))
	m.from.Exec("INSERT INTO sales.orders (customer_id, total, note) VALUES (1, 1, 'before')")
	s.switchTo(m, onSubscriber).Quiet()
	m.to.Exec("INSERT INTO sales.orders (customer_id, total, note) VALUES (1, 1, 'after')")
	m.from.WaitFor("SELECT note FROM sales.orders WHERE note = 'after'", "after")

	const inserts = `SELECT substring(encode(data, 'escape') FROM 'before|after')
		FROM pg_logical_slot_peek_binary_changes('debezium', NULL, NULL, 'proto_version', '1', 'publication_names', 'cdc'%s) WHERE get_byte(data, 0) = ascii('I')`
	ownInserts := fmt.Sprintf(inserts, ", 'origin', 'none'")
	if s.old.UncheckedMajor() < 16 {
		m.from.WaitFor(fmt.Sprintf(inserts, ""), "before", "after")
	} else {
		m.from.WaitFor(ownInserts, "before")
	}
	m.to.WaitFor(ownInserts, "after")
	m.from.Exec("SELECT pg_drop_replication_slot('debezium')")
}

// followUpgradeGuideWithPartman has each side make its own partitions. The server that has pg_partman may be older than
// the guide's new one, so its roles are made by hand.
func followUpgradeGuideWithPartman(s upgradeServers) {
	m := s.database("shop", "CREATE TABLE visits (id int NOT NULL, page text) PARTITION BY RANGE (id); CREATE INDEX ON visits (id); CREATE INDEX ON visits (page)")
	m.from.Exec(`CREATE SCHEMA partman AUTHORIZATION app_owner; CREATE EXTENSION pg_partman SCHEMA partman; GRANT ALL ON ALL TABLES IN SCHEMA partman TO app_owner`)
	// Version 5 calls native partitioning range.
	m.from.Exec(`SET ROLE app_owner; SELECT partman.create_parent(p_parent_table => 'public.visits', p_control => 'id', p_interval => '10', p_premake => 2,
		p_type => CASE WHEN extversion ^@ '4' THEN 'native' ELSE 'range' END) FROM pg_extension WHERE extname = 'pg_partman'`)
	mover := "CREATE ROLE mover LOGIN SUPERUSER PASSWORD " + pgtest.Literal(pgtest.Password)
	m.from.Exec(mover)
	s.next.Database("postgres").For(s.t).Exec(mover + "; CREATE ROLE app_owner")
	m.Env("NEW_ADMIN=" + acctest.LinkConnInfo(s.next.Database("postgres").Endpoint()))
	s.example.Script(m.Fixture, "copy-schema.sh")
	s.example.Script(m.Fixture, "copy-partman.sh")
	s.replicateAndFence(m)

	const rows = "SELECT tableoid::regclass, id, page FROM visits ORDER BY id"
	grow := func(leader, follower *pgtest.DB, id int) {
		leader.Exec("INSERT INTO visits VALUES ($1)", id)
		follower.WaitFor(rows, leader.Strings(rows)...)
		for _, db := range []*pgtest.DB{follower, leader} {
			db.Exec("SET ROLE app_owner; SELECT partman.run_maintenance()")
		}
		leader.Exec("INSERT INTO visits VALUES ($1)", id+10)
		m.Apply().OK()
		leader.Exec("UPDATE visits SET page = $1", fmt.Sprint("/", id))
		follower.WaitFor(rows, leader.Strings(rows)...)
		acctest.Equal(s.t, follower.Strings("SELECT id FROM visits_default"), nil)
	}
	grow(m.from, m.to, 25)
	// sync_schema gets past the fence to look for this one's rows in the default partition.
	m.from.Exec(`SET ROLE app_owner; CREATE TABLE "visits_p-10" PARTITION OF visits FOR VALUES FROM (-10) TO (0); INSERT INTO visits VALUES (-1)`)
	m.Apply().OK()
	m.Apply().OK()
	acctest.Equal(s.t, m.to.Strings(rows), m.from.Strings(rows))
	s.switchTo(m, onSubscriber).Quiet()
	grow(m.to, m.from, 45)
	m.to.Exec("CREATE TABLE visits_later PARTITION OF visits FOR VALUES FROM (900) TO (910); ALTER TABLE visits_later REPLICA IDENTITY FULL")
	m.Apply("-var", "primary=publisher").Refuses("switchover-schema-differs", "visits_later")
	m.to.Exec("DROP TABLE visits_later")
	m.Plan("-var", "compare=true").Quiet().Empty()
	m.to.Exec("DROP TABLE visits_p20")
	m.Apply("-var", "primary=publisher").Fails("public.visits")
	acctest.Fenced(s.t, m.from, "DELETE FROM visits")
}
