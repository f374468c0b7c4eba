package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"
)

// deltaValues reads the encodings of version 2 one value at a time. A page of a few bytes may stand for gigabytes,
// which the library would allocate at once.
func (c *columnReader) deltaValues(page []byte, encoding format.Encoding) (func() []byte, error) {
	isBytes := c.physical == format.ByteArray || c.physical == format.FixedLenByteArray
	switch {
	case encoding == format.DeltaBinaryPacked && (c.physical == format.Int32 || c.physical == format.Int64):
		return deltaNumbers(page, c.width), nil
	case encoding == format.DeltaLengthByteArray && c.physical == format.ByteArray:
		return deltaLengths(page), nil
	case encoding == format.DeltaByteArray && isBytes:
		return deltaPrefixes(page, c.width), nil
	}
	return nil, errMalformed
}

func deltaNumbers(page []byte, width int) func() []byte {
	numbers := newDeltas(page)
	plain := make([]byte, 8)
	return func() []byte {
		n, ok := numbers.next()
		if !ok {
			return nil
		}
		binary.LittleEndian.PutUint64(plain, uint64(n))
		return plain[:width]
	}
}

// deltaLengths reads the lengths of all values, which their bytes follow.
func deltaLengths(page []byte) func() []byte {
	lengths := newDeltas(page)
	data := lengths.end()
	return func() (value []byte) {
		n, ok := lengths.next()
		length := int(int32(n))
		if !ok || length < 0 || length > len(data) {
			return nil
		}
		value = data[:length:length]
		data = data[length:]
		return value
	}
}

// deltaPrefixes reads how many bytes each value shares with the one before, and then the rest of each.
func deltaPrefixes(page []byte, width int) func() []byte {
	prefixes := newDeltas(page)
	nextSuffix := deltaLengths(prefixes.end())
	value := []byte{}
	return func() []byte {
		n, ok := prefixes.next()
		shared := int(int32(n))
		suffix := nextSuffix()
		if !ok || suffix == nil || shared < 0 || shared > len(value) {
			return nil
		}
		value = append(value[:shared], suffix...)
		if width > 0 && len(value) != width {
			return nil
		}
		return value[:len(value):len(value)]
	}
}

// deltas reads numbers that are stored as the first one and the differences. Those come in blocks, each with its least
// difference and the widths of its parts, and each part packs what its differences exceed the least by.
type deltas struct {
	data                    []byte
	partsPerBlock, partSize uint64
	// left counts the numbers that are still to come, and is 0 after a fault.
	left     uint64
	last     int64
	hasFirst bool

	least  int64
	widths []byte
	// The current part has inPart more differences, of width bits each, from bit on.
	packed             []byte
	inPart, width, bit uint64
}

func newDeltas(page []byte) *deltas {
	const most = 1<<31 - 1
	var header [3]uint64
	for i := range header {
		n, size := binary.Uvarint(page)
		if size <= 0 || n > most {
			return &deltas{}
		}
		header[i] = n
		page = page[size:]
	}
	blockSize := header[0]
	parts := header[1]
	count := header[2]
	first, size := binary.Varint(page)
	if size <= 0 || parts == 0 || blockSize == 0 || blockSize%(8*parts) != 0 {
		return &deltas{}
	}
	return &deltas{
		data:          page[size:],
		partsPerBlock: parts,
		partSize:      blockSize / parts,
		left:          count,
		last:          first,
		hasFirst:      true,
	}
}

func (d *deltas) next() (int64, bool) {
	if d.left == 0 {
		return 0, false
	}
	if d.hasFirst {
		d.hasFirst = false
		d.left--
		return d.last, true
	}
	if d.inPart == 0 && !d.nextPart() {
		d.left = 0
		return 0, false
	}
	// The bits may reach into a ninth byte.
	at := d.bit / 8
	shift := d.bit % 8
	excess := littleEndian(d.packed[at:]) >> shift
	if shift+d.width > 64 {
		excess |= uint64(d.packed[at+8]) << (64 - shift)
	}
	d.last += d.least + int64(excess&(1<<d.width-1))
	d.bit += d.width
	d.inPart--
	d.left--
	return d.last, true
}

func (d *deltas) nextPart() bool {
	if len(d.widths) == 0 {
		least, size := binary.Varint(d.data)
		if size <= 0 || d.partsPerBlock > uint64(len(d.data)-size) {
			return false
		}
		end := size + int(d.partsPerBlock)
		d.least = least
		d.widths = d.data[size:end]
		d.data = d.data[end:]
	}
	d.width = uint64(d.widths[0])
	d.widths = d.widths[1:]
	d.inPart = min(d.partSize, d.left)
	d.bit = 0
	// Some writers leave out the last part's padding.
	size := min(d.partSize*d.width/8, uint64(len(d.data)))
	d.packed = d.data[:size]
	d.data = d.data[size:]
	return d.width <= 64 && d.inPart*d.width <= 8*size
}

// end returns the bytes after the numbers, or nil if those are corrupt. It must be called before next.
func (d *deltas) end() []byte {
	ahead := *d
	if ahead.left > 0 {
		ahead.left-- // the first is in the header
	}
	for ahead.left > 0 {
		if !ahead.nextPart() {
			return nil
		}
		ahead.left -= ahead.inPart
	}
	return ahead.data
}
