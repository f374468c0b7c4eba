package load

import (
	"errors"
	"io"
	"testing"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/env"
	"sqoop/internal/export/input"
	"sqoop/internal/format/text"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/record"
	"sqoop/internal/storage/locate"
	"sqoop/internal/testenv"
)

func TestPlainLinesOfTextTakeTheShortcut(t *testing.T) {
	id := db.TargetColumn{Column: record.Column{Name: "id", Type: record.Int}}
	name := db.TargetColumn{Column: record.Column{Name: "name", Type: record.String}}
	for _, c := range []struct {
		name    string
		written []db.TargetColumn
		want    string
		// shortcuts never counts the first record, or the one with quotes.
		shortcuts int
	}{
		{name: "every field", written: []db.TargetColumn{id, name}, want: "1\ta\n2\t\\N\n3\tb,c\n4\td\\te\n", shortcuts: 2},
		{name: "a field that is left out", written: []db.TargetColumn{id}, want: "1\n2\n3\n4\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows := openText(t, "1,a\n2,null\r\n3,\"b,c\"\n+4,d\te", input.Target{Listed: []db.TargetColumn{id, name}, Written: c.written})
			e := &encoder{rows: rows, columns: c.written, zone: time.UTC, losses: &record.LossCounter{}}
			var got []byte
			shortcuts := 0
			for err := e.next(); !errors.Is(err, io.EOF); err = e.next() {
				testenv.Must(t, err)
				if e.hasLine() {
					shortcuts++
				}
				got, err = e.appendRow(got)
				testenv.Must(t, err)
			}
			if string(got) != c.want || shortcuts != c.shortcuts {
				t.Errorf("got %q by %d shortcuts, not %q by %d", got, shortcuts, c.want, c.shortcuts)
			}
		})
	}
}

func openText(t *testing.T, content string, target input.Target) *input.Rows {
	t.Helper()
	locator := locate.New(t.Context(), hadoopconf.Client{Env: env.OrProcess([]string{})})
	t.Cleanup(func() { locator.Close() })
	options := input.Options{
		Text: text.Options{Field: ",", Line: "\n", Quote: `"`, NullString: "null", NullNonString: "null"},
		Zone: time.UTC,
	}
	inputs, release, err := input.Find(t.Context(), locator, input.Source{Dir: testenv.WriteFile(t, "rows.csv", content)}, options)
	testenv.Must(t, err)
	t.Cleanup(release)
	rows, err := inputs[0].Open(t.Context(), target, &record.LossCounter{})
	testenv.Must(t, err)
	t.Cleanup(rows.Close)
	return rows
}
