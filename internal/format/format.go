// Package format is the interface to file formats. What differs between them stays in the packages below it.
package format

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"sqoop/internal/format/avro"
	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/parquet"
	"sqoop/internal/format/sequence"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
)

// Kind names a format.
type Kind string

const (
	Text     Kind = "text"
	Avro     Kind = "Avro"
	Parquet  Kind = "Parquet"
	Sequence Kind = "SequenceFile"
)

// Codec returns what the format uses for a codec that was asked for. Avro and Parquet each have only one of gzip and
// deflate, which are the same method.
func (k Kind) Codec(asked codec.Codec) (codec.Codec, error) {
	switch {
	case k == Avro && asked == codec.Gzip:
		return codec.Deflate, nil
	case k == Parquet && asked == codec.Deflate:
		return codec.Gzip, nil
	case k == Avro && !avro.Holds(asked):
		return asked, fmt.Errorf("an Avro file can't be compressed with %s; use deflate, snappy, zstd or bzip2", asked)
	case k == Parquet && !parquet.Holds(asked):
		return asked, fmt.Errorf("a Parquet file can't be compressed with %s; use snappy, gzip, zstd or lz4", asked)
	}
	return asked, nil
}

// Fields names and types the columns as the format stores them. rules gives those for each column.
func (k Kind) Fields(columns []record.Column, rules func(index int) field.Rules) ([]field.Field, error) {
	switch k {
	case Text:
		return field.AsTheyAre(columns), nil
	case Sequence:
		return field.Fields(columns, field.JavaName, func(i int) record.Column { return rules(i).Java(columns[i]) })
	default:
		return field.Fields(columns, field.PortableName, func(i int) record.Column { return rules(i).Portable(columns[i]) })
	}
}

// Spec is all that decides what a file holds.
type Spec struct {
	Kind  Kind
	Codec codec.Codec
	field.Schema
	// Zone is the local time zone, in which Sqoop's formats express times.
	Zone *time.Location
	Text text.Options
	// RowGroupBytes bounds a Parquet row group. It has a default.
	RowGroupBytes int64
	// Unlabelled, if set, is the calendar in which to read a file that does not tell its own.
	Unlabelled *field.Calendar
	// InHiveTable reads the dates and timestamps of such a file as Hive does, unless Unlabelled is set.
	InHiveTable bool
}

// Extension ends the file's name.
func (s Spec) Extension() string {
	return map[Kind]string{Text: s.Codec.Extension(), Avro: ".avro", Parquet: ".parquet"}[s.Kind]
}

// Writer writes one file, from one goroutine.
type Writer interface {
	// Write borrows the row, which holds values of the fields' sources, and may change it.
	Write(row []record.Value) error
	// Close completes the file, and leaves the underlying writer open.
	Close() error
}

// NewWriter starts a file. tally counts the values that the format can't keep.
func (s Spec) NewWriter(out io.Writer, losses *record.LossCounter) (Writer, error) {
	switch s.Kind {
	case Avro:
		return avro.NewWriter(out, s.Schema, s.Codec, s.Zone, losses)
	case Parquet:
		options := parquet.Options{Codec: s.Codec, RowGroupBytes: s.RowGroupBytes, AvroSchema: avro.SchemaJSON(s.Schema)}
		if s.HiveZone != "" || slices.ContainsFunc(s.Fields, s.IsHiveTimestamp) {
			options.AvroSchema = nil // it has no type for INT96
		}
		return parquet.NewWriter(out, s.Schema, options, s.Zone, losses), nil
	case Sequence:
		return sequence.NewWriter(out, s.Schema, s.Codec, s.Zone, losses)
	}
	stream, err := s.Codec.NewWriter(out)
	if err != nil {
		return nil, err
	}
	return &TextWriter{text.NewWriter(stream, s.Columns(), s.Text, s.Zone, losses), stream}, nil
}

// TextWriter is the Writer of text.
type TextWriter struct {
	*text.Writer
	stream io.Closer
}

// Close ends the codec's stream too.
func (w *TextWriter) Close() error {
	if err := w.Writer.Close(); err != nil {
		return err
	}
	return w.stream.Close()
}

// Companion returns the file that Sqoop leaves in --outdir for this format, by its relative path, or "".
func (s Spec) Companion() (name string, content []byte, err error) {
	switch s.Kind {
	case Avro:
		return avro.RecordName(s.Schema) + ".avsc", avro.SchemaJSON(s.Schema), nil
	case Sequence:
		content, err = sequence.ClassSource(s.Schema, s.Text)
		return strings.ReplaceAll(s.Class, ".", "/") + ".java", content, err
	}
	return "", nil, nil
}
