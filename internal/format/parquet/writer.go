package parquet

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/rowsize"
	"sqoop/internal/record"
)

// Rows gather in a batch, which becomes one page of each column, and pages gather in a row group.
// These bounds are all the memory that a writer needs, however many columns it has.
const (
	batchRows, batchBytes = 8192, 2 << 20
	dictionariesBytes     = 8 << 20
	// A wide table gets larger row groups, since each has an entry in the footer for every column.
	leastGroupBytes, mostGroupBytes, groupBytesPerColumn = 12 << 20, 32 << 20, 64 << 10
	// Readers work through a row group on one core, so rows that compress to nothing must not all land in one.
	mostGroupRows = 16 << 20
)

// createdBy has a form that readers can parse. Otherwise they distrust the statistics.
const createdBy = "sqoop version 1.4.7 (build go)"

// Options are the choices that a file's schema leaves.
type Options struct {
	Codec codec.Codec
	// RowGroupBytes ends a row group once its compressed pages take that much. It has a default.
	RowGroupBytes int64
	// AvroSchema is for readers that go through parquet-avro.
	AvroSchema []byte
}

// Writer writes one file.
type Writer struct {
	out     *bufio.Writer
	options Options
	columns []column
	chunks  []chunk
	pages   pageEncoder
	footer  format.FileMetaData
	huge    rowsize.Counter

	batchRows, batchBytes int
	groupRows, offset     int64
	// pagedBytes is the sum of batchBytes over the earlier batches.
	pagedBytes int64
}

// NewWriter starts a file.
func NewWriter(out io.Writer, s field.Schema, o Options, zone *time.Location, losses *record.LossCounter) *Writer {
	usualGroupBytes := min(max(groupBytesPerColumn*int64(len(s.Fields)), leastGroupBytes), mostGroupBytes)
	o.RowGroupBytes = cmp.Or(o.RowGroupBytes, usualGroupBytes)
	w := &Writer{
		out:     bufio.NewWriterSize(out, 256<<10),
		options: o,
		columns: make([]column, len(s.Fields)),
		chunks:  make([]chunk, len(s.Fields)),
		huge:    s.HugeRows(losses),
	}
	w.pages.store.compressor.Codec = codecs[o.Codec].form
	w.pages.store.groupBytes = int(o.RowGroupBytes)
	_, name := s.SplitClass()
	w.footer = format.FileMetaData{
		Version:   1,
		CreatedBy: createdBy,
		Schema:    []format.SchemaElement{{Name: name, NumChildren: thrift.New(int32(len(s.Fields)))}},
	}
	if o.AvroSchema != nil {
		w.footer.KeyValueMetadata = []format.KeyValue{{Key: avroSchemaKey, Value: string(o.AvroSchema)}}
	}
	labels := s.Labels()
	for i, encode := range field.Encoders(s.Fields, zone, losses) {
		f := s.Fields[i]
		element := schemaElement(f.Column)
		if s.IsHiveTimestamp(f) {
			element = format.SchemaElement{Name: f.Name, Type: thrift.New(format.Int96), RepetitionType: element.RepetitionType}
		}
		switch {
		case f.InHiveForm && f.Type == record.Timestamp && s.HiveZone == "":
			// A copy of Impala's wall times, which Hive too leaves alone in a file that parquet-mr did not write.
			encode = field.NewClock(time.UTC).Int96(f.Source, false, losses)
		case s.IsHiveTimestamp(f):
			encode = field.NewClock(zone).Int96(f.Source, true, losses)
			labels.AddJulianInt96()
			// Hive heeds the zone only after this prefix, which Trino's files carry for the same reason.
			w.footer.CreatedBy = "parquet-mr-" + createdBy
		}
		w.columns[i] = newColumn(f, &element, encode)
		w.chunks[i] = newChunk(&w.columns[i], dictionariesBytes/len(s.Fields))
		w.footer.Schema = append(w.footer.Schema, element)
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, format.KeyValue{Key: key, Value: labels[key]})
	}
	w.write([]byte(magic))
	return w
}

// Write adds a row, whose values it changes. Text that is not UTF-8 may be refused only by a later call, or by Close.
func (w *Writer) Write(row []record.Value) error {
	stringBytes, err := gather(w.columns, row, w.batchRows)
	if err != nil {
		return err
	}
	size := 8*len(row) + stringBytes
	w.batchRows++
	w.batchBytes += size
	if w.batchRows == sampleRows && w.pagedBytes == 0 {
		w.reserveBatch()
	}
	if w.batchRows < batchRows && w.batchBytes < batchBytes {
		return nil
	}
	if size > rowsize.BlockLimit {
		w.huge.Count(row)
	}
	return w.flush(false)
}

// sampleRows is after how many rows a file is expected to fill its batches.
const sampleRows = 256

// reserveBatch gives each column its share of a whole batch. Growing by steps would leave four times as much garbage.
func (w *Writer) reserveBatch() {
	samples := min(batchRows/sampleRows, batchBytes/max(w.batchBytes, 1)+1)
	for i := range w.columns {
		c := &w.columns[i]
		c.plain = slices.Grow(c.plain, (len(c.plain)-levelsRoom)*samples)
	}
}

// Size estimates the bytes of the rows so far, before encoding and compression: eight for each value, and those of its string.
func (w *Writer) Size() int64 { return w.pagedBytes + int64(w.batchBytes) }

func (w *Writer) flush(isLast bool) error {
	var held int64
	for i := range w.chunks {
		if c := &w.chunks[i]; w.batchRows > 0 {
			if err := c.endPage(&w.pages, w.batchRows); err != nil {
				return err
			}
			held += c.meta.TotalCompressedSize + int64(len(c.dictionary.plain))
		}
	}
	w.groupRows += int64(w.batchRows)
	w.pagedBytes += int64(w.batchBytes)
	w.batchRows = 0
	w.batchBytes = 0
	if w.groupRows == 0 || !isLast && held < w.options.RowGroupBytes && w.groupRows < mostGroupRows {
		return nil
	}
	return w.writeRowGroup()
}

func (w *Writer) writeRowGroup() error {
	group := format.RowGroup{NumRows: w.groupRows, FileOffset: w.offset, Ordinal: int16(len(w.footer.RowGroups))}
	for i := range w.chunks {
		meta, pages, err := w.chunks[i].end(&w.pages, w.offset)
		if err != nil {
			return err
		}
		meta.PathInSchema = []string{w.footer.Schema[i+1].Name}
		meta.Codec = codecs[w.options.Codec].number
		meta.NumValues = w.groupRows
		group.Columns = append(group.Columns, format.ColumnChunk{FileOffset: w.offset, MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		for _, page := range pages {
			w.write(w.pages.store.pieces(page))
		}
	}
	w.pages.store.reset()
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += w.groupRows
	w.groupRows = 0
	return w.out.Flush()
}

// write leaves any error to the next Flush.
func (w *Writer) write(pieces ...[]byte) {
	for _, piece := range pieces {
		_, _ = w.out.Write(piece)
		w.offset += int64(len(piece))
	}
}

// Close writes the last rows and the footer. It leaves the underlying writer open.
func (w *Writer) Close() error {
	if err := w.flush(true); err != nil {
		return err
	}
	w.footer.KeyValueMetadata = append(w.footer.KeyValueMetadata, statisticsLabel(w.footer.RowGroups))
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return err
	}
	w.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic))
	return w.out.Flush()
}
