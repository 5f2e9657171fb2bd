package pg_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// The outcomes of an attempt. In place of refused, the provider's is a part of its error.
const (
	tls13     = "TLSv1.3"
	tls12     = "TLSv1.2"
	plaintext = "plaintext"
	refused   = "refused"
)

const encryption = "SELECT coalesce(version, 'plaintext') FROM pg_stat_ssl WHERE pid = pg_backend_pid()"

// attempt is made by the provider and by psql.
type attempt struct {
	// given has words of three kinds: keyword=value, VARIABLE=value, and ~/path=fixture for a file in the home directory.
	given string
	want  string
	// libpq is set only where the provider knowingly differs, to psql's outcome.
	libpq string
}

// judge is a server with TLS, and a working directory for the files that attempts name.
type judge struct {
	t      *testing.T
	ca     *pgtest.CA
	server *pgtest.Server
}

func TestAgainstLibpq(t *testing.T) {
	pgtest.VersionIndependent(t)
	pgtest.SkipBefore(t, 17)
	ca := pgtest.NewCA(t)
	server := pgtest.NewServer(t, pgtest.Options{CA: ca, HBA: []string{
		"hostssl all holder 127.0.0.1/32 cert", "hostnossl all sealed 127.0.0.1/32 reject",
	}})
	if !server.HasClients() {
		t.Skip("this build of the server comes without psql")
	}
	server.Database("postgres").For(t).Exec("CREATE ROLE holder LOGIN; CREATE ROLE sealed LOGIN PASSWORD " + pgtest.Literal(pgtest.Password))
	for name, test := range map[string]func(judge){
		"roots": testRoots, "names": testNames, "old certificates": testOldCertificates, "revocation": testRevocation,
		"revocation in a chain": testRevocationInAChain, "client keys": testClientKeys, "restrictions": testRestrictions,
		"services": testServices, "other servers": testOtherServers,
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			j := judge{t, ca, server}
			j.write("ca", ca.CertPEM)
			j.write("stranger", pgtest.NewCA(t).CertPEM)
			pair := ca.Issue(t, certificateFor("db.test", "db.test", "127.0.0.1"))
			server.Present(t, pair)
			j.write("revoked", ca.Revoke(t, pgtest.List{Revoked: []pgtest.KeyPair{pair}}))
			test(j)
		})
	}
}

func (j judge) write(path, text string) {
	j.t.Helper()
	must(j.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(j.t, os.WriteFile(path, []byte(text), 0o600))
}

func (j judge) read(path string) string {
	j.t.Helper()
	content, err := os.ReadFile(path)
	must(j.t, err)
	return string(content)
}

func (j judge) openssl(args string) {
	j.t.Helper()
	program, err := exec.LookPath(j.server.Program("openssl"))
	if err != nil {
		program = "openssl"
	}
	if out, err := exec.Command(program, strings.Fields(args)...).CombinedOutput(); err != nil {
		j.t.Fatalf("openssl %s: %v\n%s", args, err, out)
	}
}

// arrange sets the variables and files of an attempt, and gives its connection string. hostaddr keeps any host on this machine.
func (j judge) arrange(t *testing.T, given string) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PGSSLMODE", "require") // This is the provider's default.
	settings := []string{fmt.Sprintf("hostaddr=127.0.0.1 port=%d dbname=postgres user=postgres password=%s", j.server.Port, pgtest.Password)}
	for word := range strings.FieldsSeq(given) {
		name, value, _ := strings.Cut(word, "=")
		if path, ok := strings.CutPrefix(name, "~/"); ok {
			j.write(filepath.Join(home, path), j.read(value))
		} else if strings.HasPrefix(name, "PG") {
			t.Setenv(name, value)
		} else {
			settings = append(settings, strings.ReplaceAll(word, "SOCKET", j.server.SocketDir()))
		}
	}
	return strings.Join(settings, " ")
}

func (j judge) compare(attempts []attempt) {
	for _, a := range attempts {
		j.t.Run(a.given, func(t *testing.T) {
			text := j.arrange(t, a.given)
			if got, want := j.psql(text), a.wantOfLibpq(); !strings.HasPrefix(got, want) {
				t.Errorf("psql: got %s, want %s", got, want)
			}
			expect(t, ownServer, text, a.want)
		})
	}
}

func (a attempt) wantOfLibpq() string {
	switch {
	case a.libpq != "":
		return a.libpq
	case connects(a.want):
		return a.want
	}
	return refused
}

func connects(outcome string) bool {
	return outcome == tls13 || outcome == tls12 || outcome == plaintext
}

func (j judge) psql(text string) string {
	cmd := exec.Command(j.server.Program("psql"), "-XAtw", "-c", encryption, text)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // OpenSSL asks for a passphrase on the terminal, if there is one.
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.ExitCode() == 2 {
		return refused + ": " + string(out)
	}
	return string(out)
}

func expect(t *testing.T, newServer func(connect.Params) (*connect.Server, error), text, want string) {
	t.Helper()
	got, err := reach(t, newServer, text)
	if connects(want) {
		must(t, err)
		equal(t, got, want)
		return
	}
	says(t, err, want)
	omits(t, err, "secret")
}

func reach(t *testing.T, newServer func(connect.Params) (*connect.Server, error), text string) (outcome string, err error) {
	info, err := conninfo.Parse(text)
	must(t, err)
	server, err := newServer(connect.Params(info))
	if err != nil {
		return "", err
	}
	pool, err := server.Pool(t.Context(), server.Database(), 1)
	must(t, err)
	defer pool.Close()
	err = pool.QueryRow(t.Context(), encryption).Scan(&outcome)
	return outcome, err
}
