package codec_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"pgregory.net/rapid"

	"sqoop/internal/format/codec"
	"sqoop/internal/testenv"
)

func numbers(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for id := 1; len(text) < size; id++ {
		text = fmt.Appendf(text, "%d,%d,%.2f,%x\n", id, random.IntN(200_000), 1e4*random.Float64(), random.Uint64())
	}
	return text[:size]
}

func orders(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for id := 1; len(text) < size; id++ {
		placed := time.Unix(1_700_000_000+60*random.Int64N(500_000), 0).UTC()
		status := []string{"NEW", "SHIPPED", "CANCELLED"}[random.IntN(3)]
		text = fmt.Appendf(text, "%d,%d,%.2f,%s.0,%s,user%d@example.com\n",
			id, random.IntN(200_000), 1e4*random.Float64(), placed.Format(time.DateTime), status, random.IntN(5000))
	}
	return text[:size]
}

func TestSnappyJoinsPiecesIntoOneValidBlock(t *testing.T) {
	data := numbers(100_000)
	testenv.Check(t, 300, func(t *rapid.T) {
		var pieces [][]byte
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 127, 128, 16_383, 16_384, 70_000}), 0, 4).Draw(t, "sizes") {
			pieces = append(pieces, data[:size])
		}
		c := codec.Compressor{Codec: codec.BareSnappy, Window: rapid.SampledFrom([]int{0, 100, codec.ShortWindow}).Draw(t, "window")}
		block, err := c.Append([]byte("before"), pieces...)
		block, isKept := bytes.CutPrefix(block, []byte("before"))
		got, decodeErr := snappy.DecodeStrict(nil, block)
		if err != nil || decodeErr != nil || !isKept || !bytes.Equal(got, slices.Concat(pieces...)) {
			t.Fatalf("got %d bytes, %v, %v", len(got), err, decodeErr)
		}
	})
}

func TestSnappysWindowFitsTheData(t *testing.T) {
	var times []byte
	for i := range uint64(8192) {
		times = binary.LittleEndian.AppendUint64(times, (1_700_000_000+17*i)*1e6)
	}
	c := codec.Compressor{Codec: codec.BareSnappy}
	c.FitWindow(times)
	if c.Window != codec.ShortWindow {
		t.Errorf("times got the window %d", c.Window)
	}
	c.FitWindow(bytes.Repeat(numbers(20_000), 4))
	if c.Window != 0 {
		t.Errorf("text that repeats from afar got the window %d", c.Window)
	}
}

// countingBuffer counts the calls that would be system calls.
type countingBuffer struct {
	bytes.Buffer
	writes int
}

func (b *countingBuffer) Write(p []byte) (int, error) {
	b.writes++
	return b.Buffer.Write(p)
}

func compressed(t *testing.T, newWriter func(io.Writer) (io.WriteCloser, error), data []byte) *countingBuffer {
	t.Helper()
	var out countingBuffer
	w, err := newWriter(&out)
	testenv.Must(t, err)
	for piece := range slices.Chunk(data, 256<<10) {
		_, err = w.Write(piece)
		testenv.Must(t, err)
	}
	testenv.Must(t, w.Close())
	return &out
}

func TestGzipIsQuickOnlyWhereThatCostsLittle(t *testing.T) {
	// The manual is the project's own sample of prose.
	var prose []byte
	pages, err := filepath.Glob(testenv.Path("docs", "*", "*.md"))
	testenv.Must(t, err)
	for _, page := range pages {
		text, err := os.ReadFile(page)
		testenv.Must(t, err)
		prose = append(prose, text...)
	}
	atDefault := func(out io.Writer) (io.WriteCloser, error) { return codec.Gzip.NewWriter(out) }
	for _, c := range []struct {
		name    string
		data    []byte
		isQuick bool
	}{
		{name: "orders", data: orders(1 << 20), isQuick: true},
		// The quickest levels find no match in some of these blocks, and then store them as they are.
		{name: "random numbers", data: numbers(1 << 20), isQuick: true},
		{name: "prose", data: prose},
		{name: "little", data: orders(1000)},
		{name: "nothing"},
	} {
		got := compressed(t, codec.Gzip.NewFileWriter, c.data)
		usual := compressed(t, atDefault, c.data)
		if isQuick := !bytes.Equal(got.Bytes(), usual.Bytes()); isQuick != c.isQuick || 100*got.Len() > 105*usual.Len() || got.writes > 10 {
			t.Errorf("%s: %d bytes in %d writes, and %d at the default level", c.name, got.Len(), got.writes, usual.Len())
		}
		in, err := gzip.NewReader(got)
		testenv.Must(t, err)
		plain, err := io.ReadAll(in)
		if err != nil || !bytes.Equal(plain, c.data) {
			t.Errorf("%s came back as %d bytes, %v", c.name, len(plain), err)
		}
	}
}
