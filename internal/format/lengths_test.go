package format_test

import (
	"bytes"
	"testing"
	"time"

	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
)

// Hive reads a CHAR or a VARCHAR by the file's schema, so a copy of the file must declare it too.
func TestAvroDeclaresHivesLengths(t *testing.T) {
	fields := field.AsTheyAre([]record.Column{
		{Name: "code", Type: record.String},
		{Name: "name", Type: record.String},
		{Name: "note", Type: record.String},
	})
	fields[0].Length, fields[0].IsPadded = 3, true
	fields[1].Length = 65535
	spec := format.Spec{Kind: format.Avro, Schema: field.Schema{Class: "t", Table: "t", Fields: fields}, Zone: time.UTC}
	for _, pass := range []string{"the file", "its copy"} {
		var file bytes.Buffer
		writer, err := spec.NewWriter(&file, nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := writer.Close(); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{`"logicalType":"char","maxLength":3}`, `"logicalType":"varchar","maxLength":65535}`, `["null","string"]`} {
			if !bytes.Contains(file.Bytes(), []byte(want)) {
				t.Errorf("%s lacks %s: %q", pass, want, file.Bytes())
			}
		}
		reader, err := spec.NewReader("t.avro", &file)
		if err != nil {
			t.Fatal(err)
		}
		spec = reader.Spec
	}
}
