package check

import (
	"slices"
)

// BeforeDrop makes the plan of a replacement fail on what would refuse its create, since the create comes only after the
// drop. It leaves the hazards that may pass before then.
func BeforeDrop(findings []Finding) []Finding {
	mayPass := []Code{UndeclaredPublication, NameTaken, LockTableFull, StalePlan}
	raised := slices.Clone(findings)
	for i, finding := range findings {
		if finding.StopsApply() && !slices.Contains(mayPass, finding.Code) {
			raised[i] = finding.AtLeast(FailPlan)
		}
	}
	return raised
}

// Verdict is what a finding does to a run, and whether a waiver lifts that.
type Verdict struct {
	Effect Effect
	Waiver Waivability
}

// String is the verdict as the findings guide words it.
func (v Verdict) String() string {
	effects := map[Effect]string{Warn: "warns", RefuseApply: "refuses", FailPlan: "fails"}
	waivers := map[Waivability]string{WaivableInPlan: ", plan waiver only", Unwaivable: ", no waiver"}
	return effects[v.Effect] + waivers[v.Waiver]
}

// Effect is how early a finding stops a run. A greater effect includes the lesser ones.
type Effect int

// The effects.
const (
	// Warn lets the plan and the apply go ahead, though the server may still refuse the change.
	Warn Effect = iota + 1
	// RefuseApply warns in the plan, since something else in the run may cure the hazard. The apply judges it again,
	// and stops if it is still there.
	RefuseApply
	// FailPlan stops the plan, and an apply that finds the hazard.
	FailPlan
)

// Waivability is how far a waiver gets past a finding.
type Waivability int

// The degrees of waivability.
const (
	Waivable Waivability = iota
	// WaivableInPlan is for a hazard that the same run may cure, and with which no apply must go ahead.
	WaivableInPlan
	Unwaivable
)

// The verdicts that checks give.
var (
	Warns                      = Verdict{Effect: Warn}
	RefusesApply               = Verdict{Effect: RefuseApply}
	RefusesApplyWaivableInPlan = Verdict{Effect: RefuseApply, Waiver: WaivableInPlan}
	RefusesApplyUnwaivable     = Verdict{Effect: RefuseApply, Waiver: Unwaivable}
	FailsPlan                  = Verdict{Effect: FailPlan}
	FailsPlanWaivableInPlan    = Verdict{Effect: FailPlan, Waiver: WaivableInPlan}
	FailsPlanUnwaivable        = Verdict{Effect: FailPlan, Waiver: Unwaivable}
)

// RefusesApplyIf is for a hazard that refuses the change which brings it about, and otherwise warns.
func RefusesApplyIf(refuses bool) Verdict {
	if refuses {
		return RefusesApply
	}
	return Warns
}

// VerdictOf gives the finding's own verdict, or else the usual one of its code.
func VerdictOf(finding Finding) Verdict {
	if finding.Verdict != (Verdict{}) {
		return finding.Verdict
	}
	return finding.Code.UsualVerdict()
}

// StopsApply reports whether an apply that finds this is refused, unless a waiver covers it.
func (f Finding) StopsApply() bool { return VerdictOf(f).Effect >= RefuseApply }

// AtLeast gives the finding with the effect, unless it has a greater one.
func (f Finding) AtLeast(effect Effect) Finding {
	f.Verdict = VerdictOf(f)
	f.Verdict.Effect = max(f.Verdict.Effect, effect)
	return f
}

// AtLeast gives each of the findings with the effect, unless it has a greater one.
func AtLeast(effect Effect, findings []Finding) []Finding {
	raised := slices.Clone(findings)
	for i, finding := range findings {
		raised[i] = finding.AtLeast(effect)
	}
	return raised
}

// AtMost gives each of the findings with the effect, unless it has a lesser one.
func AtMost(effect Effect, findings []Finding) []Finding {
	lowered := slices.Clone(findings)
	for i, finding := range findings {
		verdict := VerdictOf(finding)
		verdict.Effect = min(verdict.Effect, effect)
		lowered[i].Verdict = verdict
	}
	return lowered
}

// WithVerdict gives each of the findings with the verdict.
func WithVerdict(verdict Verdict, findings []Finding) []Finding {
	judged := slices.Clone(findings)
	for i := range judged {
		judged[i].Verdict = verdict
	}
	return judged
}

// strictest is the verdict of a report, which holds several findings.
func strictest(findings []Finding) Verdict {
	var verdict Verdict
	for _, finding := range findings {
		own := VerdictOf(finding)
		verdict.Effect = max(verdict.Effect, own.Effect)
		verdict.Waiver = max(verdict.Waiver, own.Waiver)
	}
	return verdict
}
