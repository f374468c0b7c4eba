package codec

import (
	"encoding/binary"
	"fmt"
	"io"
)

// Hadoop frames Snappy and LZ4 in its own way. A frame is its expanded size, and then one or more compressed blocks,
// each after its own size. All sizes are four bytes, big-endian.

// frameSize stays well inside the 256 KiB buffer of Hadoop's reader, even if the data grows.
const frameSize = 128 << 10

var bare = map[Codec]Codec{Snappy: BareSnappy, LZ4: BareLZ4}

type frameWriter struct {
	out            io.Writer
	compressor     Compressor
	pending, frame []byte
	started        bool
}

func (w *frameWriter) Reset(out io.Writer) {
	w.out = out
	w.pending = w.pending[:0]
	w.started = false
}

func (w *frameWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), frameSize-len(w.pending))
		w.pending = append(w.pending, rest[:n]...)
		rest = rest[n:]
		if len(w.pending) == frameSize {
			if err := w.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (w *frameWriter) flush() (err error) {
	w.frame = binary.BigEndian.AppendUint32(w.frame[:0], uint32(len(w.pending)))
	if len(w.pending) > 0 {
		if w.frame, err = w.compressor.Append(append(w.frame, 0, 0, 0, 0), w.pending); err != nil {
			return err
		}
		binary.BigEndian.PutUint32(w.frame[4:], uint32(len(w.frame)-8))
	}
	w.pending = w.pending[:0]
	w.started = true
	_, err = w.out.Write(w.frame)
	return err
}

// Close gives an empty stream one empty frame, as Hadoop does.
func (w *frameWriter) Close() error {
	if w.started && len(w.pending) == 0 {
		return nil
	}
	return w.flush()
}

type frameReader struct {
	in       io.Reader
	expander Expander
	// owed is what the frame's further blocks must expand to.
	owed               int64
	compressed, unread []byte
}

func (r *frameReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *frameReader) nextBlock() (err error) {
	var size [4]byte
	for r.owed == 0 {
		if _, err := io.ReadFull(r.in, size[:]); err != nil {
			return err
		}
		r.owed = int64(binary.BigEndian.Uint32(size[:]))
	}
	if _, err := io.ReadFull(r.in, size[:]); err != nil {
		return Unexpected(err)
	}
	if r.compressed, err = ReadBlock(r.compressed, r.in, int64(binary.BigEndian.Uint32(size[:]))); err != nil {
		return err
	}
	if r.unread, err = r.expander.Expand(r.compressed, int(min(r.owed, MaxBlock))); err != nil {
		return fmt.Errorf("a block is corrupt, or not in Hadoop's framing: %w", err)
	}
	r.owed -= int64(len(r.unread))
	return nil
}
