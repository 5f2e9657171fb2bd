package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// Return is a subscription on the publisher that reads the subscriber's own database.
type Return struct {
	ir.Inflow
	Publications []*ir.Publication
}

// Loops finds the received tables, which Facts holds, whose changes a subscription in the other direction sends back.
// closes is set when the change is what completes such a circle.
func (c Checker) Loops(link ir.Link, back Return, closes bool) []Finding {
	// A publisher before 16 ignores origin, though its subscriber accepts it.
	ignoresOrigin := !link.Publisher.Server.Major.Has(ir.Origin.Feature()) || !link.Subscriber.Major.Has(ir.Origin.Feature())
	if link.Subscription.Options[ir.Origin] == "none" && back.Origin == "none" && !ignoresOrigin {
		return nil
	}
	remedy := []Fix{{"Have both subscriptions take only changes that were made on their own publisher:", `origin = "none"`}}
	if ignoresOrigin {
		remedy = advise(`Disable one of the two subscriptions, or take the table out of one direction. origin = "none" helps only with PostgreSQL 16 or later on both servers.`)
	}

	subscribedThere, sentBack := map[ir.TableName]bool{}, map[ir.TableName]bool{}
	for _, table := range back.Tables {
		subscribedThere[table] = true
	}
	for _, publication := range back.Publications {
		for _, route := range publication.Routes(c.Facts.Tables) {
			for _, name := range c.Facts.Tables.Lineage(route.Table) {
				sentBack[name] = sentBack[name] || subscribedThere[route.As.Name]
			}
		}
	}
	var findings []Finding
	for _, table := range ir.SortedTables(link.Publisher.Tables) {
		if sentBack[table] {
			finding := c.about(ReplicationLoop, AtPublications, table, fmt.Sprintf("goes back to the publisher, through its subscription %s", back.Name), remedy...)
			finding.Imminent = closes
			findings = append(findings, finding)
		}
	}
	return findings
}
