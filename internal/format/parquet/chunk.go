package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// chunk turns one column's batches into the pages of the row group that is being written.
type chunk struct {
	*column
	dictionary dictionary
	bounds     bounds
	pages      []storedPage
	meta       format.ColumnMetaData
	// A chunk's pages use the dictionary until it is full, and are plain from then on.
	dictionaryPages, plainPages int32
	// plainGroups is the number of row groups, with this one, that are not worth a dictionary.
	plainGroups int
	// window is Snappy's for the plain pages. The first of them chooses it.
	window int
}

// groupsAfterWaste is for how many row groups a column goes without a dictionary that has filled up and saved nothing.
const groupsAfterWaste = 8

func newChunk(c *column, dictionaryBytes int) chunk {
	return chunk{
		column:     c,
		dictionary: newDictionary(c.width, dictionaryBytes),
		bounds:     bounds{physical: c.physical, width: c.width},
	}
}

// pageEncoder is the memory that all columns share.
type pageEncoder struct {
	store           pageStore
	indexes         []int32
	levels, encoded []byte
}

// endPage makes a page of the batch, and empties the batch.
func (c *chunk) endPage(p *pageEncoder, rows int) error {
	header := format.DataPageHeader{
		NumValues:               int32(rows),
		Encoding:                format.Plain,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
		Statistics:              format.Statistics{NullCount: int64(len(c.nullRows))},
	}
	var page []byte
	var err error
	window := 0
	if c.index(p) {
		header.Encoding = oldDictionary
		page, err = c.encodeIndexes(p)
	} else {
		page, err = c.encodePlain(p)
		window = c.window
	}
	if err != nil {
		return err
	}
	page, err = p.prependLevels(page, rows, c.nullRows)
	if err != nil {
		return err
	}
	pieces := [][]byte{page}
	if c.large != nil {
		pieces = append(pieces, binary.LittleEndian.AppendUint32(nil, uint32(len(c.large))), c.large)
	}
	stored, err := p.store.add(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, window, &c.meta, pieces...)
	c.pages = append(c.pages, stored)
	c.meta.Statistics.NullCount += int64(len(c.nullRows))
	c.reset()
	return err
}

// index reports whether the dictionary has taken the batch's values, whose numbers are then in p.
func (c *chunk) index(p *pageEncoder) (fits bool) {
	if c.plainPages > 0 || c.plainGroups > 0 || c.physical == format.Boolean || c.large != nil {
		return false
	}
	c.plain = slices.Grow(c.plain, keySlack)
	p.indexes, fits = c.dictionary.index(p.indexes, c.plain[levelsRoom:])
	if !fits && c.dictionary.isWasted() {
		c.plainGroups = 1 + groupsAfterWaste
	}
	return fits
}

// encodeIndexes returns a page that has room for its levels, as encodePlain does.
func (c *chunk) encodeIndexes(p *pageEncoder) (_ []byte, err error) {
	c.dictionaryPages++
	encoding := rle.Encoding{BitWidth: max(bits.Len(uint(len(c.dictionary.keys))), 1)}
	p.encoded, err = encoding.EncodeInt32(p.encoded[:0], p.indexes)
	return append(append(c.plain[:levelsRoom], byte(encoding.BitWidth)), p.encoded...), err
}

func (c *chunk) encodePlain(p *pageEncoder) ([]byte, error) {
	values := c.plain[levelsRoom:]
	if err := c.checkText(values); err != nil {
		return nil, err
	}
	c.bounds.observe(values)
	if c.large != nil {
		if err := c.checkValue(c.large); err != nil {
			return nil, err
		}
		c.bounds.observeLarge(c.large)
	}
	if c.physical == format.Boolean {
		values = packBooleans(values)
	}
	if c.plainPages == 0 {
		p.store.compressor.FitWindow(values)
		c.window = p.store.compressor.Window
	}
	c.plainPages++
	return c.plain[:levelsRoom+len(values)], nil
}

// packBooleans turns bytes into bits, in place.
func packBooleans(values []byte) []byte {
	for i, value := range values {
		values[i] = 0
		values[i/8] |= value << (i % 8)
	}
	return values[:(len(values)+7)/8]
}

func (p *pageEncoder) prependLevels(page []byte, rows int, nullRows []uint16) (_ []byte, err error) {
	if len(nullRows) == 0 {
		p.encoded = append(binary.AppendUvarint(p.encoded[:0], uint64(rows)<<1), 1) // one run
	} else {
		p.levels = slices.Grow(p.levels[:0], rows)[:rows]
		for i := range p.levels {
			p.levels[i] = 1
		}
		for _, row := range nullRows {
			p.levels[row] = 0
		}
		if p.encoded, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(p.encoded[:0], p.levels); err != nil {
			return nil, err
		}
	}
	page = page[levelsRoom-4-len(p.encoded):]
	binary.LittleEndian.PutUint32(page, uint32(len(p.encoded)))
	copy(page[4:], p.encoded)
	return page, nil
}

// end returns the chunk as it is to be written at offset, and starts the next. The pages are valid until its first page.
func (c *chunk) end(p *pageEncoder, offset int64) (format.ColumnMetaData, []storedPage, error) {
	m := &c.meta
	m.Type = c.physical
	m.DataPageOffset = offset
	m.Encoding = []format.Encoding{format.RLE}
	count := func(t format.PageType, e format.Encoding, pages int32) {
		m.EncodingStats = append(m.EncodingStats, format.PageEncodingStats{PageType: t, Encoding: e, Count: pages})
	}
	if c.dictionaryPages > 0 {
		page, err := c.storeDictionary(p)
		if err != nil {
			return *m, nil, err
		}
		c.pages = slices.Insert(c.pages, 0, page)
		m.Encoding = append(m.Encoding, oldDictionary)
		m.DictionaryPageOffset = offset
		m.DataPageOffset = offset + int64(page.end-page.body)
		count(format.DictionaryPage, oldDictionary, 1)
		count(format.DataPage, oldDictionary, c.dictionaryPages)
	}
	if c.plainPages > 0 {
		m.Encoding = append(m.Encoding, format.Plain)
		count(format.DataPage, format.Plain, c.plainPages)
	}
	c.bounds.moveTo(&m.Statistics)
	meta := c.meta
	pages := c.pages
	c.meta = format.ColumnMetaData{}
	c.pages = c.pages[:0]
	c.dictionaryPages = 0
	c.plainPages = 0
	c.plainGroups = max(c.plainGroups-1, 0)
	c.dictionary.reset()
	return meta, pages, nil
}

func (c *chunk) storeDictionary(p *pageEncoder) (storedPage, error) {
	values := c.dictionary.plain
	if err := c.checkText(values); err != nil {
		return storedPage{}, err
	}
	c.bounds.observe(values)
	header := format.DictionaryPageHeader{NumValues: int32(len(c.dictionary.keys)), Encoding: oldDictionary}
	pageHeader := format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}
	return p.store.add(pageHeader, c.window, &c.meta, values)
}
