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
	// A sync marker, at which a reader can start, follows each blockSize bytes of records. It can't be larger,
	// since a block that has borrowed a value must end with that row.
	blockSize = codec.LargeValue
	// gregorianMark ends the sync marker of a file whose old days are Gregorian. The marker may be any bytes, so with
	// the label there the header keeps Sqoop's layout.
	gregorianMark = "Greg"
)

// Writer writes one file. With a codec it compresses blocks of records, as Sqoop does.
type Writer struct {
	out       io.Writer
	appenders []appender
	// hasBytes says of each field whether its bytes follow what its appender adds.
	hasBytes   []bool
	compressor codec.Compressor
	sync       [16]byte
	huge       rowsize.Counter
	// rows is the next key.
	rows, blockRows int64
	// size counts the bytes of the records that have been flushed, before compression.
	size int64
	// pending is a block's records or, with a codec, their values. The other three then hold the rest of the records.
	pending                        codec.Block
	keyLengths, keys, valueLengths []byte
	compressed                     []byte
}

// NewWriter writes the file's header.
func NewWriter(out io.Writer, s field.Schema, c codec.Codec, zone *time.Location, losses *record.LossCounter) (*Writer, error) {
	w := &Writer{
		out:        out,
		appenders:  newAppenders(s.Fields, zone, losses),
		compressor: codec.Compressor{Codec: c},
		huge:       s.HugeRows(losses),
	}
	for _, f := range s.Fields {
		w.hasBytes = append(w.hasBytes, f.Type == record.String || f.Type == record.Binary)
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
	pending := &w.pending
	start := pending.Len()
	if !isCompressed {
		pending.Own = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(pending.Own, keySize), uint64(w.rows))
	}
	for i, appendValue := range w.appenders {
		v := &row[i]
		if v.IsNull() {
			pending.Own = append(pending.Own, 1)
			continue
		}
		pending.Own, err = appendValue(append(pending.Own, 0), v)
		if err != nil {
			return err
		}
		if w.hasBytes[i] {
			pending.Add(v.Bytes)
		}
	}
	size := pending.Len() - start
	if isCompressed {
		w.keyLengths = append(w.keyLengths, keySize)
		w.keys = binary.BigEndian.AppendUint64(w.keys, uint64(w.rows))
		w.valueLengths = writable.AppendVarint(w.valueLengths, int64(size))
	} else {
		// In front of the key's length. No earlier row of the block has borrowed a value, so start is a place in Own.
		binary.BigEndian.PutUint32(pending.Own[start:], uint32(size-8))
	}
	w.rows++
	w.blockRows++
	if pending.Len() < blockSize {
		return nil
	}
	if size > rowsize.BlockLimit {
		w.huge.Count(row)
	}
	return w.flush()
}

// Size is the number of bytes of the records so far, before compression.
func (w *Writer) Size() int64 {
	return w.size + int64(w.pending.Len()+len(w.keyLengths)+len(w.keys)+len(w.valueLengths))
}

func (w *Writer) flush() error {
	if w.blockRows == 0 {
		return nil
	}
	write := w.writeCompressed
	if w.compressor.Codec == codec.None {
		write = w.writePlain
	}
	if err := write(append([]byte(syncEscape), w.sync[:]...)); err != nil {
		return err
	}
	w.size = w.Size()
	w.pending.Reset()
	w.keyLengths = w.keyLengths[:0]
	w.keys = w.keys[:0]
	w.valueLengths = w.valueLengths[:0]
	w.blockRows = 0
	return nil
}

func (w *Writer) writePlain(marker []byte) error {
	// The header's marker serves the first records.
	if w.rows > w.blockRows {
		if err := w.write(marker); err != nil {
			return err
		}
	}
	return w.write(w.pending.Pieces()...)
}

func (w *Writer) writeCompressed(marker []byte) (err error) {
	head := writable.AppendVarint(marker, w.blockRows)
	for _, part := range [][]byte{w.keyLengths, w.keys, w.valueLengths} {
		w.compressed, err = w.compressor.Append(w.compressed[:0], part)
		if err != nil {
			return err
		}
		head = writable.AppendText(head, w.compressed)
	}
	w.compressed, err = w.compressor.Append(w.compressed[:0], w.pending.Pieces()...)
	if err != nil {
		return err
	}
	return w.write(writable.AppendVarint(head, int64(len(w.compressed))), w.compressed)
}

func (w *Writer) write(pieces ...[]byte) error {
	for _, piece := range pieces {
		if _, err := w.out.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// Close writes the last records. It leaves the underlying writer open.
func (w *Writer) Close() error { return w.flush() }
