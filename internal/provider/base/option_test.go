package base

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
)

type settings = map[ir.Option]ir.Setting

type optionModel struct {
	Failover  types.Bool
	Streaming types.String
	Publish   StringSet
}

func (m *optionModel) fields() OptionFields {
	return OptionFields{ir.Failover: {Flag: &m.Failover}, ir.Streaming: {Word: &m.Streaming}, ir.Publish: {Set: &m.Publish}}
}

var (
	nullOptions    = optionModel{types.BoolNull(), types.StringNull(), nullSet}
	unknownOptions = optionModel{types.BoolUnknown(), types.StringUnknown(), unknownSet}
	// spelledOptions and canonicalOptions mean the same, which is sameSettings.
	spelledOptions   = optionModel{types.BoolValue(true), Text("TRUE"), NewStringSet("Delete", "INSERT")}
	canonicalOptions = optionModel{types.BoolValue(true), Text("on"), NewStringSet("insert", "delete")}
	sameSettings     = settings{ir.Failover: "on", ir.Streaming: "on", ir.Publish: "insert, delete"}
	otherOptions     = optionModel{types.BoolValue(false), Text("parallel"), NewStringSet("update")}
	otherSettings    = settings{ir.Failover: "off", ir.Streaming: "parallel", ir.Publish: "update"}
)

func TestParseOptionFields(t *testing.T) {
	for _, test := range []struct {
		name    string
		model   optionModel
		want    settings
		errors  int
		partial bool
	}{
		{"any spelling", spelledOptions, sameSettings, 0, false},
		{"false is a setting", otherOptions, otherSettings, 0, false},
		{"null", nullOptions, nil, 0, false},
		{"unknown", unknownOptions, nil, 0, true},
		{"invalid", optionModel{types.BoolNull(), Text("fast"), NewStringSet("merge")}, nil, 2, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			var diags diag.Diagnostics
			p := NewParser(&diags)
			wantEqual(t, test.model.fields().Parse(p), test.want)
			wantEqual(t, diags.ErrorsCount(), test.errors)
			wantEqual(t, p.Partial(), test.partial)
		})
	}
}

func TestKeepSpellingOfOptions(t *testing.T) {
	partlyKnown := optionModel{Publish: setOf(Text("insert"), Text("delete"), types.StringUnknown())}
	for _, test := range []struct {
		name          string
		planned, want optionModel
	}{
		{"same meaning", canonicalOptions, spelledOptions},
		{"other meaning", otherOptions, otherOptions},
		{"unknown", unknownOptions, unknownOptions},
		{"unknown element", partlyKnown, partlyKnown},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.planned.fields().KeepSpelling(spelledOptions.fields())
			wantEqual(t, test.planned, test.want)
		})
	}
}

func TestKeepUnsetOptions(t *testing.T) {
	config := optionModel{types.BoolNull(), Text("off"), nullSet}
	planned := optionModel{types.BoolUnknown(), Text("off"), unknownSet}
	planned.fields().KeepUnset(config.fields(), otherOptions.fields())
	wantEqual(t, planned, optionModel{types.BoolValue(false), Text("off"), NewStringSet("update")})
}

func TestOptionsFollowTheServer(t *testing.T) {
	implied := optionModel{types.BoolValue(false), types.StringNull(), NewStringSet[string]()}
	for _, test := range []struct {
		name                string
		model               optionModel
		live                settings
		refreshed, resolved optionModel
	}{
		{"same meaning", spelledOptions, sameSettings, spelledOptions, spelledOptions},
		{"drift", spelledOptions, otherSettings, otherOptions, spelledOptions},
		{"null", nullOptions, sameSettings, canonicalOptions, nullOptions},
		{"unknown", unknownOptions, sameSettings, canonicalOptions, canonicalOptions},
		{"server lacks them", unknownOptions, nil, implied, implied},
	} {
		t.Run(test.name, func(t *testing.T) {
			refreshed, resolved := test.model, test.model
			refreshed.fields().Refresh(test.live)
			resolved.fields().ResolveUnknown(test.live)
			wantEqual(t, refreshed, test.refreshed)
			wantEqual(t, resolved, test.resolved)
		})
	}
}
