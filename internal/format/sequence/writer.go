// Package sequence writes and reads Hadoop's SequenceFiles, in the layout of Sqoop's record classes.
package sequence

import (
	"crypto/rand"
	"encoding/binary"
	"io"
	"slices"
	"time"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/rowsize"
	"sqoop/internal/hadoop/writable"
	"sqoop/internal/record"
)

const (
	magic, version = "SEQ", 6
	keyClass       = "org.apache.hadoop.io.LongWritable"
	keySize        = 8
	// syncEscape stands where a record's length would, in front of the sync marker.
	syncEscape = "\xff\xff\xff\xff"
	// A sync marker, at which a reader can start, follows each blockSize bytes of records.
	blockSize = 256 << 10
	// gregorianMark ends the sync marker of a file whose old days are Gregorian. The marker may be any bytes, so with
	// the label there the header keeps Sqoop's layout.
	gregorianMark = "Greg"
)

// Writer writes one file. With a codec it compresses blocks of records, as Sqoop does.
type Writer struct {
	out        io.Writer
	appenders  []appender
	compressor codec.Compressor
	sync       [16]byte
	huge       rowsize.Counter
	// rows is the next key.
	rows, blockRows int64
	// size counts the bytes of the records that have been flushed, before compression.
	size int64
	// pending is a block's records or, with a codec, their values. The other three then hold the rest of the records.
	pending, keyLengths, keys, valueLengths []byte
	compressed, block                       []byte
}

// NewWriter writes the file's header.
func NewWriter(out io.Writer, s field.Schema, c codec.Codec, zone *time.Location, losses *record.LossCounter) (*Writer, error) {
	w := &Writer{
		out:        out,
		appenders:  newAppenders(s.Fields, zone, losses),
		compressor: codec.Compressor{Codec: c},
		huge:       s.HugeRows(losses),
	}
	rand.Read(w.sync[:])
	if !slices.ContainsFunc(s.Fields, func(f field.Field) bool { return f.Calendar != field.Gregorian }) {
		copy(w.sync[len(w.sync)-len(gregorianMark):], gregorianMark)
	}
	header := writable.AppendText(writable.AppendText(append([]byte(magic), version), []byte(keyClass)), []byte(s.Class))
	if c == codec.None {
		header = append(header, 0, 0)
	} else {
		header = writable.AppendText(append(header, 1, 1), []byte(c.Class()))
	}
	const noMetadata = 0
	_, err := out.Write(append(binary.BigEndian.AppendUint32(header, noMetadata), w.sync[:]...))
	return w, err
}

// Write adds a row, whose values it changes.
func (w *Writer) Write(row []record.Value) (err error) {
	isCompressed := w.compressor.Codec != codec.None
	start := len(w.pending)
	pending := w.pending
	if !isCompressed {
		pending = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(pending, keySize), uint64(w.rows))
	}
	for i, appendValue := range w.appenders {
		if v := &row[i]; v.IsNull() {
			pending = append(pending, 1)
		} else if pending, err = appendValue(append(pending, 0), v); err != nil {
			return err
		}
	}
	if isCompressed {
		w.keyLengths = append(w.keyLengths, keySize)
		w.keys = binary.BigEndian.AppendUint64(w.keys, uint64(w.rows))
		w.valueLengths = writable.AppendVarint(w.valueLengths, int64(len(pending)-start))
	} else {
		binary.BigEndian.PutUint32(pending[start:], uint32(len(pending)-start-8)) // in front of the key's length
	}
	w.pending = pending
	w.rows++
	w.blockRows++
	if len(pending) < blockSize {
		return nil
	}
	if len(pending)-start > rowsize.BlockLimit {
		w.huge.Count(row)
	}
	return w.flush()
}

// Size is the number of bytes of the records so far, before compression.
func (w *Writer) Size() int64 {
	return w.size + int64(len(w.pending)+len(w.keyLengths)+len(w.keys)+len(w.valueLengths))
}

func (w *Writer) flush() (err error) {
	if w.blockRows == 0 {
		return nil
	}
	w.block = append(append(w.block[:0], syncEscape...), w.sync[:]...)
	pieces := [][]byte{w.block, w.pending}
	if w.compressor.Codec != codec.None {
		w.block = writable.AppendVarint(w.block, w.blockRows)
		for _, part := range [][]byte{w.keyLengths, w.keys, w.valueLengths, w.pending} {
			if w.compressed, err = w.compressor.Append(w.compressed[:0], part); err != nil {
				return err
			}
			w.block = writable.AppendText(w.block, w.compressed)
		}
		pieces = [][]byte{w.block}
	} else if w.rows == w.blockRows {
		pieces = pieces[1:] // the header's marker serves the first records
	}
	for _, piece := range pieces {
		if _, err := w.out.Write(piece); err != nil {
			return err
		}
	}
	w.size = w.Size()
	w.pending = w.pending[:0]
	w.keyLengths = w.keyLengths[:0]
	w.keys = w.keys[:0]
	w.valueLengths = w.valueLengths[:0]
	w.blockRows = 0
	return nil
}

// Close writes the last records. It leaves the underlying writer open.
func (w *Writer) Close() error { return w.flush() }
