package ir

import (
	"fmt"
	"math"
	"strings"
)

// OutputPlugin is the plugin that reads publications, and that subscriptions need.
const OutputPlugin Name = "pgoutput"

// ParseSlotName checks a name against the server's rule for slots.
func ParseSlotName(text string) (Name, error) {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return "", fmt.Errorf("%q cannot name a replication slot; use only lower-case letters, digits and underscores", Abridge(text))
	}
	return ParseName(text)
}

// Slot is a logical replication slot. Its options are TwoPhase and Failover; a desired slot leaves a missing one alone,
// since a subscription changes them on the slot that it reads.
type Slot struct {
	Name    Name
	Plugin  Name
	Options map[Option]Setting
}

// Features lists the version-dependent features that the slot uses.
func (s *Slot) Features() []Feature {
	if s.Options[Failover] == On {
		return []Feature{Failover.Feature()}
	}
	return nil
}

// SlotStatus is a slot as the server has it, logical or physical.
type SlotStatus struct {
	Slot
	// Database and Plugin are empty for a physical slot.
	Database  Name
	Temporary bool
	// Synced marks a standby's copy of a failover slot.
	Synced bool
	// PID is the process that is using the slot, or 0.
	PID int
	// WALStatus is pg_replication_slots.wal_status.
	WALStatus string
	// Position is the LSN that its consumer has confirmed.
	Position string
	// Restart is the oldest position that it still needs.
	Restart LSN
	// Retained is the bytes of WAL that it keeps on disk; Unread, those past Position.
	Retained, Unread int64
	// Unmeasured leaves those two at 0: the end of the WAL was not asked for, or the server would not give it.
	Unmeasured bool
	// Unlimited reports that the server has no max_slot_wal_keep_size.
	Unlimited bool
}

// LSN is a position in the WAL.
type LSN uint64

// ParseLSN gives 0 for an empty text.
func ParseLSN(text string) LSN {
	var high, low uint32
	_, _ = fmt.Sscanf(text, "%X/%X", &high, &low) // The server prints nothing else.
	return LSN(high)<<32 | LSN(low)
}

var positionForm = LazyRegexp(`^[0-9A-Fa-f]{1,8}/[0-9A-Fa-f]{1,8}$`)

// ParsePosition is ParseLSN for a user's text.
func ParsePosition(text string) (LSN, error) {
	lsn := ParseLSN(text)
	if !positionForm().MatchString(text) || lsn == 0 {
		return 0, fmt.Errorf("%q is not a position in the WAL; write it as the server does, such as 0/16B3748, or leave it out", Abridge(text))
	}
	return lsn, nil
}

func (l LSN) String() string { return fmt.Sprintf("%X/%X", uint32(l>>32), uint32(l)) }

// Confirmed is Position.
func (s *SlotStatus) Confirmed() LSN { return ParseLSN(s.Position) }

// EndOfWAL is where the server had got to when the slot was read. No position is past one that is not known.
func (s *SlotStatus) EndOfWAL() LSN {
	if s.Unmeasured {
		return math.MaxUint64
	}
	return s.Confirmed() + LSN(s.Unread)
}

// Lost reports whether the server has given up the WAL or the rows that the slot needs.
func (s *SlotStatus) Lost() bool { return s.WALStatus == "lost" }
