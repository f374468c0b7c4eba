package avro

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/rowsize"
	"sqoop/internal/record"
)

// blockSize keeps a block in the processor's cache, and system calls rare. It can't be larger, since a block that has
// borrowed a value must end with that row.
const blockSize = codec.LargeValue

// wire is how a value is encoded.
type wire uint8

const (
	wireLong wire = iota
	wireBytes
	wireBoolean
	wireFloat
	wireDouble
	wireFixed
	wireNull
)

var wires = map[record.Type]wire{
	record.String: wireBytes, record.Binary: wireBytes, record.Decimal: wireBytes,
	record.Boolean: wireBoolean, record.Float: wireFloat, record.Double: wireDouble,
}

// Writer writes one file.
type Writer struct {
	out      io.Writer
	encoders []record.Converter
	wires    []wire
	codec    *blockCodec
	sync     [16]byte
	huge     rowsize.Counter

	block     codec.Block
	blockRows int64
	// flushed counts the bytes of the earlier blocks, before compression.
	flushed int64
}

// NewWriter writes the file's header.
func NewWriter(out io.Writer, s field.Schema, c codec.Codec, zone *time.Location, losses *record.LossCounter) (*Writer, error) {
	// Like Java's Avro, Sqoop takes any alphabet's letters in a name.
	schema, err := avro.Parse(string(SchemaJSON(s)), avro.WithLaxNames(nil))
	if err != nil {
		return nil, fmt.Errorf("the columns make no Avro schema: %w", err)
	}
	w := &Writer{out: out, encoders: field.Encoders(s.Fields, zone, losses), codec: newBlockCodec(c), huge: s.HugeRows(losses)}
	rand.Read(w.sync[:])
	options := []ocf.WriterOpt{ocf.WithSyncMarker(w.sync)}
	if c != codec.None {
		options = append(options, ocf.WithCodec(w.codec))
	}
	for i, f := range s.Fields {
		w.wires = append(w.wires, wires[f.Type])
		if s.IsHiveTimestamp(f) {
			w.encoders[i] = field.NewClock(zone).HiveMillis(f.Source, losses)
		}
	}
	notes := map[string][]byte{}
	for key, value := range s.Labels() {
		notes[key] = []byte(value)
	}
	options = append(options, ocf.WithMetadata(notes))
	// The library writes only the header. It would copy each row into a block, and each block once more.
	_, err = ocf.NewWriter(out, schema, options...)
	return w, err
}

// Write adds a row, whose values it changes.
func (w *Writer) Write(row []record.Value) error {
	const nullBranch, valueBranch = 0, 2
	start := w.block.Len()
	datum := w.block.Own
	for i, wire := range w.wires {
		v := &row[i]
		if v.IsNull() {
			datum = append(datum, nullBranch)
			continue
		}
		if err := w.encoders[i](v); err != nil {
			return err
		}
		datum = append(datum, valueBranch)
		switch wire {
		case wireLong:
			datum = binary.AppendVarint(datum, v.Int)
		case wireBytes:
			w.block.Own = binary.AppendVarint(datum, int64(len(v.Bytes)))
			w.block.Add(v.Bytes)
			datum = w.block.Own
		case wireBoolean:
			datum = append(datum, byte(v.Int))
		case wireFloat:
			datum = binary.LittleEndian.AppendUint32(datum, math.Float32bits(float32(v.Float)))
		default:
			datum = binary.LittleEndian.AppendUint64(datum, math.Float64bits(v.Float))
		}
	}
	w.block.Own = datum
	w.blockRows++
	if w.block.Len() < blockSize {
		return nil
	}
	if w.block.Len()-start > rowsize.BlockLimit {
		w.huge.Count(row)
	}
	return w.flush()
}

// Size is the number of bytes of the rows so far, before compression.
func (w *Writer) Size() int64 { return w.flushed + int64(w.block.Len()) }

// flush writes a block: its count of rows, its size, its data and the marker.
func (w *Writer) flush() error {
	if w.blockRows == 0 {
		return nil
	}
	data := w.block.Pieces()
	if w.codec.codec != codec.None {
		compressed, err := w.codec.compress(data...)
		if err != nil {
			return err
		}
		data = [][]byte{compressed}
	}
	head := binary.AppendVarint(binary.AppendVarint(nil, w.blockRows), int64(codec.Len(data)))
	for _, piece := range slices.Concat([][]byte{head}, data, [][]byte{w.sync[:]}) {
		if _, err := w.out.Write(piece); err != nil {
			return err
		}
	}
	w.flushed = w.Size()
	w.block.Reset()
	w.blockRows = 0
	return nil
}

// Close writes the last block. It leaves the underlying writer open.
func (w *Writer) Close() error { return w.flush() }
