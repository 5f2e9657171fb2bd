package subscription

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/provider/base"
)

// A refresh fills pending, and a plan empties it. A plan cannot fill it: Terraform plans again before it applies, when the
// same run may have changed a publication, and fails if a known value has changed.

func pendingList(entries []string) types.List {
	elements := make([]attr.Value, len(entries))
	for i, entry := range entries {
		elements[i] = base.Text(entry)
	}
	return types.ListValueMust(types.StringType, elements)
}

// worksOffPending reports whether the refresh has found tables to take on or give up, and the subscription is to run. Without
// wait_for_sync, what sync_schema lists may have to wait for a copy, so only the plan can tell of that.
func worksOffPending(change base.Change[*model]) bool {
	isDue := change.Prior.SyncSchema.IsNull() || change.Planned.WaitForSync.ValueBool()
	return len(change.Prior.Pending.Elements()) > 0 && change.Planned.Enabled.ValueBool() && isDue
}

// pendingOfRefresh is the planned value for a change that may refresh. It is known only if the state names the tables, and
// so does not depend on the servers.
func pendingOfRefresh(change base.Change[*model]) types.List {
	planned, prior := change.Planned, change.Prior
	leavesNothing := planned.SyncSchema.IsNull() || planned.WaitForSync.ValueBool()
	if len(prior.Pending.Elements()) > 0 && planned.Enabled.ValueBool() && leavesNothing && planned.Publications.Equal(prior.Publications) {
		return pendingList(nil)
	}
	return types.ListUnknown(types.StringType)
}
