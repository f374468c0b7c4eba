package db

import (
	"bufio"
	"context"
	"io"
	"net"
	"slices"
	"time"
)

// socketBuffer replaces the drivers' reads of 4 and 8 KiB, whose system calls would dominate.
const socketBuffer = 256 << 10

// Dial opens a connection for bulk reading. If silence is positive, a read that waits that long fails.
func Dial(ctx context.Context, network, address string, silence time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &socket{Conn: conn, buffered: bufio.NewReaderSize(timeoutReader{conn: conn, silence: silence}, socketBuffer)}, nil
}

type socket struct {
	net.Conn
	buffered *bufio.Reader
}

func (s *socket) Read(p []byte) (int, error) { return s.buffered.Read(p) }

// timeoutReader uses a timer, because the drivers cancel through the socket's deadline.
type timeoutReader struct {
	conn    net.Conn
	silence time.Duration
}

func (r timeoutReader) Read(p []byte) (int, error) {
	if r.silence > 0 {
		defer time.AfterFunc(r.silence, func() { _ = r.conn.Close() }).Stop()
	}
	return r.conn.Read(p)
}

// Reader has w count the time that reads of in take.
func (w *Watch) Reader(in io.Reader) io.Reader { return watchedReader{in: in, watch: w} }

// Writer has w count the time that writes to out take.
func (w *Watch) Writer(out io.Writer) io.Writer { return watchedWriter{out: out, watch: w} }

// Conn is both Reader and Writer.
func (w *Watch) Conn(conn net.Conn) net.Conn {
	return &watchedConn{Conn: conn, in: watchedReader{in: conn, watch: w}, out: watchedWriter{out: conn, watch: w}}
}

type watchedConn struct {
	net.Conn
	in  watchedReader
	out watchedWriter
}

func (c *watchedConn) Read(p []byte) (int, error)  { return c.in.Read(p) }
func (c *watchedConn) Write(p []byte) (int, error) { return c.out.Write(p) }

type watchedReader struct {
	in    io.Reader
	watch *Watch
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watch.Enter()
	defer r.watch.Leave()
	return r.in.Read(p)
}

type watchedWriter struct {
	out   io.Writer
	watch *Watch
}

// Write goes in pieces, so that a large message on a slow link shows its progress.
func (w watchedWriter) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, socketBuffer) {
		w.watch.Enter()
		n, err := w.out.Write(piece)
		w.watch.Leave()
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
