package ir

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

// Side is one end of a subscription, named for its part in the forward stream.
type Side string

// The sides.
const (
	PublisherSide  Side = "publisher"
	SubscriberSide Side = "subscriber"
)

// Other is the opposite side.
func (s Side) Other() Side {
	if s == PublisherSide {
		return SubscriberSide
	}
	return PublisherSide
}

// FenceTrigger names the trigger that an apply puts on a table of this side. The two names differ, so that a dump of one
// side's triggers restores on the other.
func (s Side) FenceTrigger(stem Name) Name {
	if s == PublisherSide {
		return stem
	}
	return stem + "_subscriber"
}

// Switchover says which side of a subscription takes writes.
type Switchover struct {
	Database, Subscription Name
	// Publisher is a key of the provider's publishers.
	Publisher string
	Primary   Side
	MaxPause  time.Duration
	// Reverse is how the publisher reaches the subscriber. It is nil where no reverse stream is wanted.
	Reverse     ConnInfo
	CompareRows RowComparison
	// MoveClients makes the fenced database read-only by default, and has a switch end its sessions.
	MoveClients bool
	// AcceptsGap is set where changes-missed is waived, so that a stream may start from the present after a failover.
	AcceptsGap bool
}

// RowComparison says how many rows a switch compares before its pause.
type RowComparison string

// The comparisons.
const (
	// CompareQuick compares small tables whole, and samples the large ones.
	CompareQuick RowComparison = "quick"
	CompareAll   RowComparison = "all"
)

// SwitchoverStem gives the name of a fence's function and event trigger, which is the same on both sides. The names of a
// switchover's other objects start with it.
func SwitchoverStem(database, subscription Name) Name {
	readable := notInStem().ReplaceAllString(strings.ToLower(string(subscription)), "_")
	return Name(fmt.Sprintf("switchover_%.20s_%08x", readable, crc32.ChecksumIEEE([]byte(Dotted(database, subscription)))))
}

// Stem gives the SwitchoverStem of this switchover.
func (s *Switchover) Stem() Name { return SwitchoverStem(s.Database, s.Subscription) }

// ReverseName names the reverse stream's publication, slot and subscription.
func (s *Switchover) ReverseName() Name { return s.Stem() + reverseSuffix }

// StagedName names the slot that a switch makes on the new primary, and copies to the stream's own slot after its pause.
func (s *Switchover) StagedName() Name { return s.Stem() + stagedSuffix }

const reverseSuffix, stagedSuffix = "_reverse", "_staged"

var reverseName = LazyRegexp(`^switchover_[a-z0-9_]*_[0-9a-f]{8}(` + reverseSuffix + `|` + stagedSuffix + `)$`)

// OfSwitchover reports whether the name is that of a reverse stream or of a staged slot.
func (n Name) OfSwitchover() bool { return reverseName().MatchString(string(n)) }

// Gate is the state of a fence, which says whether its triggers let a write through.
type Gate string

// The states. A side without a fence has the empty one.
const (
	GateOpen Gate = "open"
	// GatePaused refuses writes, up to the record's Until if it has one. The primary has it from the start of a switch's pause
	// until the switch is finished or undone.
	GatePaused Gate = "paused"
	GateClosed Gate = "closed"
)

// Instant is a time by one server's own clock, in milliseconds since 1970.
type Instant int64

// Add gives a later instant.
func (i Instant) Add(duration time.Duration) Instant { return i + Instant(duration.Milliseconds()) }

// FenceRecord is what one side knows of its switchover. It is kept in the source of the fence's function, so that one
// statement changes both the record and what the triggers do.
type FenceRecord struct {
	Side Side `json:"side"`
	Gate Gate `json:"gate"`
	// Preparing marks the side that a switch has begun to get ready.
	Preparing  bool `json:"preparing,omitempty"`
	WasPrimary bool `json:"was_primary,omitempty"`
	// ReadOnly is set while the fence keeps default_transaction_read_only on for its database.
	ReadOnly bool `json:"read_only,omitempty"`
	// Until is when a pause ends by itself. It is taken away just before the other side opens.
	Until Instant `json:"until,omitempty"`
	// Since is the position in the WAL after which the writes of a primary are its own, and not the other side's.
	Since LSN `json:"since,omitempty"`
	// ReadOnlyEnded is when a primary's database stopped being read-only by default. Earlier sessions still are.
	ReadOnlyEnded Instant `json:"read_only_ended,omitempty"`
	// FailedOver is when a primary was opened without the other side. It stays until that side follows again.
	FailedOver Instant `json:"failed_over,omitempty"`
	// LeftOut marks a subscriber that a failover has left without its slot.
	LeftOut bool `json:"left_out,omitempty"`
	// LastPause is how long the switch away from this side stopped writes.
	LastPause time.Duration `json:"last_pause,omitempty"`

	Subscription      Name   `json:"subscription"`
	Slot              Name   `json:"slot"`
	Publisher         string `json:"publisher"`
	PublisherDatabase Name   `json:"publisher_database"`
	// Revision is new at every write of the record, so that one run of Terraform notices the writes of another.
	Revision string `json:"revision,omitempty"`
}

// KeepsSubscriptionDisabled reports whether this is the record of a subscriber that is the primary, whose subscription must stay disabled.
func (r FenceRecord) KeepsSubscriptionDisabled() bool {
	return r.Side == SubscriberSide && (r.Gate == GateOpen || r.Gate == GatePaused)
}

// ClosedForGood reports whether a switch has taken the deadline from this side's pause, so that the other side may be open.
func (r FenceRecord) ClosedForGood() bool { return r.Gate == GatePaused && r.Until == 0 }

// HoldsSubscription reports whether the subscription's own resource must leave it as it is.
func (r FenceRecord) HoldsSubscription() bool { return r.KeepsSubscriptionDisabled() || r.LeftOut }

// OutlivesSubscriber reports whether this is the record of a publisher that may have to do without its subscriber: one
// whose subscriber is or may be the primary, or one that has failed over.
func (r FenceRecord) OutlivesSubscriber() bool {
	return r.Side == PublisherSide && (r.Gate != GateOpen || r.FailedOver != 0)
}

// FenceRule says which new tables the forward publications would take in.
type FenceRule struct {
	AllTables bool  `json:"all_tables"`
	Schemas   Names `json:"schemas"`
}

// Covers reports whether the rule takes in the table.
func (r FenceRule) Covers(table TableName) bool { return r.AllTables || r.Schemas.Has(table.Schema) }

// Equal compares two rules.
func (r FenceRule) Equal(other FenceRule) bool {
	return r.AllTables == other.AllTables && slices.Equal(r.Schemas, other.Schemas)
}

// Fence is what one side has installed.
type Fence struct {
	// Record is zero if the function is missing, or is not this side's.
	Record FenceRecord
	// HasFunction is set if the fence's function exists, and HasEventTrigger if any part of its event trigger does. FunctionIntact and
	// EventTriggerIntact are set if they are as the provider installed them.
	HasFunction, FunctionIntact         bool
	HasEventTrigger, EventTriggerIntact bool
	Rule                                FenceRule
	// Outdated is set where the fence has an earlier version of its SQL than the provider installs now.
	Outdated bool
	// Triggers holds the tables that have the trigger, and whether each is as installed.
	Triggers map[TableName]bool
	// TriggerNames names the triggers of each of those tables. A restore can leave a table with two.
	TriggerNames map[TableName]Names
	// ClosedByOthers holds the tables that another switchover's fence has closed, each with that fence's name.
	ClosedByOthers map[TableName]Name

	HasSchema, SchemaShared, MayCreateInSchema bool
	// UntrustedOwner is an owner of the schema or of a function who is neither an administrator nor the current role.
	UntrustedOwner Name
	// Owner owns the fence's function, and Owned is set if the current role has that role's privileges.
	Owner Name
	Owned bool
}

// Exists reports whether any part of the fence exists.
func (f Fence) Exists() bool { return f.HasFunction || f.HasEventTrigger || len(f.Triggers) > 0 }
