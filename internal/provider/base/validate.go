package base

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-postgresql/internal/check"
)

func (l *lifecycle[M, N]) ConfigValidators(context.Context) []resource.ConfigValidator {
	return []resource.ConfigValidator{validator[M, N]{l}}
}

// validator runs without the provider's configuration in terraform validate, and again with it in every plan, which is
// when the version gates apply.
type validator[M Model, N Notes[N]] struct{ *lifecycle[M, N] }

func (validator[M, N]) Description(context.Context) string {
	return "The arguments are well formed and use nothing that is too new for the server."
}

func (v validator[M, N]) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (v validator[M, N]) ValidateResource(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	diags := &resp.Diagnostics
	config := decodeModel[M](ctx, diags, req.Config)
	if diags.HasError() {
		return
	}
	v.noteValidated(config)
	validation := v.feature.Validate(NewParser(diags), config)
	findings := validation.Findings
	if v.session != nil && len(validation.Features) > 0 && !diags.HasError() {
		ctx, cancel := withTimeout(ctx, diags, config.Shared().Timeouts.Read)
		defer cancel()
		live := v.session.ServerMajor(ctx, cmp.Or(v.session.DatabaseOr(config.Shared().Database), v.session.Database()))
		findings = append(v.session.TooNewFeatures(v.kind.VersionCode, validation.Features, live), findings...)
	}
	if len(findings) > 0 {
		AddReports(diags, check.Reports(v.subject(v.kind.Key.objectOf(config)), findings, nil), validation.Keys)
	}
}
