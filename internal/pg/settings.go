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

const applicationName = "terraform-provider-postgresql"

// fallbacks apply where neither the arguments, the service file nor the variable gives a value.
var fallbacks = []struct{ keyword, variable, value string }{
	{"user", "PGUSER", "postgres"},
	{"dbname", "PGDATABASE", "postgres"},
	{"sslmode", "PGSSLMODE", "require"},
	{"connect_timeout", "PGCONNECT_TIMEOUT", "30"},
	{"application_name", "PGAPPNAME", applicationName},
	{"hostaddr", "PGHOSTADDR", ""},
	{"options", "PGOPTIONS", ""},
	{"sslcert", "PGSSLCERT", ""},
	{"sslkey", "PGSSLKEY", ""},
	{"sslrootcert", "PGSSLROOTCERT", ""},
}

// pgx would pass these libpq keywords on as server settings, which the server refuses. The first can be done without.
// The second restrict whom to trust or say how to log in, so they are refused rather than ignored.
var (
	dispensable = strings.Fields(`hostaddr keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout
		fallback_application_name sslcompression load_balance_hosts gsslib gssdelegation sslkeylogfile`)
	unsupported = strings.Fields(`gssencmode requiressl requirepeer sslcrl sslcrldir ssl_min_protocol_version
		ssl_max_protocol_version scram_client_key scram_server_key oauth_issuer oauth_client_id oauth_client_secret oauth_scope`)
)

func (s Settings) resolve() (Params, error) {
	find := ownParams
	if s.Foreign {
		find = foreignParams
	}
	params, err := find(s.Params)
	if err != nil {
		return nil, err
	}
	if address := params["hostaddr"]; address != "" && params["host"] == "" {
		params["host"] = address
	}
	// A string copied from a connector may ask for the replication protocol, in which no ordinary statement can be sent.
	delete(params, "replication")
	params["client_encoding"] = "UTF8"
	return params, nil
}

// ownParams fills in from the service file, then the variables, then the fallbacks. pgx reads the other variables.
func ownParams(given Params) (Params, error) {
	params, err := serviceParams(given)
	if err != nil {
		return nil, err
	}
	maps.Copy(params, given)
	for _, f := range fallbacks {
		if value, set := params[f.keyword]; !set || value == "" && f.value != "" {
			if value := cmp.Or(os.Getenv(f.variable), f.value); value != "" {
				params[f.keyword] = value
			}
		}
	}
	return params, nil
}

// foreignParams gives a value for every keyword that pgx would otherwise take from the runner's variables or files.
func foreignParams(given Params) (Params, error) {
	if given["service"] != "" || given["host"] == "" && given["hostaddr"] == "" {
		return nil, errors.New("the connection string names a service or no host, so only the server that holds it can tell where it leads")
	}
	user := cmp.Or(given["user"], "postgres")
	params := Params{
		"port": "5432", "sslmode": "prefer", "connect_timeout": "10", "application_name": applicationName,
		"sslcertmode": "allow", "target_session_attrs": "any",
	}
	for keyword := range strings.FieldsSeq(`password sslcert sslkey sslpassword sslrootcert sslsni sslnegotiation
		channel_binding require_auth min_protocol_version max_protocol_version krbsrvname krbspn`) {
		params[keyword] = ""
	}
	maps.Copy(params, given)
	delete(params, "service")
	delete(params, "servicefile")
	params["user"], params["dbname"], params["passfile"] = user, cmp.Or(given["dbname"], user), ""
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
	// pgx adds what it finds in the variables and the service file, which resolve has taken already if it may.
	maps.DeleteFunc(conn.RuntimeParams, func(keyword, _ string) bool { return params[keyword] == "" })
	if err := errors.Join(keepServerSettings(conn.RuntimeParams), pinAddresses(conn, params)); err != nil {
		return nil, err
	}
	conn.BuildContextWatcherHandler, conn.OnNotice = newCanceller, onNotice
	config.MinConns, config.MinIdleConns = 0, 0
	config.MaxConns = int32(min(maxConnections, 1<<16))
	return config, nil
}

func keepServerSettings(settings map[string]string) error {
	maps.DeleteFunc(settings, func(keyword, value string) bool {
		return slices.Contains(dispensable, keyword) || keyword == "gssencmode" && value != "require"
	})
	for _, keyword := range unsupported {
		if _, set := settings[keyword]; set {
			return fmt.Errorf("the provider does not support the connection setting %s; remove it", keyword)
		}
	}
	return nil
}

// pinAddresses makes hostaddr stand in for the lookup of host, which still names the server in its certificate.
func pinAddresses(conn *pgconn.Config, params Params) error {
	if params["hostaddr"] == "" {
		return nil
	}
	hosts, addresses := strings.Split(params["host"], ","), strings.Split(params["hostaddr"], ",")
	if len(hosts) != len(addresses) {
		return errors.New("host and hostaddr list different numbers of servers; give one address for each host")
	}
	lookup := conn.LookupFunc
	conn.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		if i := slices.Index(hosts, host); i >= 0 && addresses[i] != "" {
			host = addresses[i]
		}
		return lookup(ctx, host)
	}
	return nil
}
