package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"sqoop/internal/format/codec"
)

// decodeThrift returns how many bytes the structure took. Its strings point into text.
func decodeThrift(text []byte, into any) (size int, err error) {
	// A field of the wrong type can make the decoder's reflection panic.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	reader := &boundedReader{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(text), budget: len(text)}
	reader.open = append(reader.room[:0], 1)
	err = thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), codec.Unexpected(err)
}

// deepest is several times the nesting of Parquet's own structures.
const deepest = 32

var errShape = errors.New("its structures are nested as none of Parquet's are")

// boundedReader keeps the decoder from trusting a corrupt file. The decoder allocates a list before it reads it, and
// skips an unknown field by a recursion that has no limit.
type boundedReader struct {
	thriftReader
	// budget is the most elements for which the text has room.
	budget int
	// open holds, for each level of nesting, the number of its structures that have yet to end.
	open []int32
	room [deepest]int32
}

// thriftReader can be embedded, which a name that is also one of its methods can't.
type thriftReader = thrift.Reader

func (r *boundedReader) enter(structures int32) error {
	if len(r.open) == deepest {
		return errShape
	}
	r.open = append(r.open, structures)
	return nil
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	f, err := r.thriftReader.ReadField()
	last := len(r.open) - 1
	switch {
	case err != nil:
	case f.Type == thrift.STRUCT:
		err = r.enter(1)
	case f.Type == thrift.STOP && last >= 0:
		r.open[last]--
		if r.open[last] == 0 {
			r.open = r.open[:last]
		}
	}
	return f, err
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	const longest = 1 << 17 // of columns or row groups
	list, err := r.thriftReader.ReadList()
	r.budget -= int(list.Size)
	switch {
	case err != nil, list.Size == 0:
	case r.budget < 0, list.Size < 0, list.Size > longest:
		err = io.ErrUnexpectedEOF
	case list.Type == thrift.LIST:
		err = errShape
	case list.Type == thrift.STRUCT:
		err = r.enter(list.Size)
	}
	return list, err
}

func (r *boundedReader) ReadSet() (thrift.Set, error) { return thrift.Set{}, errShape }
func (r *boundedReader) ReadMap() (thrift.Map, error) { return thrift.Map{}, errShape }

// Discard lets the decoder skip the bytes of a field that it does not know. Otherwise it would skip them in a copy.
func (r *boundedReader) Discard(count int) (int, error) {
	in, ok := r.thriftReader.(interface{ Discard(int) (int, error) })
	if !ok {
		return 0, errors.ErrUnsupported
	}
	return in.Discard(count)
}
