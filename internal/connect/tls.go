package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// systemRoots is the value of sslrootcert that stands for the authorities that the system trusts.
const systemRoots = "system"

// sslMode returns the effective sslmode. sslrootcert=system implies verify-full, since anyone can get a certificate from a
// public authority.
func sslMode(params Params) string {
	if params["sslrootcert"] == systemRoots {
		return "verify-full"
	}
	return cmp.Or(params["sslmode"], "prefer")
}

// configureTLS makes each connection attempt with TLS verify the server as libpq does. Like libpq, it reads no file if no
// attempt uses TLS.
func configureTLS(conn *pgconn.Config, params Params) error {
	conn.AfterNetConnect = handshake
	encrypted := slices.DeleteFunc(attempts(conn), func(a *pgconn.FallbackConfig) bool { return a.TLSConfig == nil })
	if len(encrypted) == 0 {
		return nil
	}
	oldest, newest, err := tlsVersions(params)
	if err != nil {
		return err
	}
	trust, err := loadTrust(params)
	if err != nil {
		return err
	}
	client, err := loadClient(params, trust.roots)
	if err != nil {
		return err
	}

	for _, attempt := range encrypted {
		config := attempt.TLSConfig
		config.MinVersion, config.MaxVersion = oldest, newest
		config.Certificates = client
		if cmp.Or(params["sslsni"], "1") != "1" {
			config.ServerName = ""
		}
		// crypto/tls checks neither revocation lists nor Common Names, so trust.verify replaces its verification.
		config.InsecureSkipVerify, config.VerifyPeerCertificate = true, nil
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if conn.SSLNegotiation == "direct" && state.NegotiatedProtocol == "" {
				return errors.New("the server took direct TLS without saying that it is PostgreSQL (ALPN); set sslnegotiation=postgres")
			}
			return trust.verify(state.PeerCertificates, attempt.Host)
		}
	}
	return nil
}

var tlsVersionsByName = map[string]uint16{
	"tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13,
}

func tlsVersions(params Params) (oldest, newest uint16, err error) {
	const choice = "use TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3"
	oldest = tlsVersionsByName[strings.ToLower(cmp.Or(params["ssl_min_protocol_version"], "TLSv1.2"))]
	newest = tlsVersionsByName[strings.ToLower(cmp.Or(params["ssl_max_protocol_version"], "TLSv1.3"))]
	switch {
	case oldest == 0:
		return 0, 0, errors.New("ssl_min_protocol_version is invalid; " + choice)
	case newest == 0:
		return 0, 0, errors.New("ssl_max_protocol_version is invalid; " + choice)
	case newest < oldest:
		return 0, 0, fmt.Errorf("ssl_max_protocol_version is below ssl_min_protocol_version, which is %s; change one of them", tls.VersionName(oldest))
	}
	return oldest, newest, nil
}

// handshake runs the TLS handshake, and adds a remedy to the errors that come before trust.verify. crypto/tls has no types
// for those.
func handshake(ctx context.Context, _ *pgconn.Config, link net.Conn) (net.Conn, error) {
	encrypted, ok := link.(*tls.Conn)
	if !ok {
		return link, nil
	}
	err := encrypted.HandshakeContext(ctx)
	switch {
	case err == nil:
		return link, nil
	case strings.Contains(err.Error(), "protocol version"):
		return link, fmt.Errorf("%w; the server has no version of TLS from ssl_min_protocol_version to ssl_max_protocol_version, so widen that range", err)
	case strings.Contains(err.Error(), "failed to parse certificate"):
		return link, fmt.Errorf("%w; the server's certificate breaks a rule of X.509 that OpenSSL overlooks, so have it issued again", err)
	}
	return link, fmt.Errorf("TLS handshake: %w", err)
}
