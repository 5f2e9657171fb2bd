package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// retentionAlarm is how much WAL an idle slot may hold before it is worth a warning.
const retentionAlarm = 1 << 30

// AtPublications is the argument of a subscription or a slot that names publications.
const AtPublications Attribute = "publications"

var copyFromNewSlot = copyAgain("Once the new slot exists, a connector needs a new snapshot. For the tables of a subscription that stays, copy them again", anyTable)

// SlotHealth checks a slot, whether or not it changes.
func SlotHealth(slot *ir.SlotStatus) []Finding {
	switch {
	case slot.OfService():
	case slot.Lost():
		return []Finding{{
			Code: SlotLost, Object: slot.Name, Problem: fmt.Sprintf("slot %s has the wal_status lost", slot.Name),
			Remedy: []Fix{{Text: "Replace the slot, or empty the tables of the subscription that made it and replace that (terraform apply -replace=...)."}, copyFromNewSlot},
		}}
	case slot.PID == 0 && slot.Unlimited && slot.Retained > retentionAlarm:
		return []Finding{{
			Code: SlotRetainsWAL, Object: slot.Name,
			Problem: fmt.Sprintf("slot %s is idle and holds %s, and max_slot_wal_keep_size is not set", slot.Name, size(slot.Retained)),
			Remedy: []Fix{{
				"Start its consumer, or drop the slot. To have the server give up such a slot before the disk is full, set a limit:",
				sqlgen.LimitSlotWAL,
			}},
		}}
	}
	return nil
}

// SlotVanished is for a slot that is created again because it has gone.
func SlotVanished(name ir.Name) Finding {
	return Finding{
		Code: SlotLost, Object: name,
		Problem:     fmt.Sprintf("slot %s has gone from the server, as after a failover or an upgrade, or where a service removes idle slots; the new one starts at the present", name),
		Consequence: "Its consumer silently misses every change since it last read:",
		Remedy:      []Fix{copyFromNewSlot},
	}
}

// SlotDrop says what dropping a slot loses.
func SlotDrop(slot *ir.SlotStatus) Finding {
	finding := Finding{
		Code: SlotDropped, Object: slot.Name, Problem: unread(slot),
		Remedy: advise("Let its consumer catch up and stop it first. To stop managing the slot and keep it, use a removed block or terraform state rm."),
	}
	if slot.PID != 0 {
		finding.Problem += fmt.Sprintf("; pid %d is using it, and the apply will not drop it while that lasts", slot.PID)
	}
	return finding
}

func unread(slot *ir.SlotStatus) string {
	if slot.Position == "" {
		return fmt.Sprintf("slot %s has no confirmed position", slot.Name)
	}
	if slot.Unmeasured {
		return fmt.Sprintf("slot %s is at %s", slot.Name, slot.Position)
	}
	return fmt.Sprintf("slot %s is at %s, with %s of WAL unread", slot.Name, slot.Position, size(slot.Unread))
}

func size(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	value, units := float64(bytes)/(1<<10), []string{"KiB", "MiB", "GiB", "TiB"}
	for ; value >= 1<<10 && len(units) > 1; units = units[1:] {
		value /= 1 << 10
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}

// Undeclared finds the wanted publications that are not among those that exist.
func Undeclared(wanted, existing ir.Names) []Finding {
	var findings []Finding
	for _, name := range wanted.Without(existing) {
		findings = append(findings, MissingPublication(fmt.Sprintf("publication %s does not exist on the publisher%s", name, DidYouMean(name, existing))))
	}
	return findings
}

// MissingPublication warns of a publication that does not exist. problem may be the server's own words.
func MissingPublication(problem string) Finding {
	return Finding{Code: UndeclaredPublication, Attribute: AtPublications, Problem: problem, Remedy: []Fix{{
		"Correct the name. If this run creates the publication, all is well as long as it comes first, which this reference ensures:",
		"publications = [postgresql_publication.NAME.name]",
	}}}
}

// SlotPrivileges finds the grant that the steps on a slot lack. An option is changed over a replication connection, which
// does not take on the provider's role.
func (c Checker) SlotPrivileges(replicators ir.Replicators, steps []diff.Step) []Finding {
	if len(steps) == 0 {
		return nil
	}
	role, replicates := c.Server().Role, replicators.RoleReplicates
	if _, alters := steps[0].(diff.SetSlotOption); alters {
		role, replicates = replicators.Login, replicators.LoginReplicates
	}
	if replicates {
		return nil
	}
	return []Finding{{
		Code: MissingPrivilege, Attribute: AtName, Problem: fmt.Sprintf("%s lacks the REPLICATION attribute", role),
		Remedy: allowReplication(c.Server().Service, role, AskAdministrator(c.Side)),
	}}
}
