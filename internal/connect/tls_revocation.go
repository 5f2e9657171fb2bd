package connect

import (
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/ir"
)

// revocations holds the certificate revocation lists that a server's chain is checked against.
type revocations struct {
	lists []revocationList
	// complete demands a current list from every authority of the chain, as libpq does when it has a root certificate.
	complete bool
}

// hashedList is how openssl rehash names a list. OpenSSL reads no other file of sslcrldir.
var hashedList = ir.LazyRegexp(`^[0-9a-f]{8}\.r[0-9]+$`)

// loadRevocations returns nil unless sslcrl or sslcrldir is set. If one is, any lists in sslrootcert count too.
func loadRevocations(params Params, roots source) (*revocations, error) {
	if params["sslcrl"] == "" && params["sslcrldir"] == "" {
		return nil, nil
	}
	r := &revocations{complete: roots.blocks != nil}
	r.lists, _ = roots.revocationLists() // Most often there is none.
	if params["sslcrl"] != "" {
		if err := r.add("sslcrl", params["sslcrl"]); err != nil {
			return nil, err
		}
	}
	for _, dir := range filepath.SplitList(params["sslcrldir"]) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, fmt.Errorf("cannot read sslcrldir: %w; correct it, or PGSSLCRLDIR", err)
		}
		for _, entry := range entries {
			if !hashedList().MatchString(entry.Name()) {
				continue
			}
			if err := r.add("sslcrldir", filepath.Join(dir, entry.Name())); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func (r *revocations) add(keyword, value string) error {
	s, err := readSource(keyword, value)
	if err != nil {
		return err
	}
	lists, err := s.revocationLists()
	r.lists = append(r.lists, lists...)
	return err
}

// check takes a verified chain, from the server's certificate to the root.
func (r *revocations) check(chain []*x509.Certificate) error {
	for i, certificate := range chain {
		issuer := chain[min(i+1, len(chain)-1)]
		isRoot := issuer == certificate
		if isRoot && !isSelfIssued(certificate) && r.complete {
			return fmt.Errorf("cannot tell whether the certificate of %q is revoked; add its issuer %q to sslrootcert", certificate.Subject, certificate.Issuer)
		}
		lists, err := r.currentLists(certificate, issuer)
		// The root certificate itself need not be covered by a list.
		if err != nil && r.complete && !isRoot {
			return fmt.Errorf("cannot tell whether the certificate of %q is revoked: %w", certificate.Subject, err)
		}
		for _, list := range lists {
			if since, revoked := list.revokes(certificate); revoked {
				return fmt.Errorf("the certificate of %q was revoked on %s, according to %s; the server needs a new one",
					certificate.Subject, formatTime(since), list.origin)
			}
		}
	}
	return nil
}

// currentLists returns the valid lists that cover a certificate, or an error that says why there is none.
func (r *revocations) currentLists(certificate, issuer *x509.Certificate) ([]revocationList, error) {
	reason := fmt.Errorf("there is no revocation list from %q; add it to sslcrl (by default ~/.postgresql/root.crl), "+
		"or to sslcrldir and run openssl rehash there", issuer.Subject)
	lists := slices.DeleteFunc(slices.Clone(r.lists), func(list revocationList) bool {
		if !list.isFrom(issuer) {
			return true
		}
		if err := list.usable(certificate, issuer, time.Now()); err != nil {
			reason = fmt.Errorf("the revocation list from %q in %s %w; get a current, full one from that authority", issuer.Subject, list.origin, err)
			return true
		}
		return false
	})
	if len(lists) == 0 {
		return nil, reason
	}
	return lists, nil
}
