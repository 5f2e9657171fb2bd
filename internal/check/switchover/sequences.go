package switchover

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Sequences finds the sequences that could not be copied exactly. The values are those that could be read.
func (s Checker) Sequences(copies []ir.SequenceCopy, from, to map[ir.TableName]ir.SequenceState) []check.Finding {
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
		case known && !pair.Bound && goesBack(pair.To, to[pair.To.Name], value):
			findings = append(findings, ofTable(check.Finding{
				Code: check.SequenceGoesBack, Attribute: check.AtPrimary, Title: "would set sequences back", Consequence: "A switch copies the primary's values, so numbers that the other side has given out would come again:",
				Problem: fmt.Sprintf("stands at %d on the %s, and at %d on the primary", to[pair.To.Name].Last, follower, value.Last), Remedy: check.Advise("Move the primary's sequence on first."),
			}, name))
		}
	}
	return findings
}

func goesBack(sequence *ir.Sequence, now, next ir.SequenceState) bool {
	return now.Called && !sequence.Cycles && now.Last != next.Last && now.Last > next.Last != sequence.Descends
}
