package parquet

import (
	"hash/crc32"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"sqoop/internal/format/codec"
)

// pageStore holds the compressed pages of the row group that is being written. Every group uses the same memory.
type pageStore struct {
	compressor codec.Compressor
	// groupBytes is how much a row group is expected to hold.
	groupBytes int
	held       []byte
}

// storedPage is where a page lies in the store. Its header follows its body there, since it holds the body's size.
type storedPage struct {
	body, header, end int
}

// add compresses a page, which may be given in pieces, and completes its header. It counts the page's sizes in meta.
func (s *pageStore) add(header format.PageHeader, window int, meta *format.ColumnMetaData, pieces ...[]byte) (storedPage, error) {
	size := codec.Len(pieces)
	s.reserve(size)
	page := storedPage{body: len(s.held)}
	s.compressor.Window = window
	var err error
	s.held, err = s.compressor.Append(s.held, pieces...)
	if err != nil {
		return page, err
	}
	page.header = len(s.held)
	header.UncompressedPageSize = int32(size)
	header.CompressedPageSize = int32(page.header - page.body)
	header.CRC = int32(crc32.ChecksumIEEE(s.held[page.body:]))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	s.held = append(s.held, head...)
	page.end = len(s.held)
	meta.TotalUncompressedSize += int64(len(head) + size)
	meta.TotalCompressedSize += int64(page.end - page.body)
	return page, err
}

// reserve makes room for a page. A file that is not small gets a whole group's memory in one step, which leaves no garbage.
func (s *pageStore) reserve(pageSize int) {
	const smallFile, largestStep = 512 << 10, 64 << 20
	needed := len(s.held) + codec.Room(pageSize)
	if needed <= cap(s.held) {
		return
	}
	capacity := 2 * needed
	if needed > smallFile {
		capacity = max(needed+needed/4, min(s.groupBytes, largestStep)+batchBytes+batchBytes/2)
	}
	s.held = append(make([]byte, 0, capacity), s.held...)
}

// pieces returns a page as it lies in a file.
func (s *pageStore) pieces(page storedPage) (header, body []byte) {
	return s.held[page.header:page.end], s.held[page.body:page.header]
}

func (s *pageStore) reset() { s.held = s.held[:0] }
