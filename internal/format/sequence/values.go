package sequence

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"sqoop/internal/format/field"
	"sqoop/internal/hadoop/writable"
	"sqoop/internal/record"
)

// appender adds a value that is not NULL, as its Java type writes itself. Of a string or bytes it adds only the length.
type appender func(dst []byte, v *record.Value) ([]byte, error)

func newAppenders(fields []field.Field, zone *time.Location, losses *record.LossCounter) []appender {
	clock := field.NewClock(zone)
	appenders := make([]appender, len(fields))
	for i, f := range fields {
		switch f.Type {
		case record.Decimal:
			appenders[i] = decimalAppender(f.Source)
		case record.Timestamp, record.Instant:
			instant := clock.Instants(f.Source, losses)
			appenders[i] = func(dst []byte, v *record.Value) ([]byte, error) {
				seconds, nanos, err := instant(v)
				dst = binary.BigEndian.AppendUint64(dst, uint64(seconds*1000+int64(nanos/1e6)))
				return binary.BigEndian.AppendUint32(dst, uint32(nanos)), err
			}
		case record.Date, record.Time:
			appenders[i] = plainAppender(record.BigInt, clock.Millis(f.Source, losses))
		default:
			appenders[i] = plainAppender(f.Type, field.PlainEncoder(f, losses))
		}
	}
	return appenders
}

func plainAppender(t record.Type, encode record.Converter) appender {
	add := map[record.Type]func([]byte, *record.Value) []byte{
		record.Boolean: func(dst []byte, v *record.Value) []byte { return append(dst, byte(v.Int)) },
		record.Int:     func(dst []byte, v *record.Value) []byte { return binary.BigEndian.AppendUint32(dst, uint32(v.Int)) },
		record.BigInt:  func(dst []byte, v *record.Value) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v.Int)) },
		record.String:  func(dst []byte, v *record.Value) []byte { return writable.AppendVarint(dst, int64(len(v.Bytes))) },
		record.Float: func(dst []byte, v *record.Value) []byte {
			return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float)))
		},
		record.Double: func(dst []byte, v *record.Value) []byte {
			return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float))
		},
		record.Binary: func(dst []byte, v *record.Value) []byte {
			return binary.BigEndian.AppendUint32(dst, uint32(len(v.Bytes)))
		},
	}[t]
	return func(dst []byte, v *record.Value) ([]byte, error) {
		err := encode(v)
		return add(dst, v), err
	}
}

// decimalAppender writes the scale, whether the unscaled number fits a long, and that long or its digits.
func decimalAppender(source record.Column) appender {
	var text, unscaled []byte
	return func(dst []byte, v *record.Value) ([]byte, error) {
		text = v.Append(text[:0], 64)
		d, ok := record.ParseDigits(text)
		if !ok {
			return dst, field.ErrUnstorable(source, v, "a BigDecimal")
		}
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(d.Fraction)))
		unscaled = append(append(unscaled[:0], d.Whole...), d.Fraction...)
		digits := bytes.TrimLeft(unscaled, "0")
		// Sqoop leaves out both ends of a long's range.
		bound := "9223372036854775807"
		if d.Negative {
			bound = "9223372036854775808"
		}
		if len(digits) < len(bound) || len(digits) == len(bound) && string(digits) < bound {
			n := field.ShiftIn(0, digits)
			if d.Negative {
				n = -n
			}
			return binary.BigEndian.AppendUint64(append(dst, 1), uint64(n)), nil
		}
		text = record.Digits{Negative: d.Negative, Whole: digits}.Append(text[:0], 0)
		return writable.AppendText(append(dst, 0), text), nil
	}
}

// recordDecoder reads the values of a Sqoop class with the given columns.
type recordDecoder struct {
	columns  []record.Column
	zone     *time.Location
	decoders []field.Decoder
	row      []record.Value
	calendar field.Calendar
	java     *field.Rebaser
}

func (r *recordDecoder) decode(value []byte) ([]record.Value, error) {
	in := cursor{data: value}
	for i := range r.columns {
		v := &r.row[i]
		isNull := in.take(1)[0]
		v.SetNull()
		if isNull > 1 || isNull == 0 && !r.decodeValue(&in, r.columns[i].Type, &r.decoders[i], v) {
			return nil, errOtherColumns
		}
	}
	if in.isShort || len(in.data) > 0 {
		return nil, errOtherColumns
	}
	return r.row, nil
}

func (c *cursor) int32() int64 { return int64(int32(binary.BigEndian.Uint32(c.take(4)))) }
func (c *cursor) int64() int64 { return int64(binary.BigEndian.Uint64(c.take(8))) }

func (r *recordDecoder) decodeValue(in *cursor, t record.Type, d *field.Decoder, v *record.Value) bool {
	switch t {
	case record.Boolean:
		v.SetInt(int64(in.take(1)[0]))
		return v.Int <= 1
	case record.Int:
		v.SetInt(in.int32())
	case record.BigInt:
		v.SetInt(in.int64())
	case record.Float:
		v.SetFloat(float64(math.Float32frombits(uint32(in.int32()))))
	case record.Double:
		v.SetFloat(math.Float64frombits(uint64(in.int64())))
	case record.String:
		v.SetBytes(in.text())
	case record.Binary:
		v.SetBytes(in.take(in.int32()))
	case record.Decimal:
		scale := int(in.int32())
		if max(scale, -scale) > field.MaxScale {
			return false
		}
		if fitsLong := in.take(1)[0]; fitsLong != 0 {
			d.ScaledInt(v, in.int64(), scale)
			return fitsLong == 1
		}
		digits := in.text()
		d.ScaledDigits(v, digits, scale)
		parsed, ok := record.ParseDigits(digits)
		return ok && parsed.Fraction == nil
	default:
		return r.decodeTime(in, t, d, v) == nil
	}
	return true
}

func (r *recordDecoder) decodeTime(in *cursor, t record.Type, d *field.Decoder, v *record.Value) error {
	millis := in.int64()
	switch {
	case r.calendar == field.Java && t != record.Time:
		millis = r.java.Millis(millis)
	case r.calendar.IsUnknown && t == record.Date:
		millis, _ = r.java.DayMillis(millis)
	}
	instant := time.UnixMilli(millis).In(r.zone)
	wall := record.DateTimeOf(instant)
	switch t {
	case record.Date:
		days, _ := record.FloorDivide(wall.Wall, record.SecondsPerDay)
		v.SetInt(days)
		if int64(int32(days)) != days {
			return errOtherColumns
		}
		return nil
	case record.Time:
		_, offset := time.Unix(0, 0).In(r.zone).Zone()
		return d.Time(v, instant.UnixMilli()+int64(offset)*1000, time.Millisecond)
	case record.Timestamp:
		return d.DateTime(v, t, wall.Wall, int(in.int32()))
	default:
		return d.DateTime(v, t, instant.Unix(), int(in.int32()))
	}
}
