package provider

import (
	"context"
	"errors"
	"math"
	"net/netip"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/provider/base"
)

type routeModel struct {
	Proxy   types.String `tfsdk:"proxy"`
	Bastion types.Object `tfsdk:"bastion"`
}

type bastionModel struct {
	Host        types.String `tfsdk:"host"`
	Port        types.Int64  `tfsdk:"port"`
	User        types.String `tfsdk:"user"`
	PrivateKey  types.String `tfsdk:"private_key"`
	Passphrase  types.String `tfsdk:"passphrase"`
	Certificate types.String `tfsdk:"certificate"`
	Password    types.String `tfsdk:"password"`
	Agent       types.Bool   `tfsdk:"agent"`
	HostKey     types.String `tfsdk:"host_key"`
}

func routeAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"proxy": secretArgument("A SOCKS5 proxy, as `socks5://[USER:PASSWORD@]HOST:PORT`, or `\"\"` for none. Defaults to `ALL_PROXY`, unless `NO_PROXY` lists the host."),
		"bastion": schema.SingleNestedAttribute{
			Optional: true, MarkdownDescription: "An SSH jump host, from which `host` is resolved and reached.",
			// The parser requires host and user. Terraform's own error for a missing one would print the other arguments.
			Attributes: map[string]schema.Attribute{
				"host":        textArgument("Host name or address. It is required."),
				"port":        numberArgument("Defaults to 22."),
				"user":        textArgument("The SSH user. It is required."),
				"private_key": secretArgument("The user's key: the text itself, or a path."),
				"passphrase":  secretArgument("The passphrase of `private_key`."),
				"certificate": textArgument("The SSH certificate of `private_key`: the text itself, or a path."),
				"password":    secretArgument("The user's password."),
				"agent":       flagArgument("Offer the keys of the agent at `SSH_AUTH_SOCK`. Defaults to true unless `private_key` or `password` is set."),
				"host_key":    textArgument("The bastion's public key, one a line if several, or an `@cert-authority` line. Defaults to what `known_hosts` has."),
			},
		},
	}
}

var atBastion = path.Root("bastion")

func (m routeModel) route(ctx context.Context, p *base.Parser) connect.Route {
	route := connect.Route{Proxy: base.ParseString(p, path.Root("proxy"), m.Proxy, connect.ParseProxy)}
	if p.Given(atBastion, m.Bastion) {
		var bastion bastionModel
		p.Report(m.Bastion.As(ctx, &bastion, basetypes.ObjectAsOptions{}))
		route.Bastion = bastion.parse(p)
	}
	return route
}

func (m bastionModel) parse(p *base.Parser) *connect.Bastion {
	bastion := &connect.Bastion{
		Host:        base.ParseString(p, atBastion, m.Host, printable("host", parseBastionHost)),
		Port:        parseNumber(p, "bastion", m.Port, 1, math.MaxUint16, 22),
		User:        base.ParseString(p, atBastion, m.User, printable("user", parseTrimmed)),
		PrivateKey:  base.ParseString(p, atBastion, m.PrivateKey, base.ParseText),
		Passphrase:  base.ParseString(p, atBastion, m.Passphrase, base.ParseText),
		Certificate: base.ParseString(p, atBastion, m.Certificate, base.ParseText),
		Password:    base.ParseString(p, atBastion, m.Password, base.ParseText),
		HostKeys:    base.ParseString(p, atBastion, m.HostKey, connect.ParseHostKeys),
	}
	hasCredential := bastion.PrivateKey != "" || bastion.Password != ""
	bastion.Agent = !hasCredential
	if p.Given(atBastion, m.Agent) {
		bastion.Agent = m.Agent.ValueBool()
	}
	switch {
	case !p.KnownAndValid("bastion"):
	case bastion.Host == "" || bastion.User == "":
		p.Fail(atBastion, errors.New("it needs a host and a user; to connect without one, set bastion = null"))
	case bastion.Certificate != "" && bastion.PrivateKey == "":
		p.Fail(atBastion, errors.New("certificate needs its private_key; an agent offers the certificates that it holds by itself"))
	case !hasCredential && !bastion.Agent:
		p.Fail(atBastion, errors.New("it has no way to log in; set private_key, password or agent = true"))
	}
	return bastion
}

func parseBastionHost(text string) (string, error) {
	host := strings.Trim(strings.TrimSpace(text), "[]")
	if _, err := netip.ParseAddr(host); err != nil && strings.ContainsAny(host, "@:/ ") {
		return "", errors.New("host takes only a name or an address; give the user and the port in their own arguments")
	}
	// ssh writes known_hosts, and compares a certificate's names, in lower case.
	return base.ParseText(strings.ToLower(host))
}

func parseTrimmed(text string) (string, error) { return base.ParseText(strings.TrimSpace(text)) }
