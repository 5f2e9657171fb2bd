package pgtest

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Endpoint is all that a client needs to log in.
type Endpoint struct {
	Host     string
	Port     int
	Database string
	User     string
	Password string
}

// Address is the endpoint's HOST:PORT.
func (e Endpoint) Address() string { return net.JoinHostPort(e.Host, strconv.Itoa(e.Port)) }

// ConnInfo is the endpoint as a keyword/value connection string, without TLS.
func (e Endpoint) ConnInfo() string {
	return fmt.Sprintf("host=%s port=%d dbname=%s user=%s password=%s sslmode=disable",
		connValue(e.Host), e.Port, connValue(e.Database), connValue(e.User), connValue(e.Password))
}

// Connect logs in.
func (e Endpoint) Connect(ctx context.Context) (*pgx.Conn, error) {
	config, err := pgx.ParseConfig(e.ConnInfo())
	if err != nil {
		return nil, err
	}
	// This also drops what PGOPTIONS and PGTZ asked for.
	config.RuntimeParams = map[string]string{"application_name": "pgtest"}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return pgx.ConnectConfig(ctx, config)
}

// TryExec runs SQL on a new connection. Without arguments it may be several statements, which share a transaction.
func (e Endpoint) TryExec(sql string, args ...any) error {
	return e.session(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql, args...)
		return err
	})
}

// TryStrings runs a query on a new connection. Each row is its columns' text joined by "|", with NULL for a null.
func (e Endpoint) TryStrings(sql string, args ...any) (rows []string, err error) {
	err = e.session(func(ctx context.Context, conn *pgx.Conn) error {
		rows, err = queryStrings(ctx, conn, sql, args)
		return err
	})
	return rows, err
}

func (e Endpoint) session(use func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := e.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(ctx, conn)
}

func queryStrings(ctx context.Context, conn *pgx.Conn, sql string, args []any) ([]string, error) {
	rows, err := conn.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.AppendRows([]string(nil), rows, func(row pgx.CollectableRow) (string, error) {
		var columns []string
		for _, text := range row.RawValues() {
			if text == nil {
				text = []byte("NULL")
			}
			columns = append(columns, string(text))
		}
		return strings.Join(columns, "|"), nil
	})
}

func connValue(value string) string {
	if value != "" && !strings.ContainsAny(value, " \t\n'\\") {
		return value
	}
	return quoteValue(value)
}

// quoteValue quotes for a connection string, for postgresql.conf and, after an E, for SQL.
func quoteValue(value string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'"
}

// Literal quotes text as an SQL string.
func Literal(text string) string { return "E" + quoteValue(text) }

// Ident quotes a name, or the parts of a qualified one, for SQL.
func Ident(parts ...string) string { return pgx.Identifier(parts).Sanitize() }
