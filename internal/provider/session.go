package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// session is a configured provider. It is nil during terraform validate.
type session struct {
	*reconcile.Client
	showSQL bool
}

// database resolves a database argument. It is "" while that is unknown.
func (s *session) database(value types.String) ir.Name {
	if value.IsNull() {
		return s.Database()
	}
	return ir.Name(value.ValueString())
}

// planDatabase fills in the provider's database, and reports whether the resource moves and so must be replaced.
func (s *session) planDatabase(config, prior types.String, resp *resource.ModifyPlanResponse) (planned types.String, moves bool) {
	switch planned = config; {
	case !config.IsNull():
	case s.Database() != "":
		planned = text(s.Database())
	case prior.IsNull():
		planned = types.StringUnknown()
	default:
		planned = prior
	}
	if moves = !prior.IsNull() && !planned.Equal(prior); moves {
		resp.RequiresReplace.Append(path.Root("database"))
	}
	return planned, moves
}

// show adds a plan's findings and, if the provider asks for it and the resource changes, its SQL.
func (s *session) show(diags *diag.Diagnostics, subject check.Subject, plan reconcile.Plan, changes bool, keys mapKeys) {
	addReports(diags, plan.Reports, keys)
	if !s.showSQL || !changes || diags.HasError() {
		return
	}
	if plan.SQL != "" {
		diags.AddWarning(subject.String()+": planned SQL", check.Indent(plan.SQL))
	} else if plan.Incomplete {
		diags.AddWarning(subject.String()+": planned SQL", "The SQL depends on values that are not known until apply.")
	}
}

const defaultTimeout = 20 * time.Minute

// limit applies one entry of a timeouts block.
func limit(ctx context.Context, diags *diag.Diagnostics, entry func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)) (context.Context, context.CancelFunc) {
	timeout, more := entry(ctx, defaultTimeout)
	diags.Append(more...)
	return context.WithTimeout(ctx, timeout)
}

func text[S ~string](value S) types.String { return types.StringValue(string(value)) }

func textOrNull[S ~string](value S) types.String {
	if value == "" {
		return types.StringNull()
	}
	return text(value)
}

// objectID joins a database and a name, once both are known.
func objectID(database types.String, names ...ir.Name) types.String {
	if database.IsUnknown() || names[0] == "" {
		return types.StringUnknown()
	}
	return text(ir.Dotted(append([]ir.Name{ir.Name(database.ValueString())}, names...)...))
}

// query runs work that needs the server and has no timeouts block, and reports whether it succeeded.
func (s *session) query(ctx context.Context, diags *diag.Diagnostics, op operation, work func(context.Context) error) bool {
	switch {
	case diags.HasError():
		return false
	case s == nil || s.Offline():
		return !op.failed(diags, pg.ErrOffline)
	}
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	return !op.failed(diags, work(ctx))
}
