package subscription

import (
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
)

// formerState is a subscription in cyrilgdn/postgresql's state.
type formerState struct {
	base.FormerObject
	ConnInfo     string   `json:"conninfo"`
	Publications []string `json:"publications"`
	Slot         ir.Name  `json:"slot_name"`
	CreateSlot   *bool    `json:"create_slot"`
}

var _ base.Adopter[*model] = feature{}

func (feature) Adopt(state json.RawMessage) (*model, error) {
	var old formerState
	if err := json.Unmarshal(state, &old); err != nil {
		return nil, err
	}
	m := &model{
		Common: base.NewCommon(old.Database, old.Name), Name: base.Text(old.Name), Slot: base.TextOrNull(old.Slot),
		ConnInfo: base.TextOrNull(old.ConnInfo), Publications: base.NewStringSet(old.Publications...),
		CreateSlot: types.BoolValue(old.CreateSlot == nil || *old.CreateSlot), Recopy: types.MapNull(types.StringType),
	}
	m.fillDefaults()
	return m, nil
}
