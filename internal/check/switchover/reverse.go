package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
)

// ReversePassword is Password for reverse_conninfo.
func ReversePassword(conninfo ir.ConnInfo) []check.Finding {
	findings := subscribing.Password(conninfo)
	for i := range findings {
		findings[i].Attribute, findings[i].Problem = "", "reverse_conninfo holds a password"
		findings[i].Remedy = []check.Fix{{
			Text: "With Terraform or OpenTofu 1.11 or later, take it out and pass it as a write-only argument:",
			Code: "reverse_password_wo         = var.replication_password\nreverse_password_wo_version = 1",
		}}
	}
	return findings
}

// ReverseWrites finds the writes that the reverse publication would block on the subscriber, and the forbidden columns that it
// would send.
func ReverseWrites(c check.Checker, live, desired *ir.Publication) []check.Finding {
	major := c.Server().Major
	if !major.Has(ir.ColumnLists) && slices.Contains(desired.Features(), ir.ColumnLists) {
		return refusingUnwaivably(notReady(fmt.Sprintf("the reverse stream needs the forward one's column lists, which PostgreSQL %d on the subscriber lacks", major),
			"Upgrade the subscriber, or remove reverse_conninfo."))
	}
	blocks := publishing.NewBlocks(publishing.Blocks(major, c.Tables(), live), publishing.Blocks(major, c.Tables(), desired))
	advisor := publishing.NewAdvisor(c, blocks)
	var findings []check.Finding
	for _, block := range blocks {
		remedy, address := advisor.NewIdentity(block.Route.As, desired)
		if address != "" {
			remedy = append(remedy, check.Fix{Text: "Have it applied first, by adding to the switchover:", Code: check.DependsOn + address + "]"})
		}
		finding := publishing.GuardFinding(c, block, "", publishing.DescribeBlock(block), remedy)
		finding.Title = "would block writes on the subscriber with its reverse stream"
		findings = append(findings, finding)
	}
	for _, finding := range publishing.Forbidden(c, live, desired) {
		finding.Attribute, finding.Remedy = "", check.Advise("Remove reverse_conninfo, or waive this if the publisher may have the column.")
		findings = append(findings, finding)
	}
	return findings
}

// OfStream makes the findings on a stream that a switch would start refuse the switch.
func OfStream(findings []check.Finding, sides check.Sides) []check.Finding {
	title := "could not start the forward stream again"
	if sides == check.Reverse {
		title = "cannot count on its reverse stream"
	}
	findings = refusing(findings...)
	for i := range findings {
		findings[i].Attribute, findings[i].Title = "", title
		findings[i].Consequence = "The former primary would stop following the new one:"
	}
	return findings
}

// SenderWALLevel checks that a stream's sender can stream at all. The problem names the server, since OfStream's title does not.
func SenderWALLevel(sender *ir.Publisher, sides check.Sides) []check.Finding {
	findings := linkcheck.SenderWALLevel(sender, sides)
	for i, finding := range findings {
		findings[i].Problem = fmt.Sprintf("on the %s, %s", sides.Sender, finding.Problem)
	}
	return findings
}

// WayBackGoes warns that the change drops the reverse stream of a subscriber that stays the primary.
func (s Checker) WayBackGoes() []check.Finding {
	if s.Leader() != s.Subscriber || s.Desired.Reverse != nil || !s.HasStream() {
		return nil
	}
	return []check.Finding{{
		Code: check.SwitchoverRemoved, Title: "will lose its way back", Consequence: "The publisher misses every write from then on, and setting reverse_conninfo again does not bring those over:",
		Problem: "reverse_conninfo is not set, so the reverse stream will be dropped while the subscriber is the primary",
		Remedy:  check.Advise("Keep reverse_conninfo for as long as you may want to switch back."),
	}}
}
