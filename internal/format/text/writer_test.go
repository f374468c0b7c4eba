package text

import (
	"bytes"
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

var defaults = Options{Field: ",", Line: "\n", NullString: "null", NullNonString: "null", True: "true", False: "false"}

func write(o Options, columns []record.Column, shortcut bool, rows ...[]record.Value) (text string, warnings []string) {
	var out bytes.Buffer
	var losses record.LossCounter
	w := NewWriter(&out, columns, o, time.UTC, &losses)
	if !shortcut {
		w = newCarefulWriter(&out, columns, o, time.UTC, &losses)
	}
	for _, row := range rows {
		_ = w.Write(row)
	}
	_ = w.Close()
	var messages []string
	for _, w := range losses.Warnings() {
		messages = append(messages, w.Message)
	}
	return out.String(), messages
}

func TestFields(t *testing.T) {
	integer := func(n int64) record.Value { return record.Value{Form: record.FormInt, Int: n} }
	for _, c := range []struct {
		change        func(*Options)
		t             record.Type
		value         record.Value
		want, warning string
	}{
		{nil, record.String, record.Text("a,b"), "a,b", "--escaped-by"},
		{nil, record.String, record.Text("a\rb"), "a\rb", "line break"},
		{nil, record.String, record.Text("null"), "null", "--null-string"},
		{nil, record.Boolean, integer(5), "true", "tinyInt1isBit"},
		{nil, record.Time, record.Text("10:00:00.500"), "10:00:00", "fraction"},
		{nil, record.Time, record.Text("10:00:00.000"), "10:00:00", ""},
		{nil, record.Date, integer(-719163), "0001-12-31 BC", ""},
		{nil, record.Timestamp, integer(-1), "1969-12-31 23:59:59.999999", ""},
		{nil, record.Timestamp, record.Text("2024-00-00 10:00:00"), "2024-00-00 10:00:00.0", ""},
		{func(o *Options) { o.Field = " " }, record.Timestamp, integer(0), "1970-01-01 00:00:00.0", "delimiter"},
		{func(o *Options) { o.Field, o.Escape = ":", `\` }, record.Time, record.Text("10:00:00"), `10\:00\:00`, ""},
		{func(o *Options) { o.Field, o.Escape = "þ", `\` }, record.String, record.Text("þÿ"), `\þÿ`, ""},
		{func(o *Options) { o.Quote, o.Escape = `"`, `"` }, record.String, record.Text(`a"b`), `"a""b"`, ""},
		{func(o *Options) { o.Quote = `"` }, record.String, record.Text(`a",b`), `"a",b"`, "quote"},
		{func(o *Options) { o.Escape, o.NullString = `\`, `\N` }, record.String, record.Value{}, `\\N`, ""},
		{func(o *Options) { o.ScientificDecimals = true }, record.Decimal, record.Text("0.0000001000"), "1.000E-7", ""},
		{func(o *Options) { o.ScientificDecimals = true }, record.Decimal, record.Text("0.0000000000"), "0E-10", ""},
		{func(o *Options) { o.ScientificDecimals = true }, record.Decimal, record.Text("0.000001"), "0.000001", ""},
	} {
		o := defaults
		if c.change != nil {
			c.change(&o)
		}
		got, warnings := write(o, []record.Column{{Name: "c", Type: c.t}}, true, []record.Value{c.value})
		if all := strings.Join(warnings, "\n"); got != c.want+"\n" || !strings.Contains(all, c.warning) || c.warning == "" && all != "" {
			t.Errorf("want %q and a warning of %q; got %q and %q", c.want, c.warning, got, warnings)
		}
	}
}

var awkward = rapid.StringOf(rapid.RuneFrom([]rune("ab,\t\n\r\"'\\\x01 é:N")))

func drawValue(t *rapid.T, of record.Type) record.Value {
	switch {
	case rapid.IntRange(0, 5).Draw(t, "null") == 0:
		return record.Value{}
	case of == record.String || of == record.Binary:
		return record.Text(rapid.OneOf(awkward, rapid.SampledFrom([]string{"plain", "null", ""})).Draw(t, "text"))
	case of == record.Time:
		return record.Text(rapid.SampledFrom([]string{"10:00:00", "-838:00:00.5"}).Draw(t, "time"))
	case of == record.Date:
		return record.Value{Form: record.FormInt, Int: 4096 * rapid.Int64Range(-200, 800).Draw(t, "colliding day")}
	default:
		return record.Value{Form: record.FormInt, Int: rapid.Int64Range(-1e17, 1e18).Draw(t, "number")}
	}
}

func TestTheShortcutChangesNeitherBytesNorWarnings(t *testing.T) {
	types := []record.Type{record.String, record.BigInt, record.Boolean, record.Date, record.Timestamp, record.Time, record.Binary}
	testenv.Check(t, 5000, func(t *rapid.T) {
		pick := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
		o := defaults
		o.Field, o.Line, o.Quote, o.Escape = pick("field", ",", "\t", "\x01", ":", " "), pick("line", "\n", ";"), pick("quote", "", `"`, "'"), pick("escape", "", `\`, `"`)
		o.NullString, o.NullNonString = pick("null", "null", "", `\N`, "1"), pick("null", "null", "", `\N`)
		o.Style, o.ReplaceHiveDelimiters = Style(pick("style", "", "", "csv", "dump")), rapid.Bool().Draw(t, "hive")
		var columns []record.Column
		for _, of := range rapid.SliceOfN(rapid.SampledFrom(types), 1, 5).Draw(t, "types") {
			if o.Style != Sqoop && of.IsDated() {
				of = record.Time // the source sends text
			}
			columns = append(columns, record.Column{Name: string(of), Type: of})
		}
		rows := make([][]record.Value, 4)
		for i := range rows {
			for _, column := range columns {
				rows[i] = append(rows[i], drawValue(t, column.Type))
			}
		}
		got, gotWarnings := write(o, columns, true, rows...)
		if want, wantWarnings := write(o, columns, false, rows...); got != want || !slices.Equal(gotWarnings, wantWarnings) {
			t.Fatalf("got  %q %q\nwant %q %q", got, gotWarnings, want, wantWarnings)
		}
	})
}

func TestDoubledQuotesAreCSV(t *testing.T) {
	o := defaults
	o.Quote, o.Escape = `"`, `"`
	columns := []record.Column{{Type: record.String}, {Type: record.String}}
	testenv.Check(t, 2000, func(t *rapid.T) {
		// encoding/csv drops carriage returns.
		want := rapid.SliceOfN(awkward.Filter(func(s string) bool { return !strings.Contains(s, "\r") }), 2, 2).Draw(t, "fields")
		text, _ := write(o, columns, true, []record.Value{record.Text(want[0]), record.Text(want[1])})
		if got, err := csv.NewReader(strings.NewReader(text)).Read(); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q read back as %q, %v", text, got, err)
		}
	})
}

func TestRowsAllocateNothing(t *testing.T) {
	o := defaults
	o.Quote, o.Escape, o.ReplaceHiveDelimiters = `"`, `\`, true
	var columns []record.Column
	for _, of := range []record.Type{record.String, record.Double, record.Instant, record.Timestamp, record.Binary} {
		columns = append(columns, record.Column{Type: of})
	}
	moment := record.Value{Form: record.FormInt, Int: 1e15}
	row := []record.Value{record.Text("a,\"b\n"), {Form: record.FormFloat, Float: 1e-9}, moment, moment, record.Text("raw")}
	w := NewWriter(io.Discard, columns, o, time.UTC, nil)
	if allocations := testing.AllocsPerRun(10_000, func() { _ = w.Write(row) }); allocations > 0 {
		t.Fatalf("%v allocations a row", allocations)
	}
}
