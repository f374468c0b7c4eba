package testenv

import (
	"bytes"
	"net"
	"strings"
	"sync"
	"testing"
)

// Message is what one read of a proxied connection got. On loopback that is a whole request or reply, unless it is large.
type Message struct {
	// Data is the message itself.
	Data []byte
	// Step counts the messages of all connections, from 1.
	Step    int
	IsReply bool
	// Request is the connection's latest, which may be this message.
	Request []byte
	// Carried is the bytes that the connection has carried in this direction before.
	Carried int
}

// Asks reports whether the message is a request that holds text.
func (m Message) Asks(text string) bool {
	return !m.IsReply && bytes.Contains(m.Request, []byte(text))
}

// Answers reports whether the message is the reply to a request that holds text.
func (m Message) Answers(text string) bool {
	return m.IsReply && bytes.Contains(m.Request, []byte(text))
}

// Staller is a proxy on which a connection can stall. It then carries nothing more either way, not even a close.
type Staller struct {
	// URL reaches the database through it, without TLS. Further parameters follow an &.
	URL string

	stallsAt func(Message) bool
	released chan struct{}

	mu            sync.Mutex
	steps, stalls int
}

// NewStaller stalls a connection in place of passing on a message for which stallsAt holds. It makes one call at a time.
func NewStaller(t testing.TB, d *Database, stallsAt func(Message) bool) *Staller {
	t.Helper()
	s := &Staller{stallsAt: stallsAt, released: make(chan struct{})}
	s.URL = d.Through(t, s.relay)
	t.Cleanup(func() { close(s.released) })
	return s
}

// Through returns a URL that reaches a server through a Proxy, and without TLS.
func (d *Database) Through(t testing.TB, relay Relay) string {
	t.Helper()
	_, rest, _ := strings.Cut(d.URL, "://")
	address, _, _ := strings.Cut(rest, "/")
	url := strings.Replace(d.URL, address, Proxy(t, address, relay), 1)
	if d.IsInJava() {
		return url
	}
	return url + Pick(d, "?useSSL=false", "?sslmode=disable", "")
}

// Once makes a condition hold only the first time.
func Once(holds func(Message) bool) func(Message) bool {
	hasHeld := false
	return func(m Message) bool {
		if hasHeld {
			return false
		}
		hasHeld = holds(m)
		return hasHeld
	}
}

// Counts returns the messages so far, and the connections that have stalled.
func (s *Staller) Counts() (steps, stalls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.steps, s.stalls
}

// stallable is the state of one connection, under the Staller's mutex.
type stallable struct {
	request   []byte
	isStalled bool
}

func (s *Staller) relay(client, server net.Conn) {
	state := &stallable{}
	ended := make(chan struct{}, 2)
	carry := func(to, from net.Conn, isReply bool) {
		defer func() { ended <- struct{}{} }()
		buffer := make([]byte, 64<<10)
		for carried := 0; ; {
			n, err := from.Read(buffer)
			if !s.passes(state, buffer[:n], isReply, carried) {
				<-s.released
				return
			}
			if err != nil {
				return
			}
			_, _ = to.Write(buffer[:n]) // the other direction finds a closed socket
			carried += n
		}
	}
	go carry(server, client, false)
	go carry(client, server, true)
	<-ended
}

func (s *Staller) passes(state *stallable, data []byte, isReply bool, carried int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if state.isStalled || len(data) == 0 {
		return !state.isStalled
	}
	if !isReply {
		state.request = bytes.Clone(data)
	}
	s.steps++
	state.isStalled = s.stallsAt(Message{Step: s.steps, IsReply: isReply, Request: state.request, Data: data, Carried: carried})
	if state.isStalled {
		s.stalls++
	}
	return !state.isStalled
}
