package importer_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sqoop/importer"
	"sqoop/internal/format/formattest"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

// typeCase is a stored value, and the type and text that pyarrow must find for it with Sqoop's types and with exact ones.
type typeCase struct{ sqlType, literal, plain, exact string }

var commonTypes = []typeCase{
	{"smallint", "-32768", "int32 -32768", ""},
	{"bigint", "-9223372036854775808", "int64 -9223372036854775808", ""},
	{"double precision", "0.1", "double 0.10000000000000001", ""},
	{"float4", "16777216", "float 16777216", ""},
	{"varchar(20)", "'Zoë, 東京 🙂'", "string Zoë, 東京 🙂", ""},
	{"decimal(5,2)", "-1.5", "string -1.50", "decimal128(5, 2) -1.50"},
	{"decimal(38,9)", "-99999999999999999999999999999.000000001", "string -99999999999999999999999999999.000000001",
		"decimal128(38, 9) -99999999999999999999999999999.000000001"},
	{"decimal(39,1)", "0.5", "string 0.5", ""},
	{"date", "'1969-12-31'", "int64 -118800000", "date32[day] 1969-12-31"},
	{"date", "'9999-12-31'", "int64 253402182000000", "date32[day] 9999-12-31"},
	{"time(6)", "'23:59:59.000001'", "int64 53999000", "time64[us] 23:59:59.000001"},
}

var mysqlTypes = []typeCase{
	{"tinyint(1)", "2", "bool true", "int32 2"},
	{"bit(1)", "1", "bool true", ""},
	{"int unsigned", "4294967295", "int64 4294967295", ""},
	{"bigint unsigned", "9223372036854775807", "int64 9223372036854775807", "decimal128(20, 0) 9223372036854775807"},
	{"decimal(4,0) unsigned", "9999", "string 9999", "decimal128(4, 0) 9999"},
	{"year", "2024", "int32 2024", ""},
	{"datetime(6)", "'1969-12-31 23:59:59.999999'", "int64 -32400001", "timestamp[us] 1969-12-31 23:59:59.999999"},
	{"timestamp(3) null", "'2024-02-29 12:00:00.5'", "int64 1709175600500", "timestamp[us] 2024-02-29 12:00:00.500000"},
	{"blob", "x'00ff'", "binary 0x00ff", ""},
	{"enum('a','b')", "'b'", "string b", ""},
}

var postgresTypes = []typeCase{
	{"boolean", "false", "bool false", ""},
	{"float8", "'NaN'", "double nan", ""},
	{"numeric", "1.50", "string 1.50", ""},
	{"numeric", "'NaN'", "string NaN", ""},
	{"numeric(2,-3)", "12000", "string 12000", "decimal128(5, 0) 12000"},
	{"timestamp", "'1969-12-31 23:59:59.999999'", "int64 -32400001", "timestamp[us] 1969-12-31 23:59:59.999999"},
	{"timestamptz", "'2024-02-29 12:00:00.000001+01'", "int64 1709204400000", "timestamp[us, tz=UTC] 2024-02-29 11:00:00.000001+00:00"},
	{"bytea", `'\x00ff'`, "binary 0x00ff", ""},
	{"uuid", "'00000000-0000-0000-0000-000000000001'", "string 00000000-0000-0000-0000-000000000001", ""},
	{"int[]", "'{1,2}'", "string {1,2}", ""},
}

// readout is what outside programs must find in a directory.
type readout struct {
	dir  string
	want formattest.Table
}

func importEveryType(t *testing.T, d *testenv.Database, found map[importer.Format][]readout, root string) {
	t.Helper()
	cases := slices.Concat(commonTypes, testenv.Pick(d, mysqlTypes, postgresTypes, nil))
	names, definitions, literals := []string{"id"}, "id int PRIMARY KEY", "1"
	for i, c := range cases {
		names = append(names, fmt.Sprint("c", len(cases)-i)) // not in the alphabet's order
		definitions, literals = definitions+", "+names[i+1]+" "+c.sqlType, literals+", "+c.literal
	}
	d.SQL(fmt.Sprintf("CREATE TABLE t (%s); INSERT INTO t VALUES (%s); INSERT INTO t (id) VALUES (9)", definitions, literals))
	tokyo, _ := record.LoadZone("Asia/Tokyo")
	for _, exact := range []bool{false, true} {
		want := formattest.Table{Names: names, Types: []string{"int32"}, Rows: [][]string{{"1"}, {"9"}}}
		for _, c := range cases {
			if exact && c.exact != "" {
				c.plain = c.exact
			}
			end := strings.IndexByte(c.plain, ' ')
			if c.plain[end-1] == ',' {
				end += 1 + strings.IndexByte(c.plain[end+1:], ' ')
			}
			want.Types, want.Rows[0], want.Rows[1] = append(want.Types, c.plain[:end]), append(want.Rows[0], c.plain[end+1:]), append(want.Rows[1], "NULL")
		}
		for _, format := range []importer.Format{importer.FormatParquet, importer.FormatAvro} {
			dir := filepath.Join(root, fmt.Sprint(d.Engine, format, exact))
			o := run(t, d, importer.Config{Format: format, ExactTypes: exact, TargetDir: dir, Zone: tokyo})
			found[format] = append(found[format], readout{dir, want})
			if exact == strings.Contains(o.log, "lost microseconds") {
				t.Errorf("with exact types %v:\n%s", exact, o.log)
			}
			if !exact && d.Engine != testenv.Postgres {
				testenv.WantText(t, o.log, "2 values in columns c11, c4 lost microseconds", "1 value in column c10 held neither 0 nor 1")
			}
		}
	}
}

func TestOtherProgramsReadEveryTypeAsTheDatabaseHasIt(t *testing.T) {
	testenv.Need(t, "READERS_PYTHON")
	found, root := map[importer.Format][]readout{}, t.TempDir()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) { importEveryType(t, d, found, root) })
	for program, format := range map[string]importer.Format{
		"pyarrow": importer.FormatParquet, "duckdb": importer.FormatParquet, "spark": importer.FormatParquet, "fastavro": importer.FormatAvro,
	} {
		var dirs []string
		for _, r := range found[format] {
			dirs = append(dirs, r.dir)
		}
		for i, got := range formattest.ReadWith(t, program, dirs...) {
			want := found[format][i].want
			slices.SortFunc(got.Rows, slices.Compare)
			formattest.WantRows(t, program+" in "+dirs[i], append(got.Rows, got.Names), append(want.Rows, want.Names))
			if program == "pyarrow" && !slices.Equal(got.Types, want.Types) {
				t.Errorf("%s has the types\n%q, want\n%q", dirs[i], got.Types, want.Types)
			}
		}
	}
}

var typedFormats = []importer.Format{importer.FormatAvro, importer.FormatParquet, importer.FormatSequence}

func TestAValueThatItsTypeLacksIsAnErrorThatNamesTheColumn(t *testing.T) {
	pg, my := testenv.NewDatabase(t, testenv.Postgres), testenv.NewDatabase(t, testenv.MariaDB)
	my.SQL("CREATE TABLE t (huge bigint unsigned, long_time time, odd date); INSERT INTO t VALUES (18446744073709551615, '25:00:00', '2024-00-00')")
	lite := testenv.NewDatabase(t, testenv.SQLite)
	lite.SQL("CREATE TABLE t (latin text, price decimal(3,1)); INSERT INTO t VALUES (CAST(x'e9' AS text), 1.25)")
	for _, c := range []struct {
		d          *testenv.Database
		selected   string
		exact      bool
		inSequence bool
		remedy     string
	}{
		{pg, "'NaN'::numeric(5,2) AS v", true, true, "v=String"},
		{pg, "'infinity'::date AS v", true, true, "v=String"},
		{pg, "'-infinity'::timestamp AS v", false, true, "v=String"},
		{pg, "'infinity'::timestamptz AS v", true, true, "v=String"},
		{my, "huge AS v FROM t", false, true, "--exact-types"},
		{my, "long_time AS v FROM t", true, false, "v=String"},
		{my, "odd AS v FROM t", false, true, "v=String"},
		{lite, "latin AS v FROM t", false, true, "v=BytesWritable"},
		{lite, "price AS v FROM t", true, false, "v=String"},
	} {
		for _, format := range typedFormats {
			config := importer.Config{Query: "SELECT " + c.selected + " WHERE $CONDITIONS", Mappers: 1, Format: format, ExactTypes: c.exact}
			if format != importer.FormatSequence || c.inSequence {
				testenv.WantError(t, try(t, c.d, config).err, "column v:", c.remedy)
			}
			// The remedy works.
			if _, javaType, ok := strings.Cut(c.remedy, "="); ok {
				config.JavaTypes = map[string]string{"v": javaType}
			} else {
				config.ExactTypes = true
			}
			run(t, c.d, config)
		}
	}
}

func TestDecimalPropertiesAndJavaTypes(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (a numeric(5,2), free numeric, wide numeric(40,1), day date); INSERT INTO t VALUES (1.5, 2.5, 3, '1970-01-02')")
	const avro, parquet = "sqoop.avro.logical_types.decimal.", "sqoop.parquet.logical_types.decimal."
	withDefaults := map[string]string{avro + "enable": "true", parquet + "enable": "true", avro + "default.precision": "10", avro + "default.scale": "3"}
	for _, c := range []struct {
		config importer.Config
		want   string
	}{
		{importer.Config{Format: importer.FormatAvro, Properties: map[string]string{avro + "enable": "true"}}, "decimal string decimal bigint: 1.50,2.5,3.0,86400000"},
		{importer.Config{Format: importer.FormatParquet, Properties: map[string]string{avro + "enable": "true"}}, "string string string bigint: 1.50,2.5,3.0,86400000"},
		{importer.Config{Format: importer.FormatParquet, Properties: withDefaults}, "decimal decimal string bigint: 1.50,2.500,3.0,86400000"},
		{importer.Config{Format: importer.FormatParquet, JavaTypes: map[string]string{"a": "Double", "wide": "Integer", "day": "String"}},
			"double string int string: 1.5,2.5,3,1970-01-02"},
		{importer.Config{Format: importer.FormatAvro, ExactTypes: true, JavaTypes: map[string]string{"a": "String", "free": "Float", "day": "Long"}},
			"string float string bigint: 1.50,2.5,3.0,86400000"},
	} {
		c.config.Mappers = 1
		if o := run(t, d, c.config); strings.Join(o.types, " ")+": "+o.rows[0] != c.want {
			t.Errorf("got %q: %q, want %s", o.types, o.rows, c.want)
		}
	}
	withDefaults[avro+"default.scale"] = "0"
	testenv.WantError(t, try(t, d, importer.Config{Format: importer.FormatAvro, Mappers: 1, Properties: withDefaults}).err, "column free", "decimal(10,0)")
}

func TestASkippedHourIsCounted(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (at datetime); INSERT INTO t VALUES ('2024-03-31 02:30:00'), ('2024-10-27 02:30:00')")
	berlin, _ := record.LoadZone("Europe/Berlin")
	o := run(t, d, importer.Config{Format: importer.FormatAvro, Mappers: 1, Zone: berlin})
	o.want(t, "1711848600000", "1729992600000")
	testenv.WantText(t, o.log, "1 value in column at fell in an hour that the local clock skipped")
}

func TestColumnsThatCollideAreNamed(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL(`CREATE TABLE t ("a b" int, "ab" int)`)
	for _, format := range typedFormats {
		testenv.WantError(t, try(t, d, importer.Config{Format: format, Mappers: 1}).err, `"a b" and "ab"`)
	}
}

func TestExactTextKeepsNumbersAndFractions(t *testing.T) {
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (flag tinyint(1), at time(3)); INSERT INTO t VALUES (2, '01:02:03.045')")
		run(t, d, importer.Config{ExactTypes: true, Mappers: 1}).want(t, "2,01:02:03.045")
	})
}
