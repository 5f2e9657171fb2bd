package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Waiver silences a code, for one object or, when Object is empty, for all.
type Waiver struct {
	Code   Code   `json:"code"`
	Object string `json:"object,omitempty"`
}

// ParseWaiver reads "code" or "code:object".
func ParseWaiver(text string) (Waiver, error) {
	code, object, hasObject := strings.Cut(text, ":")
	waiver := Waiver{Code(strings.TrimSpace(code)), object}
	if _, known := rules[waiver.Code]; !known {
		return waiver, fmt.Errorf("%q is not a finding's code%s; the findings guide lists them all", ir.Abridge(code), DidYouMean(waiver.Code, Codes()))
	}
	if hasObject && strings.TrimSpace(object) == "" {
		return waiver, errors.New("nothing follows the colon; name an object there, or leave the colon out to waive the code for all")
	}
	return waiver, nil
}

// Waivers is a set of waivers.
type Waivers []Waiver

// covers returns a test of whether a waiver names a finding. The test is quick however many waivers there are.
func (w Waivers) covers(subject Subject) func(Finding) bool {
	type tableWaiver struct {
		code  Code
		table ir.TableName
	}
	exact, tables := map[Waiver]bool{}, map[tableWaiver]bool{}
	for _, waiver := range w {
		exact[waiver], exact[Waiver{waiver.Code, strings.TrimSpace(waiver.Object)}] = true, true
		if table, err := ir.ParseTableName(waiver.Object); err == nil {
			tables[tableWaiver{waiver.Code, table}] = true
		}
	}
	return func(f Finding) bool {
		return exact[Waiver{Code: f.Code}] ||
			len(f.Tables) == 0 && exact[Waiver{f.Code, subject.object(f)}] ||
			slices.ContainsFunc(f.Tables, func(table ir.TableName) bool { return tables[tableWaiver{f.Code, table}] })
	}
}

const cannotBeWaived = "This finding cannot be waived."

func waiverAdviceInPlan(subject Subject, findings []Finding) string {
	switch waiver := strictest(findings).Waiver; {
	case waiver == Unwaivable:
		return cannotBeWaived
	case findings[0].Code.predictsRefusal() && findings[0].StopsApply():
		return howToWaive("If a migration in the same run cures this first, the plan can pass. For that", subject, findings)
	case waiver == WaivableInPlan:
		return howToWaive("No waiver gets the apply past this. To silence the plan", subject, findings)
	}
	return howToWaive("To accept this", subject, findings)
}

func waiverAdviceAtApply(subject Subject, findings []Finding) string {
	switch {
	case strictest(findings).Waiver != Waivable:
		return cannotBeWaived
	case findings[0].Code.predictsRefusal():
		return "With a waiver, the server would refuse the change instead."
	}
	return howToWaive("To accept this", subject, findings)
}

func howToWaive(purpose string, subject Subject, findings []Finding) string {
	code := findings[0].Code
	var entries []string
	for _, finding := range findings[:min(len(findings), MostListed)] {
		if entry := string(code) + ":" + subject.object(finding); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	if len(findings) > MostListed && len(entries) > 1 {
		entries = []string{string(code)}
	}
	place := "the resource or the provider"
	if subject.WaivedOnProvider {
		place = "the provider block"
	}
	return purpose + ", add to " + place + ":\n\n" + Indent("waive = "+HCLList(entries))
}
