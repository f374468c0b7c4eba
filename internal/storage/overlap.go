package storage

import "sync/atomic"

// Three buffers let one fill while one is sent and one waits. Their size makes the hand-overs rare.
const (
	overlapBuffers    = 3
	overlapBufferSize = 512 << 10
)

// Overlap returns a file whose writes go out from another goroutine, so that they overlap the caller's work.
// The file's Abort must be able to interrupt its Write.
func Overlap(file File) File {
	o := &overlapped{
		file: file,
		full: make(chan []byte, overlapBuffers),
		free: make(chan []byte, overlapBuffers),
		done: make(chan struct{}),
	}
	for range overlapBuffers - 1 {
		o.free <- nil
	}
	go o.send()
	return o
}

type overlapped struct {
	file       File
	filling    []byte
	full, free chan []byte
	done       chan struct{}
	failure    atomic.Pointer[error]
	ended      bool
}

func (o *overlapped) send() {
	defer close(o.done)
	for buffer := range o.full {
		if o.failure.Load() == nil {
			if _, err := o.file.Write(buffer); err != nil {
				o.failure.Store(&err)
			}
		}
		o.free <- buffer[:0]
	}
}

func (o *overlapped) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if err := o.failure.Load(); err != nil {
			return len(p) - len(rest), *err
		}
		n := min(len(rest), overlapBufferSize-len(o.filling))
		o.filling = append(o.filling, rest[:n]...)
		rest = rest[n:]
		if len(o.filling) == overlapBufferSize {
			o.full <- o.filling
			o.filling = <-o.free
		}
	}
	return len(p), nil
}

func (o *overlapped) Close() error {
	o.full <- o.filling
	o.drain()
	if err := o.failure.Load(); err != nil {
		o.file.Abort()
		return *err
	}
	return o.file.Close()
}

func (o *overlapped) Abort() {
	if !o.ended {
		o.file.Abort()
		o.drain()
	}
}

func (o *overlapped) drain() {
	o.ended = true
	close(o.full)
	<-o.done
}
