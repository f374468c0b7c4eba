package jdbc

import (
	"cmp"
	"strings"

	"sqoop/internal/record"
)

// driverColumn is what ResultSetMetaData says of one.
type driverColumn struct {
	label                   string
	jdbcType                int
	typeName                string
	precision, scale, width int
	isUnsigned              bool
}

// standardTypes maps the constants of java.sql.Types. Any other is read as the driver's text.
var standardTypes = map[int]record.Type{
	-7: record.Boolean, 16: record.Boolean, -6: record.TinyInt, 5: record.Int, 4: record.Int, -5: record.BigInt,
	2: record.Decimal, 3: record.Decimal, 7: record.Float, 6: record.Double, 8: record.Double,
	-2: record.Binary, -3: record.Binary, -4: record.Binary, 2004: record.Binary,
	91: record.Date, 92: record.Time, 93: record.Timestamp, 2014: record.Instant,
}

var widerTypes = map[record.Type]record.Type{record.TinyInt: record.Int, record.Int: record.BigInt, record.BigInt: record.UnsignedBigInt}

const (
	// mostDigits is the highest precision that is taken for a declaration, and not for a driver's word for none.
	mostDigits = 1000
	nanoDigits = 9
)

func (s *source) describe(found []driverColumn) []record.Column {
	columns := make([]record.Column, len(found))
	for i, d := range found {
		c := record.Column{Name: d.label, Type: cmp.Or(standardTypes[d.jdbcType], record.String), SQLType: cmp.Or(strings.ToLower(d.typeName), "other")}
		switch {
		case c.SQLType == "uuid", c.Type == record.Boolean && d.jdbcType == -7 && d.precision > 1:
			c.Type = record.String
		case c.SQLType == "decfloat":
			c.Type = record.Decimal
			d.precision = 0
		case c.Type.IsInteger() && d.isUnsigned:
			c.Type = widerTypes[c.Type]
		}
		if s.quirks != nil {
			s.quirks(&c, &d, s.ExactTypes)
		}
		switch {
		case c.Type == record.Decimal && d.precision > 0 && d.precision <= mostDigits:
			// The scale may be negative, or larger than the precision.
			c.Precision = max(d.precision, d.scale, d.precision-d.scale)
			c.Scale = max(d.scale, 0)
		case c.Type.IsTemporal() && c.Type != record.Date:
			c.Scale = min(max(d.scale, 0), nanoDigits)
		}
		columns[i] = c
	}
	return columns
}

var kinds = map[record.Type]kind{
	record.Boolean: kindBoolean, record.TinyInt: kindLong, record.Int: kindLong, record.BigInt: kindLong,
	record.UnsignedBigInt: kindDecimal, record.Decimal: kindDecimal, record.Float: kindFloat, record.Double: kindDouble,
	record.String: kindString, record.Binary: kindBytes,
	record.Date: kindDate, record.Time: kindTime, record.Timestamp: kindTimestamp, record.Instant: kindInstant,
}

func (s *source) readKind(c record.Column) kind {
	k := kinds[c.Type]
	if s.readsAsText[c.SQLType] {
		k = kindString
	}
	if s.hasRawText && (k == kindString || k == kindLong) {
		return kindRawText
	}
	return k
}
