package comparison

import "terraform-provider-postgresql/internal/ir"

// moment is one of the snapshots of a comparison. They are taken in this order, and each holds all the changes that the
// one before it does.
type moment int

const (
	publisherBefore moment = iota
	subscriberBefore
	publisherNow
	subscriberNow
	publisherAfter
	momentCount
)

func (m moment) onPublisher() bool { return m != subscriberBefore && m != subscriberNow }

// history is a bucket or a key at each moment.
type history [momentCount]ir.Digest

// method is how a table's snapshots were taken, and so what they prove.
type method struct {
	keyed bool
	// paused means that nothing was written between publisherNow and subscriberNow.
	paused bool
	// doubtful means that the subscriber may have shown a commit that the publisher did not show yet.
	doubtful bool
}

// bucketMoments are those at which a bucket must agree with itself. A keyless table needs more, because a duplicate
// that is on its way could make up for one that is lost.
func (m method) bucketMoments() []moment {
	if m.paused || m.keyed {
		return []moment{publisherNow, subscriberNow}
	}
	return []moment{publisherBefore, subscriberBefore, publisherNow, subscriberNow}
}

func (m method) keyMoments() []moment {
	switch {
	case m.paused:
		return []moment{publisherNow, subscriberNow}
	case m.keyed:
		return []moment{subscriberBefore, publisherNow, subscriberNow, publisherAfter}
	}
	return []moment{publisherBefore, subscriberBefore, publisherNow, subscriberNow, publisherAfter}
}

// bucketAgrees reports whether a bucket's rows need no closer look.
func (m method) bucketAgrees(h history) bool {
	return h[publisherNow].SameValues(h[subscriberNow]) && (m.keyed || m.atRest(h))
}

// atRest reports whether no change to the rows can have been on its way. Rows that one side held untouched from before
// the other's snapshot until after it are rows that it held at that very point of the stream.
func (m method) atRest(h history) bool {
	if m.paused {
		return true
	}
	subscriberRests := h[subscriberBefore] == h[subscriberNow]
	if m.keyed {
		return subscriberRests && h[publisherNow] == h[publisherAfter]
	}
	return subscriberRests && h[publisherBefore] == h[publisherNow]
}

// judge gives the status of a key, and the number of rows that have it. In a keyless table the whole row is the key.
func (m method) judge(h history) (Status, int64) {
	sent, held := h[publisherNow], h[subscriberNow]
	switch {
	case m.atRest(h) && sent.SameValues(held), !m.atRest(h) && m.arrived(h):
		return Equal, 0
	case !m.atRest(h) || m.doubtful:
		return Undecided, max(sent.Rows, held.Rows, 1)
	case sent.Rows > held.Rows:
		return Missing, sent.Rows - held.Rows
	case sent.Rows < held.Rows:
		return Extra, held.Rows - sent.Rows
	}
	return Different, sent.Rows
}

// arrived reports whether the subscriber was seen to hold what the publisher did, of a key that was changing.
func (m method) arrived(h history) bool {
	sent, earlier, later := h[publisherNow], h[subscriberBefore], h[subscriberNow]
	if sent.Rows == 0 {
		return earlier.Rows == 0 || later.Rows == 0
	}
	seen := sent.SameValues(later) || sent.SameValues(earlier) && later.Rows <= sent.Rows
	if m.keyed {
		return seen
	}
	// Where duplicates come and go, a count may match by chance. That is ruled out for rows that are all new or all gone.
	allNew := h[publisherBefore].Rows == 0
	allGone := h[publisherBefore] == sent && h[publisherAfter].Rows == 0
	return seen && (allNew || allGone)
}
