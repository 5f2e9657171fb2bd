package walk

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

var (
	schemaWalks = flag.Int("schema.walks", 4, "walks through migrations, each from an empty subscriber")
	schemaSteps = flag.Int("schema.steps", 4, "steps in each walk through migrations")
	schemaSkip  = flag.String("schema.skip", "^$", "a regular expression for kinds of migration to leave out")
)

// TestSchemaWalk migrates a publisher at random, and leaves the subscriber's schema to sync_schema. After each step
// the rows must be equal, at once or after the recopy that a message has offered.
func TestSchemaWalk(t *testing.T) {
	t.Parallel()
	acctest.NeedsCLI(t, 11)
	plugin, err := tfcli.Provider()
	acctest.Must(t, err)
	figures := newFigures(t)
	for number := range *schemaWalks {
		t.Run(strconv.Itoa(number), func(t *testing.T) {
			t.Parallel()
			if number > 0 {
				pgtest.Long(t)
			}
			w := newSchemaWorld(t, plugin, number, figures)
			defer w.logHistory()
			w.begin()
			for range *schemaSteps {
				w.takeStep()
			}
		})
	}
}

// schemaWorld is one walk through migrations. Its model is the publisher's catalog, which it reads after each of them.
type schemaWorld struct {
	servers
	terraform *tfcli.Workspace
	figures   *figures
	number    int
	random    *rand.Rand
	settings  schemaSettings

	// names and rows count what has been given out, so that no name and no key comes twice by chance.
	names, rows int
	// applicationConn is the session of the writes that go on during an apply.
	applicationConn *pgtest.Conn
	// namesAtApplies holds each name of a table or a column that the publisher had during some apply.
	namesAtApplies map[string]bool
	// history is the publisher's SQL, with all else as comments.
	history []string
	// runs holds the present step's runs of terraform.
	runs []*tfcli.Result
	// These are the lengths that history and the subscriber's log had when the step began.
	notedBefore, loggedBefore int
}

func newSchemaWorld(t *testing.T, plugin tfcli.Plugin, number int, figures *figures) *schemaWorld {
	w := &schemaWorld{
		servers:        servers{t: t, reportHang: t.Errorf, publisher: startServer(t, *publisherBin), subscriber: startServer(t, *subscriberBin)},
		terraform:      newWorkspace(t, plugin),
		figures:        figures,
		number:         number,
		random:         rand.New(rand.NewPCG(*seed, uint64(number))),
		settings:       settingsOfWalk(number),
		namesAtApplies: map[string]bool{},
	}
	w.onPublisher, w.applicationConn = w.publisher.Conn(), w.publisher.Conn()
	w.onSubscriber, w.locker = w.subscriber.Conn(), w.subscriber.Conn()
	w.onPublisher.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN REPLICATION PASSWORD '%s' IN ROLE pg_read_all_data", replicator, replicatorPassword))
	// The logged DDL tells when to kill an apply, and shows what a failed step did.
	w.onSubscriber.Exec("ALTER SYSTEM SET log_statement = 'ddl'")
	w.onSubscriber.Exec("SELECT pg_reload_conf()")
	return w
}

// begin takes the subscriber from an empty database to a running copy.
func (w *schemaWorld) begin() {
	w.migrate("CREATE SCHEMA shop")
	w.migrate("CREATE TYPE %s AS ENUM ('new', 'paid')", enumType)
	w.migrate("CREATE TABLE %s (id serial PRIMARY KEY)", heartbeats)
	w.createKeyedTable("shop.orders")
	w.createKeyedTable("public.items")
	w.createKeylessTable("public.clicks")
	w.createPartitionedTable("shop.payments")
	if copies := w.applyUntilGreen(&schemaStep{}); len(copies) > 0 {
		w.fail(needlessRefusal, "the first apply asked for a recopy")
	}
	w.judgeRows()
}

func (w *schemaWorld) note(format string, args ...any) {
	w.history = append(w.history, "-- "+fmt.Sprintf(format, args...))
}

func (w *schemaWorld) logHistory() {
	w.t.Logf("seed %d, %+v:\n%s", *seed, w.settings, strings.Join(w.history, "\n"))
}

// object fails the test, and lets the walk go on.
func (w *schemaWorld) object(kind fault, format string, args ...any) {
	w.figures.add("faults: "+string(kind), 1)
	w.note("%s", kind)
	w.t.Errorf("OBJECTION: %s: %s\nreplay: -run '^TestSchemaWalk$/^%d$' -walk.seed=%d -schema.walks=%d -schema.steps=%d -schema.skip=%q -walk.publisher=%s -walk.subscriber=%s\n%s",
		kind, fmt.Sprintf(format, args...), w.number, *seed, w.number+1, *schemaSteps, *schemaSkip, binOrDefault(*publisherBin), binOrDefault(*subscriberBin), w.evidence())
}

// fail ends the walk, since its later steps would only repeat the fault.
func (w *schemaWorld) fail(kind fault, format string, args ...any) {
	w.object(kind, format, args...)
	w.t.FailNow()
}

// evidence gives the step's history and diagnostics, and the DDL and the errors that the subscriber has logged in it.
func (w *schemaWorld) evidence() string {
	var text strings.Builder
	fmt.Fprintln(&text, strings.Join(w.history[w.notedBefore:], "\n"))
	for _, result := range w.runs {
		fmt.Fprintf(&text, "terraform %s: exit code %d, changes %v\n", result.Args[0], result.ExitCode, result.Changes)
		for _, diagnostic := range result.Diagnostics {
			fmt.Fprintln(&text, diagnostic)
		}
	}
	fmt.Fprintln(&text, "The subscriber's log:")
	var previous string
	for _, match := range ddlOrError.FindAllStringSubmatch(w.subscriber.Server.Log()[w.loggedBefore:], -1) {
		if match[1] != previous {
			fmt.Fprintf(&text, "%.300s\n", match[1])
		}
		previous = match[1]
	}
	return text.String()
}
