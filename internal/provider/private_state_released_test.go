package provider_test

import (
	"encoding/json"
	"testing"
)

// releasedHandovers holds every key that a release stores in each resource's private state. No one state has them all.
var releasedHandovers = map[string]string{
	"postgresql_publication": `{"unread": true, "before_drift": ["93a70063946fbe22", "8cdc414096a333d0"], "notes": {
		"filters": {"public.t": "(id > 1)"},
		"history": {
			"gaps": [{"table": "public.t", "whole": true, "swapped": true, "actions": 13, "columns": ["s"], "filter": "(id > 2)", "refiltered": true}],
			"withholding": {
				"columns": [{"table": "public.t", "oid": 16400, "restricted_as": "public.old", "names": {"2": "s"}, "listed": ["id"],
					"unclaimed": [2], "parents": ["public.parent"], "partitions": [16410]}],
				"unconfirmed": ["public.t"], "selection": {"seen": true, "entries": ["t.s"]},
				"awaits_agreement": true, "rename_refused": true, "import": "read"},
			"tables": {"stamp": "1", "marks": "AAAAAQAAAAI="}}}}`,
	"postgresql_publication_table": `{"unread": true, "notes": {
		"filter": "(id > 1)",
		"history": {"gaps": [{"table": "public.t", "whole": true}], "tables": {"stamp": "1", "marks": "AAAAAQAAAAI="}}}}`,
	"postgresql_replica_identity": `{"unread": true, "notes": {
		"partitions": {"public.ev1": {"mode": "index", "index": "ev1_key"}}, "partitioned": true,
		"left_to_others": [{"table": "public.ev2", "identity": {"mode": "full"}, "partitions": true}]}}`,
	"postgresql_replica_identity_policy": `{"unread": true, "notes": {
		"given": ["\"a.b\".t"], "declared": [{"table": "public.u", "identity": {"mode": "nothing"}, "partitions": false}]}}`,
	"postgresql_replication_slot": `{"unread": true, "before_drift": ["7845e1e70870d52e"]}`,
	"postgresql_subscription": `{"unread": true, "notes": {
		"progress": {"imported": true, "refresh_owed": true, "unfinished": true, "paused": true, "held": true, "emptied": ["public.t"], "recopying": true},
		"tables": {"public.t": 16400}, "recreated": {"public.u": 16410}, "overlapped": ["public.t"]}}`,
	"postgresql_switchover": `{"unread": true, "notes": {"imported_with": "source"}}`,
}

func TestRefreshKeepsEveryReleasedKey(t *testing.T) {
	for resource, handover := range releasedHandovers {
		t.Run(resource, func(t *testing.T) {
			saved := refreshOffline(t, resource, privateKeys{"handover": handover})
			wantEqual(t, decodeJSON(t, saved["handover"]), decodeJSON(t, handover))
		})
	}
}

func decodeJSON(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
