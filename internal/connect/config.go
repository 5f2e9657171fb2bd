package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"

	"terraform-provider-postgresql/internal/ir"
)

// notForDriver are the libpq keywords that pgx does not get. It would pass most of them on as server settings, which the
// server refuses. This package implements those in the first two lines. The rest only tune a connection, or belong to a
// kind of login that checkParams refuses.
var notForDriver = strings.Fields(`service servicefile hostaddr gssencmode requirepeer
	sslpassword sslcrl sslcrldir ssl_min_protocol_version ssl_max_protocol_version
	keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout fallback_application_name
	sslcompression load_balance_hosts gsslib gssdelegation sslkeylogfile oauth_ca_file`)

// config builds pgx's settings for one new connection. They are not cached, because the password file may hold a password
// for each database, and because that file and the certificates may change during a run.
func (s *Server) config(database string) (*pgxpool.Config, error) {
	params := maps.Clone(s.params)
	params["dbname"] = database
	if err := checkParams(params); err != nil {
		return nil, err
	}
	params["host"] = hostNames(params)
	config, err := parseConfig(driverParams(params))
	if err != nil {
		return nil, err
	}

	conn := &config.ConnConfig.Config
	// pgx adds settings from the PG* environment variables. The params already hold those that this server may be sent.
	maps.DeleteFunc(conn.RuntimeParams, func(keyword, _ string) bool { return params[keyword] == "" })
	if err := errors.Join(configureTLS(conn, params), pinAddresses(conn, params)); err != nil {
		return nil, err
	}
	if !s.choseSSLMode {
		guardCleartext(conn, params)
	}
	requirePeer(conn, params["requirepeer"])
	checkRecovery(conn, params["target_session_attrs"])
	conn.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler { return &canceller{conn: conn} }
	return config, nil
}

// driverParams returns the params for pgx, which decides only when to use TLS. configureTLS handles all certificates.
func driverParams(params Params) Params {
	driver := maps.Clone(params)
	maps.DeleteFunc(driver, func(keyword, _ string) bool { return slices.Contains(notForDriver, keyword) })
	driver["sslrootcert"], driver["sslcert"], driver["sslkey"] = "", "", ""
	driver["sslmode"] = sslMode(params)
	// libpq takes a negative timeout to mean no limit.
	if seconds, err := strconv.Atoi(params["connect_timeout"]); err == nil && seconds < 0 {
		driver["connect_timeout"] = "0"
	}
	return driver
}

func parseConfig(params Params) (*pgxpool.Config, error) {
	// pgx cannot be told to disregard PGSERVICE, only to read another service instead.
	if os.Getenv("PGSERVICE") != "" {
		path, err := writeEmptyService()
		if err != nil {
			return nil, fmt.Errorf("PGSERVICE needs a temporary file; set TMPDIR to a writable directory: %w", err)
		}
		defer os.Remove(path)
		params["service"], params["servicefile"] = emptyService, path
	}
	config, err := pgxpool.ParseConfig(ir.ConnInfo(params).Text())
	if parseErr, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parseErr.ConnString = ""
		return nil, errors.New(strings.TrimPrefix(parseErr.Error(), "cannot parse ``: "))
	}
	return config, err
}

// hostNames returns host, with each entry that is empty or a socket directory replaced by its hostaddr. pgx would
// otherwise use the socket.
func hostNames(params Params) string {
	hosts := strings.Split(params["host"], ",")
	for i, address := range strings.Split(params["hostaddr"], ",") {
		if address != "" && i < len(hosts) && (hosts[i] == "" || isSocket(hosts[i])) {
			hosts[i] = address
		}
	}
	return strings.Join(hosts, ",")
}

func isSocket(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	return network == "unix"
}

// attempts lists the ways to connect that pgx will try.
func attempts(conn *pgconn.Config) []*pgconn.FallbackConfig {
	first := &pgconn.FallbackConfig{Host: conn.Host, Port: conn.Port, TLSConfig: conn.TLSConfig}
	return append([]*pgconn.FallbackConfig{first}, conn.Fallbacks...)
}

// pinAddresses connects to hostaddr without looking up host. The server's certificate is still checked against host.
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
