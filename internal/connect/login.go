package connect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// Login supplies the password of each new connection. A cloud's SDK looks for credentials only when the first password is needed.
type Login interface {
	// Argument names the provider argument that turns this login on.
	Argument() string
	password(ctx context.Context, conn *pgconn.Config) (string, error)
	// ifRefused is the remedy for a password that the server does not take.
	ifRefused() string
}

func givesToken(login Login) bool {
	_, isCommand := login.(PasswordCommand)
	return login != nil && !isCommand
}

// protectToken makes sure that a cloud's token is sent only over TLS. It raises an sslmode of allow or prefer to require.
func protectToken(login Login, params Params, hosts []string) error {
	if !givesToken(login) {
		return nil
	}
	if _, isRDS := login.(*RDSLogin); isRDS && len(hosts) > 1 {
		return errors.New("an RDS token is signed for one server, and host lists several; name one, such as the cluster's endpoint")
	}
	if params["sslmode"] == "disable" || slices.ContainsFunc(hosts, isSocket) {
		return fmt.Errorf(`%s sends its token only over TLS, which neither sslmode = "disable" nor a socket has; `+
			`set host to the server's name, and sslmode to "verify-full" or "require"`, login.Argument())
	}
	if params["sslmode"] == "allow" || params["sslmode"] == "prefer" {
		params["sslmode"] = "require"
	}
	return nil
}

// logIn gives the connection its password, within connect_timeout.
func (s *Server) logIn(ctx context.Context, conn *pgconn.Config) (err error) {
	if s.login == nil {
		return nil
	}
	if conn.ConnectTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, conn.ConnectTimeout)
		defer cancel()
	}
	conn.Password, err = s.login.password(ctx, conn)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &AdvisedError{fmt.Errorf("%s gave no password in time: %w", s.login.Argument(), err), "if it is only slow, raise connect_timeout"}
	}
	return err
}

// Explain adds a remedy to a connection error, if the password was not sent to an unverified server, or if a Login
// supplied it and the server refused.
func (s *Server) Explain(err error) error {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	unverified, notSent := errors.AsType[*unverifiedError](err)
	switch {
	case notSent:
		return advise(err, "%s", unverified.remedy(s.origin.name))
	case err == nil || s.login == nil:
	case refused && pgerrcode.IsInvalidAuthorizationSpecification(refusal.Code):
		return advise(err, "the password came from %s, so %s", s.login.Argument(), s.login.ifRefused())
	case givesToken(s.login) && strings.Contains(err.Error(), "server refused TLS"):
		return advise(err, "%s sends its token only over TLS, so connect to the server itself, or to a pooler that has TLS", s.login.Argument())
	}
	return err
}

// noToken wraps an SDK's error and hides the secrets in it, since it may quote a request or a response.
func noToken(login Login, cause error, remedy string, secrets ...string) error {
	return advise(fmt.Errorf("%s got no token: %s", login.Argument(), withoutSecrets(cause.Error(), secrets...)), "%s", remedy)
}

// lazy keeps the result of the first call that succeeds, so that every connection shares an SDK's cache of credentials.
type lazy[T comparable] struct {
	mu    sync.Mutex
	value T
}

func (l *lazy[T]) get(create func() (T, error)) (T, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var none T
	if l.value != none {
		return l.value, nil
	}
	value, err := create()
	if err == nil {
		l.value = value
	}
	return value, err
}

// callJSON sends a request to a token endpoint that the SDKs have no function for, and decodes the JSON response.
func callJSON[Answer any](client *http.Client, request *http.Request, answer *Answer) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1000)) // The status says enough without it.
		return fmt.Errorf("%s answered %s: %s", request.URL.Host, response.Status, reason)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
