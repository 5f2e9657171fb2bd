package publication

import (
	"encoding/json"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
)

// CompleteState fills in the attributes that the resource has gained since a state was written. A refresh would too, but
// a plan may come without one. A state that it cannot read is returned as it is, for the framework to judge.
func CompleteState(state json.RawMessage) json.RawMessage {
	var attributes map[string]json.RawMessage
	var publish []ir.Setting
	if json.Unmarshal(state, &attributes) != nil || json.Unmarshal(attributes[string(ir.Publish)], &publish) != nil {
		return state
	}
	operations, _ := operationsIn(base.NewStringSet(publish...))
	list, err := json.Marshal(append([]string{}, operations...))
	if err != nil {
		return state
	}
	for name, value := range map[string]json.RawMessage{
		formerPublish: list, formerViaRoot: attributes[string(ir.PublishViaRoot)], dropCascade: json.RawMessage("false"),
		"keep_other_tables": json.RawMessage("false"), "other_tables": json.RawMessage("[]"),
		"except_tables": json.RawMessage("[]"), "all_sequences": json.RawMessage("false"),
	} {
		if had, present := attributes[name]; !present || string(had) == "null" {
			attributes[name] = value
		}
	}
	completed, err := json.Marshal(attributes)
	if err != nil {
		return state
	}
	return completed
}
