package mysql

import (
	"database/sql/driver"
	"reflect"
	"strings"

	"sqoop/internal/record"
)

// field is a result column with what only MySQL has.
type field struct {
	record.Column
	// width is the display width, or a BIT's number of bits.
	width    int
	zeroFill bool
	// isKey says that the column is in the primary key of the table that it comes from.
	isKey bool
	// decimals is the D of FLOAT(M,D), or -1.
	decimals int
}

var types = map[string]record.Type{
	"tinyint": record.TinyInt, "unsigned tinyint": record.Int, "smallint": record.Int, "unsigned smallint": record.Int,
	"mediumint": record.Int, "unsigned mediumint": record.Int, "int": record.Int, "year": record.Int,
	"unsigned int": record.BigInt, "bigint": record.BigInt, "unsigned bigint": record.UnsignedBigInt, "bit": record.BigInt,
	"decimal": record.Decimal, "float": record.Float, "double": record.Double,
	"date": record.Date, "time": record.Time, "datetime": record.Timestamp, "timestamp": record.Timestamp,
	"binary": record.Binary, "varbinary": record.Binary, "tinyblob": record.Binary, "blob": record.Binary,
	"mediumblob": record.Binary, "longblob": record.Binary, "geometry": record.Binary, "vector": record.Binary,
}

// The flags of a column's definition.
const primaryKeyFlag, zeroFillFlag = 2, 64

type typedRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypePrecisionScale
}

func (c *conn) describe(rows driver.Rows) []field {
	const unfixedDecimals = 31
	typed := rows.(typedRows)
	fields := make([]field, len(rows.Columns()))
	for i, name := range rows.Columns() {
		f := field{Column: record.Column{Name: name, SQLType: strings.ToLower(typed.ColumnTypeDatabaseTypeName(i))}, decimals: -1}
		width, flags := definition(rows, i)
		f.width = width
		f.zeroFill = flags&zeroFillFlag != 0
		f.isKey = flags&primaryKeyFlag != 0
		f.Type = types[f.SQLType]
		if f.Type == "" {
			f.Type = record.String
		}
		precision, scale, _ := typed.ColumnTypePrecisionScale(i)
		switch {
		case f.width == 1 && (f.SQLType == "bit" || c.tinyIntIsBit && strings.HasSuffix(f.SQLType, "tinyint")):
			f.Type = record.Boolean
		case f.SQLType == "bit" && f.width == 64:
			f.Type = record.UnsignedBigInt
		case f.Type == record.Decimal:
			f.Precision = int(precision)
			f.Scale = int(scale)
		case f.Type.IsFloat() && scale < unfixedDecimals:
			f.decimals = int(scale)
		case f.Type == record.Time || f.Type == record.Timestamp:
			f.Scale = int(min(scale, 6))
			if f.SQLType == "timestamp" && c.zone != nil {
				f.Type = record.Instant
			}
		}
		fields[i] = f
	}
	return fields
}

// definition reads what the server sent and the driver keeps private. Without it, a query's BIT(1) and TINYINT(1)
// could not be told from wider ones. The conformance tests fail if an upgrade of the driver moves these fields.
func definition(rows driver.Rows, column int) (width int, flags uint64) {
	sent := reflect.ValueOf(rows).Elem().FieldByName("rs").FieldByName("columns").Index(column)
	return int(sent.FieldByName("length").Uint()), sent.FieldByName("flags").Uint()
}
