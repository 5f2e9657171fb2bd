package check

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// LinkOverlaps finds the tables of which a subscription would begin to get, through one publication, what another of its
// publications withholds. former holds the publications that it reads now, and pending the tables whose first copy it
// would now start.
func LinkOverlaps(link ir.Link, former ir.Names, pending ...ir.TableName) []Finding {
	joining := slices.Concat(link.Added, pending)
	var findings []Finding
	for _, overlap := range overlapsOf(link) {
		withholding, sending := overlap.Withholding, overlap.Sending
		readsBoth := former.Has(withholding.Publication.Name) && former.Has(sending.Publication.Name)
		if readsBoth && !slices.Contains(joining, sending.Route.As.Name) {
			continue
		}
		findings = append(findings, overlapFinding(overlap, AtPublications, ""))
	}
	return DistinctProblems(findings)
}

// overlapsOf leaves out those that the subscriber does not take.
func overlapsOf(link ir.Link) []ir.Overlap {
	prefersRoot := link.Subscriber.Major.Has(ir.PrefersRoot) && link.Publisher.Server.Major.Has(ir.PrefersRoot)
	return slices.DeleteFunc(slices.Clone(link.Publisher.Overlaps), func(overlap ir.Overlap) bool { return prefersRoot && overlap.WithheldAtAncestor })
}

// OverlappedTables names the tables of which one of the subscription's publications sends what another withholds.
func OverlappedTables(link ir.Link) []ir.TableName {
	tables := map[ir.TableName]bool{}
	for _, overlap := range overlapsOf(link) {
		tables[overlap.Withholding.Route.As.Name] = true
	}
	return ir.SortedTables(tables)
}

// ResumedOverlaps is for a subscription that is being enabled. It finds the overlaps among the former publications that
// the subscription is not known to have run with.
func ResumedOverlaps(link ir.Link, former ir.Names, known []ir.TableName) []Finding {
	var findings []Finding
	for _, overlap := range overlapsOf(link) {
		sending := overlap.Sending.Publication.Name
		if !former.Has(overlap.Withholding.Publication.Name) || !former.Has(sending) || slices.Contains(known, overlap.Withholding.Route.As.Name) {
			continue
		}
		finding := overlapFinding(overlap, AtPublications, "")
		finding.Remedy = append(finding.Remedy, Fix{Text: fmt.Sprintf("The slot sends what was written during the overlap even after that. If the table has "+
			"had such writes, take %q out of publications in an apply that keeps enabled = false, and copy its other tables again through another.", sending)})
		findings = append(findings, finding)
	}
	return DistinctProblems(findings)
}

// consumerOverlaps finds the tables that desired gains, and of which it would send a consumer what another publication
// withholds from it. Only a consumer that is seen to stream both counts, since nothing shows what an idle slot reads.
// To list the very table that the other restricts is to ask for it.
func (c Checker) consumerOverlaps(live, desired *ir.Publication) []Finding {
	var findings []Finding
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
			attribute := source(Block{Publication: desired, Route: route}, c.Tables())
			findings = append(findings, overlapFinding(overlap, attribute, " from "+slotNames(readers)))
		}
	}
	return DistinctProblems(findings)
}

func overlapFinding(overlap ir.Overlap, attribute Attribute, fromWhom string) Finding {
	problem := fmt.Sprintf("would send through publication %q %s, which publication %q withholds%s",
		overlap.Sending.Publication.Name, describeWithheld(overlap.Withheld), overlap.Withholding.Publication.Name, fromWhom)
	return AboutTable(PublicationsOverlap, attribute, overlap.Withholding.Route.As.Name, problem,
		Fix{Text: "Keep the table in only one of the two publications, or give it the same row filter and column list in both."})
}

func describeWithheld(withheld ir.Withheld) string {
	var parts []string
	if withheld.Rows {
		parts = append(parts, "the rows outside its row filter")
	}
	if len(withheld.Columns) > 0 {
		parts = append(parts, namedColumns(withheld.Columns))
	}
	return strings.Join(parts, " and ")
}

// DistinctProblems says a problem once for the partitions that share it.
func DistinctProblems(findings []Finding) []Finding {
	var distinct []Finding
	seen := map[string]bool{}
	for _, finding := range findings {
		if !seen[finding.Problem] {
			distinct = append(distinct, finding)
		}
		seen[finding.Problem] = true
	}
	return distinct
}
