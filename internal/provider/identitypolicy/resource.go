package identitypolicy

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/identitypolicy"
)

// NewResource makes the resource.
func NewResource(session *base.Session) resource.Resource {
	return base.NewResource(session, feature{})
}

type feature struct{}

type notes struct{ identitypolicy.Memory }

func (n notes) ForState() notes { return n }

func (feature) Validate(p *base.Parser, config *model) base.Validation {
	config.parse(p)
	return base.Validation{}
}

func (feature) Import(ctx context.Context, client *reconcile.Client, object base.ObjectRef) (notes, error) {
	return notes{}, identitypolicy.Find(ctx, client, object.Database, ir.Name(object.Name))
}

func (feature) Read(ctx context.Context, call *base.Call[notes], state *model) (bool, error) {
	live, err := identitypolicy.Read(ctx, call.Client, call.Object.Database, state.policy(), call.Notes.Memory)
	if live == nil {
		return false, err
	}
	state.refresh(live)
	call.Notes.Memory = live.Memory
	return true, nil
}

func parseChange(p *base.Parser, call *base.Call[notes], change base.Change[*model]) identitypolicy.Change {
	request := change.Planned.parse(p)
	request.Database = call.Object.Database
	if change.Prior != nil {
		request.Prior, request.Memory = change.Prior.policy(), call.Notes.Memory
	}
	return request
}

func (feature) ReplacedBy(context.Context, *base.Call[notes], base.Change[*model]) []string {
	return nil
}

func (feature) Plan(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (reconcile.Plan, error) {
	p := base.NewParser(call.Diagnostics)
	request := parseChange(p, call, change)
	change.Planned.DifferingTables, change.Planned.DifferingObjects = base.TableList(nil), base.NewStringSet[string]()
	if change.Prior != nil {
		change.Planned.keepSpelling(change.Prior)
	}
	if call.Diagnostics.HasError() || p.Partial() || request.Database == "" {
		return reconcile.Plan{Incomplete: true}, nil
	}
	return identitypolicy.Plan(ctx, call.Client, request)
}

func (feature) Apply(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (*model, bool, error) {
	request := parseChange(base.NewParser(call.Diagnostics), call, change)
	if call.Diagnostics.HasError() {
		return nil, false, nil
	}
	var err error
	call.Notes.Memory, err = identitypolicy.Apply(ctx, call.Client, request)
	// A create that has failed halfway leaves no state, since a tainted policy would be taken down before it is tried again.
	return change.Planned, err == nil, err
}

func parseRemoval(call *base.Call[notes], removal base.Removal[*model]) identitypolicy.Removal {
	return identitypolicy.Removal{
		Database: call.Object.Database, Prior: removal.Prior.policy(), Memory: call.Notes.Memory, Waivers: removal.Waivers,
		KeepsIdentities: removal.Replaced() && !slices.Contains(removal.Arguments, "database"),
	}
}

func (feature) PlanRemoval(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) (reconcile.Plan, error) {
	plan, memory, err := identitypolicy.PlanRemoval(ctx, call.Client, parseRemoval(call, removal))
	call.Notes.Memory = memory
	return plan, err
}

func (feature) Remove(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) error {
	kept, err := identitypolicy.Remove(ctx, call.Client, parseRemoval(call, removal))
	base.AddReports(call.Diagnostics, kept, nil)
	return err
}
