package pgtest

import (
	"bytes"
	"context"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Commit is what a client sends to commit, for CutBefore and CutAfter. The final byte ends the statement's text.
const Commit = "commit\x00"

// terminate is a client's last message, to which no answer comes.
const terminate = "X\x00\x00\x00\x04"

// Relay stands for the network between a client and a server: it delays, counts and cuts their traffic.
type Relay struct {
	// Endpoint is the target's login, through the relay.
	Endpoint Endpoint

	target   string
	oneWay   time.Duration
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu      sync.Mutex
	traffic Traffic
	open    int
	cut     *cut
}

// Traffic is what has passed through a relay.
type Traffic struct {
	Connections int
	// PeakConnections is the most that were open at once.
	PeakConnections int
	// RoundTrips counts each time a client sent first, or sent after having received. Logging in takes some.
	RoundTrips int
}

type cut struct {
	text    []byte
	forward bool
	fired   atomic.Bool
}

// StartRelay listens on a loopback port and adds the given time to every round trip to the target.
func StartRelay(target Endpoint, roundTrip time.Duration) (*Relay, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &Relay{
		Endpoint: target,
		target:   net.JoinHostPort(target.Host, strconv.Itoa(target.Port)),
		oneWay:   roundTrip / 2,
		listener: listener,
		stop:     stop,
	}
	r.Endpoint.Host, r.Endpoint.Port = loopback, listener.Addr().(*net.TCPAddr).Port
	r.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.running.Go(func() { r.serve(ctx, client) })
		}
	})
	return r, nil
}

// NewRelay starts a relay for one test.
func NewRelay(t TB, target Endpoint, roundTrip time.Duration) *Relay {
	t.Helper()
	r, err := StartRelay(target, roundTrip)
	must(t, err)
	t.Cleanup(r.Close)
	return r
}

// Close cuts every connection and refuses new ones.
func (r *Relay) Close() {
	r.listener.Close()
	r.stop()
	r.running.Wait()
}

// TakeTraffic gives the counts since the last call.
func (r *Relay) TakeTraffic() Traffic {
	r.mu.Lock()
	defer r.mu.Unlock()
	traffic := r.traffic
	r.traffic = Traffic{PeakConnections: r.open}
	return traffic
}

// CutBefore cuts the next connection that sends the text, in any letter case, so that the server never gets it.
// The result tells whether that has happened.
func (r *Relay) CutBefore(text string) (fired func() bool) { return r.arm(text, false) }

// CutAfter is like CutBefore, but the server gets the text and acts on it. Only its answer is lost.
func (r *Relay) CutAfter(text string) (fired func() bool) { return r.arm(text, true) }

func (r *Relay) arm(text string, forward bool) func() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cut = &cut{text: lowerASCII([]byte(text)), forward: forward}
	return r.cut.fired.Load
}

// trip disarms and returns the cut whose text ends in this chunk, if there is one.
func (r *Relay) trip(previous, chunk []byte) *cut {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.cut
	if c == nil {
		return nil
	}
	overlap := previous[max(0, len(previous)-len(c.text)+1):]
	if !bytes.Contains(append(lowerASCII(overlap), lowerASCII(chunk)...), c.text) {
		return nil
	}
	r.cut = nil
	c.fired.Store(true)
	return c
}

func lowerASCII(data []byte) []byte {
	lower := bytes.Clone(data)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return lower
}

func (r *Relay) count(opened, roundTrips int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open += opened
	r.traffic.Connections += max(opened, 0)
	r.traffic.PeakConnections = max(r.traffic.PeakConnections, r.open)
	r.traffic.RoundTrips += roundTrips
}

func (r *Relay) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { client.Close(); server.Close() })()
	r.count(1, 0)

	var answered, muted atomic.Bool
	answered.Store(true)
	var requests sync.WaitGroup
	requests.Go(func() {
		line := newDelayLine(server, r.oneWay)
		var previous []byte
		for chunk := range chunks(client) {
			if answered.Swap(false) && string(chunk) != terminate {
				r.count(0, 1)
			}
			if c := r.trip(previous, chunk); c != nil {
				muted.Store(true)
				if c.forward {
					line.send(chunk)
				}
				break
			}
			line.send(chunk)
			previous = chunk
		}
		r.count(-1, 0)
		line.drain()
		// The server finishes what it was sent before it sees the end and hangs up.
		_ = server.(*net.TCPConn).CloseWrite()
	})

	line := newDelayLine(writerFunc(func(chunk []byte) (int, error) {
		answered.Store(true)
		return client.Write(chunk)
	}), r.oneWay)
	for chunk := range chunks(server) {
		if !muted.Load() {
			line.send(chunk)
		}
	}
	line.drain()
	client.Close()
	requests.Wait()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func chunks(from io.Reader) func(yield func([]byte) bool) {
	return func(yield func([]byte) bool) {
		buffer := make([]byte, 64<<10)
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
