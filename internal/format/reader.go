package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"sqoop/internal/format/avro"
	"sqoop/internal/format/codec"
	"sqoop/internal/format/parquet"
	"sqoop/internal/format/sequence"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
)

// Input is a file to be read.
type Input struct {
	// Name is how errors call the file, and ends in its extension.
	Name string
	Size int64
	File interface {
		io.Reader
		io.ReaderAt
	}
}

// headSize holds the start of any header, and of most Avro headers all.
const headSize = 64 << 10

// Reader reads one file, from one goroutine. Its errors name the file.
type Reader struct {
	// Spec describes the file, with fields that are their own sources.
	Spec
	name string
	next func() ([]record.Value, error)
	// Scanner is set for a text file, and serves in place of Next a caller that wants records as they are written.
	Scanner *text.Scanner
	// IsUnlabelled is set for a SequenceFile that does not tell its calendar, even if its columns are not known.
	IsUnlabelled bool
}

// ErrNeedsColumns is the error of reading rows from a format that has no schema, when the caller gave none.
var ErrNeedsColumns = errors.New("its columns are not known")

// Open finds a file's format from its structure. assumed supplies what text and SequenceFiles don't tell: the
// columns, the delimiters and the zone.
func Open(in Input, assumed Spec) (*Reader, error) {
	r := &Reader{Spec: assumed, name: in.Name, next: func() ([]record.Value, error) { return nil, ErrNeedsColumns }}
	head, err := codec.ReadBlock(nil, in.File, min(in.Size, headSize))
	if err == nil {
		r.Kind, err = detect(in, head)
	}
	if err == nil {
		err = r.open(in, head)
	}
	if err != nil {
		return nil, r.Explain(codec.Unexpected(err))
	}
	return r, nil
}

// NewReader reads what NewWriter wrote, as it arrives. Parquet, which ends in its schema, can't be read so.
func (s Spec) NewReader(name string, stream io.Reader) (*Reader, error) {
	r := &Reader{Spec: s, name: name}
	if err := r.openStream(stream); err != nil {
		return nil, r.Explain(codec.Unexpected(err))
	}
	return r, nil
}

// detect believes an extension only where nothing is left of the structure, since that file must not pass for text.
func detect(in Input, head []byte) (Kind, error) {
	switch extension := strings.ToLower(path.Ext(in.Name)); {
	case parquet.IsFile(head):
		return Parquet, nil
	case avro.IsFile(head):
		return Avro, nil
	case sequence.IsFile(head):
		return Sequence, nil
	case isORC(in, head):
		return "", errors.New("it is an ORC file, which is not supported")
	case extension == ".parquet":
		return Parquet, nil
	case extension == ".avro":
		return Avro, nil
	}
	return Text, nil
}

// isORC also looks for the magic at the end of the postscript, which the byte with its length follows.
func isORC(in Input, head []byte) bool {
	const postscriptMagic = "\x03ORC"
	var tail [len(postscriptMagic) + 1]byte
	if !bytes.HasPrefix(head, []byte("ORC")) || len(head) < 2*len(tail) {
		return false
	}
	n, _ := in.File.ReadAt(tail[:], in.Size-int64(len(tail)))
	return bytes.HasPrefix(tail[:n], []byte(postscriptMagic))
}

func (r *Reader) open(in Input, head []byte) error {
	if r.Kind != Parquet {
		r.Codec = codec.OfFile(in.Name, head)
		return r.openStream(io.MultiReader(bytes.NewReader(head), in.File))
	}
	file, err := parquet.NewReader(io.NewSectionReader(in.File, 0, in.Size))
	if err != nil {
		return err
	}
	r.Schema = file.Schema
	r.Codec = file.Codec
	r.next = file.Next
	avro.AddNotes(&r.Schema, file.AvroSchema)
	return r.settleCalendars()
}

func (r *Reader) openStream(stream io.Reader) error {
	switch columns := r.Columns(); r.Kind {
	case Avro:
		file, err := avro.NewReader(stream)
		if err != nil {
			return err
		}
		r.Schema = file.Schema
		r.Codec = file.Codec
		r.next = file.Next
		return r.settleCalendars()
	case Sequence:
		return r.openSequence(stream, columns)
	default:
		stream, err := r.Codec.NewReader(stream)
		if err != nil {
			return err
		}
		r.Scanner = text.NewScanner(stream, r.Text)
		if len(columns) > 0 {
			r.next = r.Scanner.Rows(text.NewParser(columns, r.Text, r.Zone))
		}
	}
	return nil
}

func (r *Reader) openSequence(stream io.Reader, columns []record.Column) error {
	file, err := sequence.NewReader(stream)
	if err != nil {
		return err
	}
	r.IsUnlabelled = file.Calendar.IsUnknown
	switch r.Class, r.Codec = file.Class, file.Codec; {
	case len(columns) == 0:
	case file.HoldsText():
		parser := text.NewParser(columns, r.Text, r.Zone)
		r.next = func() ([]record.Value, error) {
			line, err := file.NextText()
			if err != nil {
				return nil, err
			}
			return parser.Parse(line)
		}
	default:
		r.next = r.sequenceRecords(file)
	}
	return nil
}

// Next returns a row that is valid until the next call, or io.EOF after the last.
func (r *Reader) Next() ([]record.Value, error) {
	row, err := r.next()
	return row, r.Explain(err)
}

// Explain names the file in an error from reading it. It leaves nil and io.EOF as they are.
func (r *Reader) Explain(err error) error {
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // a wrapped one is no clean end
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("cannot read %s: it is cut short or corrupt", r.name)
	}
	return fmt.Errorf("cannot read %s: %w", r.name, err)
}
