package pgtest_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

var _ pgtest.TB = (*rapid.T)(nil)

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v\nwant %v", got, want)
	}
}

func TestLoginNeedsThePassword(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 19)
	db := pgtest.NewDB(t)
	equal(t, db.Value("SELECT current_setting('wal_level'), current_setting('server_version_num')::int / 10000, NULL, '', $1::int", 7),
		fmt.Sprintf("logical|%d|NULL||7", db.Server.Major()))
	role := db.NewRole("")
	equal(t, role.TryExec("SELECT"), nil)
	role.Password = "it's wrong"
	if err := role.TryExec("SELECT"); err == nil || !strings.Contains(err.Error(), "28P01") {
		t.Fatalf("a wrong password gave %v", err)
	}
}

func TestDumpHoldsOnlyPublicationsAndIdentities(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, `
		CREATE TABLE "a b" (id int PRIMARY KEY); ALTER TABLE "a b" REPLICA IDENTITY USING INDEX "a b_pkey";
		CREATE TABLE k (a int); ALTER TABLE k REPLICA IDENTITY FULL; COMMENT ON TABLE k IS 'no';
		CREATE PUBLICATION p FOR TABLE k WITH (publish = 'insert'); COMMENT ON PUBLICATION p IS E'two\nlines'`)
	equal(t, db.Dump(), `ALTER PUBLICATION p ADD TABLE ONLY public.k;
ALTER TABLE ONLY public."a b" REPLICA IDENTITY USING INDEX "a b_pkey";
ALTER TABLE ONLY public.k REPLICA IDENTITY FULL;
COMMENT ON PUBLICATION p IS 'two
lines';
CREATE PUBLICATION p WITH (publish = 'insert');
ALTER PUBLICATION p OWNER TO postgres;`)
}

func TestCrashKeepsOnlyWhatWasCommitted(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"work_mem": "5MB"}})
	db := server.NewDB(t, "CREATE TABLE t AS SELECT 1 AS id")
	endpoint := db.Endpoint()
	db.Conn().Exec("BEGIN; INSERT INTO t VALUES (2)")
	server.Crash()
	if endpoint.TryExec("SELECT") == nil {
		t.Fatal("the server still answers")
	}
	equal(t, server.Restart(), nil)
	equal(t, endpoint.TryExec("SELECT"), nil)
	equal(t, db.Value("SELECT id, current_setting('work_mem') FROM t"), "1|5MB")
	equal(t, strings.Contains(server.Log(), "automatic recovery in progress"), true)

	standby := db.Standby()
	db.Exec("UPDATE t SET id = 3")
	standby.WaitFor("SELECT id, pg_is_in_recovery() FROM t", "3|t")
}

func TestSubscriberFollowsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	var slot string
	t.Cleanup(func() {
		admin := pgtest.Shared(t).Database("postgres").For(t)
		equal(t, admin.Value("SELECT count(*) FROM pg_replication_slots WHERE slot_name = $1", slot), "0")
	})
	db := pgtest.NewDB(t, `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u AS SELECT 9 AS id;
		INSERT INTO t VALUES (1); CREATE PUBLICATION "My p" FOR TABLE t`)
	sub := db.Subscribe("My p")
	slot = sub.Subscription
	equal(t, sub.Value("TABLE t"), "1")
	db.Exec(`INSERT INTO t VALUES (2); ALTER PUBLICATION "My p" ADD TABLE u`)
	sub.WaitSame("TABLE t ORDER BY id")
	sub.Refresh()
	equal(t, sub.Value("TABLE u"), "9")
	db.Subscribe("My p").Disable()
}

func TestNothingOutlivesAKilledProcess(t *testing.T) {
	t.Parallel()
	pgtest.SkipInUnitSuite(t)
	if os.Getenv("PGTEST_VICTIM") != "" {
		server := pgtest.Shared(t)
		fmt.Println(server.Port, server.SocketDir())
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "PGTEST_VICTIM=1")
	victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err := victim.StdinPipe()
	equal(t, err, nil)
	out, err := victim.StdoutPipe()
	equal(t, err, nil)
	equal(t, victim.Start(), nil)
	var port, dir string
	_, err = fmt.Fscanln(bufio.NewReader(out), &port, &dir)
	equal(t, err, nil)
	equal(t, syscall.Kill(-victim.Process.Pid, syscall.SIGKILL), nil)
	_ = victim.Wait()

	pgtest.Eventually(t, "the files to go", func() bool {
		_, err := os.Stat(filepath.Dir(dir))
		return os.IsNotExist(err)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:"+port)
	equal(t, err, nil)
	listener.Close()
}
