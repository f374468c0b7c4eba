package parquet

import (
	"bytes"
	"io"
	"testing"

	"pgregory.net/rapid"

	"sqoop/internal/format/codec"
	"sqoop/internal/testenv"
)

func TestReadingAheadGivesTheSameBytes(t *testing.T) {
	testenv.Check(t, 200, func(r *rapid.T) {
		content := rapid.SliceOfN(rapid.Byte(), 1, 100).Draw(r, "content")
		chunk := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
		ahead := readAhead{SectionReader: chunk, step: rapid.IntRange(0, 40).Draw(r, "step")}
		for range 20 {
			offset := rapid.IntRange(0, len(content)).Draw(r, "offset")
			got := make([]byte, rapid.IntRange(1, 30).Draw(r, "size"))
			n, err := ahead.ReadAt(got, int64(offset))
			want := content[offset:min(offset+len(got), len(content))]
			if !bytes.Equal(got[:n], want) || (err == nil) != (n == len(got)) {
				r.Fatalf("got %x and %v, want %x", got[:n], err, want)
			}
		}
	})
}

type countedFile struct {
	io.ReaderAt
	reads int
}

func (f *countedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.reads++
	return f.ReaderAt.ReadAt(p, offset)
}

func TestASmallChunkTakesOneRead(t *testing.T) {
	content := writeGroups(t, codec.None, randomGroup(20, 10, 5))
	file := &countedFile{ReaderAt: bytes.NewReader(content)}
	r, err := NewReader(io.NewSectionReader(file, 0, int64(len(content))))
	testenv.Must(t, err)
	file.reads = 0
	if _, err := readRows(r); err != nil || file.reads != len(copySchema.Fields) {
		t.Errorf("%d reads: %v", file.reads, err)
	}
}
