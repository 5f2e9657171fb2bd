package link

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// room is what a subscription or a slot needs of one server's limits. needed is the least that works, and ample is what a
// remedy advises.
type room struct {
	server, purpose string
	needed, ample   int
}

func (r room) check(setting string, use ir.Usage) []check.Finding {
	if use.Limit-use.Others >= r.needed {
		return nil
	}
	return []check.Finding{{
		Code:    check.ReplicationLimit,
		Problem: fmt.Sprintf("%s is %d on the %s, with %d taken by others, and %s needs %d", setting, use.Limit, r.server, use.Others, r.purpose, r.needed),
		Remedy: []check.Fix{{
			Text: fmt.Sprintf("Free what nothing uses, or raise the limit on the %s, on its standbys first, and restart it:", r.server),
			Code: sqlgen.RaiseLimit(setting, use.Others+r.ample),
		}},
	}}
}

// SlotRoom checks that a server can hold one more slot.
func SlotRoom(capacity ir.Capacity) []check.Finding {
	findings := room{server: "server", purpose: "the new slot", needed: 1, ample: 1}.check("max_replication_slots", capacity.Slots)
	for i := range findings {
		findings[i].Consequence = "The apply fails unless this run drops another slot first:"
	}
	return findings
}

// RoomForStagedSlot checks that a new primary can hold a second slot for a moment. Capacity checks for the first.
func RoomForStagedSlot(publisher *ir.Publisher, sides check.Sides) []check.Finding {
	slots := publisher.Capacity.Slots
	if slots.Others >= slots.Limit {
		return nil
	}
	short := room{server: string(sides.Sender), purpose: "a switch", needed: 2, ample: 2}.check("max_replication_slots", slots)
	return check.OnService(publisher.Server.Service, short)
}

// Capacity checks that both servers have room for a subscription. A first copy takes a second slot, WAL sender, replication
// origin and worker, beside those that stream.
func Capacity(link ir.Link, subscriber ir.Capacity, copies bool, sides check.Sides) []check.Finding {
	r := room{server: string(sides.Receiver), purpose: "the subscription", needed: 1, ample: 1 + max(subscriber.MaxSyncWorkers, 1)}
	var findings []check.Finding
	if copies {
		r.purpose, r.needed = "the subscription with its first copy", 2
	}
	if copies && subscriber.MaxSyncWorkers == 0 {
		findings = append(findings, check.Finding{
			Code: check.ReplicationLimit, Problem: sides.Sprintf("max_sync_workers_per_subscription is 0 on the {receiver}, so no table is ever copied"),
			Remedy: []check.Fix{{Text: sides.Sprintf("Raise it on the {receiver}:"), Code: sqlgen.RaiseLimit("max_sync_workers_per_subscription", 2) + "\nSELECT pg_reload_conf();"}},
		})
	}
	findings = append(findings, r.check(originLimit(link.Subscriber), subscriber.Origins)...)
	findings = append(findings, r.check("max_logical_replication_workers", subscriber.Workers)...)
	findings = append(findings, r.check("max_worker_processes", processes(subscriber))...)
	findings = check.OnService(link.Subscriber.Service, findings)
	if link.Publisher == nil {
		return findings
	}
	r.server = string(sides.Sender)
	short := append(r.check("max_replication_slots", link.Publisher.Capacity.Slots), r.check("max_wal_senders", link.Publisher.Capacity.Senders)...)
	isFull := func(use ir.Usage) bool { return use.Others >= use.Limit }
	for i := range short {
		short[i].FailsCreate = isFull(link.Publisher.Capacity.Senders) || isFull(link.Publisher.Capacity.Slots)
	}
	return append(findings, check.OnService(link.Publisher.Server.Service, short)...)
}

// originLimit names the setting that limits a server's replication origins.
func originLimit(server ir.Server) string {
	if server.Major.Has(ir.OriginLimit) {
		return "max_active_replication_origins"
	}
	return "max_replication_slots"
}

// processes is the use of max_worker_processes, in which the launcher counts too.
func processes(subscriber ir.Capacity) ir.Usage {
	return ir.Usage{Limit: subscriber.MaxProcesses, Others: subscriber.Workers.Others + 1}
}

// Failover checks that a standby would have a failover slot. Where no standby streams, there is nothing to judge.
func Failover(slot ir.Name, standbys ir.Standbys) []check.Finding {
	if standbys.Count == 0 {
		return nil
	}
	var findings []check.Finding
	add := func(problem string, remedy ...check.Fix) {
		findings = append(findings, check.Finding{Code: check.FailoverNotReady, Attribute: check.Attribute(ir.Failover), Object: slot, Problem: problem, Remedy: remedy})
	}
	if !standbys.Syncing {
		add(fmt.Sprintf("no standby synchronises slot %s", slot), check.Fix{
			Text: "On the standby, set primary_slot_name to a physical slot of the primary, put a dbname into primary_conninfo, and run:", Code: sqlgen.SyncSlots,
		})
	}
	if !standbys.Awaited {
		awaited := ir.NewNames(standbys.Slots...)
		if len(awaited) == 0 {
			awaited = ir.Names{"the_standby_slot"}
		}
		add("synchronized_standby_slots is empty on the primary, so the consumer can receive changes that the standby never gets",
			check.Fix{Text: "On the primary, name the standby's physical slot. Consumers then wait while that standby is down:", Code: sqlgen.AwaitStandbys(awaited)})
	}
	return findings
}

// NotAFailoverSlot is for a subscription that has failover while its slot does not. The server passes the option on to the slot
// only when the subscription's option changes.
func NotAFailoverSlot(slot ir.Name) check.Finding {
	return check.Finding{
		Code: check.FailoverNotReady, Attribute: check.Attribute(ir.Failover), Object: slot, Title: "asks for failover, which its slot does not have",
		Problem: fmt.Sprintf("slot %s has failover off, so no standby keeps a copy of it", slot),
		Remedy:  check.Advise("Set failover = true on the slot's own resource. Or apply the subscription with failover = false, and then with true."),
	}
}
