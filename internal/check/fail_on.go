package check

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// The entries of fail_on that stand for several codes.
const (
	everyGuard   Code = "guard"
	everyFinding Code = "all"
)

// FailOn holds the findings that fail a plan.
type FailOn []Code

// ParseFailOn reads one entry.
func ParseFailOn(text string) (Code, error) {
	entry, allowed := Code(strings.ToLower(strings.TrimSpace(text))), append(Codes(), everyGuard, everyFinding)
	if !slices.Contains(allowed, entry) {
		return "", fmt.Errorf("%q is not guard, all or a finding's code%s; the findings guide lists the codes", ir.Abridge(text), DidYouMean(entry, allowed))
	}
	return entry, nil
}

// Raise makes errors of the warnings that are to fail a plan.
func (f FailOn) Raise(reports []Report) []Report {
	raised := slices.Clone(reports)
	for i, report := range reports {
		// Only an apply ends such a switch, and a plan that fails would keep that apply from running.
		needsApply := report.Code == SwitchoverIncomplete && report.Verdict.Effect == Warn
		chosen := slices.Contains(f, report.Code) || slices.Contains(f, everyFinding) && !needsApply || report.isGuard() && slices.Contains(f, everyGuard)
		if !chosen || report.IsError {
			continue
		}
		raised[i].IsError = true
		raised[i].Outcome = "The provider's fail_on makes this an error."
		if report.Verdict.Effect == RefuseApply {
			raised[i].Outcome += " " + outcomeInPlan[RefuseApply]
		}
	}
	return raised
}

// isGuard also holds for a warning whose code usually stops an apply, such as one of writes that are failing already.
func (r Report) isGuard() bool {
	return r.Verdict.Effect >= RefuseApply || r.Code.UsualVerdict().Effect >= RefuseApply
}
