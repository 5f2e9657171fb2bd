package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-postgresql/internal/provider/publication"
)

// UpgradeResourceState fills in attributes that a schema has gained. The framework has no hook for a state of the
// current version, and a higher version would keep earlier releases from reading it.
func (s server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if req.TypeName == publication.TypeName && req.RawState != nil {
		req.RawState.JSON = publication.CompleteState(req.RawState.JSON)
	}
	return s.frameworkServer.UpgradeResourceState(ctx, req)
}
