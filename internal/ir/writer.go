package ir

import "time"

// Writer is an open transaction that has written rows, or that holds a lock under which it may write them.
type Writer struct {
	// ID tells the transaction from all others that the same query finds.
	ID string
	// Who names it in messages, by its pid or by the name under which it is prepared.
	Who string
	// PID is 0 for a prepared transaction.
	PID      int
	Prepared bool
	// Age is negative where the role may not see it.
	Age time.Duration

	// The rest is known only of a transaction that was found by its locks.

	// Maintains marks a vacuum, a concurrent index build and the like, which change no rows.
	Maintains bool
	// Idle marks a transaction that is seen to wait for its client.
	Idle bool
	// MayAwaitStandby marks a transaction that may have committed, and be invisible until a synchronous standby answers.
	MayAwaitStandby bool
}
