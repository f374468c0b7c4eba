package text

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"time"

	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// printer appends the text of a value that is not NULL.
type printer func(dst []byte, v *record.Value) []byte

// printedAlphabet holds every character of a number, a time or a binary value, with NaN, infinity and BC.
const printedAlphabet = "0123456789+-.: abcdefinty" + "BCEIN"

var (
	lostTimeFraction = record.Loss{
		Kind:   warning.LostFraction,
		What:   "lost a fraction of a second, which Sqoop's text for a TIME lacks",
		Remedy: "--exact-types keeps it",
	}
	repeatedHour = record.Loss{
		Kind:   warning.RepeatedHour,
		What:   "fell in an hour that the local clock showed twice",
		Remedy: "run with TZ=UTC, or keep the offset with --map-column-java COLUMN=String",
	}
)

// ToString returns what turns a column's values into the strings that a text file would hold.
func ToString(column record.Column, zone *time.Location, losses *record.LossCounter) record.Converter {
	return ToField(column, Options{True: "true", False: "false", TimeFractions: true}, zone, losses)
}

// ToField is ToString under a file's own options. It neither encloses nor escapes.
func ToField(column record.Column, o Options, zone *time.Location, losses *record.LossCounter) record.Converter {
	printValue := newPrinter(column, o, zone, losses)
	printed := []byte(nil)
	return func(v *record.Value) error {
		if printValue != nil {
			printed = printValue(printed[:0], v)
			v.SetBytes(printed)
		}
		return nil
	}
}

// newPrinter returns nil for a column whose bytes are its text.
func newPrinter(column record.Column, o Options, zone *time.Location, losses *record.LossCounter) printer {
	t := column.Type
	switch {
	case t == record.Boolean && o.True != "":
		return booleanPrinter(o, losses.Counter(column.Name, record.WideBoolean))
	case t == record.String:
		return nil
	case t == record.Binary && o.Style == Hive:
		return func(dst []byte, v *record.Value) []byte { return base64.StdEncoding.AppendEncode(dst, v.Bytes) }
	case o.Style != Sqoop && o.Style != Hive: // the source has made the server's text
		return printPlain
	case t == record.Decimal && o.ScientificDecimals:
		return printScientific
	case t.IsFloat():
		return floatPrinter(t.FloatBits())
	case t == record.Binary:
		return printBinary
	case t == record.Time && !o.TimeFractions:
		return timePrinter(losses.Counter(column.Name, lostTimeFraction))
	case t == record.Date:
		return printDate
	case t == record.Timestamp:
		return printTimestamp
	case t == record.Instant:
		return instantPrinter(zone, losses.Counter(column.Name, repeatedHour))
	default:
		return printPlain
	}
}

func printPlain(dst []byte, v *record.Value) []byte {
	if v.Form == record.FormBytes {
		return append(dst, v.Bytes...)
	}
	return v.Append(dst, 64)
}

func booleanPrinter(o Options, wide *int64) printer {
	return func(dst []byte, v *record.Value) []byte {
		if v.Int == 0 {
			return append(dst, o.False...)
		}
		if v.Int != 1 {
			*wide++
		}
		return append(dst, o.True...)
	}
}

func floatPrinter(bits int) printer {
	return func(dst []byte, v *record.Value) []byte {
		f, err := v.Float64(bits)
		if err != nil {
			return append(dst, v.Bytes...)
		}
		return record.AppendJavaFloat(dst, f, bits)
	}
}

// printScientific uses an exponent where more than five zeros follow the point.
func printScientific(dst []byte, v *record.Value) []byte {
	d, ok := record.ParseDigits(v.Bytes)
	significant := bytes.TrimLeft(d.Fraction, "0")
	if len(significant) == 0 {
		significant = []byte("0")
	}
	exponent := len(d.Fraction) - len(significant) + 1
	if !ok || string(d.Whole) != "0" || exponent <= 6 {
		return append(dst, v.Bytes...)
	}
	dst = record.Digits{Negative: d.Negative, Whole: significant[:1], Fraction: significant[1:]}.Append(dst, 0)
	return strconv.AppendInt(append(dst, "E-"...), int64(exponent), 10)
}

func printBinary(dst []byte, v *record.Value) []byte {
	const digits = "0123456789abcdef"
	for i, b := range v.Bytes {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = append(dst, digits[b>>4], digits[b&15])
	}
	return dst
}

func timePrinter(lost *int64) printer {
	return func(dst []byte, v *record.Value) []byte {
		seconds, fraction, _ := bytes.Cut(v.Bytes, []byte("."))
		if len(bytes.TrimRight(fraction, "0")) > 0 {
			*lost++
		}
		return append(dst, seconds...)
	}
}

func printDate(dst []byte, v *record.Value) []byte {
	if v.Form == record.FormBytes {
		return append(dst, v.Bytes...)
	}
	return record.DateTime{Wall: v.Int * record.SecondsPerDay}.Append(dst, record.Date)
}

// printTimestamp leaves alone what is not on the calendar, such as infinity.
func printTimestamp(dst []byte, v *record.Value) []byte {
	if v.Form == record.FormBytes && len(v.Bytes) == len("2024-02-29 23:59:59") {
		return append(append(dst, v.Bytes...), ".0"...)
	}
	if dateTime, ok := v.DateTime(record.Timestamp); ok {
		return dateTime.AppendJava(dst)
	}
	return append(dst, v.Bytes...)
}

func instantPrinter(zone *time.Location, repeated *int64) printer {
	return func(dst []byte, v *record.Value) []byte {
		dateTime, ok := v.DateTime(record.Instant)
		if !ok {
			return append(dst, v.Bytes...)
		}
		t := dateTime.In(zone)
		if record.IsRepeated(t) {
			*repeated++
		}
		return record.DateTimeOf(t).AppendJava(dst)
	}
}
