package acceptance

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const linkNotRunning = "subscription-not-running"

// copyFails waits until a table's first copy has been started again, by the publisher's log of the slot that it takes.
func (l *link) copyFails(table string) *link {
	l.t.Helper()
	slot := fmt.Sprintf("pg_%s_sync_%s_", l.catalog("oid"), l.db.Value("SELECT $1::regclass::oid", table))
	pgtest.Eventually(l.t, "the copy to be retried", func() bool {
		return strings.Count(l.publisher.Server.Log(), `CREATE_REPLICATION_SLOT "`+slot) > 1
	})
	return l
}

func TestSubscriptionIntoTablesThatHoldTheSameRows(t *testing.T) {
	t.Parallel()
	const code = "subscription-copy-into-filled-table"
	// On a shared publisher a copy may wait for other tests' transactions, and so not fail for a while.
	l := linkBetween(t, pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"log_replication_commands": "on"}}), pgtest.SharedSubscriber(t))
	l.db.Exec(linkRows)
	l.apply().ok().warns(code, "public.t", "copy_data = false")
	l.copyFails("t").plan().empty().warns(linkNotRunning, "public.t already holds rows", "duplicate key")
	l.destroy().ok()
	l.leavesNothing()

	l.start("copy_data = false").start(`publications = ["p", "q"]`).streams("u").settled()
}

func TestSubscriptionStoppedByAConflictIsReported(t *testing.T) {
	t.Parallel()
	l := newLink(t).start("wait_for_sync = true")
	l.db.Exec("INSERT INTO t VALUES (100, 'in the way')")
	l.publisher.Exec("INSERT INTO t VALUES (100, 'sent')")
	pgtest.Eventually(t, "the conflict", func() bool { return holds(l.db.Server.Log(), "(id)=(100)") })
	l.plan().empty().warns(linkNotRunning, "no apply worker stays running")

	if l.db.Server.Major() >= 15 {
		l.set("disable_on_error = true").apply().ok()
		l.db.WaitFor(linkCatalog("subenabled"), "f")
		l.plan().plans(linkUpdate).warns(linkNotRunning, "disable_on_error")
	}
	l.db.Exec("DELETE FROM t WHERE id = 100")
	l.apply().ok()
	l.streams("t").settled()
}

func TestSubscriptionWhosePublisherNeverAnswersIsReported(t *testing.T) {
	t.Parallel()
	l := newLink(t).start()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	e := l.publisher.Endpoint()
	e.Port = silent.Addr().(*net.TCPAddr).Port
	l.db.Exec("ALTER SUBSCRIPTION " + l.name + " CONNECTION " + pgtest.Literal(e.ConnInfo()))
	worker, err := silent.Accept()
	must(t, err)
	defer worker.Close()

	l.via(e).plan().empty().warns(linkNotRunning, "heard nothing from the publisher")
	l.set(`waive = ["subscription-not-running"]`).plan().quiet()
	l.db.Exec("ALTER SUBSCRIPTION " + l.name + " DISABLE")
}

func TestSubscriptionWithALostSlotIsReportedAndCanStartOver(t *testing.T) {
	t.Parallel()
	l := linkBetween(t, pgtest.NewServer(t, slotLosingServer), pgtest.SharedSubscriber(t)).start("wait_for_sync = true")
	l.stopByHand()
	loseSlot(t, l.publisher, l.name)
	l.db.Exec("ALTER SUBSCRIPTION " + l.name + " ENABLE")
	l.plan().empty().warns(linkNotRunning, "slot that is lost")
	l.set("check_publisher = true").plan().ok().warns("slot-lost", l.name, "-replace")

	l.db.Exec("TRUNCATE t")
	l.apply("-replace=" + linkAddress).ok().warns("subscription-dropped")
	l.streams("t").settled()
}

func TestSubscriptionIsCheckedAgainstItsPublisher(t *testing.T) {
	t.Parallel()
	const mismatch, undeclared = "subscriber-schema-mismatch", "subscription-references-undeclared-publication"
	const partitioned = `CREATE TABLE ev (id int PRIMARY KEY, s text) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT;`
	l := newLink(t).set("check_publisher = true", `publications = ["P"]`)
	l.plan().ok().warns(undeclared, "publication P does not exist", "did you mean")
	l.start(`publications = ["p"]`).settled()

	l.publisher.Exec(partitioned + "INSERT INTO ev VALUES (1); ALTER TABLE u ADD more int; ALTER PUBLICATION p ADD TABLE u, ev")
	l.plan().empty().warns(mismatch, "public.ev1 does not exist", "public.u lacks the column more")

	l.db.Exec(partitioned + "ALTER TABLE u ADD more int; INSERT INTO u VALUES (1)")
	l.plan().plans(linkUpdate).lacks(mismatch).warns("subscription-copy-into-filled-table", "public.u")
	l.db.Exec("TRUNCATE u")
	l.apply().quiet().plans(linkUpdate)
	l.streams("t", "u", "ev").settled()

	l.stopByHand()
	l.publisher.Exec("SELECT pg_drop_replication_slot($1)", l.name)
	l.plan().ok().warns("slot-lost", "does not exist on the publisher")
}

func TestSubscriptionNeedsNoColumnThatIsNotSent(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	l := newLink(t)
	l.db.Exec("CREATE TABLE ev (id int PRIMARY KEY, s text)")
	l.publisher.Exec(`ALTER TABLE t ADD hidden text; ALTER TABLE u ADD twice int GENERATED ALWAYS AS (id * 2) STORED;
		CREATE TABLE ev (id int PRIMARY KEY, s text) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT; INSERT INTO ev VALUES (1);
		ALTER PUBLICATION p SET (publish_via_partition_root = true); ALTER PUBLICATION p SET TABLE t (id, s), u, ev`)
	l.start("check_publisher = true").streams("u", "ev").settled()
}

func TestSubscriptionIsNeverReplacedWithoutAWarning(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	const code = "subscription-dropped"
	l := newLink(t).start()
	lost := []string{"has reached the publisher's position", "slot " + l.name + " is dropped with it"}
	replaced := changes{linkAddress: tfcli.Replace}
	other := l.db.Server.NewDB(t, linkTables)
	l.set("database = "+tfcli.Quote(other.Name)).plan().plans(replaced).warns(code, lost...)

	// Terraform shows no warning of the plan that -replace asks for, so this one comes with the apply.
	l.set("database", "copy_data = false").apply("-replace="+linkAddress).plans(replaced).warns(code, lost...)
	l.streams("t").run("taint", linkAddress).ok()
	l.plan().plans(replaced).warns(code, lost...)

	// Nothing tells the plan of a tainted resource what it was called before.
	l.set(fmt.Sprintf(`name = "%s_new"`, l.name)).apply().plans(replaced).warns(code, lost...)
	l.name += "_new"
	l.streams("t").stopByHand()
	l.set("enabled = false", "check_publisher = true").apply().ok()
	dropped := l.destroy().ok().warns(code, "of WAL unread")
	dropped.require(len(dropped.findings(code)) == 1, "one warning")
	l.leavesNothing()
}

func TestSubscriptionDroppedByHandIsCreatedAgain(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := newLink(t).start("wait_for_sync = true")
	l.db.Exec("DROP SUBSCRIPTION " + l.name)
	l.db.Exec("TRUNCATE t")
	l.apply().quiet().plans(changes{linkAddress: tfcli.Create})
	l.streams("t")
}
