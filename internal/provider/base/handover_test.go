package base

import (
	"context"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-postgresql/internal/check"
)

// privateKeys stands in for the framework's private state, which only the framework can make.
type privateKeys map[string]string

func (p privateKeys) GetKey(_ context.Context, key string) ([]byte, diag.Diagnostics) {
	return []byte(p[key]), nil
}

func (p privateKeys) SetKey(_ context.Context, key string, value []byte) diag.Diagnostics {
	if len(value) == 0 {
		delete(p, key)
	} else {
		p[key] = string(value)
	}
	return nil
}

type testNotes struct {
	Filters   map[string]string `json:"filters,omitempty"`
	Progress  map[string]bool   `json:"progress,omitempty"`
	Successor string            `json:"successor,omitempty"`
}

func (n testNotes) ForState() testNotes { return testNotes{Filters: n.Filters, Progress: n.Progress} }

type testHandover = Handover[testNotes]

func TestPrivateKeysOfRelease010BecomeAHandover(t *testing.T) {
	for _, test := range []struct {
		name    string
		private privateKeys
		loaded  testHandover
		saved   privateKeys
	}{
		{"empty", privateKeys{}, testHandover{}, nil},
		{"unread", privateKeys{"unread": "true"}, testHandover{Unread: true}, privateKeys{"handover": `{"unread":true}`}},
		{"notes", privateKeys{"filters": `{"public.t":"true"}`, "progress": `{"imported":true}`},
			testHandover{Notes: testNotes{Filters: map[string]string{"public.t": "true"}, Progress: map[string]bool{"imported": true}}},
			privateKeys{"handover": `{"notes":{"filters":{"public.t":"true"},"progress":{"imported":true}}}`}},
		{"leftovers", privateKeys{"object": `{"name":"p"}`, "successor": `"q"`, "fate": "{}"}, testHandover{}, nil},
		{"handover comes first", privateKeys{"handover": `{"before_drift":["a"]}`, "unread": "true", "filters": `{"public.t":"true"}`},
			testHandover{BeforeDrift: []Digest{"a"}}, privateKeys{"handover": `{"before_drift":["a"]}`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var diags diag.Diagnostics
			handover := loadHandover[testNotes](t.Context(), &diags, test.private)
			wantEqual(t, *handover, test.loaded)
			handover.saveInState(t.Context(), &diags, test.private)
			wantEqual(t, test.private, test.saved)
			wantEqual(t, diags, nil)
		})
	}
}

func TestPlanCarriesTheWholeHandoverAndStateOnlyWhatLasts(t *testing.T) {
	filters := map[string]string{"public.t": "true"}
	handover := &testHandover{
		Notes: testNotes{Filters: filters, Successor: "q"}, Unread: true, BeforeDrift: []Digest{"a", "b"},
		Removal: &PlannedRemoval{
			Reason: Replaced, Object: ObjectRef{"shop", "p"}, Arguments: []string{"name"}, Announced: true,
			Waivers: check.Waivers{{Code: check.PublicationInUse, Object: "p"}},
		},
	}
	var diags diag.Diagnostics
	private := privateKeys{}
	handover.saveInPlan(t.Context(), &diags, private)
	wantEqual(t, loadHandover[testNotes](t.Context(), &diags, private), handover)

	handover.saveInState(t.Context(), &diags, private)
	wantEqual(t, private, privateKeys{"handover": `{"notes":{"filters":{"public.t":"true"}},"unread":true,"before_drift":["a","b"]}`})

	onlyPlanned := &testHandover{Notes: testNotes{Successor: "q"}, Removal: &PlannedRemoval{Reason: Tainted}}
	onlyPlanned.saveInState(t.Context(), &diags, private)
	wantEqual(t, private, nil)
	wantEqual(t, diags, nil)
}

func TestMalformedPrivateStateIsAnError(t *testing.T) {
	for _, key := range []string{"handover", "filters"} {
		var diags diag.Diagnostics
		loadHandover[testNotes](t.Context(), &diags, privateKeys{key: "[1]"})
		if diags.ErrorsCount() != 1 || diags[0].Summary() != "Cannot read the resource's private state" {
			t.Errorf("%s: got %v", key, diags)
		}
	}
}

func TestHandoverKeepsTheLastFourDrifts(t *testing.T) {
	var handover testHandover
	for _, before := range []Digest{"a", "b", "c", "d", "e"} {
		handover.noteDrift(before)
	}
	wantEqual(t, handover.BeforeDrift, []Digest{"b", "c", "d", "e"})
}
