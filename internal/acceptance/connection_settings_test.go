package acceptance

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const feedOwner = "SELECT pubowner::regrole FROM pg_publication"

func TestConnectionSettingsFromEachSource(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	sources := map[string]func(f *acctest.Fixture, e pgtest.Endpoint){
		"variables, with no home": func(f *acctest.Fixture, e pgtest.Endpoint) {
			f.TF.Env = slices.DeleteFunc(f.TF.Env, func(entry string) bool {
				return strings.HasPrefix(entry, "HOME=") || strings.HasPrefix(entry, "PATH=")
			})
			f.ProviderOnly().Env("PGHOST="+e.Host, "PGPORT="+strconv.Itoa(e.Port), "PGDATABASE="+e.Database,
				"PGUSER="+e.User, "PGPASSWORD="+e.Password, "PGSSLMODE=disable")
		},
		"service and password files": func(f *acctest.Fixture, e pgtest.Endpoint) {
			f.Write("../.pg_service.conf", fmt.Sprintf("[app]\nhost=%s\nport=%d\ndbname=%s\nuser=%s\nsslmode=disable\n", e.Host, e.Port, e.Database, e.User))
			f.Write("../.pgpass", fmt.Sprintf("%s:%d:%s:%s:%s\n", e.Host, e.Port, e.Database, e.User, strings.ReplaceAll(e.Password, ":", `\:`)))
			f.ProviderOnly().Env("PGSERVICE=app", "PGUSER=nobody")
		},
		"keywords over variables": func(f *acctest.Fixture, e pgtest.Endpoint) {
			f.ProviderOnly("connection_string = "+tfcli.Quote(e.ConnInfo())).Env("PGUSER=nobody", "PGPASSWORD=wrong", "PGDATABASE=postgres", "PGSSLMODE=require")
		},
		"URI": func(f *acctest.Fixture, e pgtest.Endpoint) {
			uri := fmt.Sprintf("postgresql://%s@%s:%d/%s?sslmode=disable&keepalives=1", url.UserPassword(e.User, e.Password), e.Host, e.Port, e.Database)
			f.ProviderOnly("connection_string = " + tfcli.Quote(uri))
		},
		"arguments over connection_string": func(f *acctest.Fixture, e pgtest.Endpoint) {
			f.ProviderAt(e, fmt.Sprintf(`connection_string = "postgresql://nobody:wrong@%s:%d/postgres?sslmode=require"`, e.Host, e.Port))
		},
	}
	for name, configure := range sources {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := acctest.NewFixture(t, acctest.FeedTable)
			role := f.DB.NewRole("SUPERUSER")
			role.Password = `p@ss: w/o'rd%?é`
			f.DB.Exec("ALTER ROLE " + role.User + " PASSWORD " + pgtest.Literal(role.Password))
			configure(f, role)
			f.Config(acctest.FeedConfig).Apply().Quiet()
			acctest.Equal(t, f.DB.Value(feedOwner), role.User)
		})
	}
}

func TestConnectionRefusesBadSettings(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable).Config(acctest.FeedConfig)
	f.Provider(`port = 70000`, `sslmode = "on"`, `max_connections = -2`, `lock_timeout = "2"`, `lock_retry_for = "-1s"`, `connection_string = "password=two words"`).
		Validate().Fails("Invalid port", "65535").Fails("Invalid sslmode", "verify-full").Fails("Invalid max_connections").
		Fails("Invalid lock_timeout", `"2s"`).Fails("Invalid lock_retry_for").Fails("Invalid connection_string", "single quotes")
	f.Provider("sslmode = null").Plan().Fails("requires TLS by default", `sslmode = "disable"`)
	f.Provider(`sslmode = "verify-full"`, `sslrootcert = "absent.pem"`).Plan().Fails("Invalid connection settings", "absent.pem")
	f.Provider(`role = "absent"`).Plan().Fails(`role "absent" does not exist`, "provider's role")
}

func TestConnectionAsAnOrdinaryOwner(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable, "CREATE TABLE u (id int PRIMARY KEY)")
	owner, login := f.DB.NewRole(""), f.DB.NewRole("NOINHERIT")
	f.DB.Exec(fmt.Sprintf("ALTER TABLE t OWNER TO %[1]s; ALTER TABLE u OWNER TO %[1]s; GRANT CREATE ON DATABASE %s TO %[1]s; GRANT %[1]s TO %[3]s",
		owner.User, f.DB.Name, login.User))

	f.ProviderAt(login, "role = "+tfcli.Quote(owner.User)).Config(acctest.FeedConfig + acctest.FeedIdentity).Apply().Quiet()
	acctest.Equal(t, f.DB.Value(feedOwner), owner.User)
	f.ProviderAt(owner).Converge(strings.Replace(acctest.FeedWith(`comment = "ours"`), `["t"]`, `["t", "u"]`, 1) + acctest.FeedIdentity).Quiet()
	acctest.Equal(t, f.DB.Strings("SELECT tablename FROM pg_publication_tables ORDER BY 1"), []string{"t", "u"})
	f.Destroy().OK()
	acctest.Equal(t, f.DB.Dump(), "")
}

func TestConnectionOverTLSKeepsSecrets(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	ca := pgtest.NewCA(t)
	server := pgtest.NewServer(t, pgtest.Options{CA: ca, HBA: []string{"hostssl all all 127.0.0.1/32 scram-sha-256 clientcert=verify-full", "host all all 127.0.0.1/32 reject"}})
	f := acctest.FixtureOn(t, server.NewDB(t, acctest.FeedTable)).Config(acctest.FeedConfig + acctest.FeedIdentity)
	client := ca.Client(t, pgtest.Superuser)
	log := filepath.Join(f.TF.Dir, "trace.log")
	f.Env("TF_LOG=TRACE", "TF_LOG_PATH="+log)
	secure := func(more ...string) *acctest.Fixture {
		return f.Provider(append([]string{
			`sslmode = "verify-full"`, "sslrootcert = " + tfcli.Quote(ca.CertPEM), "sslcert = " + tfcli.Quote(client.CertPEM), "sslkey = " + tfcli.Quote(client.KeyPEM),
		}, more...)...)
	}
	f.Write("ca.pem", ca.CertPEM).Write("cert.pem", client.CertPEM).Write("key.pem", client.KeyPEM)
	const wrong = "a-wrong-secret"
	keyLine := strings.Split(client.KeyPEM, "\n")[1]

	results := []acctest.Result{
		secure().Apply().Quiet(),
		secure(`sslrootcert = "ca.pem"`, `sslcert = "cert.pem"`, `sslkey = "key.pem"`).Plan().Empty(),
		secure("sslrootcert = "+tfcli.Quote(pgtest.NewCA(t).CertPEM)).Plan().Fails("unknown authority", "sslrootcert"),
		secure(`host = "localhost"`, `connection_string = "hostaddr=127.0.0.1"`).Plan().Fails("certificate", "localhost"),
		secure("sslcert = null", "sslkey = null").Plan().Fails("client certificate"),
		secure("password = "+tfcli.Quote(wrong)).Plan().Fails("28P01", "username and password"),
		secure(`sslcert = "cert.pem"`, "sslkey = "+tfcli.Quote(keyLine)).Plan().Fails("sslkey is neither"),
		secure(`connection_string = "postgresql://postgres:1/` + wrong + `@127.0.0.1/app"`).Plan().Fails("percent-encode"),
		secure(`connection_string = "connect_timeout=soon sslpassword=` + wrong + `"`).Plan().Fails("connect_timeout"),
	}
	places := map[string]string{"the log": f.Read("trace.log"), "the state": f.Read("terraform.tfstate"), "the server's log": server.Log()}
	for _, r := range results {
		places["the output"] += r.Stdout + r.Stderr
	}
	acctest.Equal(t, acctest.Holds(places["the log"], "Sending SQL", "CREATE PUBLICATION", "REPLICA IDENTITY FULL"), true)
	for place, text := range places {
		for _, secret := range []string{pgtest.Password, wrong, keyLine[40:]} {
			if at := strings.Index(text, secret); at >= 0 {
				t.Errorf("%s holds a secret: %s", place, text[max(0, at-300):at+len(secret)])
			}
		}
	}
}
