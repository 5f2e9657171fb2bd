package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// fate tells Delete why it is called. Only a plan holds it.
type fate string

const (
	// fateDestroyed marks a drop whose plan has said what is lost. Delete says it for any other: Terraform hides a plan's
	// warnings under -replace, and does not tell the plan of a tainted resource what it was called.
	fateDestroyed fate = "destroyed"
	fateSpared    fate = "spared"

	fateKey privateKey[fate] = "fate"
)

func takeFate(ctx context.Context, diags *diag.Diagnostics, planned, next privateState) fate {
	found := fateKey.get(ctx, diags, planned)
	if found == nil {
		return ""
	}
	fateKey.set(ctx, diags, next, nil)
	return *found
}
