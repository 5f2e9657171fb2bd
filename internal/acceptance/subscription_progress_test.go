package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

type progressEntry struct {
	Kind, Table  string
	Index, Phase *string
	BytesDone    *int     `json:"bytes_done"`
	BytesTotal   *int     `json:"bytes_total"`
	RowsDone     *int     `json:"rows_done"`
	RowsTotal    *int     `json:"rows_total"`
	ShareDone    *float64 `json:"share_done"`
}

// progressGate makes a function that waits at the row 5001 for as long as holdAtGate's session lasts.
const progressGate = `CREATE FUNCTION gate(id int) RETURNS int IMMUTABLE LANGUAGE plpgsql
	AS 'BEGIN IF id = 5001 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN id; END'`

const progressPartitions = `CREATE TABLE parted (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
	CREATE TABLE low PARTITION OF parted FOR VALUES FROM (1) TO (10001); CREATE TABLE high PARTITION OF parted DEFAULT`

const waitingAtGate = `SELECT count(*) FROM pg_locks
	WHERE locktype = 'advisory' AND NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

func holdAtGate(db *pgtest.DB) *pgtest.Conn {
	holder := db.Conn()
	holder.Exec("SELECT pg_advisory_lock(1)")
	return holder
}

// newProgressLink publishes 20,000 rows through the root of two partitions. Its servers are its own, because the work that
// a test holds up keeps a transaction open.
func newProgressLink(t *testing.T) *acctest.Link {
	t.Helper()
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{}))
	l.Publisher.Exec(progressPartitions + `; INSERT INTO parted SELECT generate_series(1, 20000), 'row'; ANALYZE parted;
		CREATE PUBLICATION root FOR TABLE parted WITH (publish_via_partition_root)`)
	l.DB.Exec(progressGate + ";" + progressPartitions)
	return l.WithPublisher().Set(`publications = ["root"]`, "wait_for_sync = true")
}

// readProgress reads the data source in a module of its own, so that the link's apply may be running.
func readProgress(l *acctest.Link, login pgtest.Endpoint, publisher string) []progressEntry {
	l.T.Helper()
	f := acctest.FixtureOn(l.T, l.DB).ProviderAt(login, "publishers = { source = "+acctest.PublisherHCL(l.Publisher.Endpoint())+" }")
	f.Config(`data "postgresql_subscription" "s" {
			name      = ` + tfcli.Quote(l.Name) + `
			publisher = ` + publisher + `
		}
		output "progress" { value = data.postgresql_subscription.s.progress }`)
	return acctest.Output[[]progressEntry](f.Apply().Quiet(), "progress")
}

func awaitLogged(l *acctest.Link, texts ...string) {
	l.T.Helper()
	pgtest.Eventually(l.T, "the log has "+strings.Join(texts, " and "), func() bool {
		log, _ := l.TF.Read("log")
		return acctest.Holds(log, texts...)
	})
}

func TestProgressOfAFirstCopyIsLoggedAndGivenAsData(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := newProgressLink(t)
	l.DB.Exec("ALTER TABLE parted ADD CHECK (gate(id) > 0)")
	holder := holdAtGate(l.DB)
	apply := l.Env("TF_LOG_PROVIDER=INFO", "TF_LOG_PATH=log").StartApply()
	awaitLogged(l, "Still waiting for the first copy of public.parted; public.parted has received ", " KiB, 5000 of about 20000 rows (25%)")

	whole := readProgress(l, l.DB.Endpoint(), `"source"`)
	acctest.Equal(t, len(whole), 1)
	received := whole[0].BytesDone
	acctest.Equal(t, *received >= 5000*len("1\trow\n"), true)
	acctest.Equal(t, whole[0], progressEntry{Kind: "copy", Table: "public.parted", BytesDone: received, RowsDone: new(5000), RowsTotal: new(20000), ShareDone: new(0.25)})
	acctest.Equal(t, readProgress(l, l.DB.Endpoint(), "null"), []progressEntry{{Kind: "copy", Table: "public.parted", BytesDone: received, RowsDone: new(5000)}})
	acctest.Equal(t, readProgress(l, l.DB.NewRole(""), "null"), []progressEntry{{Kind: "copy", Table: "public.parted"}})
	if l.Publisher.Server.AtLeast(15) {
		l.Publisher.Exec("ALTER PUBLICATION root SET TABLE parted WHERE (id > 0)")
		acctest.Equal(t, readProgress(l, l.DB.Endpoint(), `"source"`), []progressEntry{{Kind: "copy", Table: "public.parted", BytesDone: received, RowsDone: new(5000)}})
	}

	holder.Close()
	l.Outcome(apply.Wait()).OK()
	acctest.Equal(t, readProgress(l, l.DB.Endpoint(), `"source"`), []progressEntry{})
}

func TestProgressOfIndexBuildsIsGivenAsData(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := newProgressLink(t)
	l.Apply().Quiet()
	l.DB.Exec("INSERT INTO u VALUES (5001)")
	for _, build := range []struct{ index, sql string }{
		{`plain "one"`, `CREATE INDEX "plain ""one""" ON low (gate(id))`},
		{"low_gate_idx", "CREATE INDEX CONCURRENTLY ON low (gate(id))"},
	} {
		holder := holdAtGate(l.DB)
		results := make(chan error, 2)
		go func() { results <- l.DB.TryExec(build.sql) }()
		l.DB.WaitFor(waitingAtGate, "1")
		// The table u is not subscribed, so its build is left out.
		go func() { results <- l.DB.TryExec("CREATE INDEX ON u (gate(id))") }()
		l.DB.WaitFor(waitingAtGate, "2")

		builds := readProgress(l, l.DB.Endpoint(), "null")
		acctest.Equal(t, len(builds), 1)
		got := builds[0]
		acctest.Equal(t, []string{got.Kind, got.Table, *got.Index, *got.Phase}, []string{"index", "public.low", build.index, "building index: scanning table"})
		acctest.Equal(t, l.DB.Value("SELECT pg_relation_size('low') = $1", *got.BytesTotal), "t")
		acctest.Equal(t, *got.ShareDone > 0.4 && *got.ShareDone < 0.6, true)
		acctest.Equal(t, readProgress(l, l.DB.NewRole(""), "null"), []progressEntry{})

		holder.Close()
		acctest.Must(t, <-results)
		acctest.Must(t, <-results)
	}

	l.DB.Exec("REVOKE SELECT ON pg_stat_progress_copy, pg_stat_progress_create_index FROM PUBLIC")
	acctest.Equal(t, readProgress(l, l.DB.NewRole(""), "null"), []progressEntry{})
}

func TestProgressOfAnIndexBuildOfSyncSchemaIsLogged(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{}))
	l.Publisher.Exec(progressGate + `; CREATE TABLE big (id int PRIMARY KEY); INSERT INTO big SELECT generate_series(1, 10000);
		CREATE INDEX gated ON big (gate(id)); CREATE PUBLICATION big FOR TABLE big`)
	// The build takes the pool's only connection.
	l.WithPublisher("max_connections = 1").Set(`publications = ["big"]`, `sync_schema = "tables"`, "wait_for_sync = true")
	holder := holdAtGate(l.DB)
	apply := l.Env("TF_LOG_PROVIDER=INFO", "TF_LOG_PATH=log").StartApply()
	awaitLogged(l, "Still building index gated of public.big (building index: scanning table): ", " KiB of 360.0 KiB (")

	holder.Close()
	l.Outcome(apply.Wait()).OK()
	acctest.Equal(t, l.DB.Value("SELECT indisvalid FROM pg_index WHERE indexrelid = 'gated'::regclass"), "t")
}
