package parquet

import (
	"context"
	"io"
	"math/bits"
	"sync"

	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"sqoop/internal/format/codec"
)

// copyWorkers is how many chunks are held at a time. Some are edited while another is read or written.
const copyWorkers = 4

// Excerpt is the rows of a file from First up to but not including End, without the skipped ones.
type Excerpt struct {
	First, End int64
	// Skipped has a bit for each row of the file. The lowest bit of the first number is row 0.
	Skipped []uint64
}

// appendDropped lists those of count rows that the excerpt lacks. They start at first, and are numbered from there.
func (e Excerpt) appendDropped(dropped []int, first, count int64) []int {
	for row := first; row < first+count; row++ {
		if row < e.First || row >= e.End {
			dropped = append(dropped, int(row-first))
			continue
		}
		word := e.Skipped[row/64] >> (row % 64)
		if word&1 == 1 {
			dropped = append(dropped, int(row-first))
			continue
		}
		kept := min(int64(bits.TrailingZeros64(word)), 64-row%64, e.End-row)
		row += kept - 1
	}
	return dropped
}

// EndRowGroup writes the rows so far, so that the next ones start a row group.
func (w *Writer) EndRowGroup() error { return w.flush(true) }

// Copy adds a row group for each one of the file that the excerpt reaches into. It decodes the pages that lose a row,
// and as few others as the dictionaries and the statistics need. It verifies the checksums of all.
//
// EndRowGroup must come first, and SharesMeaning and CanCopy must hold. Any error is one of reading the file, since
// those of writing are left to Close.
func (w *Writer) Copy(ctx context.Context, from *Reader, rows Excerpt) error {
	c := newCopier(ctx, w, from, rows)
	err := c.startAll()
	if failure := c.workers.Wait(); failure != nil {
		return failure
	}
	return err
}

// copier reads one chunk after another, edits several at a time, and writes them in their order.
type copier struct {
	to   *Writer
	from *Reader
	rows Excerpt

	ctx     context.Context //nolint:containedctx // the workers', which ends with the one call of Copy
	workers *errgroup.Group
	idle    chan *chunkEditor
	// written is closed once the chunk that was started last is in the file.
	written chan struct{}
}

func newCopier(ctx context.Context, to *Writer, from *Reader, rows Excerpt) *copier {
	c := &copier{to: to, from: from, rows: rows, idle: make(chan *chunkEditor, copyWorkers), written: make(chan struct{})}
	c.workers, c.ctx = errgroup.WithContext(ctx)
	var hugeTurn sync.Mutex
	for range copyWorkers {
		c.idle <- newChunkEditor(codecs[to.options.Codec].form, &hugeTurn)
	}
	close(c.written)
	return c
}

func (c *copier) startAll() error {
	var first int64
	for _, group := range c.from.footer.RowGroups {
		if max(first, c.rows.First) < min(first+group.NumRows, c.rows.End) {
			for place := range group.Columns {
				if err := c.start(group, place, first); err != nil {
					return err
				}
			}
		}
		first += group.NumRows
	}
	return nil
}

// start reads a chunk itself, since not every file system lets goroutines share a file.
func (c *copier) start(group format.RowGroup, place int, firstRow int64) error {
	var editor *chunkEditor
	select {
	case editor = <-c.idle:
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
	column := &c.from.columns[place]
	source := rawChunk{
		meta:     group.Columns[place].MetaData,
		width:    column.width,
		firstRow: firstRow,
		rows:     group.NumRows,
	}
	var err error
	source.bytes, err = readChunk(editor.stored, c.from.file, &source.meta, column.physical)
	if err != nil {
		return column.Errorf("%w", err)
	}
	editor.stored = source.bytes

	turn := c.written
	written := make(chan struct{})
	c.written = written
	c.workers.Go(func() error {
		meta, pieces, err := editor.edit(source, c.rows)
		if err != nil {
			return column.Errorf("%w", err)
		}
		select {
		case <-turn:
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
		c.to.appendCopiedChunk(place, meta, pieces)
		close(written)
		c.idle <- editor
		return nil
	})
	return nil
}

// readChunk asks for all pages at once, which is one request to a remote file system.
func readChunk(buffer []byte, file *io.SectionReader, meta *format.ColumnMetaData, physical format.Type) ([]byte, error) {
	chunk, err := findChunk(file, meta, physical)
	if err != nil {
		return nil, err
	}
	size := int(chunk.Size())
	if size > cap(buffer) {
		buffer = make([]byte, size, size+size/8) // the column's next chunk is often a little larger
	}
	_, err = io.ReadFull(chunk, buffer[:size])
	return buffer[:size], codec.Unexpected(err)
}

// appendCopiedChunk takes a chunk whose offsets count from its own start. The first column's begins a row group.
func (w *Writer) appendCopiedChunk(place int, meta format.ColumnMetaData, pieces [][]byte) {
	if place == 0 {
		group := format.RowGroup{NumRows: meta.NumValues, FileOffset: w.offset, Ordinal: int16(len(w.footer.RowGroups))}
		w.footer.RowGroups = append(w.footer.RowGroups, group)
		w.footer.NumRows += group.NumRows
	}
	if meta.DataPageOffset > 0 {
		meta.DictionaryPageOffset = w.offset
	}
	meta.DataPageOffset += w.offset
	meta.PathInSchema = []string{w.footer.Schema[place+1].Name}
	group := &w.footer.RowGroups[len(w.footer.RowGroups)-1]
	group.Columns = append(group.Columns, format.ColumnChunk{FileOffset: w.offset, MetaData: meta})
	group.TotalByteSize += meta.TotalUncompressedSize
	group.TotalCompressedSize += meta.TotalCompressedSize
	w.write(pieces...)
}
