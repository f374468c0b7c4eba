package text

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"sqoop/internal/record"
)

// Parser turns a record's fields into the values of the given columns.
type Parser struct {
	columns  []record.Column
	options  Options
	zone     *time.Location
	splitter *splitter
	row      []record.Value
	scratch  [][]byte
}

// NewParser reads an Instant that has no offset on zone's clock.
func NewParser(columns []record.Column, o Options, zone *time.Location) *Parser {
	return &Parser{
		columns:  columns,
		options:  o,
		zone:     zone,
		splitter: newSplitter(o),
		row:      make([]record.Value, len(columns)),
		scratch:  make([][]byte, len(columns)),
	}
}

// Parse reads one record that has no line's end. The row is valid until the next call.
func (p *Parser) Parse(line []byte) ([]record.Value, error) {
	if _, _, err := p.splitter.cut(line, oneRecord); err != nil {
		return nil, err
	}
	if err := CheckCount(len(p.splitter.fields), len(p.columns)); err != nil {
		return nil, err
	}
	return p.Values(p.splitter.fields)
}

// CheckCount refuses a record with another number of fields than the columns.
func CheckCount(fields, columns int) error {
	if fields == columns {
		return nil
	}
	return fmt.Errorf("it has %d fields, not %d; "+
		"check the delimiters, and whether a value holds one that is neither enclosed nor escaped", fields, columns)
}

// Values reads one field for each column. The row is valid until the next call.
func (p *Parser) Values(fields []Field) ([]record.Value, error) {
	for i := range fields {
		v := &p.row[i]
		v.SetBytes(fields[i].Text)
		if p.options.IsNull(&fields[i], p.columns[i].Type) {
			v.SetNull()
		} else if c := &p.columns[i]; c.Type != record.String && !p.convert(v, c.Type, &p.scratch[i]) {
			return nil, c.Errorf("%.60q is not a %s", fields[i].Text, c.Type)
		}
	}
	return p.row, nil
}

// Nulls are the fields that stand for NULL in one column.
type Nulls struct {
	marker       string
	includeEmpty bool
}

// NullsOf returns those of a column of that type.
func NullsOf(o *Options, t record.Type) Nulls {
	if t == record.String {
		return Nulls{marker: o.NullString}
	}
	return Nulls{marker: o.NullNonString, includeEmpty: t != record.Binary}
}

// Match takes a field that has no quote or escape.
func (n *Nulls) Match(field []byte) bool {
	return string(field) == n.marker || len(field) == 0 && n.includeEmpty
}

// IsNull reports whether a field of that type stands for NULL.
func (o *Options) IsNull(f *Field, t record.Type) bool {
	nulls := NullsOf(o, t)
	if string(f.written) == nulls.marker || len(f.Text) == 0 && nulls.includeEmpty {
		return true
	}
	// Sqoop protects the marker like any field. Hive and the dump tools write it as it is, and protect a string that looks like it.
	return string(f.Text) == nulls.marker && (o.Style == Sqoop || o.Style == Dump && !o.hasMySQLDelimiters())
}

var booleanWords = map[string]bool{
	"true": true, "t": true, "yes": true, "on": true, "1": true,
	"false": false, "f": false, "no": false, "off": false, "0": false,
}

// convert leaves numbers and times as text, which is one of their forms.
func (p *Parser) convert(v *record.Value, t record.Type, scratch *[]byte) bool {
	switch t {
	case record.Boolean:
		word := view(v.Bytes)
		value, known := booleanWords[strings.ToLower(word)]
		if isOwn := word == p.options.True || word == p.options.False; isOwn {
			value = word == p.options.True
			known = true
		}
		v.SetBool(value)
		return known
	case record.Binary:
		return p.convertBinary(v, scratch)
	case record.Instant:
		if dateTime, ok := record.ParseDateTime(v.Bytes); ok && !dateTime.Zoned {
			*scratch = record.DateTimeOf(dateTime.In(p.zone)).Append((*scratch)[:0], t)
			v.SetBytes(*scratch)
		}
	}
	return true
}

func (p *Parser) convertBinary(v *record.Value, scratch *[]byte) bool {
	if p.options.Style == Dump {
		return true
	}
	decoded := (*scratch)[:0]
	err := error(nil)
	if p.options.Style == Hive {
		encoding := base64.StdEncoding
		if len(v.Bytes)%4 != 0 {
			encoding = base64.RawStdEncoding // Hive 4 leaves out the padding
		}
		// Hive takes what is not base64 as it is.
		if decoded, err = encoding.AppendDecode(decoded, v.Bytes); err == nil {
			*scratch = decoded
			v.SetBytes(decoded)
		}
		return true
	}
	for digits := range bytes.SplitSeq(bytes.TrimPrefix(v.Bytes, []byte(`\x`)), []byte(" ")) {
		if decoded, err = hex.AppendDecode(decoded, digits); err != nil {
			return false
		}
	}
	*scratch = decoded
	v.SetBytes(decoded)
	return true
}

// Rows returns what reads each row, valid until the next, and then io.EOF.
func (s *Scanner) Rows(parser *Parser) func() ([]record.Value, error) {
	return func() ([]record.Value, error) {
		if err := s.ScanRow(len(parser.columns)); err != nil {
			return nil, err
		}
		row, err := parser.Values(s.Fields(len(parser.columns)))
		if err != nil {
			return nil, s.Errorf("%w", err)
		}
		return row, nil
	}
}

// ScanRow moves to the next record, which must have count fields. A blank line is skipped unless it can be a row.
func (s *Scanner) ScanRow(count int) error {
	err := s.Scan()
	for err == nil && count > 1 && s.IsBlank() {
		err = s.Scan()
	}
	if err != nil {
		return err
	}
	if err := CheckCount(s.Count(), count); err != nil {
		return s.Errorf("%w", err)
	}
	return nil
}
