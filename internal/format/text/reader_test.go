package text_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/format/formattest"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

var twoStrings = []record.Column{{Name: "a", Type: record.String}, {Name: "b", Type: record.String}}

func read(content string, o text.Options, columns []record.Column) ([][]string, error) {
	table, err := formattest.ReadFile("file", content, format.Spec{Schema: field.Schema{Fields: field.AsTheyAre(columns)}, Zone: time.UTC, Text: o})
	return table.Rows, err
}

func TestWhatIsWrittenWithoutAWarningReadsBack(t *testing.T) {
	testenv.Check(t, 5000, func(t *rapid.T) {
		o := text.Options{
			Style: rapid.SampledFrom([]text.Style{text.Sqoop, text.CSV, text.Dump}).Draw(t, "style"),
			Field: rapid.SampledFrom([]string{",", "þ"}).Draw(t, "field"), Line: rapid.SampledFrom([]string{"\n", "ÿ"}).Draw(t, "line"),
			Quote: rapid.SampledFrom([]string{"", `"`, "'"}).Draw(t, "quote"), Escape: rapid.SampledFrom([]string{"", `\`, `"`}).Draw(t, "escape"),
			QuoteAll: rapid.Bool().Draw(t, "all"), NullString: rapid.SampledFrom([]string{"null", `\N`, ""}).Draw(t, "null"),
		}
		o.NullNonString = o.NullString
		var file bytes.Buffer
		var losses record.LossCounter
		var want [][]string
		writer := text.NewWriter(&file, twoStrings, o, time.UTC, &losses)
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "n", "N", ",", "þ", "ÿ", "é", "\n", "\r", `"`, "'", `\`, "null"}), 0, 3)
		for range 2 {
			row := make([]record.Value, 2)
			for i := range row {
				if rapid.IntRange(0, 4).Draw(t, "present") > 0 {
					row[i] = record.Text(strings.Join(pieces.Draw(t, "text"), ""))
				}
			}
			want = append(want, formattest.Texts(twoStrings, row))
			_ = writer.Write(row)
		}
		_ = writer.Close()
		if len(losses.Warnings()) > 0 {
			return
		}
		got, err := read(file.String(), o, twoStrings)
		if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%q gave %q, %v; want %q", &file, got, err, want)
		}
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	o := text.Options{Field: ",", Line: "\n", Quote: `"`, NullString: "null", NullNonString: "null"}
	columns := []record.Column{{Name: "n", Type: record.Int}, {Name: "flag", Type: record.Boolean}, {Name: "s", Type: record.String}}
	for _, content := range []string{
		"1,true,\"a \"\"b\"\",\nc\"\n,false,d\n", "\ufeff1,TRUE,\"a \"\"b\"\",\nc\"\r\nnull,F,d\r\n\r\n", "\n\"1\",\"1\",\"a \"\"b\"\",\nc\"\n\n\"\",0,\"d\"",
	} {
		got, err := read(content, o, columns)
		testenv.Must(t, err)
		formattest.WantRows(t, content, got, [][]string{{"1", "true", "a \"b\",\nc"}, {"NULL", "false", "d"}})
	}
	for content, message := range map[string]string{
		"1,true,a\n2,true\n": "record 2: it has 2 fields, not 3", "1,true,\"a\n": "record 1: a quote is never closed",
		"1,maybe,a\n": `record 1: column flag: "maybe" is not a boolean`,
	} {
		_, err := read(content, o, columns)
		testenv.WantError(t, err, "cannot read file", message)
	}
}

func TestHivesBytesWithAndWithoutPadding(t *testing.T) {
	o := text.Options{Style: text.Hive, Field: "\x01", Line: "\n", NullNonString: `\N`}
	got, err := read("XE4=\nXE4\nAA\nAAAA\nA\nXE=\n", o, []record.Column{{Type: record.Binary}})
	testenv.Must(t, err)
	formattest.WantRows(t, "bytes", got, [][]string{{"0x5c4e"}, {"0x5c4e"}, {"0x00"}, {"0x000000"}, {"0x41"}, {"0x58453d"}})
}
