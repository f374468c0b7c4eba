package jdbc

import (
	"encoding/binary"
	"errors"
	"math"

	"sqoop/internal/record"
)

// kind says how a column is read or bound, and how a value is sent. Kind.java has the same letters.
type kind byte

const (
	kindNull, kindString, kindBytes, kindDecimal   kind = 'N', 's', 'x', 'n'
	kindLong, kindBoolean, kindFloat, kindDouble   kind = 'i', 'b', 'f', 'd'
	kindDate, kindTime, kindTimestamp, kindInstant kind = 'D', 'T', 'S', 'Z'
	kindNational                                   kind = 'u'
	// kindRawText gives what kindString does, but lets the helper take the driver's undecoded bytes. A binary column has none.
	kindRawText kind = 'r'
)

func (k kind) isMoment() bool {
	return k == kindDate || k == kindTime || k == kindTimestamp || k == kindInstant
}

// shortBytes plus a length is the one byte that precedes a short string of bytes in a reply, in place of a letter.
const shortBytes = 0x80

// headerSize holds a frame's session and length.
const headerSize = 8

// request is a frame whose header is not yet filled in.
type request []byte

// newRequest takes ints and strings, and sends an empty string as a null.
func newRequest(name string, values ...any) request {
	r := make(request, headerSize).bytes(kindString, []byte(name))
	for _, value := range values {
		switch value := value.(type) {
		case int:
			r = r.long(kindLong, int64(value))
		case string:
			if value == "" {
				r = append(r, byte(kindNull))
			} else {
				r = r.bytes(kindString, []byte(value))
			}
		}
	}
	return r
}

func (r request) bytes(k kind, value []byte) request {
	return append(binary.BigEndian.AppendUint32(append(r, byte(k)), uint32(len(value))), value...)
}

func (r request) long(k kind, value int64) request {
	return binary.BigEndian.AppendUint64(append(r, byte(k)), uint64(value))
}

func (r request) moment(k kind, m record.DateTime) request {
	return binary.BigEndian.AppendUint64(r.long(k, m.Wall-int64(m.Offset)), uint64(m.Nanos))
}

func (r request) pairs(values map[string]string) request {
	for key, value := range values {
		r = r.bytes(kindString, []byte(key)).bytes(kindString, []byte(value))
	}
	return r
}

// reply is the values of a frame that have not been read.
type reply struct {
	rest []byte
	// nanos belongs to the last value, if that was a moment. Its seconds are the value.
	nanos     int
	malformed bool
}

var errMalformed = errors.New("the Java helper sent a malformed reply")

func (r *reply) take(size int) []byte {
	if size > len(r.rest) {
		var zeros [16]byte
		r.rest = nil
		r.malformed = true
		return zeros[:min(size, len(zeros))]
	}
	taken := r.rest[:size:size]
	r.rest = r.rest[size:]
	return taken
}

// next borrows from the frame.
func (r *reply) next(v *record.Value) {
	tag := r.take(1)[0]
	if tag >= shortBytes {
		v.SetBytes(r.take(int(tag - shortBytes)))
		return
	}
	switch kind(tag) {
	case kindBytes:
		v.SetBytes(r.take(int(binary.BigEndian.Uint32(r.take(4)))))
	case kindLong:
		v.SetInt(int64(binary.BigEndian.Uint64(r.take(8))))
	case kindDouble:
		v.SetFloat(math.Float64frombits(binary.BigEndian.Uint64(r.take(8))))
	case kindTimestamp:
		v.SetInt(int64(binary.BigEndian.Uint64(r.take(8))))
		r.nanos = int(binary.BigEndian.Uint32(r.take(4)))
	case kindNull:
		v.SetNull()
	default:
		r.rest = nil
		r.malformed = true
	}
}

// string returns "" for a null.
func (r *reply) string() string {
	var v record.Value
	r.next(&v)
	return v.String()
}

func (r *reply) int() int {
	var v record.Value
	r.next(&v)
	return int(v.Int)
}

func (r *reply) flag() bool { return r.int() != 0 }
