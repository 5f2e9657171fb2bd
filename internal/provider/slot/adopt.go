package slot

import (
	"encoding/json"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
)

// formerState is a slot in cyrilgdn/postgresql's state.
type formerState struct {
	base.FormerObject
	Plugin ir.Name `json:"plugin"`
}

var _ base.Adopter[*model] = feature{}

func (feature) Adopt(state json.RawMessage) (*model, error) {
	var old formerState
	if err := json.Unmarshal(state, &old); err != nil {
		return nil, err
	}
	m := &model{Common: base.NewCommon(old.Database, old.Name), Name: base.Text(old.Name)}
	m.refresh(&ir.Slot{Name: old.Name, Plugin: old.Plugin})
	return m, nil
}
