package hive

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"sqoop/internal/format"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// Layout turns a source's rows into those of a table's files.
type Layout struct {
	Spec format.Spec
	// DDL creates the table, and is empty for one that exists.
	DDL string
	// columns are written to the files, and keys choose the partition.
	columns, keys []binding
	// nullKey is the partition of a row whose key is NULL or empty.
	nullKey string
	// spellsNull is set if the files are text in which Hive takes Sqoop's word for NULL for a value.
	spellsNull bool
	// isStaged is set if the files are Parquet from which HiveServer2 fills the table.
	isStaged   bool
	movedTimes movedTimes
	// stagedKeys counts the last columns that are partition keys, when HiveServer2 chooses the partitions.
	stagedKeys int
	// mayMisreadLineEnds is set if line breaks are escaped, for a Hive that may be too old to know that.
	mayMisreadLineEnds bool
}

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

// keySeparator can't occur in a value, which becomes part of a path.
const keySeparator = "\x00"

// IsSpread reports whether the rows choose their partitions.
func (l *Layout) IsSpread() bool { return len(l.keys) > 0 }

// Place returns the field that holds a source's column, or -1, and its column in Hive.
func (l *Layout) Place(source int) (field int, column string) {
	isIt := func(b binding) bool { return b.source == source }
	if i := slices.IndexFunc(l.columns, isIt); i >= 0 {
		return i, l.columns[i].column + " " + l.columns[i].to.name
	}
	if i := slices.IndexFunc(l.keys, isIt); i >= 0 {
		return -1, l.keys[i].column + " " + l.keys[i].to.name + ", a partition key"
	}
	return -1, "-"
}

// Keys describes the partition keys that the rows choose, as AppendKeys gives them.
func (l *Layout) Keys() (keys []record.Column) {
	for _, b := range l.keys {
		keys = append(keys, record.Column{Name: b.column, Type: record.String})
	}
	return keys
}

// Arranger arranges one mapper's rows.
type Arranger struct {
	*Layout
	converters, keyConverters  []record.Converter
	nulls, emptyKeys, nullKeys []*int64
	row                        []record.Value
	value                      record.Value
	partition                  []byte
}

// NewArranger counts in losses the values that Hive can't read exactly.
func (l *Layout) NewArranger(losses *record.LossCounter) *Arranger {
	a := &Arranger{Layout: l, row: make([]record.Value, len(l.columns))}
	for i, b := range l.columns {
		convert := l.newConverter(b, losses)
		nulls := l.countNulls(b, losses)
		if isKey := i >= len(l.columns)-l.stagedKeys; isKey {
			nulls = l.countNullKeys(b, losses)
			if b.to.Type == record.String {
				convert = chain(convert, countEmpty(losses.Counter(b.from.Name, emptyKey)))
			}
		}
		a.converters = append(a.converters, convert)
		a.nulls = append(a.nulls, nulls)
	}
	for _, b := range l.keys {
		a.keyConverters = append(a.keyConverters, b.newKeyConverter(l.Spec.Zone, losses))
		a.emptyKeys = append(a.emptyKeys, losses.Counter(b.from.Name, emptyKey))
		a.nullKeys = append(a.nullKeys, l.countNullKeys(b, losses))
	}
	return a
}

// countNulls returns the counter of a column's NULLs, which nobody reads unless Hive takes them for values.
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

// countNullKeys does the same for a partition key. Hive casts the name of the partition for NULL to the key's type.
func (l *Layout) countNullKeys(b binding, losses *record.LossCounter) *int64 {
	if b.to.Type == record.Boolean || b.to.length > 0 && b.to.length < len(l.nullKey) {
		return losses.Counter(b.from.Name, castNullKey)
	}
	return new(int64)
}

func countEmpty(count *int64) record.Converter {
	return func(v *record.Value) error {
		if v.Form == record.FormBytes && len(v.Bytes) == 0 {
			*count++
		}
		return nil
	}
}

// newConverter returns nil where the values need neither a change nor a check.
func (l *Layout) newConverter(b binding, losses *record.LossCounter) record.Converter {
	if l.isStaged {
		return l.newStagedConverter(b, losses)
	}
	convert := b.newConverter(l.Spec.Zone, losses)
	if countOffset := l.newOffsetCounter(b, losses); countOffset != nil {
		return chain(convert, countOffset)
	}
	if countEscaped := l.newEscapeCounter(b, losses); countEscaped != nil {
		return chain(convert, countEscaped)
	}
	if !l.mayMisreadLineEnds || b.from.Type != record.String || b.delivered().Type != record.String {
		return convert
	}
	misread := losses.Counter(b.from.Name, misreadLineEnd)
	return chain(convert, func(v *record.Value) error {
		if bytes.ContainsAny(v.Bytes, "\n\r") {
			*misread++
		}
		return nil
	})
}

// newEscapeCounter serves a delimiter that a number, a time or base64 can hold, since Hive removes escapes only from strings.
// For any other it returns nil.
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

// newKeyConverter gives a value the text by which Hive names its partition.
func (b binding) newKeyConverter(zone *time.Location, losses *record.LossCounter) record.Converter {
	convert := b.newConverter(zone, losses)
	toString := text.ToString(b.delivered(), zone, losses)
	return func(v *record.Value) error {
		if convert != nil {
			if err := convert(v); err != nil {
				return err
			}
		}
		_ = toString(v)
		if b.to.Type == record.Timestamp {
			v.Bytes = bytes.TrimSuffix(v.Bytes, []byte(".0"))
		}
		if bytes.Contains(v.Bytes, []byte(keySeparator)) {
			return b.from.Errorf("%s holds a zero byte, so it can't name a partition", v.Quoted())
		}
		return nil
	}
}

// Arrange returns a file's row and its partition, which are valid until the next call.
func (a *Arranger) Arrange(source []record.Value) (row []record.Value, partition []byte, err error) {
	for i := range a.columns {
		v := &a.row[i]
		from := a.columns[i].source
		v.SetNull()
		if from >= 0 {
			*v = source[from]
		}
		if v.IsNull() {
			*a.nulls[i]++
		} else if convert := a.converters[i]; convert != nil {
			if err := convert(v); err != nil {
				return nil, nil, err
			}
		}
	}
	a.partition = a.partition[:0]
	for i := range a.keys {
		v := &a.value
		*v = source[a.keys[i].source]
		if v.IsNull() {
			*a.nullKeys[i]++
		} else {
			if err := a.keyConverters[i](v); err != nil {
				return nil, nil, err
			}
			if len(v.Bytes) == 0 {
				*a.emptyKeys[i]++
			}
		}
		if v.IsNull() || len(v.Bytes) == 0 {
			a.partition = append(a.partition, a.nullKey...)
		} else {
			a.partition = append(a.partition, v.Bytes...)
		}
		a.partition = append(a.partition, keySeparator...)
	}
	return a.row, a.partition, nil
}

func partitionValues(partition string) []string {
	values := strings.Split(partition, keySeparator)
	return values[:len(values)-1]
}

// AppendKeys adds the values of a partition that Arrange returned to a row.
func (l *Layout) AppendKeys(row []record.Value, partition []byte) []record.Value {
	for range l.keys {
		var key record.Value
		key.Bytes, partition, _ = bytes.Cut(partition, []byte(keySeparator))
		if string(key.Bytes) != l.nullKey {
			key.SetBytes(key.Bytes)
		}
		row = append(row, key)
	}
	return row
}
