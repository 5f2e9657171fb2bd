package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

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

func (r *publicationResource) ConfigValidators(context.Context) []resource.ConfigValidator {
	return []resource.ConfigValidator{configValidator{"The definition is well formed and uses no feature that is too new.", r.validate}}
}

// validate runs without the provider's configuration in terraform validate, and again with it in every plan, which
// is when the version gate can be held.
func (r *publicationResource) validate(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config publicationModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	spec := config.parse(newParser(&resp.Diagnostics))
	findings := check.Shape(spec.Publication)
	if r.session != nil && !resp.Diagnostics.HasError() {
		ctx, cancel := limit(ctx, &resp.Diagnostics, config.Timeouts.Read)
		defer cancel()
		findings = append(findings, r.Gate(ctx, cmp.Or(r.database(config.Database), r.Database()), check.PublicationNeedsVersion, spec.Features())...)
	}
	addReports(&resp.Diagnostics, check.Reports(reconcile.PublicationSubject(cmp.Or(spec.Name, unknownName)), findings, nil), spec.keys)
}
