package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const partitionedEvents = `CREATE TABLE events (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (100)`

// anySchema is for the tests whose sides differ on purpose.
const anySchema = `waive = ["switchover-schema-differs"]`

func TestSwitchoverFencesEveryWay(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	const odd = `"Odd ""%s"" $body$"`
	p := acctest.NewPair(t, partitionedEvents, "CREATE VIEW v AS SELECT * FROM t", "CREATE TABLE "+odd+" (id int PRIMARY KEY)")
	p.DB.Exec("CREATE TABLE own (id int)")
	p.Switchover(anySchema).Apply().Quiet()
	writes := []string{
		"INSERT INTO t VALUES (9)", "UPDATE t SET s = ''", "DELETE FROM v", "TRUNCATE u", "INSERT INTO events VALUES (1)", "INSERT INTO events_1 VALUES (1)",
		"INSERT INTO " + odd + " VALUES (1)", "WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone",
	}
	acctest.Fenced(t, p.DB, writes...)
	p.DB.Exec("INSERT INTO own VALUES (1)")

	// Only a table's owner gets past.
	app := p.DB.NewRole("")
	p.DB.Exec("GRANT ALL ON t TO " + app.User + "; GRANT CREATE ON SCHEMA public TO " + app.User)
	const pass = "SET LOCAL pgrepl.pass_fence TO on; DELETE FROM t WHERE false"
	p.DB.Exec(pass)
	acctest.Equal(t, acctest.Holds(fmt.Sprint(app.TryExec(pass)), "this database is not the primary"), true)

	acctest.Must(t, app.TryExec("CREATE TABLE by_app (id int)"))
	acctest.Fenced(t, p.DB, "INSERT INTO by_app VALUES (1)")
	p.DB.Exec("DROP TABLE by_app")

	// A session that has a snapshot and a plan from before the switch is stopped too.
	session := p.Publisher.Conn()
	session.Exec("PREPARE w AS UPDATE t SET s = s; EXECUTE w")
	session.Exec("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t")
	p.Switchover(`waive = ["switchover-schema-differs", "switchover-leaves-behind:public.own"]`).SwitchTo(onSubscriber)
	acctest.Equal(t, acctest.Holds(fmt.Sprint(session.TryExec("EXECUTE w")), "cannot write to public.t"), true)
	session.Close()
	acctest.Fenced(t, p.Publisher, writes...)
	p.DB.Exec("INSERT INTO events VALUES (5); TRUNCATE u")
	p.Publisher.WaitFor("SELECT id FROM events UNION ALL SELECT id FROM u", "5")

	// Tables that come after the switch are fenced at once, and get their rows there and back.
	p.OnBoth("CREATE TABLE newer (id serial PRIMARY KEY)", "CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM (100) TO (200)")
	acctest.Fenced(t, p.Publisher, "INSERT INTO newer VALUES (1)", "INSERT INTO events_2 VALUES (100)")
	p.DB.Exec("INSERT INTO newer DEFAULT VALUES; INSERT INTO events VALUES (100); CREATE TABLE one_sided (id int PRIMARY KEY)")
	p.Want(onPublisher).Apply().Refuses(notReady, "public.one_sided is new on the subscriber")
	p.DB.Exec("DROP TABLE one_sided")
	p.SwitchTo(onPublisher).Settled()
	p.Publisher.Exec("INSERT INTO newer DEFAULT VALUES; INSERT INTO events VALUES (101)")
	p.DB.WaitFor("SELECT id FROM newer UNION ALL SELECT id FROM events ORDER BY 1", "1", "2", "5", "100", "101")
}

func TestSwitchoverRepairsDrift(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	p := acctest.NewPair(t)
	p.Want(onSubscriber).Apply().Quiet()
	stem := p.DB.Value("SELECT evtname FROM pg_event_trigger")

	p.Publisher.Exec("ALTER TABLE t DISABLE TRIGGER ALL; DROP TRIGGER " + stem + " ON u; ALTER EVENT TRIGGER " + stem + " DISABLE; ALTER SUBSCRIPTION " + stem + "_reverse DISABLE")
	p.DB.Exec("ALTER FUNCTION pgrepl." + stem + " SECURITY DEFINER; ALTER SUBSCRIPTION " + p.Name + " ENABLE")
	p.Run("plan").Says("publisher: put the fence on public.t and 1 more", "publisher: install the event trigger", "publisher: enable subscription",
		"subscriber: write the fence's function", "subscriber: disable subscription")
	p.Apply().Plans(switchoverUpdate)
	acctest.Fenced(t, p.Publisher, "DELETE FROM u")
	acctest.Equal(t, p.Catalog("subenabled"), "f")
	p.HasPrimary(onSubscriber).Settled()

	p.Publisher.Exec("CREATE OR REPLACE FUNCTION pgrepl." + stem + "() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
	p.Apply().Refuses("publisher-mismatch", "no record of that")
	p.Switchover(`waive = ["publisher-mismatch"]`).SwitchTo(onSubscriber)

	// What was written without a stream must not be given up in silence.
	p.DB.Exec("ALTER PUBLICATION " + stem + "_reverse DROP TABLE u")
	p.Apply().Refuses("changes-missed", "public.u is no longer published whole")
	p.Switchover("reverse_conninfo").Apply().OK().Warns(removed, "will lose its way back")
	acctest.Equal(t, p.DB.Strings(acctest.Installed), []string{"event trigger", "schema", "trigger"})
	p.Settled()
	p.Want(onPublisher).Apply().Refuses("changes-missed", "without a reverse stream")
	p.Switchover(`waive = ["changes-missed"]`).SwitchTo(onPublisher)
	p.DB.Exec("SET LOCAL pgrepl.pass_fence TO on; DELETE FROM t")
	p.Set(`recopy = { t = "1" }`).Apply().OK()

	p.Remove("switchover.tf").Apply().OK().Warns(removed, "the subscriber refuses writes")
	acctest.Equal(t, p.Publisher.Strings(acctest.Installed), nil)
	p.HasPrimary(onPublisher).Settled()

	// That fence is not the one of a later switchover under another name, and would keep its new primary closed.
	p.Set(`name = "renamed"`).Apply().OK()
	refusal := p.Switchover("waive").Want(onSubscriber).Apply().Refuses(notReady, "another switchover's fence")
	p.DB.Exec(acctest.OfferedCode(refusal.Findings(notReady)[0])[0])
	p.Apply().Quiet()
	p.DB.Exec("DELETE FROM t")
}

func TestComparisonAfterSwitchover(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.Write("compare.tf", `data "postgresql_subscription_comparison" "c" {
		subscription = postgresql_switchover.x.subscription
		publisher    = "source"
	}
	output "summary" { value = data.postgresql_subscription_comparison.c.summary }`)
	summary := func() string { return acctest.Output[string](p.Apply().Quiet(), "summary") }
	p.Want(onSubscriber)
	acctest.Equal(t, summary(), "")
	p.Publisher.Exec("SET LOCAL pgrepl.pass_fence TO on; DELETE FROM u")
	acctest.Equal(t, summary(), "public.u: 0 missing, 1 extra, 0 different.")
	p.Switchover("reverse_conninfo", `waive = ["switchover-removed"]`)
	acctest.Equal(t, acctest.Holds(summary(), "public.t: a switchover has made the subscriber the primary"), true)
}

func TestSwitchoverWithinOneServer(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{})
	acctest.PairBetween(t, server, server).SwitchTo(onSubscriber).SwitchTo(onPublisher)
}

func TestSwitchoverHoldsTheSubscription(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.Apply().Quiet()
	p.Set(`comment = "stale"`).Plan("-out=stale.tfplan").OK()
	state := p.Read("terraform.tfstate")
	p.Set("comment")
	p.SwitchTo(onSubscriber)

	// A plan from before the switch can neither enable the subscription nor switch back.
	p.Write("terraform.tfstate", state).Run("apply", "-json", "stale.tfplan")
	acctest.Equal(t, p.Catalog("subenabled"), "f")
	p.Write("terraform.tfstate", state)
	p.Want(onPublisher).Switchover(`max_pause = "9s"`).Apply("-refresh=false").Refuses("stale-plan", "the subscriber has become the primary")

	p.Want(onSubscriber).Set(`comment = "held"`, "enabled = true").Apply().Quiet()
	p.Set(`publications = ["p", "other"]`).Apply().Refuses(held, "its publications would change")
	p.Set(`publications = ["p"]`).Plan("-replace="+acctest.LinkAddress).Refuses(held, "a new subscription")
	p.Plan("-replace="+acctest.SwitchoverAddress).Refuses(removed, "would lose its reverse stream")
	acctest.Equal(t, p.Catalog("subenabled, obj_description(oid, 'pg_subscription')"), "f|held")

	p.Run("state", "rm", acctest.SwitchoverAddress).OK()
	p.Want(onPublisher).Apply().Refuses("name-taken", "terraform import postgresql_switchover.x")
	p.Want(onSubscriber).Run("import", acctest.SwitchoverAddress, p.Name).OK()
	p.HasPrimary(onSubscriber).Settled()

	// The old server is often gone by the time that its switchover is removed.
	p.Publisher.Server.Crash()
	p.Plan().Empty().Warns("publisher-unreachable", "whether a switch would succeed")
	p.Remove("switchover.tf").Config("").Apply().Refuses("publisher-unreachable", "gone for good")
	p.WithPublisher(`waive = ["publisher-unreachable"]`).Config("").Apply().OK()
	acctest.Equal(t, p.DB.Strings(acctest.Installed), nil)
	acctest.Equal(t, p.Catalog("subname"), "")
}

func TestSwitchoverCopiesSequences(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	pgtest.Long(t)
	p := acctest.NewPair(t, `CREATE TABLE keyed (a serial PRIMARY KEY, b bigint GENERATED ALWAYS AS IDENTITY (CACHE 20));
CREATE SEQUENCE unused START 7; CREATE SEQUENCE restarted; CREATE SEQUENCE uncalled; CREATE SEQUENCE down INCREMENT -2;
CREATE SEQUENCE round MAXVALUE 3 CYCLE; CREATE SEQUENCE "it's ""odd"""; CREATE SEQUENCE cached CACHE 50`)
	p.DB.Exec("ALTER SEQUENCE keyed_a_seq RENAME TO renamed; SELECT setval('round', 3)")
	p.Publisher.Exec(`INSERT INTO keyed SELECT FROM generate_series(1, 3); ALTER SEQUENCE restarted RESTART WITH 500; SELECT setval('uncalled', 40, false);
SELECT nextval('down'), nextval('round'), nextval('"it''s ""odd"""') FROM generate_series(1, 4); SELECT setval('cached', 900)`)
	early := p.DB.Conn()
	early.Exec("SELECT nextval('cached')")

	const next = `SELECT nextval('unused'), nextval('restarted'), nextval('uncalled'), nextval('down'), nextval('round'), nextval('"it''s ""odd"""'), nextval('cached')`
	const insert = "INSERT INTO keyed DEFAULT VALUES RETURNING *"
	p.Switchover(anySchema).SwitchTo(onSubscriber)
	acctest.Equal(t, early.Value(next), "7|500|40|-9|2|5|901")
	acctest.Equal(t, p.DB.Value(insert), "4|21")
	p.SwitchTo(onPublisher)
	acctest.Equal(t, p.Publisher.Value(next), "8|501|41|-11|3|6|951")
	acctest.Equal(t, p.Publisher.Value(insert), "5|41")
}

func TestSwitchoverOfSomeColumnsAndTables(t *testing.T) {
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	p := acctest.NewPair(t, partitionedEvents, "CREATE TABLE apart (id serial PRIMARY KEY)")
	p.Publisher.Exec("DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t (id), events WITH (publish_via_partition_root); SELECT setval('apart_id_seq', 50)")
	p.DB.Exec("DROP TABLE events; CREATE TABLE events (id int PRIMARY KEY)")
	p.Publisher.Exec("CREATE TABLE events_rest PARTITION OF events DEFAULT")
	p.Switchover(`waive = ["switchover-leaves-behind", "switchover-schema-differs"]`).Apply().OK().Warns(notReady, "public.t is published without the column s")

	p.Publisher.Exec("ALTER PUBLICATION p ADD TABLE u")
	p.Apply().OK()
	acctest.Fenced(t, p.DB, "DELETE FROM u")
	p.Publisher.Exec("ALTER PUBLICATION p DROP TABLE u")
	p.Apply().OK()
	p.Want(onSubscriber).Apply().Refuses(notReady, "public.t is published without")
	p.Switchover(`waive = ["switchover-leaves-behind", "switchover-schema-differs", "switchover-not-ready:public.t"]`).Apply().Quiet()

	p.DB.Exec("UPDATE t SET id = 2; INSERT INTO events VALUES (3)")
	p.Publisher.WaitFor("SELECT t.*, e.id FROM t, events_1 e", "2|first|3")
	acctest.Equal(t, p.DB.Value("INSERT INTO apart DEFAULT VALUES RETURNING id"), "1")
	p.OnBoth("DELETE FROM u")
}

func TestSwitchoverWithOrdinaryRoles(t *testing.T) {
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	p := acctest.NewPair(t, "CREATE SEQUENCE s CACHE 5")
	p.Publisher.Exec("DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t, u")
	old, next := p.Publisher.NewRole(""), p.DB.NewRole("")
	p.DB.Exec(fmt.Sprintf("ALTER TABLE t OWNER TO %[1]s; ALTER TABLE u OWNER TO %[1]s; GRANT pg_create_subscription TO %[1]s; GRANT CREATE ON DATABASE %s TO %[1]s", next.User, next.Database))
	p.Publisher.Exec(fmt.Sprintf("ALTER TABLE t OWNER TO %[1]s; ALTER TABLE u OWNER TO %[1]s", old.User))
	p.ProviderAt(next, acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(old)+" }")
	p.Remove("switchover.tf").Apply().Quiet()

	p.Switchover(anySchema, "reverse_conninfo = "+tfcli.Quote(next.ConnInfo())).Want(onSubscriber)
	plan := p.Plan().Warns("missing-privilege", "on the publisher, "+old.User+" lacks SELECT on sequence public.s", "lacks the REPLICATION attribute", "event trigger")
	p.Apply().Refuses("missing-privilege")
	acctest.Equal(t, p.DB.Strings(acctest.Installed), nil)
	// The grants that the plan offers are all that it takes.
	for _, sql := range acctest.OfferedCode(plan.Findings("missing-privilege")[0]) {
		for db, role := range map[*pgtest.DB]string{p.Publisher: old.User, p.DB: next.User} {
			if acctest.Holds(sql, role) {
				db.Exec(sql)
			}
		}
	}
	p.Apply().OK().Warns("missing-privilege", "event trigger")
	p.HasPrimary(onSubscriber).Settled()
	p.Set(`recopy = { t = "1" }`).Apply().Refuses(held, "recopy would empty")
	p.Set("recopy")
	p.SwitchTo(onPublisher)

	// A table can be copied again under the fence, which it then still has.
	p.DB.Exec("SET LOCAL pgrepl.pass_fence TO on; DELETE FROM t; GRANT CREATE ON SCHEMA public TO " + next.User)
	p.Set(`recopy = { t = "1" }`).Apply().OK()
	p.HasPrimary(onPublisher).Settled().Destroy().OK()
	acctest.Equal(t, p.Publisher.Strings(acctest.Installed), nil)
}
