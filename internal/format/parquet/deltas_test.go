package parquet

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"pgregory.net/rapid"

	"sqoop/internal/testenv"
)

func TestDeltasReadWhatTheLibraryEncodes(t *testing.T) {
	testenv.Check(t, 200, func(t *rapid.T) {
		shift := rapid.IntRange(0, 63).Draw(t, "shift")
		numbers := rapid.SliceOfN(rapid.Int64(), rapid.SampledFrom([]int{1, 33, 129}).Draw(t, "least"), 300).Draw(t, "numbers")
		var data []byte
		offsets := []uint32{0}
		for i := range numbers {
			numbers[i] >>= shift
			data = append(data, binary.BigEndian.AppendUint64(nil, uint64(numbers[i]))[:i%9]...)
			offsets = append(offsets, uint32(len(data)))
		}
		packed, err := new(delta.BinaryPackedEncoding).EncodeInt64(nil, numbers)
		if err != nil {
			t.Fatal(err)
		}
		shared, err := new(delta.ByteArrayEncoding).EncodeByteArray(nil, data, offsets)
		if err != nil {
			t.Fatal(err)
		}
		nextNumber, nextBytes := deltaNumbers(packed, 8), deltaPrefixes(shared, 0)
		for i, want := range numbers {
			if got := nextNumber(); got == nil || integer(got) != want {
				t.Fatalf("number %d is %x, want %d", i, got, want)
			}
			if got := nextBytes(); got == nil || !bytes.Equal(got, data[offsets[i]:offsets[i+1]]) {
				t.Fatalf("value %d is %x", i, got)
			}
		}
		if nextNumber() != nil || nextBytes() != nil {
			t.Fatal("there are more values than were written")
		}
	})
}

// Two thousand million equal steps take a few bytes.
func TestDeltasTakeNoMemoryForTheirCount(t *testing.T) {
	page := binary.AppendUvarint(nil, 1<<30)
	page = append(binary.AppendUvarint(append(page, 1), 1<<31-1), 0, 2, 0, 2, 0)
	reader := testenv.Reader{MostBytes: 1 << 20, Read: func(page []byte) error {
		next := deltaNumbers(page, 8)
		for want := range int64(1000) {
			if got := next(); got == nil || integer(got) != want {
				return errMalformed
			}
		}
		return nil
	}}
	reader.Survives(t, page)
}
