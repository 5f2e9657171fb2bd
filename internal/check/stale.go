package check

import (
	"cmp"
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// StaleChanges collects what has happened to an object since Terraform read it, and would be undone. Throughout, prior
// is the object as Terraform read it, live as the server has it, and desired as the apply would leave it.
type StaleChanges []Finding

var planAgain = Fix{Text: "Plan again, without -refresh=false, and review what that shows. To keep a change, put it in the configuration. " +
	"If the plan cannot read the server, because the provider's settings are not known until apply, run terraform apply -refresh-only first."}

// Add records a change that the apply would undo.
func (s *StaleChanges) Add(attribute Attribute, problem string) {
	*s = append(*s, Finding{Code: StalePlan, Attribute: attribute, Problem: problem, Remedy: []Fix{planAgain}})
}

// AddTable records such a change to one table.
func (s *StaleChanges) AddTable(attribute Attribute, table ir.TableName, problem string) {
	*s = append(*s, AboutTable(StalePlan, attribute, table, problem, planAgain))
}

// Compare records a change of an argument, if the apply would undo it.
func (s *StaleChanges) Compare(attribute Attribute, prior, live, desired string) {
	if ApplyWouldUndo(prior, live, desired) {
		s.Add(attribute, fmt.Sprintf("%s has changed from %q to %q", attribute, ir.Abridge(prior), ir.Abridge(live)))
	}
}

// CompareOwner compares the owner. An empty prior or desired owner is one that the configuration leaves alone.
func (s *StaleChanges) CompareOwner(prior, live, desired ir.Name) {
	s.Compare(AtOwner, string(cmp.Or(prior, live)), string(live), string(cmp.Or(desired, live)))
}

// CompareSets records each name that was added or removed, if the apply would undo that.
func (s *StaleChanges) CompareSets(attribute Attribute, prior, live, desired ir.Names) {
	for _, name := range live.Without(prior).Without(desired) {
		s.Add(attribute, fmt.Sprintf("%s has been added to %s", name, attribute))
	}
	for _, name := range prior.Without(live) {
		if desired.Has(name) {
			s.Add(attribute, fmt.Sprintf("%s has been removed from %s", name, attribute))
		}
	}
}

// CompareOptions compares the options that both prior and desired have.
func (s *StaleChanges) CompareOptions(prior, live, desired map[ir.Option]ir.Setting) {
	for _, option := range ir.SortedOptions(desired) {
		if was, known := prior[option]; known {
			is := cmp.Or(live[option], option.Implied())
			s.Compare(Attribute(option), string(was), string(is), string(desired[option]))
		}
	}
}

// ApplyWouldUndo reports whether a value has changed since Terraform read it, to something other than the apply would set.
func ApplyWouldUndo[T comparable](prior, live, desired T) bool {
	return live != prior && live != desired
}

// Vanished is for a change to an object that has gone since Terraform read it.
func Vanished() []Finding {
	var stale StaleChanges
	stale.Add("", "it has been dropped or renamed")
	return stale
}

// VanishedForGood is Vanished for a subscription or a slot. No waiver helps, since its position in the WAL is lost with it.
func VanishedForGood() []Finding {
	return WithVerdict(RefusesApplyUnwaivable, Vanished())
}
