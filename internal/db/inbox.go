package db

import (
	"cmp"
	"io"
	"slices"
)

// InboxSize is larger than the socket's own buffer, which an Inbox thereby bypasses.
const InboxSize = 2 * socketBuffer

// Inbox holds what a server has sent, so that rows can be decoded where they lie.
// Unlike a bufio.Reader it keeps its first error, so the driver gets the cause that a reader of rows met.
type Inbox struct {
	in     io.Reader
	buffer []byte
	unread []byte
	err    error
}

// NewInbox reads from in.
func NewInbox(in io.Reader) *Inbox { return &Inbox{in: in, buffer: make([]byte, InboxSize)} }

// Peek returns all that has arrived, which is at least size bytes, or nil after an error. size may not exceed InboxSize.
// The bytes are valid until the next call of a method other than Skip.
func (b *Inbox) Peek(size int) []byte {
	if len(b.unread) >= size {
		return b.unread
	}
	return b.fill(size)
}

func (b *Inbox) fill(size int) []byte {
	if b.err != nil {
		return nil
	}
	held := copy(b.buffer, b.unread)
	var added int
	added, b.err = io.ReadAtLeast(b.in, b.buffer[held:], size-held)
	b.unread = b.buffer[:held+added]
	if b.err != nil {
		return nil
	}
	return b.unread
}

// Skip drops bytes that Peek has returned.
func (b *Inbox) Skip(size int) { b.unread = b.unread[size:] }

// Err is the error that ended the reading, if any did.
func (b *Inbox) Err() error { return b.err }

// Fail ends the reading, for a stream that can't be trusted any further.
func (b *Inbox) Fail(err error) {
	b.err = cmp.Or(b.err, err)
	b.unread = nil
}

// Read implements io.Reader.
func (b *Inbox) Read(p []byte) (int, error) {
	if b.Peek(1) == nil {
		return 0, b.err
	}
	n := copy(p, b.unread)
	b.Skip(n)
	return n, nil
}

// Append moves the next size bytes to the end of dst, however many they are. It returns nil after an error.
func (b *Inbox) Append(dst []byte, size int) []byte {
	dst = slices.Grow(dst, size)
	end := len(dst) + size
	held := copy(dst[len(dst):end], b.unread)
	b.Skip(held)
	if held < size && b.err == nil {
		_, b.err = io.ReadFull(b.in, dst[len(dst)+held:end])
	}
	if held < size && b.err != nil {
		return nil
	}
	return dst[:end]
}
