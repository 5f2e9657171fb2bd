//go:build extras

package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// The bastion's host key says nothing of the way from there to the server.
func TestCleartextPasswordThroughABastion(t *testing.T) {
	t.Parallel()
	ca := pgtest.NewCA(t)
	server := cleartextServer(t, ca)
	b := newBastion(t, server)
	f := acctest.FixtureOn(t, server.Database("postgres").For(t)).Config(readsTheServer).Write("ca.pem", ca.CertPEM)
	route := bastionByKey(b, b.Endpoint)

	f.Provider(route, farHost, "sslmode = null").Plan().Fails(passwordWithheld)
	acctest.Equal(t, passwordsReceived(server), 0)
	f.Provider(route, farHost, `sslmode = "verify-ca"`, `sslrootcert = "ca.pem"`).Plan().Quiet()
}
