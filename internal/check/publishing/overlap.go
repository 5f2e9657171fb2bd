package publishing

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// consumerOverlaps finds the tables that desired gains, and of which it would send a consumer what another publication
// withholds. Only a consumer that is seen to stream both counts, since nothing shows what an idle slot reads. A table that
// desired lists by name is passed over, since the configuration asks for it.
func consumerOverlaps(c check.Checker, live, desired *ir.Publication) []check.Finding {
	var findings []check.Finding
	for _, other := range c.Others() {
		readers := slices.DeleteFunc(ir.Readers(c.Consumers(), desired.Name, other.Name), func(reader ir.Consumer) bool { return !reader.IsSeenStreaming() })
		if len(readers) == 0 {
			continue
		}
		for _, overlap := range ir.Overlaps([]*ir.Publication{other, desired}, c.Tables()) {
			route := overlap.Sending.Route
			if _, had := live.FlowOf(c.Tables(), route.Table); had || overlap.Sending.Publication != desired || overlap.WithheldAtAncestor {
				continue
			}
			if desired.Lists(overlap.Withholding.Route.As.Name) {
				continue
			}
			attribute := argumentBehind(Block{Publication: desired, Route: route}, c.Tables())
			findings = append(findings, OverlapFinding(overlap, attribute, " from "+slotNames(readers)))
		}
	}
	return check.DistinctProblems(findings)
}

// OverlapFinding makes the finding for an overlap. fromWhom ends its problem, and may be empty.
func OverlapFinding(overlap ir.Overlap, attribute check.Attribute, fromWhom string) check.Finding {
	problem := fmt.Sprintf("would send through publication %q %s, which publication %q withholds%s",
		overlap.Sending.Publication.Name, DescribeWithheld(overlap.Withheld), overlap.Withholding.Publication.Name, fromWhom)
	return check.AboutTable(check.PublicationsOverlap, attribute, overlap.Withholding.Route.As.Name, problem,
		check.Fix{Text: "Keep the table in only one of the two publications, or give it the same row filter and column list in both."})
}

// DescribeWithheld words the rows and columns that a publication holds back.
func DescribeWithheld(withheld ir.Withheld) string {
	var parts []string
	if withheld.Rows {
		parts = append(parts, "the rows outside its row filter")
	}
	if len(withheld.Columns) > 0 {
		parts = append(parts, check.NamedColumns(withheld.Columns))
	}
	return strings.Join(parts, " and ")
}
