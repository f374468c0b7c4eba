package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"sqoop/internal/format/codec"
)

// codecs gives Avro's name and form of each codec that it has.
var codecs = map[codec.Codec]struct {
	name string
	form codec.Codec
}{
	codec.None:    {name: "null", form: codec.None},
	codec.Deflate: {name: "deflate", form: codec.BareDeflate},
	codec.Snappy:  {name: "snappy", form: codec.BareSnappy},
	codec.Bzip2:   {name: "bzip2", form: codec.Bzip2},
	codec.Zstd:    {name: "zstandard", form: codec.Zstd},
}

// Holds reports whether Avro has the codec.
func Holds(c codec.Codec) bool { return codecs[c].name != "" }

func codecNamed(name string) (codec.Codec, error) {
	for c, known := range codecs {
		if known.name == name {
			return c, nil
		}
	}
	return codec.None, fmt.Errorf("its codec %.20q is not supported", name)
}

// blockCodec is an ocf.Codec that reuses its memory. Each result is valid until the next.
type blockCodec struct {
	codec      codec.Codec
	compressor codec.Compressor
	expander   codec.Expander
	compressed []byte
}

func newBlockCodec(c codec.Codec) *blockCodec {
	return &blockCodec{codec: c, compressor: codec.Compressor{Codec: codecs[c].form}, expander: codec.Expander{Codec: codecs[c].form}}
}

func (c *blockCodec) Name() string { return codecs[c.codec].name }
func (c *blockCodec) Close() error { return nil }

func (c *blockCodec) Compress(block []byte) ([]byte, error) { return c.compress(block) }

// compress takes a block in pieces.
func (c *blockCodec) compress(pieces ...[]byte) (_ []byte, err error) {
	c.compressed, err = c.compressor.Append(c.compressed[:0], pieces...)
	if c.codec != codec.Snappy {
		return c.compressed, err
	}
	var sum uint32
	for _, piece := range pieces {
		sum = crc32.Update(sum, crc32.IEEETable, piece)
	}
	c.compressed = binary.BigEndian.AppendUint32(c.compressed, sum)
	return c.compressed, err
}

func (c *blockCodec) Decompress(block []byte) ([]byte, error) {
	if c.codec != codec.Snappy {
		return c.expander.Expand(block, codec.MaxBlock)
	}
	end := max(len(block)-crc32.Size, 0)
	plain, err := c.expander.Expand(block[:end], codec.MaxBlock)
	if err == nil && crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(block[end:]) {
		err = errors.New("a block's checksum is wrong")
	}
	return plain, err
}
