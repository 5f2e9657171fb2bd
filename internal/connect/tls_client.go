package connect

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
)

// loadClient gives the certificate to show the server, if there is one.
func loadClient(params Params, authorities []*x509.Certificate) ([]tls.Certificate, error) {
	if params["sslcertmode"] == "disable" || params["sslcert"] == "" && params["sslkey"] == "" {
		return nil, nil
	}
	if params["sslcert"] == "" || params["sslkey"] == "" {
		return nil, errors.New("sslcert and sslkey go together; give both, or neither")
	}
	certSource, err := readSource("sslcert", params["sslcert"])
	if err != nil {
		return nil, err
	}
	chain, err := certSource.certificates()
	if err != nil {
		return nil, err
	}
	keySource, err := readSource("sslkey", params["sslkey"])
	if err != nil {
		return nil, err
	}
	key, err := keySource.privateKey(params["sslpassword"])
	if err != nil {
		return nil, err
	}
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	if !ok || !public.Equal(chain[0].PublicKey) {
		return nil, fmt.Errorf("sslkey is not the key of the first certificate in %s; give a pair that belongs together", certSource.name)
	}

	client := tls.Certificate{PrivateKey: key, Leaf: chain[0]}
	for _, certificate := range withIssuers(chain, authorities) {
		client.Certificate = append(client.Certificate, certificate.Raw)
	}
	return []tls.Certificate{client}, nil
}

// withIssuers adds the intermediate authorities that sslrootcert holds, as OpenSSL does.
func withIssuers(chain, authorities []*x509.Certificate) []*x509.Certificate {
	for {
		last := chain[len(chain)-1]
		i := slices.IndexFunc(authorities, func(issuer *x509.Certificate) bool {
			return slices.Equal(issuer.RawSubject, last.RawIssuer) && !isSelfIssued(issuer) &&
				!slices.ContainsFunc(chain, issuer.Equal) && last.CheckSignatureFrom(issuer) == nil
		})
		if i < 0 {
			return chain
		}
		chain = append(chain, authorities[i])
	}
}

var (
	errNoPassphrase    = errors.New("sslkey is encrypted; give its passphrase in sslpassword")
	errWrongPassphrase = errors.New("sslpassword does not decrypt sslkey; give the key's own passphrase, with no line end after it")
)

func (s source) privateKey(passphrase string) (crypto.Signer, error) {
	for _, block := range s.blocks {
		switch {
		case block.Headers["DEK-Info"] != "":
			return decryptLegacyKey(block, passphrase)
		case isEncryptedPKCS8(block.Bytes):
			return decryptPKCS8(block.Bytes, passphrase)
		}
		if key := parseKey(block.Bytes); key != nil {
			return key, nil
		}
	}
	return nil, s.lacks("RSA, ECDSA or Ed25519 key that TLS can use")
}

func parseKey(der []byte) crypto.Signer {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key
	}
	key, _ := x509.ParsePKCS8PrivateKey(der) // A failure leaves no signer.
	signer, _ := key.(crypto.Signer)
	return signer
}

func isEncryptedPKCS8(der []byte) bool {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Data      []byte
	}
	_, err := asn1.Unmarshal(der, &info)
	return err == nil
}

func decryptPKCS8(der []byte, passphrase string) (crypto.Signer, error) {
	if passphrase == "" {
		return nil, errNoPassphrase
	}
	key, _, err := pkcs8.ParsePrivateKey(der, []byte(passphrase))
	if err != nil && !strings.Contains(err.Error(), "incorrect password") {
		return nil, unsupportedCipher(err)
	}
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, errWrongPassphrase
	}
	return signer, nil
}

func decryptLegacyKey(block *pem.Block, passphrase string) (crypto.Signer, error) {
	if passphrase == "" {
		return nil, errNoPassphrase
	}
	der, err := x509.DecryptPEMBlock(block, []byte(passphrase)) //nolint:staticcheck // The format is weak, but libpq reads it.
	if err != nil && !errors.Is(err, x509.IncorrectPasswordError) {
		return nil, unsupportedCipher(err)
	}
	// The format detects most wrong passphrases. The others decrypt to bytes that are no key.
	key := parseKey(der)
	if key == nil {
		return nil, errWrongPassphrase
	}
	return key, nil
}

func unsupportedCipher(cause error) error {
	return fmt.Errorf("sslkey is encrypted in a way that the provider cannot read (%w); "+
		"convert it with openssl pkcs8 -topk8 -v2 aes-256-cbc -v2prf hmacWithSHA256", cause)
}
