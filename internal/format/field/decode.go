package field

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"time"

	"sqoop/internal/record"
)

// Decoder turns one column's stored values into a record's. Each value is valid until the next.
type Decoder struct {
	text, digits []byte
	number       big.Int
}

var errTimeRange = errors.New("a time is out of range")

// Time sets v from a count of units since midnight.
func (d *Decoder) Time(v *record.Value, count int64, unit time.Duration) error {
	if longest := int64(1000 * time.Hour / unit); count > longest || count < -longest {
		return errTimeRange
	}
	d.text = record.AppendTime(d.text[:0], time.Duration(count)*unit)
	v.SetBytes(d.text)
	return nil
}

// Timestamp sets v, a Timestamp or an Instant, from a count of units since 1970.
func (d *Decoder) Timestamp(v *record.Value, t record.Type, count int64, unit time.Duration) error {
	if unit == time.Microsecond {
		v.SetInt(count)
		return nil
	}
	seconds, rest := record.FloorDivide(count, int64(time.Second/unit))
	return d.DateTime(v, t, seconds, int(rest)*int(unit))
}

// DateTime sets v, a Timestamp or an Instant, and keeps any nanoseconds.
func (d *Decoder) DateTime(v *record.Value, t record.Type, seconds int64, nanos int) error {
	const lastSecond = math.MaxInt64 / 1_000_000
	switch {
	case seconds >= lastSecond || seconds <= -lastSecond || nanos < 0 || nanos >= 1e9:
		return errTimeRange
	case nanos%1000 == 0:
		v.SetInt(seconds*1e6 + int64(nanos/1000))
	default:
		d.text = record.DateTime{Wall: seconds, Nanos: nanos}.Append(d.text[:0], t)
		v.SetBytes(d.text)
	}
	return nil
}

// Unsigned sets v, an UnsignedBigInt.
func (d *Decoder) Unsigned(v *record.Value, n uint64) {
	v.SetInt(int64(n))
	if n > math.MaxInt64 {
		d.text = strconv.AppendUint(d.text[:0], n, 10)
		v.SetBytes(d.text)
	}
}
