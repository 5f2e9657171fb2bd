package pgtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// KeyPair is a certificate and its private key.
type KeyPair struct {
	CertPEM string
	KeyPEM  string

	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// CA is a throw-away certificate authority. Its CertPEM is a client's sslrootcert.
type CA struct{ KeyPair }

// NewCA makes an authority that nothing else trusts.
func NewCA(t TB) *CA {
	t.Helper()
	pair, err := issue(nil, authority())
	must(t, err)
	return &CA{pair}
}

// Intermediate makes an authority below this one. If domains are given, it may issue only for those.
func (ca *CA) Intermediate(t TB, domains ...string) *CA {
	t.Helper()
	template := authority()
	template.PermittedDNSDomains = domains
	return &CA{ca.Issue(t, template)}
}

func authority() *x509.Certificate {
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: UniqueName("pgtest_ca")},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}
}

// Issue signs any certificate, for a new key. A nil authority leaves that key to sign.
func (ca *CA) Issue(t TB, template *x509.Certificate) KeyPair {
	t.Helper()
	pair, err := issue(ca, template)
	must(t, err)
	return pair
}

// Client issues the certificate with which a role passes the cert method of pg_hba.conf.
func (ca *CA) Client(t TB, role string) KeyPair {
	t.Helper()
	pair, err := issue(ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: role},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	must(t, err)
	return pair
}

func (ca *CA) issueServer() (KeyPair, error) {
	return issue(ca, &x509.Certificate{
		Subject:     pkix.Name{CommonName: loopback},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
}

// issue signs a new key's certificate with the authority, or with that key itself if there is none.
func issue(ca *CA, template *x509.Certificate) (KeyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return KeyPair{}, err
	}
	if template.NotAfter.IsZero() {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	}
	parent, signer := template, key
	if ca != nil {
		parent, signer = ca.cert, ca.key
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	if err != nil {
		return KeyPair{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return KeyPair{}, err
	}
	cert, err := x509.ParseCertificate(certDER)
	return KeyPair{
		CertPEM: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER})),
		KeyPEM:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
		cert:    cert,
		key:     key,
	}, err
}
