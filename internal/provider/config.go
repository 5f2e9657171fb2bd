package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"time"

	"terraform-provider-postgresql/internal/provider/base"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

type providerModel struct {
	Host             types.String   `tfsdk:"host"`
	Port             types.Int64    `tfsdk:"port"`
	Database         types.String   `tfsdk:"database"`
	Username         types.String   `tfsdk:"username"`
	Password         types.String   `tfsdk:"password"`
	SSLMode          types.String   `tfsdk:"sslmode"`
	ConnectTimeout   types.Int64    `tfsdk:"connect_timeout"`
	ConnectionString types.String   `tfsdk:"connection_string"`
	SSLRootCert      types.String   `tfsdk:"sslrootcert"`
	SSLCert          types.String   `tfsdk:"sslcert"`
	SSLKey           types.String   `tfsdk:"sslkey"`
	Role             types.String   `tfsdk:"role"`
	MaxConnections   types.Int64    `tfsdk:"max_connections"`
	LockTimeout      types.String   `tfsdk:"lock_timeout"`
	LockRetryFor     types.String   `tfsdk:"lock_retry_for"`
	MinPGVersion     types.Int64    `tfsdk:"min_pg_version"`
	ManagedSchemas   base.StringSet `tfsdk:"managed_schemas"`
	Waive            base.StringSet `tfsdk:"waive"`
	ShowSQL          types.Bool     `tfsdk:"show_sql"`
}

type providerConfig struct {
	params   connect.Params
	settings pg.Settings
	policy   check.Policy
	waivers  check.Waivers
}

func (m providerModel) parse(p *base.Parser) providerConfig {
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
	} {
		if value := base.ParseString(p, path.Root(arg.name), arg.value, arg.parse); value != "" {
			params[arg.keyword] = value
		}
	}
	if port := parseNumber(p, "port", m.Port, 1, math.MaxUint16, 0); port != 0 {
		params["port"] = strconv.Itoa(port)
	}
	if seconds := parseNumber(p, "connect_timeout", m.ConnectTimeout, 0, math.MaxInt32, -1); seconds >= 0 {
		params["connect_timeout"] = strconv.Itoa(seconds)
	}

	config := providerConfig{
		params: params,
		settings: pg.Settings{
			Role:           base.ParseString(p, path.Root("role"), m.Role, printable("role", base.ParseText)),
			MaxConnections: parseNumber(p, "max_connections", m.MaxConnections, 1, math.MaxUint16, 10),
			LockTimeout:    parseDuration(p, "lock_timeout", m.LockTimeout, time.Millisecond, 2*time.Second),
			LockRetryFor:   parseDuration(p, "lock_retry_for", m.LockRetryFor, 0, 2*time.Minute),
			OldestMajor:    int(ir.OldestMajor),
			Log:            logStatement,
		},
		policy:  check.Policy{MinMajor: ir.Major(parseNumber(p, "min_pg_version", m.MinPGVersion, int(ir.OldestMajor), 99, 0))},
		waivers: p.Waivers(m.Waive),
	}
	if schemas := p.Names(path.Root("managed_schemas"), m.ManagedSchemas); !m.ManagedSchemas.IsNull() && !p.Unknown("managed_schemas") {
		config.policy.ManagedSchemas = append(ir.Names{}, schemas...)
	}
	return config
}

func (m providerModel) open(diags *diag.Diagnostics) *base.Session {
	p := base.NewParser(diags)
	config := m.parse(p)
	if diags.HasError() {
		return nil
	}
	// These only tune a connection or add warnings, so the plan can do without them.
	p.DoWithout("max_connections", "lock_timeout", "lock_retry_for", "connect_timeout", "min_pg_version", "managed_schemas")

	var cluster *pg.Cluster
	server, err := connect.Own(config.params)
	if err == nil {
		config.settings.Server = server
		cluster = pg.New(config.settings)
	}
	if err != nil && !p.Partial() {
		diags.AddError("Invalid connection settings", base.Sentence(err)+"\n\nCorrect the provider block, or the PG* variable that fills in for it.")
		return nil
	}
	if !p.Unknown("database") && (m.Database.ValueString() != "" || !p.Unknown("connection_string")) {
		config.policy.Database = ir.Name(m.Database.ValueString())
		if cluster != nil {
			config.policy.Database = ir.Name(cluster.Database())
		}
	}
	if p.Partial() {
		cluster = nil
	}
	return &base.Session{Client: reconcile.New(cluster, config.policy, config.waivers), ShowSQL: m.ShowSQL.ValueBool()}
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

func parseDuration(p *base.Parser, name string, value types.String, least, fallback time.Duration) time.Duration {
	if !p.Given(path.Root(name), value) {
		return fallback
	}
	const most = 24 * time.Hour
	duration, err := time.ParseDuration(value.ValueString())
	if err != nil {
		p.Fail(path.Root(name), errors.New(`write a duration with its unit, such as "500ms", "2s" or "5m"`))
	} else if duration < least || duration > most {
		p.Fail(path.Root(name), fmt.Errorf("%s is out of range; use a duration from %s to 24h", duration, least))
	}
	return duration
}
