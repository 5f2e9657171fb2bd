package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"
)

// config gives the route and the login for one new connection. The password file may hold another password for each
// database, and may change during a run.
func (s *Server) config(database string) (*pgxpool.Config, error) {
	params := maps.Clone(s.params)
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
	// pgx adds what it finds in the variables and the service file, which the params hold already where they may.
	maps.DeleteFunc(conn.RuntimeParams, func(keyword, _ string) bool { return params[keyword] == "" })
	if err := errors.Join(keepServerSettings(conn.RuntimeParams), pinAddresses(conn, params)); err != nil {
		return nil, err
	}
	conn.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler { return &canceller{conn: conn} }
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
