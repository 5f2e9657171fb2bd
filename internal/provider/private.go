package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// privateState is the framework's private state, whose own type is internal.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// privateKey is a key of private state, and the type of its value.
type privateKey[T any] string

// get returns nil when the key is not set.
func (k privateKey[T]) get(ctx context.Context, diags *diag.Diagnostics, state privateState) *T {
	data, more := state.GetKey(ctx, string(k))
	if diags.Append(more...); len(data) == 0 {
		return nil
	}
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		diags.AddError("Cannot read the resource's private state", sentence(err)+" Remove the resource from the state and import it again.")
		return nil
	}
	return &value
}

// set removes the key when value is nil.
func (k privateKey[T]) set(ctx context.Context, diags *diag.Diagnostics, state privateState, value *T) {
	var data []byte
	if value != nil {
		var err error
		if data, err = json.Marshal(value); err != nil {
			diags.AddError("Cannot write the resource's private state", sentence(err))
			return
		}
	}
	diags.Append(state.SetKey(ctx, string(k), data)...)
}
