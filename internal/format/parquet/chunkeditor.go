package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sqoop/internal/format/codec"
)

var errMiscounted = errors.New("its pages are not those that the footer counts")

// rawChunk is one column of a row group, as its file has it.
type rawChunk struct {
	meta  format.ColumnMetaData
	bytes []byte
	width int
	// firstRow is the number of the file's rows before the chunk.
	firstRow, rows int64
}

// chunkEditor removes rows from a chunk, and leaves alone the pages that need no change. One goroutine uses it at a time.
type chunkEditor struct {
	pageEditor
	// stored is a buffer for a chunk's bytes.
	stored []byte

	// dictionary is nil if the chunk has none.
	dictionary *rawPage
	pages      []*rawPage
	dropped    []int
	// orphans are the dictionary's entries that a removed row had, and that no remaining row is yet known to have.
	orphans entrySet
	// removed bounds the removed values that no dictionary has, and removedNulls counts the removed rows without one.
	removed      bounds
	removedNulls int64
	// removedPlain is scratch memory for one page's removed values.
	removedPlain []byte
	// hugeTurn is shared by all editors, and held by one that has a huge page.
	hugeTurn *sync.Mutex
}

func newChunkEditor(form codec.Codec, hugeTurn *sync.Mutex) *chunkEditor {
	e := &chunkEditor{hugeTurn: hugeTurn}
	e.expander.Codec = form
	e.compressor.Codec = form
	return e
}

// edit returns the chunk with only the excerpt's rows. The pieces are valid until the next call.
func (e *chunkEditor) edit(chunk rawChunk, rows Excerpt) (meta format.ColumnMetaData, pieces [][]byte, err error) {
	e.reset(chunk.meta.Type, chunk.width)
	if err := e.split(chunk); err != nil {
		return meta, nil, err
	}
	// Editing takes several copies of a page, so only one huge page is edited at a time, and its memory is not kept.
	if slices.ContainsFunc(e.pages, (*rawPage).isHuge) {
		e.hugeTurn.Lock()
		defer e.hugeTurn.Unlock()
		defer e.freeScratch()
	}
	if err := e.dropRows(chunk.firstRow, rows); err != nil {
		return meta, nil, err
	}
	if err := e.dropOrphans(); err != nil {
		return meta, nil, err
	}
	statistics, err := e.updateBounds(chunk.meta.Statistics)
	if err != nil {
		return meta, nil, err
	}
	meta, pieces = e.join()
	meta.Codec = chunk.meta.Codec
	meta.Statistics = statistics
	meta.Statistics.NullCount = chunk.meta.Statistics.NullCount - e.removedNulls
	return meta, pieces, nil
}

func (e *chunkEditor) freeScratch() {
	e.expander = codec.Expander{Codec: e.expander.Codec}
	e.plain = nil
	e.page = nil
	e.sealed = nil
	e.removedPlain = nil
}

// split finds and verifies the pages. No checksum covers their headers, so those must add up to what the footer says.
func (e *chunkEditor) split(chunk rawChunk) error {
	e.dictionary = nil
	e.pages = e.pages[:0]
	for rest := chunk.bytes; len(rest) > 0; {
		page, err := cutPage(rest)
		if err != nil {
			return err
		}
		isFirst := len(rest) == len(chunk.bytes)
		rest = rest[page.size():]
		switch {
		case isFirst && page.header.Type == format.DictionaryPage && page.header.DictionaryPageHeader.Valid:
			e.dictionary = page
		case page.isEditable() && (e.dictionary != nil || !page.isIndexed()):
			e.pages = append(e.pages, page)
		default:
			return errMalformed
		}
	}
	found, _ := e.join()
	switch {
	case found.NumValues > chunk.rows:
		return errExtraValues
	case found.NumValues < chunk.rows,
		found.TotalUncompressedSize != chunk.meta.TotalUncompressedSize,
		dataPages(&found, oldDictionary) != dataPages(&chunk.meta, oldDictionary):
		return errMiscounted
	case e.dictionary != nil:
		return e.checkDictionary(e.dictionary)
	}
	return nil
}

func cutPage(data []byte) (*rawPage, error) {
	page := &rawPage{}
	size, err := decodeThrift(data, &page.header)
	if err != nil {
		return nil, fmt.Errorf("a page's header is not valid: %w", err)
	}
	end := size + int(page.header.CompressedPageSize)
	if end < size || end > len(data) {
		return nil, errMalformed
	}
	page.head = data[:size]
	page.body = data[size:end]
	return page, verifyChecksum(&page.header, page.body)
}

// dropRows rewrites the pages that lose a row, and notes what those rows held.
func (e *chunkEditor) dropRows(first int64, rows Excerpt) error {
	e.orphans.reset(e.dictionarySize())
	e.removed = bounds{physical: e.physical, width: e.width}
	e.removedNulls = 0
	for _, page := range e.pages {
		e.dropped = rows.appendDropped(e.dropped[:0], first, page.rows())
		first += page.rows()
		if len(e.dropped) == 0 {
			continue
		}
		if err := e.decode(page, e.dictionarySize()); err != nil {
			return err
		}
		places := e.dropLevels(e.dropped)
		e.removedNulls += int64(len(e.dropped) - len(places))
		if page.isIndexed() {
			e.dropIndexes(places, &e.orphans)
		} else {
			e.dropValues(places)
		}
		if err := e.encode(page, e.dictionarySize()); err != nil {
			return err
		}
	}
	e.pages = slices.DeleteFunc(e.pages, func(page *rawPage) bool { return page.rows() == 0 })
	return nil
}

// dropValues removes the decoded plain values at these places, and notes their bounds.
func (e *chunkEditor) dropValues(places []int) {
	e.removedPlain = e.dropPlain(places, e.removedPlain[:0])
	e.removed.observe(e.removedPlain)
}

func (e *chunkEditor) dictionarySize() int {
	if e.dictionary == nil {
		return 0
	}
	return int(e.dictionary.header.DictionaryPageHeader.V.NumValues)
}

// dropOrphans takes the entries that no row has any longer out of the dictionary. A replaced value must not linger in
// the file, since it may have been replaced in order to erase it.
func (e *chunkEditor) dropOrphans() error {
	for _, page := range e.pages {
		if e.orphans.count == 0 {
			break
		}
		if !page.isIndexed() {
			continue
		}
		if err := e.decode(page, e.dictionarySize()); err != nil {
			return err
		}
		e.orphans.remove(e.indexes)
	}
	if e.orphans.count == 0 {
		return nil
	}
	if err := e.renumber(); err != nil {
		return err
	}
	return e.shrinkDictionary()
}

// renumber closes the gaps that the orphans leave among the indexes.
func (e *chunkEditor) renumber() error {
	size := e.dictionarySize()
	numbers := make([]int32, size)
	var next int32
	for entry := range numbers {
		numbers[entry] = next
		if !e.orphans.has[entry] {
			next++
		}
	}
	for _, page := range e.pages {
		if !page.isIndexed() {
			continue
		}
		if err := e.decode(page, size); err != nil {
			return err
		}
		for i, entry := range e.indexes {
			e.indexes[i] = numbers[entry]
		}
		if err := e.encode(page, int(next)); err != nil {
			return err
		}
	}
	return nil
}

func (e *chunkEditor) shrinkDictionary() error {
	if err := e.decodeDictionary(e.dictionary); err != nil {
		return err
	}
	var places []int
	for entry, isOrphan := range e.orphans.has {
		if isOrphan {
			places = append(places, entry)
		}
	}
	e.dropValues(places)
	header := e.dictionary.header.DictionaryPageHeader.V
	header.NumValues -= int32(len(places))
	return e.seal(e.dictionary, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, e.plain)
}

// updateBounds returns the least and the greatest of the remaining values. Readers answer MIN and MAX from those, so a
// bound that went with a removed row can't stay. The search ends as soon as it finds that another row has that value.
func (e *chunkEditor) updateBounds(old format.Statistics) (format.Statistics, error) {
	if !e.removed.seen || old.MinValue == nil && old.MaxValue == nil {
		return old, nil
	}
	seen := bounds{physical: e.physical, width: e.width}
	var removed format.Statistics
	e.removed.moveTo(&removed)
	isUnknown := removed.MinValue == nil && removed.MaxValue == nil
	lacksMin := isUnknown || bytes.Equal(removed.MinValue, old.MinValue)
	lacksMax := isUnknown || bytes.Equal(removed.MaxValue, old.MaxValue)
	if !lacksMin && !lacksMax {
		return old, nil
	}

	var found format.Statistics
	for _, page := range e.pagesWithValues() {
		if err := e.decodeValues(page); err != nil {
			return old, err
		}
		seen.observe(e.plain)
		soFar := seen
		found = format.Statistics{}
		soFar.moveTo(&found)
		hasMin := !lacksMin || found.MinValue != nil && bytes.Equal(found.MinValue, old.MinValue)
		hasMax := !lacksMax || found.MaxValue != nil && bytes.Equal(found.MaxValue, old.MaxValue)
		if hasMin && hasMax {
			return old, nil
		}
	}
	return found, nil
}

// pagesWithValues lists the dictionary, which stands for the pages of its indexes, and the plain pages.
func (e *chunkEditor) pagesWithValues() []*rawPage {
	plain := slices.DeleteFunc(slices.Clone(e.pages), (*rawPage).isIndexed)
	if e.dictionary == nil {
		return plain
	}
	return append([]*rawPage{e.dictionary}, plain...)
}

// join lists the pages' bytes, and describes them with offsets that count from the chunk's start.
func (e *chunkEditor) join() (meta format.ColumnMetaData, pieces [][]byte) {
	meta.Type = e.physical
	meta.Encoding = []format.Encoding{format.RLE}
	add := func(page *rawPage) {
		pieces = append(pieces, page.head, page.body)
		meta.TotalCompressedSize += int64(page.size())
		meta.TotalUncompressedSize += int64(len(page.head)) + int64(page.header.UncompressedPageSize)
	}
	count := func(t format.PageType, encoding format.Encoding, pages int) {
		meta.EncodingStats = append(meta.EncodingStats, format.PageEncodingStats{PageType: t, Encoding: encoding, Count: int32(pages)})
	}
	indexed := 0
	for _, page := range e.pages {
		if page.isIndexed() {
			indexed++
		}
	}
	if indexed > 0 {
		add(e.dictionary)
		meta.DataPageOffset = meta.TotalCompressedSize
		meta.Encoding = append(meta.Encoding, oldDictionary)
		count(format.DictionaryPage, oldDictionary, 1)
		count(format.DataPage, oldDictionary, indexed)
	}
	if plain := len(e.pages) - indexed; plain > 0 {
		meta.Encoding = append(meta.Encoding, format.Plain)
		count(format.DataPage, format.Plain, plain)
	}
	for _, page := range e.pages {
		add(page)
		meta.NumValues += page.rows()
	}
	return meta, pieces
}

// entrySet is a set of a dictionary's entries.
type entrySet struct {
	has   []bool
	count int
}

func (s *entrySet) reset(entries int) {
	s.has = slices.Grow(s.has[:0], entries)[:entries]
	clear(s.has)
	s.count = 0
}

func (s *entrySet) add(entry int32) {
	if !s.has[entry] {
		s.has[entry] = true
		s.count++
	}
}

func (s *entrySet) remove(entries []int32) {
	for _, entry := range entries {
		if !s.has[entry] {
			continue
		}
		s.has[entry] = false
		s.count--
		if s.count == 0 {
			return
		}
	}
}
