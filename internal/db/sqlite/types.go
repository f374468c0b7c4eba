package sqlite

import (
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// declarations extends SQLite's own rules, which look for these words in this order, with booleans, dates and decimals.
var declarations = []struct {
	word string
	t    record.Type
}{
	{"int", record.BigInt}, {"char", record.String}, {"clob", record.String}, {"text", record.String}, {"blob", record.Binary},
	{"real", record.Double}, {"floa", record.Double}, {"doub", record.Double}, {"bool", record.Boolean},
	{"datetime", record.Timestamp}, {"timestamp", record.Timestamp}, {"date", record.Date}, {"time", record.Time},
	{"decimal", record.Decimal}, {"numeric", record.Decimal},
}

func declared(name, declaration string) record.Column {
	column := record.Column{Name: name, Type: record.String, SQLType: strings.ToLower(declaration)}
	for _, rule := range declarations {
		if strings.Contains(column.SQLType, rule.word) {
			column.Type = rule.t
			break
		}
	}
	if _, size, ok := strings.Cut(strings.ReplaceAll(declaration, " ", ""), "("); ok && column.Type == record.Decimal {
		_, _ = fmt.Sscanf(size, "%d,%d", &column.Precision, &column.Scale) // the scale may be missing
	}
	return column
}

// storedType is the type of one value, for a column that declares none.
func storedType(value driver.Value, fallback record.Type) record.Type {
	switch value.(type) {
	case int64:
		return record.BigInt
	case float64:
		return record.Double
	case []byte:
		return record.Binary
	default:
		return fallback
	}
}

// cell fits a column's values to its declared type. SQLite itself lets any column hold anything.
type cell struct {
	column record.Column
	// asStored is set for our own queries, which take whatever is there.
	asStored     bool
	toDouble     record.Converter
	text, fitted []byte
}

func newCell(column record.Column, query db.Query, index int) cell {
	if query.WantsText(index) {
		column.Type = record.String
	}
	from := column
	from.Type = record.BigInt
	return cell{column: column, asStored: query.Columns == nil, toDouble: record.NewConverter(from, record.Double, time.UTC, query.LossCounter)}
}

func (c *cell) set(v *record.Value, stored driver.Value) error {
	switch stored := stored.(type) {
	case int64:
		v.SetInt(stored)
	case float64:
		v.SetFloat(stored)
	case string:
		c.text = append(c.text[:0], stored...)
		v.SetBytes(c.text)
	case []byte:
		v.SetBytes(stored)
	default:
		v.SetNull()
		return nil
	}
	if c.asStored || c.fit(v) {
		return nil
	}
	return c.column.Errorf("it is declared %s and holds %s; add --map-column-java %s=String", c.column.SQLType, v.Quoted(), c.column.Name)
}

func (c *cell) fit(v *record.Value) (ok bool) {
	isText := v.Form == record.FormBytes
	switch t := c.column.Type; t {
	case record.BigInt:
		return v.Form == record.FormInt
	case record.Boolean:
		if isText && (strings.EqualFold(v.String(), "true") || strings.EqualFold(v.String(), "false")) {
			v.SetBool(len(v.Bytes) == len("true"))
		}
		return v.Form == record.FormInt
	case record.Double:
		return v.Form == record.FormFloat || v.Form == record.FormInt && c.toDouble(v) == nil
	case record.Decimal:
		c.text = v.Append(c.text[:0], 64)
		digits, valid := record.ParseDigits(c.text)
		c.fitted = digits.Append(c.fitted[:0], c.column.Scale)
		ok = valid
	case record.Date, record.Timestamp:
		// By SQLite's convention a time with no offset is UTC, so one with an offset is brought to that.
		moment, valid := record.ParseDateTime(v.Bytes)
		moment.Wall -= int64(moment.Offset)
		c.fitted = moment.Append(c.fitted[:0], t)
		ok = isText && valid && (t != record.Date || moment.Clock() == 0)
	case record.Time:
		clock, valid := record.ParseTime(v.Bytes)
		c.fitted = record.AppendTime(c.fitted[:0], clock)
		ok = isText && valid
	default:
		if isText {
			return true
		}
		c.fitted = v.Append(c.fitted[:0], 64)
		ok = true
		if v.Form == record.FormFloat {
			c.fitted = record.AppendJavaFloat(c.fitted[:0], v.Float, 64)
		}
	}
	if ok {
		v.SetBytes(c.fitted)
	}
	return ok
}
