package pgtest

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"time"
)

// List describes a certificate revocation list. The zero value is current and empty.
type List struct {
	Revoked []KeyPair
	// Age moves the list's day of validity into the past, or into the future if it is negative.
	Age        time.Duration
	Extensions []pkix.Extension
	// Forger signs in place of the authority.
	Forger *CA
	// Version1 is what openssl ca writes when it has no crlnumber.
	Version1 bool
}

// Revoke gives the authority's list as PEM.
func (ca *CA) Revoke(t TB, list List) string {
	t.Helper()
	start := time.Now().Add(-time.Hour - list.Age)
	template := &x509.RevocationList{Number: big.NewInt(1), ThisUpdate: start, NextUpdate: start.Add(24 * time.Hour), ExtraExtensions: list.Extensions}
	for _, pair := range list.Revoked {
		entry := x509.RevocationListEntry{SerialNumber: pair.cert.SerialNumber, RevocationTime: start}
		template.RevokedCertificateEntries = append(template.RevokedCertificateEntries, entry)
	}
	signer := ca
	if list.Forger != nil {
		signer = list.Forger
	}
	der, err := x509.CreateRevocationList(rand.Reader, template, ca.cert, signer.key)
	must(t, err)
	if list.Version1 {
		der = signer.resign(t, der, withoutVersion)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "X509 CRL", Bytes: der}))
}
