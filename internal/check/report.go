package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// mostListed is how many objects a report names before it gives a count.
const mostListed = 20

// Subject is the object of the resource that reports are about.
type Subject struct {
	// Kind starts the summary, as in "Publication".
	Kind string
	Name string
	// WaivedOnProvider is set where no block can hold a waiver: for a destroy, and for an action.
	WaivedOnProvider bool
}

func (s Subject) String() string { return s.Kind + ` "` + ir.OneLine(s.Name) + `"` }

// object is how a waiver names what the finding is about.
func (s Subject) object(f Finding) string {
	switch {
	case len(f.Tables) > 0:
		return f.Tables[0].String()
	case f.Object != "":
		return string(f.Object)
	}
	return s.Name
}

// Report is one diagnostic: every finding with one code on one resource.
type Report struct {
	Code    Code
	IsError bool
	// Guards marks a report whose finding can stop an apply.
	Guards bool
	// OfAnother marks a report about another resource than the one whose plan has found it.
	OfAnother bool
	Attribute Attribute
	// Tables is the lineage of the first table that the report is about, which may key the attribute.
	Tables  []ir.TableName
	Summary string
	Detail  string
}

// Reports groups the findings that are not waived.
func Reports(subject Subject, findings []Finding, waivers Waivers) []Report {
	var reports []Report
	for _, group := range byCode(slices.DeleteFunc(slices.Clone(findings), waivers.covers(subject))) {
		reports = append(reports, report(subject, group, ""))
	}
	return reports
}

// byCode groups findings in the order that their codes first appear.
func byCode(findings []Finding) [][]Finding {
	var groups [][]Finding
	for _, finding := range findings {
		if i := slices.IndexFunc(groups, func(group []Finding) bool { return group[0].Code == finding.Code }); i >= 0 {
			groups[i] = append(groups[i], finding)
		} else {
			groups = append(groups, []Finding{finding})
		}
	}
	return groups
}

// Kept reports that a destroy left an identity in place, because of the guards that the default would trip.
func Kept(subject Subject, guards []Finding) []Report {
	var reports []Report
	for _, group := range byCode(guards) {
		var resets []string
		for _, guard := range group[:min(len(group), mostListed)] {
			resets = append(resets, sqlgen.ResetIdentity(guard.Tables[0]))
		}
		reports = append(reports, Report{
			Code:    group[0].Code,
			Summary: fmt.Sprintf("%s was left as it is (%s)", subject, group[0].Code),
			Detail: "Terraform no longer manages it. Going back to the default identity would have blocked writes:\n\n" + problems(group) +
				"\n\nOnce the table is no longer published, this finishes the job:\n\n" + Indent(strings.Join(resets, "\n")),
		})
	}
	return reports
}

func problems(findings []Finding) string {
	var lines []string
	for _, finding := range findings[:min(len(findings), mostListed)] {
		lines = append(lines, "  - "+ir.OneLine(finding.Problem))
	}
	if more := len(findings) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("  - and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Errors returns the reports that stop a run.
func Errors(reports []Report) []Report {
	return slices.DeleteFunc(slices.Clone(reports), func(r Report) bool { return !r.IsError })
}

const onlyWarns = "This only warns because the configuration has not changed, and may be about to be destroyed. " +
	"An apply that changes the resource will be refused unless it is cured first.\n\n"

// Postponed makes warnings of the errors of a plan whose configuration has not changed. Terraform plans a configuration
// before it destroys it, so an error that drift alone causes would stop the destroy too.
func Postponed(reports []Report) []Report {
	postponed := slices.Clone(reports)
	for i, report := range reports {
		if report.IsError && !report.OfAnother {
			postponed[i].IsError = false
			postponed[i].Detail = onlyWarns + report.Detail
		}
	}
	return postponed
}

const nothingChanged = "The apply was refused, and nothing was changed."

// After has refusals say what was done, where that is not nothing.
func After(reports []Report, done string) []Report {
	reworded := slices.Clone(reports)
	for i, report := range reports {
		reworded[i].Detail = strings.Replace(report.Detail, nothingChanged, done, 1)
	}
	return reworded
}

// Explain reports a statement's refusal through the findings that foretold it, which no waiver can silence now.
func Explain(subject Subject, findings []Finding, refusal string) Report {
	return report(subject, findings, refusal)
}

func report(subject Subject, findings []Finding, refusal string) Report {
	first := findings[0]
	rule := rules[first.Code]
	refused := slices.ContainsFunc(findings, func(f Finding) bool { return f.Refused })
	imminent := slices.ContainsFunc(findings, func(f Finding) bool { return f.Imminent })
	proved := slices.ContainsFunc(findings, func(f Finding) bool { return !f.OnlyWarns })
	listed := findings[:min(len(findings), mostListed)]

	var paragraphs []string
	switch {
	case refusal != "":
		paragraphs = append(paragraphs, "The server refused the change, and nothing was changed: "+ir.OneLine(refusal))
	case refused:
		paragraphs = append(paragraphs, nothingChanged)
	case imminent:
		paragraphs = append(paragraphs, "The apply will be refused unless this is cured first.")
	}
	paragraphs = append(paragraphs, cmp.Or(first.Consequence, rule.consequence), problems(findings))
	if first.Code == MissingPrivilege {
		paragraphs = append(paragraphs, remedies(findings)...)
	} else {
		paragraphs = append(paragraphs, remedies(listed)...)
	}
	final := slices.ContainsFunc(findings, func(f Finding) bool { return f.Final }) || refused && first.Code.predictsRefusal()
	if refusal == "" && !final {
		paragraphs = append(paragraphs, howToWaive(subject, findings, len(listed)))
	}
	return Report{
		Code: first.Code, Attribute: first.Attribute, Tables: first.Tables, Guards: imminent || rule.level != Warning,
		IsError: refused || refusal != "" || rule.level == Error && proved || rule.level == Unwaivable,
		Summary: fmt.Sprintf("%s %s (%s)", subject, cmp.Or(first.Title, rule.title), first.Code),
		Detail:  strings.Join(paragraphs, "\n\n"),
	}
}

// remedies gives each sentence once, followed by all of its code. Terraform does not wrap an indented line.
func remedies(findings []Finding) []string {
	var texts []string
	code, seen := map[string][]string{}, map[Fix]bool{}
	for _, finding := range findings {
		for i, fix := range finding.Remedy {
			if _, known := code[fix.Text]; !known {
				// A sentence goes before the later ones of its own remedy, which other findings may share.
				at := slices.IndexFunc(texts, func(text string) bool {
					return slices.ContainsFunc(finding.Remedy[i+1:], func(later Fix) bool { return later.Text == text })
				})
				if at < 0 {
					at = len(texts)
				}
				texts, code[fix.Text] = slices.Insert(texts, at, fix.Text), nil
			}
			if fix.Code != "" && !seen[fix] {
				seen[fix] = true
				code[fix.Text] = addCode(code[fix.Text], fix.Code)
			}
		}
	}
	var paragraphs []string
	for _, text := range texts {
		paragraphs = append(paragraphs, ir.OneLine(text))
		if len(code[text]) > 0 {
			paragraphs = append(paragraphs, Indent(strings.Join(code[text], "\n")))
		}
	}
	return paragraphs
}

const dependsOn = "depends_on = ["

// addCode joins depends_on lists, and recopy maps, since a block takes an argument only once.
func addCode(pieces []string, code string) []string {
	if more, ok := strings.CutPrefix(code, dependsOn); ok && len(pieces) > 0 {
		return []string{strings.TrimSuffix(pieces[0], "]") + ", " + more}
	}
	if more, ok := strings.CutPrefix(code, recopyMap); ok && len(pieces) > 0 {
		return []string{strings.TrimSuffix(pieces[0], " }") + ", " + more}
	}
	return append(pieces, code)
}

// Indent sets code off in a message.
func Indent(code string) string {
	return "    " + strings.ReplaceAll(printableCode(code), "\n", "\n    ")
}

func howToWaive(subject Subject, findings []Finding, listed int) string {
	code := findings[0].Code
	if code.Level() == Unwaivable {
		return "This finding cannot be waived."
	}
	var entries []string
	for _, finding := range findings[:listed] {
		if entry := string(code) + ":" + subject.object(finding); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	if len(findings) > listed && len(entries) > 1 {
		entries = []string{string(code)}
	}
	purpose, place := "To accept this", "the resource or the provider"
	if code.predictsRefusal() {
		purpose = "If a migration in the same run cures this first, the plan can pass. For that"
	}
	if subject.WaivedOnProvider {
		place = "the provider block"
	}
	where := purpose + ", add to " + place + ":"
	return where + "\n\n" + Indent("waive = "+hclList(entries))
}
