package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Until it has seen the change, a worker reads under the former publications, and confirms what they leave out.
func TestWriteAfterTheApplyArrivesUnderTheNewPublications(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("TRUNCATE t, u")
	l.Set("copy_data = false", `synchronous_commit = "local"`).Apply().Quiet()

	locker := l.DB.Conn()
	locker.Exec("BEGIN; LOCK t IN SHARE MODE; SET idle_in_transaction_session_timeout = '6s'")
	l.Publisher.Exec("INSERT INTO t VALUES (1, 'held back')")
	l.DB.WaitFor("SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND NOT granted AND pid IN (SELECT pid FROM pg_stat_subscription WHERE subname = '"+l.Name+"')", "1")

	l.Set(`publications = ["p", "q"]`).Apply().OK()
	l.Publisher.Exec("INSERT INTO u VALUES (1, 'after the apply')")
	l.Matches("t").Matches("u")
}

// A sync worker commits asynchronously that it is done, and then drops its slot, without which it could not start again.
func TestCopyThatAnApplyHasWaitedForSurvivesACrashOfTheSubscriber(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	subscriber := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_writer_delay": "10s"}})
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), subscriber)
	l.Set("wait_for_sync = true").Apply().Quiet()
	acctest.Must(t, subscriber.Restart())
	acctest.Equal(t, l.DB.Strings("SELECT srsubstate IN ('s', 'r') FROM pg_subscription_rel"), []string{"t"})
	acctest.Equal(t, l.DB.Strings("SELECT id FROM t"), []string{"1"})
	l.Streams("t")
}
