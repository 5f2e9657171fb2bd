// Package subscription plans and applies changes to subscriptions. A change passes through three stages:
//
//   - observe (read*.go) reads both servers into an observation. Where a reading is only needed in some cases, a pure
//     function of the earlier readings says so.
//   - decide (decide*.go) is a pure function from the request and the observation to steps and findings.
//   - runner (run*.go) executes the steps, not all of which can share a transaction, and waits for their effects.
//
// Plan and Apply share the first two stages. A removal has the same three.
package subscription

import (
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/follow"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Change asks for a subscription to be created or changed.
type Change struct {
	Database ir.Name
	// Desired has the whole connection, password included. The connection is written only on a create, or with Reconnect.
	Desired   *ir.Subscription
	Reconnect bool
	// Prior is the subscription as Terraform last read it, and is nil for a create.
	Prior   *ir.Subscription
	Waivers check.Waivers

	CreateSlot, CopyData, Refresh bool
	WaitForSync, Drain            bool
	Access                        PublisherAccess
	// SyncSchema is empty if the subscriber's schema is left alone. SchemaNotes is the Result.SchemaNotes of the last apply.
	SyncSchema  ir.SyncMode
	SchemaNotes follow.Notes
	// Unfinished marks a subscription whose last apply failed before it was seen to be in sync.
	Unfinished bool
	// Paused marks a subscription that an apply has disabled, and that has not been seen enabled since.
	Paused bool
	// Partial marks a plan with unknown values, which Desired leaves out.
	Partial bool
	// Replaces marks the plan of a create before which another subscription is dropped, perhaps with the same slot.
	Replaces bool
	// Predecessor names that subscription if it is in the same database. Otherwise FormerTables holds its tables.
	Predecessor  ir.Name
	FormerTables []ir.TableName
	// Triggered is set if refresh_triggers may be what asks for the refresh, and StopsCopying if this change turns copy_data off.
	Triggered, StopsCopying bool
	// HasTriggers is set if the configuration has refresh_triggers, by which tables that are published later arrive.
	HasTriggers bool
	// Recreated holds the tables that FindRecreated found at the last refresh.
	Recreated []ir.TableName
	// Overlapped is the Result.Overlapped of the last apply.
	Overlapped []ir.TableName
	// Ledger is as the last refresh or apply has left it.
	Ledger ir.Ledger
	Repair Repair
	Past   Past
	// StrictCopy is the Result.StrictCopy of the last apply, for a role that may not read the connection.
	StrictCopy bool
	// MadeSlot names the slot that the subscription has made, and that is dropped once it is given up.
	MadeSlot ir.Name
	// Recreates marks the create of a subscription that copied nothing, and has vanished.
	Recreates bool
	// ResumesAt is the position that the subscription which a create replaces has handed over, or zero.
	ResumesAt ir.LSN
}

// PublisherAccess says how the provider itself connects to a subscription's publisher.
type PublisherAccess struct {
	// Entry is a key of the provider's publishers. It takes precedence over ByConnInfo.
	Entry      string
	ByConnInfo bool
}

// Configured reports whether the provider is to connect to the publisher at all.
func (a PublisherAccess) Configured() bool { return a.Entry != "" || a.ByConnInfo }

// Repair is what a change asks for, once, beyond the subscription's definition.
type Repair struct {
	// Recopy holds the new and changed entries of recopy, and Emptied the tables that a failed apply has left without a copy.
	Recopy, Emptied []ir.TableName
	// Recopying marks a subscription whose last apply did not see its new copies finish.
	Recopying bool
	// Skip is skip_lsn, for a subscription that exists. Start is start_lsn, for one whose create may not be done. Zero is none.
	Skip, Start ir.LSN
	// Imported marks a subscription that no apply has seen, whose repairs may have been made long ago.
	Imported bool
}

// Subject names a subscription in reports.
func Subject(name ir.Name) check.Subject {
	return check.Subject{Kind: "Subscription", Name: string(name)}
}

// currentName is empty for a create.
func (change Change) currentName() ir.Name {
	if change.Prior == nil {
		return ""
	}
	return change.Prior.Name
}

// takesOnLaterTables reports whether anything refreshes the subscription when its publications gain a table.
func (change Change) takesOnLaterTables() bool {
	return change.HasTriggers || change.Access.Configured()
}

// purpose says why a change is decided.
type purpose int

const (
	forPlan purpose = iota
	forApply
	// forDescription checks a subscription as it is, for the data source or after a wait has failed.
	forDescription
)

// request is a Change together with the provider's configuration. It holds nothing that was read from a server.
type request struct {
	Change
	purpose purpose
	policy  check.Policy
	// entryUnknown is set while the settings of the publisher's entry in the provider block are not known until apply.
	entryUnknown bool
	// copyBarred is set where CopyData is false only because of two_phase.
	copyBarred bool
	// waivesRowSecurity is set if row-security-hides-rows is waived for all tables. A connection cannot be strict for only some.
	waivesRowSecurity bool
}

// newRequest fails if the change names a publisher that the provider block lacks.
func newRequest(c *reconcile.Client, change Change, purpose purpose) (request, error) {
	entryUnknown, err := stream.Publisher{Client: c, Entry: change.Access.Entry}.Pending()
	return request{
		Change: withInheritance(c, change), purpose: purpose, policy: c.Policy(), entryUnknown: entryUnknown,
		waivesRowSecurity: c.Waives(Subject(change.Desired.Name), check.Finding{Code: check.RowSecurityHidesRows}, change.Waivers),
	}, err
}
