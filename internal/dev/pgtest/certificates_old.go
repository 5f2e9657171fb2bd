package pgtest

import (
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/sha256"
	"encoding/asn1"
	"encoding/pem"
)

// Version1 issues the pair's certificate again as OpenSSL did before 3.2, without extensions.
func (ca *CA) Version1(t TB, pair KeyPair) KeyPair {
	t.Helper()
	return ca.reissue(t, pair, withoutVersion)
}

// NegativeSerial issues the pair's certificate again, with a serial number that X.509 forbids and OpenSSL takes.
func (ca *CA) NegativeSerial(t TB, pair KeyPair) KeyPair {
	t.Helper()
	return ca.reissue(t, pair, func(fields []asn1.RawValue) []asn1.RawValue {
		fields[1] = asn1.RawValue{Tag: asn1.TagInteger, Bytes: []byte{0x80, 1}}
		return fields
	})
}

// withoutVersion drops the first and the last field of a certificate or a list: its version and its extensions.
func withoutVersion(fields []asn1.RawValue) []asn1.RawValue { return fields[1 : len(fields)-1] }

func (ca *CA) reissue(t TB, pair KeyPair, edit func([]asn1.RawValue) []asn1.RawValue) KeyPair {
	t.Helper()
	pair.CertPEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.resign(t, pair.cert.Raw, edit)}))
	return pair
}

// resign edits the fields of a certificate or a list in ways that crypto/x509 will not write.
func (ca *CA) resign(t TB, der []byte, edit func([]asn1.RawValue) []asn1.RawValue) []byte {
	t.Helper()
	var signed struct {
		Fields    []asn1.RawValue
		Algorithm asn1.RawValue
		Signature asn1.BitString
	}
	_, err := asn1.Unmarshal(der, &signed)
	must(t, err)
	signed.Fields = edit(signed.Fields)
	content, err := asn1.Marshal(signed.Fields)
	must(t, err)
	digest := sha256.Sum256(content)
	signature, err := ecdsa.SignASN1(rand.Reader, ca.key, digest[:])
	must(t, err)
	signed.Signature = asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)}
	der, err = asn1.Marshal(signed)
	must(t, err)
	return der
}
