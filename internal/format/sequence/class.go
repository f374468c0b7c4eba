package sequence

import (
	_ "embed"
	"fmt"
	"strings"
	"text/template"
	"unicode/utf16"

	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
)

//go:embed Record.java.tmpl
var classText string

var classTemplate = template.Must(template.New("").Funcs(template.FuncMap{"quote": javaString, "java": javaTypeOf}).Parse(classText))

type javaType struct{ Class, Kind string }

func javaTypeOf(t record.Type) javaType {
	return map[record.Type]javaType{
		record.Boolean:   {Class: "java.lang.Boolean", Kind: "BOOLEAN"},
		record.Int:       {Class: "java.lang.Integer", Kind: "INT"},
		record.BigInt:    {Class: "java.lang.Long", Kind: "LONG"},
		record.Float:     {Class: "java.lang.Float", Kind: "FLOAT"},
		record.Double:    {Class: "java.lang.Double", Kind: "DOUBLE"},
		record.String:    {Class: "java.lang.String", Kind: "STRING"},
		record.Binary:    {Class: "org.apache.hadoop.io.BytesWritable", Kind: "BYTES"},
		record.Decimal:   {Class: "java.math.BigDecimal", Kind: "DECIMAL"},
		record.Date:      {Class: "java.sql.Date", Kind: "DATE"},
		record.Time:      {Class: "java.sql.Time", Kind: "TIME"},
		record.Timestamp: {Class: "java.sql.Timestamp", Kind: "TIMESTAMP"},
		record.Instant:   {Class: "java.sql.Timestamp", Kind: "TIMESTAMP"},
	}[t]
}

// ClassSource is the Java class that reads and writes the records. Its toString gives them as delimited text.
func ClassSource(s field.Schema, delimiters text.Options) ([]byte, error) {
	var source strings.Builder
	pkg, name := s.SplitClass()
	values := map[string]any{"Package": pkg, "Name": name, "Fields": s.Fields, "Text": delimiters}
	if err := classTemplate.Execute(&source, values); err != nil {
		return nil, err
	}
	// In ASCII it compiles alike under any locale.
	var ascii []byte
	for _, unit := range utf16.Encode([]rune(source.String())) {
		if unit < 0x80 {
			ascii = append(ascii, byte(unit))
		} else {
			ascii = fmt.Appendf(ascii, `\u%04x`, unit)
		}
	}
	return ascii, nil
}

// javaString uses octal escapes, which unlike \u are read only inside the quotes.
func javaString(text string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
