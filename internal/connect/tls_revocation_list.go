package connect

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// revocationList uses the deprecated API of crypto/x509. The newer one refuses lists of version 1, which openssl ca writes
// unless it is given a crlnumber.
type revocationList struct {
	signed *pkix.CertificateList
	origin string
}

func (s source) revocationLists() ([]revocationList, error) {
	var lists []revocationList
	for _, block := range s.blocks {
		if block.Type != "X509 CRL" && block.Type != derBlock {
			continue
		}
		signed, err := x509.ParseDERCRL(block.Bytes) //nolint:staticcheck // See revocationList.
		if err == nil {
			lists = append(lists, revocationList{signed, s.name})
		} else if block.Type != derBlock {
			return nil, fmt.Errorf("%s holds a damaged revocation list; get it again from its authority", s.name)
		}
	}
	if len(lists) == 0 {
		return nil, s.lacks("revocation list")
	}
	return lists, nil
}

func (l revocationList) isFrom(issuer *x509.Certificate) bool {
	var subject pkix.RDNSequence
	_, err := asn1.Unmarshal(issuer.RawSubject, &subject)
	return err == nil && strings.EqualFold(subject.String(), l.signed.TBSCertList.Issuer.String())
}

// usable returns an error if the list is invalid or does not cover the certificate. Its text is a predicate, such as
// "expired on ...".
func (l revocationList) usable(certificate, issuer *x509.Certificate, now time.Time) error {
	content := l.signed.TBSCertList
	switch {
	case issuer.CheckCRLSignature(l.signed) != nil: //nolint:staticcheck // See revocationList.
		return errors.New("does not bear that authority's signature")
	case issuer.KeyUsage != 0 && issuer.KeyUsage&x509.KeyUsageCRLSign == 0:
		return errors.New("is signed by a key whose usage lacks cRLSign")
	case now.Before(content.ThisUpdate):
		return fmt.Errorf("is not valid until %s", formatTime(content.ThisUpdate))
	case !content.NextUpdate.IsZero() && now.After(content.NextUpdate):
		return fmt.Errorf("expired on %s", formatTime(content.NextUpdate))
	}
	for _, extension := range content.Extensions {
		switch {
		case extension.Id.Equal(oidIssuingDistributionPoint):
			if !inScope(certificate, extension.Value) {
				return errors.New("covers only other certificates, or only some reasons")
			}
		case extension.Id.Equal(oidDeltaIndicator):
			return errors.New("holds only the changes since another list")
		case extension.Critical && !extension.Id.Equal(oidAuthorityKeyID):
			return fmt.Errorf("has the unknown critical extension %s", extension.Id)
		}
	}
	return nil
}

var (
	oidDeltaIndicator           = asn1.ObjectIdentifier{2, 5, 29, 27}
	oidIssuingDistributionPoint = asn1.ObjectIdentifier{2, 5, 29, 28}
	oidAuthorityKeyID           = asn1.ObjectIdentifier{2, 5, 29, 35}
)

// inScope reports whether a list with this issuing distribution point (RFC 5280, 5.2.5) fully covers the certificate.
func inScope(certificate *x509.Certificate, extension []byte) bool {
	var scope struct {
		Point struct {
			Names []asn1.RawValue `asn1:"optional,tag:0"`
		} `asn1:"optional,tag:0"`
		OnlyUsers       bool           `asn1:"optional,tag:1"`
		OnlyAuthorities bool           `asn1:"optional,tag:2"`
		OnlyReasons     asn1.BitString `asn1:"optional,tag:3"`
		Indirect        bool           `asn1:"optional,tag:4"`
		OnlyAttributes  bool           `asn1:"optional,tag:5"`
	}
	if _, err := asn1.Unmarshal(extension, &scope); err != nil {
		return false
	}
	if scope.OnlyReasons.BitLength > 0 || scope.Indirect || scope.OnlyAttributes ||
		scope.OnlyUsers && certificate.IsCA || scope.OnlyAuthorities && !certificate.IsCA {
		return false
	}
	return len(scope.Point.Names) == 0 || slices.ContainsFunc(scope.Point.Names, func(name asn1.RawValue) bool {
		return slices.Contains(certificate.CRLDistributionPoints, string(name.Bytes))
	})
}

func (l revocationList) revokes(certificate *x509.Certificate) (since time.Time, revoked bool) {
	for _, entry := range l.signed.TBSCertList.RevokedCertificates {
		if entry.SerialNumber.Cmp(certificate.SerialNumber) == 0 {
			return entry.RevocationTime, true
		}
	}
	return time.Time{}, false
}
