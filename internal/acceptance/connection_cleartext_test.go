package acceptance

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const passwordWithheld = "is not verified, so it was not sent"

// cleartextServer asks for every password in clear text, and logs each one that it receives. ca is nil for no TLS.
func cleartextServer(t *testing.T, ca *pgtest.CA) *pgtest.Server {
	t.Helper()
	return pgtest.NewServer(t, pgtest.Options{
		CA: ca, HBA: []string{"host all all 127.0.0.1/32 password"}, Settings: map[string]string{"log_connections": "on"},
	})
}

// passwordsReceived counts the right passwords and the wrong ones.
func passwordsReceived(server *pgtest.Server) int {
	log := server.Log()
	return strings.Count(log, "method=password") + strings.Count(log, "password authentication failed")
}

func TestCleartextPasswordGoesOnlyToAVerifiedServer(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE does not set this system's roots")
	}
	ca := pgtest.NewCA(t)
	genuine, impostor := cleartextServer(t, ca), cleartextServer(t, ca)
	var selfSigned *pgtest.CA
	impostor.Present(t, selfSigned.Issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "127.0.0.1"}}))
	f := acctest.FixtureOn(t, genuine.Database("postgres").For(t)).Config(readsTheServer).Write("ca.pem", ca.CertPEM)
	const unset, root = "sslmode = null", `sslrootcert = "ca.pem"`
	const otherName = `connection_string = "hostaddr=127.0.0.1"`

	f.Provider(unset).Plan().Fails(passwordWithheld, "unknown authority", "in the provider block", "sslrootcert", "sslmode")
	f.Provider(unset, root, otherName, `host = "db.example"`).Plan().Fails(passwordWithheld, "not for db.example")
	acctest.Equal(t, passwordsReceived(genuine), 0)
	f.Provider(unset, root).Plan().Quiet()
	f.Provider(`sslmode = "require"`).Plan().Quiet()

	f.Env("SSL_CERT_FILE=" + filepath.Join(f.TF.Dir, "ca.pem"))
	f.Provider(unset, otherName, `host = "db.example"`).Plan().Fails(passwordWithheld, "not for db.example")
	list := fmt.Sprintf(`connection_string = "postgresql://127.0.0.1:%d,127.0.0.1:%d"`, impostor.Port, genuine.Port)
	f.Provider(unset, list, "host = null", "port = null").Plan().Quiet()
	acctest.Equal(t, passwordsReceived(impostor), 0)

	f.Env("PGSSLMODE=require").Provider(unset, fmt.Sprint("port = ", impostor.Port)).Plan().Quiet()
	acctest.Equal(t, passwordsReceived(impostor) > 0, true)
}

func TestCleartextPasswordIsKeptFromAnUnverifiedPublisher(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	publisher := cleartextServer(t, pgtest.NewCA(t))
	l := acctest.LinkBetween(t, publisher, pgtest.SharedSubscriber(t))
	// The variable is about the provider's own server.
	l.Env("PGSSLMODE=require")
	conninfo := fmt.Sprintf("host=127.0.0.1 port=%d dbname=%s user=postgres", publisher.Port, l.Publisher.Name)

	l.Set("check_publisher = true", "conninfo = "+tfcli.Quote(conninfo)).Plan().Says(passwordWithheld, "in conninfo")
	entry := strings.Replace(acctest.PublisherHCL(l.Publisher.Endpoint()), `"disable"`, "null", 1)
	l.Provider("publishers = { source = " + entry + " }")
	l.Set("check_publisher", `publisher = "source"`).Plan().Says(passwordWithheld, "in the entry of publishers")
	acctest.Equal(t, passwordsReceived(publisher), 0)

	l.Set("publisher", "check_publisher = true", "conninfo = "+tfcli.Quote(conninfo+" sslmode=require")).Plan().Quiet()
}

func TestTokenGoesOnlyToAVerifiedServer(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	f := googleLogins(c)["default credentials"].fixture(t, c, c.Server.NewDB(t)).Env(c.PrivateAuthority())
	failed := logEverything(f).Config(readsTheServer).Plan().Fails(passwordWithheld, "sslrootcert")
	requireNoSecret(f, failed, c.Secrets()...)
	acctest.Equal(t, c.TokensReceived(), 0)

	f.Env("PGSSLMODE=require").Plan().Quiet()
	acctest.Equal(t, c.TokensReceived() > 0, true)
}
