package record

import (
	"fmt"
	"strconv"
	"unsafe"
)

// Form says which field of a Value is set.
type Form uint8

// A source hands on whichever form its driver produced, so that nothing is parsed only to be printed again.
const (
	FormNull Form = iota
	FormBytes
	FormInt
	FormFloat
)

// Value is one field of a row. Its Bytes are borrowed, and valid only until the next row.
type Value struct {
	Bytes []byte
	Int   int64
	Float float64
	Form  Form
}

// Text makes a value that owns a copy of s.
func Text(s string) Value { return Value{Form: FormBytes, Bytes: []byte(s)} }

// SetNull makes the value NULL.
func (v *Value) SetNull() { v.Form = FormNull }

// SetBytes makes the value borrow b.
func (v *Value) SetBytes(b []byte) {
	v.Form = FormBytes
	v.Bytes = b
}

// SetInt makes the value n.
func (v *Value) SetInt(n int64) {
	v.Form = FormInt
	v.Int = n
}

// SetFloat makes the value f.
func (v *Value) SetFloat(f float64) {
	v.Form = FormFloat
	v.Float = f
}

// SetBool makes the value 1 or 0.
func (v *Value) SetBool(b bool) {
	v.Form = FormInt
	v.Int = 0
	if b {
		v.Int = 1
	}
}

// IsNull reports whether the value is SQL's NULL.
func (v *Value) IsNull() bool { return v.Form == FormNull }

// Int64 returns a value of an integer type. It fails for one that does not fit.
func (v *Value) Int64() (int64, error) {
	if n, ok := v.ShortInt(); ok {
		return n, nil
	}
	return strconv.ParseInt(view(v.Bytes), 10, 64)
}

// Int64Digits is how many digits always fit an int64.
const Int64Digits = 18

// ShortInt is Int64 for a row loop's usual case: a number, or a few digits without a sign. It is small enough to be inlined.
func (v *Value) ShortInt() (n int64, ok bool) {
	if v.Form == FormInt {
		return v.Int, true
	}
	for _, c := range v.Bytes {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, uint(len(v.Bytes)-1) < Int64Digits
}

// Unscaled returns a decimal's digits as one number. It takes only the usual text: exactly scale digits after the point,
// and no more digits in all than the precision and Int64Digits allow.
func (v *Value) Unscaled(precision, scale int) (n int64, ok bool) {
	text := v.Bytes
	if v.Form != FormBytes || len(text) == 0 || scale < 0 {
		return 0, false
	}
	isNegative := text[0] == '-'
	if isNegative {
		text = text[1:]
	}
	digits := len(text)
	point := -1
	if scale > 0 {
		digits--
		point = digits - scale
		if point < 0 || text[point] != '.' {
			return 0, false
		}
	}
	if digits == 0 || digits > min(precision, Int64Digits) {
		return 0, false
	}
	for i, c := range text {
		if isDigit(c) {
			n = n*10 + int64(c-'0')
		} else if i != point {
			return 0, false
		}
	}
	if isNegative {
		return -n, true
	}
	return n, true
}

// Float64 returns a number, rounded to 32 or 64 bits.
func (v *Value) Float64(bits int) (float64, error) {
	switch v.Form {
	case FormFloat:
		return v.Float, nil
	case FormInt:
		return float64(v.Int), nil
	default:
		return strconv.ParseFloat(view(v.Bytes), bits)
	}
}

// DateTime returns a value of a dated type. It fails for one that is not on the calendar, such as infinity.
func (v *Value) DateTime(t Type) (DateTime, bool) {
	switch {
	case v.Form != FormInt:
		return ParseDateTime(v.Bytes)
	case t == Date:
		return DateTime{Wall: v.Int * SecondsPerDay}, true
	default:
		seconds, micros := FloorDivide(v.Int, 1e6)
		return DateTime{Wall: seconds, Nanos: int(micros) * 1000, Zoned: t == Instant}, true
	}
}

// Append adds the plain text of a value that is not dated. A float gets the shortest digits for its size in bits, with no exponent.
func (v *Value) Append(dst []byte, bits int) []byte {
	switch v.Form {
	case FormInt:
		return AppendInt(dst, v.Int)
	case FormFloat:
		return strconv.AppendFloat(dst, v.Float, 'f', -1, bits)
	case FormBytes:
		return append(dst, v.Bytes...)
	default:
		return dst
	}
}

// String is the value's plain text, and empty for NULL.
func (v *Value) String() string { return string(v.Append(nil, 64)) }

// Quoted is the start of the value, for an error message.
func (v *Value) Quoted() string { return fmt.Sprintf("%.60q", v.String()) }

// view lends b to strconv, which copies whatever it keeps.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
