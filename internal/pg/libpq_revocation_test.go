package pg_test

import (
	"crypto/x509/pkix"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// scope is an issuing distribution point with the given DER content.
func scope(content string) []pkix.Extension {
	return []pkix.Extension{{Id: []int{2, 5, 29, 28}, Critical: true, Value: append([]byte{0x30, byte(len(content))}, content...)}}
}

func testRevocation(j judge) {
	template := certificateFor("db.test")
	template.CRLDistributionPoints = []string{"a:a"}
	pair, other := j.ca.Issue(j.t, template), pgtest.NewCA(j.t)
	j.server.Present(j.t, pair)
	revoked := []pgtest.KeyPair{pair}
	for name, list := range map[string]pgtest.List{
		"clean":       {Revoked: []pgtest.KeyPair{j.ca.Client(j.t, "someone")}},
		"revoked":     {Revoked: revoked},
		"old-clean":   {Version1: true},
		"old-revoked": {Version1: true, Revoked: revoked},
		"expired":     {Age: 48 * time.Hour},
		"early":       {Age: -48 * time.Hour},
		"forged":      {Forger: other},
		"only-users":  {Extensions: scope("\x81\x01\xff")},
		"our-part":    {Extensions: scope("\xa0\x07\xa0\x05\x86\x03a:a")},
		"only-cas":    {Extensions: scope("\x82\x01\xff")},
		"other-part":  {Extensions: scope("\xa0\x07\xa0\x05\x86\x03a:b")},
		"critical":    {Extensions: []pkix.Extension{{Id: []int{1, 2, 3}, Critical: true, Value: []byte{5, 0}}}},
	} {
		j.write(name, j.ca.Revoke(j.t, list))
	}
	j.write("foreign", other.Revoke(j.t, pgtest.List{}))
	j.write("renewed", j.read("expired")+j.read("clean"))
	j.write("ca-and-revoked", j.ca.CertPEM+j.read("revoked"))
	j.write("empty", "")
	j.openssl("crl -in revoked -outform DER -out der")
	for _, name := range []string{"clean", "revoked"} {
		j.write(name+".d/list.crl", j.read(name))
		j.openssl("rehash " + name + ".d")
	}
	j.write("unhashed.d/list.crl", j.read("clean"))

	const root = "sslrootcert=ca "
	for _, way := range []string{"sslcrl=", "PGSSLCRL=", "~/.postgresql/root.crl="} {
		j.compare([]attempt{{given: root + way + "clean", want: tls13}, {given: root + way + "revoked", want: "was revoked"}})
	}
	for _, way := range []string{"sslcrldir=", "PGSSLCRLDIR="} {
		j.compare([]attempt{{given: root + way + "clean.d", want: tls13}, {given: root + way + "revoked.d", want: "was revoked"}})
	}
	j.compare([]attempt{
		{given: root + "sslcrl=revoked sslmode=verify-ca", want: "was revoked"},
		{given: root + "sslcrl=revoked sslmode=verify-full host=db.test", want: "was revoked"},
		{given: root + "sslcrl=revoked sslmode=prefer user=sealed", want: "was revoked"},
		{given: "~/.postgresql/root.crt=ca ~/.postgresql/root.crl=revoked sslcrl=''", want: "was revoked"},
		{given: root + "~/.postgresql/root.crl=revoked sslcrldir=clean.d", want: tls13},
		{given: root + "PGSSLCRL=revoked sslcrl=clean", want: tls13},
		{given: root + "sslcrl=foreign sslcrldir=revoked.d", want: "was revoked"},
		{given: "sslrootcert=ca-and-revoked sslcrl=foreign", want: "was revoked"},
		{given: "PGSSLCRL=revoked", want: tls13},
		{given: root + "sslcrl=old-clean", want: tls13},
		{given: root + "sslcrl=old-revoked", want: "was revoked"},
		{given: root + "sslcrl=expired", want: "expired on"},
		{given: root + "sslcrl=renewed", want: tls13},
		{given: root + "sslcrl=early", want: "not valid until"},
		{given: root + "sslcrl=forged", want: "signature"},
		{given: root + "sslcrl=foreign", want: "no revocation list from"},
		{given: root + "sslcrl=only-users", want: tls13},
		{given: root + "sslcrl=our-part", want: tls13},
		{given: root + "sslcrl=only-cas", want: "covers only"},
		{given: root + "sslcrl=other-part", want: "covers only"},
		{given: root + "sslcrl=critical", want: "critical extension"},
		{given: root + "sslcrl=ca", want: "holds no revocation list"},
		{given: root + "sslcrldir=unhashed.d", want: "openssl rehash"},
		{given: root + "sslcrldir=absent", want: "cannot read sslcrldir"},
		{given: root + "PGSSLCRL=absent", want: tls13},
		{given: root + "~/.postgresql/root.crl=empty", want: tls13},
		{given: root + "sslcrl=absent", want: "sslcrl (absent) is neither", libpq: tls13},
		{given: root + "sslcrl=der", want: "was revoked", libpq: tls13},
	})

	var nobody *pgtest.CA
	selfSigned := nobody.Issue(j.t, certificateFor("db.test"))
	j.write("itself", selfSigned.CertPEM)
	j.server.Present(j.t, selfSigned)
	j.compare([]attempt{{given: "sslrootcert=itself sslcrl=foreign", want: tls13}})
}

func testRevocationInAChain(j judge) {
	middle := j.ca.Intermediate(j.t)
	pair := middle.Issue(j.t, certificateFor("db.test"))
	j.server.Present(j.t, pair, middle)
	upper, lower := j.ca.Revoke(j.t, pgtest.List{}), middle.Revoke(j.t, pgtest.List{})
	j.write("middle", middle.CertPEM)
	j.write("both", middle.CertPEM+j.ca.CertPEM)
	j.write("upper", upper)
	j.write("lower", lower)
	j.write("clean", upper+lower)
	j.write("leaf-revoked", upper+middle.Revoke(j.t, pgtest.List{Revoked: []pgtest.KeyPair{pair}}))
	j.write("middle-revoked", lower+j.ca.Revoke(j.t, pgtest.List{Revoked: []pgtest.KeyPair{middle.KeyPair}}))
	for _, root := range []string{"sslrootcert=ca ", "sslrootcert=both "} {
		j.compare([]attempt{
			{given: root + "sslcrl=clean", want: tls13},
			{given: root + "sslcrl=leaf-revoked", want: "was revoked"},
			{given: root + "sslcrl=middle-revoked", want: "was revoked"},
			{given: root + "sslcrl=upper", want: "no revocation list from"},
			{given: root + "sslcrl=lower", want: "no revocation list from"},
		})
	}
	j.compare([]attempt{{given: "sslrootcert=middle sslcrl=middle-revoked", want: "add its issuer"}})
}

// testOtherServers holds a publisher to its own settings, and to none of the runner's.
func testOtherServers(j judge) {
	client := j.ca.Client(j.t, "holder")
	j.write("cert", client.CertPEM)
	j.write("key", client.KeyPEM)
	const runner = `~/.postgresql/postgresql.crt=cert ~/.postgresql/postgresql.key=key PGSSLCERT=cert PGSSLKEY=key
		~/.postgresql/root.crt=stranger ~/.postgresql/root.crl=revoked PGSSLROOTCERT=stranger PGSSLCRL=revoked
		PGSSLMAXPROTOCOLVERSION=TLSv1.2 PGGSSENCMODE=require PGSERVICE=absent `
	for given, want := range map[string]string{
		"sslrootcert=ca":                                tls13,
		"user=holder sslmode=require":                   "client certificate",
		"user=holder sslcert=cert sslkey=key":           tls13,
		"sslmode=verify-ca":                             "has no root certificate",
		"sslrootcert=ca sslcrl=revoked sslmode=require": "was revoked",
		"ssl_max_protocol_version=TLSv1.2":              tls12,
		"gssencmode=require":                            "GSSAPI",
		"host=SOCKET hostaddr='' requirepeer=someone":   "requirepeer",
	} {
		j.t.Run(given, func(t *testing.T) {
			text := j.arrange(t, runner+given)
			expect(t, publisherServer, text, want)
			expect(t, connect.Remote, text, want)
		})
	}
}
