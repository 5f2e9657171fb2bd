package acceptance

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// triggerStates gives, for each table that has a trigger, its name and the tgenabled of each trigger.
const triggerStates = `SELECT tgrelid::regclass || ' ' || string_agg(tgenabled::text, '') FROM pg_trigger WHERE NOT tgisinternal GROUP BY tgrelid ORDER BY 1`

func TestFenceHoldsInReplicaRole(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	p := acctest.NewPair(t, partitionedEvents, "CREATE TABLE referrer (id int PRIMARY KEY REFERENCES t)")
	for _, db := range []*pgtest.DB{p.Publisher, p.DB} {
		db.Exec("ALTER DATABASE " + db.Name + " SET session_replication_role = replica")
	}
	p.SwitchTo(onPublisher)
	writes := []string{"INSERT INTO u VALUES (9)", "TRUNCATE u", "INSERT INTO events_1 VALUES (1)", "SET session_replication_role = origin; DELETE FROM u"}
	acctest.Fenced(t, p.DB, writes...)

	// The stream's TRUNCATE and a first copy fire the fence's trigger in a worker.
	p.OnBoth("CREATE TABLE newer (id int PRIMARY KEY, s text)", "CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM (100) TO (200)")
	acctest.Fenced(t, p.DB, "INSERT INTO newer VALUES (1)", "INSERT INTO events_2 VALUES (100)")
	p.Publisher.Exec("INSERT INTO newer VALUES (1); TRUNCATE u")
	p.Apply().OK()
	p.DB.WaitFor("SELECT id FROM newer UNION ALL SELECT id FROM u", "1")

	// A recopy empties t by DELETE, since a key refers to it, and newer by TRUNCATE.
	p.DB.Exec("SET LOCAL pgrepl.pass_fence TO on; UPDATE t SET s = 'wrong'; INSERT INTO newer VALUES (2)")
	p.Set(`recopy = { t = "1", newer = "1" }`).Apply().OK()
	p.Matches("t").Matches("newer")

	p.DB.Exec("ALTER TABLE u ENABLE TRIGGER ALL")
	p.Run("plan").Says("subscriber: put the fence on public.u")
	p.SwitchTo(onSubscriber).Settled()
	acctest.Fenced(t, p.Publisher, writes...)
	p.OnBoth("CREATE TABLE newest (id int PRIMARY KEY)")
	p.DB.Exec("INSERT INTO newest VALUES (3); TRUNCATE newer")
	p.Apply().OK()
	p.Publisher.WaitFor("SELECT id FROM newest UNION ALL SELECT id FROM newer", "3")
}

func TestRemedyEmptiesAFencedTable(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := acctest.NewPair(t).SwitchTo(onPublisher)
	for table, setup := range map[string]string{
		"alone":      "CREATE TABLE alone (id int PRIMARY KEY, s text)",
		"referenced": "CREATE TABLE referenced (id int PRIMARY KEY, s text); ALTER TABLE u ADD other int REFERENCES referenced",
	} {
		p.OnBoth(setup, "SET LOCAL pgrepl.pass_fence TO on; INSERT INTO "+table+" VALUES (1)")
		const filled = "subscription-copy-into-filled-table"
		p.DB.Exec(acctest.OfferedCode(p.Apply().Refuses(filled).Findings(filled)[0])[0])
		p.Apply().OK()
		p.Matches(table)
	}
}

func TestReleasedFenceIsCarriedOver(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := acctest.NewPair(t, partitionedEvents)
	p.UseBuild(tfcli.Release020.Build)
	p.SwitchTo(onPublisher)
	const triggers = "SELECT oid FROM pg_trigger ORDER BY oid"
	before := p.DB.Strings(triggers)
	// This fails any statement that would leave a table of the follower open, even for a moment.
	p.OnBoth(`CREATE FUNCTION public.stay_closed() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN
		ASSERT (SELECT count(DISTINCT tgrelid) FROM pg_trigger WHERE tgenabled <> 'D') = 4;
		ASSERT EXISTS (SELECT FROM pg_proc WHERE prosrc ~ '"side":"publisher"|"side":"subscriber".*RAISE read_only' AND proname ^@ 'switchover_');
		END$$; CREATE EVENT TRIGGER stay_closed ON ddl_command_end EXECUTE FUNCTION public.stay_closed()`)
	for _, db := range []*pgtest.DB{p.Publisher, p.DB} {
		db.Conn().Exec("BEGIN; SELECT FROM t, u, events")
	}

	p.UseBuild(tfcli.Provider)
	p.Apply().Quiet().Plans(switchoverUpdate)
	acctest.Equal(t, p.DB.Strings(triggers), before)
	for _, db := range []*pgtest.DB{p.Publisher, p.DB} {
		acctest.Equal(t, db.Strings(triggerStates), []string{"events A", "events_1 A", "t A", "u A"})
	}
	acctest.Fenced(t, p.DB, "SET session_replication_role = replica; DELETE FROM events")
	p.HasPrimary(onPublisher).Settled()
}

// restoreSchema pipes pg_dump --schema-only into a psql that stops at an error, and requires that it says nothing.
func restoreSchema(t *testing.T, from, to *pgtest.DB, dumpFlags []string, psqlFlags ...string) {
	t.Helper()
	dump, err := exec.CommandContext(t.Context(), from.Server.Program("pg_dump"), append(dumpFlags, "--schema-only", "--dbname", from.Endpoint().ConnInfo())...).Output()
	acctest.Must(t, err)
	psql := exec.CommandContext(t.Context(), to.Server.Program("psql"), append(psqlFlags, "-X", "-v", "ON_ERROR_STOP=1", "--dbname", to.Endpoint().ConnInfo(), "-f", "-")...)
	var complaints bytes.Buffer
	psql.Stdin, psql.Stderr = bytes.NewReader(dump), &complaints
	err = psql.Run()
	acctest.Equal(t, complaints.String(), "")
	acctest.Must(t, err)
}

func TestDumpRestoresIntoTheFencedSide(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	p := acctest.NewPair(t).SwitchTo(onPublisher)
	p.Publisher.Exec("CREATE TABLE plain (id serial PRIMARY KEY, s text); CREATE SCHEMA app; CREATE TABLE app.a (id int PRIMARY KEY);" + partitionedEvents)
	p.Publisher.Exec("INSERT INTO plain VALUES (1); INSERT INTO events VALUES (1)")
	restoreSchema(t, p.Publisher, p.DB, []string{"-t", "plain"})
	restoreSchema(t, p.Publisher, p.DB, []string{"-t", "events*"}, "--single-transaction")
	restoreSchema(t, p.Publisher, p.DB, []string{"-n", "app"}, "--single-transaction")
	acctest.Fenced(t, p.DB, "DELETE FROM plain", "DELETE FROM events", "DELETE FROM events_1", "DELETE FROM app.a")
	each := []string{"app.a A", "events A", "events_1 A", "plain A", "t A", "u A"}
	acctest.Equal(t, p.DB.Strings(triggerStates), each)
	p.Apply().OK()
	p.Matches("plain").Settled()
	p.DB.WaitFor("SELECT id FROM events", "1")

	// The keys and triggers of a table often follow its first copy. Beside a reader the table keeps both triggers.
	p.OnBoth("ALTER TABLE u REPLICA IDENTITY FULL; ALTER TABLE u DROP CONSTRAINT u_pkey")
	reader := p.DB.Conn()
	reader.Exec("BEGIN; SELECT FROM u")
	restoreSchema(t, p.Publisher, p.DB, []string{"-t", "u", "--section", "post-data"})
	reader.Close()
	acctest.Equal(t, p.DB.Strings(triggerStates), append(each[:5:5], "u AA"))
	p.Settled()
	p.SwitchTo(onSubscriber)

	p.DB.Exec("CREATE TABLE later (id int PRIMARY KEY)")
	restoreSchema(t, p.DB, p.Publisher, []string{"-t", "later"})
	acctest.Fenced(t, p.Publisher, "DELETE FROM later")

	// A whole dump of a fenced database restores, with its rows and its fence.
	whole := pgtest.NewDB(t)
	p.Publisher.RestoreInto(whole, "--no-publications", "--no-subscriptions")
	acctest.Equal(t, whole.Strings(triggerStates), p.Publisher.Strings(triggerStates))
	acctest.Equal(t, whole.Value("SELECT id FROM plain"), "1")

	p.Destroy().OK()
	acctest.Equal(t, p.DB.Strings(acctest.Installed), nil)
}

func TestFenceGoesOnWithoutARefusedEventTrigger(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := acctest.NewPair(t, "CREATE ROLE rds_superuser")
	admin := p.Publisher.NewRole("REPLICATION IN ROLE rds_superuser")
	p.Publisher.Exec(fmt.Sprintf("ALTER TABLE t OWNER TO %[1]s; ALTER TABLE u OWNER TO %[1]s; GRANT CREATE ON DATABASE %s TO %[1]s", admin.User, admin.Database))
	p.Provider(acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(admin)+" }").Remove("switchover.tf").Apply().OK()

	p.Switchover("reverse_conninfo", anySchema).Apply().OK().Warns("missing-privilege", admin.User+" may not create an event trigger")
	acctest.Equal(t, p.Publisher.Strings(acctest.Installed), []string{"schema", "trigger"})
	p.Plan().Empty().Lacks("missing-privilege")
	p.Want(onSubscriber).Apply().OK()
	acctest.Fenced(t, p.Publisher, "DELETE FROM t")
	p.Plan().Empty()
}

func TestFenceIsRemovedWithoutHoldingUpReads(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := acctest.NewPair(t).SwitchTo(onPublisher)
	reader := p.Publisher.Conn()
	reader.Exec("BEGIN; SELECT FROM t")
	// The server then logs each wait for a lock that outlasts the provider's first, brief try.
	p.Publisher.Exec(fmt.Sprintf("ALTER DATABASE %[1]s SET log_lock_waits = on; ALTER DATABASE %[1]s SET deadlock_timeout = '80ms'", p.Publisher.Name))
	p.Remove("switchover.tf")
	p.WithPublisher(acctest.PasswordsWaived, `lock_retry_for = "2s"`).Apply().Fails("gave up waiting for a lock", "holds AccessShareLock on public.t")
	acctest.Equal(t, p.Publisher.Strings(triggerStates), []string{"t A"})

	p.WithPublisher(acctest.PasswordsWaived)
	p.Publisher.Exec("ALTER DATABASE " + p.Publisher.Name + " SET log_statement = 'all'")
	apply := p.StartApply()
	pgtest.Eventually(t, "the apply to look for the lock's holder", func() bool { return acctest.Holds(p.Publisher.Server.Log(), "JOIN pg_locks ON relation") })
	reader.Close()
	p.Outcome(apply.Wait()).OK()
	acctest.Equal(t, p.Publisher.Strings(acctest.Installed), nil)
	acctest.Equal(t, acctest.Holds(p.Publisher.Server.Log(), "still waiting for AccessExclusiveLock"), false)
}

func TestLiftingAFenceGivesWayToAReader(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := acctest.NewPair(t).SwitchTo(onSubscriber)
	lift := acctest.OfferedCode(p.Destroy().OK().Findings(removed)[0])[0]
	reader := p.Publisher.Conn()
	reader.Exec("BEGIN; SELECT FROM u")
	acctest.Equal(t, acctest.Holds(fmt.Sprint(p.Publisher.TryExec(lift)), "lock timeout"), true)
	acctest.Fenced(t, p.Publisher, "DELETE FROM t")
	reader.Close()
	p.Publisher.Exec(lift)
	p.Publisher.Exec("DELETE FROM t")
}
