package mysql

import (
	"bytes"
	"encoding/binary"
)

// replacement is U+FFFD, which some character sets, such as Big5, give in place of the question mark.
const replacement = "\uFFFD"

// hasMark reports whether text holds a character that may stand for one which the server could not convert.
func hasMark(text []byte) bool {
	// A search is quick once it has started, which takes longer than a look at a short value.
	const short = 64
	if len(text) <= short && isPlainASCII(text) {
		return false
	}
	if bytes.IndexByte(text, '?') >= 0 {
		return true
	}
	// Nearly all text lacks the first byte, and the search for one byte is the quickest.
	return bytes.IndexByte(text, replacement[0]) >= 0 && bytes.Contains(text, []byte(replacement))
}

// isPlainASCII reports whether text is ASCII without a question mark. It looks at words, which may overlap.
func isPlainASCII(text []byte) bool {
	last := len(text) - 1
	switch {
	case len(text) == 0:
		return true
	case len(text) < 4:
		return suspectBytes(uint64(text[0])|uint64(text[last/2])<<8|uint64(text[last])<<16) == 0
	case len(text) < 8:
		return suspectBytes(uint64(binary.LittleEndian.Uint32(text))|uint64(binary.LittleEndian.Uint32(text[last-3:]))<<32) == 0
	}
	suspects := suspectBytes(binary.LittleEndian.Uint64(text[last-7:]))
	for ; len(text) > 8; text = text[8:] {
		suspects |= suspectBytes(binary.LittleEndian.Uint64(text))
	}
	return suspects == 0
}

// suspectBytes is zero if no byte of the word is a question mark, or has its top bit set.
func suspectBytes(word uint64) uint64 {
	const ones = 0x0101010101010101
	// A question mark becomes zero, which is the only ASCII byte that taking one away gives a top bit.
	return (word | ((word ^ '?'*ones) - ones)) & (0x80 * ones)
}
