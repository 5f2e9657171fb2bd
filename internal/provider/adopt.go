package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// adopter takes over state that cyrilgdn/postgresql wrote, whose attributes decode into Old. Terraform offers such
// state as an upgrade from version 0 when the provider is swapped, and as a move when there is a moved block.
type adopter[Old, Model any] struct {
	resource string
	convert  func(Old) (Model, object)
}

func (a adopter[Old, Model]) adopt(ctx context.Context, diags *diag.Diagnostics, raw *tfprotov6.RawState, into *tfsdk.State) object {
	var old Old
	if err := json.Unmarshal(raw.JSON, &old); err != nil {
		diags.AddError("Cannot take over the state of "+a.resource,
			"It is not in the form that cyrilgdn/postgresql writes. Remove the resource from the state and import it.")
		return object{}
	}
	model, o := a.convert(old)
	diags.Append(into.Set(ctx, model)...)
	return o
}

func (a adopter[Old, Model]) upgraders() map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{0: {
		StateUpgrader: func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
			a.adopt(ctx, &resp.Diagnostics, req.RawState, &resp.State)
		},
	}}
}

func (a adopter[Old, Model]) movers() []resource.StateMover {
	return []resource.StateMover{moveOwnState(a.resource), {
		StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
			if req.SourceTypeName == a.resource && req.SourceSchemaVersion == 0 {
				o := a.adopt(ctx, &resp.Diagnostics, req.SourceRawState, &resp.TargetState)
				o.save(ctx, &resp.Diagnostics, stateOut{identity: resp.TargetIdentity, private: resp.TargetPrivate})
			}
		},
	}}
}

// moveOwnState accepts this provider's state from another source address, as after a move to a private registry.
// The next refresh restores the resource identity.
func moveOwnState(resourceType string) resource.StateMover {
	return resource.StateMover{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		if req.SourceTypeName != resourceType || req.SourceSchemaVersion != stateVersion {
			return
		}
		if value, err := req.SourceRawState.Unmarshal(resp.TargetState.Schema.Type().TerraformType(ctx)); err == nil {
			resp.TargetState.Raw, resp.TargetPrivate = value, req.SourcePrivate
		}
	}}
}
