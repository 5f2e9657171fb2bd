package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSwitchoverRehearsal(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	prepared := pgtest.Options{Settings: map[string]string{"max_prepared_transactions": "2"}}
	p := acctest.PairBetween(t, pgtest.NewServer(t, prepared), pgtest.NewServer(t, pgtest.Options{}),
		"CREATE TABLE keyless (id int); CREATE TABLE counted (id serial PRIMARY KEY); CREATE SEQUENCE narrow")
	p.Publisher.Exec("ALTER TABLE keyless REPLICA IDENTITY FULL")
	p.DB.Exec("ALTER TABLE keyless REPLICA IDENTITY FULL")
	p.Switchover(`max_pause = "500ms"`).Apply().Quiet()

	p.MakeSlot()
	p.Publisher.Exec(`CREATE UNLOGGED TABLE scratch (id int); CREATE MATERIALIZED VIEW summary AS SELECT 1; SELECT lo_create(0);
CREATE SEQUENCE lonely; SELECT setval('narrow', 40000); CREATE TABLE unsubscribed (id int PRIMARY KEY)`)
	p.DB.Exec(`ALTER TABLE keyless REPLICA IDENTITY DEFAULT; ALTER TABLE u ADD extra int; ALTER SEQUENCE narrow AS smallint;
DROP SEQUENCE counted_id_seq CASCADE`)
	release := p.HoldBack("t")
	p.Publisher.Exec("INSERT INTO t VALUES (2)")
	open, decided := p.Publisher.Conn(), p.Publisher.Conn()
	open.Exec("BEGIN; INSERT INTO u VALUES (2)")
	decided.Exec("BEGIN; INSERT INTO u VALUES (3); PREPARE TRANSACTION 'half done'")
	elsewhere := p.DB.Server.NewDB(t).Conn()
	elsewhere.Exec("BEGIN; CREATE TABLE slow (id int); SELECT pg_sleep(0.5)")
	p.DB.WaitFor("SELECT count(*) FROM pg_locks WHERE NOT granted", "1")

	p.Plan().Empty().
		Warns(notReady, "public.unsubscribed is published and not subscribed", "the subscriber is behind, with a lag of", fmt.Sprintf("pid %d", open.PID),
			fmt.Sprintf("on the subscriber's server, pid %d", elsewhere.PID),
			"prepared transaction 'half done'", "public.narrow stands at 40000", "public.counted_id_seq is a sequence of public.counted that the subscriber lacks").
		Warns(leavesBehind, "public.scratch is an unlogged table", "public.summary is a materialized view", "large objects", "has another consumer", "public.lonely").
		Warns("unidentified-published-table", "reverse stream", "public.keyless").
		Warns("subscriber-schema-mismatch", "reverse stream", "extra", fmt.Sprintf("On the publisher (host %s, port %d", p.Publisher.Endpoint().Host, p.Publisher.Endpoint().Port))
	release()
	elsewhere.Close()
	p.Want(onSubscriber).Apply().Refuses(notReady, "nothing was changed").Refuses("unidentified-published-table")

	p.Publisher.Exec("DROP TABLE unsubscribed")
	p.DB.Exec("ALTER TABLE keyless REPLICA IDENTITY FULL; ALTER TABLE u DROP extra; ALTER SEQUENCE narrow AS bigint; CREATE SEQUENCE counted_id_seq")
	p.Switchover(`waive = ["switchover-leaves-behind", "switchover-schema-differs"]`, `max_pause = "2s"`)
	p.Apply().Fails("prepared transaction 'half done' is not decided", "the publisher is still the primary")
	acctest.Equal(t, strings.Contains(p.Publisher.Value("SELECT string_agg(prosrc, '') FROM pg_proc WHERE proname ^@ 'switchover'"), "paused"), false)
	open.Exec("COMMIT")
	decided.Exec("COMMIT PREPARED 'half done'")
	p.Switchover("max_pause").SwitchTo(onSubscriber).Matches("u")
}

func TestSwitchoverRefusesAnIncompleteCopy(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.DB.Exec("INSERT INTO u VALUES (1, 'in the way')")
	p.DB.Exec("ALTER TABLE t SET UNLOGGED")
	upstream := pgtest.NewDB(t, acctest.LinkTables, "CREATE PUBLICATION up FOR TABLE t")
	p.Publisher.SubscribeTo(upstream, "up")
	p.Set("wait_for_sync", `waive = ["subscription-not-running", "subscription-copy-into-filled-table"]`)
	p.Want(onSubscriber).Apply().Refuses(notReady, "public.u has not finished its first copy", "would go on past the fence", "public.t is unlogged on the subscriber")

	// A create that is refused leaves no fence behind.
	acctest.Equal(t, p.DB.Strings(acctest.Installed), nil)
	acctest.Equal(t, p.Publisher.Strings(acctest.Installed), nil)
}

func TestSwitchoverRefusesBadInput(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsCLI(t, 11)
	t.Parallel()
	p := acctest.NewPair(t)
	p.Switchover(`primary = "new"`, `max_pause = "10"`, `reverse_password_wo = "x"`).Validate().
		Fails("Invalid primary", "subscriber").Fails("Invalid max_pause", "unit").Fails("a password in reverse_conninfo too")
	p.Switchover(`primary = "Publisher"`, "max_pause", `publisher = "sorce"`, "reverse_conninfo = "+tfcli.Quote(acctest.LinkConnInfo(p.DB.Endpoint())))
	p.Plan().Fails(`no entry "sorce"`)

	const wrong = "not-the-password"
	refused := p.Switchover(`publisher = "source"`, "reverse_password_wo = "+tfcli.Quote(wrong)).Apply().Fails("password authentication failed", "reverse_conninfo is how")
	refused.Omits(wrong)
	p.Switchover("reverse_password_wo = "+tfcli.Quote(pgtest.Password), "subscription = "+tfcli.Quote(strings.ToUpper(p.Name))).Apply().Refuses(notReady, "has no subscription", p.Name)

	p.Switchover("subscription = " + tfcli.Quote(p.Name))
	p.Provider(acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(p.Publisher.Server.NewDB(t, acctest.LinkTables).Endpoint())+" }")
	p.Apply("-target="+acctest.SwitchoverAddress).Refuses("publisher-mismatch", "has no slot")
	acctest.Equal(t, p.DB.Strings(acctest.Installed), nil)

	// The subscriber's server has no reverse publication in this database.
	elsewhere := p.DB.Server.NewDB(t, acctest.LinkTables).Endpoint()
	p.WithPublisher(acctest.PasswordsWaived, "show_sql = true").Apply().OK()
	p.Switchover("reverse_conninfo = " + tfcli.Quote(acctest.LinkConnInfo(elsewhere))).Want(onSubscriber)
	failed := p.Apply().Fails("leads to a database without the reverse publication", "the publisher is still the primary").Says("-- On the publisher:", "CREATE SUBSCRIPTION")
	failed.Omits(pgtest.Password)
	p.HasPrimary(onPublisher)

	// A switchover that never switched leaves nothing on either side.
	p.Want(onPublisher).Destroy().OK().Lacks(removed)
	acctest.Equal(t, append(p.DB.Strings(acctest.Installed), p.Publisher.Strings(acctest.Installed)...), nil)
}
