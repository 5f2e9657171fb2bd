package link

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Retention checks a subscription that is to have retain_dead_tuples.
func Retention(link ir.Link, subscriber ir.Capacity) []check.Finding {
	feature := ir.RetainDeadTuples.Feature()
	if link.Subscription.Options[ir.RetainDeadTuples] != ir.On || !link.Subscriber.Major.Has(feature) {
		return nil
	}
	var findings []check.Finding
	at := check.Attribute(feature.Argument)
	if link.Publisher != nil && !link.Publisher.Server.Major.Has(feature) {
		findings = append(findings, check.Finding{
			Code: check.SubscriptionNeedsVersion, Attribute: at, Remedy: check.Advise("Set it to false, or upgrade the publisher."),
			Problem: fmt.Sprintf("%s needs a publisher of PostgreSQL %d or later, and that is %d", feature, feature.Since, link.Publisher.Server.Major),
		})
	}
	refuse := func(problem, remedy string) {
		findings = append(findings, check.Finding{
			Code: check.ReplicationLimit, Attribute: at, Verdict: check.RefusesApplyIf(link.Subscription.Enabled), Problem: problem, Remedy: check.Advise(remedy),
			Title: "cannot have retain_dead_tuples", Consequence: "The server refuses to create or enable it:",
		})
	}
	if link.Publisher != nil && link.Publisher.Server.Standby {
		refuse("the publisher is a standby", "Set it to false, or subscribe to the primary.")
	}
	if link.Subscriber.WALLevel == "minimal" {
		refuse("wal_level is minimal on the subscriber, which allows no slot there", "Set it to false, or set wal_level = replica on the subscriber and restart it.")
	}
	if !link.Subscription.Enabled {
		findings = append(findings, check.Finding{
			Code: check.DeadRowsRetained, Attribute: at, Problem: "it is disabled and has retain_dead_tuples, and only a running subscription lets dead rows go, whatever max_retention_duration says",
			Remedy: check.Advise("Set retain_dead_tuples = false while it is disabled."),
		})
	}
	if subscriber.RetainsDeadTuples {
		return findings
	}
	short := room{server: "subscriber", purpose: "the slot of retain_dead_tuples", needed: 1, ample: 1}.check("max_replication_slots", subscriber.Slots)
	for _, finding := range check.OnService(link.Subscriber.Service, short) {
		finding.Attribute, finding.Verdict = at, check.RefusesApply
		finding.Consequence = "The server accepts it, and its launcher then fails over and over, so that other subscriptions cannot start either:"
		findings = append(findings, finding)
	}
	return findings
}
