package hdfs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"google.golang.org/protobuf/encoding/protowire"

	"sqoop/internal/hadoop/kerberos"
)

// amender is a namenode's socket. It adds to the library's requests what that can't ask for:
// a replicated file in an erasure-coded directory, other datanodes than the lost ones, hadoop.rpc.protection, and a login by token.
// The library writes each request in one piece: its length, and then messages that each start with their own.
type amender struct {
	net.Conn
	cluster *cluster
	// security is nil without Kerberos. saslHeader is the first message of a SASL request.
	security   *kerberos.Context
	saslHeader []byte
	placement  *placement
	// owed is what the library reads before the socket's next bytes, and verdict the end of a token's login.
	owed    bytes.Buffer
	verdict []byte

	hasSpoken bool
}

// placement holds the namenode's answer to the last request for a block.
type placement struct {
	mu        sync.Mutex
	isAwaited bool
	reply     []byte
	security  *kerberos.Context
}

// The numbers of the fields and values in Hadoop's protocol.
const (
	methodField, createFlagField, excludedField         = 1, 4, 4
	createReplicated                                    = 0x01 | 0x80
	saslStateField, saslTokenField                      = 2, 3
	saslInitiate, saslChallenge, saslResponse, saslWrap = 2, 3, 4, 5
	blockField, locationsField, nodeIDField             = 1, 3, 1
	ipField, hostField, portField                       = 1, 2, 4
)

func (a *amender) Write(packet []byte) (n int, err error) {
	amended := packet
	messages := unpack(packet)
	switch {
	case len(messages) == 3:
		amended = pack(messages[0], messages[1], a.amend(string(first(messages[1], methodField)), messages[2]))
	case len(messages) == 2 && a.cluster.token != nil && a.saslHeader == nil && number(messages[1], saslStateField) == saslInitiate:
		a.saslHeader = slices.Clone(messages[0])
		return len(packet), a.offerToken(packet)
	case a.verdict != nil:
		a.owed.Write(a.verdict)
		a.verdict = nil
		return len(packet), nil
	case len(messages) == 2 && a.security != nil && a.saslHeader == nil && number(messages[1], saslStateField) == saslResponse:
		// The library echoes the server's offer, which it has checked, in place of a choice.
		const tokenHeader = 16
		a.saslHeader = slices.Clone(messages[0])
		answer, err := a.security.Choose(first(messages[1], saslTokenField)[tokenHeader:])
		if err == nil {
			_, err = a.Conn.Write(a.sasl(saslResponse, answer))
		}
		return len(packet), err
	}
	if a.security != nil && a.security.IsProtecting() {
		if amended, err = a.security.Wrap(amended); err != nil {
			return 0, err
		}
		amended = a.sasl(saslWrap, amended)
	}
	// A namenode that refuses us says why and hangs up. The library reads that only after a write that succeeded.
	if _, err = a.Conn.Write(amended); !a.hasSpoken && (errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET)) {
		err = nil
	}
	return len(packet), err
}

// offerToken makes two steps of the namenode's last. That has its proof and its verdict in one, and the library waits for each.
func (a *amender) offerToken(packet []byte) error {
	const longestReply = 1 << 20
	reply := make([]byte, 4)
	_, err := a.Conn.Write(packet)
	if err == nil {
		_, err = io.ReadFull(a.Conn, reply)
	}
	if err != nil {
		return err
	}
	reply = append(reply, make([]byte, min(binary.BigEndian.Uint32(reply), longestReply))...)
	_, err = io.ReadFull(a.Conn, reply[4:])
	if messages := unpack(reply); len(messages) == 2 && number(messages[1], saslStateField) != saslChallenge {
		a.verdict = reply
		reply = pack(messages[0], withNumber(slices.Clip(messages[1]), saslStateField, saslChallenge))
	}
	a.owed.Write(reply)
	return err
}

func withNumber(message []byte, field protowire.Number, n uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), n)
}

// amend appends to a request, where a later value replaces an earlier one.
func (a *amender) amend(method string, request []byte) []byte {
	request = slices.Clip(request)
	a.placement.mu.Lock()
	defer a.placement.mu.Unlock()
	switch a.placement.isAwaited = method == "addBlock"; method {
	case "create":
		request = withNumber(request, createFlagField, createReplicated)
	case "addBlock":
		a.placement.reply = nil
		a.placement.security = a.security
		for _, node := range a.cluster.shunned() {
			request = protowire.AppendBytes(protowire.AppendTag(request, excludedField, protowire.BytesType), node)
		}
	}
	return request
}

func (a *amender) sasl(state uint64, token []byte) []byte {
	message := withNumber(nil, saslStateField, state)
	return pack(a.saslHeader, protowire.AppendBytes(protowire.AppendTag(message, saslTokenField, protowire.BytesType), token))
}

func (a *amender) Read(p []byte) (int, error) {
	if a.owed.Len() > 0 {
		return a.owed.Read(p)
	}
	n, err := a.Conn.Read(p)
	a.hasSpoken = a.hasSpoken || n > 0
	a.placement.mu.Lock()
	defer a.placement.mu.Unlock()
	if a.placement.isAwaited {
		a.placement.reply = append(a.placement.reply, p[:n]...)
	}
	return n, err
}

// pipeline returns the descriptions of the last block's datanodes, by their addresses.
func (p *placement) pipeline(byHostname bool) map[string][]byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	messages := unpack(p.reply)
	nodes := map[string][]byte{}
	if len(messages) == 2 && p.security != nil && p.security.IsProtecting() {
		plain, _ := p.security.Unwrap(first(messages[1], saslTokenField))
		messages = unpack(plain)
	}
	if len(messages) != 2 {
		return nil
	}
	for _, node := range fields(first(messages[1], blockField), locationsField) {
		id := first(node, nodeIDField)
		host := first(id, map[bool]protowire.Number{false: ipField, true: hostField}[byHostname])
		nodes[net.JoinHostPort(string(host), strconv.FormatUint(number(id, portField), 10))] = node
	}
	return nodes
}

// unpack returns nil for anything but one whole packet.
func unpack(packet []byte) (messages [][]byte) {
	if len(packet) < 4 || int(binary.BigEndian.Uint32(packet)) != len(packet)-4 {
		return nil
	}
	for rest := packet[4:]; len(rest) > 0; {
		message, size := protowire.ConsumeBytes(rest)
		if size < 0 {
			return nil
		}
		messages = append(messages, message)
		rest = rest[size:]
	}
	return messages
}

func pack(messages ...[]byte) []byte {
	packet := make([]byte, 4)
	for _, message := range messages {
		packet = protowire.AppendBytes(packet, message)
	}
	binary.BigEndian.PutUint32(packet, uint32(len(packet)-4))
	return packet
}

// fields returns the content of each field with a number.
func fields(message []byte, wanted protowire.Number) (values [][]byte) {
	for len(message) > 0 {
		field, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if value := message[protowire.SizeTag(field):size]; field == wanted {
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			values = append(values, value)
		}
		message = message[size:]
	}
	return values
}

func first(message []byte, wanted protowire.Number) []byte {
	return append(fields(message, wanted), nil)[0]
}

func number(message []byte, wanted protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(first(message, wanted))
	return n
}
