package switchover

import (
	"fmt"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
)

// notableLag is the WAL past which a plan names a stream as behind.
const notableLag = 16 << 20

// Delays finds what a switch would have to wait for before its pause. health is that of the stream between the sides. writers
// are the primary's write transactions that have been seen twice.
func (s Checker) Delays(health linkcheck.Health, writers []ir.Writer) []check.Finding {
	leader, follower := s.Leader(), s.Follower()
	var findings []check.Finding
	const wait = "A switch first waits for this, with writes going on, and gives up if it lasts."
	switch slot := leader.Slot; {
	case !s.HasStream() || !follower.Incoming.Enabled:
	case !health.Applying():
		findings = append(findings, notReady(fmt.Sprintf("subscription %s on the %s is not replicating, and its lag is %s", follower.Incoming.Name, follower.Side, check.ByteSize(slot.Unread)),
			fmt.Sprintf("The %s's log has the cause.", follower.Side)))
	case health.Before.Blocked && health.Now.Blocked:
		findings = append(findings, notReady(fmt.Sprintf("the %s is behind, with a lag of %s, and its worker, pid %d, waits for a lock", follower.Side, check.ByteSize(slot.Unread), health.Now.Worker), wait))
	case slot.Unread > notableLag:
		findings = append(findings, notReady(fmt.Sprintf("the %s is behind, with a lag of %s", follower.Side, check.ByteSize(slot.Unread)), wait))
	}
	for _, writer := range LongWriters(writers, s.Desired.MaxPause) {
		findings = append(findings, notReady(fmt.Sprintf("on the %s, %s", leader.Side, DescribeWriter(writer)), wait))
	}
	return findings
}

// SlotDelays warns of the transactions on the other side that a new slot there would wait for.
func (s Checker) SlotDelays(writers []ir.Writer) []check.Finding {
	var findings []check.Finding
	for _, writer := range writers {
		findings = append(findings, notReady(fmt.Sprintf("on the %s's server, %s", s.Follower().Side, DescribeWriter(writer)),
			"A new slot waits for the write transactions of every database, with writes going on. Let it end."))
	}
	return findings
}

// LongWriters picks the transactions that may well outlast a pause.
func LongWriters(writers []ir.Writer, maxPause time.Duration) []ir.Writer {
	return slices.DeleteFunc(slices.Clone(writers), func(writer ir.Writer) bool { return writer.Age >= 0 && writer.Age < maxPause/4 })
}

// DescribeWriter says who holds a switch up.
func DescribeWriter(writer ir.Writer) string {
	switch {
	case writer.Prepared:
		return writer.Who + " is not decided"
	case writer.Age < 0:
		return writer.Who + " has a write transaction open"
	}
	return fmt.Sprintf("%s has had a write transaction open for %s", writer.Who, writer.Age.Round(100*time.Millisecond))
}
