package publication

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/provider/base"
)

var _ base.Upgrader[*model] = feature{}

func (feature) UpgradeFromVersion1(state *model) {
	for _, flag := range []*types.Bool{&state.AllSequences, &state.KeepOtherTables, &state.DropCascade} {
		if flag.IsNull() {
			*flag = types.BoolValue(false)
		}
	}
	for _, tables := range []*types.List{&state.Except, &state.OtherTables} {
		if tables.IsNull() {
			*tables = base.TableList(nil)
		}
	}
	if state.FormerPublish.IsNull() {
		state.FormerPublish = operationList(state.Publish)
	}
	if state.FormerViaRoot.IsNull() {
		state.FormerViaRoot = state.ViaRoot
	}
}
