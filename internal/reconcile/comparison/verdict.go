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

// now gives the moment of the same side whose rows are compared.
func (m moment) now() moment {
	if m.onPublisher() {
		return publisherNow
	}
	return subscriberNow
}

var (
	present    = []moment{publisherNow, subscriberNow}
	allMoments = []moment{publisherBefore, subscriberBefore, publisherNow, subscriberNow, publisherAfter}
)

// history is a bucket or a key at each moment.
type history [momentCount]ir.Digest

// rests reports whether the rows were left alone between the moment and its side's present. That side then held them
// at the very point of the stream at which the other side's snapshot in between was taken.
func (h history) rests(m moment) bool { return h[m].SameVersions(h[m.now()]) }

// method is how a table's snapshots were taken, and so what they prove.
type method struct {
	keyed bool
	// paused means that nothing was written between publisherNow and subscriberNow.
	paused bool
	// doubtful means that the subscriber may have shown a commit that the publisher did not show yet.
	doubtful bool
}

// restMoments are those at which a bucket must rest for equal values to count. Otherwise a change on its way could make
// up for a fault: a row that takes the key of a lost one, or one more duplicate.
func (m method) restMoments() []moment {
	switch {
	case m.paused:
		return nil
	case m.keyed:
		return []moment{publisherAfter}
	}
	return []moment{publisherBefore, subscriberBefore}
}

func (m method) keyMoments() []moment {
	if m.paused {
		return present
	}
	return allMoments
}

// bucketAgrees reports whether a bucket's rows need no closer look.
func (m method) bucketAgrees(h history) bool {
	return m.bucketRests(h) && h[publisherNow].SameValues(h[subscriberNow])
}

func (m method) bucketRests(h history) bool {
	for _, at := range m.restMoments() {
		if !h.rests(at) {
			return false
		}
	}
	return true
}

// shortfall gives Tally.shortfall from a table's rows at the moments at which its buckets were read.
func (m method) shortfall(rows [momentCount]int64) int64 {
	switch {
	case m.paused || m.doubtful:
		return 0
	case m.keyed:
		return max(0, min(rows[publisherNow], rows[publisherAfter])-rows[subscriberNow])
	}
	return max(0, min(rows[publisherBefore], rows[publisherNow])-rows[subscriberBefore])
}

// judge gives the status of a key, and the number of rows that have it. In a keyless table the whole row is the key.
func (m method) judge(h history) (Status, int64) {
	sent, held := h[publisherNow], h[subscriberNow]
	atRest := m.paused || h.rests(subscriberBefore) && (h.rests(publisherBefore) || h.rests(publisherAfter))
	switch {
	case atRest && sent.SameValues(held), !atRest && m.arrived(h):
		return Equal, 0
	case !atRest || m.doubtful:
		return Undecided, max(sent.Rows, held.Rows)
	case sent.Rows > held.Rows:
		return Missing, sent.Rows - held.Rows
	case sent.Rows < held.Rows:
		return Extra, held.Rows - sent.Rows
	}
	return Different, sent.Rows
}

// arrived reports, of a key that was changing, whether the subscriber was seen to hold what the publisher did at the time.
func (m method) arrived(h history) bool {
	sent, earlier, later := h[publisherNow], h[subscriberBefore], h[subscriberNow]
	if sent.Rows == 0 {
		return earlier.Rows == 0 || later.Rows == 0
	}
	seenEarlier := h.rests(publisherBefore) && sent.SameValues(earlier)
	seenLater := h.rests(publisherAfter) && sent.SameValues(later)
	if m.keyed {
		return seenEarlier || seenLater
	}
	// Where duplicates come and go, a count may match by chance. So the rows must all have gone, or all be new.
	return seenEarlier && h[publisherAfter].Rows == 0 || seenLater && h[publisherBefore].Rows == 0
}
