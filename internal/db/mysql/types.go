package mysql

import (
	"database/sql/driver"
	"strings"

	"sqoop/internal/record"
)

// field is a result column with what only MySQL has.
type field struct {
	record.Column
	sent definition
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
		f.sent = definitionOf(rows, i)
		f.width = f.sent.length
		f.zeroFill = f.sent.flags&zeroFillFlag != 0
		f.isKey = f.sent.flags&primaryKeyFlag != 0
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
