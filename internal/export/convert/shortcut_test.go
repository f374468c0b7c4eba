package convert

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sqoop/internal/db"
	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func column(t record.Type, precision, scale int) db.TargetColumn {
	return db.TargetColumn{Column: record.Column{Name: "c", Type: t, Precision: precision, Scale: scale}}
}

func everyKindOfColumn() []db.TargetColumn {
	with := func(c db.TargetColumn, change func(*db.TargetColumn)) db.TargetColumn {
		change(&c)
		return c
	}
	narrow := column(record.Decimal, 5, 1)
	return []db.TargetColumn{
		column(record.String, 0, 0),
		with(column(record.String, 0, 0), func(c *db.TargetColumn) { c.Length = 3 }),
		column(record.Int, 0, 0),
		with(column(record.BigInt, 0, 0), func(c *db.TargetColumn) { c.ReplacesZero = true }),
		with(column(record.Int, 0, 0), func(c *db.TargetColumn) { c.Zero = "0000" }),
		column(record.Decimal, 0, 0),
		column(record.Decimal, 9, 2),
		with(column(record.Decimal, 9, 2), func(c *db.TargetColumn) { c.Destination = &narrow }),
		column(record.Float, 0, 0),
		column(record.Double, 0, 0),
		with(column(record.Double, 0, 1), func(c *db.TargetColumn) { c.RoundsFloats = true }),
		with(column(record.Double, 0, 0), func(c *db.TargetColumn) { c.Money = &db.Money{Scale: 2, Point: ",", Symbol: "€"} }),
		column(record.Boolean, 0, 0),
		column(record.Date, 0, 0),
		column(record.Time, 0, 0),
		column(record.Timestamp, 0, 0),
		with(column(record.Timestamp, 0, 6), func(c *db.TargetColumn) { c.IsZoned = true }),
		column(record.Instant, 0, 6),
	}
}

// edgeFields lie on both sides of each limit of the plain forms.
var edgeFields = []string{
	"", "null", `\N`, "a", "abc", "abcd", "äöü", "a\\b", "a\tb", "a\rb", " a", "externalLob(lf,x)", "true", "NaN",
	"0", "-0", "00", "7", "007", "-7", "+7", "-", "7.", ".7", "-.7", "7.0", "7.5", "7.25", "7.250", "7.125", "7.2.5", "7e2", " 7", "7 ",
	"123456", "1234567", "16777217", "123.456", "1.6777217", "123456789012345", "9007199254740993", "0.9007199254740993",
	"2024-02-28", "2024-02-29", "2023-02-29", "2024-04-30", "2024-04-31", "2024-12-31", "2024-13-01", "2024-00-10", "2024-01-00",
	"0000-01-01", "0999-01-01", "1000-01-01", "12024-01-01", "2024-1-1", "2024-01-01 BC", "23:59:59",
	"2024-02-28 23:59:59", "2024-02-28 23:59:59.0", "2024-02-28 23:59:59.05", "2024-02-28 23:59:59.00", "2024-02-28 23:59:59.",
	"2024-02-28T23:59:59", "2024-02-28 24:00:00", "2024-02-28 23:60:00", "2024-02-28 23:59:60", "2024-02-28 00:00:00",
	"2024-02-28 23:59:59+01", "2024-02-28 23:59:59.0Z", "0000-01-01 00:00:00.0",
}

func newAppenders(columns []db.TargetColumn, losses *record.LossCounter) []Appender {
	from := Source{Column: record.Column{Type: record.String}, Calendar: field.Gregorian, LocalZone: time.UTC, ShownZone: time.UTC}
	var appenders []Appender
	for _, to := range columns {
		appendValue, _ := New(from, to, losses) // a string fits every column
		appenders = append(appenders, appendValue)
	}
	return appenders
}

// outcome is all that a caller can see of a row's conversion.
func outcome(row []byte, err error, losses *record.LossCounter) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%q %v", row, losses.Warnings())
}

func byShortcut(options text.Options, columns []db.TargetColumn, line string) string {
	var losses record.LossCounter
	row, err := NewShortcut(options, columns, newAppenders(columns, &losses)).Append(nil, []byte(line))
	return outcome(row, err, &losses)
}

func byParser(options text.Options, columns []db.TargetColumn, line string) string {
	asText := db.PlainColumns(columns)
	for i := range asText {
		if asText[i].Type != record.String {
			asText[i].Type = record.Decimal
		}
	}
	var losses record.LossCounter
	values, err := text.NewParser(asText, options, time.UTC).Parse([]byte(line))
	var row []byte
	for i, appendValue := range newAppenders(columns, &losses) {
		if err != nil {
			return outcome(nil, err, &losses)
		}
		if values[i].IsNull() {
			row = append(row, db.Null...)
		} else {
			row, err = appendValue(row, &values[i])
		}
		row = append(row, '\t')
	}
	row[len(row)-1] = '\n'
	return outcome(row, err, &losses)
}

func TestTheShortcutGivesWhatTheParserWouldAtEveryEdge(t *testing.T) {
	options := text.Options{Field: "|", Line: "\n", NullString: "null", NullNonString: `\N`}
	for _, to := range everyKindOfColumn() {
		for _, given := range edgeFields {
			// The field comes once before a delimiter, and once at the line's end.
			columns := []db.TargetColumn{to, to}
			line := given + "|" + given
			if got, want := byShortcut(options, columns, line), byParser(options, columns, line); got != want {
				t.Errorf("%q into %+v:\ngot  %s\nwant %s", line, to, got, want)
			}
		}
	}
}

func TestTheShortcutGivesWhatTheParserWouldForDamagedFields(t *testing.T) {
	testenv.Check(t, 5000, func(t *rapid.T) {
		options := text.Options{
			Field:         rapid.SampledFrom([]string{",", "\t", "\x01", "e", "T"}).Draw(t, "delimiter"),
			Line:          "\n",
			NullString:    rapid.SampledFrom([]string{"null", "", "abc"}).Draw(t, "null string"),
			NullNonString: rapid.SampledFrom([]string{"null", "0", "2024-02-28"}).Draw(t, "other null"),
		}
		columns := rapid.SliceOfN(rapid.SampledFrom(everyKindOfColumn()), 1, 2).Draw(t, "columns")
		var fields []string
		for range columns {
			given := []rune(rapid.SampledFrom(edgeFields).Draw(t, "field"))
			if place := rapid.IntRange(0, 2*len(given)).Draw(t, "place"); place < len(given) {
				given[place] = rapid.SampledFrom([]rune("0139/:-. x")).Draw(t, "damage")
			}
			fields = append(fields, strings.ReplaceAll(string(given), options.Field, ""))
		}
		line := strings.Join(fields, options.Field)
		if got, want := byShortcut(options, columns, line), byParser(options, columns, line); got != want {
			t.Fatalf("%q:\ngot  %s\nwant %s", line, got, want)
		}
	})
}

func TestTheShortcutLeavesOnlyOddFieldsToTheirAppenders(t *testing.T) {
	columns := []db.TargetColumn{
		column(record.BigInt, 0, 0),
		column(record.Decimal, 9, 2),
		column(record.Double, 0, 0),
		column(record.Date, 0, 0),
		column(record.Timestamp, 0, 0),
		column(record.String, 0, 0),
	}
	var asked []string
	note := func(dst []byte, v *record.Value) ([]byte, error) {
		asked = append(asked, v.String())
		return dst, nil
	}
	shortcut := NewShortcut(text.Options{Field: ","}, columns, slices.Repeat([]Appender{note}, len(columns)))
	for _, line := range []string{"1,-2.50,6.007,2024-01-31,2024-01-31 10:00:00.0,é", "+1,2,3,2024-01-31,2024-01-31T10:00,a"} {
		_, err := shortcut.Append(nil, []byte(line))
		testenv.Must(t, err)
	}
	if want := []string{"+1", "2024-01-31T10:00"}; !slices.Equal(asked, want) {
		t.Errorf("the appenders got %q, not %q", asked, want)
	}
}

func TestThereIsNoShortcutIfADelimiterMayBePartOfAValue(t *testing.T) {
	columns := []db.TargetColumn{column(record.Timestamp, 0, 0)}
	for _, delimiter := range []string{"-", ".", ":", " ", "0", "¦"} {
		if NewShortcut(text.Options{Field: delimiter}, columns, make([]Appender, 1)) != nil {
			t.Errorf("there is one for %q", delimiter)
		}
	}
}
