package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// gate holds features against min_pg_version and the live server. A config validator runs without the provider's
// configuration in terraform validate, and again with it in every plan, which is when the gate applies.
func (s *session) gate(ctx context.Context, diags *diag.Diagnostics, database types.String, limits timeouts.Value,
	subject check.Subject, code check.Code, features []ir.Feature,
) {
	if s == nil || len(features) == 0 || diags.HasError() {
		return
	}
	ctx, cancel := limit(ctx, diags, limits.Read)
	defer cancel()
	addReports(diags, s.Reports(subject, s.Gate(ctx, cmp.Or(s.database(database), s.Database()), code, features), nil), nil)
}

// unknownName stands in messages for a name that another resource will supply.
const unknownName ir.Name = "(known after apply)"

// configValidator is a function as a resource.ConfigValidator.
type configValidator struct {
	description string
	validate    func(context.Context, resource.ValidateConfigRequest, *resource.ValidateConfigResponse)
}

func (v configValidator) Description(context.Context) string         { return v.description }
func (v configValidator) MarkdownDescription(context.Context) string { return v.description }

func (v configValidator) ValidateResource(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	v.validate(ctx, req, resp)
}
