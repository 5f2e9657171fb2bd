package switchover

import (
	"cmp"
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/switchover"
)

// NewResource makes the resource.
func NewResource(session *base.Session) resource.Resource {
	return base.NewResource(session, feature{})
}

type feature struct{}

type notes struct {
	// ImportedWith is the key of publishers that the subscriber's record gave. It is set from an import until the first apply.
	ImportedWith string `json:"imported_with,omitempty"`
	// FailedOverTo is set while a failover has left the other side out, whose own record may still say that it is the primary.
	FailedOverTo ir.Side `json:"failed_over_to,omitempty"`
}

func (n *notes) noteFailover(failedOver bool, primary ir.Side) {
	n.FailedOverTo = ""
	if failedOver {
		n.FailedOverTo = primary
	}
}

func (n notes) ForState() notes { return n }

func (feature) Validate(p *base.Parser, config *model) base.Validation {
	config.parse(p)
	return base.Validation{}
}

func (feature) UpgradeFromVersion1(state *model) { state.fillDefaults() }

func (feature) Import(ctx context.Context, client *reconcile.Client, object base.ObjectRef) (notes, error) {
	publisher, err := switchover.FindPublisher(ctx, client, object.Database, ir.Name(object.Name))
	return notes{ImportedWith: publisher}, err
}

func (feature) Read(ctx context.Context, call *base.Call[notes], state *model) (bool, error) {
	if state.Publisher.IsNull() {
		state.Publisher = base.Text(call.Notes.ImportedWith)
	}
	live, err := switchover.Read(ctx, call.Client, state.switchover(call.Object.Database))
	if live == nil {
		return false, err
	}
	refresh(state, call.Notes, live)
	return true, nil
}

func refresh(state *model, known *notes, live *switchover.Live) {
	if live.BothSidesRead || live.FailedOver {
		known.noteFailover(live.FailedOver, live.Primary)
	}
	live.Primary = cmp.Or(known.FailedOverTo, live.Primary)
	state.refresh(live)
}

func parseChange(call *base.Call[notes], change base.Change[*model]) switchover.Change {
	request := change.Config.parse(base.NewParser(call.Diagnostics))
	request.Desired.Database, request.Reconnect = call.Object.Database, true
	if prior := change.Prior; prior != nil {
		p := base.StateParser()
		request.PriorPrimary = prior.primary(p)
		if change.Config.Primary.IsNull() {
			request.Desired.Primary = request.PriorPrimary
		}
		request.Reconnect = !maps.Equal(change.Config.reverse(p), prior.reverse(p)) || !change.Planned.PasswordVersion.Equal(prior.PasswordVersion)
	}
	return request
}

// Apply keeps a create that fails out of the state. Terraform would taint and replace the resource, whereas the next
// create can go on from what this one has left.
func (feature) Apply(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (*model, bool, error) {
	request := parseChange(call, change)
	if call.Diagnostics.HasError() {
		return nil, false, nil
	}
	request.Warn = func(reports []check.Report) { base.AddReports(call.Diagnostics, reports, nil) }
	if change.Config.Primary.IsNull() && !change.Planned.Primary.IsUnknown() {
		request.Desired.Primary = change.Planned.primary(base.StateParser())
	}
	result, err := switchover.Apply(ctx, call.Client, request)
	if err == nil {
		call.Notes.ImportedWith = ""
		call.Notes.noteFailover(result.FailedOver, result.Primary)
		return stateAfter(change.Planned, result), true, nil
	}
	if change.Prior == nil {
		return nil, false, err
	}
	state := new(*change.Prior)
	if result.Live != nil {
		refresh(state, call.Notes, result.Live)
	}
	if result.Pause != 0 {
		state.LastPause = pauseText(result.Pause)
	}
	return state, true, err
}

func stateAfter(planned *model, result switchover.Result) *model {
	planned.Writable, planned.Pending = base.Text(result.Primary), textList(nil)
	if planned.Primary.IsUnknown() {
		planned.Primary = base.Text(result.Primary)
	}
	if planned.LastPause.IsUnknown() {
		planned.LastPause = pauseText(result.Pause)
	}
	return planned
}

func parseRemoval(call *base.Call[notes], removal base.Removal[*model]) switchover.Removal {
	return switchover.Removal{Prior: removal.Prior.switchover(call.Object.Database), Waivers: removal.Waivers, Replaced: removal.Replaced()}
}

func (feature) Remove(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) error {
	return switchover.Remove(ctx, call.Client, parseRemoval(call, removal))
}
