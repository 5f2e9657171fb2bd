package acceptance

import (
	"fmt"
	"regexp"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	unusableLSN        = "unusable-lsn"
	transactionSkipped = "transaction-skipped"
)

// getStuck has the publisher commit a transaction that is applied, one that clashes on t, and one more. It gives a
// position past them all.
func getStuck(l *acctest.Link, alsoInU string) (end string) {
	l.DB.Exec("INSERT INTO t VALUES (7, 'in the way')")
	l.Publisher.Exec("INSERT INTO u VALUES (6, 'before')")
	l.Publisher.Exec("INSERT INTO t VALUES (7, 'clashes'); " + alsoInU)
	l.Publisher.Exec("INSERT INTO u VALUES (8, 'after')")
	l.DB.WaitFor("SELECT count(pid) FROM pg_stat_subscription WHERE subname = "+pgtest.Literal(l.Name), "0")
	return l.Publisher.Value("SELECT pg_current_wal_insert_lsn()")
}

func offeredSkip(r acctest.Result) string {
	offer := regexp.MustCompile(`skip_lsn = "[0-9A-F/]+"`).FindString(fmt.Sprint(r.Diagnostics))
	r.Require(offer != "", "an offer of skip_lsn")
	return offer
}

func TestSkipOptionGetsPastOneTransactionOnce(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	l := acctest.NewLink(t).WithPublisher().Set(`publications = ["p", "q"]`, "wait_for_sync = true", `skip_lsn = "0/1"`)
	l.Set(fmt.Sprintf("disable_on_error = %t", l.DB.Server.AtLeast(15))).Apply().Quiet()
	// The row of u comes after more than a look into the slot keeps.
	end := getStuck(l, "INSERT INTO t SELECT n, repeat('x', 100000) FROM generate_series(100, 190) n; INSERT INTO u VALUES (7, 'goes with it')")
	offer := offeredSkip(l.Plan().Warns(linkNotRunning, "lose all its changes to public.t, public.u"))

	wrong := l.Set("skip_lsn = "+tfcli.Quote(end)).Apply().Refuses(unusableLSN, "it stands at the transaction", offer)
	wrong.Lacks(transactionSkipped)
	acctest.Equal(t, l.DB.Strings("SELECT id FROM u ORDER BY id"), []string{"1", "6"})

	l.Set(offer).Apply().OK().Warns(transactionSkipped, "writes to public.t, public.u", `recopy = { "public.t" = "1", "public.u" = "1" }`)
	acctest.Equal(t, l.DB.Strings("SELECT id FROM u ORDER BY id"), []string{"1", "6", "8"})
	acctest.Equal(t, l.DB.Strings("SELECT s FROM t ORDER BY id"), []string{"first", "in the way"})
	l.Settled().Set(`skip_lsn = "FF/0"`).Apply().Refuses(unusableLSN, "is not stuck")
}

func TestSkipByAnOrdinaryOwnerWithoutThePublisher(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 16)
	l := acctest.NewLink(t)
	asOrdinaryOwner(l)
	l.Set(`publications = ["p", "q"]`, "wait_for_sync = true").Apply().Quiet()
	end := getStuck(l.Set("wait_for_sync").Streams("t", "u"), "INSERT INTO u VALUES (7, 'goes with it')")

	l.Set("skip_lsn = "+tfcli.Quote(end)).Apply().Refuses(unusableLSN, "the skip was taken back")
	acctest.Equal(t, l.Catalog("subskiplsn = '0/0', subenabled"), "t|t")
	origin := "pg_" + l.Catalog("oid")
	logged := regexp.MustCompile(`origin "` + origin + `" during message type "INSERT".* finished at ([0-9A-F/]+)`).FindStringSubmatch(l.DB.Server.Log())
	l.Set("skip_lsn = "+tfcli.Quote(logged[1])).Apply().OK().Warns(transactionSkipped, "are not known").Lacks(linkNotRunning)
	l.DB.WaitFor("SELECT id FROM u WHERE id > 5 ORDER BY id", "6", "8")
}

func TestSkipIsRefusedWithoutASignOfFailure(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := acctest.NewLink(t).Start(`publications = ["p", "q"]`).Streams("u")
	l.StopByHand()
	l.Publisher.Exec("INSERT INTO t VALUES (7, 'must arrive')")
	cause := "the server counts no change that has failed"
	if !l.DB.Server.AtLeast(15) {
		cause = "can only pass over everything up to"
	}
	l.Set("skip_lsn = "+tfcli.Quote(l.Publisher.Value("SELECT pg_current_wal_insert_lsn()"))).Apply().Refuses(unusableLSN, cause)
	l.Set("skip_lsn").Start()
}

func TestStartOptionSubscribesACloneFromItsPosition(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := acctest.NewLink(t)
	l.Publisher.Exec("ALTER TABLE t DROP CONSTRAINT t_pkey, REPLICA IDENTITY FULL")
	tooEarly := l.Publisher.Value("SELECT pg_current_wal_lsn()")
	slot := l.MakeSlot()
	l.Publisher.Exec("INSERT INTO t VALUES (2, 'in the clone')")
	cloned := l.Publisher.Value("SELECT pg_current_wal_insert_lsn()")
	l.DB.Exec("ALTER TABLE t DROP CONSTRAINT t_pkey; INSERT INTO t VALUES (1, 'first'), (2, 'in the clone')")
	l.Publisher.Exec("SET LOCAL synchronous_commit = on; INSERT INTO t VALUES (3, 'after the clone')")

	l.Set("start_lsn = " + tfcli.Quote(cloned)).Plan().Fails("create_slot = false").Fails("copy_data = false").Fails("set publisher or check_publisher")
	l.WithPublisher().Set("create_slot = false", "copy_data = false", "slot_name = "+tfcli.Quote(slot))
	l.Set("start_lsn = "+tfcli.Quote(tooEarly)).Apply().Refuses(unusableLSN, "slot "+slot+" is already at")
	l.Set(`start_lsn = "FFFF/0"`).Apply().Refuses(unusableLSN, "the publisher's WAL ends at")
	acctest.Equal(t, l.Catalog("subname"), "")

	l.Set("start_lsn = " + tfcli.Quote(cloned))
	if l.DB.Server.AtLeast(16) {
		role := asOrdinaryOwner(l)
		l.ProviderAt(role, "publishers = { source = "+acctest.PublisherHCL(l.Publisher.Endpoint())+" }")
		l.DB.Exec(acctest.OfferedCode(l.Plan().Warns("missing-privilege", "pg_replication_origin_advance").Findings("missing-privilege")[0])[0])
	}
	l.Start().Start(`start_lsn = "FFFF/0"`).Settled()
}

func TestDestroyPlanNamesTheSequencesThatAreBehind(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	l := acctest.NewLink(t)
	const tables = `CREATE SEQUENCE falls INCREMENT -1; CREATE SEQUENCE restarted; CREATE SEQUENCE own_range START 1000;
		CREATE TABLE a (id serial PRIMARY KEY, down int DEFAULT nextval('falls'), again numeric DEFAULT nextval('restarted'), fine int DEFAULT nextval('own_range'));
		CREATE TABLE b (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE b1 PARTITION OF b DEFAULT;
		CREATE TABLE empty (id serial PRIMARY KEY);`
	l.Publisher.Exec(tables + `ALTER PUBLICATION p ADD TABLE a, b, empty; INSERT INTO a (fine) VALUES (1), (2), (3); INSERT INTO b DEFAULT VALUES`)
	l.DB.Exec(tables + "ALTER SEQUENCE restarted RESTART WITH 3")
	l.Set("wait_for_sync = true").Apply().Quiet()

	behind := l.Plan("-destroy").Warns("sequence-behind", "public.a_id_seq gives 1 next, and column id of public.a has got to 3",
		"public.falls gives -1 next, and column down of public.a has got to -3", "public.restarted gives 3 next", "public.b_id_seq gives 1 next")
	finding := behind.Findings("sequence-behind")[0]
	behind.Require(!acctest.Holds(finding.Detail, "own_range") && !acctest.Holds(finding.Detail, "empty_id_seq"), "no sound sequence named")
	l.DB.Exec(acctest.OfferedCode(finding)[0])
	l.Destroy().OK().Lacks("sequence-behind")
	acctest.Equal(t, l.DB.Value("INSERT INTO a DEFAULT VALUES RETURNING id, down, again"), "4|-4|4")
}

func TestStartOptionOutlivesACreateThatWasKilled(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t)
	l.Publisher.Exec("ALTER TABLE t DROP CONSTRAINT t_pkey, REPLICA IDENTITY FULL")
	slot := l.MakeSlot()
	l.Publisher.Exec("SET LOCAL synchronous_commit = on; INSERT INTO t VALUES (2, 'in the clone')")
	cloned := l.Publisher.Value("SELECT pg_current_wal_lsn()")
	l.DB.Exec("ALTER TABLE t DROP CONSTRAINT t_pkey; INSERT INTO t VALUES (1, 'first'), (2, 'in the clone')")
	// This is what the create's first transaction leaves.
	l.DB.Exec(fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION p WITH (enabled = false, create_slot = false, copy_data = false, slot_name = %s)",
		l.Name, pgtest.Literal(l.Publisher.Endpoint().ConnInfo()), slot))

	l.WithPublisher().Set("create_slot = false", "copy_data = false", "slot_name = "+tfcli.Quote(slot), "start_lsn = "+tfcli.Quote(cloned))
	l.Write("import.tf", "import {\nto = "+acctest.LinkAddress+"\nid = \""+l.Name+"\"\n}")
	l.Apply().OK()
	l.Publisher.Exec("INSERT INTO t VALUES (3, 'after the clone')")
	l.DB.WaitFor("SELECT max(id) FROM t", "3")
	acctest.Equal(t, l.DB.Strings("SELECT id FROM t ORDER BY id"), []string{"1", "2", "3"})
	l.Settled()
}
