package text_test

import (
	"io"
	"runtime"
	"strings"
	"testing"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/text"
	"sqoop/internal/testenv"
)

// endless repeats a text for ever.
type endless struct{ text, rest string }

func (e *endless) Read(p []byte) (int, error) {
	if e.rest == "" {
		e.rest = e.text
	}
	n := copy(p, e.rest)
	e.rest = e.rest[n:]
	return n, nil
}

func TestARecordWithoutAnEndTakesLittleMoreThanTheLimit(t *testing.T) {
	filler := strings.Repeat("x", 200)
	const start = "1,a\n2,\"b\nc\","
	for name, c := range map[string]struct {
		open, line string
		size       int64
		want       string
	}{
		"an open quote in a large file": {
			open: `"`, line: "3," + filler + "\n", size: 1 << 30,
			want: "record 2: a quote is never closed within the 256 MB that a row may take; it opens on line 3",
		},
		"an open quote in a small file": {open: `"`, line: "3," + filler + "\n", size: 1 << 20, want: "a quote is never closed; it opens on line 3"},
		"no line ends":                  {line: filler + "\r", size: 1 << 30, want: "check --lines-terminated-by"},
		"only delimiters":               {line: ",", size: 1 << 30, want: "more than a million fields"},
	} {
		t.Run(name, func(t *testing.T) {
			rest := io.LimitReader(&endless{text: strings.Repeat(c.line, 1000)}, c.size)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			scanner := text.NewScanner(io.MultiReader(strings.NewReader(start+c.open), rest), text.Options{Field: ",", Line: "\n", Quote: `"`})
			testenv.Must(t, scanner.Scan())
			testenv.WantError(t, scanner.Scan(), c.want)
			runtime.ReadMemStats(&after)
			if taken := after.TotalAlloc - before.TotalAlloc; taken > codec.MaxBlock*3/2 {
				t.Errorf("it took %d MB", taken>>20)
			}
		})
	}
}

// The scanner's first buffer has 256 KB.
func TestRecordsAroundTheSizeOfTheBuffer(t *testing.T) {
	o := text.Options{Field: "þ", Line: "\n", Quote: `"`, Escape: `\`}
	for size := 256<<10 - 12; size < 256<<10+4; size++ {
		value := strings.Repeat("x", size)
		record := `"` + value + "\n" + `\"""` + `"þb` + "\r\n"
		scanner := text.NewScanner(strings.NewReader(strings.Repeat(record, 3)), o)
		for line := int64(1); line < 6; line += 2 {
			testenv.Must(t, scanner.ScanRow(2))
			fields := scanner.Fields(2)
			if string(fields[0].Text) != value+"\n"+`""` || string(fields[1].Text) != "b" || scanner.Line() != line {
				t.Fatalf("with %d bytes, the record on line %d is wrong", size, line)
			}
		}
		if err := scanner.Scan(); err != io.EOF { //nolint:errorlint // only the bare one is a clean end
			t.Fatalf("with %d bytes, the end is %v", size, err)
		}
	}
}
