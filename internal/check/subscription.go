package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// The arguments of a subscription that findings point at.
const (
	AtSlotName         Attribute = "slot_name"
	AtPasswordRequired Attribute = "password_required"
	AtEnabled          Attribute = "enabled"
	AtCopyData         Attribute = "copy_data"
)

// Password checks the conninfo argument, as the configuration has it.
func Password(conninfo ir.ConnInfo) []Finding {
	if conninfo["password"] == "" {
		return nil
	}
	return []Finding{{Code: PasswordInState, Problem: "conninfo holds a password", Remedy: []Fix{{
		"With Terraform or OpenTofu 1.11 or later, take it out of conninfo and pass it as a write-only argument:",
		"password_wo         = var.replication_password\npassword_wo_version = 1",
	}}}}
}

// SubscriptionChange checks the steps from live, which may be nil.
func (c Checker) SubscriptionChange(live *ir.Subscription, steps []diff.Step) []Finding {
	if len(steps) == 0 {
		return nil
	}
	n, owner := c.needs(), c.Server().Role
	n.writable()
	if live != nil {
		owner = live.Owner
		n.ownership(AtName, "subscription "+string(live.Name), owner, n.inherits(owner))
	}
	if live != nil && live.Options[ir.PasswordRequired] == ir.Off && slices.ContainsFunc(steps, altersSubscription) {
		n.superuser(AtPasswordRequired, "changing a subscription with password_required = false")
	}
	var findings []Finding
	for _, step := range steps {
		switch step := step.(type) {
		case diff.CreateSubscription:
			n.createSubscription(step.Subscription)
		case diff.RenameSubscription:
			if c.Server().Major.Has(ir.SubscriberRole) {
				n.createOnDatabase(AtName, c.Server().Role, c.Server().CanCreate)
			}
		case diff.SetOwner:
			n.handOverSubscription(owner, step.Owner)
		case diff.SetOption:
			if step.Option == ir.PasswordRequired && step.Value == ir.Off {
				n.superuser(AtPasswordRequired, "password_required = false")
			}
			if step.Option == ir.TwoPhase && !c.Server().Major.Has(ir.AlterTwoPhase) {
				findings = append(findings, Finding{
					Code: SubscriptionNeedsVersion, Attribute: Attribute(ir.TwoPhase),
					Problem: fmt.Sprintf("changing two_phase needs PostgreSQL %d or later, and the server is %d", ir.AlterTwoPhase.Since, c.Server().Major),
					Remedy:  advise("Leave it as it is, or destroy the subscription and create it again, which loses its position."),
				})
			}
		}
	}
	return append(findings, n.findings...)
}

func altersSubscription(step diff.Step) bool {
	switch step.(type) {
	case diff.DropSubscription, diff.SetComment, diff.RenameSubscription:
		return false
	}
	return true
}

func (n *needs) handOverSubscription(from, to ir.Name) {
	owner, changes := n.handOver(from, to)
	switch {
	case !changes:
	case n.Server().Major.Has(ir.SubscriberRole):
		n.createOnDatabase(AtOwner, n.Server().Role, n.Server().CanCreate)
	case !owner.Superuser:
		// This holds whoever asks, a superuser too.
		n.findings = append(n.findings, Finding{
			Code: MissingPrivilege, Attribute: AtOwner, Remedy: advise("Leave owner out, or name a role that is a superuser, or a member of the service's admin role, already."),
			Problem: fmt.Sprintf("%s is not a superuser, which a subscription's owner must be before PostgreSQL 16", to),
		})
	}
}

func (n *needs) createSubscription(subscription *ir.Subscription) {
	role := n.Server().Role
	if !n.Server().Major.Has(ir.SubscriberRole) {
		n.superuser(AtName, "a subscription before PostgreSQL 16")
		return
	}
	if !n.inherits(ir.CreateSubscriptionRole) {
		n.add(AtName, fmt.Sprintf("%s is not a member of %s", role, ir.CreateSubscriptionRole), sqlgen.GrantCreateSubscription(role))
	}
	n.createOnDatabase(AtName, role, n.Server().CanCreate)
	if subscription.Options[ir.PasswordRequired] == ir.Off {
		n.superuser(AtPasswordRequired, "password_required = false")
	} else if subscription.Server == "" && subscription.Connection["password"] == "" && !n.Server().Superuser && !n.Server().Admin {
		n.findings = append(n.findings, Finding{
			Code: MissingPrivilege, Attribute: AtName, Remedy: advise("Give the password in " + n.Sides.Password + "."),
			Problem: fmt.Sprintf("%s is not a superuser, so its subscription must log in with a password", role),
		})
	}
}

// SlotLeft warns of a slot that stays on the publisher with nothing to read it.
func SlotLeft(slot ir.Name, attribute Attribute) Finding {
	return Finding{
		Code: SlotRetainsWAL, Attribute: attribute, Problem: fmt.Sprintf("slot %s stays on the publisher", slot),
		Remedy: []Fix{{"Unless something else will read it, run on the publisher:", sqlgen.DropSlot(slot)}},
	}
}

// KeptSlotBehind is for a slot that could not be moved on past what its dropped subscription had applied.
func KeptSlotBehind(slot ir.Name, cause string, advance []diff.Step) []Finding {
	remedy := []Fix{copyAgain("Once another subscription reads it, look for rows that came twice, and copy such a table again", anyTable)}
	if len(advance) > 0 {
		remedy = []Fix{{"Before another subscription reads it, run on the publisher:", sqlgen.Script(advance)}}
	}
	return []Finding{{
		Code: SubscriptionDropped, Title: "was dropped, and its slot may send its last changes again",
		Consequence: "A later subscription on that slot would double those rows, or stop on a duplicate key:",
		Problem:     fmt.Sprintf("slot %s could not be moved on: %s", slot, cause), Remedy: remedy,
	}}
}

// DropManner is how a subscription is dropped.
type DropManner struct{ KeepsSlot, AdvancesSlot, Drains bool }

// SubscriptionDrop says what dropping a subscription loses. slot is nil unless the publisher was asked.
func SubscriptionDrop(live *ir.Subscription, status ir.Status, slot *ir.SlotStatus, manner DropManner) Finding {
	position := "its position is not visible from here"
	switch {
	case slot != nil:
		position = unread(slot)
	case status.Position != "":
		position = "it has reached the publisher's position " + status.Position
	}
	slotOutcome := fmt.Sprintf("slot %s is dropped with it, so that position and every change after it are lost", live.Slot)
	switch {
	case live.Slot == "":
		slotOutcome = "it has no slot"
	case manner.KeepsSlot && manner.AdvancesSlot:
		slotOutcome = fmt.Sprintf("slot %s stays on the publisher, moved on past what has been applied, and holds WAL until something reads or drops it", live.Slot)
	case manner.KeepsSlot:
		slotOutcome = fmt.Sprintf("slot %s stays on the publisher, and holds WAL until something reads or drops it; "+
			"unless publisher is set, a later subscription on it may get the last changes twice", live.Slot)
	}
	finding := Finding{
		Code: SubscriptionDropped, Problem: position + "; " + slotOutcome,
		Remedy: advise("A new subscription with a new slot must copy into empty tables. To pause instead, set enabled = false. " +
			"To stop managing it and keep it, use a removed block or terraform state rm."),
	}
	if manner.Drains {
		finding.Problem = "it first waits until every change committed so far has arrived; then " + slotOutcome
	} else {
		finding.Remedy = append(finding.Remedy, Fix{Text: "To have the changes that are on their way arrive first, apply drain = true, with publisher, before the destroy."})
	}
	return finding
}

// Filled warns of a first copy into tables that hold rows.
func Filled(tables []ir.TableName, problem string) []Finding {
	findings := make([]Finding, len(tables))
	for i, table := range tables {
		findings[i] = AboutTable(CopyIntoFilledTable, AtCopyData, table, problem,
			Fix{"Empty the tables on the subscriber. Or, if they hold what the publisher does, skip the copy, which works only for a table that is not subscribed yet:", "copy_data = false"})
	}
	return findings
}

// FilledByTainted warns that replacing a tainted subscription would copy into the tables that it has filled.
func FilledByTainted(tables []ir.TableName) []Finding {
	findings := make([]Finding, len(tables))
	for i, table := range tables {
		findings[i] = AboutTable(CopyIntoFilledTable, AtCopyData, table, "holds rows",
			Fix{"Terraform replaces the subscription because it is tainted, as after a create that failed in wait_for_sync. " +
				"To keep it, with its slot and the rows copied so far, run this with the resource's address, and apply again:", "terraform untaint ADDRESS"},
			Fix{Text: "To start over instead, disable the subscription, empty these tables, and apply again."})
		findings[i].Verdict = RefusesApply
	}
	return findings
}

// SlotNameTaken warns of a new subscription whose slot is on the publisher already.
func SlotNameTaken(slot ir.Name) Finding {
	return Finding{
		Code: NameTaken, Attribute: AtSlotName, Object: slot, Title: "wants to create a slot that already exists",
		Consequence: "The apply fails unless this run drops the slot first:", Problem: fmt.Sprintf("the publisher has a slot named %s", slot),
		Remedy: advise("To use that slot, set create_slot = false. Otherwise drop it there, or choose another slot_name."),
	}
}
