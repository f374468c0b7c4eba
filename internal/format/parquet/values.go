package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// openValues prepares nextValue for a page of count rows.
func (c *columnReader) openValues(page []byte, encoding format.Encoding, count int32) (err error) {
	c.remaining = count
	if count < 0 {
		return errMalformed
	}
	isBoolean := c.physical == format.Boolean
	switch {
	case len(page) == 0:
		c.nextValue = func() []byte { return nil }
	case encoding == oldDictionary || encoding == format.RLEDictionary:
		indexes := runs{data: page[1:], width: uint(page[0])}
		c.nextValue = func() []byte {
			if index, ok := indexes.next(); ok {
				return c.dictionary.at(int(index))
			}
			return nil
		}
	case encoding == format.Plain && isBoolean:
		c.nextValue = booleans(runs{packed: page, left: 8 * uint64(len(page)), width: 1})
	case encoding == format.RLE && isBoolean:
		data, _ := cutSized(page)
		c.nextValue = booleans(runs{data: data, width: 1})
	case encoding == format.Plain:
		c.nextValue = plainValues(page, c.width)
	case encoding == format.ByteStreamSplit && c.width > 0 && !isBoolean:
		c.nextValue = plainValues(joinStreams(page, c.width), c.width)
	case encoding == format.DeltaBinaryPacked || encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray:
		c.nextValue, err = c.deltaValues(page, encoding)
	default:
		err = fmt.Errorf("the encoding %s is not supported", encoding)
	}
	return err
}

func plainValues(page []byte, width int) func() []byte {
	return func() (value []byte) {
		if width == 0 {
			value, page = cutSized(page)
		} else if len(page) >= width {
			value = page[:width:width]
			page = page[width:]
		}
		return value
	}
}

func booleans(bits runs) func() []byte {
	values := []byte{0, 1}
	return func() []byte {
		if bit, ok := bits.next(); ok && bit <= 1 {
			return values[bit:]
		}
		return nil
	}
}

func joinStreams(page []byte, width int) []byte {
	count := len(page) / width
	plain := make([]byte, count*width)
	for i := range plain {
		plain[i] = page[i%width*count+i/width]
	}
	return plain
}

// valueList holds values that can be had by number. Each lies between two offsets.
type valueList struct {
	data    []byte
	offsets []uint32
}

func (l *valueList) reset() {
	l.data = append(l.data[:0], 0)
	l.offsets = append(l.offsets[:0], 1)
} // the byte keeps data from being nil

func (l *valueList) load(page []byte, count, width int) bool {
	l.reset()
	for next := plainValues(page, width); count > 0; count-- {
		value := next()
		if value == nil {
			return false
		}
		l.data = append(l.data, value...)
		l.offsets = append(l.offsets, uint32(len(l.data)))
	}
	return true
}

func (l *valueList) at(index int) []byte {
	if index+1 >= len(l.offsets) || l.offsets[index] > l.offsets[index+1] || int(l.offsets[index+1]) > len(l.data) {
		return nil
	}
	return l.data[l.offsets[index]:l.offsets[index+1]:l.offsets[index+1]]
}

// runs reads Parquet's mix of repeated and bit-packed numbers one at a time, so that a long run takes no memory.
type runs struct {
	data  []byte
	width uint
	// The current run has left numbers: those in packed from bit on or, if that is nil, repeated.
	left     uint64
	packed   []byte
	bit      uint
	repeated uint64
}

func (r *runs) next() (uint64, bool) {
	for r.left == 0 {
		if !r.nextRun() {
			return 0, false
		}
	}
	r.left--
	if r.packed == nil {
		return r.repeated, true
	}
	if r.bit+r.width > 8*uint(len(r.packed)) {
		return 0, false
	}
	n := littleEndian(r.packed[r.bit/8:]) >> (r.bit % 8) & (1<<r.width - 1)
	r.bit += r.width
	return n, true
}

// fill reads as many numbers as fit, and reports whether there were enough.
func (r *runs) fill(numbers []int32) bool {
	for len(numbers) > 0 {
		if r.left == 0 && !r.nextRun() {
			return false
		}
		run := numbers[:min(r.left, uint64(len(numbers)))]
		numbers = numbers[len(run):]
		r.left -= uint64(len(run))
		if r.packed == nil {
			for i := range run {
				run[i] = int32(r.repeated)
			}
			continue
		}
		packed, bit, width := r.packed, r.bit, r.width
		r.bit += width * uint(len(run))
		if r.bit > 8*uint(len(packed)) {
			return false
		}
		mask := uint64(1)<<width - 1
		for i := range run {
			run[i] = int32(littleEndian(packed[bit/8:]) >> (bit % 8) & mask)
			bit += width
		}
	}
	return true
}

func (r *runs) nextRun() bool {
	header, size := binary.Uvarint(r.data)
	if size <= 0 || r.width > 32 || header > 1<<32 {
		return false
	}
	r.data = r.data[size:]
	r.left = header >> 1
	r.packed = nil
	r.bit = 0
	if header&1 == 1 {
		// Some writers leave out the last group's padding.
		size = min(int(r.left)*int(r.width), len(r.data))
		r.left = 8 * r.left
		r.packed = r.data[:size]
	} else if size = int(r.width+7) / 8; size <= len(r.data) {
		r.repeated = littleEndian(r.data[:size])
	} else {
		return false
	}
	r.data = r.data[size:]
	return true
}

// littleEndian reads up to eight bytes.
func littleEndian(data []byte) uint64 {
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data)
	}
	var padded [8]byte
	copy(padded[:], data)
	return binary.LittleEndian.Uint64(padded[:])
}
