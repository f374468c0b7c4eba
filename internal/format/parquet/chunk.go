package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sqoop/internal/format/codec"
	"sqoop/internal/record"
)

// levelsRoom is kept free in front of a page's values, so that its levels can go there and no value has to move.
// Levels take the most space, three bytes for two groups of eight, where runs and mixed groups alternate.
const levelsRoom = 16 + batchRows/2

// chunk is one column of the row group that is being written.
type chunk struct {
	physical format.Type
	width    int
	encode   record.Converter
	// plain holds the batch's values after levelsRoom, and nullRows its rows that have none.
	plain    []byte
	nullRows []uint16

	dictionary dictionary
	bounds     bounds
	pages      [][]byte
	meta       format.ColumnMetaData
	// A chunk's pages use the dictionary until it is full, and are plain from then on.
	dictionaryPages, plainPages int32
}

func newChunk(e *format.SchemaElement, encode record.Converter, dictionaryBytes int) chunk {
	return chunk{
		physical:   e.Type.V,
		width:      width(e),
		encode:     encode,
		plain:      make([]byte, levelsRoom),
		dictionary: newDictionary(width(e), dictionaryBytes),
		bounds:     bounds{physical: e.Type.V, width: width(e)},
	}
}

// pageEncoder is the scratch memory that all columns share.
type pageEncoder struct {
	compressor                  codec.Compressor
	indexes                     []int32
	levels, encoded, compressed []byte
}

func (c *chunk) endPage(p *pageEncoder, rows int) (err error) {
	header := format.DataPageHeader{
		NumValues:               int32(rows),
		Encoding:                format.Plain,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
		Statistics:              format.Statistics{NullCount: int64(len(c.nullRows))},
	}
	page := c.plain
	values := c.plain[levelsRoom:]
	fits := false
	if c.plainPages == 0 && c.physical != format.Boolean {
		p.indexes, fits = c.dictionary.index(p.indexes[:0], values)
	}
	if fits {
		c.dictionaryPages++
		encoding := rle.Encoding{BitWidth: max(bits.Len(uint(len(c.dictionary.keys))), 1)}
		if p.encoded, err = encoding.EncodeInt32(p.encoded[:0], p.indexes); err != nil {
			return err
		}
		page = append(append(page[:levelsRoom], byte(encoding.BitWidth)), p.encoded...)
		header.Encoding = oldDictionary
	} else {
		c.plainPages++
		c.bounds.observe(values)
		if c.physical == format.Boolean {
			page = page[:levelsRoom+len(packBooleans(values))]
		}
	}
	if page, err = p.prependLevels(page, rows, c.nullRows); err != nil {
		return err
	}
	c.meta.Statistics.NullCount += int64(len(c.nullRows))
	c.plain = c.plain[:levelsRoom]
	c.nullRows = c.nullRows[:0]
	pieces, err := c.seal(p, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, page)
	c.pages = append(c.pages, pieces...)
	return err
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

// seal returns a page's header and its compressed body.
func (c *chunk) seal(p *pageEncoder, header format.PageHeader, page []byte) (_ [][]byte, err error) {
	if p.compressed, err = p.compressor.Append(p.compressed[:0], page); err != nil {
		return nil, err
	}
	body := p.compressed
	if len(body) > batchBytes { // a large value is worth neither a copy nor a buffer that stays
		p.compressed = nil
	} else {
		body = bytes.Clone(body)
	}
	header.UncompressedPageSize = int32(len(page))
	header.CompressedPageSize = int32(len(body))
	header.CRC = int32(crc32.ChecksumIEEE(body))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	c.meta.TotalUncompressedSize += int64(len(head) + len(page))
	c.meta.TotalCompressedSize += int64(len(head) + len(body))
	return [][]byte{head, body}, err
}

// end returns the chunk as it is to be written at offset, and starts the next.
func (c *chunk) end(p *pageEncoder, offset int64) (format.ColumnMetaData, [][]byte, error) {
	m := &c.meta
	m.Type = c.physical
	m.DataPageOffset = offset
	m.Encoding = []format.Encoding{format.RLE}
	count := func(t format.PageType, e format.Encoding, pages int32) {
		m.EncodingStats = append(m.EncodingStats, format.PageEncodingStats{PageType: t, Encoding: e, Count: pages})
	}
	if c.dictionaryPages > 0 {
		header := format.DictionaryPageHeader{NumValues: int32(len(c.dictionary.keys)), Encoding: oldDictionary}
		pageHeader := format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}
		pieces, err := c.seal(p, pageHeader, c.dictionary.plain)
		if err != nil {
			return *m, nil, err
		}
		c.bounds.observe(c.dictionary.plain)
		c.pages = append(pieces, c.pages...)
		m.Encoding = append(m.Encoding, oldDictionary)
		m.DictionaryPageOffset = offset
		m.DataPageOffset = offset + int64(len(pieces[0])+len(pieces[1]))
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
	c.pages = nil
	c.dictionaryPages = 0
	c.plainPages = 0
	c.dictionary.reset()
	return meta, pages, nil
}
