package codec

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// quickLevels take about half the time of the default, and the first is the quickest. On most tables they compress as well,
// and on prose they do not.
var quickLevels = []int{1, 2, 3}

const (
	// mostLoss is by how much a quick level may make a sample larger.
	mostLoss = 0.04
	// A sample is of this size. A file that begins with less is too small for the level to matter.
	sampleSize = 192 << 10
)

// NewFileWriter is NewWriter for a whole file. With gzip or deflate, it chooses the level by the first bytes that it is given.
func (c Codec) NewFileWriter(out io.Writer) (io.WriteCloser, error) {
	if c == None {
		return c.NewWriter(out)
	}
	// Deflate writes a few hundred bytes at a time, and a system call for each would take a fifth of the time.
	buffer := bufio.NewWriterSize(out, 128<<10)
	w := &fileWriter{buffer: buffer}
	var err error
	switch c {
	case Gzip:
		w.WriteCloser = &levelChooser{start: func(level int) (io.WriteCloser, error) { return gzip.NewWriterLevel(buffer, level) }}
	case Deflate:
		w.WriteCloser = &levelChooser{start: func(level int) (io.WriteCloser, error) { return zlib.NewWriterLevel(buffer, level) }}
	default:
		w.WriteCloser, err = c.NewWriter(buffer)
	}
	return w, err
}

type fileWriter struct {
	io.WriteCloser
	buffer *bufio.Writer
}

func (w *fileWriter) Close() error {
	if err := w.WriteCloser.Close(); err != nil {
		return err
	}
	return w.buffer.Flush()
}

// levelChooser starts its stream at the first write.
type levelChooser struct {
	start  func(level int) (io.WriteCloser, error)
	stream io.WriteCloser
}

func (l *levelChooser) Write(p []byte) (int, error) {
	if l.stream == nil {
		stream, err := l.start(levelFor(p))
		if err != nil {
			return 0, err
		}
		l.stream = stream
	}
	return l.stream.Write(p)
}

func (l *levelChooser) Close() error {
	// An empty file has a header too.
	if _, err := l.Write(nil); err != nil {
		return err
	}
	return l.stream.Close()
}

func levelFor(data []byte) int {
	if len(data) < sampleSize {
		return flate.DefaultCompression
	}
	sample := data[:sampleSize]
	limit := (1 + mostLoss) * float64(deflatedSize(sample, flate.DefaultCompression))
	for _, level := range quickLevels {
		if float64(deflatedSize(sample, level)) <= limit {
			return level
		}
	}
	return flate.DefaultCompression
}

// deflatedSize ignores errors, since the levels are valid and a counter does not fail.
func deflatedSize(data []byte, level int) int {
	var size byteCounter
	w, _ := flate.NewWriter(&size, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return int(size)
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}
