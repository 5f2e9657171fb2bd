package acceptance

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// A table, and a publication of it, for tests in which what is published does not matter.
const (
	feedTable  = "CREATE TABLE t (id int PRIMARY KEY, s text)"
	feedConfig = `resource "postgresql_publication" "feed" {
		name   = "feed"
		tables = ["t"]
	}
	`
	feedAddress  = "postgresql_publication.feed"
	feedIdentity = `resource "postgresql_replica_identity" "t" {
		table = "t"
		mode  = "full"
	}
	`
	feedOwner = "SELECT pubowner::regrole FROM pg_publication"
)

// feedWith is feedConfig with further lines.
func feedWith(lines ...string) string {
	return strings.Replace(feedConfig, "}", strings.Join(lines, "\n")+"\n}", 1)
}

// providerOnly writes a provider block that has these arguments and no others.
func (f *fixture) providerOnly(arguments ...string) *fixture {
	return f.write("provider.tf", "provider \"postgresql\" {\n"+strings.Join(arguments, "\n")+"\n}\n")
}

func TestConnectionSettingsFromEachSource(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	sources := map[string]func(f *fixture, e pgtest.Endpoint){
		"variables, with no home": func(f *fixture, e pgtest.Endpoint) {
			f.tf.Env = slices.DeleteFunc(f.tf.Env, func(entry string) bool {
				return strings.HasPrefix(entry, "HOME=") || strings.HasPrefix(entry, "PATH=")
			})
			f.providerOnly().env("PGHOST="+e.Host, "PGPORT="+strconv.Itoa(e.Port), "PGDATABASE="+e.Database,
				"PGUSER="+e.User, "PGPASSWORD="+e.Password, "PGSSLMODE=disable")
		},
		"service and password files": func(f *fixture, e pgtest.Endpoint) {
			f.write("../.pg_service.conf", fmt.Sprintf("[app]\nhost=%s\nport=%d\ndbname=%s\nuser=%s\nsslmode=disable\n", e.Host, e.Port, e.Database, e.User))
			f.write("../.pgpass", fmt.Sprintf("%s:%d:%s:%s:%s\n", e.Host, e.Port, e.Database, e.User, strings.ReplaceAll(e.Password, ":", `\:`)))
			f.providerOnly().env("PGSERVICE=app", "PGUSER=nobody")
		},
		"keywords over variables": func(f *fixture, e pgtest.Endpoint) {
			f.providerOnly("connection_string = "+tfcli.Quote(e.ConnInfo())).env("PGUSER=nobody", "PGPASSWORD=wrong", "PGDATABASE=postgres", "PGSSLMODE=require")
		},
		"URI": func(f *fixture, e pgtest.Endpoint) {
			uri := fmt.Sprintf("postgresql://%s@%s:%d/%s?sslmode=disable&keepalives=1", url.UserPassword(e.User, e.Password), e.Host, e.Port, e.Database)
			f.providerOnly("connection_string = " + tfcli.Quote(uri))
		},
		"arguments over connection_string": func(f *fixture, e pgtest.Endpoint) {
			f.providerAt(e, fmt.Sprintf(`connection_string = "postgresql://nobody:wrong@%s:%d/postgres?sslmode=require"`, e.Host, e.Port))
		},
	}
	for name, configure := range sources {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, feedTable)
			role := f.db.NewRole("SUPERUSER")
			role.Password = `p@ss: w/o'rd%?é`
			f.db.Exec("ALTER ROLE " + role.User + " PASSWORD " + pgtest.Literal(role.Password))
			configure(f, role)
			f.config(feedConfig).apply().quiet()
			equal(t, f.db.Value(feedOwner), role.User)
		})
	}
}

func TestConnectionRefusesBadSettings(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t, feedTable).config(feedConfig)
	f.provider(`port = 70000`, `sslmode = "on"`, `max_connections = 0`, `lock_timeout = "2"`, `lock_retry_for = "-1s"`, `connection_string = "password=two words"`).
		validate().fails("Invalid port", "65535").fails("Invalid sslmode", "verify-full").fails("Invalid max_connections").
		fails("Invalid lock_timeout", `"2s"`).fails("Invalid lock_retry_for").fails("Invalid connection_string", "single quotes")
	f.provider("sslmode = null").plan().fails("requires TLS by default", `sslmode = "disable"`)
	f.provider(`sslmode = "verify-full"`, `sslrootcert = "absent.pem"`).plan().fails("Invalid connection settings", "absent.pem")
	f.provider(`role = "absent"`).plan().fails(`role "absent" does not exist`, "provider's role")
}

func TestConnectionAsAnOrdinaryOwner(t *testing.T) {
	t.Parallel()
	f := newFixture(t, feedTable, "CREATE TABLE u (id int PRIMARY KEY)")
	owner, login := f.db.NewRole(""), f.db.NewRole("NOINHERIT")
	f.db.Exec(fmt.Sprintf("ALTER TABLE t OWNER TO %[1]s; ALTER TABLE u OWNER TO %[1]s; GRANT CREATE ON DATABASE %s TO %[1]s; GRANT %[1]s TO %[3]s",
		owner.User, f.db.Name, login.User))

	f.providerAt(login, "role = "+tfcli.Quote(owner.User)).config(feedConfig + feedIdentity).apply().quiet()
	equal(t, f.db.Value(feedOwner), owner.User)
	f.providerAt(owner).converge(strings.Replace(feedWith(`comment = "ours"`), `["t"]`, `["t", "u"]`, 1) + feedIdentity).quiet()
	equal(t, f.db.Strings("SELECT tablename FROM pg_publication_tables ORDER BY 1"), []string{"t", "u"})
	f.destroy().ok()
	equal(t, f.db.Dump(), "")
}

func TestConnectionOverTLSKeepsSecrets(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	ca := pgtest.NewCA(t)
	server := pgtest.NewServer(t, pgtest.Options{CA: ca, HBA: []string{"hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-full", "host all all 127.0.0.1/32 reject"}})
	f := fixtureOn(t, server.NewDB(t, feedTable)).config(feedConfig + feedIdentity)
	client := ca.Client(t, pgtest.Superuser)
	log := filepath.Join(f.tf.Dir, "trace.log")
	f.env("TF_LOG=TRACE", "TF_LOG_PATH="+log)
	secure := func(more ...string) *fixture {
		return f.provider(append([]string{
			`sslmode = "verify-full"`, "sslrootcert = " + tfcli.Quote(ca.CertPEM), "sslcert = " + tfcli.Quote(client.CertPEM), "sslkey = " + tfcli.Quote(client.KeyPEM),
		}, more...)...)
	}
	f.write("ca.pem", ca.CertPEM).write("cert.pem", client.CertPEM).write("key.pem", client.KeyPEM)
	const wrong = "a-wrong-secret"
	keyLine := strings.Split(client.KeyPEM, "\n")[1]

	results := []result{
		secure().apply().quiet(),
		secure(`sslrootcert = "ca.pem"`, `sslcert = "cert.pem"`, `sslkey = "key.pem"`).plan().empty(),
		secure("sslrootcert = "+tfcli.Quote(pgtest.NewCA(t).CertPEM)).plan().fails("unknown authority", "sslrootcert"),
		secure(`host = "localhost"`, `connection_string = "hostaddr=127.0.0.1"`).plan().fails("certificate", "localhost"),
		secure("sslcert = null", "sslkey = null").plan().fails("client certificate"),
		secure("password = "+tfcli.Quote(wrong)).plan().fails("28P01", "username and password"),
		secure(`sslcert = "cert.pem"`, "sslkey = "+tfcli.Quote(keyLine)).plan().fails("sslkey is neither"),
		secure(`connection_string = "postgresql://postgres:1/` + wrong + `@127.0.0.1/app"`).plan().fails("percent-encode"),
		secure(`connection_string = "connect_timeout=soon sslpassword=` + wrong + `"`).plan().fails("connect_timeout"),
	}
	places := map[string]string{"the log": f.read("trace.log"), "the state": f.read("terraform.tfstate"), "the server's log": server.Log()}
	for _, r := range results {
		places["the output"] += r.Stdout + r.Stderr
	}
	equal(t, holds(places["the log"], "Sending SQL", "CREATE PUBLICATION", "REPLICA IDENTITY FULL"), true)
	for place, text := range places {
		for _, secret := range []string{pgtest.Password, wrong, keyLine[40:]} {
			if at := strings.Index(text, secret); at >= 0 {
				t.Errorf("%s holds a secret: %s", place, text[max(0, at-300):at+len(secret)])
			}
		}
	}
}
