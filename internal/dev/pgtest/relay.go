package pgtest

import (
	"bytes"
	"context"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Commit is what a client sends to commit, for CutBefore and CutAfter. The final byte ends the statement's text.
const Commit = "commit\x00"

// Relay stands for the network between a client and a server: it delays, counts, cuts and silences their traffic.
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
	fault   *fault
	conns   map[*relayConn]bool
	// partitioned silences each new connection.
	partitioned bool
}

// Traffic is what has passed through a relay.
type Traffic struct {
	Connections int
	// PeakConnections is the most that were open at once.
	PeakConnections int
	// RoundTrips counts each time a client sent with all its earlier requests answered. Logging in takes some, and a
	// pool's pings take none.
	RoundTrips int
}

type faultKind int

const (
	cutBefore faultKind = iota
	cutAfter
	silenceAfter
	passOn
)

// Fate is what becomes of a request that Intercept has caught.
type Fate = faultKind

// The fates: as for CutBefore, as for CutAfter, as for SilenceAfter, and none.
const (
	Lost       = cutBefore
	Unanswered = cutAfter
	Silenced   = silenceAfter
	Delivered  = passOn
)

// fault is what happens to the next connection that sends the text.
type fault struct {
	kind faultKind
	// text is in lower case.
	text []byte
	// extraBytes is how much after the text silenceAfter lets through.
	extraBytes int
	// later holds the texts that must follow, the last of which takes the place of text.
	later []string
	// first runs before the fault takes effect.
	first func()
	fired atomic.Bool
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
		conns:    map[*relayConn]bool{},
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
func (r *Relay) CutBefore(text string) (fired func() bool) { return r.arm(cutBefore, text, 0) }

// CutAfter is like CutBefore, but the server gets the text and acts on it. Only its answer is lost.
func (r *Relay) CutAfter(text string) (fired func() bool) { return r.arm(cutAfter, text, 0) }

// SilenceAfter makes the next connection that sends the text, in any letter case, go silent as a vanished client's
// does. The server gets the text and up to extraBytes more of the same burst. From then on nothing passes either way,
// nothing reads what the server writes, and the server's socket stays open until the relay is closed, whatever the
// client does. Other connections, such as a cancel request's, still work.
// The result tells whether the client has sent the text.
func (r *Relay) SilenceAfter(text string, extraBytes int) (fired func() bool) {
	return r.arm(silenceAfter, text, extraBytes)
}

// Intercept waits for the texts in order, each in a request of its own on any connection. It holds the last one back while
// first runs, and then gives it the fate.
func (r *Relay) Intercept(texts []string, fate Fate, first func()) (fired func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = &fault{kind: fate, text: lowerASCII([]byte(texts[0])), later: texts[1:], first: first}
	return r.fault.fired.Load
}

// CutAll cuts the connections that are open now, and goes on taking new ones.
func (r *Relay) CutAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for c := range r.conns {
		c.client.Close()
		c.server.Close()
	}
}

// SilenceAll is SilenceAfter for the connections that are open now, whose text it may be unable to read.
func (r *Relay) SilenceAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for c := range r.conns {
		c.silence()
	}
}

// Partition is SilenceAll for new connections too, as when the network is lost. heal cuts them all, and takes new ones again.
func (r *Relay) Partition() (heal func()) {
	r.setPartitioned(true)
	r.SilenceAll()
	return func() {
		r.setPartitioned(false)
		r.CutAll()
	}
}

func (r *Relay) setPartitioned(partitioned bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.partitioned = partitioned
}

func (r *Relay) track(c *relayConn) (untrack func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.conns[c] = true
	if r.partitioned {
		c.silence()
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.conns, c)
	}
}

func (r *Relay) arm(kind faultKind, text string, extraBytes int) func() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = &fault{kind: kind, text: lowerASCII([]byte(text)), extraBytes: extraBytes}
	return r.fault.fired.Load
}

// takeFault disarms and returns the fault whose text ends in this chunk, if there is one, and where the text ends.
func (r *Relay) takeFault(previous, chunk []byte) (f *fault, textEnd int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f = r.fault
	if f == nil {
		return nil, 0
	}
	overlap := previous[max(0, len(previous)-len(f.text)+1):]
	start := bytes.Index(lowerASCII(slices.Concat(overlap, chunk)), f.text)
	if start < 0 {
		return nil, 0
	}
	if len(f.later) > 0 {
		f.text, f.later = lowerASCII([]byte(f.later[0])), f.later[1:]
		return nil, 0
	}
	r.fault = nil
	f.fired.Store(true)
	return f, start + len(f.text) - len(overlap)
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

	c := &relayConn{relay: r, client: client, server: server}
	defer r.track(c)()
	var requests sync.WaitGroup
	requests.Go(c.forwardRequests)
	c.forwardAnswers()
	if c.silent.Load() {
		<-ctx.Done()
	}
	client.Close()
	requests.Wait()
}
