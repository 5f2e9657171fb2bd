// Package pg owns connections, session settings, transactions and the retry of lock waits.
package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgservicefile"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Params holds libpq connection keywords and their values.
type Params map[string]string

// Settings say how to reach a server and how to behave on it.
type Settings struct {
	// Params may give sslrootcert, sslcert and sslkey as PEM text.
	Params Params
	// Foreign marks a server that is not the provider's own, which must not be sent the runner's credentials.
	Foreign        bool
	Role           string
	MaxConnections int
	LockTimeout    time.Duration
	LockRetryFor   time.Duration
	// OldestMajor is the oldest server that may be used.
	OldestMajor int
	// Log receives every statement before it is sent.
	Log func(ctx context.Context, database, sql string)
}

// How long a cancelled statement, or a rollback, may take before the connection is closed instead.
const cleanupTimeout = 5 * time.Second

// fallbacks apply where neither the arguments, the service file nor the variable gives a value.
var fallbacks = []struct{ keyword, variable, value string }{
	{"user", "PGUSER", "postgres"},
	{"dbname", "PGDATABASE", "postgres"},
	{"sslmode", "PGSSLMODE", "require"},
	{"connect_timeout", "PGCONNECT_TIMEOUT", "30"},
	{"application_name", "PGAPPNAME", "terraform-provider-postgresql"},
	{"sslcert", "PGSSLCERT", ""},
	{"sslkey", "PGSSLKEY", ""},
	{"sslrootcert", "PGSSLROOTCERT", ""},
}

// libpqOnly are harmless keywords that pgx would pass on as server settings, which the server refuses.
var libpqOnly = []string{
	"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
	"fallback_application_name", "sslcompression", "load_balance_hosts",
}

func (s Settings) resolve() (Params, error) {
	params := Params{}
	if s.Foreign {
		params = Params{
			"password": "", "passfile": "", "sslcert": "", "sslkey": "", "sslrootcert": "", "options": "", "port": "5432",
			"sslmode": "prefer", "connect_timeout": "10", "user": "postgres", "dbname": cmp.Or(s.Params["user"], "postgres"),
		}
	}
	maps.Copy(params, s.Params)
	service, err := serviceParams(params)
	if err != nil {
		return nil, err
	}
	for _, f := range fallbacks {
		if _, given := params[f.keyword]; !given {
			if value := cmp.Or(service[f.keyword], os.Getenv(f.variable), f.value); value != "" {
				params[f.keyword] = value
			}
		}
	}
	if address := params["hostaddr"]; address != "" && params["host"] == "" {
		params["host"] = address
		delete(params, "hostaddr")
	}
	maps.DeleteFunc(params, func(keyword, value string) bool {
		return slices.Contains(libpqOnly, keyword) || keyword == "gssencmode" && value != "require"
	})
	params["client_encoding"] = "UTF8"
	return params, nil
}

func serviceParams(params Params) (Params, error) {
	name := cmp.Or(params["service"], os.Getenv("PGSERVICE"))
	if name == "" {
		return Params{}, nil
	}
	home, _ := os.UserHomeDir() // Without a home the default file is simply not found.
	path := cmp.Or(params["servicefile"], os.Getenv("PGSERVICEFILE"), filepath.Join(home, ".pg_service.conf"))
	file, err := pgservicefile.ReadServicefile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the service file for service %q: %w", name, err)
	}
	service, err := file.GetService(name)
	if err != nil {
		return nil, fmt.Errorf("%s has no service %q", path, name)
	}
	return service.Settings, nil
}

// poolConfig is built for each database, because the password file may hold another password for each.
func poolConfig(resolved Params, database string, maxConnections int) (*pgxpool.Config, error) {
	params := maps.Clone(resolved)
	params["dbname"] = database
	inline, err := takeInlineTLS(params)
	if err != nil {
		return nil, err
	}

	var text strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for keyword, value := range params {
		fmt.Fprintf(&text, "%s='%s' ", keyword, escape.Replace(value))
	}
	config, err := pgxpool.ParseConfig(text.String())
	if parseErr, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parseErr.ConnString = ""
		return nil, errors.New(strings.TrimPrefix(withoutKey(parseErr, params), "cannot parse ``: "))
	} else if err != nil {
		return nil, err
	}

	conn := &config.ConnConfig.Config
	inline.apply(conn)
	conn.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cleanupTimeout}
	}
	config.MinConns, config.MinIdleConns = 0, 0
	config.MaxConns = int32(min(maxConnections, 1<<16)) //nolint:gosec // Bounded on this line.
	return config, nil
}
