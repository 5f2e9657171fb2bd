package connect

import (
	"crypto/x509"
	"encoding/asn1"
	"fmt"
	"net"
	"slices"
	"strings"
)

var oidCommonName = asn1.ObjectIdentifier{2, 5, 4, 3}

// verifyName checks the certificate against host as libpq does. The Common Name counts unless the certificate has a
// subject alternative name of the same kind as host: an IP address or a DNS name.
func verifyName(chain []*x509.Certificate, host string) error {
	leaf := chain[0]
	if leaf.VerifyHostname(host) == nil {
		return nil
	}
	names := slices.Clone(leaf.DNSNames)
	alternatives := len(leaf.DNSNames)
	if net.ParseIP(host) != nil {
		alternatives = len(leaf.IPAddresses)
	}
	if name := firstCommonName(leaf); name != "" && alternatives == 0 {
		if matchesHost(name, host) && !mayIssueFor(chain[1:], host) {
			return fmt.Errorf("the name constraints of its authority rule out the server's certificate for %s; have it issued by another", host)
		}
		names = append(names, name)
	}
	if slices.ContainsFunc(names, func(name string) bool { return matchesHost(name, host) }) {
		return nil
	}
	for _, address := range leaf.IPAddresses {
		names = append(names, address.String())
	}
	return fmt.Errorf("the server's certificate is for %q, not for %s; set host to a name that it has (hostaddr may then give the address), "+
		"or set sslmode=verify-ca with a private authority in sslrootcert", names, host)
}

// firstCommonName returns the Common Name that libpq reads. Of several, crypto/x509 keeps the last.
func firstCommonName(certificate *x509.Certificate) string {
	for _, attribute := range certificate.Subject.Names {
		if name, ok := attribute.Value.(string); ok && attribute.Type.Equal(oidCommonName) {
			return name
		}
	}
	return ""
}

// matchesHost lets a leading * stand for one whole label.
func matchesHost(name, host string) bool {
	name, host = lowerASCII(name), lowerASCII(host)
	if domain, wild := strings.CutPrefix(name, "*."); wild && domain != "" {
		label, rest, _ := strings.Cut(host, ".")
		return label != "" && rest == domain
	}
	return name == host
}

// mayIssueFor reports whether the authorities' name constraints allow host. crypto/x509 does not apply them to a Common Name.
func mayIssueFor(authorities []*x509.Certificate, host string) bool {
	address := net.ParseIP(host)
	inRange := func(network *net.IPNet) bool { return network.Contains(address) }
	inDomain := func(domain string) bool {
		host, domain := lowerASCII(host), lowerASCII(domain)
		return domain == "" || host == domain || strings.HasSuffix(host, "."+strings.TrimPrefix(domain, "."))
	}
	for _, authority := range authorities {
		if !within(authority.PermittedDNSDomains, authority.ExcludedDNSDomains, inDomain) ||
			address != nil && !within(authority.PermittedIPRanges, authority.ExcludedIPRanges, inRange) {
			return false
		}
	}
	return true
}

func within[T any](permitted, excluded []T, covers func(T) bool) bool {
	return (len(permitted) == 0 || slices.ContainsFunc(permitted, covers)) && !slices.ContainsFunc(excluded, covers)
}

// lowerASCII leaves other letters alone, since Unicode folds some of them onto ASCII ones.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, text)
}
