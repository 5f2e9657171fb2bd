package acceptance

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/sqlgen"
)

// namesakes is a pair whose databases have one name, as a connection string with two hosts needs.
func namesakes(t *testing.T, setup ...string) *acctest.Pair {
	t.Helper()
	p := acctest.NewPair(t)
	named := func(db *pgtest.DB, setup ...string) *pgtest.DB {
		database, err := db.Server.CreateDatabase("shop", setup...)
		acctest.Must(t, err)
		return database.For(t)
	}
	p.Publisher = named(p.Publisher, acctest.LinkTables, acctest.LinkRows, "CREATE PUBLICATION p FOR ALL TABLES")
	p.Fixture = acctest.FixtureOn(t, named(p.DB, acctest.LinkTables))
	p.OnBoth(setup...)
	p.WithPublisher(acctest.PasswordsWaived).Set("conninfo = " + tfcli.Quote(p.Publisher.Endpoint().ConnInfo()))
	return p.Switchover("move_clients = true", "reverse_conninfo = "+tfcli.Quote(p.DB.Endpoint().ConnInfo()))
}

func bothHosts(p *acctest.Pair) string {
	first, second := p.Publisher.Endpoint(), p.DB.Endpoint()
	return fmt.Sprintf("host=%s,%s port=%d,%d dbname=%s user=%s password=%s sslmode=disable target_session_attrs=read-write",
		first.Host, second.Host, first.Port, second.Port, first.Database, first.User, "'"+strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(first.Password)+"'")
}

const readOnlySettings = "SELECT unnest(setconfig) FROM pg_db_role_setting"

func TestSwitchoverMovesClients(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	p := namesakes(t, pgtest.ApplicationTables)
	p.Apply().Quiet()
	p.Settled()
	acctest.Equal(t, p.State(acctest.SwitchoverAddress)["last_pause"], nil)

	pool, err := pgxpool.New(t.Context(), bothHosts(p))
	acctest.Must(t, err)
	defer pool.Close()
	var acknowledged []string
	var lastPort atomic.Int64
	var stop atomic.Bool
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop.Store(true)
	writer.Go(func() {
		for n := 0; !stop.Load(); n++ {
			var port int64
			if pool.QueryRow(t.Context(), "INSERT INTO journal VALUES ($1) RETURNING inet_server_port()", strconv.Itoa(n)).Scan(&port) == nil {
				acknowledged = append(acknowledged, strconv.Itoa(n))
				lastPort.Store(port)
			}
			time.Sleep(5 * time.Millisecond)
		}
	})

	for _, primary := range []string{onSubscriber, onPublisher} {
		leader, follower := p.Sides(primary)
		idle, readOnly := follower.Conn(), leader.Conn()
		p.Want(primary).Apply().Quiet()
		port := leader.Endpoint().Port
		acctest.Must(t, pgtest.Wait(func() error {
			if lastPort.Load() != int64(port) {
				return fmt.Errorf("the pool does not write to the %s", primary)
			}
			return nil
		}))
		output, err := exec.Command(p.DB.Server.Program("psql"), "-XAtc", "SELECT inet_server_port()", bothHosts(p)).CombinedOutput()
		acctest.Must(t, err)
		acctest.Equal(t, strings.TrimSpace(string(output)), strconv.Itoa(port))
		acctest.Equal(t, []bool{idle.TryExec("SELECT") != nil, readOnly.TryExec("SELECT") != nil}, []bool{true, true})
		acctest.Fenced(t, follower, "BEGIN READ WRITE; DELETE FROM t; COMMIT")

		pause, err := time.ParseDuration(fmt.Sprint(p.State(acctest.SwitchoverAddress)["last_pause"]))
		acctest.Must(t, err)
		acctest.Equal(t, pause > 0, true)
		p.Settled()
	}
	stop.Store(true)
	writer.Wait()
	for _, db := range []*pgtest.DB{p.Publisher, p.DB} {
		db.WaitFor("SELECT token FROM journal ORDER BY token::int", acknowledged...)
	}

	// The provider's other resources still write to the read-only side, and a lost setting is drift.
	p.DB.Exec("BEGIN READ WRITE; CREATE TABLE added (id int PRIMARY KEY); ALTER DATABASE shop RESET ALL; COMMIT")
	p.Publisher.Exec("CREATE TABLE added (id int PRIMARY KEY); INSERT INTO added VALUES (1)")
	p.Apply().Quiet()
	acctest.Equal(t, p.DB.Strings(readOnlySettings), []string{"default_transaction_read_only=on"})
	p.Set(`comment = "changed"`, `recopy = { added = "1" }`).Apply().OK()
	acctest.Equal(t, p.DB.Strings("SELECT id FROM added"), []string{"1"})

	lift := acctest.OfferedCode(p.Destroy().OK().Findings(removed)[0])[0]
	p.DB.Exec(lift)
	acctest.Equal(t, append(p.DB.Strings(readOnlySettings), p.Publisher.Strings(readOnlySettings)...), nil)
	p.DB.Exec("DELETE FROM t")
}

// A session that no switch has ended, since Terraform was killed or may not, is ended by its first write.
func TestAFenceEndsASessionThatCannotKnowItIsReadOnly(t *testing.T) {
	t.Parallel()
	p := namesakes(t)
	earlier := p.DB.Conn()
	p.Apply().Quiet()
	acctest.Equal(t, acctest.Holds(fmt.Sprint(earlier.TryExec("DELETE FROM t")), "57P01"), true)

	p.Switchover("move_clients").Apply().Quiet()
	acctest.Equal(t, p.DB.Strings(readOnlySettings), nil)
	p.HasPrimary(onPublisher).Settled()
}

func TestSwitchoverMovesClientsOnlyWithTheWholeDatabase(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := namesakes(t, "CREATE ROLE stubborn LOGIN; ALTER ROLE stubborn SET default_transaction_read_only = 'no'")
	p.DB.Exec("CREATE TABLE own (id int)")
	refused := p.Apply().Refuses(notReady, "cannot move the clients", "public.own does not switch", "role stubborn has default_transaction_read_only off")
	p.DB.Exec("INSERT INTO own VALUES (1); DROP TABLE own")
	p.OnBoth(acctest.OfferedCode(refused.Findings(notReady)[0])[0])
	p.Apply().Quiet()

	// A role that someone has made read-only stays so.
	p.DB.Exec("BEGIN READ WRITE; ALTER ROLE CURRENT_USER SET default_transaction_read_only = on; COMMIT")
	p.Set(`comment = "changed"`).Apply().Fails("read-only")
	p.DB.Exec("BEGIN READ WRITE; ALTER ROLE CURRENT_USER RESET ALL; COMMIT")
	p.Destroy().OK()
	acctest.Equal(t, p.DB.Strings(readOnlySettings), nil)
}

func TestSwitchoverMovesNoClientsAtTheCostOfItsStream(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.DB.Exec(`ALTER TABLE u ADD n bigserial; CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM public.u; RETURN NULL; END';
CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note(); ALTER TABLE t ENABLE REPLICA TRIGGER note`)
	p.Switchover("move_clients = true").Apply().Refuses(notReady, "public.u fills its column n from a sequence", "public.t has the trigger note on the subscriber")
	p.DB.Exec("ALTER TABLE u DROP n; DROP FUNCTION note CASCADE")
	p.Apply().Quiet()

	runInOneSession(p.DB, sqlgen.AllowWrites, "ALTER TABLE u ADD n bigserial")
	p.Plan().Warns(notReady, "public.u fills its column n from a sequence")
}

func TestSwitchoverLeavesNoReadOnlySessionOnThePrimary(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := newFaulty(t, false)
	_, _ = f.application.Stop()
	f.Switchover("move_clients = true").Apply().OK()
	sessions := make(chan *pgtest.Conn, 1)
	commit := momentNamed("take over commit").texts
	requireEnded := func() {
		t.Helper()
		if err := (<-sessions).TryExec("SELECT"); err == nil {
			t.Error("a session that began read-only goes on")
		}
	}
	f.terraform[onSubscriber].Intercept(commit, pgtest.Lost, func() { sessions <- f.Publisher.Conn() })
	f.Want(onSubscriber).Apply().Fails("the publisher is still the primary")
	requireEnded()
	f.terraform[onSubscriber].Intercept(commit, pgtest.Delivered, func() { sessions <- f.DB.Conn() })
	f.Apply().OK()
	requireEnded()
}
