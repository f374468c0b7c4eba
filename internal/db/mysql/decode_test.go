package mysql

import (
	"testing"

	"pgregory.net/rapid"

	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func decoderOf(asNumber bool, columns ...definition) *rowDecoder {
	var fields []field
	for _, column := range columns {
		fields = append(fields, field{sent: column})
	}
	return newRowDecoder(fields, func(int) bool { return asNumber })
}

func TestARowThatIsCutShortOrTooLongIsRefused(t *testing.T) {
	const long, datetime, blob = 3, 12, 252
	decoder := decoderOf(true, definition{wireType: long}, definition{wireType: datetime}, definition{wireType: blob})
	const packet = "\x00\x00" + "\xff\xff\xff\xff" + "\x04\xb2\x07\x01\x02" + "\xfc\x02\x00ab"
	row := make([]record.Value, 3)
	testenv.Must(t, decoder.decode(row, []byte(packet)))
	if row[0].Int != -1 || row[1].Int != record.SecondsPerDay*1e6 || row[2].String() != "ab" {
		t.Errorf("got %+v", row)
	}
	for size := range len(packet) {
		testenv.WantError(t, decoder.decode(row, []byte(packet[:size])), "malformed")
	}
	testenv.WantError(t, decoder.decode(row, []byte(packet+"c")), "malformed")
	if got := decoder.leastSize([]byte(packet[:len(packet)-1])); got != len(packet) {
		t.Errorf("a row of %d bytes is expected to have %d", len(packet), got)
	}
}

func TestAnUnknownTypeIsLeftToTheDriver(t *testing.T) {
	if decoderOf(false, definition{wireType: 3}, definition{wireType: 200}) != nil {
		t.Error("it has a decoder")
	}
}

func TestAnyBytesAreARowOrAnError(t *testing.T) {
	types := rapid.SampledFrom([]byte{1, 2, 3, 4, 5, 6, 8, 10, 11, 12, 252})
	bytes := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{0, 0, 4, 7, 8, 11, 12, 0xfb, 0xfc, 0xfd, 0xfe, 0xff}))
	decoded := 0
	testenv.Check(t, 20_000, func(t *rapid.T) {
		var columns []definition
		for _, wireType := range rapid.SliceOfN(types, 1, 2).Draw(t, "types") {
			columns = append(columns, definition{wireType: wireType, decimals: rapid.ByteRange(0, 39).Draw(t, "decimals")})
		}
		packet := append([]byte{0, 0}, rapid.SliceOfN(bytes, 0, 16).Draw(t, "bytes")...)
		decoder := decoderOf(rapid.Bool().Draw(t, "as numbers"), columns...)
		if decoder.decode(make([]record.Value, len(columns)), packet) == nil {
			decoded++
			if size := decoder.leastSize(packet); size != len(packet) {
				t.Fatalf("a whole row of %d bytes is expected to have %d", len(packet), size)
			}
		}
	})
	if decoded < 100 {
		t.Errorf("only %d rows were whole", decoded)
	}
}
