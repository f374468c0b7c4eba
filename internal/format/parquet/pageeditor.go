package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sqoop/internal/format/codec"
)

// rawPage is a page as a file holds it. head is the encoded header.
type rawPage struct {
	header     format.PageHeader
	head, body []byte
}

func (p *rawPage) size() int { return len(p.head) + len(p.body) }

func (p *rawPage) rows() int64 { return int64(p.header.DataPageHeader.V.NumValues) }

// hugePage is more than a page takes, unless one of its values fills a batch by itself.
const hugePage = 3 * batchBytes

func (p *rawPage) isHuge() bool { return p.header.UncompressedPageSize > hugePage }

// isIndexed reports whether the page holds indexes into the dictionary, and not values.
func (p *rawPage) isIndexed() bool { return p.header.DataPageHeader.V.Encoding == oldDictionary }

// isEditable reports whether it is a data page such as a Writer makes.
func (p *rawPage) isEditable() bool {
	header := &p.header.DataPageHeader
	if p.header.Type != format.DataPage || !header.Valid || header.V.DefinitionLevelEncoding != format.RLE {
		return false
	}
	return p.rows() > 0 && (p.isIndexed() || header.V.Encoding == format.Plain)
}

// pageEditor decodes one page of an optional column at a time, removes rows from it, and encodes it again.
type pageEditor struct {
	physical   format.Type
	width      int
	expander   codec.Expander
	compressor codec.Compressor

	// The decoded page has rows, of which values are not NULL. If those are fewer, levels has a 1 for each of them.
	rows, values int
	levels       []int32
	// The values are in indexes, or else in plain, where a boolean takes a byte.
	indexes []int32
	plain   []byte

	// sealed holds the bodies of the chunk's rewritten pages.
	sealed []byte
	// These are scratch memory.
	places        []int
	page, encoded []byte
}

// reset starts a chunk, and ends the life of the pages that were sealed before.
func (e *pageEditor) reset(physical format.Type, width int) {
	e.physical = physical
	e.width = width
	e.sealed = e.sealed[:0]
}

// decode reads a data page, whose chunk has a dictionary of so many entries.
func (e *pageEditor) decode(page *rawPage, entries int) error {
	content, err := expand(&e.expander, page.body, int(page.header.UncompressedPageSize))
	if err != nil {
		return err
	}
	levels, values := cutSized(content)
	e.rows = int(page.rows())
	if !e.decodeLevels(levels) {
		return errMalformed
	}
	switch {
	case page.isIndexed():
		return e.decodeIndexes(values, entries)
	case e.physical == format.Boolean:
		return e.decodeBooleans(values)
	}
	return e.decodePlain(values)
}

func (e *pageEditor) decodeLevels(encoded []byte) bool {
	e.values = e.rows
	first := runs{data: encoded, width: 1}
	if first.nextRun() && first.packed == nil && first.repeated == 1 && first.left >= uint64(e.rows) {
		return true
	}
	e.levels = slices.Grow(e.levels[:0], e.rows)[:e.rows]
	levels := runs{data: encoded, width: 1}
	if !levels.fill(e.levels) {
		return false
	}
	e.values = sum(e.levels)
	return slices.Max(e.levels) <= 1
}

func sum(levels []int32) (total int) {
	for _, level := range levels {
		total += int(level)
	}
	return total
}

func (e *pageEditor) decodeIndexes(encoded []byte, entries int) error {
	e.indexes = slices.Grow(e.indexes[:0], e.values)[:e.values]
	if e.values == 0 {
		return nil
	}
	if len(encoded) == 0 {
		return errMalformed
	}
	indexes := runs{data: encoded[1:], width: uint(encoded[0])}
	if !indexes.fill(e.indexes) {
		return errMalformed
	}
	for _, index := range e.indexes {
		if uint32(index) >= uint32(entries) {
			return errMalformed
		}
	}
	return nil
}

func (e *pageEditor) decodeBooleans(packed []byte) error {
	if e.values > 8*len(packed) {
		return errMalformed
	}
	e.plain = e.plain[:0]
	for i := range e.values {
		e.plain = append(e.plain, packed[i/8]>>(i%8)&1)
	}
	return nil
}

func (e *pageEditor) decodePlain(values []byte) error {
	if e.skipPlain(values, 0, e.values) != len(values) {
		return errMalformed
	}
	e.plain = append(e.plain[:0], values...)
	return nil
}

// skipPlain returns the offset that lies count values after the given one, or -1 if there are too few.
func (e *pageEditor) skipPlain(values []byte, offset, count int) int {
	if e.width > 0 {
		offset += count * e.width
		count = 0
	}
	for ; count > 0 && offset+4 <= len(values); count-- {
		offset += 4 + int(binary.LittleEndian.Uint32(values[offset:]))
	}
	if count != 0 || offset < 0 || offset > len(values) {
		return -1
	}
	return offset
}

func (e *pageEditor) decodeDictionary(page *rawPage) error {
	values, err := expand(&e.expander, page.body, int(page.header.UncompressedPageSize))
	if err != nil {
		return err
	}
	e.values = int(page.header.DictionaryPageHeader.V.NumValues)
	return e.decodePlain(values)
}

// checkDictionary verifies the header's count of entries. Only those of varying length must be read for that.
func (e *pageEditor) checkDictionary(page *rawPage) error {
	if e.width == 0 {
		return e.decodeDictionary(page)
	}
	size := int(page.header.UncompressedPageSize)
	if size < 0 || size != e.width*int(page.header.DictionaryPageHeader.V.NumValues) {
		return errMalformed
	}
	return nil
}

// decodeValues reads a dictionary or a plain page.
func (e *pageEditor) decodeValues(page *rawPage) error {
	if page.header.Type == format.DictionaryPage {
		return e.decodeDictionary(page)
	}
	return e.decode(page, 0)
}

// dropLevels removes rows, which are in ascending order. It returns the places of their values, for the caller to remove.
func (e *pageEditor) dropLevels(rows []int) []int {
	e.places = e.places[:0]
	if e.values == e.rows {
		e.places = append(e.places, rows...)
	} else {
		place := 0
		counted := 0
		for _, row := range rows {
			place += sum(e.levels[counted:row])
			counted = row
			if e.levels[row] == 1 {
				e.places = append(e.places, place)
			}
		}
		e.levels = deletePlaces(e.levels, rows)
	}
	e.rows -= len(rows)
	e.values -= len(e.places)
	return e.places
}

// dropIndexes removes the indexes at these ascending places, and adds them to removed.
func (e *pageEditor) dropIndexes(places []int, removed *entrySet) {
	for _, place := range places {
		removed.add(e.indexes[place])
	}
	e.indexes = deletePlaces(e.indexes, places)
}

func deletePlaces(numbers []int32, places []int) []int32 {
	kept := numbers[:0]
	next := 0
	for _, place := range places {
		kept = append(kept, numbers[next:place]...)
		next = place + 1
	}
	return append(kept, numbers[next:]...)
}

// dropPlain removes the plain values at these ascending places, and appends them to removed.
func (e *pageEditor) dropPlain(places []int, removed []byte) []byte {
	kept := e.plain[:0]
	next := 0
	offset := 0
	for _, place := range places {
		start := e.skipPlain(e.plain, offset, place-next)
		end := e.skipPlain(e.plain, start, 1)
		removed = append(removed, e.plain[start:end]...)
		kept = append(kept, e.plain[offset:start]...)
		next = place + 1
		offset = end
	}
	e.plain = append(kept, e.plain[offset:]...)
	return removed
}

// encode replaces the page with the decoded rows, in the same encoding. Its dictionary has so many entries.
func (e *pageEditor) encode(page *rawPage, entries int) (err error) {
	if e.values == e.rows {
		e.encoded = append(binary.AppendUvarint(e.encoded[:0], uint64(e.rows)<<1), 1) // one run
	} else if e.encoded, err = (&rle.Encoding{BitWidth: 1}).EncodeInt32(e.encoded[:0], e.levels); err != nil {
		return err
	}
	e.page = binary.LittleEndian.AppendUint32(e.page[:0], uint32(len(e.encoded)))
	e.page = append(e.page, e.encoded...)
	switch {
	case page.isIndexed():
		encoding := rle.Encoding{BitWidth: max(bits.Len(uint(max(entries, 1)-1)), 1)}
		if e.encoded, err = encoding.EncodeInt32(e.encoded[:0], e.indexes); err != nil {
			return err
		}
		e.page = append(e.page, byte(encoding.BitWidth))
		e.page = append(e.page, e.encoded...)
	case e.physical == format.Boolean:
		e.page = append(e.page, packBooleans(slices.Clone(e.plain))...)
	default:
		e.page = append(e.page, e.plain...)
	}
	header := page.header.DataPageHeader.V
	header.NumValues = int32(e.rows)
	header.Statistics = format.Statistics{NullCount: int64(e.rows - e.values)}
	return e.seal(page, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, e.page)
}

// compress adds a page's body to sealed. Nothing tells which of Snappy's windows the writer chose, so if the last page's
// does worse than the writer did, it tries the other.
func (e *pageEditor) compress(content []byte, sizeBefore int) (err error) {
	start := len(e.sealed)
	e.sealed, err = e.compressor.Append(e.sealed, content)
	if err != nil || len(e.sealed)-start <= sizeBefore+sizeBefore/32 || e.compressor.Codec != codec.BareSnappy {
		return err
	}
	e.compressor.FitWindow(content)
	e.sealed, err = e.compressor.Append(e.sealed[:start], content)
	return err
}

// seal replaces the page with one of that header and content.
func (e *pageEditor) seal(page *rawPage, header format.PageHeader, content []byte) (err error) {
	start := len(e.sealed)
	if err := e.compress(content, len(page.body)); err != nil {
		return err
	}
	page.body = e.sealed[start:]
	header.UncompressedPageSize = int32(len(content))
	header.CompressedPageSize = int32(len(page.body))
	header.CRC = int32(crc32.ChecksumIEEE(page.body))
	page.header = header
	page.head, err = thrift.Marshal(new(thrift.CompactProtocol), &header)
	return err
}
