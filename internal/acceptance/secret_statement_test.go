package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// recordingServer logs each statement in every way that it can, and keeps it in pg_stat_statements where it has that.
func recordingServer(t *testing.T) *pgtest.Server {
	t.Helper()
	settings := map[string]string{
		"log_statement": "all", "log_min_duration_statement": "0", "log_min_duration_sample": "0", "log_transaction_sample_rate": "1",
		"log_statement_stats": "on", "track_activity_query_size": "8192",
	}
	if hasStatementStatistics(pgtest.NewDB(t)) {
		settings["shared_preload_libraries"], settings["pg_stat_statements.track"] = "pg_stat_statements", "all"
	}
	return pgtest.NewServer(t, pgtest.Options{Settings: settings})
}

func hasStatementStatistics(db *pgtest.DB) bool {
	return db.Value("SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_stat_statements'") == "1"
}

// secretLogin gives a role whose password no statement of the test's own has shown to the server.
func secretLogin(t *testing.T, db *pgtest.DB, attributes string) pgtest.Endpoint {
	t.Helper()
	login := db.NewRole(attributes)
	login.Password = subscriptionSecret + login.User
	conn := db.Conn()
	conn.Exec(`SET log_statement = none; SET log_min_duration_statement = -1; SET log_min_duration_sample = -1; SET log_transaction_sample_rate = 0;
		SET log_statement_stats = off; SET pg_stat_statements.track = none`)
	conn.Exec("ALTER ROLE " + login.User + " PASSWORD " + pgtest.Literal(login.Password))
	conn.Close()
	return login
}

// loggedSecrets gives the lines of the server's log that hold a password.
func loggedSecrets(server *pgtest.Server) []string {
	var lines []string
	for line := range strings.Lines(server.Log()) {
		if strings.Contains(line, subscriptionSecret) {
			lines = append(lines, line)
		}
	}
	return lines
}

func requireNoSecretOn(t *testing.T, server *pgtest.Server) {
	t.Helper()
	acctest.Equal(t, loggedSecrets(server), nil)
	db := server.Database("postgres").For(t)
	if hasStatementStatistics(db) {
		db.Exec("CREATE EXTENSION IF NOT EXISTS pg_stat_statements")
		acctest.Equal(t, strings.Contains(strings.Join(db.Strings("SELECT query FROM pg_stat_statements"), "\n"), subscriptionSecret), false)
	}
}

func TestSecretStaysOutOfTheSubscribersRecords(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	acctest.NeedsCLI(t, 11)
	publisher, subscriber := pgtest.NewServer(t, pgtest.Options{}), recordingServer(t)
	l := acctest.LinkBetween(t, publisher, subscriber)
	l.DB.Exec("ALTER DATABASE " + l.DB.Name + " SET debug_print_parse = on")
	login := secretLogin(t, l.Publisher, "SUPERUSER")
	l.Via(login)

	l.DB.Exec("ALTER TABLE t RENAME TO elsewhere")
	l.Apply().Fails("does not exist")
	l.DB.Exec("ALTER TABLE elsewhere RENAME TO t")

	// The new slot waits for this transaction, and so keeps the statement in pg_stat_activity.
	writer := l.Publisher.Conn()
	writer.Exec("BEGIN; INSERT INTO t VALUES (2)")
	apply := l.StartApply()
	l.Publisher.WaitFor("SELECT count(*) FROM pg_replication_slots", "1")
	activity := strings.Join(l.DB.Strings("SELECT state, query "+acctest.ProviderBackends), "\n")
	writer.Exec("COMMIT")
	l.Outcome(apply.Wait()).Quiet()
	acctest.Equal(t, []bool{strings.Contains(activity, "disabled"), strings.Contains(activity, subscriptionSecret)}, []bool{true, false})
	l.DB.Exec("ALTER DATABASE " + l.DB.Name + " RESET debug_print_parse")

	wrong := login
	wrong.Password += "x"
	l.Via(wrong).Set("password_wo_version = 2").Apply().Fails("password authentication failed")
	l.Via(secretLogin(t, l.Publisher, "SUPERUSER")).Set(`publications = ["p", "q"]`, `comment = "seen"`).Apply().OK()
	l.Set(`recopy = { t = "1" }`, "refresh_triggers = { round = 2 }").Apply().OK()
	l.Streams("t", "u").Destroy().OK()
	requireNoSecretOn(t, subscriber)
	// The same sessions' other statements are logged as the server's settings say.
	acctest.Equal(t, acctest.Holds(subscriber.Log(), `ALTER SUBSCRIPTION "`+l.Name+`" ENABLE`, "DROP SUBSCRIPTION"), true)
}

func TestSecretStaysOutOfTheRecordsOfOneServer(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	acctest.NeedsCLI(t, 11)
	server := recordingServer(t)
	l := acctest.LinkBetween(t, server, server)
	login := secretLogin(t, l.Publisher, "SUPERUSER")
	l.Via(login).Start().Destroy().OK()

	// Nothing tells this address from another server's, so the first statement is cancelled.
	l.DB.Exec("TRUNCATE t")
	l.Via(pgtest.NewRelay(t, login, 0).Endpoint).Start().Destroy().OK()
	l.LeavesNothing()
	requireNoSecretOn(t, server)
}

func TestSecretOfTheReverseStreamStaysOutOfThePublishersRecords(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	acctest.NeedsCLI(t, 11)
	publisher := recordingServer(t)
	p := acctest.PairBetween(t, publisher, pgtest.NewServer(t, pgtest.Options{}))
	reverseLogin := func(version int) {
		login := secretLogin(t, p.DB, "SUPERUSER")
		p.Switchover("reverse_conninfo = "+tfcli.Quote(acctest.LinkConnInfo(login)), "reverse_password_wo = "+tfcli.Quote(login.Password),
			fmt.Sprint("reverse_password_wo_version = ", version))
	}
	reverseLogin(1)
	p.SwitchTo(onSubscriber)
	reverseLogin(2)
	p.SwitchTo(onSubscriber)
	acctest.Equal(t, strings.Contains(p.Publisher.Value("SELECT subconninfo FROM pg_subscription"), subscriptionSecret), true)
	requireNoSecretOn(t, publisher)
}

func TestSecretIsHiddenByTheLoginOrByTheRole(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsCLI(t, 11)
	acctest.NeedsPostgreSQL(t, 16)
	subscriber := recordingServer(t)
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), subscriber)
	owner := asOrdinaryOwner(l)
	l.DB.Exec("REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC")
	l.Via(secretLogin(t, l.Publisher, "SUPERUSER")).Provider("role = " + tfcli.Quote(owner.User))
	l.Start()
	l.ProviderAt(l.DB.NewRole("IN ROLE postgres"), `role = "postgres"`)
	l.Set("password_wo_version = 2").Apply().Quiet()
	admin := l.DB.NewRole("SUPERUSER")
	l.DB.Exec("ALTER ROLE " + admin.User + " SET role = " + owner.User)
	l.ProviderAt(admin)
	l.Set("password_wo_version = 3").Apply().Quiet()
	requireNoSecretOn(t, subscriber)
}

// The role may change none of the server's settings.
func TestSecretOfAnOrdinaryRoleIsSentSeldomAndNeverToFail(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsCLI(t, 11)
	acctest.NeedsPostgreSQL(t, 16)
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"log_statement": "ddl"}})
	l := acctest.LinkBetween(t, server, server)
	owner := asOrdinaryOwner(l)
	l.Via(secretLogin(t, l.Publisher, "REPLICATION IN ROLE pg_read_all_data"))
	requireSent := func(statements int) {
		t.Helper()
		logged := loggedSecrets(server)
		acctest.Equal(t, len(logged), statements)
		acctest.Equal(t, strings.Contains(strings.Join(logged, ""), "STATEMENT:"), false)
	}

	l.DB.Exec("REVOKE pg_create_subscription FROM " + owner.User)
	l.Apply().Refuses("missing-privilege", "pg_create_subscription")
	l.DB.Exec("GRANT pg_create_subscription TO " + owner.User + "; ALTER TABLE t RENAME TO elsewhere")
	l.Set("check_publisher = true").Apply().Refuses(fitMismatch, "public.t does not exist")
	l.DB.Exec("ALTER TABLE elsewhere RENAME TO t")
	requireSent(0)

	// The provider's role lacks REPLICATION, so the subscription's own login makes the slot.
	l.Start("check_publisher")
	requireSent(1)
	l.Publisher.Exec("ALTER PUBLICATION p ADD TABLE u")
	l.Set("refresh_triggers = { round = 2 }").Apply().OK()
	l.Streams("u")
	requireSent(1)

	// A stand-in tries the login unrecorded, although a table is missing, and one statement sets it.
	l.Publisher.Exec("CREATE TABLE extra (); ALTER PUBLICATION p ADD TABLE extra")
	l.Set("password_wo_version = 2").Apply().OK()
	requireSent(2)

	// Without a temporary function, the stand-in is recorded, and a refresh gets none.
	l.DB.Exec("REVOKE TEMPORARY ON DATABASE " + l.DB.Name + " FROM PUBLIC")
	l.Set("password_wo_version = 3").Apply().OK()
	requireSent(4)
	l.DB.Exec("CREATE TABLE extra (); ALTER TABLE extra OWNER TO " + owner.User)
	l.Set("refresh_triggers = { round = 3 }").Apply().OK()
	requireSent(4)
	l.DB.Exec("REVOKE pg_create_subscription FROM " + owner.User)
	l.Set("password_wo_version = 4").Apply().OK()
	requireSent(5)
}

func TestSecretOfAnOrdinaryRoleStaysOutOfTheRecordsOfAStandIn(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	pgtest.AlsoOn(t, 19)
	acctest.NeedsCLI(t, 11)
	acctest.NeedsPostgreSQL(t, 16)
	settings := map[string]string{}
	if hasStatementStatistics(pgtest.NewDB(t)) {
		settings["shared_preload_libraries"] = "pg_stat_statements"
	}
	subscriber := pgtest.NewServer(t, pgtest.Options{Settings: settings})
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), subscriber)
	owner, login := asOrdinaryOwner(l), secretLogin(t, l.Publisher, "REPLICATION")
	l.Publisher.Exec("GRANT SELECT ON t, u TO " + login.User)
	l.Via(login).Start().DB.Exec("INSERT INTO u VALUES (1, 'first'); ALTER DATABASE " + l.DB.Name + " SET log_statement = mod")
	if len(settings) > 0 {
		// That forgets the CREATE SUBSCRIPTION.
		l.DB.Exec("CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()")
	}

	l.Publisher.Exec("CREATE TABLE extra (); ALTER PUBLICATION p ADD TABLE u, extra")
	l.Set("refresh_triggers = { round = 2 }").Apply().Fails("does not exist")
	l.Publisher.Exec("DROP TABLE extra")
	l.DB.Exec(firstCode(l.Apply().Refuses(copyIntoFilled, "public.u holds rows"), copyIntoFilled))
	l.Set(`publications = ["p", "absent"]`).Apply().Refuses("subscription-references-undeclared-publication", "absent")
	l.Set(`publications = ["p"]`, `recopy = { t = "1" }`).Apply().OK()
	l.Streams("t", "u").Publisher.Exec("ALTER ROLE " + login.User + " NOLOGIN")
	l.Set(`recopy = { t = "2" }`).Apply().Fails("not permitted to log in")

	l.DB.Exec("ALTER ROLE " + owner.User + " SET log_statement = 'all'")
	l.Set("recopy", "refresh_triggers = { round = 3 }").Apply().Fails("not permitted to log in")
	requireNoSecretOn(t, subscriber)
}

func TestSecretOfAnOrdinaryRoleOutlastsWhatWouldFailItsStatement(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsCLI(t, 11)
	acctest.NeedsPostgreSQL(t, 16)
	subscriber := pgtest.NewServer(t, pgtest.Options{})
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), subscriber)
	owner, login := asOrdinaryOwner(l), secretLogin(t, l.Publisher, "")
	l.Publisher.Exec("GRANT SELECT ON t, u TO " + login.User)
	l.ProviderAt(owner, `lock_timeout = "10ms"`, "publishers = { source = "+acctest.PublisherHCL(l.Publisher.Endpoint())+" }")
	l.Via(login).Set(`publisher = "source"`).Apply().Refuses("missing-privilege", "lacks REPLICATION")
	l.Publisher.Exec("ALTER ROLE " + login.User + " REPLICATION")

	l.DB.Exec("ALTER TABLE t RENAME TO elsewhere; CREATE VIEW t AS TABLE elsewhere")
	l.Apply().Refuses(fitMismatch, "where it is a view")
	l.DB.Exec("DROP VIEW t; ALTER TABLE elsewhere RENAME TO t")

	l.DB.Exec("REVOKE USAGE ON SCHEMA public FROM PUBLIC, " + owner.User)
	l.Apply().Refuses("missing-privilege", "USAGE")
	l.DB.Exec("GRANT ALL ON SCHEMA public TO " + owner.User + "; ALTER ROLE " + owner.User + " SET default_transaction_read_only = on")
	l.Apply().Fails("read-only")
	l.DB.Exec("ALTER ROLE " + owner.User + " RESET ALL")
	l.Publisher.Exec("ALTER PUBLICATION q SET TABLE t (id)")
	l.Set(`publications = ["p", "q"]`).Apply().Refuses("subscriber-schema-mismatch", "cannot read together")
	l.Set(`publications = ["p"]`)

	holder := l.DB.Conn()
	holder.Exec("BEGIN; LOCK pg_subscription_rel IN SHARE MODE")
	apply := l.StartApply()
	l.DB.WaitFor("SELECT count(*) FROM pg_locks WHERE waitstart < now() - interval '200 ms'", "1")
	holder.Exec("COMMIT")
	l.Outcome(apply.Wait()).OK()
	l.Streams("t")

	l.Publisher.Exec("ALTER ROLE " + login.User + " NOREPLICATION")
	l.Set(`recopy = { t = "1" }`).Apply().Refuses("missing-privilege", "lacks REPLICATION")
	l.Set("recopy")
	l.Via(secretLogin(t, l.Publisher, "")).Set("password_wo_version = 2").Apply().Refuses("missing-privilege", "lacks REPLICATION")
	acctest.Equal(t, loggedSecrets(subscriber), nil)
}
