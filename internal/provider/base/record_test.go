package base

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/check"
)

func TestDuplicateDeclarations(t *testing.T) {
	type testRecord = record[Model, NoNotes]
	after := func(earlier declaration) testRecord { return testRecord{declarations: []declaration{earlier}} }
	object, setting := &Type{Key: NameKey("")}, &Type{Key: TableKey(), IsSetting: true}
	departed := testRecord{departures: []check.Waivers{nil}}
	creates, keeps := declaration{digest: "a"}, declaration{digest: "a", keeps: true}
	applied := declaration{digest: "a", keeps: true, unchanged: true}
	appliedOtherwise := declaration{digest: "b", keeps: true, unchanged: true}
	for _, test := range []struct {
		name         string
		resourceType *Type
		record       testRecord
		own          declaration
		want         []string
	}{
		{"alone", object, testRecord{}, keeps, nil},
		{"seems tainted beside a rename", object, departed, declaration{digest: "a", keeps: true, mayBeCreate: true}, nil},
		{"keeps what another drops", object, departed, keeps, []string{"error at : one resource of this run drops or renames it, and another still manages it"}},
		{"creates what another drops", object, departed, creates, nil},
		{"keeps a setting that another drops", setting, departed, keeps, nil},
		{"both keep it alike", object, after(keeps), keeps, []string{"warning at name: another resource of this run declares it too"}},
		{"both create it", object, after(creates), creates, []string{"error at name: another resource of this run declares it too, so a create must fail"}},
		{"creates what another keeps", object, after(keeps), creates, []string{"error at name: another resource of this run declares it too, so a create must fail"}},
		{"one has changed", object, after(appliedOtherwise), keeps, []string{"error at name: another resource of this run declares it otherwise"}},
		{"both were applied", object, after(appliedOtherwise), applied, []string{"warning at name: another resource of this run declares it otherwise"}},
		{
			"agrees with only the first of two", object, testRecord{declarations: []declaration{applied, appliedOtherwise}}, keeps,
			[]string{"warning at name: another resource of this run declares it too", "error at name: another resource of this run declares it otherwise"},
		},
		{"settings agree", setting, after(creates), creates, []string{"warning at table: another resource of this run declares it too"}},
		{"settings differ", setting, after(appliedOtherwise), creates, []string{"error at table: another resource of this run declares it otherwise"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, conflict := range test.record.conflictsWith(test.resourceType, test.own) {
				finding := conflict.finding
				wantEqual(t, finding.Code, check.DeclaredTwice)
				severity := "error"
				if !finding.StopsApply() {
					severity = "warning"
				}
				got = append(got, fmt.Sprintf("%s at %s: %s", severity, finding.Attribute, finding.Problem))
			}
			wantEqual(t, got, test.want)
		})
	}
}
