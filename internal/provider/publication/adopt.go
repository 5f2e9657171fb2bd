package publication

import (
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
)

// formerState is a publication in cyrilgdn/postgresql's state.
type formerState struct {
	base.FormerObject
	Owner       ir.Name  `json:"owner"`
	AllTables   bool     `json:"all_tables"`
	Tables      []string `json:"tables"`
	Publish     []string `json:"publish_param"`
	ViaRoot     bool     `json:"publish_via_partition_root_param"`
	DropCascade bool     `json:"drop_cascade"`
}

var _ base.Adopter[*model] = feature{}

func (feature) Adopt(state json.RawMessage) (*model, error) {
	var old formerState
	if err := json.Unmarshal(state, &old); err != nil {
		return nil, err
	}
	p := &ir.Publication{
		Name: old.Name, Owner: old.Owner, AllTables: old.AllTables, ViaRoot: old.ViaRoot,
		Tables: map[ir.TableName]ir.Member{}, Generated: ir.GeneratedNone,
	}
	for _, name := range old.Publish {
		action, _ := ir.ParseAction(name) // The refresh that follows corrects whatever is left out here.
		p.Publish |= action
	}
	// That state lists the expansion, which for all_tables is every table.
	if !old.AllTables {
		for _, table := range old.Tables {
			if schema, name, qualified := strings.Cut(table, "."); qualified {
				p.Tables[ir.TableName{Schema: ir.Name(schema), Name: ir.Name(name)}] = ir.Member{}
			}
		}
	}
	adopted := newModel(old.Database, p)
	adopted.DropCascade = types.BoolValue(old.DropCascade)
	return adopted, nil
}
