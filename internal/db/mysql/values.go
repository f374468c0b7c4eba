package mysql

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

var (
	zeroDateNulled = record.Loss{
		Kind:   warning.ZeroDate,
		What:   "held a zero date and became NULL",
		Remedy: "--map-column-java COLUMN=String keeps zero dates",
	}
	zeroDateRounded = record.Loss{
		Kind:   warning.ZeroDate,
		What:   "held a zero date and became 0001-01-01",
		Remedy: zeroDateNulled.Remedy,
	}
)

// newAdjuster returns what a column's values need after the driver, which for most is nothing.
func (c *conn) newAdjuster(f field, query db.Query, column int) record.Converter {
	switch {
	case f.SQLType == "bit":
		return bitsToNumber(query.WantsText(column))
	case query.WantsText(column):
		return c.newPrinter(f)
	case f.Type == record.Decimal && f.zeroFill:
		var plain []byte
		return func(v *record.Value) error {
			digits, _ := record.ParseDigits(v.Bytes)
			plain = digits.Append(plain[:0], 0)
			v.SetBytes(plain)
			return nil
		}
	case query.Columns != nil && f.Type.IsDated():
		// Not for a query of our own, such as MIN(day), to which a zero date must not look like no rows.
		return c.newDateAdjuster(f, query.LossCounter)
	}
	return nil
}

func bitsToNumber(asText bool) record.Converter {
	var digits []byte
	return func(v *record.Value) error {
		if v.Form != record.FormBytes {
			return nil
		}
		var n uint64
		for _, b := range v.Bytes {
			n = n<<8 | uint64(b)
		}
		v.SetInt(int64(n))
		if asText || n > math.MaxInt64 {
			digits = strconv.AppendUint(digits[:0], n, 10)
			v.SetBytes(digits)
		}
		return nil
	}
}

func (c *conn) newDateAdjuster(f field, losses *record.LossCounter) record.Converter {
	loss := zeroDateNulled
	rounded := []byte(nil)
	if c.zeroDates == zeroDateRounds {
		first, _ := record.ParseDateTime([]byte("0001-01-01"))
		loss, rounded = zeroDateRounded, first.Append(nil, f.Type)
	}
	zeros := losses.Counter(f.Name, loss)
	var zoned []byte
	return func(v *record.Value) error {
		isZero := len(v.Bytes) >= 10 && string(v.Bytes[:10]) == "0000-00-00"
		switch {
		case isZero && c.zeroDates == zeroDateFails:
			return f.Errorf("it holds a zero date, and the URL says zeroDateTimeBehavior=EXCEPTION; use CONVERT_TO_NULL there")
		case isZero:
			*zeros++
			v.SetNull()
			if rounded != nil {
				v.SetBytes(rounded)
			}
		case f.Type == record.Instant:
			moment, ok := record.ParseDateTime(v.Bytes)
			if !ok {
				return f.Errorf("%s is not a time", v.Quoted())
			}
			zoned = record.DateTimeOf(moment.In(c.zone)).Append(zoned[:0], record.Instant)
			v.SetBytes(zoned)
		}
		return nil
	}
}

// newPrinter gives the text that the server would have sent, except that a FLOAT keeps all its digits.
func (c *conn) newPrinter(f field) record.Converter {
	var text []byte
	switch {
	case f.Type == record.Binary && c.hexBlobs:
		return func(v *record.Value) error {
			if len(v.Bytes) > 0 {
				text = fmt.Appendf(text[:0], "0x%X", v.Bytes)
				v.SetBytes(text)
			}
			return nil
		}
	case f.Type == record.Binary && !c.direct:
		return func(v *record.Value) error {
			if !utf8.Valid(v.Bytes) {
				return f.Errorf("%s is not UTF-8, so it can't be a String; leave the column out of --map-column-java", v.Quoted())
			}
			return nil
		}
	case (f.Type == record.Timestamp || f.Type == record.Instant) && !c.direct:
		// The JDBC drivers of Sqoop's time give Java's text for these.
		return func(v *record.Value) error {
			if moment, ok := record.ParseDateTime(v.Bytes); ok {
				text = moment.AppendJava(text[:0])
				v.SetBytes(text)
			}
			return nil
		}
	case f.Type.IsNumber() && f.Type != record.Decimal:
		return func(v *record.Value) error {
			if v.Form == record.FormFloat {
				text = appendServerFloat(text[:0], v.Float, f)
			} else {
				text = v.Append(text[:0], 64)
			}
			if f.zeroFill && len(text) < f.width {
				text = append(bytes.Repeat([]byte("0"), f.width-len(text)), text...)
			}
			v.SetBytes(text)
			return nil
		}
	}
	return nil
}

// appendServerFloat uses an exponent from 1e15 up and below 1e-15, as the server does.
func appendServerFloat(dst []byte, value float64, f field) []byte {
	size := math.Abs(value)
	if f.decimals >= 0 || size == 0 || size >= 1e-15 && (size < 1e15 || value != math.Trunc(value)) {
		return strconv.AppendFloat(dst, value, 'f', f.decimals, f.Type.FloatBits())
	}
	var scratch [32]byte
	return record.AppendShortExponent(dst, strconv.AppendFloat(scratch[:0], value, 'e', -1, f.Type.FloatBits()))
}
