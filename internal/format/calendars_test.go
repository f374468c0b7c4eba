package format_test

import (
	"bytes"
	"encoding/binary"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/format/formattest"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

const newYork = "America/New_York"

func loadZone(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := record.LoadZone(name)
	testenv.Must(t, err)
	return zone
}

// oldDays are the rows that testdata/formats/write.py has others write, for a Hive table in the zone.
func oldDays(t *testing.T, kind format.Kind, zone string) (spec format.Spec, rows [][]record.Value) {
	t.Helper()
	spec = format.Spec{Kind: kind, Schema: field.Schema{Class: "t", Table: "t", HiveZone: zone}, Zone: loadZone(t, zone)}
	spec = withColumns(spec, []record.Column{{Name: "day", Type: record.Date}, {Name: "moment", Type: record.Timestamp}})
	for _, moment := range []string{"0001-01-02 00:00:00", "1000-02-28 23:30:00.125", "1582-10-04 12:00:00", "1800-01-01 00:00:00", "2020-07-01 12:00:00"} {
		rows = append(rows, []record.Value{record.Text(moment[:len(time.DateOnly)]), record.Text(moment)})
	}
	return spec, rows
}

// oldDaysInNewYork has the instants of those rows. The city's clocks were 4:56:02 behind UTC until 1883.
func oldDaysInNewYork() [][]string {
	return [][]string{
		{"0001-01-02", "0001-01-02 04:56:02+00:00"},
		{"1000-02-28", "1000-03-01 04:26:02.125000+00:00"},
		{"1582-10-04", "1582-10-04 16:56:02+00:00"},
		{"1800-01-01", "1800-01-01 04:56:02+00:00"},
		{"2020-07-01", "2020-07-01 16:00:00+00:00"},
	}
}

func checkOthersOldDays(t *testing.T, root string) {
	t.Helper()
	local := format.Spec{Zone: loadZone(t, newYork)}
	inTable := format.Spec{Zone: local.Zone, InHiveTable: true}
	// Spark notes the zone in which it counted, and Hive 2 does not.
	elsewhere := format.Spec{Zone: loadZone(t, "Asia/Tokyo")}
	for dir, assumed := range map[string]format.Spec{
		"spark-LEGACY-INT96":               elsewhere,
		"spark-LEGACY-TIMESTAMP_MICROS":    elsewhere,
		"spark-CORRECTED-INT96":            elsewhere,
		"spark-CORRECTED-TIMESTAMP_MICROS": elsewhere,
		"hive-parquet":                     local,
		"hive-avro":                        inTable,
	} {
		got, err := readDir(t, filepath.Join(root, "old", dir), assumed)
		testenv.Must(t, err)
		formattest.WantRows(t, dir, got.Rows, oldDaysInNewYork())
	}
	got, err := readDir(t, filepath.Join(root, "wall-times"), local)
	testenv.Must(t, err)
	formattest.WantRows(t, "INT96 that is not parquet-mr's", got.Rows, [][]string{{"1500-01-01 00:00:00"}, {"2020-07-01 12:00:00"}})
}

func open(t *testing.T, file string, assumed format.Spec) *format.Reader {
	t.Helper()
	reader, err := format.Open(format.Input{Name: "file", Size: int64(len(file)), File: strings.NewReader(file)}, assumed)
	testenv.Must(t, err)
	return reader
}

// copyOf writes a file's rows again under the schema that its reader reports, as a merge does.
func copyOf(t *testing.T, file string, assumed format.Spec) string {
	t.Helper()
	reader := open(t, file, assumed)
	var rows [][]record.Value
	for row, err := reader.Next(); err == nil; row, err = reader.Next() {
		rows = append(rows, db.Keep(row))
	}
	return mustWrite(t, reader.Spec, rows)
}

func TestOurHiveFilesAndTheirCopiesKeepOldDays(t *testing.T) {
	for _, kind := range []format.Kind{format.Parquet, format.Avro} {
		spec, rows := oldDays(t, kind, newYork)
		file := mustWrite(t, spec, rows)
		elsewhere := format.Spec{Zone: time.UTC, Unlabelled: &field.Java}
		for name, content := range map[string]string{"file": file, "copy": copyOf(t, file, elsewhere)} {
			got, err := formattest.ReadFile(name, content, elsewhere)
			testenv.Must(t, err)
			formattest.WantRows(t, string(kind)+" "+name, got.Rows, oldDaysInNewYork())
		}
	}
}

// The numbers are those that Hive 4.0.1 gives these wall times in New York.
func TestInt96HasHivesNumbersForOldDays(t *testing.T) {
	spec, _ := oldDays(t, format.Parquet, newYork)
	for moment, want := range map[string]struct{ day, second int64 }{
		"0001-01-01 00:00:00": {day: -719164, second: 17762},
		"1000-02-28 23:00:00": {day: -354220, second: 14162},
		"1800-01-01 00:00:00": {day: -62091, second: 17762},
	} {
		stored := binary.LittleEndian.AppendUint64(nil, uint64(want.second*1e9))
		stored = binary.LittleEndian.AppendUint32(stored, uint32(want.day+2440588))
		if file := mustWrite(t, spec, [][]record.Value{{{}, record.Text(moment)}}); !strings.Contains(file, string(stored)) {
			t.Errorf("the file lacks %x for %s", stored, moment)
		}
	}
}

func TestAnUnknownZoneInAFileIsAnError(t *testing.T) {
	spec, rows := oldDays(t, format.Parquet, "Asia/Tokyo")
	file := strings.Replace(mustWrite(t, spec, rows), "Asia/Tokyo", "Mars/Tokyo", 1)
	_, err := formattest.ReadFile("file", file, format.Spec{Zone: time.UTC})
	testenv.WantError(t, err, `the zone "Mars/Tokyo"`)
}

func TestTheCalendarOfSqoopsMilliseconds(t *testing.T) {
	columns := []record.Column{{Type: record.Int}, {Type: record.String}, {Type: record.Decimal}, {Type: record.Timestamp}, {Type: record.Binary}}
	assumed := assuming(hiveText, columns...)
	for sample, want := range map[string]field.Calendar{
		"sqoop-1.4.7/snappy.parquet": field.Java,
		"sqoop-1.4.7/deflate.avro":   field.Unknown,
		"sqoop-1.4.7/sequence":       field.Unknown,
		"v1/snappy.parquet":          field.Gregorian,
		"v1/deflate.avro":            field.Unknown,
		"v1/sequence":                field.Unknown,
	} {
		file := string(readSeeds(t, "samples/"+sample)[0])
		if got := open(t, file, assumed).Fields[3].Calendar; got != want {
			t.Errorf("%s: got %+v, want %+v", sample, got, want)
		}
		if got := open(t, copyOf(t, file, assumed), assumed).Fields[3].Calendar; got != want {
			t.Errorf("a copy of %s: got %+v, want %+v", sample, got, want)
		}
	}
}

func TestTimesThatAFileCannotHoldAreCounted(t *testing.T) {
	for _, c := range []struct {
		zone, value string
		source      record.Type
		want        string
	}{
		{zone: "Pacific/Apia", source: record.Date, value: "2011-12-30", want: "a day later"},
		{zone: "Pacific/Apia", source: record.Timestamp, value: "2011-12-30 23:59:59", want: "a day later"},
		{zone: "Pacific/Apia", source: record.Timestamp, value: "2011-12-29 23:59:59"},
		{zone: "Pacific/Apia", source: record.Date, value: "2011-12-31"},
		{zone: "Pacific/Kiritimati", source: record.Date, value: "1994-12-31", want: "a day later"},
		{zone: "America/Sao_Paulo", source: record.Date, value: "2018-11-04"},
		{zone: "America/Sao_Paulo", source: record.Timestamp, value: "2018-11-04 00:30:00", want: "an hour later"},
	} {
		for _, kind := range []format.Kind{format.Avro, format.Parquet, format.Sequence} {
			spec := format.Spec{Kind: kind, Schema: field.Schema{Class: "t", Table: "t"}, Zone: loadZone(t, c.zone)}
			var err error
			spec.Fields, err = kind.Fields([]record.Column{{Name: "born", Type: c.source}}, func(int) field.Rules { return field.Rules{} })
			testenv.Must(t, err)
			wantLoss(t, spec, []record.Value{record.Text(c.value)}, c.want)
		}
	}
	spec, _ := oldDays(t, format.Parquet, "UTC")
	wantLoss(t, spec, []record.Value{record.Text("1582-10-10"), record.Text("1582-10-10 12:00:00")}, "1 value in column moment fell between")
}

// wantLoss takes an empty text for no warning.
func wantLoss(t *testing.T, spec format.Spec, row []record.Value, want string) {
	t.Helper()
	var losses record.LossCounter
	writer, err := spec.NewWriter(&bytes.Buffer{}, &losses)
	testenv.Must(t, err)
	testenv.Must(t, writer.Write(db.Keep(row)))
	var got string
	for _, w := range losses.Warnings() {
		got += w.Message
	}
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s in %s in %s: got %q, want %q", row[0].Bytes, spec.Kind, spec.Zone, got, want)
	}
}
