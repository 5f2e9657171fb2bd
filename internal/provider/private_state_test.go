package provider_test

import (
	"encoding/json"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-postgresql/internal/provider"
)

type privateKeys = map[string]string

// objectNamed gives the arguments that name an object of the resource.
func objectNamed(resource string) arguments {
	switch resource {
	case "postgresql_publication_table":
		return arguments{"database": text("shop"), "publication": text("p"), "table": text("t")}
	case "postgresql_replica_identity":
		return arguments{"database": text("shop"), "table": text("t")}
	case "postgresql_switchover":
		return arguments{"database": text("shop"), "subscription": text("s")}
	default:
		return arguments{"database": text("shop"), "name": text("p")}
	}
}

// refreshOffline refreshes while the host is unknown, which loads and saves private state without a server.
func refreshOffline(t *testing.T, resource string, before privateKeys) privateKeys {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	schemas, instance := readSchemas(t), provider.New("test")
	t.Cleanup(instance.Close)
	server := instance.Server()
	configured, err := server.ConfigureProvider(t.Context(), &tfprotov6.ConfigureProviderRequest{
		Config: encodeBlock(t, schemas.Provider, arguments{"host": unknownText}),
	})
	must(err)
	wantEqual(t, configured.Diagnostics, nil)

	encoded := map[string][]byte{}
	for key, value := range before {
		encoded[key] = []byte(value)
	}
	private, err := json.Marshal(encoded)
	must(err)
	response, err := server.ReadResource(t.Context(), &tfprotov6.ReadResourceRequest{
		TypeName: resource, Private: private,
		CurrentState: encodeBlock(t, schemas.ResourceSchemas[resource], objectNamed(resource)),
	})
	must(err)
	wantEqual(t, response.Diagnostics, nil)

	var saved map[string][]byte
	must(json.Unmarshal(response.Private, &saved))
	after := privateKeys{}
	for key, value := range saved {
		after[key] = string(value)
	}
	return after
}

func TestRefreshKeepsOnlyLastingNotes(t *testing.T) {
	for _, test := range []struct {
		name, resource string
		before         privateKeys
		want           string
	}{
		{"filters of 0.1.0", "postgresql_publication",
			privateKeys{"filters": `{"public.t":"(id = 1)"}`, "unread": "true", "object": `{"name":"p"}`, "successor": `{"database":"shop"}`, "fate": "{}"},
			`{"notes":{"filters":{"public.t":"(id = 1)"}},"unread":true}`},
		{"progress of 0.1.0", "postgresql_subscription",
			privateKeys{"progress": `{"imported":true,"refresh_owed":true,"unfinished":true}`, "object": `{"name":"p"}`, "fate": "{}"},
			`{"notes":{"progress":{"imported":true,"refresh_owed":true,"unfinished":true}},"unread":true}`},
		{"slot of 0.1.0", "postgresql_replication_slot", privateKeys{"object": `{"name":"p"}`, "fate": "{}"}, `{"unread":true}`},
		{"plan of a publication", "postgresql_publication",
			privateKeys{"handover": `{"notes":{"filters":{"public.t":"true"},"successor":{}},"removal":{"reason":"replaced"}}`},
			`{"notes":{"filters":{"public.t":"true"}},"unread":true}`},
		{"plan of a subscription", "postgresql_subscription",
			privateKeys{"handover": `{"notes":{"progress":{"imported":true},"successor_copies_into":"shop"},"removal":{"reason":"replaced"}}`},
			`{"notes":{"progress":{"imported":true}},"unread":true}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantEqual(t, refreshOffline(t, test.resource, test.before), privateKeys{"handover": test.want})
		})
	}
}
