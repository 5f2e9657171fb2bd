package connect

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// inlineTLS holds the certificates that were given as PEM text, where pgx takes only paths.
type inlineTLS struct {
	roots  *x509.CertPool
	client []tls.Certificate
}

func isPEM(value string) bool { return strings.Contains(value, "-----BEGIN") }

// takeInlineTLS moves PEM text out of params.
func takeInlineTLS(params Params) (inlineTLS, error) {
	var inline inlineTLS
	if isPEM(params["sslrootcert"]) {
		inline.roots = x509.NewCertPool()
		if !inline.roots.AppendCertsFromPEM([]byte(params["sslrootcert"])) {
			return inline, errors.New("sslrootcert holds no certificate; give the CA's whole PEM text, line ends included, or its path")
		}
		params["sslrootcert"] = ""
		// As in libpq, giving a root certificate makes require check it.
		if params["sslmode"] == "require" {
			params["sslmode"] = "verify-ca"
		}
	}
	if !isPEM(params["sslcert"]) && !isPEM(params["sslkey"]) {
		return inline, nil
	}

	var pair [2][]byte
	for i, keyword := range []string{"sslcert", "sslkey"} {
		pair[i] = []byte(params[keyword])
		if !isPEM(params[keyword]) {
			var err error
			pair[i], err = os.ReadFile(params[keyword])
			if err != nil {
				return inline, fmt.Errorf("%s is neither PEM text nor a readable file; sslcert and sslkey go together", keyword)
			}
		}
	}
	certificate, err := tls.X509KeyPair(pair[0], pair[1])
	if err != nil {
		return inline, fmt.Errorf("sslcert and sslkey are not a certificate and its unencrypted key: %w", err)
	}
	inline.client = []tls.Certificate{certificate}
	params["sslcert"], params["sslkey"] = "", ""
	return inline, nil
}

func (i inlineTLS) apply(config *pgconn.Config) {
	configs := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		configs = append(configs, fallback.TLSConfig)
	}
	for _, c := range configs {
		if c != nil && i.roots != nil {
			c.RootCAs = i.roots
		}
		if c != nil && i.client != nil {
			c.Certificates = i.client
		}
	}
}

// withoutKey hides sslkey, since a key in any form but PEM is taken for a path and echoed as one.
func withoutKey(err error, params Params) string {
	if key := params["sslkey"]; key != "" {
		if pathErr, ok := errors.AsType[*os.PathError](err); ok && strings.Contains(err.Error(), "sslkey") {
			return "sslkey is neither PEM text nor a readable file: " + pathErr.Err.Error()
		}
		return strings.ReplaceAll(err.Error(), key, "(sslkey)")
	}
	return err.Error()
}
