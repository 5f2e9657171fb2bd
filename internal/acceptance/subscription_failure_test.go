package acceptance

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSubscriptionBadInputIsRefusedByValidate(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	cases := map[string]struct{ arguments, want string }{
		"keyword":   {`conninfo = "host=db pasword=hunter2"`, "Setting 2 is not a libpq keyword=value pair"},
		"quote":     {`conninfo = "host=db password='hunter2"`, "never closed"},
		"uri":       {`conninfo = "postgresql://me:hunter2@x@db/app"`, "percent-encode"},
		"empty":     {`conninfo = " "`, "It is empty"},
		"twice":     {"conninfo = \"host=db password=hunter2\"\npassword_wo = \"hunter2\"", "a password in conninfo too"},
		"alone":     {`password_wo = "hunter2"`, "password_wo is the password for conninfo"},
		"unchecked": {"check_publisher = true", "check_publisher connects by conninfo"},
		"drain":     {"drain = true", "name it in publisher"},
		"nameless":  {`publisher = ""`, "name a key"},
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
	r := acctest.NewFixture(t).Config(config.String()).Validate().Fails("at least one publication")
	for _, c := range cases {
		r.Fails(c.want)
	}
	r.Require(len(r.Diagnostics) == len(cases)+1, "one error each")
	r.Omits("hunter2")
}

func TestSubscriptionThatCannotBeCreatedLeavesNothing(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t)
	refused := func(texts ...string) {
		t.Helper()
		l.Apply().Fails(texts...)
		l.LeavesNothing()
	}
	wrong := l.Publisher.Endpoint()
	wrong.Password = "not the password"
	l.Via(wrong)
	refused("password authentication failed", "08006", "Check conninfo")

	l.Via(l.Publisher.Endpoint()).DB.Exec("ALTER TABLE t RENAME TO away")
	refused("public.t", "DDL is not replicated")
	l.DB.Exec("ALTER TABLE away RENAME TO t")

	if !testing.Short() {
		l.Set(`name = "A-b"`)
		refused("cannot name a replication slot", "set slot_name")
		l.Set("name = "+tfcli.Quote(l.Name), "conninfo", "password_wo")
		refused("needs conninfo")
		l.Via(l.Publisher.Endpoint()).Set(`owner = "nobody"`)
		refused(`"nobody"`, "does not exist")
	}

	// The subscription and its slot exist by the time that the comment fails.
	l.DB.Exec(refuseComments)
	l.Set("owner", `comment = "c"`)
	refused("No comments")
	acctest.Equal(t, l.DB.Strings("SELECT id FROM t"), nil)

	slot := l.MakeSlot()
	l.Set("comment", "slot_name = "+tfcli.Quote(slot)).Apply().Fails("already exists", "create_slot = false")
	l.Start("create_slot = false").Destroy().OK().Warns("subscription-dropped", slot+" stays on the publisher")
	acctest.Equal(t, l.Publisher.Strings(acctest.LinkSlots), []string{slot})
}

const refuseComments = `CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'No comments'; END$$;
	CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('COMMENT') EXECUTE FUNCTION refuse()`

func TestSubscriptionChangeThatFailsPartWayIsFinishedByTheNextApply(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).Start()
	l.DB.Exec("ALTER TABLE u RENAME TO away")
	l.Set("binary = true", `publications = ["p", "q"]`, `name = "renamed"`, `comment = "c"`).Apply().Fails("public.u", "DDL is not replicated")
	acctest.Equal(t, l.Catalog("subname, subbinary, subpublications"), l.Name+"|t|{p}")
	state := l.State(acctest.LinkAddress)
	acctest.Equal(t, []any{state["name"], state["binary"], state["publications"], state["comment"]}, []any{l.Name, true, []any{"p"}, ""})
	l.Streams("t")

	l.DB.Exec("ALTER TABLE away RENAME TO u;" + refuseComments)
	l.Apply().Fails("No comments")
	acctest.Equal(t, l.Streams("t", "u").Catalog("subname, subpublications"), l.Name+"|{p,q}")

	l.DB.Exec("DROP EVENT TRIGGER refuse")
	acctest.Equal(t, l.Start().Settled().Catalog("subname, obj_description(oid, 'pg_subscription')"), "renamed|c")
}

func TestSubscriptionWaitThatRunsOutOfTimeIsTakenUpAgain(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).Start()
	l.DB.Exec("ALTER TABLE u ADD CONSTRAINT never CHECK (false)")
	l.Set(`publications = ["p", "q"]`, "wait_for_sync = true", `timeouts = { update = "5s" }`).Apply().
		Refuses("subscription-not-running", "public.u has not finished its first copy", "ran out of time")
	l.DB.Exec("ALTER TABLE u DROP CONSTRAINT never")
	l.Set("timeouts").Matches("u").Apply().Quiet().Plans(acctest.LinkUpdate)
	l.Settled()
}

func TestSubscriptionCutShortNamesTheSlotThatItMayLeave(t *testing.T) {
	t.Parallel()
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{}))
	writer := l.Publisher.Conn()
	writer.Exec("BEGIN; INSERT INTO u VALUES (2)")
	apply := l.StartApply()
	l.Publisher.WaitFor(acctest.LinkSlots, l.Name)
	apply.Interrupt()
	l.Outcome(apply.Wait()).Fails("open write transactions", "pg_drop_replication_slot('"+l.Name+"')")
	acctest.Equal(t, l.Catalog("subname"), "")
}

func TestSubscriptionSurvivesALostAnswer(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t)
	relay := pgtest.NewRelay(t, l.DB.Endpoint(), 0)
	l.ProviderAt(relay.Endpoint)
	cut := relay.CutAfter("CREATE SUBSCRIPTION")
	l.Start()
	acctest.Equal(t, cut(), true)

	cut = relay.CutAfter("DROP SUBSCRIPTION")
	l.Destroy().OK()
	acctest.Equal(t, cut(), true)
	l.LeavesNothing()
}

func TestSubscriptionIsDestroyedWithoutItsPublisherByKeepSlot(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t)
	role := l.Replicator()
	l.Via(role).Start()
	l.Publisher.Exec("ALTER ROLE " + role.User + " NOLOGIN")
	l.Destroy().Fails("08006", "keep_slot = true")
	acctest.Equal(t, l.Catalog("subname"), l.Name)

	// A refresh that cannot succeed must not stand in the way.
	l.Set("keep_slot = true", `refresh_triggers = { round = 2 }`).Apply().Fails("Check conninfo")
	l.Destroy().OK().Warns("slot-retains-wal", "pg_drop_replication_slot('"+l.Name+"')")
	acctest.Equal(t, l.Catalog("subname"), "")
	acctest.Equal(t, l.Publisher.Strings(acctest.LinkSlots), []string{l.Name})
}

// hangUpAt holds the port of a server that has stopped, so that no other takes it, and turns every client away.
func hangUpAt(t *testing.T, e pgtest.Endpoint) {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(e.Host, strconv.Itoa(e.Port)))
	acctest.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			client.Close()
		}
	}()
}

func TestSubscriptionOutlivesItsPublisher(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLinkFromOwnServer(t).Start("check_publisher = true")
	l.Publisher.Server.Crash()
	hangUpAt(t, l.Publisher.Endpoint())
	l.Destroy().Fails("keep_slot = true")
	l.Set("keep_slot = true").Apply().Plans(acctest.LinkUpdate).Warns("publisher-unreachable").Warns("subscription-not-running")
	l.Destroy().OK()
	acctest.Equal(t, l.Catalog("subname"), "")

	l.Apply().Fails("connect to the publisher", "Check conninfo")
	acctest.Equal(t, l.Catalog("subname"), "")
}
