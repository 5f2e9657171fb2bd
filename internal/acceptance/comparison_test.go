package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// comparedLink is a subscription, made in SQL, with a module that compares it.
type comparedLink struct {
	*acctest.Fixture
	Publisher *pgtest.DB
	Name      string
}

type comparisonOutput struct {
	Equal   bool
	Summary string
	Results []comparedTable
}

type comparedTable struct {
	Name, Status                         string
	PublisherRows                        *int `json:"publisher_rows"`
	SubscriberRows                       *int `json:"subscriber_rows"`
	Missing, Extra, Different, Undecided int
	Samples                              []struct {
		Status string
		Key    map[string]string
	}
}

// lines gives each table's status, its rows on both sides, and those that are missing, extra, different and undecided.
func (c comparisonOutput) lines() []string {
	var lines []string
	for _, r := range c.Results {
		line := strings.TrimPrefix(r.Name, "public.") + " " + r.Status
		if r.PublisherRows != nil {
			line += fmt.Sprintf(" %d/%d -%d +%d ~%d ?%d", *r.PublisherRows, *r.SubscriberRows, r.Missing, r.Extra, r.Different, r.Undecided)
		}
		lines = append(lines, line)
	}
	return lines
}

func subscribeForComparison(t *testing.T, publisher, subscriber *pgtest.DB, publications ...string) *comparedLink {
	t.Helper()
	name := subscriber.SubscribeTo(publisher, publications...).Subscription
	l := &comparedLink{Fixture: acctest.FixtureOn(t, subscriber), Publisher: publisher, Name: name}
	return l.as(publisher.Endpoint(), subscriber.Endpoint())
}

// newComparedLink gives both sides the tables, and publishes all of them with the rows.
func newComparedLink(t *testing.T, tables, rows string) *comparedLink {
	t.Helper()
	publisher := pgtest.NewDB(t, tables, rows, "CREATE PUBLICATION p FOR ALL TABLES")
	return subscribeForComparison(t, publisher, pgtest.SharedSubscriber(t).NewDB(t, tables), "p")
}

func (l *comparedLink) as(publisher, subscriber pgtest.Endpoint) *comparedLink {
	l.ProviderAt(subscriber, "publishers = { source = "+acctest.PublisherHCL(publisher)+" }")
	return l
}

func (l *comparedLink) configure(arguments ...string) *acctest.Fixture {
	return l.Config(fmt.Sprintf(`
data "postgresql_subscription_comparison" "c" {
  subscription = %s
  publisher    = "source"
  %s
}
output "c" { value = data.postgresql_subscription_comparison.c }`, tfcli.Quote(l.Name), strings.Join(arguments, "\n")))
}

func (l *comparedLink) compare(arguments ...string) comparisonOutput {
	l.T.Helper()
	return acctest.Output[comparisonOutput](l.configure(arguments...).Apply().Quiet(), "c")
}

func TestMainPathComparison(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	l := newComparedLink(t, "CREATE TABLE keyed (id int PRIMARY KEY, s text); CREATE TABLE keyless (s text, n int); CREATE TABLE empty ()",
		`INSERT INTO keyed SELECT n, 'private' || n FROM generate_series(1, 20000) n; INSERT INTO keyed VALUES (0, '');
		INSERT INTO keyless SELECT 'private', n % 2 FROM generate_series(1, 10) n`)
	same := l.compare()
	acctest.Equal(t, same.lines(), []string{"empty equal 0/0 -0 +0 ~0 ?0", "keyed equal 20001/20001 -0 +0 ~0 ?0", "keyless equal 10/10 -0 +0 ~0 ?0"})
	acctest.Equal(t, same.Equal, true)
	acctest.Equal(t, same.Summary, "")

	l.DB.Exec(`DELETE FROM keyed WHERE id IN (7, 8); INSERT INTO keyed VALUES (987654, 'private');
		UPDATE keyed SET s = NULL WHERE id = 0; UPDATE keyed SET s = 'private' || 21 - id WHERE id IN (10, 11);
		DELETE FROM keyless WHERE ctid IN (SELECT ctid FROM keyless WHERE n = 0 LIMIT 2); INSERT INTO keyless VALUES ('private', 1), ('private', 1)`)
	differing := l.compare()
	acctest.Equal(t, differing.lines()[1:], []string{"keyed different 20001/20000 -2 +1 ~3 ?0", "keyless different 10/10 -2 +2 ~0 ?0"})
	acctest.Equal(t, differing.Equal, false)
	acctest.Equal(t, differing.Summary, "public.keyed: 2 missing, 1 extra, 3 different.\npublic.keyless: 2 missing, 2 extra, 0 different.")
	state := l.Read("terraform.tfstate")
	acctest.Equal(t, strings.Contains(state, "private") || strings.Contains(state, `"987654"`), false)

	l.Env("TF_LOG_PROVIDER=INFO", "TF_LOG_PATH=log")
	sampled := l.compare(`tables = ["keyed", "public.keyless"]`, "sample_keys = 5")
	acctest.Equal(t, len(sampled.Results[0].Samples), 5)
	acctest.Equal(t, len(sampled.Results[1].Samples), 0)
	planted := map[string]string{"7": "missing", "8": "missing", "987654": "extra", "0": "different", "10": "different", "11": "different"}
	for _, sample := range sampled.Results[0].Samples {
		acctest.Equal(t, sample.Status, planted[sample.Key["id"]])
	}
	acctest.Equal(t, acctest.Holds(l.Read("log"), "catch up", "hashing 2 tables", "going through the keys of public.keyed", "Compared table 2 of 2"), true)
	acctest.Equal(t, strings.Contains(l.Read("terraform.tfstate"), "private"), false)
}

func TestComparisonFollowsThePublications(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	const common = `CREATE TABLE filtered (id int PRIMARY KEY, s text); CREATE TABLE half_filtered (id int PRIMARY KEY);
		CREATE SCHEMA whole; CREATE TABLE whole.t (id int PRIMARY KEY);`
	publisher := pgtest.NewDB(t, common+`
		CREATE TABLE listed (id int PRIMARY KEY, s text, secret text); CREATE TABLE keyless_list (id int PRIMARY KEY, s text);
		INSERT INTO filtered SELECT n, CASE WHEN n = 5 THEN '$1 100%d\''' END FROM generate_series(1, 10) n;
		INSERT INTO half_filtered VALUES (1), (2); INSERT INTO whole.t VALUES (1), (2);
		INSERT INTO listed VALUES (1, 'a', 'x'), (2, 'b', 'y'), (3, 'c', 'y'); INSERT INTO keyless_list VALUES (1, 'a'), (2, 'a')`,
		`CREATE PUBLICATION p FOR TABLE filtered WHERE (id < 3), half_filtered WHERE (id = 1), listed (id, s) WHERE (secret = 'y'), keyless_list (s);
		CREATE PUBLICATION q FOR TABLE filtered WHERE (id > 9 OR s = '$1 100%d\'''), half_filtered, whole.t WHERE (id = 1), TABLES IN SCHEMA whole;
		CREATE PUBLICATION unread FOR TABLE filtered`)
	subscriber := pgtest.SharedSubscriber(t).NewDB(t, common+`
		CREATE TABLE listed (own serial, s text, secret text DEFAULT 'none', id int PRIMARY KEY); CREATE TABLE keyless_list (s text)`)
	l := subscribeForComparison(t, publisher, subscriber, "p", "q")
	acctest.Equal(t, l.compare().lines(), []string{
		"filtered equal 4/4 -0 +0 ~0 ?0", "half_filtered equal 2/2 -0 +0 ~0 ?0", "keyless_list equal 2/2 -0 +0 ~0 ?0",
		"listed equal 2/2 -0 +0 ~0 ?0", "whole.t equal 2/2 -0 +0 ~0 ?0",
	})
	l.DB.Exec("INSERT INTO filtered VALUES (4); DELETE FROM filtered WHERE id = 10; UPDATE listed SET s = 'b'")
	acctest.Equal(t, l.compare(`tables = ["filtered", "listed"]`).lines(), []string{"filtered different 4/4 -1 +1 ~0 ?0", "listed different 2/2 -0 +0 ~1 ?0"})
}

func TestComparisonFollowsTheTables(t *testing.T) {
	t.Parallel()
	var wide []string
	for i := range 1500 {
		wide = append(wide, fmt.Sprintf("c%d bool", i))
	}
	common := `CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent);
		CREATE TABLE "Odd ""%s $1" ("row_hash" int PRIMARY KEY, "a""; $1" text, version int);
		CREATE TABLE wide (` + strings.Join(wide, ", ") + `);
		CREATE TABLE by_leaf (id int) PARTITION BY LIST (id); CREATE TABLE leaf PARTITION OF by_leaf DEFAULT;`
	publisher := pgtest.NewDB(t, common+`
		CREATE TABLE root (id int PRIMARY KEY) PARTITION BY LIST (id);
		CREATE TABLE root_1 PARTITION OF root FOR VALUES IN (1); CREATE TABLE root_rest PARTITION OF root DEFAULT;
		CREATE TABLE split (id int PRIMARY KEY); CREATE TABLE generated (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED);
		INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2); INSERT INTO by_leaf VALUES (1); INSERT INTO root VALUES (1), (2);
		INSERT INTO split VALUES (1), (2); INSERT INTO generated VALUES (1); INSERT INTO "Odd ""%s $1" VALUES (1, 'a', 1); INSERT INTO wide VALUES (true)`,
		`CREATE PUBLICATION p FOR TABLE ONLY parent, by_leaf, split, generated, wide, "Odd ""%s $1";
		CREATE PUBLICATION q FOR TABLE root WITH (publish_via_partition_root)`)
	subscriber := pgtest.SharedSubscriber(t).NewDB(t, common+`
		CREATE TABLE root (id int PRIMARY KEY); CREATE TABLE generated (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 3) STORED);
		CREATE TABLE split (id int) PARTITION BY LIST (id); CREATE TABLE split_all PARTITION OF split DEFAULT; INSERT INTO child VALUES (3), (4)`)
	l := subscribeForComparison(t, publisher, subscriber, "p", "q")
	acctest.Equal(t, l.compare().lines(), []string{
		`"Odd ""%s $1" equal 1/1 -0 +0 ~0 ?0`, "generated equal 1/1 -0 +0 ~0 ?0", "leaf equal 1/1 -0 +0 ~0 ?0", "parent equal 1/1 -0 +0 ~0 ?0",
		"root equal 2/2 -0 +0 ~0 ?0", "split equal 2/2 -0 +0 ~0 ?0", "wide equal 1/1 -0 +0 ~0 ?0",
	})
	l.DB.Exec(`UPDATE "Odd ""%s $1" SET version = 2; DELETE FROM root WHERE id = 2; INSERT INTO split VALUES (2); UPDATE wide SET c1499 = false`)
	differing := l.compare("sample_keys = 1").lines()
	acctest.Equal(t, differing[0], `"Odd ""%s $1" different 1/1 -0 +0 ~1 ?0`)
	acctest.Equal(t, differing[4:], []string{"root different 2/1 -1 +0 ~0 ?0", "split different 2/3 -0 +1 ~0 ?0", "wide different 1/1 -1 +1 ~0 ?0"})
}

func TestComparisonOfSentGeneratedColumnsAndCoveredPartitions(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 18)
	t.Parallel()
	const tree = "CREATE TABLE root (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE leaf PARTITION OF root DEFAULT;"
	publisher := pgtest.NewDB(t, tree+`CREATE TABLE t (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED, thrice int GENERATED ALWAYS AS (id * 3) VIRTUAL);
		INSERT INTO t VALUES (1), (2); INSERT INTO root VALUES (1), (2); CREATE PUBLICATION q FOR TABLE leaf;
		CREATE PUBLICATION p FOR TABLE t, root WHERE (id = 1) WITH (publish_generated_columns = stored, publish_via_partition_root)`)
	l := subscribeForComparison(t, publisher, pgtest.SharedSubscriber(t).NewDB(t, tree+"CREATE TABLE t (id int PRIMARY KEY, twice int, thrice int)"), "p", "q")
	l.DB.Exec("UPDATE t SET twice = 0 WHERE id = 1")
	acctest.Equal(t, l.compare().lines(), []string{"root equal 1/1 -0 +0 ~0 ?0", "t different 2/2 -0 +0 ~1 ?0"})
}

func TestComparisonOfTablesThatDoNotFlow(t *testing.T) {
	t.Parallel()
	const tables = "CREATE TABLE fine (id int); CREATE TABLE dropped (id int); CREATE TABLE unrefreshed (id int);"
	publisher := pgtest.NewDB(t, tables+"CREATE TABLE stuck AS SELECT 1 AS id; CREATE PUBLICATION p FOR TABLE fine, dropped")
	l := subscribeForComparison(t, publisher, pgtest.SharedSubscriber(t).NewDB(t, tables+"CREATE TABLE stuck (id int CHECK (id = 0))"), "p")
	publisher.Exec("ALTER PUBLICATION p ADD TABLE stuck")
	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + " REFRESH PUBLICATION")
	publisher.Exec("ALTER PUBLICATION p SET TABLE fine, stuck, unrefreshed")
	got := l.compare()
	acctest.Equal(t, got.lines(), []string{"dropped not_published", "fine equal 0/0 -0 +0 ~0 ?0", "stuck not_copied", "unrefreshed not_subscribed"})
	acctest.Equal(t, got.Equal, false)
	acctest.Equal(t, acctest.Holds(got.Summary, "public.unrefreshed: it is published but not subscribed; refresh"), true)
	acctest.Equal(t, l.compare(`tables = ["fine"]`).Equal, true)
}

func TestComparisonOfManyTables(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	const each = "DO $$ BEGIN FOR n IN 101..160 LOOP EXECUTE format('%s', n); END LOOP; END $$"
	tables := fmt.Sprintf(each, "CREATE TABLE t%s (id int)")
	publisher, subscriber := pgtest.NewDB(t, tables, "CREATE PUBLICATION p FOR ALL TABLES"), pgtest.SharedSubscriber(t).NewDB(t, tables)
	l := &comparedLink{Fixture: acctest.FixtureOn(t, subscriber), Publisher: publisher, Name: pgtest.UniqueName("sub")}
	subscriber.Exec("CREATE SUBSCRIPTION " + l.Name + " CONNECTION " + pgtest.Literal(publisher.Endpoint().ConnInfo()) + " PUBLICATION p WITH (copy_data = false)")
	publisher.Exec(fmt.Sprintf(each, "INSERT INTO t%1$s VALUES (%1$s)"))
	subscriber.Exec("INSERT INTO t102 VALUES (0); INSERT INTO t159 VALUES (0)")
	l.Provider("max_connections = 1", "publishers = { source = "+acctest.PublisherHCL(publisher.Endpoint())+" }")
	got := l.compare()
	acctest.Equal(t, len(got.Results), 60)
	acctest.Equal(t, got.Summary, "public.t102: 0 missing, 1 extra, 0 different.\npublic.t159: 0 missing, 1 extra, 0 different.")
}

func exampleComparison(t *testing.T, e *acctest.Example) {
	f, _ := warehouse(t, e, acctest.CheckoutFile(t, "examples", "guides", "rows", "main.tf"))
	f.Write("compare.tf", e.File("data-source.tf")).Apply().OK()
	f.Plan("-var", "compare=true").OK()
	f.DB.Exec("DELETE FROM sales.orders")
	f.Plan("-var", "compare=true").Fails("The warehouse does not match the shop", "sales.orders: 1 missing")
}
