package switchover

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Sequences finds the sequences that could not be copied. The values are those that could be read.
func (s Checker) Sequences(copies []ir.SequenceCopy, from map[ir.TableName]ir.SequenceState) []check.Finding {
	var findings []check.Finding
	follower := s.Follower().Side
	for _, pair := range copies {
		name := pair.From.Name
		value, known := from[name]
		switch {
		case pair.To == nil && pair.Bound:
			findings = append(findings, refusing(ofTable(notReady(fmt.Sprintf("is a sequence of %s that the %s lacks", pair.From.Serves[0], follower),
				fmt.Sprintf("Create the sequence on the %s, with the column's default.", follower)), name))...)
		case pair.To == nil:
			findings = append(findings, ofTable(leftBehind(fmt.Sprintf("is a sequence that the %s lacks", follower), fmt.Sprintf("Create it on the %s, if the application calls it.", follower)), name))
		case known && (value.Last < pair.To.Min || value.Last > pair.To.Max):
			findings = append(findings, refusingUnwaivably(ofTable(notReady(fmt.Sprintf("stands at %d, and the %s's takes only %d to %d", value.Last, follower, pair.To.Min, pair.To.Max),
				"Give the sequence the same type and bounds on both sides."), name))...)
		}
	}
	return findings
}
