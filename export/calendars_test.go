package export_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"sqoop/export"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := record.LoadZone(name)
	testenv.Must(t, err)
	return zone
}

// millisFile stores a date and a timestamp as Sqoop's milliseconds, labelled with the calendar.
func millisFile(t *testing.T, kind format.Kind, calendar field.Calendar, day, moment int64) string {
	t.Helper()
	fields := field.AsTheyAre([]record.Column{{Name: "d", Type: record.BigInt}, {Name: "ts", Type: record.BigInt}})
	row := []record.Value{{Form: record.FormInt, Int: day}, {Form: record.FormInt, Int: moment}}
	if kind == format.Sequence {
		fields[1].Type, fields[1].Source.Type = record.Instant, record.Instant
		row[1].Int *= 1000
	}
	fields[0].Calendar, fields[1].Calendar = calendar, calendar
	var file bytes.Buffer
	writer, err := format.Spec{Kind: kind, Schema: field.Schema{Class: "t", Table: "t", Fields: fields}, Zone: time.UTC}.NewWriter(&file, nil)
	testenv.Must(t, err)
	testenv.Must(t, writer.Write(row))
	testenv.Must(t, writer.Close())
	return file.String()
}

func TestOldMillisecondsAreExportedAsTheirWriterMeant(t *testing.T) {
	t.Parallel()
	// Java's 1000-01-01 00:00 and 1800-01-01 00:00 in New York.
	const javasDay, javasMoment = (-354280*86400 + 18000) * 1000, (-62091*86400 + 18000) * 1000
	const meant = "1000-01-01,1800-01-01 00:00:00"
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (d date, ts timestamp)")
	check := func(what, file, property, rows, warning string) {
		t.Helper()
		d.SQL("TRUNCATE t")
		log := run(t, d, file, export.Config{Zone: zoneNamed(t, "America/New_York"), Properties: map[string]string{field.CalendarProperty: property}})
		want(t, d, "SELECT * FROM t", rows)
		if !strings.Contains(log, warning) || warning == "" && strings.Contains(log, "WARN") {
			t.Errorf("%s: the log is\n%s", what, log)
		}
	}
	check("Java's", millisFile(t, format.Parquet, field.Java, javasDay, javasMoment), "", meant, "")
	for _, kind := range []format.Kind{format.Avro, format.Sequence} {
		unlabelled := millisFile(t, kind, field.Unknown, javasDay, javasMoment)
		check("told", unlabelled, "julian", meant, "")
		// Only Java's count makes a midnight of the date.
		check("not told", unlabelled, "", "1000-01-01,1800-01-01 00:03:58", "ts lay before 1900")
		check("modern", millisFile(t, kind, field.Unknown, 18000e3, 0), "", "1970-01-01,1969-12-31 19:00:00", "")
		ours := millisFile(t, kind, field.Gregorian, (-354285*86400+17762)*1000, (-62091*86400+17762)*1000)
		check("ours", ours, "julian", meant, "")
	}
	refused(t, d, "", export.Config{Dir: testenv.WriteFile(t, "rows", "2020-01-01,null\n"), Properties: map[string]string{field.CalendarProperty: "mayan"}}, "use julian or gregorian")
}

func TestATimeThatTheLocalClockSkippedIsCounted(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (wall timestamp, at timestamptz)")
	const rows = "2011-12-30 12:00:00,2011-12-30 12:00:00\n2011-09-24 03:30:00,2011-09-24 03:30:00\nnull,2011-12-31 00:00:00\nnull,2011-12-30 12:00:00Z\n"
	log := run(t, d, rows, export.Config{Zone: zoneNamed(t, "Pacific/Apia")})
	if !strings.Contains(log, "2 values in column at had no offset and fell where the local clock skipped") {
		t.Errorf("the log is\n%s", log)
	}
	want(t, d, "SELECT wall FROM t WHERE wall IS NOT NULL ORDER BY 1", "2011-09-24 03:30:00 2011-12-30 12:00:00")
}

func TestAnInstantInAnHourThatTheSessionShowsTwiceIsCounted(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	d.SQL("CREATE TABLE t (at timestamp NULL)")
	const rows = "2024-10-27 01:30:00Z\n2024-10-27 02:30:00\n2024-10-27 12:00:00Z\n"
	log := run(t, d, rows, export.Config{URL: "?serverTimezone=Europe/Berlin", Zone: zoneNamed(t, "Europe/Berlin")})
	if !strings.Contains(log, "1 value in column at fell in an hour that the session's clock showed twice") {
		t.Errorf("the log is\n%s", log)
	}
}
