package acceptance

import (
	"errors"
	"flag"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

var (
	fitCases     = flag.Int("fit.cases", 25, "how many pairs of tables TestFitPredictsReplication runs")
	fitSeed      = flag.Uint64("fit.seed", 1, "the seed of its first pair; each further pair takes the next")
	fitPublisher = flag.String("fit.publisher", "", "the bin directory of another PostgreSQL for its publisher")
)

// fitAttempt makes the writes that the publisher allows.
const fitAttempt = `
CREATE FUNCTION attempt(writes text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE write text;
BEGIN
  FOREACH write IN ARRAY writes LOOP
    BEGIN EXECUTE write;
    EXCEPTION WHEN integrity_constraint_violation OR object_not_in_prerequisite_state THEN NULL;
    END;
  END LOOP;
END $$`

// fitTrial sets a plan's findings against what a real subscription does.
type fitTrial struct {
	t                     *testing.T
	publisher, subscriber *pgtest.DB
	from, to              *pgtest.Conn
	client                *reconcile.Client
	pair                  *fitPair
	// logged is the length of the subscriber's log before this pair.
	logged int

	broken, misses, falseAlarms int
}

// TestFitPredictsReplication requires a finding exactly where the subscriber does not come to hold the publisher's rows.
func TestFitPredictsReplication(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	// The subscriber's log must be this test's alone.
	settings := map[string]string{"wal_retrieve_retry_interval": "20ms", "timezone": "UTC"}
	publisher := pgtest.NewServer(t, pgtest.Options{BinDir: *fitPublisher, Settings: settings}).NewDB(t, fitTypesSQL, fitAttempt, "ALTER TYPE mood ADD VALUE 'glad'",
		"CREATE ROLE reader LOGIN REPLICATION PASSWORD "+pgtest.Literal(pgtest.Password))
	subscriber := pgtest.NewServer(t, pgtest.Options{Settings: settings}).NewDB(t, fitTypesSQL, "CREATE ROLE applier LOGIN; CREATE ROLE keeper")
	f := &fitTrial{t: t, publisher: publisher, subscriber: subscriber, from: publisher.Conn(), to: subscriber.Conn()}
	cluster := acctest.Cluster(t, subscriber)
	for i := range uint64(*fitCases) {
		f.client = reconcile.New(cluster, check.Policy{}, nil)
		f.run(*fitSeed + i)
		f.to.Exec("DROP SUBSCRIPTION IF EXISTS fit")
		f.to.Exec("DROP SCHEMA s CASCADE; REVOKE keeper FROM applier")
		f.from.Exec("DROP PUBLICATION IF EXISTS p, q; DROP SCHEMA s CASCADE; ALTER ROLE reader REPLICATION NOBYPASSRLS; REVOKE pg_read_all_data FROM reader")
	}
	t.Logf("PostgreSQL %d to %d: %d pairs, %d broken, %d misses, %d false alarms",
		publisher.Server.UncheckedMajor(), subscriber.Server.UncheckedMajor(), *fitCases, f.broken, f.misses, f.falseAlarms)
	if *fitCases >= 20 && (f.broken < *fitCases/10 || f.broken > *fitCases*9/10) {
		t.Error("the pairs are too one-sided to prove anything")
	}
}

var fitDenied = regexp.MustCompile(`permission denied|cannot SET ROLE|row-level security|replication role`)

func (f *fitTrial) run(seed uint64) {
	p := newFitPair(seed, f.publisher.Server.Major(), f.subscriber.Server.Major())
	f.pair, f.logged = p, len(f.subscriber.Server.Log())
	f.from.Exec(p.from.create(false))
	f.to.Exec(p.to.create(true))
	publications, names := f.publish()
	if p.copyData {
		f.from.Exec("SELECT attempt($1)", p.inserts(0))
	}
	desired, harm := f.subscribe(names)
	reports := f.predict(desired)
	if harm == nil {
		harm = f.replicate()
	}

	aboutRoles := slices.ContainsFunc(reports, func(r check.Report) bool {
		return r.Code == check.MissingPrivilege || r.Code == check.RowSecurityHidesRows
	})
	if harm != nil {
		f.broken++
		f.t.Logf("seed %d: %.150v", seed, harm)
	}
	switch {
	case harm != nil && (len(reports) == 0 || fitDenied.MatchString(harm.Error()) && !aboutRoles):
		f.misses++
	case harm == nil && len(reports) > 0:
		f.falseAlarms++
	default:
		return
	}
	f.t.Errorf("-fit.seed=%d -fit.cases=1: the harm is: %v\nand the plan said: %v\n-- publisher\n%s;\n%s\n-- subscriber\n%s;\n-- copy_data %t, %v, owner %q, login %q %s",
		seed, harm, reports, p.from.create(false), publications, p.to.create(true), p.copyData, p.options, p.owner, p.login, p.loginOptions)
}

// publish falls back to inserts where the publisher would block other writes, which is for the write guards to find.
func (f *fitTrial) publish() (sql string, names []string) {
	sql, names = f.pair.publications()
	f.from.Exec(sql)
	err := f.from.TryExec("EXPLAIN UPDATE s.t SET n = 1; EXPLAIN DELETE FROM s.t")
	if refusal, refused := errors.AsType[*pgconn.PgError](err); refused && refusal.Code == pgerrcode.InvalidColumnReference {
		f.pair.publish = "insert"
		sql, names = f.pair.publications()
		f.from.Exec("DROP PUBLICATION IF EXISTS p, q;" + sql)
	}
	return sql, names
}

// subscribe leaves the subscription disabled, so that the plan comes before the first row.
func (f *fitTrial) subscribe(publications []string) (*ir.Subscription, error) {
	p, login := f.pair, f.publisher.Endpoint()
	if p.login != "" {
		login.User = p.login
	}
	connection, err := conninfo.Parse(login.ConnInfo())
	acctest.Must(f.t, err)
	connection["options"] = p.loginOptions
	desired := &ir.Subscription{Name: "fit", Connection: connection, Options: map[ir.Option]ir.Setting{}}
	for _, name := range publications {
		desired.Publications = append(desired.Publications, ir.Name(name))
	}
	options := []string{"enabled = false", fmt.Sprint("copy_data = ", p.copyData)}
	for option, value := range p.options {
		options = append(options, option+" = "+value)
		desired.Options[ir.Option(option)] = ir.Setting(value)
	}
	err = f.to.TryExec(fmt.Sprintf("CREATE SUBSCRIPTION fit CONNECTION %s PUBLICATION %s WITH (%s)",
		pgtest.Literal(connection.Text()), desired.Publications, strings.Join(options, ", ")))
	if err == nil && p.owner == "applier" {
		f.to.Exec("ALTER ROLE applier SUPERUSER; ALTER SUBSCRIPTION fit OWNER TO applier; ALTER ROLE applier NOSUPERUSER")
	}
	return desired, err
}

func (f *fitTrial) predict(desired *ir.Subscription) []check.Report {
	change := subscription.Change{Database: ir.Name(f.subscriber.Name), Desired: desired, CreateSlot: true, CopyData: f.pair.copyData, Access: subscription.PublisherAccess{ByConnInfo: true}}
	live, err := subscription.Read(f.t.Context(), f.client, change.Database, desired.Name)
	acctest.Must(f.t, err)
	if live != nil {
		change.Prior = live.Subscription
	}
	plan, err := subscription.Plan(f.t.Context(), f.client, change)
	acctest.Must(f.t, err)
	return slices.DeleteFunc(plan.Reports, func(r check.Report) bool {
		if r.Code == check.PublisherUnreachable {
			f.t.Fatal(r.Detail())
		}
		return !slices.Contains([]check.Code{check.SubscriberSchemaMismatch, check.CopyIgnoresRestriction, check.MissingPrivilege, check.RowSecurityHidesRows}, r.Code)
	})
}

// replicate returns the first error of a worker, or the first difference between the sides.
func (f *fitTrial) replicate() error {
	f.to.Exec("ALTER SUBSCRIPTION fit ENABLE")
	if err := f.await("SELECT count(*) = 0 FROM pg_subscription_rel WHERE srsubstate NOT IN ('s', 'r')"); err != nil {
		return err
	}
	for _, writes := range f.pair.stages() {
		f.from.Exec("SELECT attempt($1)", writes)
		// The worker takes messages in order, so one from beyond the writes shows that it has applied them.
		written := f.from.Value("SELECT pg_current_wal_insert_lsn()")
		f.from.Exec("SELECT pg_logical_emit_message(true, 'fit', '')")
		if err := f.await("SELECT COALESCE(bool_or(received_lsn > '" + written + "'), false) FROM pg_stat_subscription WHERE relid IS NULL"); err != nil {
			return err
		}
		query := f.pair.promised()
		if err := fitSameRows(f.from.Strings(fmt.Sprintf(query, f.pair.filter)), f.to.Strings(fmt.Sprintf(query, ""))); err != nil {
			return fmt.Errorf("after %.60s: %w", writes[0], err)
		}
	}
	return nil
}

var fitLoggedError = regexp.MustCompile(`ERROR: .*`)

func (f *fitTrial) await(condition string) (stopped error) {
	pgtest.Eventually(f.t, condition, func() bool {
		if f.to.Value(condition) == "t" {
			return true
		}
		if line := fitLoggedError.FindString(f.subscriber.Server.Log()[f.logged:]); line != "" {
			stopped = errors.New(line)
		}
		return stopped != nil
	})
	return stopped
}

func fitSameRows(sent, held []string) error {
	if len(sent) != len(held) {
		return fmt.Errorf("%d rows on the publisher and %d on the subscriber", len(sent), len(held))
	}
	for i := range sent {
		if !slices.EqualFunc(strings.Split(sent[i], "|"), strings.Split(held[i], "|"), fitSameValue) {
			return fmt.Errorf("%s on the publisher is %s on the subscriber", sent[i], held[i])
		}
	}
	return nil
}

// fitFiller is what a wider type adds to a value: midnight, a time zone, or padding.
var fitFiller = regexp.MustCompile(`^( 00:00:00)?(\+00)? *$`)

func fitSameValue(sent, held string) bool {
	if added, extends := strings.CutPrefix(held, sent); extends && fitFiller.MatchString(added) {
		return true
	}
	a, isNumber := new(big.Rat).SetString(sent)
	b, isNumberToo := new(big.Rat).SetString(held)
	return isNumber && isNumberToo && a.Cmp(b) == 0
}
