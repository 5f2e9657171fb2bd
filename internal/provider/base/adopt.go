package base

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-postgresql/internal/ir"
)

// Adopter is a feature that takes over state from cyrilgdn/postgresql. Terraform offers such state as an upgrade from
// version 0 when the provider is swapped, and as a move when there is a moved block.
type Adopter[M Model] interface {
	Adopt(state json.RawMessage) (M, error)
}

// FormerObject is the part of that provider's state that every resource has.
type FormerObject struct {
	Database ir.Name `json:"database"`
	Name     ir.Name `json:"name"`
}

func (l *lifecycle[M, N]) adopt(ctx context.Context, diags *diag.Diagnostics, adopter Adopter[M], raw *tfprotov6.RawState, into *tfsdk.State) ObjectRef {
	model, err := adopter.Adopt(raw.JSON)
	if err != nil {
		diags.AddError("Cannot take over the state of "+l.kind.Name,
			"It is not in the form that cyrilgdn/postgresql writes. Remove the resource from the state and import it.")
		return ObjectRef{}
	}
	diags.Append(into.Set(ctx, model)...)
	return l.kind.Key.objectOf(model)
}

func (l *lifecycle[M, N]) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	adopter, adopts := l.feature.(Adopter[M])
	if !adopts {
		return nil
	}
	return map[int64]resource.StateUpgrader{0: {
		StateUpgrader: func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
			l.adopt(ctx, &resp.Diagnostics, adopter, req.RawState, &resp.State)
		},
	}}
}

func (l *lifecycle[M, N]) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: l.moveState}}
}

// moveState also accepts this provider's own state from another source address, as after a move to a private registry.
// The next refresh restores its resource identity.
func (l *lifecycle[M, N]) moveState(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	adopter, adopts := l.feature.(Adopter[M])
	switch {
	case req.SourceTypeName != l.kind.Name:
	case req.SourceSchemaVersion == 0 && adopts:
		object := l.adopt(ctx, &resp.Diagnostics, adopter, req.SourceRawState, &resp.TargetState)
		l.kind.Key.setIdentity(resp.TargetIdentity, object)
	case req.SourceSchemaVersion == stateVersion:
		value, err := req.SourceRawState.Unmarshal(resp.TargetState.Schema.Type().TerraformType(ctx))
		if err == nil {
			resp.TargetState.Raw, resp.TargetPrivate = value, req.SourcePrivate
		}
	}
}
