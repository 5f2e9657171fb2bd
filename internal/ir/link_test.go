package ir

import "testing"

func TestInflowMayReadASlot(t *testing.T) {
	// The slot holds the WAL from 5/0 to 7/0.
	active := &SlotStatus{PID: 9, Restart: ParseLSN("5/0"), Position: "6/0", Unread: 1 << 32}
	idle := &SlotStatus{Restart: active.Restart, Position: active.Position, Unread: active.Unread}
	at := func(position string) IncomingSubscription {
		return IncomingSubscription{WorkerPID: 1, Position: position}
	}
	for name, c := range map[string]struct {
		slot           *SlotStatus
		earlier, later IncomingSubscription
		want           bool
	}{
		"caught up":                     {active, at("6/0"), at("6/0"), true},
		"in a transaction that is old":  {active, at("5/10"), at("5/10"), true},
		"moving faster than it is read": {active, at("1/0"), at("9/0"), true},
		"without a worker":              {idle, IncomingSubscription{}, IncomingSubscription{}, true},
		"whose worker has exited":       {idle, at("6/0"), IncomingSubscription{}, true},
		"whose worker has restarted":    {idle, at("6/0"), IncomingSubscription{WorkerPID: 2, Position: "6/0"}, true},
		"ahead of this server":          {active, at("7/10"), at("7/10"), false},
		"behind this server":            {active, at("1/0"), at("2/0"), false},
		"running beside an idle slot":   {idle, at("6/0"), at("6/0"), false},
	} {
		if got := c.earlier.MayRead(c.slot, c.later); got != c.want {
			t.Errorf("a subscription %s: got %t, want %t", name, got, c.want)
		}
	}
}
