package walk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	// replicator is the ordinary role in conninfo.
	replicator         = "replicator"
	replicatorPassword = "walk-replicator-secret"
	// applier is the ordinary role that owns the subscriber's tables, and in some walks the subscription.
	applier = "applier"
)

// world is two servers, the application that writes to one of them, and the module that manages both.
type world struct {
	servers
	writer    *writer
	terraform *tfcli.Workspace

	// links holds a relay to the publisher for each delay.
	links map[time.Duration]*pgtest.Relay
	// upgraded is set once a server no longer has the version of the walk.
	upgraded bool

	model *model
	// edits holds what the remedies of the present step have added to the model's configuration.
	edits edits
	// built is false while the servers and the state do not match the model.
	built bool
	// lagFor bounds a lag, since an apply may wait for its end.
	lagFor  time.Duration
	figures *figures
	history []string
}

func newWorld(t *testing.T, plugin tfcli.Plugin, mode mode, figures *figures) *world {
	w := &world{servers: servers{t: t, reportHang: t.Errorf}, figures: figures, writer: startWriter(t)}
	w.startServers()
	w.model = &model{
		mode: mode, publisherMajor: w.publisher.Server.UncheckedMajor(), subscriberMajor: w.subscriber.Server.UncheckedMajor(),
		newerMajor: majorIn(t, *newerBin),
	}
	w.terraform = newWorkspace(t, plugin)
	return w
}

func newWorkspace(t *testing.T, plugin tfcli.Plugin) *tfcli.Workspace {
	workspace, err := tfcli.New(plugin)
	acctest.Must(t, err)
	t.Cleanup(workspace.Close)
	workspace.Env = append(workspace.Env, tfcli.QuickStart...)
	return workspace
}

const columnsSQL = "id int NOT NULL, code int NOT NULL, note text, amount int"

func tablesSQL() string {
	var sql strings.Builder
	sql.WriteString("CREATE SCHEMA shop; CREATE SCHEMA public; GRANT USAGE ON SCHEMA shop, public TO PUBLIC;")
	for _, table := range plainTables {
		fmt.Fprintf(&sql, "CREATE TABLE %s (%s, %s numeric(10, 2), PRIMARY KEY (id));", table, columnsSQL, fractionColumn)
	}
	fmt.Fprintf(&sql, "CREATE TABLE %s (%s);", clicks, columnsSQL)
	fmt.Fprintf(&sql, "CREATE TABLE %s (%s, PRIMARY KEY (id)) PARTITION BY RANGE (id);", payments, columnsSQL)
	return sql.String() + partitionSQL(0)
}

func partitionSQL(number int) string {
	return fmt.Sprintf("CREATE TABLE %s_%d PARTITION OF %[1]s FOR VALUES FROM (%[3]d) TO (%d);",
		payments, number, number*idsPerTarget, (number+1)*idsPerTarget)
}

func indexesSQL(table string) string {
	return fmt.Sprintf("CREATE UNIQUE INDEX %s_%s ON %s (code); CREATE UNIQUE INDEX %[1]s_%[4]s ON %[3]s (id, code);",
		bareName(table), byCode, table, byIDAndCode)
}

func (w *world) migrateSubscriber(sql string) {
	w.onSubscriber.Exec("SET LOCAL ROLE " + applier + ";" + sql)
}

// startOver leaves new tables, with rows on the publisher only, and nothing of what Terraform made.
func (w *world) startOver() {
	w.writer.hold()
	if w.upgraded {
		w.replaceServers()
	}
	endPrepared(w.onPublisher, "ROLLBACK")
	w.dropSubscriptions()
	endPrepared(w.onSubscriber, "ROLLBACK")
	for _, slot := range w.onPublisher.Strings("SELECT slot_name FROM pg_replication_slots") {
		w.dropSlot(slot)
	}
	for _, name := range w.onPublisher.Strings("SELECT pubname FROM pg_publication") {
		w.onPublisher.Exec("DROP PUBLICATION " + name)
	}
	if err := os.Remove(filepath.Join(w.terraform.Dir, "terraform.tfstate")); !errors.Is(err, os.ErrNotExist) {
		acctest.Must(w.t, err)
	}

	const dropTables = "DROP SCHEMA IF EXISTS shop, public CASCADE;"
	w.onSubscriber.Exec(dropTables)
	w.migrateSubscriber(tablesSQL())
	w.onPublisher.Exec(dropTables + tablesSQL())
	for _, table := range plainTables {
		w.onPublisher.Exec(indexesSQL(table) + fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT 9.49", table, fractionColumn))
	}
	w.writer.startOver()
}

// endPrepared takes COMMIT or ROLLBACK.
func endPrepared(conn *pgtest.Conn, verb string) {
	for _, name := range conn.Strings("SELECT gid FROM pg_prepared_xacts") {
		conn.Exec(verb + " PREPARED " + pgtest.Literal(name))
	}
}

func (w *world) dropSubscriptions() {
	for _, name := range w.onSubscriber.Strings("SELECT subname FROM pg_subscription") {
		w.onSubscriber.Exec("ALTER SUBSCRIPTION " + name + " DISABLE")
		// The server refuses to part with the slots of unfinished copies in some states, which pass as the workers stop.
		acctest.Must(w.t, pgtest.Wait(func() error {
			return w.onSubscriber.TryExec(fmt.Sprintf("ALTER SUBSCRIPTION %s SET (slot_name = NONE); DROP SUBSCRIPTION %[1]s", name))
		}))
	}
}

func (w *world) dropSlot(name string) {
	const slot = " FROM pg_replication_slots WHERE slot_name = $1"
	acctest.Must(w.t, pgtest.Wait(func() error {
		return errors.Join(
			w.onPublisher.TryExec("SELECT pg_terminate_backend(active_pid)"+slot, name),
			w.onPublisher.TryExec("SELECT pg_drop_replication_slot(slot_name)"+slot, name))
	}))
}

// copyAgain makes the subscriber's table hold what is promised.
func (w *world) copyAgain(table string, p promise) {
	w.onSubscriber.Exec("DELETE FROM " + table)
	if p.rows == 0 {
		return
	}
	rows := w.onPublisher.Value("SELECT coalesce(json_agg(r), '[]') FROM (" + p.selectPromised(table) + ") r")
	source := p.selectAll(fmt.Sprintf("json_populate_recordset(NULL::%s, $1)", table))
	w.onSubscriber.Exec(fmt.Sprintf("INSERT INTO %s (%s) %s", table, strings.Join(p.columns, ", "), source), rows)
}

// load gives the subscriber all that the model promises, with the application stopped, as before copy_data = false.
func (w *world) load(m *model) {
	w.writer.hold()
	for table, p := range m.promises() {
		w.copyAgain(table, p)
	}
}

// lag stops the apply worker at its next change, and lets readers through. The function that it gives ends that.
func (w *world) lag() (end func()) {
	w.locker.Exec("BEGIN; LOCK " + strings.Join(where(allTables, w.model.follows), ", ") + " IN SHARE MODE")
	w.writer.burst()
	w.writer.burst()
	ended := make(chan error, 1)
	unlock := func() { ended <- w.locker.TryExec("ROLLBACK") }
	timer := time.AfterFunc(w.lagFor, unlock)
	return func() {
		if timer.Stop() {
			unlock()
		}
		acctest.Must(w.t, <-ended)
	}
}
