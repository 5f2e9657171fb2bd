package base

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-postgresql/internal/check"
)

// Handover is all that one call on a resource hands to a later one. Terraform carries it as private state: from the
// state to a refresh and a plan, and from a plan to Delete. Create and Update do not get the saved plan's, but that of
// a second plan, which Terraform makes from the state just before them.
type Handover[N Notes[N]] struct {
	Notes N `json:"notes,omitzero"`
	// Unread marks a state whose last refresh was made while the connection settings were unknown.
	Unread bool `json:"unread,omitempty"`
	// BeforeDrift holds digests of the last few definitions that refreshes have replaced since the last apply.
	BeforeDrift []Digest `json:"before_drift,omitempty"`
	// OnlyState marks a plan that was made without the server, whose update only stores its arguments. It is never in the state.
	OnlyState bool `json:"only_state,omitempty"`
	// Removal is in every plan and never in the state.
	Removal *PlannedRemoval `json:"removal,omitempty"`
}

// DeleteReason tells Delete why it is called.
type DeleteReason string

// The reasons.
const (
	Destroyed DeleteReason = "destroyed"
	Replaced  DeleteReason = "replaced"
	// Tainted is in the plan of every create, since Terraform plans a tainted resource as a plain create.
	Tainted DeleteReason = "tainted"
)

// PlannedRemoval is what a plan tells the Delete that may follow it, which sees no configuration. The plan of an update
// has one too: Terraform plans a replacement twice, the second time as a create with the first plan's private state,
// and that second call is all that the provider sees of -replace.
type PlannedRemoval struct {
	Reason DeleteReason `json:"reason"`
	// Object is the one that is dropped, if the plan knew it.
	Object ObjectRef `json:"object,omitzero"`
	// Arguments are those whose change forces the replacement.
	Arguments []string      `json:"arguments,omitempty"`
	Waivers   check.Waivers `json:"waivers,omitempty"`
	// Announced is set when the plan has shown what the drop loses. Otherwise Delete says it.
	Announced bool `json:"announced,omitempty"`
}

const handoverKey = "handover"

// privateState is the framework's private state, whose own type is internal. A request and its response share one.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func loadHandover[N Notes[N]](ctx context.Context, diags *diag.Diagnostics, private privateState) *Handover[N] {
	upgradePrivateState(ctx, diags, private)
	handover := &Handover[N]{}
	data, more := private.GetKey(ctx, handoverKey)
	diags.Append(more...)
	if len(data) == 0 {
		return handover
	}
	if err := json.Unmarshal(data, handover); err != nil {
		diags.AddError("Cannot read the resource's private state", Sentence(err)+" Remove the resource from the state and import it again.")
	}
	return handover
}

func (h *Handover[N]) saveInPlan(ctx context.Context, diags *diag.Diagnostics, private privateState) {
	setHandoverKey(ctx, diags, private, h)
}

// saveInState leaves out what only a plan hands to Delete.
func (h *Handover[N]) saveInState(ctx context.Context, diags *diag.Diagnostics, private privateState) {
	setHandoverKey(ctx, diags, private, Handover[N]{Notes: h.Notes.ForState(), Unread: h.Unread, BeforeDrift: h.BeforeDrift})
}

func setHandoverKey(ctx context.Context, diags *diag.Diagnostics, private privateState, handover any) {
	data, err := json.Marshal(handover)
	if err != nil {
		diags.AddError("Cannot write the resource's private state", Sentence(err))
		return
	}
	// Terraform writes the whole state after each resource, so an empty handover is left out.
	if string(data) == "{}" {
		data = nil
	}
	diags.Append(private.SetKey(ctx, handoverKey, data)...)
}

// noteDrift remembers a definition that a refresh has replaced.
func (h *Handover[N]) noteDrift(before Digest) {
	const most = 4
	h.BeforeDrift = append(h.BeforeDrift, before)
	h.BeforeDrift = h.BeforeDrift[max(0, len(h.BeforeDrift)-most):]
}
