package walk

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// fault is a way for the provider to be wrong.
type fault string

const (
	missedHarm    fault = "harm with no fitting finding"
	falseAlarm    fault = "a finding that does not fit"
	needlessError fault = "an error that does not fit"
)

type objection struct {
	fault          fault
	what, evidence string
}

func (o objection) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s\n%s", o.fault, o.what, o.evidence))
}

var codeAtEnd = regexp.MustCompile(`\(([a-z-]+)\)$`)

// codeOf is empty for a diagnostic that is no finding.
func codeOf(d tfcli.Diagnostic) check.Code {
	if match := codeAtEnd.FindStringSubmatch(d.Summary); match != nil {
		return check.Code(match[1])
	}
	return ""
}

func diagnosticsOf(results ...*tfcli.Result) (all []tfcli.Diagnostic) {
	for _, result := range results {
		all = append(all, result.Diagnostics...)
	}
	return all
}

// judge holds a step to the invariant and to its converse.
func judge(s *step, o *outcome, figures *figures) (objections []objection) {
	excused := map[check.Code]bool{}
	for _, table := range slices.Sorted(maps.Keys(o.damage)) {
		if code := excuse(s, o, table); code != "" {
			excused[code] = true
		} else {
			objections = append(objections, objection{fault: missedHarm, what: table + ": " + o.damage[table]})
		}
	}
	for code := range excused {
		figures.add("harms excused by "+string(code), 1)
	}
	if o.refused {
		figures.add("refusals", 1)
	}

	for _, d := range diagnosticsOf(slices.Concat(o.inTime, o.others)...) {
		code := codeOf(d)
		switch {
		case o.stopped != "" && followsFromAStop(s, d):
		case d.Severity == tfcli.Error && !s.any(func(m *move) bool { return m.mayFail || m.refusable && m.hasRisk(code) }):
			objections = append(objections, objection{fault: needlessError, what: d.Summary})
		case d.Severity == tfcli.Warning && !s.any(func(m *move) bool { return m.hasRisk(code) || slices.Contains(m.notices, code) }):
			objections = append(objections, objection{fault: falseAlarm, what: d.Summary})
		}
	}
	for _, result := range slices.Concat(o.inTime, o.others) {
		if result.ExitCode != 0 && !slices.ContainsFunc(result.Diagnostics, func(d tfcli.Diagnostic) bool { return d.Severity == tfcli.Error }) {
			objections = append(objections, objection{fault: needlessError, what: result.String()})
		}
	}
	return objections
}

// followsFromAStop reports a finding that is true of any subscription that has stopped, and that excuses no harm. Under
// disable_on_error the stop may come between a plan and its apply.
func followsFromAStop(s *step, d tfcli.Diagnostic) bool {
	disablesItself := s.after.subscription != nil && s.after.subscription.options["disable_on_error"] == "true"
	return codeOf(d) == check.SubscriptionNotRunning && d.Severity == tfcli.Warning ||
		codeOf(d) == check.StalePlan && disablesItself && strings.Contains(d.Detail, "enabled has changed")
}

func (drawn *move) hasRisk(code check.Code) bool {
	return slices.ContainsFunc(drawn.risks, func(r risk) bool { return slices.Contains(r.codes, code) })
}

// excuse gives the code of a finding that came in time and fits the cause of the table's damage, if there is one.
func excuse(s *step, o *outcome, table string) check.Code {
	// A refusal says that nothing was changed, so only what was done in SQL can have done harm.
	moves := where(s.moves, func(m *move) bool { return !o.refused || o.partly || m.act != nil })
	for _, m := range moves {
		for _, r := range m.risks {
			if r.table != "" && r.table != table && (!r.spreads || o.stopped == "") {
				continue
			}
			for _, d := range diagnosticsOf(o.inTime...) {
				if slices.Contains(r.codes, codeOf(d)) && strings.Contains(d.Summary+d.Detail, r.table) {
					return codeOf(d)
				}
			}
		}
	}
	return ""
}

func (o *outcome) String() string {
	var codes []string
	for _, d := range diagnosticsOf(slices.Concat(o.inTime, o.others)...) {
		codes = append(codes, cmp.Or(string(codeOf(d)), d.Summary))
	}
	slices.Sort(codes)
	text := fmt.Sprint(slices.Compact(codes))
	if o.refused {
		text += ", refused"
	}
	if len(o.damage) > 0 {
		text += fmt.Sprint(", damage to ", slices.Sorted(maps.Keys(o.damage)))
	}
	if o.stopped != "" {
		text += ", stopped: " + o.stopped
	}
	return text
}
