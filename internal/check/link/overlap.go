package link

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
)

// NewOverlaps finds the tables of which a subscription would begin to get, through one publication, what another of its
// publications withholds. former holds the publications that it reads now, and pending the tables whose first copy it
// would now start.
func NewOverlaps(link ir.Link, former ir.Names, pending ...ir.TableName) []check.Finding {
	joining := slices.Concat(link.Added, pending)
	var findings []check.Finding
	for _, overlap := range overlapsOf(link) {
		withholding, sending := overlap.Withholding, overlap.Sending
		readsBoth := former.Has(withholding.Publication.Name) && former.Has(sending.Publication.Name)
		if readsBoth && !slices.Contains(joining, sending.Route.As.Name) {
			continue
		}
		findings = append(findings, publishing.OverlapFinding(overlap, check.AtPublications, ""))
	}
	return check.DistinctProblems(findings)
}

// overlapsOf gives the overlaps that reach the subscriber. From PostgreSQL 16 on both servers, a partition whose ancestor is
// published is sent only on the ancestor's terms.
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
func ResumedOverlaps(link ir.Link, former ir.Names, known []ir.TableName) []check.Finding {
	var findings []check.Finding
	for _, overlap := range overlapsOf(link) {
		sending := overlap.Sending.Publication.Name
		if !former.Has(overlap.Withholding.Publication.Name) || !former.Has(sending) || slices.Contains(known, overlap.Withholding.Route.As.Name) {
			continue
		}
		finding := publishing.OverlapFinding(overlap, check.AtPublications, "")
		finding.Remedy = append(finding.Remedy, check.Fix{Text: fmt.Sprintf("The slot sends what was written during the overlap even after that. If the table has "+
			"had such writes, take %q out of publications in an apply that keeps enabled = false, and copy its other tables again through another.", sending)})
		findings = append(findings, finding)
	}
	return check.DistinctProblems(findings)
}
