package parquet

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sqoop/internal/format/field"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func TestShortcutsStoreWhatTheEncodersDo(t *testing.T) {
	sources := map[record.Type][]record.Type{
		record.Int:       {record.Int, record.BigInt},
		record.BigInt:    {record.BigInt, record.UnsignedBigInt, record.Date, record.Timestamp},
		record.Double:    {record.Double},
		record.Decimal:   {record.Decimal},
		record.Date:      {record.Date},
		record.Timestamp: {record.Timestamp},
		record.Instant:   {record.Instant},
	}
	for stored, from := range sources {
		testenv.Check(t, 1000, func(t *rapid.T) {
			f := field.Field{Column: record.Column{Type: stored}, Source: record.Column{Type: rapid.SampledFrom(from).Draw(t, "source")}}
			f.Precision = rapid.IntRange(1, 20).Draw(t, "precision")
			f.Scale = rapid.IntRange(0, min(f.Precision, 3)).Draw(t, "scale")
			value := record.Text(rapid.StringMatching(`-?[0-9]{0,20}(\.[0-9]{0,3})?|2024-02-29|NaN`).Draw(t, "text"))
			switch rapid.IntRange(0, 3).Draw(t, "form") {
			case 0:
				value = record.Value{Form: record.FormInt, Int: rapid.Int64Range(-1<<40, 1<<40).Draw(t, "number")}
			case 1:
				value = record.Value{Form: record.FormFloat, Float: rapid.Float64().Draw(t, "float")}
			}
			element := schemaElement(f.Column)
			newOne := func() column { return newColumn(f, &element, field.Encoders([]field.Field{f}, time.UTC, nil)[0]) }
			columns := []column{newOne(), newOne()}
			columns[1].shortcut = noShortcut
			_, got := gather(columns[:1], []record.Value{value}, 0)
			_, want := gather(columns[1:], []record.Value{value}, 0)
			if fmt.Sprint(got) != fmt.Sprint(want) || !bytes.Equal(columns[0].plain, columns[1].plain) {
				t.Fatalf("got %x, %v; want %x, %v", columns[0].plain[levelsRoom:], got, columns[1].plain[levelsRoom:], want)
			}
		})
	}
}
