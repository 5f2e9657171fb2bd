package link

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// ReturnStream is a subscription on the publisher that reads the subscriber's own database.
type ReturnStream struct {
	ir.IncomingSubscription
	Publications []*ir.Publication
}

// Loops finds the received tables whose changes a subscription in the other direction sends back. closes is set when this
// change is what completes the loop.
func Loops(c check.Checker, link ir.Link, back ReturnStream, closes bool) []check.Finding {
	// A publisher before 16 ignores origin, though its subscriber accepts it.
	ignoresOrigin := !link.Publisher.Server.Major.Has(ir.Origin.Feature()) || !link.Subscriber.Major.Has(ir.Origin.Feature())
	if link.Subscription.Options[ir.Origin] == "none" && back.Origin == "none" && !ignoresOrigin {
		return nil
	}
	remedy := []check.Fix{{Text: "Have both subscriptions take only changes that were made on their own publisher:", Code: `origin = "none"`}}
	if ignoresOrigin {
		remedy = check.Advise(`Disable one of the two subscriptions, or take the table out of one direction. origin = "none" helps only with PostgreSQL 16 or later on both servers.`)
	}

	var findings []check.Finding
	returned := returnedBy(c, back)
	for _, table := range ir.SortedTables(link.Publisher.Sources) {
		there, backAgain := link.Publisher.Sources[table], returned[table]
		if there.Actions&backAgain.actions == 0 {
			continue
		}
		finding := c.About(check.ReplicationLoop, check.AtPublications, table, fmt.Sprintf("goes back to the publisher, through its subscription %s", back.Name), remedy...)
		finding.Verdict = check.RefusesApplyIf(closes)
		if len(there.Filtered) > 0 && !backAgain.everyRow {
			finding.Problem += ", unless no row passes the filters of both directions"
			finding.Title, finding.Verdict = "may send changes round between two servers", check.Warns
		}
		findings = append(findings, finding)
	}
	return findings
}

type returnedChanges struct {
	actions  ir.Actions
	everyRow bool
}

// returnedBy gives the changes that the stream sends back of each table. A partitioned table counts the changes of its
// partitions.
func returnedBy(c check.Checker, back ReturnStream) map[ir.TableName]returnedChanges {
	subscribedThere, returned := map[ir.TableName]bool{}, map[ir.TableName]returnedChanges{}
	for _, table := range back.Tables {
		subscribedThere[table] = true
	}
	for _, publication := range back.Publications {
		for _, route := range publication.Routes(c.Tables()) {
			if !subscribedThere[route.As.Name] {
				continue
			}
			everyRow := len(route.Member.FilterColumns) == 0 || publication.Schemas.Has(route.As.Name.Schema)
			for _, name := range c.Tables().Lineage(route.Table) {
				returned[name] = returnedChanges{returned[name].actions | publication.Publish, returned[name].everyRow || everyRow}
			}
		}
	}
	return returned
}
