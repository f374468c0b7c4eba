package text

import (
	"io"
	"runtime/debug"

	"sqoop/internal/format/codec"
)

// window is the part of a file that is in memory. It grows to hold one record, up to codec.MaxBlock.
type window struct {
	in             io.Reader
	buffer, unread []byte
	// err is what ended the reading. The records before it are still handed out.
	err error
}

// largeWindow is the size beyond which memory matters more than the number of steps.
const largeWindow = 32 << 20

// fill reads as much again as is unread, up to largeWindow, so that a long record is searched only a few times.
func (w *window) fill() {
	step := min(len(w.unread), largeWindow)
	size := min(max(len(w.unread)+step, flushSize), codec.MaxBlock)
	if len(w.unread) < len(w.buffer) {
		size = min(size, len(w.buffer)) // the record may yet fit
	}
	if size > len(w.buffer) {
		w.grow()
	}
	filled := copy(w.buffer, w.unread)
	for filled < size && w.err == nil {
		var n int
		n, w.err = w.in.Read(w.buffer[filled:size])
		filled += n
	}
	w.unread = w.buffer[:filled]
}

// grow moves what is unread to a larger buffer.
func (w *window) grow() {
	// Few and large steps leave little garbage. The system lends the memory only as it is filled.
	const growth = 4
	wasLarge := len(w.buffer) >= largeWindow
	w.buffer = make([]byte, min(max(growth*len(w.buffer), flushSize), codec.MaxBlock))
	w.unread = w.buffer[:copy(w.buffer, w.unread)]
	if wasLarge {
		// Go would keep the old buffers for minutes, though they are too small for anything that follows.
		debug.FreeOSMemory()
	}
}
