package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/provider/base"
)

// connectionModel is the arguments that lead to a server: the provider's own, or one of its publishers.
type connectionModel struct {
	routeModel
	loginModel
	Scheme           types.String `tfsdk:"scheme"`
	Host             types.String `tfsdk:"host"`
	Port             types.Int64  `tfsdk:"port"`
	Database         types.String `tfsdk:"database"`
	Username         types.String `tfsdk:"username"`
	Password         types.String `tfsdk:"password"`
	SSLMode          types.String `tfsdk:"sslmode"`
	ConnectTimeout   types.Int64  `tfsdk:"connect_timeout"`
	ConnectionString types.String `tfsdk:"connection_string"`
	SSLRootCert      types.String `tfsdk:"sslrootcert"`
	SSLCert          types.String `tfsdk:"sslcert"`
	SSLKey           types.String `tfsdk:"sslkey"`
	SSLPassword      types.String `tfsdk:"sslpassword"`
	Role             types.String `tfsdk:"role"`
	MaxConnections   types.Int64  `tfsdk:"max_connections"`
	LockTimeout      types.String `tfsdk:"lock_timeout"`
	LockRetryFor     types.String `tfsdk:"lock_retry_for"`
}

// tuningArguments only tune a connection, so a plan can do without their values.
var tuningArguments = []string{"max_connections", "lock_timeout", "lock_retry_for", "connect_timeout"}

var defaultSettings = pg.Settings{MaxConnections: 10, LockTimeout: 2 * time.Second, LockRetryFor: 2 * time.Minute}

// unlimitedConnections is more than any run opens.
const unlimitedConnections = math.MaxUint16

// settings parses all but the server's address and min_pg_version, which the caller fills in.
func (m connectionModel) settings(p *base.Parser, fallback pg.Settings) pg.Settings {
	maxConnections := parseNumber(p, "max_connections", m.MaxConnections, -1, math.MaxInt32, fallback.MaxConnections)
	if maxConnections <= 0 || maxConnections > unlimitedConnections {
		maxConnections = unlimitedConnections
	}
	return pg.Settings{
		Role:           base.ParseString(p, path.Root("role"), m.Role, printable("role", base.ParseText)),
		MaxConnections: maxConnections,
		LockTimeout:    p.Duration("lock_timeout", m.LockTimeout, time.Millisecond, fallback.LockTimeout),
		LockRetryFor:   p.Duration("lock_retry_for", m.LockRetryFor, 0, fallback.LockRetryFor),
		Log:            logStatement,
	}
}

func (m connectionModel) params(p *base.Parser) connect.Params {
	params := connect.Params{}
	maps.Copy(params, base.ParseString(p, path.Root("connection_string"), m.ConnectionString, conninfo.Parse))
	for _, arg := range []struct {
		name, keyword string
		value         types.String
		parse         func(string) (string, error)
	}{
		{"host", "host", m.Host, printable("host", base.ParseText)},
		{"database", "dbname", m.Database, printable("database", base.ParseText)},
		{"username", "user", m.Username, printable("username", base.ParseText)},
		{"password", "password", m.Password, base.ParseText},
		{"sslmode", "sslmode", m.SSLMode, printable("sslmode", parseSSLMode)},
		{"sslrootcert", "sslrootcert", m.SSLRootCert, base.ParseText},
		{"sslcert", "sslcert", m.SSLCert, base.ParseText},
		{"sslkey", "sslkey", m.SSLKey, base.ParseText},
		{"sslpassword", "sslpassword", m.SSLPassword, base.ParseText},
	} {
		if value := base.ParseString(p, path.Root(arg.name), arg.value, arg.parse); value != "" {
			params[arg.keyword] = value
		}
	}
	if port := parseNumber(p, "port", m.Port, 1, math.MaxUint16, 0); port != 0 {
		params["port"] = strconv.Itoa(port)
	}
	if p.Given(path.Root("connect_timeout"), m.ConnectTimeout) {
		seconds := parseNumber(p, "connect_timeout", m.ConnectTimeout, -1, math.MaxInt32, 0)
		params["connect_timeout"] = strconv.Itoa(max(seconds, 0))
	}
	return params
}

func (m connectionModel) access(ctx context.Context, p *base.Parser) connect.Access {
	login := m.login(p)
	if _, byCommand := login.(connect.PasswordCommand); byCommand && m.Password.ValueString() != "" {
		p.Fail(path.Root("password_command"), errors.New("password is set as well; keep one of the two"))
	}
	scheme := base.ParseString(p, path.Root("scheme"), m.Scheme, printable("scheme", parseScheme))
	return connect.Access{Route: m.route(ctx, p), Login: login, VerifyAsRDS: scheme == "awspostgres"}
}

func parseScheme(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	scheme, err := ir.ParseKeyword(text, "postgres", "awspostgres", "gcppostgres")
	if scheme == "gcppostgres" {
		return "", errors.New(`this provider does not include the Cloud SQL connector that gcppostgres stands for. Remove scheme, and take one of two routes:

  1. Run the Cloud SQL Auth Proxy beside Terraform, and set host = "127.0.0.1" and sslmode = "disable". For an IAM user, start it with --auto-iam-authn.
  2. Set host to the instance's IP address, with sslmode = "verify-ca" and the instance's CA as sslrootcert, and a bastion if the address is private. For an IAM user, set gcp_iam_auth = true`)
	}
	return scheme, err
}

func logStatement(ctx context.Context, database, sql string) {
	tflog.Debug(ctx, "Sending SQL", map[string]any{"database": database, "sql": sql})
}

// printable refuses a value that holds a password, before any message can quote it.
func printable(argument string, parse func(string) (string, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		if err := conninfo.CheckPrintable(argument, text); err != nil {
			return "", err
		}
		return parse(text)
	}
}

func parseSSLMode(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	return ir.ParseKeyword(text, "disable", "allow", "prefer", "require", "verify-ca", "verify-full")
}

func parseNumber(p *base.Parser, name string, value types.Int64, least, most, fallback int) int {
	if !p.Given(path.Root(name), value) {
		return fallback
	}
	if n := value.ValueInt64(); n < int64(least) || n > int64(most) {
		p.Fail(path.Root(name), fmt.Errorf("%d is out of range; use a whole number from %d to %d", n, least, most))
		return fallback
	}
	return int(value.ValueInt64())
}
