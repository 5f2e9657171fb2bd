package base

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// stateVersion is the schema version of every resource. Version 0 is the state of cyrilgdn/postgresql, which has the same
// type names. Version 1 has the attributes of version 2, but those that were added after release 0.1.0 may be null.
const stateVersion = 2

// Upgrader is a feature that has gained attributes with a default since release 0.1.0.
type Upgrader[M Model] interface {
	// UpgradeFromVersion1 gives each of those attributes its default where the state has null.
	UpgradeFromVersion1(state M)
}

func (l *lifecycle[M, N]) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	upgraders := map[int64]resource.StateUpgrader{1: {
		StateUpgrader: func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
			l.upgradeFromVersion1(ctx, &resp.Diagnostics, req.RawState, &resp.State)
		},
	}}
	if adopter, adopts := l.feature.(Adopter[M]); adopts {
		upgraders[0] = resource.StateUpgrader{
			StateUpgrader: func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
				l.adopt(ctx, &resp.Diagnostics, adopter, req.RawState, &resp.State)
			},
		}
	}
	return upgraders
}

func (l *lifecycle[M, N]) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: l.moveState}}
}

// moveState serves a moved block whose source belongs to another provider: cyrilgdn/postgresql, or this provider under
// another source address, as after a move to a private registry. Terraform does not upgrade the state before it moves it.
func (l *lifecycle[M, N]) moveState(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	adopter, adopts := l.feature.(Adopter[M])
	switch {
	case req.SourceTypeName != l.kind.Name:
	case req.SourceSchemaVersion == 0 && adopts:
		object := l.adopt(ctx, &resp.Diagnostics, adopter, req.SourceRawState, &resp.TargetState)
		l.kind.Key.setIdentity(resp.TargetIdentity, object)
	case req.SourceSchemaVersion == 1:
		l.upgradeFromVersion1(ctx, &resp.Diagnostics, req.SourceRawState, &resp.TargetState)
		resp.TargetPrivate = req.SourcePrivate
	case req.SourceSchemaVersion == stateVersion:
		parseRawState(ctx, &resp.Diagnostics, req.SourceRawState, &resp.TargetState)
		resp.TargetPrivate = req.SourcePrivate
	}
}

func (l *lifecycle[M, N]) upgradeFromVersion1(ctx context.Context, diags *diag.Diagnostics, raw *tfprotov6.RawState, into *tfsdk.State) {
	parseRawState(ctx, diags, raw, into)
	upgrader, gainedAttributes := l.feature.(Upgrader[M])
	if diags.HasError() || !gainedAttributes {
		return
	}
	state := decodeModel[M](ctx, diags, *into)
	upgrader.UpgradeFromVersion1(state)
	encodeModel(ctx, diags, &into.Raw, state)
}

// parseRawState reads a state by the current schema, as the framework does. An attribute that the state lacks is null.
func parseRawState(ctx context.Context, diags *diag.Diagnostics, raw *tfprotov6.RawState, into *tfsdk.State) {
	options := tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}}
	value, err := raw.UnmarshalWithOpts(into.Schema.Type().TerraformType(ctx), options)
	if err != nil {
		diags.AddError("Cannot read the resource's state", Sentence(err)+" Remove the resource from the state and import it again.")
		return
	}
	into.Raw = value
}

// upgradePrivateState replaces the private keys of release 0.1.0 by a Handover, in place. The state upgrader cannot do
// that: Terraform neither sends private state with UpgradeResourceState nor takes any back, and keeps the old keys
// beside the upgraded state. So the first call that gets the private state converts it.
func upgradePrivateState(ctx context.Context, diags *diag.Diagnostics, private privateState) {
	handover, notes := map[string]any{}, map[string]json.RawMessage{}
	for _, key := range []string{"filters", "progress", "unread", "object", "successor", "fate"} {
		value, more := private.GetKey(ctx, key)
		diags.Append(more...)
		if len(value) == 0 {
			continue
		}
		diags.Append(private.SetKey(ctx, key, nil)...)
		// The other keys only served the plan that wrote them.
		switch key {
		case "filters", "progress":
			notes[key] = value
			handover["notes"] = notes
		case "unread":
			handover["unread"] = true
		}
	}
	current, more := private.GetKey(ctx, handoverKey)
	diags.Append(more...)
	if len(handover) > 0 && len(current) == 0 {
		setHandoverKey(ctx, diags, private, handover)
	}
}
