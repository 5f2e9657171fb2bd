package base_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/provider/identitypolicy"
	"terraform-provider-postgresql/internal/provider/publication"
	"terraform-provider-postgresql/internal/provider/publicationtable"
	"terraform-provider-postgresql/internal/provider/replicaidentity"
	"terraform-provider-postgresql/internal/provider/slot"
	"terraform-provider-postgresql/internal/provider/subscription"
	"terraform-provider-postgresql/internal/provider/switchover"
)

// releasedDigests holds what version 0.2.0 computes for each state. Users' states hold such digests, so never change one.
var releasedDigests = []struct {
	name        string
	newResource func(*base.Session) resource.Resource
	want        base.Digest
	state       string
}{
	{"empty publication", publication.NewResource, "93a70063946fbe22", `{"database": "shop", "name": "p", "tables": [], "schemas": []}`},
	{"publication in the provider's database", publication.NewResource, "8cdc414096a333d0", `{"id": "other.p", "database": "", "name": "p"}`},
	{"publication of tables and schemas", publication.NewResource, "5153f9f8556b3548", `{
		"database": "shop", "name": "My-Pub", "owner": "app", "comment": "<é> & \"ours\"", "all_tables": false,
		"tables": ["t", "sales.Orders", "\"a.b\".t", "a.z", "a-b.c"], "schemas": ["logs", "audit"],
		"row_filters": {"t": "id > 1 AND s <> 'x'"}, "column_lists": {"t": ["s", "id"], "sales.Orders": ["id"]},
		"publish": ["delete", "INSERT"], "publish_via_partition_root": true, "publish_generated_columns": "stored"}`},
	{"publication of everything", publication.NewResource, "aee317acf12e3295", `{
		"database": "shop", "name": "p", "all_tables": true, "all_sequences": true, "except_tables": ["u", "audit.log"],
		"publish": ["update", "delete"], "publish_via_partition_root": false, "publish_generated_columns": "none"}`},
	{"publication of truncates", publication.NewResource, "79558bc2ad19ca6c", `{"database": "shop", "name": "p", "publish": ["truncate"]}`},

	{"whole table", publicationtable.NewResource, "c57b246e0826c56d", `{"database": "shop", "publication": "p", "table": "t"}`},
	{"restricted table", publicationtable.NewResource, "0668ff2d408c10ce", `{
		"database": "shop", "publication": "a.b", "table": "sales.Orders", "row_filter": "id > 1", "columns": ["s", "id"]}`},

	{"full identity", replicaidentity.NewResource, "df3694a62e61a502", `{"database": "shop", "table": "t", "mode": "FULL", "include_partitions": true}`},
	{"identity by index", replicaidentity.NewResource, "6ba6c9fab24ed72d", `{
		"database": "shop", "table": "\"a.b\".t", "mode": "index", "index": "t_key", "include_partitions": false}`},

	{"default policy", identitypolicy.NewResource, "3f26225eeb613a83", `{
		"database": "shop", "name": "rule", "include": ["*.*"], "exclude": [], "applies_to": "keyless", "on_ddl": false}`},
	{"policy with a trigger", identitypolicy.NewResource, "292696fa1ab56781", `{
		"database": "shop", "name": "the \"é\" rule", "include": ["sales.*", "t?"], "exclude": ["\"a*\".<t>"], "applies_to": "ALL", "on_ddl": true}`},

	{"default slot", slot.NewResource, "7845e1e70870d52e", `{"database": "shop", "name": "s"}`},
	{"slot with every option", slot.NewResource, "e031fad2b640f25d", `{
		"database": "shop", "name": "s", "plugin": "test_decoding", "publications": ["p"], "two_phase": true, "failover": false}`},

	{"subscription without a connection", subscription.NewResource, "fba10deee7431a16", `{"database": "shop", "name": "s", "publications": ["p"]}`},
	{"subscription by a foreign server", subscription.NewResource, "e0b44ca3a68d0c93", `{
		"database": "shop", "name": "s", "publications": ["p"], "server": "source", "enabled": true}`},
	{"subscription with every option", subscription.NewResource, "215965b54e7b1410", `{
		"database": "shop", "name": "s", "publications": ["q", "p"], "conninfo": "host=db dbname=app password=secret sslpassword=secret",
		"enabled": false, "slot_name": "slot", "owner": "app", "comment": "ours",
		"binary": true, "streaming": "parallel", "synchronous_commit": "remote_apply", "two_phase": false, "disable_on_error": true,
		"origin": "none", "password_required": false, "run_as_owner": true, "failover": true, "retain_dead_tuples": true,
		"max_retention_duration": "90s", "wal_receiver_timeout": "2m"}`},

	{"default switchover", switchover.NewResource, "92651c4e83f8c902", `{"database": "shop", "subscription": "s", "publisher": "source"}`},
	{"switchover with a reverse stream", switchover.NewResource, "1fc241d649ab2396", `{
		"database": "shop", "subscription": "s", "publisher": "source", "primary": "subscriber", "max_pause": "1500ms",
		"reverse_conninfo": "postgresql://me:secret@new:5433/app"}`},
}

func TestDigestsAreThoseOfVersion020(t *testing.T) {
	for _, test := range releasedDigests {
		t.Run(test.name, func(t *testing.T) {
			got := digestOfState(t, test.newResource(&base.Session{}), test.state)
			if got != test.want {
				t.Errorf("the digest is %s, and version 0.2.0 stored %s", got, test.want)
			}
		})
	}
}

// digestOfState takes a state as JSON, in which an attribute that is left out is null.
func digestOfState(t *testing.T, managed resource.Resource, stateJSON string) base.Digest {
	t.Helper()
	var described resource.SchemaResponse
	managed.Schema(t.Context(), resource.SchemaRequest{}, &described)
	stored := tfprotov6.RawState{JSON: []byte(stateJSON)}
	value, err := stored.Unmarshal(described.Schema.Type().TerraformType(t.Context()))
	if err != nil {
		t.Fatal(err)
	}
	var diags diag.Diagnostics
	digest := managed.(base.StateDigester).DigestOfState(t.Context(), &diags, tfsdk.State{Schema: described.Schema, Raw: value})
	if diags.HasError() {
		t.Fatal(diags)
	}
	return digest
}
