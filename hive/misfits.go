package hive

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"sqoop/internal/record"
	"sqoop/internal/warning"
)

var misfit = record.Loss{
	Kind:   warning.HiveMisfit,
	What:   "did not fit the Hive table's type, so Hive would round or cut them or read NULL, and were exported as the files hold them",
	Remedy: "with --hs2-url, an export has Hive read them",
}

// WatchMisfits returns what counts the values of a file's field that Hive reads otherwise, or nil if the field can have none.
// The field has the name that NameFields gave it.
func (p Partition) WatchMisfits(stored record.Column, losses *record.LossCounter) func(*record.Value) {
	isMisfit := newMisfitTest(stored, p.types[stored.Name])
	if isMisfit == nil {
		return nil
	}
	count := losses.Counter(stored.Name, misfit)
	return func(v *record.Value) {
		if !v.IsNull() && isMisfit(v) {
			*count++
		}
	}
}

// newMisfitTest passes whatever it is not sure of, such as a number with an exponent.
func newMisfitTest(stored record.Column, declared hiveType) func(*record.Value) bool {
	isText := stored.Type == record.String
	switch {
	case declared.length > 0 && (isText || stored.Type == record.Binary):
		return func(v *record.Value) bool {
			return len(v.Bytes) > declared.length && utf8.RuneCount(bytes.TrimRight(v.Bytes, " ")) > declared.length
		}
	case declared.bits > 0 && stored.Type.IsInteger():
		return func(v *record.Value) bool {
			n, err := v.Int64()
			return err != nil || !declared.holdsInteger(n)
		}
	case declared.bits > 0 && (isText || stored.Type == record.Decimal):
		return digitsTest(func(d record.Digits) bool {
			var text [32]byte
			_, err := strconv.ParseInt(string(d.Append(text[:0], 0)), 10, declared.bits)
			return err != nil
		})
	case declared.Type == record.Decimal && (isText || stored.Type == record.Decimal):
		return digitsTest(func(d record.Digits) bool { return !declared.holdsDecimal(d) })
	case isText && (declared.Type.IsNumber() || declared.Type.IsDated()):
		return isSqoopsNull
	}
	return nil
}

func isSqoopsNull(v *record.Value) bool { return string(v.Bytes) == sqoopsNull }

func digitsTest(isMisfit func(record.Digits) bool) func(*record.Value) bool {
	return func(v *record.Value) bool {
		digits, isPlain := record.ParseDigits(v.Bytes)
		if !isPlain {
			return isSqoopsNull(v)
		}
		return isMisfit(digits.Trimmed())
	}
}
