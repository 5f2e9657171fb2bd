package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/provider/base"
)

// incumbentModel is the arguments that exist only so that a block written for cyrilgdn/postgresql works.
type incumbentModel struct {
	Superuser        types.Bool   `tfsdk:"superuser"`
	ExpectedVersion  types.String `tfsdk:"expected_version"`
	DatabaseUsername types.String `tfsdk:"database_username"`
	OldSSLMode       types.String `tfsdk:"ssl_mode"`
	ClientCert       types.List   `tfsdk:"clientcert"`
}

type clientCertModel struct {
	Cert   types.String `tfsdk:"cert"`
	Key    types.String `tfsdk:"key"`
	Inline types.Bool   `tfsdk:"sslinline"`
}

func incumbentAttributes() map[string]schema.Attribute {
	deprecated := func(notice string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: notice, DeprecationMessage: notice}
	}
	const superuser = "Remove `superuser`. It has no effect, since the provider reads its privileges from the server."
	return map[string]schema.Attribute{
		"superuser":         schema.BoolAttribute{Optional: true, MarkdownDescription: superuser, DeprecationMessage: superuser},
		"expected_version":  deprecated("Remove `expected_version`. It has no effect, since the provider reads the server's version. `min_pg_version` holds a configuration to an older one."),
		"database_username": deprecated("Remove `database_username`. It has no effect, since the provider asks the server which role it is."),
		"ssl_mode":          deprecated("Rename `ssl_mode` to `sslmode`, which goes before it."),
	}
}

func incumbentBlocks() map[string]schema.Block {
	return map[string]schema.Block{
		"clientcert": schema.ListNestedBlock{
			MarkdownDescription: "Another way to write `sslcert` and `sslkey`.",
			NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
				"cert":      schema.StringAttribute{Required: true, MarkdownDescription: "As `sslcert`."},
				"key":       schema.StringAttribute{Required: true, Sensitive: true, MarkdownDescription: "As `sslkey`."},
				"sslinline": flagArgument("It is not needed: PEM text is told from a path by its form."),
			}},
		},
	}
}

var atClientCert = path.Root("clientcert")

// addIncumbentParams adds what ssl_mode and clientcert say.
func (m providerModel) addIncumbentParams(ctx context.Context, p *base.Parser, params connect.Params) {
	mode := base.ParseString(p, path.Root("ssl_mode"), m.OldSSLMode, printable("ssl_mode", parseSSLMode))
	if mode != "" && m.SSLMode.ValueString() == "" {
		params["sslmode"] = mode
	}
	blocks := m.ClientCert.Elements()
	if !p.Given(atClientCert, m.ClientCert) || len(blocks) == 0 || !p.Given(atClientCert, blocks[0]) {
		return
	}
	if len(blocks) > 1 || m.SSLCert.ValueString() != "" || m.SSLKey.ValueString() != "" {
		p.Fail(atClientCert, errors.New("a connection has one client certificate; keep one clientcert block, or sslcert and sslkey"))
	}
	var pair clientCertModel
	block, _ := blocks[0].(types.Object)
	p.Report(block.As(ctx, &pair, basetypes.ObjectAsOptions{}))
	for keyword, value := range map[string]types.String{"sslcert": pair.Cert, "sslkey": pair.Key} {
		if text := base.ParseString(p, atClientCert, value, base.ParseText); text != "" {
			params[keyword] = text
		}
	}
}
