package hms

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
)

const (
	// connectTimeout covers the first exchange too, since a server of another kind may never answer.
	connectTimeout = 10 * time.Second
	// largestMessage is far above any table's definition.
	largestMessage = 64 << 20
)

// conn is a Thrift connection on which no call waits for ever.
type conn struct {
	socket net.Conn
	in     *bufio.Reader
	// stream carries the messages.
	stream   io.ReadWriter
	client   thrift.TClient
	timeouts timeouts
	// server completes "cannot reach …".
	server string
	log    logline.Logger
}

func dial(ctx context.Context, server, address string) (*conn, error) {
	c := &conn{server: server + " at " + address, timeouts: whileConnecting}
	var err error
	if c.socket, err = (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", address); err != nil {
		return nil, c.explain(ctx, err)
	}
	c.in = bufio.NewReader(c.socket)
	c.stream = c.socket
	return c, nil
}

// speak chooses how messages are laid out.
func (c *conn) speak(isFramed, isCompact bool) {
	limits := &thrift.TConfiguration{MaxMessageSize: largestMessage, MaxFrameSize: largestMessage}
	var transport thrift.TTransport = thrift.NewStreamTransportRW(c.stream)
	if isFramed {
		transport = thrift.NewTFramedTransportConf(transport, limits)
	}
	var protocol thrift.TProtocol = thrift.NewTBinaryProtocolConf(transport, limits)
	if isCompact {
		protocol = thrift.NewTCompactProtocolConf(transport, limits)
	}
	c.client = thrift.NewTStandardClient(protocol, protocol)
}

// bounded closes the socket if ctx ends or the server stays silent.
func (c *conn) bounded(ctx context.Context, exchange func() error) error {
	limited, cancel := context.WithTimeout(ctx, c.timeouts.limit)
	defer cancel()
	defer context.AfterFunc(limited, c.Close)()
	err := exchange()
	if err != nil && limited.Err() != nil {
		err = fmt.Errorf("no answer in %v", c.timeouts.limit)
		if c.timeouts != whileConnecting {
			err = fmt.Errorf("%w; if it is only slow, raise %s", err, hadoopconf.StallLimitKey)
		}
	}
	return c.explain(ctx, err)
}

// Call makes a conn a thrift.TClient.
func (c *conn) Call(ctx context.Context, method string, arguments, result thrift.TStruct) (meta thrift.ResponseMeta, err error) {
	defer c.warnOfSilence(ctx, method)()
	err = c.bounded(ctx, func() (err error) {
		meta, err = c.client.Call(context.WithoutCancel(ctx), method, arguments, result)
		return err
	})
	return meta, err
}

func (c *conn) explain(ctx context.Context, err error) error {
	_, isAnswer := errors.AsType[thrift.TApplicationException](err)
	switch {
	case err == nil, isAnswer, errors.Is(err, errRefused):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF):
		err = errors.New("it closed the connection")
	}
	return fmt.Errorf("%w %s: %w", ErrUnreachable, c.server, err)
}

func (c *conn) Close() { _ = c.socket.Close() }
