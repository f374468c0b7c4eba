package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// longestBound keeps large values out of the footer.
const longestBound = 256

// bounds finds a chunk's least and greatest value, by which readers skip row groups.
type bounds struct {
	physical format.Type
	width    int
	// seen is set after the first value. unknown is set if no bounds would be true, as with NaN.
	seen, unknown       bool
	lowInt, highInt     int64
	lowFloat, highFloat float64
	low, high           []byte
}

// observe takes values in the plain encoding, but booleans as bytes.
func (b *bounds) observe(values []byte) {
	if len(values) == 0 || b.unknown || b.physical == format.Int96 { // that has no order
		return
	}
	if !b.seen {
		b.seen = true
		b.lowInt = math.MaxInt64
		b.highInt = math.MinInt64
		b.lowFloat = math.Inf(1)
		b.highFloat = math.Inf(-1)
	}
	low := b.lowInt
	high := b.highInt
	switch b.physical {
	case format.Boolean:
		low = min(low, int64(slices.Min(values)))
		high = max(high, int64(slices.Max(values)))
	case format.Int32:
		for ; len(values) >= 4; values = values[4:] {
			n := int64(int32(binary.LittleEndian.Uint32(values)))
			low = min(low, n)
			high = max(high, n)
		}
	case format.Int64:
		for ; len(values) >= 8; values = values[8:] {
			n := int64(binary.LittleEndian.Uint64(values))
			low = min(low, n)
			high = max(high, n)
		}
	case format.Float:
		for ; len(values) >= 4; values = values[4:] {
			b.observeFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(values))))
		}
	case format.Double:
		for ; len(values) >= 8; values = values[8:] {
			b.observeFloat(math.Float64frombits(binary.LittleEndian.Uint64(values)))
		}
	case format.ByteArray:
		b.observeStrings(values)
	default:
		b.observeDecimals(values)
	}
	b.lowInt = low
	b.highInt = high
}

func (b *bounds) observeFloat(f float64) {
	if !(f >= b.lowFloat && f <= b.highFloat) {
		b.lowFloat = min(b.lowFloat, f)
		b.highFloat = max(b.highFloat, f)
		b.unknown = b.unknown || math.IsNaN(f)
	}
}

func (b *bounds) observeStrings(values []byte) {
	low := b.low
	high := b.high
	for len(values) > 0 {
		end := 4 + binary.LittleEndian.Uint32(values)
		value := values[4:end]
		values = values[end:]
		switch {
		case low == nil:
			low = value
			high = value
		case isBefore(value, low):
			low = value
		case isBefore(high, value):
			high = value
		}
	}
	b.unknown = max(len(low), len(high)) > longestBound
	if !b.unknown {
		b.low = bytes.Clone(low)
		b.high = bytes.Clone(high)
	}
}

// observeLarge takes one string that is too long to be a bound.
func (b *bounds) observeLarge(value []byte) {
	if b.low == nil || isBefore(value, b.low) || isBefore(b.high, value) {
		b.unknown = true
	}
}

// isBefore spares most values the call, since their first byte decides.
func isBefore(a, b []byte) bool {
	if len(a) > 0 && len(b) > 0 && a[0] != b[0] {
		return a[0] < b[0]
	}
	return string(a) < string(b)
}

func (b *bounds) observeDecimals(values []byte) {
	isLess := func(a, b []byte) bool { return int8(a[0]) < int8(b[0]) || a[0] == b[0] && string(a) < string(b) }
	low := b.low
	high := b.high
	for value := range slices.Chunk(values, b.width) {
		switch {
		case low == nil:
			low = value
			high = value
		case isLess(value, low):
			low = value
		case isLess(high, value):
			high = value
		}
	}
	b.low = bytes.Clone(low)
	b.high = bytes.Clone(high)
}

// moveTo stores the bounds, and forgets them.
func (b *bounds) moveTo(s *format.Statistics) {
	defer func() { *b = bounds{physical: b.physical, width: b.width} }()
	if !b.seen || b.unknown {
		return
	}
	if b.physical == format.ByteArray || b.physical == format.FixedLenByteArray {
		s.MinValue = b.low
		s.MaxValue = b.high // the old pair of fields orders bytes as signed
		return
	}
	// The two zeros compare as equal, so the bounds must cover both.
	if b.lowFloat == 0 {
		b.lowFloat = math.Copysign(0, -1)
	}
	if b.highFloat == 0 {
		b.highFloat = 0
	}
	s.MinValue = b.plain(b.lowInt, b.lowFloat)
	s.MaxValue = b.plain(b.highInt, b.highFloat)
	s.Min = s.MinValue
	s.Max = s.MaxValue
}

func (b *bounds) plain(n int64, f float64) []byte {
	pattern := uint64(n)
	switch b.physical {
	case format.Float:
		pattern = uint64(math.Float32bits(float32(f)))
	case format.Double:
		pattern = math.Float64bits(f)
	}
	return binary.LittleEndian.AppendUint64(nil, pattern)[:b.width]
}
