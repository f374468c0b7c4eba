package sequence

import "sqoop/internal/hadoop/writable"

// cursor takes bytes from the front of a record or a block. After it runs out it gives zeros, and is marked as short.
type cursor struct {
	data    []byte
	isShort bool
}

var zeros [16]byte

func (c *cursor) take(n int64) []byte {
	if uint64(n) > uint64(len(c.data)) {
		c.data = nil
		c.isShort = true
		return zeros[:]
	}
	taken := c.data[:n:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) ReadByte() (byte, error) { return c.take(1)[0], nil }

func (c *cursor) size() int64 {
	n, _ := writable.ReadVarint(c)
	return n
}

func (c *cursor) text() []byte { return c.take(c.size()) }
