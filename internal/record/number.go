package record

import (
	"bytes"
	"encoding/binary"
	"math"
	mathbits "math/bits"
	"strconv"
)

// AppendJavaFloat prints f as Java 19 and later do: 100.0, and 1.0E7 outside 0.001 to 10⁷.
func AppendJavaFloat(dst []byte, f float64, bits int) []byte {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		// Most stored doubles are short decimals. Up to 15 digits that give f back are the shortest that do.
		if scaled := uint64(size*1e8 + 0.5); bits == 64 && float64(scaled)/1e8 == size {
			return appendScaled(dst, math.Signbit(f), scaled)
		}
		dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var scratch [32]byte
	text := strconv.AppendFloat(scratch[:0], f, 'E', -1, bits)
	if bytes.IndexByte(text, '.') < 0 {
		// Java always prints two digits, and takes the nearest pair: 4.9E-324, not 5.0E-324.
		text = strconv.AppendFloat(scratch[:0], f, 'E', 1, bits)
	}
	return AppendShortExponent(dst, text)
}

// appendScaled prints scaled / 10⁸, with one digit after the point and no other zero at the end.
func appendScaled(dst []byte, negative bool, scaled uint64) []byte {
	if negative {
		dst = append(dst, '-')
	}
	fraction := eightDigits(uint32(scaled % 1e8))
	dst = binary.LittleEndian.AppendUint64(append(AppendInt(dst, int64(scaled/1e8)), '.'), fraction|asciiZeros)
	return dst[:len(dst)-mathbits.LeadingZeros64(fraction|1)/8]
}

// AppendInt is strconv.AppendInt in base 10, without the branch for each digit that costs a row loop the most.
func AppendInt(dst []byte, n int64) []byte {
	if uint64(n) >= 1e8 {
		return strconv.AppendInt(dst, n, 10)
	}
	digits := eightDigits(uint32(n))
	leadingZeros := mathbits.TrailingZeros64(digits|1<<56) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*leadingZeros))
	return dst[:len(dst)-leadingZeros]
}

const asciiZeros = 0x3030303030303030

// eightDigits spreads n over eight bytes, the first digit lowest. Each step halves all groups of digits at once.
func eightDigits(n uint32) uint64 {
	fours := uint64(n/1e4) | uint64(n%1e4)<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}

var digitPairs = func() (pairs [100][2]byte) {
	for n := range pairs {
		pairs[n] = [2]byte{byte('0' + n/10), byte('0' + n%10)}
	}
	return pairs
}()

// AppendShortExponent copies a number in strconv's exponent form without the exponent's plus sign and padding.
func AppendShortExponent(dst, text []byte) []byte {
	sign := bytes.LastIndexAny(text, "+-")
	dst = append(dst, text[:sign]...)
	if text[sign] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimPrefix(text[sign+1:], []byte("0"))...)
}

// Digits is a plain decimal number, cut at its point.
type Digits struct {
	Negative        bool
	Whole, Fraction []byte
}

// ParseDigits reads text such as -12.50. It refuses exponents, NaN and the infinities.
func ParseDigits(text []byte) (d Digits, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		d.Negative = text[0] == '-'
		text = text[1:]
	}
	d.Whole = text
	point := -1
	for i, c := range text {
		if c == '.' && point < 0 {
			point = i
		} else if !isDigit(c) {
			return d, false
		}
	}
	if point >= 0 {
		d.Whole = text[:point]
		d.Fraction = text[point+1:]
	}
	return d, len(d.Whole)+len(d.Fraction) > 0
}

// Trimmed drops the zeros that don't change the number.
func (d Digits) Trimmed() Digits {
	d.Whole = bytes.TrimLeft(d.Whole, "0")
	d.Fraction = bytes.TrimRight(d.Fraction, "0")
	d.Negative = d.Negative && len(d.Whole)+len(d.Fraction) > 0
	return d
}

// Append prints the number with at least scale digits after the point.
func (d Digits) Append(dst []byte, scale int) []byte {
	if d.Negative {
		dst = append(dst, '-')
	}
	whole := bytes.TrimLeft(d.Whole, "0")
	if len(whole) == 0 {
		dst = append(dst, '0')
	}
	dst = append(dst, whole...)
	if len(d.Fraction) > 0 || scale > 0 {
		dst = append(append(dst, '.'), d.Fraction...)
	}
	for range scale - len(d.Fraction) {
		dst = append(dst, '0')
	}
	return dst
}

func isDigit(c byte) bool { return c-'0' <= 9 }
