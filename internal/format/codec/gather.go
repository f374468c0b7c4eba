package codec

// LargeValue is the size from which a writer does not copy a value, but writes it out before the row's bytes go.
const LargeValue = 256 << 10

// Block gathers the bytes that are then compressed or written as one. It only borrows large values, so a block of
// LargeValue bytes or more must be used before the next row is read.
type Block struct {
	// Own holds everything but the large values. A writer appends to it, and may change what it holds.
	Own      []byte
	loans    []loan
	borrowed int
	pieces   [][]byte
}

// loan is a large value, and the place in Own before which it belongs.
type loan struct {
	at    int
	value []byte
}

// Add appends a value of any size.
func (b *Block) Add(value []byte) {
	if len(value) < LargeValue {
		b.Own = append(b.Own, value...)
		return
	}
	b.loans = append(b.loans, loan{at: len(b.Own), value: value})
	b.borrowed += len(value)
}

// Len counts the borrowed bytes too.
func (b *Block) Len() int { return len(b.Own) + b.borrowed }

// Pieces returns the block's bytes in order. They are valid until Reset.
func (b *Block) Pieces() [][]byte {
	b.pieces = b.pieces[:0]
	start := 0
	for _, l := range b.loans {
		b.pieces = append(b.pieces, b.Own[start:l.at], l.value)
		start = l.at
	}
	b.pieces = append(b.pieces, b.Own[start:])
	return b.pieces
}

// Reset empties the block, and lets go of what it borrowed.
func (b *Block) Reset() {
	clear(b.loans)
	clear(b.pieces)
	b.Own = b.Own[:0]
	b.loans = b.loans[:0]
	b.borrowed = 0
}

// Len returns the size of all the pieces.
func Len(pieces [][]byte) (size int) {
	for _, piece := range pieces {
		size += len(piece)
	}
	return size
}
