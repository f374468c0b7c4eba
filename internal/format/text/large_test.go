package text

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sqoop/internal/format/codec"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func TestWritingInPiecesChangesNeitherBytesNorWarnings(t *testing.T) {
	columns := []record.Column{
		{Name: "a", Type: record.String}, {Name: "b", Type: record.Boolean}, {Name: "c", Type: record.Binary}, {Name: "d", Type: record.Time},
	}
	testenv.Check(t, 100, func(t *rapid.T) {
		pick := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
		o := defaults
		o.Field = pick("field", ",", "\x01", " ", "+")
		o.Quote = pick("quote", "", `"`)
		o.QuoteAll = rapid.Bool().Draw(t, "quote all")
		o.Escape = pick("escape", "", `\`, `"`)
		o.Style = Style(pick("style", "", "hive", "csv", "dump"))
		o.ReplaceHiveDelimiters = rapid.Bool().Draw(t, "hive")
		var row []record.Value
		for _, column := range columns {
			row = append(row, drawValue(t, column.Type))
		}
		unit := awkward.Draw(t, "unit") + "x"
		row[rapid.SampledFrom([]int{0, 2}).Draw(t, "large")] = record.Text(strings.Repeat(unit, codec.LargeValue/len(unit)+1))

		written := func(inPieces bool) string {
			var out bytes.Buffer
			var losses record.LossCounter
			w := NewWriter(&out, columns, o, time.UTC, &losses)
			if !inPieces {
				w.unbounded = nil
			}
			for range 2 {
				_ = w.Write(row)
			}
			_ = w.Close()
			return fmt.Sprint(losses.Warnings(), w.Size(), out.String())
		}
		if got, want := written(true), written(false); got != want {
			t.Fatalf("got  %.300q\nwant %.300q", got, want)
		}
	})
}
