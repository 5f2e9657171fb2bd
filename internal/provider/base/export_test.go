package base

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
)

// StateDigester is any resource that NewResource has made.
type StateDigester interface {
	DigestOfState(ctx context.Context, diags *diag.Diagnostics, state tfsdk.State) Digest
}

// DigestOfState gives the digest that a refresh stores when it replaces the state.
func (l *lifecycle[M, N]) DigestOfState(ctx context.Context, diags *diag.Diagnostics, state tfsdk.State) Digest {
	return digest(decodeModel[M](ctx, diags, state))
}
