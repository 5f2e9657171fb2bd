package acceptance

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"path/filepath"
	"runtime"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// A process reads the system's roots once, so only a new provider can be given others.
func TestConnectionTrustsTheSystemOnlyWithTheName(t *testing.T) {
	acctest.VersionIndependent(t)
	if runtime.GOOS == "darwin" {
		t.Skip("SSL_CERT_FILE does not set this system's roots")
	}
	t.Parallel()
	ca := pgtest.NewCA(t)
	server := pgtest.NewServer(t, pgtest.Options{CA: ca})
	pair := ca.Issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "127.0.0.1"}})
	server.Present(t, pair)
	f := acctest.FixtureOn(t, server.NewDB(t, acctest.FeedTable)).Config(acctest.FeedConfig)
	f.Write("system.pem", ca.CertPEM).Env("SSL_CERT_FILE=" + filepath.Join(f.TF.Dir, "system.pem"))
	f.Write("revoked.pem", ca.Revoke(t, pgtest.List{Revoked: []pgtest.KeyPair{pair}}))

	// A list that is kept for a private authority is no reason to distrust a public one.
	f.Write("private.pem", pgtest.NewCA(t).Revoke(t, pgtest.List{})).Env("PGSSLCRL=private.pem")
	f.Provider(`sslmode = "verify-full"`).Plan().Quiet()
	f.Provider(`sslmode = "verify-ca"`).Plan().Fails("verify-ca has no root certificate", "sslrootcert")
	f.Provider(`sslmode = "verify-full"`, `connection_string = "sslcrl=revoked.pem"`).Plan().Fails("was revoked", "revoked.pem")
}
