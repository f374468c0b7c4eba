package importer_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sqoop/importer"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

type typed struct{ sqlType, value, want string }

func TestTypes(t *testing.T) {
	testenv.Each(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		cases := testenv.Pick(d, []typed{
			{"FLOAT", "1.2345678", "1.2345678"}, {"INT(5) ZEROFILL", "42", "42"}, {"DECIMAL(6,2) ZEROFILL", "0.5", "0.50"},
			{"BIT(64)", "18446744073709551615", "18446744073709551615"}, {"BIT(10)", "513", "513"}, {"YEAR", "2024", "2024"},
			{"TIME", "'-100:00:01'", "-100:00:01"}, {"TINYINT(1)", "7", "true"}, {"MEDIUMINT UNSIGNED", "16777215", "16777215"},
			{"VARCHAR(9) CHARSET latin1", "'café'", "café"}, {"VARCHAR(9) COLLATE utf8mb4_bin", "'abc'", "abc"}, {"BINARY(2)", "'A'", "41 00"},
			{"JSON", `'{"a": "é"}'`, `{"a": "é"}`}, {"DATETIME(6)", "'2024-01-01 00:00:00.000100'", "2024-01-01 00:00:00.0001"},
		}, []typed{
			{"money", "-1234.5", "-1234.5"}, {"bit(1)", "B'1'", "true"}, {"bit(3)", "B'101'", "101"}, {"timetz", "'10:00+02'", "10:00:00+02"},
			{"date", "'-infinity'", "-infinity"}, {"date", "'0044-03-15 BC'", "0044-03-15 BC"}, {"date", "'5874897-12-31'", "5874897-12-31"},
			{"timestamp", "'294276-12-31 23:59:59.5'", "294276-12-31 23:59:59.5"}, {"timestamptz", "'infinity'", "infinity"},
			{"timestamptz", "'1800-01-01 00:00:00+00'", "1800-01-01 00:00:00.0"}, {"float8", "'-0'", "-0.0"}, {"float8", "1e23", "1.0E23"},
			{"numeric(3,-2)", "12345", "12300"}, {"int2", "-3", "-3"}, {"inet", "'127.0.0.1/8'", "127.0.0.1/8"},
		}, []typed{
			{"DECIMAL(9,2)", "5", "5.00"}, {"DECIMAL(9,2)", "0.125", "0.125"}, {"REAL", "100", "100.0"}, {"BOOLEAN", "'TRUE'", "true"},
			{"DATETIME", "'2024-02-29T10:00:00.50+02:00'", "2024-02-29 08:00:00.5"}, {"DATE", "'2024-02-29'", "2024-02-29"},
			{"BLOB", "X'00ff'", "00 ff"}, {"", "1.5", "1.5"}, {"TIME", "'09:05'", "09:05:00"},
		})
		var columns, values, want []string
		for i, c := range cases {
			columns, values, want = append(columns, fmt.Sprintf("c%d %s", i, c.sqlType)), append(values, c.value), append(want, c.want)
		}
		d.SQL(fmt.Sprintf("CREATE TABLE t (%s); INSERT INTO t VALUES (%s)", strings.Join(columns, ", "), strings.Join(values, ", ")))
		run(t, d, importer.Config{Mappers: 1}).want(t, strings.Join(want, ","))
		run(t, d, importer.Config{Mappers: 1, Query: "SELECT * FROM t WHERE $CONDITIONS", Direct: true}).want(t, strings.Join(want, ","))
	})
}

func TestSQLiteValuesThatDoNotFitTheirColumn(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (day DATE); INSERT INTO t VALUES ('2024-02-29T10:00')")
	testenv.WantError(t, try(t, d, importer.Config{Mappers: 1}).err, "column day", "2024-02-29T10:00", "--map-column-java day=String")
	run(t, d, importer.Config{Mappers: 1, JavaTypes: map[string]string{"day": "String"}}).want(t, "2024-02-29T10:00")
}

func TestLargeObjectsStayInline(t *testing.T) {
	const size = 20 << 20 // above MySQL's packet, and Sqoop's limit for a large object
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL(fmt.Sprintf("CREATE TABLE t (id INT, body %s); INSERT INTO t VALUES (1, 'a'), (2, REPEAT('x', %d)), (3, 'b')",
			testenv.Pick(d, "LONGTEXT", "TEXT", ""), size))
		run(t, d, importer.Config{Mappers: 1}).want(t, "1,a", "2,"+strings.Repeat("x", size), "3,b")
	})
}

func TestMySQLDatesFollowTheURL(t *testing.T) {
	tokyo, err := record.LoadZone("Asia/Tokyo")
	testenv.Must(t, err)
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.SQL(`SET sql_mode = ''; CREATE TABLE t (d DATE, dt DATETIME, ts TIMESTAMP NULL);
			INSERT INTO t VALUES ('0000-00-00', '2024-01-01 00:00:00', '2024-01-01 00:00:00')`)
		for params, want := range map[string]string{
			"": "null,2024-01-01 00:00:00.0,2024-01-01 00:00:00.0",
			"?serverTimezone=UTC&zeroDateTimeBehavior=convertToNull":         "null,2024-01-01 00:00:00.0,2024-01-01 09:00:00.0",
			"?serverTimezone=GMT%2B8&zeroDateTimeBehavior=round":             "0001-01-01,2024-01-01 00:00:00.0,2024-01-01 01:00:00.0",
			"?connectionTimeZone=SERVER":                                     "null,2024-01-01 00:00:00.0,2024-01-01 09:00:00.0",
			"?connectionTimeZone=GMT+8&forceConnectionTimeZoneToSession=yes": "null,2024-01-01 00:00:00.0,2024-01-01 09:00:00.0",
		} {
			o := run(t, d, importer.Config{URL: params, Mappers: 1, Zone: tokyo})
			o.want(t, want)
			testenv.WantText(t, o.log, "1 value in column d held a zero date")
		}
		testenv.WantError(t, try(t, d, importer.Config{URL: "?zeroDateTimeBehavior=EXCEPTION", Mappers: 1}).err, "column d", "zero date")
		run(t, d, importer.Config{Mappers: 1, Columns: []string{"d", "dt"}, JavaTypes: map[string]string{"d": "String", "dt": "String"}}).
			want(t, "0000-00-00,2024-01-01 00:00:00.0")
	})
}

func TestPostgresSessionsTakeTheMappersZoneAndNoOtherDefault(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(fmt.Sprintf(`CREATE SCHEMA s; CREATE TABLE s.t (at timestamptz); INSERT INTO s.t VALUES ('2021-11-07 05:30:00+00');
		ALTER DATABASE %s SET DateStyle = 'German'; ALTER DATABASE %[1]s SET statement_timeout = '300ms'`, d.Name))
	for zone, want := range map[string]string{
		"America/New_York": "2021-11-07 01:30:00.0,2021-11-07 01:30:00-04,", "GMT+5:30": "2021-11-07 11:00:00.0,2021-11-07 11:00:00+05:30,",
	} {
		o := run(t, d, importer.Config{
			URL: "?currentSchema=s", Query: "SELECT at, at::text, pg_sleep(0.4) FROM t WHERE $CONDITIONS", Mappers: 1,
			Properties: map[string]string{"mapreduce.map.java.opts": "-Xmx1g -Duser.timezone=" + zone},
		})
		o.want(t, want)
		if strings.Contains(o.log, "showed twice") != (zone == "America/New_York") {
			t.Errorf("%s:\n%s", zone, o.log)
		}
	}
}

func TestDirectPostgresIsCopysCSV(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(`CREATE TABLE t (s text, n numeric, a int[], at timestamptz); INSERT INTO t VALUES
		('', 1.50, '{1,2}', now()), (NULL, NULL, NULL, NULL), ('a"b\c''d', 'NaN', '{}', 'infinity'), ('\N', 0, NULL, NULL), (E'x|y\r', 1, NULL, NULL)`)
	marker := new(`\N`)
	for options, text := range map[string]importer.Text{
		"": {}, `DELIMITER '|' NULL '\N' ESCAPE '\'`: {FieldsTerminatedBy: "|", EscapedBy: `\`, NullString: marker, NullNonString: marker},
		`QUOTE '''' FORCE QUOTE *`: {EnclosedBy: "'", EncloseAll: true},
	} {
		o := run(t, d, importer.Config{Direct: true, Text: text})
		if want := testenv.Lines(d.SQL("COPY t TO STDOUT CSV " + options)); len(o.parts) != 1 || !slices.Equal(o.parts[0], want) {
			t.Errorf("%s:\ngot  %q\nwant %q", options, o.parts, want)
		}
	}
	d.SQL("CREATE TABLE flags AS SELECT n > 2 AS b FROM generate_series(1, 5) n")
	o := run(t, d, importer.Config{Table: "flags", Direct: true, DirectSplitSize: 4, ConnectorArgs: []string{"--boolean-true-string", "y", "--boolean-false-string=n"}})
	if got := fmt.Sprint(o.parts); got != "[[n n] [y y] [y]]" {
		t.Errorf("got %s", got)
	}
}

func TestDirectMySQLIsTheServersText(t *testing.T) {
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.SQL(`CREATE TABLE t (d DOUBLE, fixed DOUBLE(9,3), z INT(5) ZEROFILL, at DATETIME(2), y YEAR); INSERT INTO t (d) VALUES
			(1e14), (1e15), (1.5e15), (1234567890123456.7), (123456789012345678), (1e-15), (1.25e-15), (1e-16), (-0.1), (1e300), (0);
			INSERT INTO t VALUES (1, 2.5, 42, '2024-01-01', 0);
			CREATE TABLE words (n INT, s TEXT, day DATE); INSERT INTO words VALUES (1, 'it''s\n"x"\\', '2024-01-01'), (NULL, NULL, NULL)`)
		run(t, d, importer.Config{Direct: true, Mappers: 1, ConnectorArgs: []string{"--single-transaction"}}).wantQuery(t, d, "SELECT * FROM t")
		run(t, d, importer.Config{Table: "words", Direct: true, Mappers: 1, Text: importer.Text{EnclosedBy: "'", EscapedBy: `\`}}).
			want(t, `1,'it\'s\n\"x\"\\','2024-01-01'`, "NULL,NULL,NULL")
		testenv.WantError(t, try(t, d, importer.Config{Direct: true, ConnectorArgs: []string{"--where=1"}}).err, "--where, after --, is not supported")
	})
}

func TestPropertiesAndNamesShapeThePaths(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL(`CREATE TABLE "../up" (id INTEGER PRIMARY KEY); INSERT INTO "../up" VALUES (1)`)
	warehouse := t.TempDir()
	for range 2 {
		run(t, d, importer.Config{Table: "../up", WarehouseDir: warehouse, Append: true, Properties: map[string]string{
			"mapreduce.output.basename": "day", "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
		}})
	}
	got, _ := filepath.Glob(warehouse + "/*/*")
	if want := warehouse + "/..%2Fup/day-m-0000"; !slices.Equal(got, []string{want + "0", want + "1"}) {
		t.Fatalf("got %q", got)
	}
}
