package text

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"sqoop/internal/record"
)

// FuzzScanner checks that the records are the input, cut up and nothing more, and that a written value reads back.
func FuzzScanner(f *testing.F) {
	for _, seed := range []string{"a,b\n", "\ufeff\"a\"\"\n\",b\r\n\r\nlast", `"open`, `a\,b\`, "\\N\x01\\n\n"} {
		for style := range uint8(4) {
			f.Add(seed, style)
		}
	}
	styles := []Options{{}, {Quote: `"`, Escape: `"`, QuoteAll: true}, {Quote: `"`, Escape: `\`, QuoteAll: true}, {Style: Hive, Escape: `\`, NamesLineEnds: true}}
	f.Fuzz(func(t *testing.T, input string, style uint8) {
		o := styles[int(style)%len(styles)]
		o.Field, o.Line, o.NullString = ",", "\n", "null"
		scanner, rest := NewScanner(strings.NewReader(input), o), strings.TrimPrefix(input, "\ufeff")
		err := scanner.Scan()
		for line := int64(1); err == nil; err = scanner.Scan() {
			var isNext bool
			rest, isNext = strings.CutPrefix(rest, string(scanner.Raw()))
			if !isNext || scanner.Line() != line || len(scanner.Fields(scanner.Count())) == 0 {
				t.Fatalf("%q, on line %d, is not the next record", scanner.Raw(), scanner.Line())
			}
			line += int64(bytes.Count(scanner.Raw(), []byte("\n")))
		}
		if err == io.EOF && rest != "" { //nolint:errorlint // only the bare one is a clean end
			t.Fatalf("%q was dropped", rest)
		}
		if o.Escape == "" {
			return
		}
		var file bytes.Buffer
		writer := NewWriter(&file, []record.Column{{Type: record.Int}, {Type: record.String}}, o, time.UTC, nil)
		if err := errors.Join(writer.Write([]record.Value{record.Text("1"), record.Text(input)}), writer.Close()); err != nil {
			t.Fatal(err)
		}
		scanner = NewScanner(&file, o)
		if scanner.ScanRow(2) != nil || string(scanner.Fields(2)[1].Text) != input {
			t.Fatalf("%q does not read back", input)
		}
	})
}
