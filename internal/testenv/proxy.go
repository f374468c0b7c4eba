package testenv

import (
	"io"
	"net"
	"testing"
)

// Relay carries one connection between a client and the real server. It returns to end the connection.
type Relay func(client, server net.Conn)

// Proxy listens on loopback in front of a real server, and returns its own address.
func Proxy(t testing.TB, target string, relay Relay) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go Serve(listener, target, relay)
	return listener.Addr().String()
}

// Serve hands relay each connection and a new one to target, until the listener is closed.
func Serve(listener net.Listener, target string, relay Relay) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			if server, err := net.Dial("tcp", target); err == nil {
				defer server.Close()
				relay(client, server)
			}
		}()
	}
}

// Silence is a server that accepts a connection and never answers.
func Silence(client, _ net.Conn) { _, _ = io.Copy(io.Discard, client) }

// Forward passes requests on, and lets replies carry them back.
func Forward(client, server net.Conn, replies func(to io.Writer, from io.Reader)) {
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	replies(client, server)
}

// ClosedAddress is a loopback address on which nothing listens.
func ClosedAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// CutAtReply is a Relay that calls cut in place of passing the server's nth reply back.
func CutAtReply(n int, cut func()) Relay {
	return func(client, server net.Conn) {
		Forward(client, server, func(to io.Writer, from io.Reader) {
			// On loopback, a small reply arrives in one piece.
			for reply := make([]byte, 1<<20); ; n-- {
				size, err := from.Read(reply)
				if err != nil {
					return
				}
				if n == 1 {
					cut()
					return
				}
				_, _ = to.Write(reply[:size])
			}
		})
	}
}
