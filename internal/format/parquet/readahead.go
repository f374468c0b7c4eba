package parquet

import (
	"io"
	"slices"
)

// readAheadBytes is shared among the columns that are read.
const readAheadBytes = 2 << 20

// readAhead serves a chunk's small reads from a few large ones, since each is a request to a remote file system.
type readAhead struct {
	*io.SectionReader
	// step is how much is read at a time.
	step int
	// buffer holds the chunk's bytes from start on.
	buffer []byte
	start  int64
}

// ReadAt implements io.ReaderAt for one goroutine.
func (r *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	held := 0
	if r.start <= offset && offset < r.start+int64(len(r.buffer)) {
		held = copy(p, r.buffer[offset-r.start:])
	}
	if held == len(p) {
		return held, nil
	}
	rest := p[held:]
	offset += int64(held)
	size := int(min(int64(r.step), r.Size()-offset))
	if len(rest) > size {
		n, err := r.SectionReader.ReadAt(rest, offset)
		return held + n, err
	}
	r.buffer = slices.Grow(r.buffer[:0], size)
	n, err := r.SectionReader.ReadAt(r.buffer[:size], offset)
	if n < size {
		return held, err
	}
	r.buffer = r.buffer[:size]
	r.start = offset
	return held + copy(rest, r.buffer), nil
}
