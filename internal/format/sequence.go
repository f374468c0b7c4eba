package format

import (
	"io"
	"strings"

	"sqoop/internal/format/field"
	"sqoop/internal/format/sequence"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
)

// javaFields gives the columns the names and types that they have in Sqoop's record class.
func javaFields(columns []record.Column, rules func(int) field.Rules) ([]field.Field, error) {
	return field.Fields(columns, field.JavaName, func(i int) record.Column { return rules(i).Java(columns[i]) })
}

func newSequenceWriter(s Spec, out io.Writer, losses *record.LossCounter) (Writer, error) {
	return sequence.NewWriter(out, s.Schema, s.Codec, s.Zone, losses)
}

func openSequence(r *Reader, stream io.Reader) error {
	file, err := sequence.NewReader(stream)
	if err != nil {
		return err
	}
	r.IsUnlabelled = file.Calendar.IsUnknown
	r.Class = file.Class
	r.Codec = file.Codec

	columns := r.Columns()
	if len(columns) == 0 {
		return nil
	}
	if !file.HoldsText() {
		r.next = r.sequenceRecords(file)
		return nil
	}
	parser := text.NewParser(columns, r.Text, r.Zone)
	r.next = func() ([]record.Value, error) {
		line, err := file.NextText()
		if err != nil {
			return nil, err
		}
		return parser.Parse(line)
	}
	return nil
}

func sequenceCompanion(s Spec) (name string, content []byte, err error) {
	content, err = sequence.ClassSource(s.Schema, s.Text)
	return strings.ReplaceAll(s.Class, ".", "/") + ".java", content, err
}
