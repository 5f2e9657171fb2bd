package pgtest

import (
	"bytes"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// burstGap is the longest pause within what a client sends at once.
const burstGap = 200 * time.Millisecond

// relayConn is one client's connection through a relay.
type relayConn struct {
	relay          *Relay
	client, server net.Conn
	roundTrips     roundTripDetector
	// cut and silent are set by the fault of that kind. Either keeps answers from the client.
	cut, silent atomic.Bool
}

func (c *relayConn) silence() {
	c.silent.Store(true)
	_ = c.server.SetReadDeadline(time.Now()) // This ends forwardAnswers.
}

func (c *relayConn) forwardRequests() {
	line := newDelayLine(c.server, c.relay.oneWay)
	c.forwardUntilFault(line)
	if c.silent.Load() {
		_, _ = io.Copy(io.Discard, c.client) // It ends when the client or the relay closes.
	}
	c.relay.count(-1, 0)
	line.drain()
	if !c.silent.Load() {
		// The server finishes what it was sent before it sees the end and hangs up.
		_ = c.server.(*net.TCPConn).CloseWrite()
	}
}

func (c *relayConn) forwardUntilFault(line *delayLine) {
	var previous []byte
	for chunk := range chunks(c.client) {
		if c.silent.Load() {
			return
		}
		startsRoundTrip := c.roundTrips.clientSent(chunk)
		if startsRoundTrip {
			c.relay.count(0, 1)
		}
		f, textEnd := c.relay.takeFault(previous, chunk)
		if f != nil && f.first != nil {
			f.first()
		}
		if f == nil || f.kind == passOn {
			line.send(chunk)
			previous = chunk
			continue
		}
		switch f.kind {
		case cutBefore:
			c.cut.Store(true)
		case cutAfter:
			c.cut.Store(true)
			line.send(chunk)
		default:
			c.silence()
			c.forwardBurst(line, chunk, textEnd+f.extraBytes)
		}
		return
	}
}

// forwardBurst forwards at most limit bytes of the burst that starts with this chunk.
func (c *relayConn) forwardBurst(line *delayLine, chunk []byte, limit int) {
	defer func() { _ = c.client.SetReadDeadline(time.Time{}) }()
	for len(chunk) < limit {
		line.send(chunk)
		limit -= len(chunk)
		_ = c.client.SetReadDeadline(time.Now().Add(burstGap))
		buffer := make([]byte, chunkSize)
		n, err := c.client.Read(buffer)
		chunk = buffer[:n]
		if err != nil || string(chunk) == terminateMessage {
			return
		}
	}
	line.send(chunk[:limit])
}

func (c *relayConn) forwardAnswers() {
	line := newDelayLine(writerFunc(c.deliver), c.relay.oneWay)
	for chunk := range chunks(c.server) {
		if !c.cut.Load() {
			line.send(chunk)
		}
	}
	line.drain()
}

func (c *relayConn) deliver(chunk []byte) (int, error) {
	if c.silent.Load() {
		return len(chunk), nil
	}
	c.roundTrips.serverSent(chunk)
	return c.client.Write(chunk)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

const chunkSize = 64 << 10

func chunks(from io.Reader) func(yield func([]byte) bool) {
	return func(yield func([]byte) bool) {
		buffer := make([]byte, chunkSize)
		for {
			n, err := from.Read(buffer)
			if n > 0 && !yield(bytes.Clone(buffer[:n])) || err != nil {
				return
			}
		}
	}
}

// delayLine writes each chunk a fixed time after it arrived, so chunks sent together also arrive together.
type delayLine struct {
	delay time.Duration
	queue chan delayed
	done  chan struct{}
}

type delayed struct {
	chunk []byte
	due   time.Time
}

func newDelayLine(to io.Writer, delay time.Duration) *delayLine {
	line := &delayLine{delay: delay, queue: make(chan delayed, 4096), done: make(chan struct{})}
	go func() {
		defer close(line.done)
		for next := range line.queue {
			time.Sleep(time.Until(next.due))
			_, _ = to.Write(next.chunk) // The reader of that connection sees the failure too.
		}
	}()
	return line
}

func (l *delayLine) send(chunk []byte) { l.queue <- delayed{chunk, time.Now().Add(l.delay)} }

func (l *delayLine) drain() {
	close(l.queue)
	<-l.done
}
