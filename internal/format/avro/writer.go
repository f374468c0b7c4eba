package avro

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/rowsize"
	"sqoop/internal/record"
)

// blockSize keeps a block in the processor's cache, and system calls rare.
const blockSize = 256 << 10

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
	container *ocf.Writer
	encoders  []record.Converter
	wires     []wire
	datum     []byte
	size      int64
	huge      rowsize.Counter
}

// NewWriter writes the file's header.
func NewWriter(out io.Writer, s field.Schema, c codec.Codec, zone *time.Location, losses *record.LossCounter) (*Writer, error) {
	// Like Java's Avro, Sqoop takes any alphabet's letters in a name.
	schema, err := avro.Parse(string(SchemaJSON(s)), avro.WithLaxNames(nil))
	if err != nil {
		return nil, fmt.Errorf("the columns make no Avro schema: %w", err)
	}
	options := []ocf.WriterOpt{ocf.WithBlockBytes(blockSize)}
	if c != codec.None {
		options = append(options, ocf.WithCodec(newBlockCodec(c)))
	}
	w := &Writer{encoders: field.Encoders(s.Fields, zone, losses), huge: s.HugeRows(losses)}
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
	w.container, err = ocf.NewWriter(out, schema, options...)
	return w, err
}

// Write adds a row, whose values it changes.
func (w *Writer) Write(row []record.Value) error {
	const nullBranch, valueBranch = 0, 2
	datum := w.datum[:0]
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
			datum = append(binary.AppendVarint(datum, int64(len(v.Bytes))), v.Bytes...)
		case wireBoolean:
			datum = append(datum, byte(v.Int))
		case wireFloat:
			datum = binary.LittleEndian.AppendUint32(datum, math.Float32bits(float32(v.Float)))
		default:
			datum = binary.LittleEndian.AppendUint64(datum, math.Float64bits(v.Float))
		}
	}
	w.datum = datum
	w.size += int64(len(datum))
	if len(datum) > rowsize.BlockLimit {
		w.huge.Count(row)
	}
	_, err := w.container.Write(datum)
	return err
}

// Size is the number of bytes of the rows so far, before compression.
func (w *Writer) Size() int64 { return w.size }

// Close writes the last block. It leaves the underlying writer open.
func (w *Writer) Close() error { return w.container.Close() }
