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

	"sqoop/internal/logline"
)

const (
	// connectTimeout covers the first exchange too, since a server of another kind may never answer.
	connectTimeout = 10 * time.Second
	// largestMessage is far above any table's definition.
	largestMessage = 64 << 20
)

// wire is a Thrift connection on which no call waits for ever.
type wire struct {
	socket net.Conn
	in     *bufio.Reader
	// stream carries the messages.
	stream   io.ReadWriter
	client   thrift.TClient
	patience patience
	// server completes "cannot reach …".
	server string
	log    logline.Logger
}

func dial(ctx context.Context, server, address string) (*wire, error) {
	w := &wire{server: server + " at " + address, patience: whileConnecting}
	var err error
	if w.socket, err = (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", address); err != nil {
		return nil, w.explain(ctx, err)
	}
	w.in = bufio.NewReader(w.socket)
	w.stream = w.socket
	return w, nil
}

// speak chooses how messages are laid out.
func (w *wire) speak(isFramed, isCompact bool) {
	limits := &thrift.TConfiguration{MaxMessageSize: largestMessage, MaxFrameSize: largestMessage}
	var transport thrift.TTransport = thrift.NewStreamTransportRW(w.stream)
	if isFramed {
		transport = thrift.NewTFramedTransportConf(transport, limits)
	}
	var protocol thrift.TProtocol = thrift.NewTBinaryProtocolConf(transport, limits)
	if isCompact {
		protocol = thrift.NewTCompactProtocolConf(transport, limits)
	}
	w.client = thrift.NewTStandardClient(protocol, protocol)
}

// bounded closes the socket if ctx ends or the server stays silent.
func (w *wire) bounded(ctx context.Context, exchange func() error) error {
	limited, cancel := context.WithTimeout(ctx, w.patience.limit)
	defer cancel()
	defer context.AfterFunc(limited, w.Close)()
	err := exchange()
	if err != nil && limited.Err() != nil {
		err = fmt.Errorf("no answer in %v", w.patience.limit)
		if w.patience != whileConnecting {
			err = fmt.Errorf("%w; if it is only slow, raise %s", err, stallLimitKey)
		}
	}
	return w.explain(ctx, err)
}

// Call makes a wire a thrift.TClient.
func (w *wire) Call(ctx context.Context, method string, arguments, result thrift.TStruct) (meta thrift.ResponseMeta, err error) {
	defer w.warnOfSilence(method)()
	err = w.bounded(ctx, func() (err error) {
		meta, err = w.client.Call(context.WithoutCancel(ctx), method, arguments, result)
		return err
	})
	return meta, err
}

func (w *wire) explain(ctx context.Context, err error) error {
	_, isAnswer := errors.AsType[thrift.TApplicationException](err)
	switch {
	case err == nil, isAnswer, errors.Is(err, errRefused):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF):
		err = errors.New("it closed the connection")
	}
	return fmt.Errorf("%w %s: %w", ErrUnreachable, w.server, err)
}

func (w *wire) Close() { _ = w.socket.Close() }
