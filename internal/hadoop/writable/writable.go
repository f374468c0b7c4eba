// Package writable has Hadoop's encoding of sizes and strings.
package writable

import (
	"io"
	"math/bits"
)

// Hadoop writes a number from -112 to 127 as one byte. Any other gets a byte for its sign and size, and then its bytes.

// AppendVarint takes a number that is not negative.
func AppendVarint(dst []byte, n int64) []byte {
	if n <= 127 {
		return append(dst, byte(n))
	}
	size := (bits.Len64(uint64(n)) + 7) / 8
	for dst = append(dst, byte(-112-size)); size > 0; size-- {
		dst = append(dst, byte(n>>(8*size-8)))
	}
	return dst
}

// ReadVarint returns -1 for any negative number, since only sizes are read.
func ReadVarint(in io.ByteReader) (int64, error) {
	first, err := in.ReadByte()
	if n := int64(int8(first)); err != nil || n >= 0 {
		return n, err
	}
	size := -112 - int(int8(first))
	if size < 1 || size > 7 {
		return -1, nil
	}
	var n int64
	for range size {
		next, err := in.ReadByte()
		if err != nil {
			return 0, err
		}
		n = n<<8 | int64(next)
	}
	return n, nil
}

// AppendText puts the size first.
func AppendText(dst, text []byte) []byte { return append(AppendVarint(dst, int64(len(text))), text...) }
