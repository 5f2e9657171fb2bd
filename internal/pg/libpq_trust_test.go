package pg_test

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func certificateFor(commonName string, alternatives ...string) *x509.Certificate {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: commonName}}
	for _, name := range alternatives {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return template
}

func testRoots(j judge) {
	j.write("windows", savedOnWindows(j.ca.CertPEM))
	j.write("utf16", inUTF16(j.ca.CertPEM))
	j.write("cut", j.ca.CertPEM[:200])
	j.openssl("x509 -in ca -outform DER -out der")
	j.compare([]attempt{
		{given: "sslmode=require", want: tls13},
		{given: "sslmode=verify-ca", want: "verify-ca has no root certificate"},
		{given: "PGSSLMODE=verify-ca", want: "verify-ca has no root certificate"},
		{given: "sslmode=verify-ca host=SOCKET hostaddr=''", want: plaintext},
		{given: "sslmode=verify-ca ~/.postgresql/root.crt=ca", want: tls13},
		{given: "sslmode=verify-full", want: "unknown authority"},
		{given: "~/.postgresql/root.crt=stranger", want: "unknown authority"},
		{given: "~/.postgresql/root.crt=stranger sslrootcert=''", want: "unknown authority"},
		{given: "~/.postgresql/root.crt=stranger PGSSLROOTCERT=ca", want: tls13},
		{given: "PGSSLROOTCERT=ca sslrootcert=stranger", want: "unknown authority"},
		{given: "sslmode=prefer sslrootcert=ca", want: tls13},
		{given: "sslmode=prefer sslrootcert=stranger", want: plaintext},
		{given: "sslmode=prefer sslrootcert=stranger user=sealed", want: "unknown authority"},
		{given: "sslmode=allow sslrootcert=ca user=sealed", want: tls13},
		{given: "sslmode=allow sslrootcert=stranger user=sealed", want: "unknown authority"},
		{given: "sslmode=disable sslrootcert=absent", want: plaintext},
		{given: "sslmode=disable sslrootcert=system", want: "unknown authority"},
		{given: "sslmode=require PGSSLROOTCERT=system", want: "unknown authority"},
		{given: "sslrootcert=windows", want: tls13},
		{given: "sslrootcert=cut", want: "cut short"},
		{given: "sslrootcert=utf16", want: tls13, libpq: refused},
		{given: "sslrootcert=der", want: tls13, libpq: refused},
		{given: "sslrootcert=absent", want: "sslrootcert (absent) is neither", libpq: tls13},
	})

	middle := j.ca.Intermediate(j.t)
	j.write("middle", middle.CertPEM)
	j.write("both", middle.CertPEM+j.ca.CertPEM)
	j.server.Present(j.t, middle.Issue(j.t, certificateFor("db.test")))
	j.compare([]attempt{
		{given: "sslrootcert=ca", want: "unknown authority"},
		{given: "sslrootcert=both", want: tls13},
		{given: "sslrootcert=middle", want: tls13, libpq: refused},
	})

	for want, template := range map[string]*x509.Certificate{
		"has expired":            {NotBefore: time.Now().Add(-2 * time.Hour), NotAfter: time.Now().Add(-time.Hour)},
		"rules out TLS":          {KeyUsage: x509.KeyUsageCRLSign},
		"incompatible key usage": {ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}},
	} {
		template.Subject.CommonName = "db.test"
		j.server.Present(j.t, j.ca.Issue(j.t, template))
		j.compare([]attempt{{given: "sslrootcert=ca", want: want}})
	}
}

func testNames(j judge) {
	const full = "sslmode=verify-full sslrootcert=ca "
	twoNames := certificateFor("")
	for _, name := range []string{"first.test", "last.test"} {
		twoNames.Subject.ExtraNames = append(twoNames.Subject.ExtraNames, pkix.AttributeTypeAndValue{Type: []int{2, 5, 4, 3}, Value: name})
	}
	for _, c := range []struct {
		certificate        *x509.Certificate
		accepted, rejected []string
	}{
		{certificateFor("db.test"), []string{"db.test", "DB.Test"}, []string{"a.db.test", "127.0.0.1"}},
		{certificateFor("*.db.test"), []string{"a.db.test"}, []string{"db.test", "a.b.db.test"}},
		{certificateFor("d*.test"), nil, []string{"db.test"}},
		{certificateFor("127.0.0.1"), []string{"127.0.0.1"}, []string{"db.test"}},
		{certificateFor("db.test", "other.test"), []string{"other.test"}, []string{"db.test"}},
		{certificateFor("db.test", "127.0.0.1"), []string{"db.test", "127.0.0.1"}, nil},
		{certificateFor("127.0.0.1", "db.test"), []string{"127.0.0.1"}, nil},
		{certificateFor("127.0.0.1", "127.0.0.2"), nil, []string{"127.0.0.1"}},
		{certificateFor("db.test", "*.db.test"), []string{"a.db.test"}, []string{"db.test"}},
		{&x509.Certificate{Subject: pkix.Name{CommonName: "x"}, DNSNames: []string{"127.0.0.1"}}, []string{"127.0.0.1"}, nil},
		{twoNames, []string{"first.test"}, []string{"last.test"}},
	} {
		j.server.Present(j.t, j.ca.Issue(j.t, c.certificate))
		for _, host := range c.accepted {
			j.compare([]attempt{{given: full + "host=" + host, want: tls13}})
		}
		for _, host := range c.rejected {
			j.compare([]attempt{{given: full + "host=" + host, want: "not for " + host}})
		}
	}

	j.server.Present(j.t, j.ca.Issue(j.t, certificateFor("db.test")))
	j.compare([]attempt{
		{given: full + "PGHOST=db.test", want: tls13},
		{given: full + "PGHOST=other.test PGSSLSNI=0", want: "not for other.test"},
		{given: full + "host=other.test,db.test hostaddr=127.0.0.1,127.0.0.1", want: tls13, libpq: refused},
	})

	confined := j.ca.Intermediate(j.t, "ours.test")
	for host, want := range map[string]string{"db.ours.test": tls13, "db.theirs.test": "name constraints"} {
		j.server.Present(j.t, confined.Issue(j.t, certificateFor(host)), confined)
		j.compare([]attempt{{given: full + "host=" + host, want: want}})
	}
}

func testOldCertificates(j judge) {
	const full = "sslmode=verify-full host=db.test "
	pair := j.ca.Issue(j.t, certificateFor("db.test"))
	j.write("old-ca", j.ca.Version1(j.t, j.ca.KeyPair).CertPEM)
	j.server.Present(j.t, j.ca.Version1(j.t, pair))
	j.compare([]attempt{{given: full + "sslrootcert=ca", want: tls13}, {given: full + "sslrootcert=old-ca", want: tls13}})

	// PostgreSQL's manual makes this one, and has the client trust it.
	var nobody *pgtest.CA
	selfSigned := nobody.Issue(j.t, certificateFor("db.test"))
	j.write("itself", selfSigned.CertPEM)
	j.server.Present(j.t, selfSigned)
	j.compare([]attempt{{given: full + "sslrootcert=itself", want: tls13}})

	j.server.Present(j.t, j.ca.NegativeSerial(j.t, pair))
	j.compare([]attempt{{given: full + "sslrootcert=ca", want: "negative serial number", libpq: tls13}})

	// The server's OpenSSL will not load a certificate that is signed with SHA-1.
	weak := certificateFor("db.test")
	weak.SignatureAlgorithm = x509.ECDSAWithSHA1
	port, _ := j.handshakeOnly(j.ca.Issue(j.t, weak))
	j.compare([]attempt{{given: full + "sslrootcert=ca " + port, want: "signed with ECDSA-SHA1"}})
}
