package subscription

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

// NewResource makes the resource.
func NewResource(session *base.Session) resource.Resource {
	return base.NewResource(session, feature{})
}

type feature struct{}

func (feature) Validate(p *base.Parser, config *model) base.Validation {
	return base.Validation{Features: config.parse(p).Desired.Features()}
}

func (feature) Import(ctx context.Context, client *reconcile.Client, object base.ObjectRef) (notes, error) {
	return notes{History: history{Imported: true}}, base.FindName(ctx, client, object, subscription.Names)
}

func (feature) Read(ctx context.Context, call *base.Call[notes], state *model) (bool, error) {
	live, err := subscription.Read(ctx, call.Client, call.Object.Database, ir.Name(call.Object.Name))
	if err != nil {
		return false, err
	} else if live == nil {
		subscription.NoteVanished(call.Client, call.Object.Database, ir.Name(call.Object.Name), call.Notes.Tables)
		return keepVanished(ctx, call, state)
	}
	call.Notes.History.Paused = call.Notes.History.Paused && !live.Enabled
	call.Notes.History.Held = live.Held || live.AwaitsPublisher
	applied := state.conninfo(base.StateParser())
	state.refresh(live)
	stored, access := state.conninfo(base.StateParser()), state.access()
	if access.ByConnInfo && !maps.Equal(applied.Public(), stored.Public()) {
		call.Notes.History.Repointed = true
	}
	access.ByConnInfo = access.ByConnInfo && !call.Notes.History.Repointed
	was := ir.OIDs{}
	maps.Copy(was, call.Notes.Tables)
	maps.Copy(was, call.Notes.Recreated)
	call.Notes.setPast(call.Notes.past().Seen(live))
	call.Notes.History.RefreshPending = call.Notes.History.RefreshPending || live.SlotSetAside
	call.Notes.Recreated, err = subscription.FindRecreated(ctx, call.Client, call.Object.Database, was, live.Tables)
	if err != nil {
		return true, err
	}
	known := &subscription.Stored{
		Access: access, ConnInfo: stored, CopyData: state.CopyData.ValueBool(), SyncSchema: state.parse(base.StateParser()).SyncSchema, SchemaNotes: call.Notes.schema(),
	}
	state.Pending = pendingList(subscription.ReadPending(ctx, call.Client, call.Object.Database, live.Name, known))
	call.Notes.setSchema(known.SchemaNotes)
	call.Notes.Ledger, err = subscription.Audit(ctx, call.Client, call.Object.Database, live.Name, call.Notes.Ledger)
	return true, err
}

// parseChange takes from the plan what the configuration leaves to it.
func parseChange(call *base.Call[notes], change base.Change[*model]) subscription.Change {
	planned, prior := change.Planned, change.Prior
	request := change.Config.parse(base.NewParser(call.Diagnostics))
	request.Database, request.Repair = call.Object.Database, parseRepair(change, call.Notes.History)
	request.HasTriggers = !change.Config.RefreshTriggers.IsNull()
	if prior == nil || !planned.Slot.Equal(prior.Slot) {
		request.Desired.Slot = ir.Name(planned.Slot.ValueString())
	}
	if prior == nil {
		return request
	}
	earlier := call.Notes.History
	request.Prior, request.Unfinished, request.Recreated = prior.subscription(), earlier.Unfinished, ir.SortedTables(call.Notes.Recreated)
	request.Paused, request.Overlapped = earlier.Paused, call.Notes.Overlapped
	request.Ledger, request.SchemaNotes = call.Notes.Ledger, call.Notes.schema()
	request.Past, request.StrictCopy = call.Notes.past(), call.Notes.StrictCopy
	request.MadeSlot = disposableSlot(change, call.Notes.MadeSlot)
	if earlier.Held {
		request.Desired.Enabled = planned.Enabled.ValueBool()
	}
	request.Reconnect = !planned.ConnInfo.Equal(prior.ConnInfo) || !planned.Server.Equal(prior.Server) || !planned.PasswordVersion.Equal(prior.PasswordVersion)
	request.Triggered = earlier.RefreshPending || !planned.RefreshTriggers.Equal(prior.RefreshTriggers)
	request.StopsCopying = !request.CopyData && prior.CopyData.ValueBool() && !earlier.Imported
	request.Refresh = request.Triggered || !planned.Publications.Equal(prior.Publications)
	return request
}

// Apply returns what the server holds even after a failure, so that the next plan shows what is left to do.
func (feature) Apply(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (*model, bool, error) {
	change, vanished := createIfVanished(change)
	request := parseChange(call, change)
	request.Recreates = vanished
	if call.Diagnostics.HasError() {
		return nil, false, nil
	}
	result, err := subscription.Apply(ctx, call.Client, request)
	base.AddReports(call.Diagnostics, result.Warnings, nil)
	if !result.Exists {
		base.AddReports(call.Diagnostics, subscription.UnusedInheritance(call.Client, request), nil)
		return nil, false, err
	}
	state := stateAfter(change, result)
	// A create that failed may never be drainable, and no update can reach a tainted resource to turn drain off.
	if err != nil && change.Prior == nil {
		state.Drain = types.BoolValue(false)
	}
	call.Notes.noteApply(request, result)
	call.Notes.History.Unfinished = err != nil && (change.Prior == nil || result.Applied || request.Unfinished)
	disabledNow := result.Applied && !request.Desired.Enabled && change.Prior != nil && change.Prior.Enabled.ValueBool()
	call.Notes.History.Paused = disabledNow || request.Paused && !state.Enabled.ValueBool()
	return state, true, err
}

// stateAfter is the planned state if every step has run, and otherwise the prior one with what the server holds.
func stateAfter(change base.Change[*model], result subscription.Result) *model {
	state := change.Planned
	if !result.Applied && change.Prior != nil {
		state = new(*change.Prior)
		// A destroy needs these arguments in the state when the publisher is gone, which is also when other changes fail.
		state.KeepSlot, state.Drain, state.Publisher = change.Planned.KeepSlot, change.Planned.Drain, change.Planned.Publisher
	}
	if result.Skipped {
		state.SkipLSN = change.Planned.SkipLSN
	}
	if state.Pending.IsUnknown() {
		state.Pending = pendingList(result.Pending)
	}
	state.resolve(result.Live)
	if !result.Applied && result.Live != nil {
		state.refresh(result.Live)
	}
	return state
}

func parseRemoval(call *base.Call[notes], removal base.Removal[*model]) subscription.Removal {
	prior, copiesInto := removal.Prior, call.Notes.CopiesInto
	var successor *subscription.Successor
	if removal.Replaced() && copiesInto != nil && (*copiesInto == "" || *copiesInto == call.Object.Database) {
		successor = &subscription.Successor{Publications: call.Notes.CopiesFrom, Tables: call.Notes.Copies, OfTaint: removal.Reason == base.Tainted}
	}
	return subscription.Removal{
		Database: call.Object.Database, Prior: prior.subscription(), KeepSlot: prior.KeepSlot.ValueBool(), MadeSlot: prior.CreateSlot.ValueBool(),
		Access: prior.access(), Drain: prior.Drain.ValueBool(),
		Waivers: removal.Waivers, Replaced: removal.Replaced(), Ledger: call.Notes.Ledger, Past: call.Notes.past(),
		Successor: successor, Heir: call.Notes.Heir,
	}
}

func (feature) Remove(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) error {
	request := parseRemoval(call, removal)
	warnings, err := subscription.Remove(ctx, call.Client, request)
	// A plan without a refresh does not see a tainted resource's notes, and after an untaint the next apply must wait for the subscription.
	if removal.Reason == base.Tainted {
		call.Notes.History.Unfinished = true
	}
	if err == nil {
		base.AddReports(call.Diagnostics, call.Reports(request.Subject(), warnings, request.Waivers), nil)
	}
	return err
}
