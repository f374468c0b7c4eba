package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
)

var (
	errNoFooter  = errors.New("it does not end in a Parquet footer")
	errMalformed = errors.New("a page does not fit its header")
)

// IsFile judges by a file's first bytes, where Thrift's mark for the first field of a header follows the magic.
// The last bytes would miss a file that was cut short.
func IsFile(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic+"\x15")) || bytes.HasPrefix(head, []byte("PARE\x15"))
}

// Reader reads one file, and holds one page of each column.
type Reader struct {
	Schema field.Schema
	Codec  codec.Codec
	// AvroSchema is the one in the footer, or nil.
	AvroSchema []byte

	file    *io.SectionReader
	groups  []format.RowGroup
	columns []columnReader
	row     []record.Value
	// remaining counts the rows of the current row group.
	remaining int64
}

// NewReader reads the file's footer.
func NewReader(file *io.SectionReader) (*Reader, error) {
	footer, err := readFooter(file)
	if err != nil {
		return nil, err
	}
	if len(footer.Schema) < 2 {
		return nil, errors.New("it has no columns")
	}
	elements := footer.Schema[1:]
	r := &Reader{
		file:    file,
		groups:  footer.RowGroups,
		columns: make([]columnReader, len(elements)),
		row:     make([]record.Value, len(elements)),
	}
	r.Schema = field.Schema{Class: footer.Schema[0].Name, Table: footer.Schema[0].Name}
	origin := originOf(&footer)
	for i := range elements {
		e := &elements[i]
		column, decode := interpret(e, origin.int96Type(i))
		if decode == nil {
			return nil, fmt.Errorf("its field %s is nested, or of a type that no column has; only flat records can be read", e.Name)
		}
		r.columns[i] = columnReader{
			Column:   column,
			physical: e.Type.V,
			width:    width(e),
			optional: e.RepetitionType.V == format.Optional,
			decode:   decode,
		}
		r.Schema.Fields = append(r.Schema.Fields, field.Field{Column: column, Source: column, InHiveForm: e.Type.V == format.Int96})
	}
	var rows int64
	for _, group := range r.groups {
		rows += group.NumRows
		if len(group.Columns) != len(elements) || group.NumRows < 0 {
			return nil, errors.New("a row group does not fit the schema")
		}
	}
	if rows != footer.NumRows {
		return nil, fmt.Errorf("its footer counts %d rows, and its row groups %d", footer.NumRows, rows)
	}
	r.AvroSchema = origin.avroSchema
	r.Schema.HiveZone = origin.hiveZone(r.Schema.Fields)
	origin.setCalendars(r.Schema.Fields)
	r.Codec = writtenCodec(r.groups)
	return r, nil
}

// writtenCodec is the file's codec if we can write it, and else the default.
func writtenCodec(groups []format.RowGroup) codec.Codec {
	for c, known := range codecs {
		if len(groups) > 0 && groups[0].Columns[0].MetaData.Codec == known.number {
			return c
		}
	}
	return codec.Snappy
}

func readFooter(file *io.SectionReader) (footer format.FileMetaData, err error) {
	var tail [8]byte
	end := file.Size() - int64(len(tail))
	if end < int64(len(magic)) {
		return footer, errNoFooter
	}
	if _, err := io.ReadFull(io.NewSectionReader(file, end, int64(len(tail))), tail[:]); err != nil {
		return footer, codec.Unexpected(err)
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return footer, errors.New("it is encrypted, which is not supported")
	}
	if string(tail[4:]) != magic || size > end {
		return footer, errNoFooter
	}
	text, err := codec.ReadBlock(nil, io.NewSectionReader(file, end-size, size), size)
	if err != nil {
		return footer, err
	}
	if _, err := decodeThrift(text, &footer); err != nil {
		return footer, fmt.Errorf("its footer is not valid: %w", err)
	}
	return footer, nil
}

// Next returns a row that is valid until the next call, or io.EOF.
func (r *Reader) Next() ([]record.Value, error) {
	for ; r.remaining == 0; r.groups = r.groups[1:] {
		for i := range r.columns {
			if c := &r.columns[i]; c.remaining > 0 {
				return nil, c.Errorf("it has more values than its row group has rows")
			}
		}
		if len(r.groups) == 0 {
			return nil, io.EOF
		}
		for i := range r.columns {
			if err := r.columns[i].start(r.file, &r.groups[0].Columns[i].MetaData); err != nil {
				return nil, r.columns[i].Errorf("%w", err)
			}
		}
		r.remaining = r.groups[0].NumRows
	}
	r.remaining--
	for i := range r.columns {
		if err := r.columns[i].next(&r.row[i]); err != nil {
			return nil, r.columns[i].Errorf("%w", err)
		}
	}
	return r.row, nil
}
