package provider_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-postgresql/internal/provider"
)

// statesOfVersion1 holds states, and the attributes that the upgrade to version 2 fills in.
var statesOfVersion1 = []struct{ name, resource, state, filled string }{
	{"publication of 0.1.0", "postgresql_publication",
		`{"name": "p", "tables": ["t"], "publish": ["update", "insert"], "publish_via_partition_root": true, "row_filters": {"t": "id > 1"}}`,
		`{"publish_param": ["insert", "update"], "publish_via_partition_root_param": true, "drop_cascade": false,
		  "keep_other_tables": false, "other_tables": [], "except_tables": [], "all_sequences": false}`},
	{"publication of 0.2.0", "postgresql_publication",
		`{"name": "p", "publish": ["update", "insert"], "publish_param": ["update", "insert"], "publish_via_partition_root": false,
		  "publish_via_partition_root_param": false, "drop_cascade": true, "keep_other_tables": true, "other_tables": ["public.u"],
		  "except_tables": ["t"], "all_sequences": true, "timeouts": {"read": "1m"}}`, `{}`},
	{"subscription of 0.1.0", "postgresql_subscription", `{"name": "s", "publications": ["p"], "keep_slot": true}`, `{"drain": false}`},
	{"subscription that 0.2.0 has not refreshed", "postgresql_subscription", `{"name": "s", "drain": null}`, `{"drain": false}`},
	{"subscription of 0.2.0", "postgresql_subscription", `{"name": "s", "drain": true, "publisher": "source"}`, `{}`},
	{"member", "postgresql_publication_table", `{"publication": "p", "table": "t"}`, `{}`},
	{"identity", "postgresql_replica_identity", `{"table": "t", "mode": "full"}`, `{}`},
	{"policy", "postgresql_replica_identity_policy", `{"name": "rule", "on_ddl": true}`, `{}`},
	{"slot", "postgresql_replication_slot", `{"name": "s", "plugin": "pgoutput"}`, `{}`},
	{"switchover", "postgresql_switchover", `{"subscription": "s", "primary": "subscriber", "max_pause": "2s", "reverse_conninfo": "host=new", "reverse_password_wo_version": 3}`,
		`{"compare_rows": "quick", "move_clients": false}`},
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantState requires a state that has the attributes of all the JSON objects, and null for every other.
func wantState(t *testing.T, resource string, got *tfprotov6.DynamicValue, objects ...string) {
	t.Helper()
	attributes := map[string]any{}
	for _, object := range objects {
		maps.Copy(attributes, decodeJSON(t, object).(map[string]any))
	}
	merged, err := json.Marshal(attributes)
	noError(t, err)
	stateType := readSchemas(t).ResourceSchemas[resource].ValueType()
	want, err := tfprotov6.RawState{JSON: merged}.Unmarshal(stateType)
	noError(t, err)
	state, err := got.Unmarshal(stateType)
	noError(t, err)
	wantEqual[tftypes.Value](t, state, want)
}

func TestUpgradeFromVersion1FillsInOnlyWhatIsNull(t *testing.T) {
	for _, test := range statesOfVersion1 {
		t.Run(test.name, func(t *testing.T) {
			response, err := provider.New("test").Server().UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
				TypeName: test.resource, Version: 1, RawState: &tfprotov6.RawState{JSON: []byte(test.state)},
			})
			noError(t, err)
			wantEqual(t, response.Diagnostics, nil)
			wantState(t, test.resource, response.UpgradedState, test.state, test.filled)
		})
	}
}

func TestMoveFromAnotherSourceAddressUpgradesAndKeepsPrivateState(t *testing.T) {
	const private = `{"unread":"dHJ1ZQ=="}`
	for _, test := range statesOfVersion1 {
		for version, filled := range map[int64]string{1: test.filled, 2: "{}"} {
			response, err := provider.New("test").Server().MoveResourceState(t.Context(), &tfprotov6.MoveResourceStateRequest{
				SourceProviderAddress: "registry.example.com/team/postgresql", SourceTypeName: test.resource, TargetTypeName: test.resource,
				SourceSchemaVersion: version, SourceState: &tfprotov6.RawState{JSON: []byte(test.state)}, SourcePrivate: []byte(private),
			})
			noError(t, err)
			wantEqual(t, response.Diagnostics, nil)
			wantState(t, test.resource, response.TargetState, test.state, filled)
			wantEqual(t, string(response.TargetPrivate), private)
		}
	}
}

func TestUpgradeOfAMalformedStateIsAnError(t *testing.T) {
	response, err := provider.New("test").Server().UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{
		TypeName: "postgresql_publication", Version: 1, RawState: &tfprotov6.RawState{JSON: []byte(`{"tables": 1}`)},
	})
	noError(t, err)
	wantEqual(t, len(response.Diagnostics), 1)
	wantEqual(t, response.Diagnostics[0].Summary, "Cannot read the resource's state")
}
