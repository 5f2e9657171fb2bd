package subscription

import (
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// This file decides what sync_schema changes about a subscription's other steps and findings.

// syncsSchema is false for a subscription that stays disabled, so that no migration stands in the way of a pause.
func syncsSchema(req request, seen observation) bool {
	return req.SyncSchema != "" && (seen.live == nil || req.Desired.Enabled || req.purpose == forDescription) && !seen.capacity.Standby
}

// creates reports whether sync_schema gives the subscriber a published table or sequence, or its name.
func (s schemaReading) creates(name ir.TableName) bool {
	return s.plan != nil && (s.plan.Created[name] || !s.plan.Renamed[name].IsZero())
}

func (s schemaReading) mendsStream() bool { return s.plan != nil && s.plan.MendsStream() }

// checkSchema puts the findings of sync_schema in place of those that its steps cure. The apply judges the tables again once
// those have run.
func checkSchema(req request, seen observation, a action, findings []check.Finding) []check.Finding {
	refreshes := diff.Refreshes(a.steps.all())
	if seen.schema.err != nil {
		return append(findings, check.WithVerdict(check.RefusesApplyIf(refreshes), []check.Finding{unreachable(req, seen.schema.err)})...)
	}
	plan := seen.schema.plan
	if req.SyncSchema != "" && !req.Desired.Enabled && seen.live != nil {
		// The apply that enables the subscription mends its tables, or says why it cannot.
		return slices.DeleteFunc(findings, isOfShape)
	} else if plan == nil {
		return findings
	}
	findings = slices.DeleteFunc(findings, func(finding check.Finding) bool {
		if finding.Code == check.CopyIntoFilledTable {
			return slices.ContainsFunc(plan.Findings, func(own check.Finding) bool {
				return own.Code == check.MigrationNeedsRecopy && slices.Equal(own.Tables, finding.Tables)
			})
		}
		return isOfShape(finding) && plan.Mended[finding.Tables[0]]
	})
	return append(findings, plan.Findings...)
}

// isOfShape reports whether DDL on the finding's first table can cure it.
func isOfShape(finding check.Finding) bool {
	return (finding.Code == check.SubscriberSchemaMismatch || finding.OfSequence) && !finding.OfEarlierRows && len(finding.Tables) > 0
}

// withCreatedTables adds the tables that sync_schema creates, which are empty.
func withCreatedTables(tables []*ir.Destination, names []ir.TableName, s schemaReading) []*ir.Destination {
	for _, name := range names {
		if s.plan != nil && s.plan.Created[name] {
			tables = append(tables, &ir.Destination{Name: name, Lineage: []ir.TableName{name}})
		}
	}
	return tables
}

// finishesSchema reports whether the apply runs the steps that follow the copy. It waits for no copy unless it is asked to.
func finishesSchema(req request, seen observation, a action) bool {
	if seen.schema.plan == nil || !req.Desired.Enabled {
		return false
	}
	copies := req.CopyData && len(a.link.Added) > len(seen.schema.plan.Renamed) || len(seen.status.Uncopied()) > 0
	return req.WaitForSync || awaitsRecopy(req, a) || !copies
}

// changesSchema reports whether an apply has anything to do or to refuse for sync_schema now.
func changesSchema(req request, seen observation, a action, isWaived func(check.Finding) bool) bool {
	isRefused := seen.schema.plan != nil && len(slices.DeleteFunc(slices.Clone(seen.schema.plan.Findings), isWaived)) > 0
	return isRefused || seen.schema.mendsStream() || finishesSchema(req, seen, a) && seen.schema.plan.HasLaterSteps()
}
