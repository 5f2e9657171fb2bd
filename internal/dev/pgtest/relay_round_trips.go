package pgtest

import (
	"encoding/binary"
	"sync"
)

const (
	// terminateMessage is a client's last, to which no answer comes.
	terminateMessage = "X\x00\x00\x00\x04"
	// pingMessage is what a pool sends on a connection that sat idle, which depends on the machine's load.
	pingMessage = "Q\x00\x00\x00\x0c-- ping\x00"
)

// The type bytes of the messages that bound a round trip.
const (
	queryType         = 'Q'
	syncType          = 'S'
	flushType         = 'H'
	readyForQueryType = 'Z'
)

// roundTripDetector follows one connection, and tells where each round trip starts.
//
// In a session, that is where the client sends with every Query and Sync answered, so a pipeline counts once even if
// answers overtake its end. During the login, under TLS and in a cancel request, it is where the client sends first,
// or after having received.
type roundTripDetector struct {
	mu sync.Mutex
	// started is set once the client has sent, and awaiting while it has received nothing since it last did.
	started, awaiting bool
	// plainText is set if the client began with a startup message, and loggedIn by the first ReadyForQuery after it.
	plainText, loggedIn bool

	requests, answers messageScanner
	// unanswered counts the Query and Sync messages whose ReadyForQuery has not come.
	unanswered int
	// midRequest is set if the client's latest message asks for no answer yet, as a Parse or a Bind.
	midRequest bool
}

// clientSent takes the client's next bytes, and tells whether they start a round trip.
func (d *roundTripDetector) clientSent(chunk []byte) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.started {
		d.started = true
		d.plainText = isStartupMessage(chunk)
	}
	starts := !d.awaiting
	d.awaiting = true
	if d.loggedIn {
		starts = d.unanswered == 0 && !d.midRequest && !d.requests.midMessage()
		for _, messageType := range d.requests.scan(chunk) {
			needsReadyForQuery := messageType == queryType || messageType == syncType
			if needsReadyForQuery {
				d.unanswered++
			}
			d.midRequest = !needsReadyForQuery && messageType != flushType
		}
	}
	return starts && string(chunk) != terminateMessage && string(chunk) != pingMessage
}

// serverSent takes the server's next bytes, before the client gets them.
func (d *roundTripDetector) serverSent(chunk []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaiting = false
	if !d.plainText {
		return
	}
	for _, messageType := range d.answers.scan(chunk) {
		if messageType != readyForQueryType {
			continue
		}
		if d.loggedIn {
			d.unanswered--
		}
		d.loggedIn = true
	}
}

// isStartupMessage looks for the protocol's major version after the length. Requests for TLS or a cancel have 1234 there.
func isStartupMessage(chunk []byte) bool {
	return len(chunk) >= 8 && binary.BigEndian.Uint16(chunk[4:]) == 3
}

// messageScanner splits a stream into messages: a type byte, four bytes of length that count themselves, and a body.
type messageScanner struct {
	// header holds as much of the current message's type and length as has come.
	header   []byte
	bodyLeft int
}

func (s *messageScanner) midMessage() bool { return len(s.header) > 0 }

// scan gives the types of the messages that end in the chunk.
func (s *messageScanner) scan(chunk []byte) (types []byte) {
	const headerSize, lengthSize = 5, 4
	for len(chunk) > 0 {
		if len(s.header) < headerSize {
			n := min(headerSize-len(s.header), len(chunk))
			s.header = append(s.header, chunk[:n]...)
			chunk = chunk[n:]
			if len(s.header) < headerSize {
				break
			}
			s.bodyLeft = max(0, int(binary.BigEndian.Uint32(s.header[1:]))-lengthSize)
		}
		n := min(s.bodyLeft, len(chunk))
		s.bodyLeft -= n
		chunk = chunk[n:]
		if s.bodyLeft == 0 {
			types = append(types, s.header[0])
			s.header = s.header[:0]
		}
	}
	return types
}
