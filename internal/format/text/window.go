package text

import (
	"io"

	"sqoop/internal/format/codec"
)

// window is the part of a file that is in memory. It grows to hold one record, up to codec.MaxBlock.
type window struct {
	in             io.Reader
	buffer, unread []byte
	// err is what ended the reading. The records before it are still handed out.
	err error
}

// fill reads as much again as is unread, so that a long record is searched only a few times.
func (w *window) fill() {
	// Few and large steps leave little garbage. The system lends the memory only as it is filled.
	const growth = 4
	size := min(max(2*len(w.unread), flushSize), codec.MaxBlock)
	if len(w.unread) < len(w.buffer) {
		size = min(size, len(w.buffer)) // the record may yet fit
	}
	if size > len(w.buffer) {
		w.buffer = make([]byte, min(max(growth*len(w.buffer), flushSize), codec.MaxBlock))
	}
	filled := copy(w.buffer, w.unread)
	for filled < size && w.err == nil {
		var n int
		n, w.err = w.in.Read(w.buffer[filled:size])
		filled += n
	}
	w.unread = w.buffer[:filled]
}
