package postgres

import (
	"github.com/jackc/pgx/v5/pgconn"

	"sqoop/internal/record"
)

// otherType stands for enums, arrays, json, intervals and the rest, which are read as the server's text.
const otherType = "other"

// builtins maps type ids, which are the same in every PostgreSQL. A domain arrives as its base type.
var builtins = map[uint32]record.Column{
	16:   {Type: record.Boolean, SQLType: "boolean"},
	17:   {Type: record.Binary, SQLType: "bytea"},
	19:   {Type: record.String, SQLType: "name"},
	20:   {Type: record.BigInt, SQLType: "bigint"},
	21:   {Type: record.Int, SQLType: "smallint"},
	23:   {Type: record.Int, SQLType: "integer"},
	25:   {Type: record.String, SQLType: "text"},
	26:   {Type: record.BigInt, SQLType: "oid"},
	700:  {Type: record.Float, SQLType: "real"},
	701:  {Type: record.Double, SQLType: "double precision"},
	790:  {Type: record.Double, SQLType: "money"},
	1042: {Type: record.String, SQLType: "char"},
	1043: {Type: record.String, SQLType: "varchar"},
	1082: {Type: record.Date, SQLType: "date"},
	1083: {Type: record.Time, SQLType: "time"},
	1114: {Type: record.Timestamp, SQLType: "timestamp"},
	1184: {Type: record.Instant, SQLType: "timestamptz"},
	1700: {Type: record.Decimal, SQLType: "numeric"},
	2950: {Type: record.String, SQLType: "uuid"},
}

func describe(fields []pgconn.FieldDescription) []record.Column {
	const bitType, headerSize = 1560, 4
	columns := make([]record.Column, len(fields))
	for i, field := range fields {
		c, known := builtins[field.DataTypeOID]
		modifier := int(field.TypeModifier)
		switch {
		case field.DataTypeOID == bitType && modifier == 1:
			c = record.Column{Type: record.Boolean, SQLType: "bit"}
		case !known:
			c = record.Column{Type: record.String, SQLType: otherType}
		case c.Type == record.Decimal && modifier >= headerSize:
			// The scale is eleven signed bits. It may be negative, or larger than the precision.
			precision := (modifier - headerSize) >> 16
			scale := ((modifier-headerSize)&0x7ff ^ 1024) - 1024
			c.Precision = max(precision, scale, precision-scale)
			c.Scale = max(scale, 0)
		case c.Type == record.Time || c.Type == record.Timestamp || c.Type == record.Instant:
			c.Scale = modifier
			if modifier < 0 {
				c.Scale = 6
			}
		}
		c.Name = field.Name
		columns[i] = c
	}
	return columns
}
