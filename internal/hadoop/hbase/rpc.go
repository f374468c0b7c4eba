package hbase

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	"sqoop/internal/hadoop/kerberos"
	"sqoop/internal/hadoop/sasl"
)

// service is what a connection is for.
type service struct {
	name, principalKey string
	// codec, if set, has cells travel after a message, and not inside it.
	codec *string
}

var (
	master  = service{name: "MasterService", principalKey: "hbase.master.kerberos.principal"}
	reading = service{name: "ClientService", principalKey: "hbase.regionserver.kerberos.principal"}
	writing = service{
		name:         reading.name,
		principalKey: reading.principalKey,
		codec:        new("org.apache.hadoop.hbase.codec.KeyValueCodec"),
	}
)

// conn makes one call at a time. After an error it is of no use.
type conn struct {
	socket  net.Conn
	stream  io.ReadWriter
	timeout time.Duration
	lastID  uint32
}

func (c *Client) dial(ctx context.Context, address string, s service) (*conn, error) {
	socket, err := (&net.Dialer{Timeout: min(c.timeout, 10*time.Second)}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	opened := &conn{socket: socket, stream: socket, timeout: c.timeout}
	err = opened.bounded(ctx, func() error { return c.handshake(opened, address, s) })
	if err != nil {
		opened.close()
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	return opened, nil
}

// handshake says who we are, and what the connection is for.
func (c *Client) handshake(to *conn, address string, s service) error {
	const simple, byKerberos = "HBas\x00\x50", "HBas\x00\x51"
	header := &pb.ConnectionHeader{ServiceName: &s.name, CellBlockCodecClass: s.codec}
	if c.IsSecured() {
		if _, err := io.WriteString(to.socket, byKerberos); err != nil {
			return err
		}
		if err := c.logIn(to, kerberos.Service(c.conf.String(s.principalKey, "hbase/_HOST"), address)); err != nil {
			return err
		}
	} else {
		header.UserInfo = &pb.UserInformation{EffectiveUser: &c.user}
		if _, err := io.WriteString(to.socket, simple); err != nil {
			return err
		}
	}
	encoded, err := proto.Marshal(header)
	if err != nil {
		return err
	}
	_, err = to.stream.Write(sasl.AppendFrame(nil, encoded))
	return err
}

func (c *conn) close() { _ = c.socket.Close() }

func (c *conn) bounded(ctx context.Context, talk func() error) error {
	defer context.AfterFunc(ctx, c.close)()
	_ = c.socket.SetDeadline(time.Now().Add(c.timeout)) // a closed socket fails in talk
	return talk()
}

func (c *conn) call(ctx context.Context, method string, request, response proto.Message, cells ...[]byte) error {
	c.lastID++
	header := &pb.RequestHeader{
		CallId:       &c.lastID,
		MethodName:   &method,
		RequestParam: new(true),
		Timeout:      new(uint32(c.timeout.Milliseconds())),
	}
	size := 0
	for _, some := range cells {
		size += len(some)
	}
	if size > 0 {
		header.CellBlockMeta = &pb.CellBlockMeta{Length: new(uint32(size))}
	}
	var messages bytes.Buffer
	for _, message := range []proto.Message{header, request} {
		if _, err := protodelim.MarshalTo(&messages, message); err != nil {
			return final{err}
		}
	}
	return c.bounded(ctx, func() error {
		out := bufio.NewWriterSize(c.stream, 64<<10)
		length := binary.BigEndian.AppendUint32(nil, uint32(messages.Len()+size))
		for _, piece := range append([][]byte{length, messages.Bytes()}, cells...) {
			_, _ = out.Write(piece) // Flush tells
		}
		if err := out.Flush(); err != nil {
			return err
		}
		return c.receive(response)
	})
}

func (c *conn) receive(response proto.Message) error {
	frame, err := sasl.ReadFrame(c.stream)
	if err != nil {
		return fmt.Errorf("no answer from %s: %w", c.socket.RemoteAddr(), err)
	}
	rest := bytes.NewReader(frame)
	header := &pb.ResponseHeader{}
	decode := protodelim.UnmarshalOptions{MaxSize: -1, UnmarshalOptions: proto.UnmarshalOptions{AllowPartial: true}}.UnmarshalFrom
	if err := decode(rest, header); err != nil {
		return err
	}
	if thrown := header.Exception; thrown != nil {
		return remoteError(thrown.GetExceptionClassName(), thrown.GetStackTrace(), thrown.GetDoNotRetry())
	}
	return decode(rest, response)
}

// finalClass matches the exceptions that HBase's own client does not retry, since the reply for a row has only the name.
var finalClass = regexp.MustCompile(`DoNotRetry|NoSuchColumnFamily|FailedSanityCheck|AccessDenied|TableNotFound|` +
	`TableNotEnabled|RequestTooBig|SpaceLimiting|QuotaExceeded|Constraint|` +
	`IllegalArgument|UnsupportedOperation|BadAuth|FatalConnection|Sasl|GSS`)

func remoteError(class, trace string, doNotRetry bool) error {
	line, _, _ := strings.Cut(trace, "\n")
	err := fmt.Errorf("%s: %.400s", class[strings.LastIndexByte(class, '.')+1:], strings.TrimSpace(strings.TrimPrefix(line, class+":")))
	if doNotRetry || finalClass.MatchString(class) {
		return final{err}
	}
	return err
}
