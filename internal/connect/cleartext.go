package connect

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// unverifiedError reports that a password or a token was not sent, because the server is not verified.
type unverifiedError struct{ cause error }

func (e *unverifiedError) Error() string {
	return "the server asks for the password in clear text and is not verified, so it was not sent: " + e.cause.Error()
}

var errNoTLS = errors.New("the connection has no TLS")

// remedy says how to verify the server, and how to connect without verifying it. place names the part of the configuration to edit.
func (e *unverifiedError) remedy(place string) string {
	if errors.Is(e.cause, errNoTLS) {
		return fmt.Sprintf("turn on TLS or scram-sha-256 on the server or, to send the password unencrypted, set sslmode to disable in %s", place)
	}
	return fmt.Sprintf("in %s, give the server's authority in sslrootcert and a host that its certificate names, or choose an sslmode: "+
		"verify-ca checks only the authority, and require sends the password to whoever answers", place)
}

// guardCleartext keeps the password from a server that asks for it in clear text, unless that server is verified.
//
// It verifies the server only when it asks. With require_auth the decision would come before that, and every SCRAM login
// would have to read the system's root certificates. The attempts of one config run one after another, so the latest
// handshake is that of the current attempt.
func guardCleartext(conn *pgconn.Config, params Params) {
	var latestHost atomic.Pointer[string]
	for _, attempt := range attempts(conn) {
		if attempt.TLSConfig == nil {
			continue
		}
		verify := attempt.TLSConfig.VerifyConnection
		attempt.TLSConfig.VerifyConnection = func(state tls.ConnectionState) error {
			latestHost.Store(&attempt.Host)
			return verify(state)
		}
	}

	verifyLink := func(link io.Writer) error {
		if encrypted, ok := link.(*tls.Conn); ok {
			return verifyFully(params, encrypted.ConnectionState().PeerCertificates, *latestHost.Load())
		}
		// A Unix socket needs no TLS: it is on this machine, or on the bastion, whose host key has been checked.
		if plain, ok := link.(net.Conn); ok && plain.RemoteAddr().Network() == "unix" {
			return nil
		}
		return errNoTLS
	}
	conn.BuildFrontend = func(reader io.Reader, link io.Writer) *pgproto3.Frontend {
		writer := &guardedWriter{link: link, verifyLink: verifyLink}
		writer.frontend = pgproto3.NewFrontend(reader, writer)
		return writer.frontend
	}
}

// guardedWriter verifies the server before it writes the answer to a request for a cleartext password.
type guardedWriter struct {
	link       io.Writer
	verifyLink func(io.Writer) error
	frontend   *pgproto3.Frontend
}

func (w *guardedWriter) Write(message []byte) (int, error) {
	if w.frontend.GetAuthType() == pgproto3.AuthTypeCleartextPassword {
		if err := w.verifyLink(w.link); err != nil {
			return 0, &unverifiedError{err}
		}
	}
	return w.link.Write(message)
}

// verifyFully checks the server's certificates as sslmode=verify-full does. Without sslrootcert, it trusts Amazon's roots
// and the system's.
func verifyFully(params Params, sent []*x509.Certificate, host string) error {
	strict := maps.Clone(params)
	strict["sslmode"] = "verify-full"
	usual, err := loadTrust(strict)
	if err != nil {
		return err
	}
	if usual.roots != nil {
		return usual.verify(sent, host)
	}

	amazon := usual
	amazon.roots, err = source{"Amazon's bundle", decodeBlocks(rdsRoots)}.certificates()
	if err != nil {
		return err
	}
	err = amazon.verify(sent, host)
	if _, otherAuthority := errors.AsType[x509.UnknownAuthorityError](err); otherAuthority {
		return usual.verify(sent, host)
	}
	return err
}
