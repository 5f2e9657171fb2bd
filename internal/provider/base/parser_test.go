package base

import (
	"errors"
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
)

func TestParserLeavesOutWhatIsUnknownOrInvalid(t *testing.T) {
	type outcome struct {
		Names          ir.Names
		Unknown, Whole bool
		Errors         int
	}
	for _, test := range []struct {
		name string
		set  StringSet
		want outcome
	}{
		{"known", NewStringSet("b", "a"), outcome{Names: ir.Names{"a", "b"}, Whole: true}},
		{"null", nullSet, outcome{Whole: true}},
		{"unknown", unknownSet, outcome{Unknown: true}},
		{"unknown element", setOf(Text("a"), types.StringUnknown()), outcome{Names: ir.Names{"a"}, Unknown: true}},
		{"null element", setOf(Text("a"), types.StringNull()), outcome{Names: ir.Names{"a"}, Errors: 1}},
		{"invalid element", NewStringSet("a", ""), outcome{Names: ir.Names{"a"}, Errors: 1}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var diags diag.Diagnostics
			p := NewParser(&diags)
			names := p.Names(path.Root("column_lists").AtMapKey("t"), test.set)
			wantEqual(t, outcome{names, p.Unknown("column_lists"), p.KnownAndValid("column_lists"), diags.ErrorsCount()}, test.want)
			wantEqual(t, p.Partial(), test.want.Unknown)
			wantEqual(t, p.KnownAndValid("name"), true)
		})
	}
}

func TestParserCanDoWithoutUnknownArguments(t *testing.T) {
	p := NewParser(&diag.Diagnostics{})
	wantEqual(t, p.Flag("enabled", types.BoolUnknown()), false)
	wantEqual(t, p.Name("owner", types.StringUnknown()), "")
	p.Disregard("enabled")
	wantEqual(t, p.Partial(), true)
	p.Disregard("owner")
	wantEqual(t, p.Partial(), false)
}

func TestParserPointsAtNoSecret(t *testing.T) {
	wrong := errors.New("it is wrong")
	for _, test := range []struct {
		argument string
		err      error
		points   bool
	}{
		{"host", wrong, true},
		{"host", fmt.Errorf("wrapped: %w", conninfo.CheckPrintable("host", "password=secret")), false},
		{"password", wrong, false},
		{"password_wo", wrong, false},
		{"connection_string", wrong, false},
		{"conninfo", wrong, false},
		{"sslkey", wrong, false},
	} {
		t.Run(test.argument, func(t *testing.T) {
			var diags diag.Diagnostics
			NewParser(&diags).Fail(path.Root(test.argument), test.err)
			_, points := diags[0].(diag.DiagnosticWithPath)
			wantEqual(t, points, test.points)
			wantEqual(t, diags[0].Summary(), "Invalid "+test.argument)
		})
	}
}

func TestParserReportsTwentyFailures(t *testing.T) {
	var diags diag.Diagnostics
	p := NewParser(&diags)
	for i := range 21 {
		p.Fail(path.Root(fmt.Sprintf("argument%d", i+1)), errors.New("it is wrong"))
	}
	wantEqual(t, diags.ErrorsCount(), 20)
	wantEqual(t, p.KnownAndValid("argument21"), false)
}
