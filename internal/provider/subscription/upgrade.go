package subscription

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/provider/base"
)

var _ base.Upgrader[*model] = feature{}

func (feature) UpgradeFromVersion1(state *model) {
	if state.Drain.IsNull() {
		state.Drain = types.BoolValue(false)
	}
}
