package hive

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
)

// hiveType is one of Hive's types.
type hiveType struct {
	// name is as Hive prints it.
	name string
	// Column is the nearest of ours. It has no Type for an array, a map or a struct.
	record.Column
	// bits is an integer's size, and length the most characters of a CHAR or a VARCHAR.
	bits, length int
}

var (
	simpleType  = regexp.MustCompile(`^([a-z]+)(?:\((\d{1,5})(?:,(\d\d?))?\))?$`)
	complexType = regexp.MustCompile(`^(array|map|struct|uniontype)<[\w<>(),:]+>$`)
	synonyms    = map[string]string{"integer": "int", "numeric": "decimal", "dec": "decimal", "doubleprecision": "double", "real": "float"}

	simpleTypes = map[string]hiveType{
		"tinyint": {bits: 8, Column: record.Column{Type: record.Int}}, "smallint": {bits: 16, Column: record.Column{Type: record.Int}},
		"int": {bits: 32, Column: record.Column{Type: record.Int}}, "bigint": {bits: 64, Column: record.Column{Type: record.BigInt}},
		"boolean": typeOf(record.Boolean), "float": typeOf(record.Float), "double": typeOf(record.Double), "decimal": typeOf(record.Decimal),
		"string": typeOf(record.String), "varchar": typeOf(record.String), "char": typeOf(record.String), "binary": typeOf(record.Binary),
		"date": typeOf(record.Date), "timestamp": typeOf(record.Timestamp),
	}
)

func (t hiveType) isPadded() bool { return strings.HasPrefix(t.name, "char(") }

func (t hiveType) holdsInteger(n int64) bool { return n<<(64-t.bits)>>(64-t.bits) == n }

// holdsDecimal takes digits that are trimmed.
func (t hiveType) holdsDecimal(d record.Digits) bool {
	return len(d.Fraction) <= t.Scale && len(d.Whole) <= t.Precision-t.Scale
}

func typeOf(t record.Type) hiveType { return hiveType{Column: record.Column{Type: t}} }

// parseType lets nothing but a type through, since its name goes into HiveQL.
func parseType(name string) (t hiveType, ok bool) {
	name = strings.ToLower(strings.Join(strings.Fields(name), ""))
	match := simpleType.FindStringSubmatch(name)
	if match == nil {
		return hiveType{name: name}, complexType.MatchString(name)
	}
	if full := synonyms[match[1]]; full != "" {
		match[1] = full
	}
	t, ok = simpleTypes[match[1]]
	size, _ := strconv.Atoi(match[2])
	switch t.name = match[1]; t.name {
	case "decimal":
		t.Precision = size
		if match[2] == "" {
			t.Precision = 10
		}
		t.Scale, _ = strconv.Atoi(match[3])
		t.name = t.TypeName()
		return t, t.Precision >= max(t.Scale, 1) && t.Precision <= field.WidestDecimal
	case "varchar", "char":
		t.length = size
		t.name = name
		return t, size > 0 && match[3] == ""
	}
	return t, ok && match[2] == ""
}

// typeRules choose a new table's types.
type typeRules struct {
	field.Rules
	kind   format.Kind
	byName bool
}

// typeFor follows Sqoop: its Hive import for text, its files for Avro and Parquet, and its HCatalog import.
func (r typeRules) typeFor(c record.Column) string {
	t := c.Type
	isTemporal := c.Type.IsDated() || c.Type == record.Time
	isSqoopsText := r.kind == format.Text && !r.Exact && !r.byName
	if r.byName {
		r.DecimalDigits = field.WidestDecimal
	}
	r.DecimalDigits = min(r.DecimalDigits, field.WidestDecimal)
	switch {
	case t == record.Time && r.Exact, isTemporal && !r.Exact && (r.kind == format.Text || r.byName):
		return "string"
	case isSqoopsText && (t == record.Decimal || t == record.Float):
		return "double"
	case t == record.TinyInt && (isSqoopsText || r.Exact):
		return "tinyint"
	}
	switch stored := r.Portable(c); stored.Type {
	case record.Instant:
		return "timestamp"
	case record.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", stored.Precision, stored.Scale)
	default:
		return string(stored.Type)
	}
}
