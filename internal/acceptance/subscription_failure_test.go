package acceptance

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSubscriptionBadInputIsRefusedByValidate(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	cases := map[string]struct{ arguments, want string }{
		"keyword":   {`conninfo = "host=db pasword=hunter2"`, "Setting 2 is not a libpq keyword=value pair"},
		"quote":     {`conninfo = "host=db password='hunter2"`, "never closed"},
		"uri":       {`conninfo = "postgresql://me:hunter2@x@db/app"`, "percent-encode"},
		"empty":     {`conninfo = " "`, "It is empty"},
		"twice":     {"conninfo = \"host=db password=hunter2\"\npassword_wo = \"hunter2\"", "a password in conninfo too"},
		"alone":     {`password_wo = "hunter2"`, "password_wo is the password for conninfo"},
		"unchecked": {"check_publisher = true", "check_publisher connects by conninfo"},
		"slot":      {`slot_name = "A-b"`, `"A-b" cannot name a replication slot`},
		"none":      {`slot_name = "none"`, "keep_slot"},
		"long":      {`slot_name = "` + strings.Repeat("s", 64) + `"`, "63"},
		"streaming": {`streaming = "sometimes"`, "parallel"},
		"origin":    {`origin = "local"`, "any"},
	}
	const block = "resource \"postgresql_subscription\" %q {\nname = \"s\"\npublications = %s\n%s\n}\n"
	var config strings.Builder
	fmt.Fprintf(&config, block, "nothing", "[]", "")
	for label, c := range cases {
		fmt.Fprintf(&config, block, label, `["p"]`, c.arguments)
	}
	r := newFixture(t).config(config.String()).validate().fails("at least one publication")
	for _, c := range cases {
		r.fails(c.want)
	}
	r.require(len(r.Diagnostics) == len(cases)+1, "one error each")
	r.require(!strings.Contains(r.Stdout, "hunter2"), "no password")
}

func TestSubscriptionThatCannotBeCreatedLeavesNothing(t *testing.T) {
	t.Parallel()
	l := newLink(t)
	refused := func(texts ...string) {
		t.Helper()
		l.apply().fails(texts...)
		l.leavesNothing()
	}
	wrong := l.publisher.Endpoint()
	wrong.Password = "not the password"
	l.via(wrong)
	refused("password authentication failed", "08006", "Check conninfo")

	l.via(l.publisher.Endpoint()).db.Exec("ALTER TABLE t RENAME TO away")
	refused("public.t", "DDL is not replicated")
	l.db.Exec("ALTER TABLE away RENAME TO t")

	if !testing.Short() {
		l.set(`name = "A-b"`)
		refused("cannot name a replication slot", "set slot_name")
		l.set("name = "+tfcli.Quote(l.name), "conninfo", "password_wo")
		refused("needs conninfo")
		l.via(l.publisher.Endpoint()).set(`owner = "nobody"`)
		refused(`"nobody"`, "does not exist")
	}

	// The subscription and its slot exist by the time that the comment fails.
	l.db.Exec(refuseComments)
	l.set("owner", `comment = "c"`)
	refused("No comments")
	equal(t, l.db.Strings("SELECT id FROM t"), nil)

	slot := l.makeSlot()
	l.set("comment", "slot_name = "+tfcli.Quote(slot)).apply().fails("already exists", "create_slot = false")
	l.start("create_slot = false").destroy().ok().warns("subscription-dropped", slot+" stays on the publisher")
	equal(t, l.publisher.Strings(linkSlots), []string{slot})
}

const refuseComments = `CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'No comments'; END$$;
	CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('COMMENT') EXECUTE FUNCTION refuse()`

func TestSubscriptionChangeThatFailsPartWayIsFinishedByTheNextApply(t *testing.T) {
	t.Parallel()
	l := newLink(t).start()
	l.db.Exec("ALTER TABLE u RENAME TO away")
	l.set("binary = true", `publications = ["p", "q"]`, `name = "renamed"`, `comment = "c"`).apply().fails("public.u", "DDL is not replicated")
	equal(t, l.catalog("subname, subbinary, subpublications"), l.name+"|t|{p}")
	state := l.state(linkAddress)
	equal(t, []any{state["name"], state["binary"], state["publications"], state["comment"]}, []any{l.name, true, []any{"p"}, ""})
	l.streams("t")

	l.db.Exec("ALTER TABLE away RENAME TO u;" + refuseComments)
	l.apply().fails("No comments")
	equal(t, l.streams("t", "u").catalog("subname, subpublications"), l.name+"|{p,q}")

	l.db.Exec("DROP EVENT TRIGGER refuse")
	equal(t, l.start().settled().catalog("subname, obj_description(oid, 'pg_subscription')"), "renamed|c")
}

func TestSubscriptionWhoseFirstCopyFailsIsFinishedNotReplaced(t *testing.T) {
	t.Parallel()
	l := newLink(t).set(`publications = ["p", "q"]`, "wait_for_sync = true")
	l.db.Exec("INSERT INTO u VALUES (1, 'in the way')")
	l.apply().warns("subscription-copy-into-filled-table", "public.u").refuses("subscription-not-running", "public.u already holds rows", "wait_for_sync")
	subscription := l.streams("t").catalog("oid")

	l.db.Exec("TRUNCATE u")
	l.plan("-out=plan").ok().says("will be finished, not replaced").lacks("subscription-dropped")
	l.run("apply", "-json", "plan").ok().lacks("subscription-dropped")
	equal(t, l.db.Strings("SELECT s FROM u"), []string{"first"})
	equal(t, l.streams("t", "u").settled().catalog("oid"), subscription)
}

func TestSubscriptionWaitThatRunsOutOfTimeIsTakenUpAgain(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := newLink(t).start()
	l.db.Exec("ALTER TABLE u ADD CONSTRAINT never CHECK (false)")
	l.set(`publications = ["p", "q"]`, "wait_for_sync = true", `timeouts = { update = "5s" }`).apply().
		refuses("subscription-not-running", "public.u has not finished its first copy", "ran out of time")
	l.db.Exec("ALTER TABLE u DROP CONSTRAINT never")
	l.set("timeouts").matches("u").apply().quiet().plans(linkUpdate)
	l.settled()
}

func TestSubscriptionCutShortNamesTheSlotThatItMayLeave(t *testing.T) {
	t.Parallel()
	l := linkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{}))
	writer := l.publisher.Conn()
	writer.Exec("BEGIN; INSERT INTO u VALUES (2)")
	apply := l.startApply()
	l.publisher.WaitFor(linkSlots, l.name)
	apply.Interrupt()
	l.outcome(apply.Wait()).fails("open write transactions", "pg_drop_replication_slot('"+l.name+"')")
	equal(t, l.catalog("subname"), "")
}

func TestSubscriptionSurvivesALostAnswer(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := newLink(t)
	relay := pgtest.NewRelay(t, l.db.Endpoint(), 0)
	l.providerAt(relay.Endpoint)
	cut := relay.CutAfter("CREATE SUBSCRIPTION")
	l.start()
	equal(t, cut(), true)

	cut = relay.CutAfter("DROP SUBSCRIPTION")
	l.destroy().ok()
	equal(t, cut(), true)
	l.leavesNothing()
}

func TestSubscriptionIsDestroyedWithoutItsPublisherByKeepSlot(t *testing.T) {
	t.Parallel()
	l := newLink(t)
	role := l.replicator()
	l.via(role).start()
	l.publisher.Exec("ALTER ROLE " + role.User + " NOLOGIN")
	l.destroy().fails("08006", "keep_slot = true")
	equal(t, l.catalog("subname"), l.name)

	// A refresh that cannot succeed must not stand in the way.
	l.set("keep_slot = true", `refresh_triggers = { round = 2 }`).apply().fails("Check conninfo")
	l.destroy().ok().warns("slot-retains-wal", "pg_drop_replication_slot('"+l.name+"')")
	equal(t, l.catalog("subname"), "")
	equal(t, l.publisher.Strings(linkSlots), []string{l.name})
}

// hangUpAt holds the port of a server that has stopped, so that no other takes it, and turns every client away.
func hangUpAt(t *testing.T, e pgtest.Endpoint) {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(e.Host, strconv.Itoa(e.Port)))
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			client.Close()
		}
	}()
}

func TestSubscriptionOutlivesItsPublisher(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := linkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.SharedSubscriber(t)).start("check_publisher = true")
	l.publisher.Server.Crash()
	hangUpAt(t, l.publisher.Endpoint())
	l.destroy().fails("keep_slot = true")
	l.set("keep_slot = true").apply().plans(linkUpdate).warns("publisher-unreachable").warns("subscription-not-running")
	l.destroy().ok()
	equal(t, l.catalog("subname"), "")

	l.apply().fails("connect to the publisher", "Check conninfo")
	equal(t, l.catalog("subname"), "")
}
