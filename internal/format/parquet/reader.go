package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
)

var (
	errNoFooter    = errors.New("it does not end in a Parquet footer")
	errMalformed   = errors.New("a page does not fit its header")
	errChecksum    = errors.New("a page's checksum is wrong")
	errExtraValues = errors.New("it has more values than its row group has rows")
)

// IsFile judges by a file's first bytes, where Thrift's mark for the first field of a header follows the magic.
// The last bytes would miss a file that was cut short.
func IsFile(head []byte) bool {
	return bytes.HasPrefix(head, []byte(magic+"\x15")) || bytes.HasPrefix(head, []byte("PARE\x15"))
}

// Reader reads one file, and holds one page of each column and what it has read ahead.
type Reader struct {
	Schema field.Schema
	Codec  codec.Codec
	// AvroSchema is the one in the footer, or nil.
	AvroSchema []byte

	file    *io.SectionReader
	footer  footer
	columns []columnReader
	// selected holds the places of the columns that are read.
	selected []int
	row      []record.Value
	// groups are the row groups that are still to come, and remaining counts the rows of the current one.
	groups    []format.RowGroup
	remaining int64
}

// footer is a file's metadata, and a checksum of its bytes.
type footer struct {
	format.FileMetaData
	checksum uint32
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
		footer:  footer,
		groups:  footer.RowGroups,
		columns: make([]columnReader, len(elements)),
		row:     make([]record.Value, len(elements)),
	}
	r.Schema = field.Schema{Class: footer.Schema[0].Name, Table: footer.Schema[0].Name}
	origin := originOf(&footer.FileMetaData)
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
		r.selected = append(r.selected, i)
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

func readFooter(file *io.SectionReader) (footer footer, err error) {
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
	if _, err := decodeThrift(text, &footer.FileMetaData); err != nil {
		return footer, fmt.Errorf("its footer is not valid: %w", err)
	}
	footer.checksum = crc32.ChecksumIEEE(text)
	return footer, nil
}

// Select reads only the columns at these places, and leaves the others NULL. It must come before the first row.
func (r *Reader) Select(places []int) {
	r.selected = slices.Compact(slices.Sorted(slices.Values(places)))
}

// SeekRow makes the row with that number, counted from 0, the next. It decodes the earlier rows of that row group only.
func (r *Reader) SeekRow(row int64) error {
	r.groups = r.footer.RowGroups
	r.remaining = 0
	for i := range r.columns {
		r.columns[i].remaining = 0
	}
	for len(r.groups) > 0 && row > 0 && row >= r.groups[0].NumRows {
		row -= r.groups[0].NumRows
		r.groups = r.groups[1:]
	}
	for range row {
		if _, err := r.Next(); err != nil {
			return err
		}
	}
	return nil
}

// Next returns a row that is valid until the next call, or io.EOF.
func (r *Reader) Next() ([]record.Value, error) {
	for r.remaining == 0 {
		if err := r.startGroup(); err != nil {
			return nil, err
		}
	}
	r.remaining--
	for _, i := range r.selected {
		c := &r.columns[i]
		if err := c.next(&r.row[i]); err != nil {
			return nil, c.Errorf("%w", err)
		}
		if r.remaining == 0 && c.remaining > 0 {
			return nil, c.Errorf("%w", errExtraValues)
		}
	}
	return r.row, nil
}

func (r *Reader) startGroup() error {
	if len(r.groups) == 0 {
		return io.EOF
	}
	for _, i := range r.selected {
		if err := r.columns[i].start(r.file, &r.groups[0].Columns[i].MetaData, readAheadBytes/len(r.selected)); err != nil {
			return r.columns[i].Errorf("%w", err)
		}
	}
	r.remaining = r.groups[0].NumRows
	r.groups = r.groups[1:]
	return nil
}
