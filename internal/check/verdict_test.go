package check

import (
	"strings"
	"testing"
)

func TestWhatEachVerdictDoesToARun(t *testing.T) {
	// Each field says whether the run stops.
	type stops struct{ Plan, WaivedPlan, Apply, WaivedApply bool }
	for verdict, want := range map[Verdict]stops{
		Warns:                      {},
		RefusesApply:               {Apply: true},
		RefusesApplyWaivableInPlan: {Apply: true, WaivedApply: true},
		RefusesApplyUnwaivable:     {Apply: true, WaivedApply: true},
		FailsPlan:                  {Plan: true, Apply: true},
		FailsPlanWaivableInPlan:    {Plan: true, Apply: true, WaivedApply: true},
		FailsPlanUnwaivable:        {Plan: true, WaivedPlan: true, Apply: true, WaivedApply: true},
	} {
		t.Run(verdict.String(), func(t *testing.T) {
			findings, waivers := []Finding{{Code: SlotLost, Verdict: verdict}}, Waivers{{Code: SlotLost}}
			inPlan, waivedInPlan := Reports(publicationSubject, findings, nil), Reports(publicationSubject, findings, waivers)
			refusals := Refusals(publicationSubject, findings, nil)
			wantEqual(t, stops{
				Plan: inPlan[0].IsError, WaivedPlan: len(waivedInPlan) > 0 && waivedInPlan[0].IsError,
				Apply: len(refusals) > 0, WaivedApply: len(Refusals(publicationSubject, findings, waivers)) > 0,
			}, want)

			// A message offers a waiver exactly where one would silence it.
			wantEqual(t, strings.Contains(inPlan[0].Detail(), "waive = "), len(waivedInPlan) == 0)
			for _, refusal := range refusals {
				wantEqual(t, refusal.Outcome, NothingChanged)
				wantEqual(t, strings.Contains(refusal.Detail(), "waive = "), !want.WaivedApply)
			}
		})
	}
}

func TestOnlyTheVerdictDecidesARefusal(t *testing.T) {
	for _, code := range Codes() {
		wantEqual(t, Refusals(publicationSubject, []Finding{{Code: code, Verdict: Warns}}, nil), nil)
	}
}

func TestChangingAnEffectKeepsTheWaivability(t *testing.T) {
	findings := []Finding{{Code: SlotLost}, {Code: NotDrained}, {Code: UnknownIndex}}
	verdicts := func(findings []Finding) []Verdict {
		return []Verdict{VerdictOf(findings[0]), VerdictOf(findings[1]), VerdictOf(findings[2])}
	}
	wantEqual(t, verdicts(AtLeast(RefuseApply, findings)), []Verdict{RefusesApply, RefusesApplyUnwaivable, FailsPlanWaivableInPlan})
	wantEqual(t, verdicts(AtMost(RefuseApply, findings)), []Verdict{Warns, RefusesApplyUnwaivable, RefusesApplyWaivableInPlan})
	wantEqual(t, verdicts(BeforeDrop(findings)), []Verdict{Warns, FailsPlanUnwaivable, FailsPlanWaivableInPlan})
}

func TestFailOnGuard(t *testing.T) {
	for _, test := range []struct {
		finding Finding
		fails   bool
	}{
		{Finding{Code: MissingPrivilege}, false},
		{Finding{Code: MissingPrivilege, Verdict: RefusesApply}, true},
		{Finding{Code: UnidentifiedTable}, true},
		{Finding{Code: UnidentifiedTable, Verdict: Warns}, true},
	} {
		reports := FailOn{everyGuard}.Raise(Reports(publicationSubject, []Finding{test.finding}, nil))
		wantEqual(t, reports[0].IsError, test.fails)
	}
}
