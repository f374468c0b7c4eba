package mysql

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"sqoop/internal/record"
)

var (
	errMalformedRow = errors.New("the server sent a malformed row")
	errOutOfStep    = errors.New("the server's replies are out of step with our statements")
)

// encoding is how a column's values lie in a row of the binary protocol.
type encoding uint8

const (
	unknownEncoding encoding = iota
	// These have a length, and then that many bytes.
	asBytes
	asDate
	asDateTime
	asTime
	// These have a fixed size.
	asNull
	asInt8
	asUint8
	asInt16
	asUint16
	asInt32
	asUint32
	asInt64
	asUint64
	asFloat
	asDouble
)

var fixedSizes = [...]int{
	asInt8: 1, asUint8: 1, asInt16: 2, asUint16: 2, asInt32: 4, asUint32: 4, asInt64: 8, asUint64: 8, asFloat: 4, asDouble: 8,
}

// encodings goes by the protocol's number of each type.
var encodings = map[byte]encoding{
	0:   asBytes,    // DECIMAL
	1:   asInt8,     // TINY
	2:   asInt16,    // SHORT
	3:   asInt32,    // LONG
	4:   asFloat,    // FLOAT
	5:   asDouble,   // DOUBLE
	6:   asNull,     // NULL
	7:   asDateTime, // TIMESTAMP
	8:   asInt64,    // LONGLONG
	9:   asInt32,    // INT24
	10:  asDate,     // DATE
	11:  asTime,     // TIME
	12:  asDateTime, // DATETIME
	13:  asInt16,    // YEAR
	14:  asDate,     // NEWDATE
	15:  asBytes,    // VARCHAR
	16:  asBytes,    // BIT
	242: asBytes,    // VECTOR
	245: asBytes,    // JSON
	246: asBytes,    // NEWDECIMAL
	247: asBytes,    // ENUM
	248: asBytes,    // SET
	249: asBytes,    // TINY_BLOB
	250: asBytes,    // MEDIUM_BLOB
	251: asBytes,    // LONG_BLOB
	252: asBytes,    // BLOB
	253: asBytes,    // VAR_STRING
	254: asBytes,    // STRING
	255: asBytes,    // GEOMETRY
}

var unsignedEncodings = map[encoding]encoding{asInt8: asUint8, asInt16: asUint16, asInt32: asUint32, asInt64: asUint64}

func encodingOf(d definition) encoding {
	how := encodings[d.wireType]
	if unsigned, isInteger := unsignedEncodings[how]; isInteger && d.flags&unsignedFlag != 0 {
		return unsigned
	}
	return how
}

// rowDecoder gives the values that the driver would, without allocating. Only dates may differ, in their form.
type rowDecoder struct {
	encodings []encoding
	columns   []columnDecoder
	// valuesStart follows the row's mark and its bitmap of NULLs.
	valuesStart int
}

// nullBitsOffset is the number of unused bits before the first column's: the mark's eight, and two of the bitmap.
const nullBitsOffset = 10

// newRowDecoder returns nil if it does not know a column's type. asNumber says which dated columns need not be text.
func newRowDecoder(fields []field, asNumber func(column int) bool) *rowDecoder {
	d := &rowDecoder{valuesStart: (nullBitsOffset + len(fields) + 7) / 8}
	for i, f := range fields {
		how := encodingOf(f.sent)
		if how == unknownEncoding {
			return nil
		}
		d.encodings = append(d.encodings, how)
		d.columns = append(d.columns, columnDecoder{
			decimals:  min(int(f.sent.decimals), microDigits),
			isUnfixed: f.sent.decimals > microDigits,
			asNumber:  asNumber(i),
		})
	}
	return d
}

func isNull(packet []byte, column int) bool {
	bit := uint(column + nullBitsOffset)
	return packet[bit/8]&(1<<(bit%8)) != 0
}

func (d *rowDecoder) decode(row []record.Value, packet []byte) error {
	at := d.valuesStart
	if at > len(packet) {
		return errMalformedRow
	}
	row = row[:len(d.encodings)]
	for i, how := range d.encodings {
		v := &row[i]
		if isNull(packet, i) {
			v.SetNull()
			continue
		}
		left := len(packet) - at
		switch {
		case how == asBytes && left > 0 && int(packet[at]) < min(left, longLength):
			end := at + 1 + int(packet[at])
			v.SetBytes(packet[at+1 : end : end])
			at = end
		case how == asInt32 && left >= 4:
			v.SetInt(int64(int32(binary.LittleEndian.Uint32(packet[at : at+4]))))
			at += 4
		case how == asInt64 && left >= 8:
			v.SetInt(int64(binary.LittleEndian.Uint64(packet[at : at+8])))
			at += 8
		case how == asDouble && left >= 8:
			v.SetFloat(math.Float64frombits(binary.LittleEndian.Uint64(packet[at : at+8])))
			at += 8
		case (how == asDate || how == asDateTime) && left > 0 && int(packet[at]) < left:
			end := at + 1 + int(packet[at])
			if !d.columns[i].decodeDateTime(v, packet[at+1:end], how == asDate) {
				return errMalformedRow
			}
			at = end
		default:
			start, end := extent(how, packet, at)
			if end > len(packet) || !d.columns[i].decode(v, how, packet[start:end:end]) {
				return errMalformedRow
			}
			at = end
		}
	}
	if at != len(packet) {
		return errMalformedRow
	}
	return nil
}

const (
	// longLength and the bytes above it are no length themselves, but say how many bytes the length has.
	longLength = 0xfb
	// longestRow is above the server's own limit of a gigabyte.
	longestRow = 1 << 31
)

// extent returns where the bytes of the value at a place begin and end. The end is past a packet that is cut short or malformed.
func extent(how encoding, packet []byte, at int) (start, end int) {
	if how >= asNull {
		return at, at + fixedSizes[how]
	}
	if at >= len(packet) {
		return at, at + 1
	}
	start = at + 1
	if packet[at] < longLength {
		return start, start + int(packet[at])
	}
	switch packet[at] {
	case 0xfc:
		start += 2
	case 0xfd:
		start += 3
	case 0xfe:
		start += 8
	default:
		return start, len(packet) + 1
	}
	if start > len(packet) {
		return start, start
	}
	var padded [8]byte
	copy(padded[:], packet[at+1:start])
	length := binary.LittleEndian.Uint64(padded[:])
	if length > longestRow {
		return start, len(packet) + 1
	}
	return start, start + int(length)
}

// leastSize returns how long a row must be that has this beginning: up to the end of the value in which the beginning ends.
func (d *rowDecoder) leastSize(beginning []byte) int {
	at := d.valuesStart
	for i, how := range d.encodings {
		if at > len(beginning) {
			break
		}
		if !isNull(beginning, i) {
			_, at = extent(how, beginning, at)
		}
	}
	return at
}

// columnDecoder decodes the values that are not worth a place in the row's loop.
type columnDecoder struct {
	// decimals is the number of digits after the seconds. An expression may fix none, and then has six or no digits.
	decimals  int
	isUnfixed bool
	asNumber  bool
	// text is the last value that was printed.
	text []byte
}

// decode reports whether the bytes were a value.
func (c *columnDecoder) decode(v *record.Value, how encoding, sent []byte) bool {
	switch how {
	case asBytes:
		v.SetBytes(sent)
	case asTime:
		return c.decodeTime(v, sent)
	case asNull:
		v.SetNull()
	case asInt8:
		v.SetInt(int64(int8(sent[0])))
	case asUint8:
		v.SetInt(int64(sent[0]))
	case asInt16:
		v.SetInt(int64(int16(binary.LittleEndian.Uint16(sent))))
	case asUint16:
		v.SetInt(int64(binary.LittleEndian.Uint16(sent)))
	case asUint32:
		v.SetInt(int64(binary.LittleEndian.Uint32(sent)))
	case asUint64:
		n := binary.LittleEndian.Uint64(sent)
		v.SetInt(int64(n))
		if n > math.MaxInt64 {
			c.text = strconv.AppendUint(c.text[:0], n, 10)
			v.SetBytes(c.text)
		}
	case asFloat:
		v.SetFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(sent))))
	default:
		return false
	}
	return true
}
