package hive

import (
	"bytes"
	"strings"

	"sqoop/internal/format/text"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// These are ways in which Hive may misread a value of an import. The counters in this file count them for an Arranger.
var (
	spelledNull = record.Loss{
		Kind:   warning.HiveNullText,
		What:   "were NULL, and Hive will read them as the word null",
		Remedy: `add --null-string '\\N' --null-non-string '\\N'`,
	}
	decodedNull = record.Loss{
		Kind:   warning.HiveNullText,
		What:   "were NULL, and Hive will read the word null as three bytes in base64",
		Remedy: spelledNull.Remedy,
	}
	castNullKey = record.Loss{
		Kind: warning.HiveNullText,
		What: "were NULL, which Hive reads from a partition's key as true if that is a BOOLEAN, " +
			"and as some letters if it is a short CHAR or VARCHAR",
		Remedy: "make the key a STRING",
	}
	escapedValue = record.Loss{
		Kind:   warning.BareDelimiter,
		What:   "held the delimiter, which Hive can't read escaped in anything but a string",
		Remedy: `use a table whose fields end in another character, such as \001`,
	}
	misreadLineEnd = record.Loss{
		Kind:   warning.HiveLineBreak,
		What:   "held a line break, which Hive 1 reads as the letter n or r, and this Hive is not known to be newer",
		Remedy: "add --hive-drop-import-delims, or import into a Parquet table",
	}
	emptyKey = record.Loss{
		Kind:   warning.HiveEmptyKey,
		What:   "were empty, which Hive reads as NULL in a partition's key",
		Remedy: "give them a value in a --query",
	}
)

// countNulls returns the counter of a column's NULLs. If Hive reads them as NULL, nothing is lost, and the counter is a
// dummy.
func (l *Layout) countNulls(b binding, losses *record.LossCounter) *int64 {
	marker := l.Spec.Text.NullNonString
	if b.delivered().Type == record.String {
		marker = l.Spec.Text.NullString
	}
	if !l.spellsNull || marker != sqoopsNull {
		return new(int64)
	}
	switch b.to.Type {
	case record.String, "":
		return losses.Counter(b.from.Name, spelledNull)
	case record.Binary:
		return losses.Counter(b.from.Name, decodedNull)
	default:
		return new(int64) // the word is no value of that type, and so NULL
	}
}

// countNullKeys returns the counter of a partition key's NULLs, or a dummy if Hive reads them as NULL. Hive casts the name
// of the partition for NULL to the key's type, which gives a value for some types.
func (l *Layout) countNullKeys(b binding, losses *record.LossCounter) *int64 {
	if b.to.Type == record.Boolean || b.to.length > 0 && b.to.length < len(l.nullKey) {
		return losses.Counter(b.from.Name, castNullKey)
	}
	return new(int64)
}

// countEmpty returns a converter that counts empty strings.
func countEmpty(count *int64) record.Converter {
	return func(v *record.Value) error {
		if v.Form == record.FormBytes && len(v.Bytes) == 0 {
			*count++
		}
		return nil
	}
}

// newEscapeCounter returns a converter that counts the numbers, times and base64 values that hold the delimiter or the
// escape, since Hive removes escapes only from strings. It returns nil if no such value can hold either.
func (l *Layout) newEscapeCounter(b binding, losses *record.LossCounter) record.Converter {
	const inValues = "+-.:/= 0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	options := l.Spec.Text
	marks := options.Field + options.Escape
	isString := b.to.Type == record.String || b.to.Type == ""
	if !l.Spec.Kind.Traits().IsDelimited || options.Escape == "" || isString || !strings.ContainsAny(marks, inValues) {
		return nil
	}
	toField := text.ToField(b.delivered(), options, l.Spec.Zone, nil)
	count := losses.Counter(b.from.Name, escapedValue)
	var printed record.Value
	return func(v *record.Value) error {
		printed = *v
		err := toField(&printed)
		if bytes.ContainsAny(printed.Bytes, marks) {
			*count++
		}
		return err
	}
}

// newLineEndCounter returns a converter that counts the strings whose line breaks Hive may misread, or nil if it can misread none.
func (l *Layout) newLineEndCounter(b binding, losses *record.LossCounter) record.Converter {
	if !l.mayMisreadLineEnds || b.from.Type != record.String || b.delivered().Type != record.String {
		return nil
	}
	misread := losses.Counter(b.from.Name, misreadLineEnd)
	return func(v *record.Value) error {
		if bytes.ContainsAny(v.Bytes, "\n\r") {
			*misread++
		}
		return nil
	}
}
