package publicationtable

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

func (feature) ReplacedBy(_ context.Context, call *base.Call[notes], change base.Change[*model]) []string {
	was, wanted := change.Prior.parse(base.StateParser()), change.Planned.parse(base.StateParser())
	var arguments []string
	if wanted.Table != was.Table {
		arguments = append(arguments, "table")
	}
	if wanted.Publication != was.Publication && !publication.Renames(call.Client, call.Object.Database, was.Publication, wanted.Publication) {
		arguments = append(arguments, "publication")
	}
	return arguments
}

func (feature) Plan(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (reconcile.Plan, error) {
	request := parseChange(call, change)
	if call.Diagnostics.HasError() || call.Object.Name == "" {
		return reconcile.Plan{Incomplete: true}, nil
	}
	// As for a publication, the plan at apply must not learn more of a filter than one that could not ask the server.
	if call.Unread {
		request.Record.Stored = ""
	}
	former := base.ObjectRef{Database: call.Object.Database, Name: request.BeforeRename(call.Client).String()}
	request.SameMember = change.Replaces != nil && (*change.Replaces == call.Object || *change.Replaces == former)
	if request.SameMember {
		request.History.Withholding = call.Notes.History.Withholding
	}
	// As for a publication, only an update can record that the configuration agrees with the server by now.
	if call.Notes.History.Withholding.NeedsUpdate() {
		change.Planned.ID = types.StringUnknown()
	}
	plan, err := publication.PlanMember(ctx, call.Client, request)
	if err != nil {
		return reconcile.Plan{}, err
	}
	if prior := change.Prior; prior != nil {
		change.Planned.Table = prior.Table
		if request.Desired.Filter != "" && request.Prior.Filter != "" && plan.Recorded[request.Table] {
			change.Planned.Filter = prior.Filter
		}
	}
	pointAtOwnArguments(plan.Reports)
	return plan.Plan, nil
}

// PlanWithoutServer leaves a filter as it is if only the server could tell it from the state's.
func (feature) PlanWithoutServer(call *base.Call[notes], change base.Change[*model]) (actions []string) {
	request := parseChange(call, change)
	if request.Desired.Filter != "" && request.Record.MayMean(request.Desired.Filter) {
		change.Planned.Filter = change.Prior.Filter
	}
	return nil
}

func (feature) PlanRemoval(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) (reconcile.Plan, error) {
	plan, err := publication.PlanMember(ctx, call.Client, parseRemoval(call, removal))
	pointAtOwnArguments(plan.Reports)
	return plan.Plan, err
}
