package sequence

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/hadoop/writable"
	"sqoop/internal/record"
)

var (
	errOtherColumns = errors.New("a record does not fit the columns that were given for it")
	errMalformed    = errors.New("a block does not fit its header")
)

// headerStart is the magic, a version, and the length and start of a class's name.
var headerStart = regexp.MustCompile(`^SEQ[\x04-\x06][\x01-\x7f][A-Za-z_$][\w$.]*`)

// IsFile judges by a file's first bytes. The magic alone is also text whose first field is SEQ and whose delimiter is \001.
func IsFile(head []byte) bool {
	const nameAt = len(magic) + 2
	end := len(headerStart.Find(head))
	return end > 0 && (end >= nameAt+int(head[nameAt-1]) || end == len(head) && head[len(magic)] == version)
}

// Reader reads one file's values, and skips its keys.
type Reader struct {
	Class string
	Codec codec.Codec
	// Calendar is how the records count old times. A caller that knows may replace Unknown before it asks for Records.
	Calendar field.Calendar

	in     *bufio.Reader
	sync   [16]byte
	stored []byte
	// With block compression, remaining counts the block's records, whose lengths and values expand separately.
	inBlocks                       bool
	remaining                      int64
	lengths, values                cursor
	lengthsExpander, valueExpander codec.Expander
}

// NewReader reads the file's header.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, 64<<10)}
	err := r.readHeader()
	if !bytes.HasSuffix(r.sync[:], []byte(gregorianMark)) {
		r.Calendar = field.Unknown
	}
	r.lengthsExpander.Codec = r.Codec
	r.valueExpander.Codec = r.Codec
	return r, err
}

func (r *Reader) read(size int64) (err error) {
	r.stored, err = codec.ReadBlock(r.stored, r.in, size)
	return err
}

func (r *Reader) readText() error {
	size, err := writable.ReadVarint(r.in)
	if err != nil {
		return codec.Unexpected(err)
	}
	return r.read(size)
}

func (r *Reader) readHeader() error {
	if err := r.read(int64(len(magic) + 1)); err != nil {
		return err
	}
	if got := r.stored[len(magic)]; got != version {
		return fmt.Errorf("it has version %d, and only version %d is supported", got, version)
	}
	for range 2 { // the key's class, and the value's
		if err := r.readText(); err != nil {
			return err
		}
	}
	r.Class = string(r.stored)
	err := r.read(2)
	if err == nil && r.stored[0] != 0 {
		r.inBlocks = r.stored[1] != 0
		if err = r.readText(); err == nil {
			r.Codec, err = codec.Parse(fmt.Sprintf("%.100s", r.stored))
		}
	}
	if err == nil {
		err = r.read(4)
	}
	if err != nil {
		return err
	}
	for range 2 * int64(binary.BigEndian.Uint32(r.stored)) { // the metadata's keys and values
		if err := r.readText(); err != nil {
			return err
		}
	}
	_, err = io.ReadFull(r.in, r.sync[:])
	return codec.Unexpected(err)
}

// recordSize returns the next record's size, or -1 after a sync marker, or io.EOF.
func (r *Reader) recordSize() (int64, error) {
	if _, err := r.in.Peek(1); err != nil {
		return 0, err
	}
	if err := r.read(4); err != nil {
		return 0, err
	}
	if string(r.stored) != syncEscape {
		return int64(binary.BigEndian.Uint32(r.stored)), nil
	}
	err := r.read(int64(len(r.sync)))
	if err == nil && [16]byte(r.stored) != r.sync {
		err = errors.New("a sync marker is not the file's")
	}
	return -1, err
}

// next returns a value's bytes, or io.EOF.
func (r *Reader) next() ([]byte, error) {
	for r.remaining == 0 {
		if len(r.values.data) > 0 {
			return nil, errMalformed
		}
		size, err := r.recordSize()
		switch {
		case err != nil:
		case size >= 0 && r.inBlocks:
			err = errMalformed
		case size >= 0:
			return r.readRecord(size)
		case r.inBlocks:
			err = r.readBlock()
		}
		if err != nil {
			return nil, err
		}
	}
	r.remaining--
	value := r.values.take(r.lengths.size())
	if r.values.isShort || r.lengths.isShort {
		return nil, errMalformed
	}
	return value, nil
}

func (r *Reader) readRecord(size int64) ([]byte, error) {
	if err := r.read(4 + size); err != nil {
		return nil, err
	}
	in := cursor{data: r.stored}
	in.take(in.int32())
	if in.isShort {
		return nil, errMalformed
	}
	return r.valueExpander.Expand(in.data, codec.MaxBlock)
}

func (r *Reader) readBlock() (err error) {
	if r.remaining, err = writable.ReadVarint(r.in); err != nil {
		return codec.Unexpected(err)
	}
	for range 3 { // the keys' lengths, the keys, and the values' lengths
		if err := r.readText(); err != nil {
			return err
		}
	}
	if r.lengths.data, err = r.lengthsExpander.Expand(r.stored, codec.MaxBlock); err != nil {
		return err
	}
	if err := r.readText(); err != nil {
		return err
	}
	r.values.data, err = r.valueExpander.Expand(r.stored, codec.MaxBlock)
	return err
}

// TextClass is the class of values that are lines.
const TextClass = "org.apache.hadoop.io.Text"

// HoldsText reports whether each value is a line of delimited text, as in Hive's tables.
func (r *Reader) HoldsText() bool { return r.Class == TextClass }

// NextText returns such a line, or io.EOF.
func (r *Reader) NextText() ([]byte, error) {
	value, err := r.next()
	if err != nil {
		return nil, err
	}
	in := cursor{data: value}
	value = in.text()
	if in.isShort || len(in.data) > 0 {
		return nil, errMalformed
	}
	return value, nil
}

// Records returns what reads each row of a Sqoop class, and then io.EOF. The file does not tell the class's columns.
func (r *Reader) Records(columns []record.Column, zone *time.Location) func() ([]record.Value, error) {
	decoder := &recordDecoder{
		columns:  columns,
		zone:     zone,
		decoders: make([]field.Decoder, len(columns)),
		row:      make([]record.Value, len(columns)),
		calendar: r.Calendar,
		java:     field.JavaRebaser(cmp.Or(zone, time.UTC)),
	}
	return func() ([]record.Value, error) {
		value, err := r.next()
		if err != nil {
			return nil, err
		}
		return decoder.decode(value)
	}
}
