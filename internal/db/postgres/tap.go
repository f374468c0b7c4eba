package postgres

import (
	"encoding/binary"
	"io"

	"sqoop/internal/db"
)

const (
	// A message starts with its kind and its length, which counts itself and not the kind.
	messageHeader = 5
	dataRow       = 'D'
	// longestMessage is the server's own limit. The driver is left to refuse a longer one.
	longestMessage = 1 << 30
)

// rowTap sits between the connection and the driver, and lets a reader take rows straight from its buffer.
// That spares each row a copy and a pass over its fields. Everything else still goes to the driver.
type rowTap struct {
	in *db.Inbox
	// unread is what the driver has yet to get of its current message. It never gets a part of the next.
	unread int
	// large holds a row that does not fit the inbox.
	large []byte
}

func newRowTap(r io.Reader) *rowTap { return &rowTap{in: db.NewInbox(r)} }

func messageSize(header []byte) int { return 1 + int(binary.BigEndian.Uint32(header[1:])) }

func (t *rowTap) Read(p []byte) (int, error) {
	if t.unread == 0 {
		header := t.in.Peek(messageHeader)
		if header == nil {
			return 0, t.in.Err()
		}
		t.unread = messageSize(header)
	}
	n, err := t.in.Read(p[:min(len(p), t.unread)])
	t.unread -= n
	return n, err
}

// nextRow returns the body of the next message if that is a row, valid until the next call.
// It returns nil for whatever the driver must handle: another message, or an error.
func (t *rowTap) nextRow() []byte {
	header := t.in.Peek(messageHeader)
	if header == nil || t.unread > 0 || header[0] != dataRow {
		return nil
	}
	size := messageSize(header)
	if size <= messageHeader || size > longestMessage {
		return nil
	}
	if size > db.InboxSize {
		t.in.Skip(messageHeader)
		t.large = t.in.Append(t.large[:0], size-messageHeader)
		return t.large
	}
	message := t.in.Peek(size)
	if message == nil {
		return nil
	}
	t.in.Skip(size)
	return message[messageHeader:size]
}

// freeLarge gives up the memory of a large row.
func (t *rowTap) freeLarge() { t.large = nil }
