package avro

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"sqoop/internal/format/field"
	"sqoop/internal/record"
)

// declaration is any type in a schema that is being read: a name, a union or an object.
type declaration struct {
	Type, Name, Namespace  string
	LogicalType, TableName string
	Precision, Scale, Size int
	MaxLength              any // Hive takes a number, or its digits in a string
	Symbols                []string
	Fields                 []struct {
		Name, ColumnName string
		Type             declaration
		SQLType          any
	}
	branches []declaration
}

func (d *declaration) UnmarshalJSON(text []byte) error {
	type object declaration
	switch text[0] {
	case '"':
		return json.Unmarshal(text, &d.Type)
	case '[':
		return json.Unmarshal(text, &d.branches)
	default:
		return json.Unmarshal(text, (*object)(d))
	}
}

// column is how one field is read.
type column struct {
	field.Field
	wire wire
	size int
	// A union has branches, one of which may be nullBranch.
	branches, nullBranch int64
	// finish, if set, gives the decoded number or bytes their meaning.
	finish record.Converter
}

var primitives = map[string]column{
	"boolean": primitive(record.Boolean, wireBoolean),
	"int":     primitive(record.Int, wireLong),
	"long":    primitive(record.BigInt, wireLong),
	"float":   primitive(record.Float, wireFloat),
	"double":  primitive(record.Double, wireDouble),
	"string":  primitive(record.String, wireBytes),
	"bytes":   primitive(record.Binary, wireBytes),
	"fixed":   primitive(record.Binary, wireFixed),
	"enum":    primitive(record.String, wireLong),
	"null":    primitive(record.String, wireNull),
}

func primitive(t record.Type, w wire) (c column) {
	c.Type = t
	c.wire = w
	return c
}

// AddNotes gives a Parquet file's fields the names and notes of the Avro schema in its footer, if that matches them.
func AddNotes(to *field.Schema, schemaJSON []byte) {
	noted, _, err := parseSchema(schemaJSON)
	if err != nil || !slices.EqualFunc(noted.Fields, to.Fields, func(a, b field.Field) bool { return a.Name == b.Name }) {
		return
	}
	to.Class = noted.Class
	to.Table = noted.Table
	for i, f := range noted.Fields {
		to.Fields[i].Source.Name = f.Source.Name
		to.Fields[i].JDBCType = f.JDBCType
	}
}

func parseSchema(text []byte) (field.Schema, []column, error) {
	if isTooDeep(text) {
		return field.Schema{}, nil, errors.New("its schema is nested; only flat records can be read")
	}
	var root declaration
	if err := json.Unmarshal(text, &root); err != nil {
		return field.Schema{}, nil, fmt.Errorf("its schema is not valid: %w", err)
	}
	if root.Type != "record" || len(root.Fields) == 0 {
		return field.Schema{}, nil, errors.New("its schema is not a record with fields")
	}
	schema := field.Schema{Class: strings.TrimPrefix(root.Namespace+"."+root.Name, "."), Table: cmp.Or(root.TableName, root.Name)}
	if schema.Table == field.QueryName {
		schema.Table = ""
	}
	columns := make([]column, len(root.Fields))
	named := map[string]declaration{}
	for i, f := range root.Fields {
		c, ok := newColumn(f.Type, named)
		if !ok {
			return schema, nil, fmt.Errorf("its field %s is nested, or of a type that no column has; only flat records can be read", f.Name)
		}
		c.Name = f.Name
		c.Source = c.Column
		c.Source.Name = cmp.Or(f.ColumnName, f.Name)
		c.JDBCType, _ = f.SQLType.(string)
		columns[i] = c
		schema.Fields = append(schema.Fields, c.Field)
	}
	return schema, columns, nil
}

// isTooDeep guards the parser of declarations, which reads the text again at each level.
func isTooDeep(text []byte) bool {
	const deepest = 64
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	for depth := 0; depth <= deepest; {
		token, err := tokens.Token()
		if err != nil {
			return false
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
	return true
}

func newColumn(d declaration, named map[string]declaration) (column, bool) {
	branches := d.branches
	nullBranch := slices.IndexFunc(branches, func(b declaration) bool { return b.Type == "null" })
	switch {
	case len(branches) == 1, len(branches) == 2 && nullBranch == 1:
		d = branches[0]
	case len(branches) == 2 && nullBranch == 0:
		d = branches[1]
	}
	shortName := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	if _, isPrimitive := primitives[d.Type]; !isPrimitive {
		d = named[shortName(d.Type)]
	} else if d.Name != "" {
		named[shortName(d.Name)] = d
	}
	c, ok := primitives[d.Type]
	c.branches = int64(len(branches))
	c.nullBranch = int64(nullBranch)
	c.size = d.Size
	c.interpret(d)
	return c, ok && d.Size >= 0
}

var units = map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}

// interpret applies a logical type. As the specification asks, one that is unknown or invalid is ignored.
func (c *column) interpret(d declaration) {
	decoder := new(field.Decoder)
	dash := strings.LastIndexByte(d.LogicalType, '-')
	kind := d.LogicalType[:max(dash, 0)]
	unit := units[d.LogicalType[dash+1:]]
	isCount := (d.Type == "int" || d.Type == "long") && unit != 0
	switch {
	case d.Type == "enum":
		var symbol []byte
		c.finish = func(v *record.Value) error {
			if uint64(v.Int) >= uint64(len(d.Symbols)) {
				return errMalformed
			}
			symbol = append(symbol[:0], d.Symbols[v.Int]...)
			v.SetBytes(symbol)
			return nil
		}
	case d.LogicalType == "decimal" && c.Type == record.Binary &&
		d.Precision >= max(d.Scale, 1) && d.Scale >= 0 && d.Scale <= field.MaxScale:
		c.Type = record.Decimal
		c.Precision = d.Precision
		c.Scale = d.Scale
		c.finish = func(v *record.Value) error { return decoder.Decimal(v, v.Bytes, d.Scale) }
	case d.Type == "string" && (d.LogicalType == "char" || d.LogicalType == "varchar"):
		if length, err := strconv.Atoi(fmt.Sprint(d.MaxLength)); err == nil && length > 0 {
			c.Length = length
			c.IsPadded = d.LogicalType == "char"
		}
	case d.Type == "int" && !isCount:
		if d.LogicalType == "date" {
			c.Type = record.Date
		}
		c.finish = func(v *record.Value) error {
			if int64(int32(v.Int)) != v.Int {
				return errMalformed
			}
			return nil
		}
	case isCount && kind == "time":
		c.Type = record.Time
		c.finish = func(v *record.Value) error { return decoder.Time(v, v.Int, unit) }
	case isCount && (kind == "timestamp" || kind == "local-timestamp"):
		t := map[string]record.Type{"timestamp": record.Instant, "local-timestamp": record.Timestamp}[kind]
		c.InHiveForm = d.LogicalType == "timestamp-millis"
		c.Type = t
		c.finish = func(v *record.Value) error { return decoder.Timestamp(v, t, v.Int, unit) }
	}
}
