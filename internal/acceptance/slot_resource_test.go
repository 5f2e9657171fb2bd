package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const slotAddress = "postgresql_replication_slot.s"

func slotBlock(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"postgresql_replication_slot\" \"s\" {\nname = %q\n%s\n}\n", name, strings.Join(arguments, "\n"))
}

func slotColumns(db *pgtest.DB, columns string) string {
	return strings.Join(db.Strings("SELECT "+columns+" FROM pg_replication_slots WHERE database = current_database()"), "\n")
}

func TestMainPathSlotFollowsItsPublication(t *testing.T) {
	t.Parallel()
	f, name := newFixture(t, linkTables), pgtest.UniqueName("slot")
	f.config(`resource "postgresql_publication" "p" {
		  name   = "p"
		  tables = ["t"]
		}
		` + slotBlock(name, "publications = [postgresql_publication.p.name]")).apply().quiet()
	f.plan().quiet().empty()

	f.db.Exec("INSERT INTO t VALUES (1, 'first')")
	f.db.WaitFor(fmt.Sprintf(`SELECT count(*) FROM pg_logical_slot_peek_binary_changes('%s', NULL, NULL, 'proto_version', '1', 'publication_names', 'p')
		WHERE get_byte(data, 0) = ascii('I')`, name), "1")

	f.destroy().ok().warns("slot-dropped", name, "of WAL unread")
	equal(t, f.db.Strings(linkSlots), nil)
}

func TestSlotIsNotCreatedBeforeItsPublication(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	const code = "subscription-references-undeclared-publication"
	f := newFixture(t).config(slotBlock(pgtest.UniqueName("slot"), `publications = ["p"]`))
	f.apply().warns(code, "publication p does not exist").refuses(code)
	equal(t, f.db.Strings(linkSlots), nil)
}

func TestSlotOptions(t *testing.T) {
	t.Parallel()
	f, name := newFixture(t), pgtest.UniqueName("slot")
	major := f.db.Server.Major()
	f.converge(slotBlock(name, "two_phase = true", "failover = false")).quiet()
	equal(t, slotColumns(f.db, "plugin, two_phase"), "pgoutput|t")
	position := slotColumns(f.db, "confirmed_flush_lsn")

	if f.config(slotBlock(name, "failover = true")); major >= 17 {
		f.apply().quiet().plans(changes{slotAddress: tfcli.Update})
		equal(t, slotColumns(f.db, "failover, two_phase, confirmed_flush_lsn"), "t|t|"+position)
	} else {
		f.plan().refuses("subscription-feature-requires-pg-version", "failover needs PostgreSQL 17")
	}

	if changed := f.converge(slotBlock(name, "two_phase = false")); major >= 18 {
		changed.quiet().plans(changes{slotAddress: tfcli.Update})
		equal(t, slotColumns(f.db, "confirmed_flush_lsn"), position)
	} else {
		changed.plans(changes{slotAddress: tfcli.Replace}).warns("slot-dropped", position)
	}
	equal(t, slotColumns(f.db, "two_phase"), "f")
}

func TestSlotIsNeverReplacedWithoutAWarning(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f, name := newFixture(t), pgtest.UniqueName("slot")
	f.config(slotBlock(name)).apply().quiet()
	warned := func(run func(...string) result, args ...string) {
		t.Helper()
		position := slotColumns(f.db, "confirmed_flush_lsn")
		run(args...).plans(changes{slotAddress: tfcli.Replace}).warns("slot-dropped", "slot "+name+" is at "+position, "of WAL unread")
	}
	warned(f.config(slotBlock(name + "_new")).plan)
	warned(f.config(slotBlock(name, "database = "+tfcli.Quote(pgtest.NewDB(t).Name))).plan)
	warned(f.config(slotBlock(name, `plugin = "test_decoding"`)).plan)
	warned(f.config(slotBlock(name)).apply, "-replace="+slotAddress)
	f.run("taint", slotAddress).ok()
	warned(f.plan)
	warned(f.config(slotBlock(name + "_new")).apply)
	equal(t, f.db.Strings(linkSlots), []string{name + "_new"})
}

func TestSlotInUseIsNotDropped(t *testing.T) {
	t.Parallel()
	l := newLink(t)
	f := fixtureOn(t, l.publisher).config(slotBlock(l.name, `publications = ["p"]`))
	f.apply().quiet()
	l.start("create_slot = false", "wait_for_sync = true")
	f.plan().quiet().empty()

	f.destroy().warns("slot-dropped", "is using it").fails("55006", "Stop its consumer")
	l.streams("t").destroy().ok().lacks("slot-retains-wal")
	equal(t, l.publisher.Strings(linkSlots), []string{l.name})
	f.destroy().ok()
	l.leavesNothing()
}

func TestSlotImportPlansEmpty(t *testing.T) {
	t.Parallel()
	f, name := newFixture(t, "CREATE PUBLICATION p"), pgtest.UniqueName("slot")
	position := f.db.Value("SELECT lsn FROM pg_create_logical_replication_slot($1, 'test_decoding', false, true)", name)
	f.config(slotBlock(name, `plugin = "test_decoding"`, `publications = ["p"]`)).apply().fails("already exists", "terraform import")
	f.run("import", slotAddress, name).quiet()
	f.plan().quiet().empty()

	f.remove("terraform.tfstate").config(fmt.Sprintf("import {\nto = %s\nid = \"%s.%s\"\n}", slotAddress, f.db.Name, name))
	f.plan("-generate-config-out=generated.tf").ok()
	f.apply().quiet().plans(changes{slotAddress: tfcli.Import})
	equal(t, slotColumns(f.db, "confirmed_flush_lsn"), position)

	f.db.Exec("SELECT pg_drop_replication_slot($1)", name)
	f.remove("main.tf").apply().plans(changes{slotAddress: tfcli.Create})
	equal(t, slotColumns(f.db, "plugin, two_phase"), "test_decoding|t")
}

func TestSlotThatCannotBeCreated(t *testing.T) {
	t.Parallel()
	f, name := newFixture(t), pgtest.UniqueName("slot")
	f.config(slotBlock("A-b")).validate().fails("cannot name a replication slot").pointsAt("name")
	f.config(slotBlock(name, `plugin = "no_such_plugin"`)).apply().fails("no_such_plugin", "Check the plugin's name")

	pgtest.NewDB(t).Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", name+"_taken")
	f.config(slotBlock(name + "_taken")).apply().fails("another database")

	role := f.db.NewRole("")
	f.providerAt(role).config(slotBlock(name)).apply().refuses("missing-privilege", `ALTER ROLE "`+role.User+`" REPLICATION`)
	equal(t, f.db.Strings(linkSlots), nil)

	f.db.Exec("ALTER ROLE " + role.User + " REPLICATION")
	f.apply().quiet()
	equal(t, f.db.Strings(linkSlots), []string{name})
}

func TestSlotNeedsLogicalWAL(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := fixtureOn(t, pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_level": "replica"}}).NewDB(t))
	f.config(slotBlock("s")).apply().warns("wal-level-not-logical").refuses("wal-level-not-logical")
}

func TestSlotBehindAnOpenTransactionNamesIt(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := fixtureOn(t, pgtest.NewServer(t, pgtest.Options{}).NewDB(t, linkTables))
	writer := f.db.Conn()
	writer.Exec("BEGIN; INSERT INTO t VALUES (1)")
	f.provider(`lock_timeout = "200ms"`, `lock_retry_for = "500ms"`).config(slotBlock("s")).apply().fails(fmt.Sprint("pid ", writer.PID))
	equal(t, f.db.Strings(linkSlots), nil)
}
