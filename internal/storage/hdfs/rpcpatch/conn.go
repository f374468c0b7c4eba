package rpcpatch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"syscall"
)

// Security is our side of one connection's Kerberos login.
type Security interface {
	// Choose answers the server's offer of protection.
	Choose(offer []byte) ([]byte, error)
	// IsProtecting reports whether the packets after Choose must be wrapped.
	IsProtecting() bool
	// Wrap signs or encrypts a packet of ours.
	Wrap(packet []byte) ([]byte, error)
	// Unwrap checks a token of the server's, and returns the packet in it.
	Unwrap(token []byte) ([]byte, error)
}

// Options describe one connection to a namenode.
type Options struct {
	// Security is nil unless the library logs in with a Kerberos ticket.
	Security Security
	// HasToken says that the library logs in with a delegation token.
	HasToken bool
	// ExcludedNodes returns the datanodes that a new block must avoid, as LastBlock.Pipeline has described them.
	ExcludedNodes func() [][]byte
	// LastBlock receives the answer to each request for a block.
	LastBlock *LastBlock
}

// conn is a namenode's socket that patches what passes through it.
type conn struct {
	net.Conn
	Options
	// saslHeader is the RPC header of the library's SASL requests. It is set at the step of the login that we patch.
	saslHeader []byte
	// unread is what the library reads before the socket's next bytes.
	unread bytes.Buffer
	// verdict is the end of a token's login, which is held back until the library waits for it.
	verdict []byte
	// hasSpoken is set once the namenode has sent anything.
	hasSpoken bool
}

// Patch wraps a new socket, for the library's NamenodeDialFunc to return.
func Patch(socket net.Conn, options Options) net.Conn {
	return &conn{Conn: socket, Options: options}
}

func (c *conn) Write(packet []byte) (int, error) {
	return len(packet), c.write(packet)
}

func (c *conn) write(packet []byte) error {
	messages := unpack(packet)
	switch {
	case len(messages) == 3:
		method := string(bytesField(messages[1], methodField))
		return c.send(pack(messages[0], messages[1], c.patchRequest(method, messages[2])))
	case c.HasToken && c.isLoginStep(messages, saslInitiate):
		c.saslHeader = slices.Clone(messages[0])
		return c.offerToken(packet)
	case c.verdict != nil:
		// This is the library's empty response, for which the namenode does not wait.
		c.unread.Write(c.verdict)
		c.verdict = nil
		return nil
	case c.Security != nil && c.isLoginStep(messages, saslResponse):
		c.saslHeader = slices.Clone(messages[0])
		return c.chooseProtection(bytesField(messages[1], saslTokenField))
	default:
		return c.send(packet)
	}
}

func (c *conn) isLoginStep(messages [][]byte, state uint64) bool {
	return len(messages) == 2 && c.saslHeader == nil && numberField(messages[1], saslStateField) == state
}

func (c *conn) patchRequest(method string, request []byte) []byte {
	c.LastBlock.beginCall(method == "addBlock", c.Security)
	switch method {
	case "create":
		request = withNumber(request, createFlagField, flagCreate|flagShouldReplicate)
	case "addBlock":
		for _, node := range c.ExcludedNodes() {
			request = withBytes(request, excludedField, node)
		}
	}
	return request
}

// send protects a packet, if the login has agreed on that.
func (c *conn) send(packet []byte) error {
	if c.Security != nil && c.Security.IsProtecting() {
		wrapped, err := c.Security.Wrap(packet)
		if err != nil {
			return err
		}
		packet = c.saslPacket(saslWrap, wrapped)
	}
	_, err := c.Conn.Write(packet)
	// A namenode that refuses us says why and hangs up. The library reads that only after a write that succeeded.
	if !c.hasSpoken && (errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)) {
		return nil
	}
	return err
}

// chooseProtection sends a choice. In its place the library echoes the server's offer, which it has checked.
func (c *conn) chooseProtection(echo []byte) error {
	const tokenHeaderSize = 16
	choice, err := c.Security.Choose(echo[tokenHeaderSize:])
	if err != nil {
		return err
	}
	_, err = c.Conn.Write(c.saslPacket(saslResponse, choice))
	return err
}

// offerToken makes two replies of the namenode's one. That has its proof and its verdict together, and the library waits for each.
func (c *conn) offerToken(packet []byte) error {
	if _, err := c.Conn.Write(packet); err != nil {
		return err
	}
	reply, err := readPacket(c.Conn)
	if err != nil {
		return err
	}
	messages := unpack(reply)
	if len(messages) == 2 && numberField(messages[1], saslStateField) != saslChallenge {
		c.verdict = reply
		reply = pack(messages[0], withNumber(messages[1], saslStateField, saslChallenge))
	}
	c.unread.Write(reply)
	return nil
}

func readPacket(in io.Reader) ([]byte, error) {
	const longest = 1 << 20
	packet := make([]byte, lengthSize)
	if _, err := io.ReadFull(in, packet); err != nil {
		return nil, err
	}
	size := min(binary.BigEndian.Uint32(packet), longest)
	packet = append(packet, make([]byte, size)...)
	_, err := io.ReadFull(in, packet[lengthSize:])
	return packet, err
}

func (c *conn) saslPacket(state uint64, token []byte) []byte {
	message := withNumber(nil, saslStateField, state)
	return pack(c.saslHeader, withBytes(message, saslTokenField, token))
}

func (c *conn) Read(p []byte) (int, error) {
	if c.unread.Len() > 0 {
		return c.unread.Read(p)
	}
	n, err := c.Conn.Read(p)
	c.hasSpoken = c.hasSpoken || n > 0
	c.LastBlock.overhear(p[:n])
	return n, err
}
