package subscription

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

func (feature) ReplacedBy(context.Context, *base.Call[notes], base.Change[*model]) []string {
	return nil
}

func (feature) Plan(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (reconcile.Plan, error) {
	change, vanished := createIfVanished(change)
	config, planned := change.Config, change.Planned
	switch {
	case !config.KeepSlot.IsNull():
		planned.KeepSlot = config.KeepSlot
	case planned.CreateSlot.IsUnknown():
		planned.KeepSlot = types.BoolUnknown()
	default:
		planned.KeepSlot = types.BoolValue(!planned.CreateSlot.ValueBool())
	}
	if change.Prior == nil {
		planCreate(call, change)
	} else {
		keepUnset(call, change)
	}
	request := parseChange(call, change)
	if call.Diagnostics.HasError() {
		return reconcile.Plan{}, nil
	}

	request.Desired.Name, request.Replaces = cmp.Or(request.Desired.Name, base.UnknownName), change.Replaces != nil
	request.Recreates, call.Notes.Heir = vanished, request.AsHeir()
	if change.Replaces != nil && change.Replaces.Database == call.Object.Database {
		request.Predecessor = ir.Name(change.Replaces.Name)
	} else if change.Replaces != nil {
		request.FormerTables = ir.SortedTables(call.Notes.Tables)
	}
	plan, err := subscription.Plan(ctx, call.Client, request)
	if err != nil {
		return reconcile.Plan{}, err
	}
	plan.Reports = append(plan.Reports, subscription.AnnounceCreate(call.Client, request)...)
	password := subscribing.Password(config.conninfo(base.StateParser()))
	plan.Reports = append(plan.Reports, call.Reports(subscription.Subject(request.Desired.Name), password, request.Waivers)...)
	if change.Prior != nil {
		completeUpdate(change, request, plan, call.Notes.History)
	} else {
		call.Notes.CopiesFrom, call.Notes.Copies = request.Desired.Publications, plan.Added
	}
	return plan.Plan, nil
}

func planCreate(call *base.Call[notes], change base.Change[*model]) {
	config, planned, p := change.Config, change.Planned, base.NewParser(call.Diagnostics)
	if config.ConnInfo.IsNull() && config.Server.IsNull() {
		p.Fail(path.Root("conninfo"), errors.New("a new subscription needs conninfo; say where the publisher is, or from PostgreSQL 19 name a foreign server in server"))
	}
	checkStart(p, config, planned)
	planned.ConnInfo, planned.Server = config.ConnInfo, config.Server
	if config.Slot.IsNull() && !config.Name.IsUnknown() {
		planned.Slot = base.Text(defaultSlot(p, ir.Name(call.Object.Name)))
	}
	if planned.CopyData.ValueBool() || planned.CopyData.IsUnknown() {
		call.Notes.CopiesInto = &call.Object.Database
	}
}

// keepUnset plans the prior value of each argument that the configuration leaves alone or only spells otherwise.
func keepUnset(call *base.Call[notes], change base.Change[*model]) {
	config, planned, prior := change.Config, change.Planned, change.Prior
	planned.options().KeepUnset(config.options(), prior.options())
	planned.options().KeepSpelling(prior.options())
	if call.Notes.History.Held && !config.Enabled.IsUnknown() {
		planned.Enabled = prior.Enabled
	}
	if config.Owner.IsNull() {
		planned.Owner = prior.Owner
	}
	if config.Slot.IsNull() {
		planned.Slot = prior.Slot
	}
	// A subscription that has lost its slot_name cannot be enabled without one.
	if planned.Slot.IsNull() && planned.Enabled.ValueBool() {
		planned.Slot = base.Text(defaultSlot(base.NewParser(call.Diagnostics), ir.Name(prior.Name.ValueString())))
	}
	planned.ConnInfo, planned.Server = config.ConnInfo, config.Server
	wanted, had := config.conninfo(base.StateParser()), prior.conninfo(base.StateParser())
	if config.Server.IsNull() && (config.ConnInfo.IsNull() || wanted != nil && maps.Equal(wanted, had)) {
		planned.ConnInfo, planned.Server = prior.ConnInfo, prior.Server
	}
	// An unknown value may yet turn out null, and leave the prior connection alone.
	if config.ConnInfo.IsUnknown() && config.Server.IsNull() && !prior.Server.IsNull() || config.Server.IsUnknown() && config.ConnInfo.IsNull() {
		planned.ConnInfo, planned.Server = types.StringUnknown(), types.StringUnknown()
	}
}

// completeUpdate plans what depends on the server's answers.
func completeUpdate(change base.Change[*model], request subscription.Change, plan subscription.Planned, earlier history) {
	planned, prior := change.Planned, change.Prior
	// An import leaves the password out of the state, where it can stay out while the server has the same.
	wanted, had := change.Config.conninfo(base.StateParser()), prior.conninfo(base.StateParser())
	if plan.Connected && len(had.Secrets()) == 0 && maps.Equal(wanted.Public(), had) {
		planned.ConnInfo = prior.ConnInfo
	}
	planned.TableCount, planned.Pending = prior.TableCount, prior.Pending

	nothingToApply := base.SameModel(planned, prior) || earlier.Imported && !request.Partial && onlyClientSideArgumentsDiffer(change, plan.Connected)
	waits := earlier.Unfinished && request.WaitForSync && request.Desired.Enabled
	// The publisher may gain a table between the plan and the apply, which then refreshes too.
	mayRefresh := plan.Incomplete || request.Access.Configured() || !planned.RefreshTriggers.Equal(prior.RefreshTriggers)
	switch {
	case worksOffPending(change) || plan.Refreshes || plan.ChangesSchema || plan.Recopies || waits || !nothingToApply && mayRefresh:
		planned.TableCount, planned.Pending = types.Int64Unknown(), pendingOfRefresh(change)
	case nothingToApply:
		*planned = *prior
	}
}

// onlyClientSideArgumentsDiffer reports whether the plan differs from the state in nothing but arguments that no import
// can know and that every later apply reads from the configuration. A destroy reads keep_slot, publisher and drain from
// the state, so those must get there.
func onlyClientSideArgumentsDiffer(change base.Change[*model], connected bool) bool {
	planned, prior := *change.Planned, change.Prior
	if connected {
		planned.PasswordVersion = prior.PasswordVersion
	}
	planned.CreateSlot, planned.CopyData = prior.CreateSlot, prior.CopyData
	planned.WaitForSync, planned.CheckPublisher = prior.WaitForSync, prior.CheckPublisher
	if change.Config.KeepSlot.IsNull() && prior.KeepSlot.ValueBool() {
		planned.KeepSlot = prior.KeepSlot
	}
	return base.SameModel(&planned, prior)
}

func (feature) PlanRemoval(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) (reconcile.Plan, error) {
	request := parseRemoval(call, removal)
	plan, err := subscription.PlanRemoval(ctx, call.Client, request)
	plan.Reports = append(plan.Reports, subscription.AnnounceDestroy(call.Client, request)...)
	return plan, err
}
