package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
)

func (r *publicationResource) ConfigValidators(context.Context) []resource.ConfigValidator {
	return []resource.ConfigValidator{configValidator{"The definition is well formed and uses no feature that is too new.", r.validate}}
}

func (r *publicationResource) validate(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config publicationModel
	if get(ctx, &resp.Diagnostics, req.Config, &config); resp.Diagnostics.HasError() {
		return
	}
	spec := config.parse(newParser(&resp.Diagnostics))
	subject := reconcile.PublicationSubject(cmp.Or(spec.Name, unknownName))
	r.gate(ctx, &resp.Diagnostics, config.Database, config.Timeouts, subject, check.PublicationNeedsVersion, spec.Features())
	addReports(&resp.Diagnostics, check.Reports(subject, check.Shape(spec.Publication), nil), spec.keys)
}
