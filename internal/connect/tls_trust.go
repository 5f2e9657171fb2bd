package connect

import (
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"
)

// trust decides whether a server's certificate is accepted. The zero value accepts any.
type trust struct {
	// roots are the certificates of sslrootcert. If there are none and checkName is set, the system's roots are used.
	roots     []*x509.Certificate
	checkName bool
	// revocations is nil unless sslcrl or sslcrldir is set.
	revocations *revocations
}

// loadTrust reads the roots and the revocation lists. As in libpq, a root certificate turns verification on under every sslmode.
func loadTrust(params Params) (trust, error) {
	t := trust{checkName: sslMode(params) == "verify-full"}
	var rootSource source
	var err error
	switch root := params["sslrootcert"]; {
	case root != "" && root != systemRoots:
		rootSource, err = readSource("sslrootcert", root)
		if err != nil {
			return trust{}, err
		}
		t.roots, err = rootSource.certificates()
		if err != nil {
			return trust{}, err
		}
	case sslMode(params) == "verify-ca":
		return trust{}, errors.New("sslmode=verify-ca has no root certificate to check the server against; " +
			"give the server's authority in sslrootcert or, for a public authority, set sslmode=verify-full")
	case !t.checkName:
		return trust{}, nil
	}
	t.revocations, err = loadRevocations(params, rootSource)
	return t, err
}

// verify takes the certificates that the server sent, its own first.
func (t trust) verify(sent []*x509.Certificate, host string) error {
	if t.roots == nil && !t.checkName {
		return nil
	}
	leaf := sent[0]
	options := x509.VerifyOptions{Intermediates: poolOf(slices.Concat(sent[1:], t.roots))}
	if t.roots != nil {
		options.Roots = poolOf(t.roots)
	}
	chains, err := leaf.Verify(options)
	if err != nil {
		return explainChain(err, sent)
	}
	const forTLS = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment | x509.KeyUsageKeyAgreement
	if leaf.KeyUsage != 0 && leaf.KeyUsage&forTLS == 0 {
		return errors.New("the key usage of the server's certificate rules out TLS; have it issued again with digitalSignature")
	}

	// One valid chain is enough. If none is valid, the error of the longest is returned, as the most informative.
	slices.SortStableFunc(chains, func(a, b []*x509.Certificate) int { return len(a) - len(b) })
	for _, chain := range chains {
		err = t.verifyChain(chain, host)
		if err == nil {
			return nil
		}
	}
	return err
}

func (t trust) verifyChain(chain []*x509.Certificate, host string) error {
	if t.revocations != nil {
		if err := t.revocations.check(chain); err != nil {
			return err
		}
	}
	if t.checkName {
		return verifyName(chain, host)
	}
	return nil
}

// explainChain rewords an error of crypto/x509 so that it names the cause: an expired certificate, a weak signature, or
// else the issuer.
func explainChain(err error, sent []*x509.Certificate) error {
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return fmt.Errorf("the certificate of %q has expired or is not yet valid: it runs from %s to %s; renew it, or correct this machine's clock",
			invalid.Cert.Subject, formatTime(invalid.Cert.NotBefore), formatTime(invalid.Cert.NotAfter))
	}
	weak := []x509.SignatureAlgorithm{x509.MD5WithRSA, x509.SHA1WithRSA, x509.DSAWithSHA1, x509.ECDSAWithSHA1}
	for _, certificate := range sent {
		if slices.Contains(weak, certificate.SignatureAlgorithm) && !isSelfIssued(certificate) {
			return fmt.Errorf("the certificate of %q is signed with %s, which can be forged; have it issued again with SHA-256",
				certificate.Subject, certificate.SignatureAlgorithm)
		}
	}
	return fmt.Errorf("%w (the server's certificate was issued by %q)", err, sent[0].Issuer)
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

func isSelfIssued(certificate *x509.Certificate) bool {
	return slices.Equal(certificate.RawSubject, certificate.RawIssuer)
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
