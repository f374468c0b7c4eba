package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sqoop/hive"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// javaTypes are those that --map-column-java takes, without their packages and in lower case.
var javaTypes = map[string]record.Type{
	"string": record.String, "boolean": record.Boolean, "integer": record.Int, "long": record.BigInt,
	"float": record.Float, "double": record.Double, "bigdecimal": record.Decimal, "byteswritable": record.Binary,
	"date": record.Date, "time": record.Time, "timestamp": record.Timestamp,
}

// output says what the columns become in the files.
type output struct {
	format format.Spec
	// asText marks the columns that the source delivers as the server's text. The others are converted here.
	asText []bool
	// mapped are the columns as --map-column-java leaves them.
	mapped []record.Column
	// layout, if set, makes a Hive table's rows of those. format is then the layout's.
	layout *hive.Layout
	// cells, if set, makes HBase's of them, and no file is written.
	cells *cellLayout
}

func (r *run) describeOutput(source []record.Column) (out output, err error) {
	out = output{format: r.format, asText: make([]bool, len(source))}
	columns := slices.Clone(source)
	rules := slices.Repeat([]field.Rules{r.rules}, len(source))
	for i, column := range source {
		out.asText[i] = r.direct != nil && column.Type != record.Boolean
	}
	for _, name := range slices.Sorted(maps.Keys(r.JavaTypes)) {
		i := record.Find(source, name)
		javaType := r.JavaTypes[name]
		if i < 0 {
			return out, errNoColumn("--map-column-java", name, source)
		}
		to, known := javaTypes[strings.ToLower(javaType[strings.LastIndexByte(javaType, '.')+1:])]
		switch from := source[i].Type; {
		case !known:
			return out, fmt.Errorf("--map-column-java gives %s the unknown type %s; use String, Integer, Long, Float, Double, Boolean, "+
				"java.math.BigDecimal, java.sql.Date, java.sql.Time or java.sql.Timestamp", name, javaType)
		case r.direct != nil:
			r.log.Warnf(warning.NoEffect, "With --direct, %s keeps the server's text, as it does in Sqoop. Drop --direct to have it written as %s.", name, javaType)
		case to == from, to == record.Timestamp && from == record.Instant:
		case to == record.BigInt && (from.IsDated() || from == record.Time) && (r.Format == FormatAvro || r.Format == FormatParquet):
			rules[i].Exact = false // which is Sqoop's long, of milliseconds
		case to != record.String && record.NewConverter(source[i], to, r.settings.zone, nil) == nil:
			return out, fmt.Errorf("--map-column-java can't make %s of the %s column %s; use String", javaType, from, name)
		default:
			columns[i].Type = to
			columns[i].Precision = 0
			columns[i].Scale = 0
			out.asText[i] = to == record.String
		}
	}
	out.mapped = columns
	out.format.Fields, err = out.format.Kind.Fields(columns, func(i int) field.Rules { return rules[i] })
	return out, err
}
