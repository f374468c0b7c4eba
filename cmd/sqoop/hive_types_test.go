package main

import (
	"strings"
	"testing"

	"sqoop/internal/testenv"
)

const (
	edgeSource = `CREATE TABLE t (id int PRIMARY KEY, tiny int2, small int2, big int8, ok boolean, ratio4 float4, ratio float8, price numeric(9,2),
		wide numeric(38,10), code char(4), label varchar(6), name text, bytes bytea, day date, at timestamp);
		INSERT INTO t VALUES
		(1, -128, -32768, -9223372036854775808, false, -3.4028235e38, 4.9e-324, -9999999.99, -9999999999999999999999999999.9999999999,
			'a', ' é ', E'a\nb\r\001\002\\n\\', '\x00ff0a0d015c', '0001-01-01', '0001-01-01 00:00:00'),
		(2, 127, 32767, 9223372036854775807, true, 0.1, 1.7976931348623157e308, 0.01, 0.0000000001,
			'東京😀x', '東京😀東京😀', '\N', '', '9999-12-31', '9999-12-31 23:59:59.999'),
		(3, 0, 0, 0, NULL, 'NaN', '-Infinity', 0, 0, '', '', '', 'YQ==', '1582-10-04', '1500-02-28 12:00:00.001'),
		(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
		(5, 1, 1, 1, true, 1, 1, 1, 1, 'null', 'null', 'null', '\x5c4e', '1969-12-31', '1899-12-31 23:59:59.5')`
	edgeColumns = `(id int, tiny tinyint, small smallint, big bigint, ok boolean, ratio4 float, ratio double, price decimal(9,2),
		wide decimal(38,10), code char(4), label varchar(6), name string, bytes binary, day date, at timestamp)`
	edgeExpressions = "id tiny small big lower(string(ok)) ratio4 ratio price wide code label name hex(bytes) day at"
	// Hive 4.0.1's vectorized reader of text garbles a binary value after an escaped string, also in its own files.
	textByRows  = "SET hive.vectorized.use.vector.serde.deserialize = false"
	escapedText = `ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' WITH SERDEPROPERTIES ('escape.delim' = '\\', 'serialization.escape.crlf' = 'true') `
)

var edgeRows = []string{
	"1|-128|-32768|-9223372036854775808|false|-3.4028235E38|4.9E-324|-9999999.99|-9999999999999999999999999999.9999999999|a| é |a\nb\r\x01\x02\\n\\|00FF0A0D015C|0001-01-01|0001-01-01 00:00:00",
	`2|127|32767|9223372036854775807|true|0.1|1.7976931348623157E308|0.01|0.0000000001|東京😀x|東京😀東京😀|\N||9999-12-31|9999-12-31 23:59:59.999`,
	"3|0|0|0|∅|NaN|-Infinity|0.00|0.0000000000||||59513D3D|1582-10-04|1500-02-28 12:00:00.001",
	"4|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅|∅",
	"5|1|1|1|true|1.0|1.0|1.00|1.0000000000|null|null|null|5C4E|1969-12-31|1899-12-31 23:59:59.5",
}

// edgeFormats are the ways to store a table. We write the files of the first three.
var edgeFormats = []struct{ table, storage string }{
	{"in_text", escapedText + "STORED AS TEXTFILE"},
	{"in_parquet", "STORED AS PARQUET"},
	{"in_avro", "STORED AS AVRO"},
	{"in_sequence", escapedText + "STORED AS SEQUENCEFILE"},
	{"in_orc", "STORED AS ORC"},
}

func TestHiveReadsTheEdgesOfEachTypeInEachFormat(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL(edgeSource)
	w.useServer()
	for _, f := range edgeFormats {
		w.hql("CREATE TABLE " + f.table + " " + edgeColumns + " " + f.storage)
		w.ok("TZ=America/New_York " + w.byName(f.table) + "-m 1 --exact-types --strict")
		w.wantRows(f.table, edgeExpressions, edgeRows...)
		w.wantRows(f.table+" WHERE code = cast('a' AS char(4))", "id", "1")
	}
	if !testenv.Exhaustive() {
		return
	}
	// A job reads with Hive's vectorized readers, which are other code.
	w.hql("SET hive.fetch.task.conversion = none")
	w.hql(textByRows)
	for _, f := range edgeFormats {
		w.wantRows(f.table, edgeExpressions, edgeRows...)
	}
}

func TestFilesThatHiveWroteAreExportedAsItReadsThem(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL(edgeSource + "; CREATE TABLE back (LIKE t)")
	w.hql("CREATE TABLE given " + edgeColumns + " " + escapedText)
	w.ok(w.byName("given") + "-m 1 --exact-types")
	w.hql(textByRows)
	want := w.SQL("SELECT * FROM t ORDER BY id")
	export := func(access, table string) {
		w.SQL("DELETE FROM back")
		w.ok("TZ=Asia/Tokyo sqoop " + exportTo(w.Database) + access + "--strict --table back --hcatalog-database $DB --hcatalog-table " + table)
		if got := w.SQL("SELECT * FROM back ORDER BY id"); got != want {
			t.Errorf("%s %s:\ngot  %s\nwant %s", table, access, got, want)
		}
	}
	// Hive can't write its narrow integers into Avro.
	const selected = "id, int(tiny) AS tiny, int(small) AS small, big, ok, ratio4, ratio, price, wide, code, label, name, bytes, day, at"
	for _, f := range edgeFormats[:3] {
		w.hql("CREATE TABLE " + f.table + " " + f.storage + " AS SELECT " + selected + " FROM given")
		w.wantRows(f.table, edgeExpressions, edgeRows...)
		export("", f.table)
	}
	if testenv.Exhaustive() {
		w.useServer()
		export(w.access, "in_parquet")
	}
}

func TestWhatHivesOwnWriterLosesIsCounted(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL(`CREATE TABLE t (id int PRIMARY KEY, name text, at timestamp);
		INSERT INTO t VALUES (1, E'a\nb', '2024-02-29 12:00:00.000001'), (2, E'c\001d', '1582-10-14'), (3, '\N', '1969-12-31 23:59:59.5')`)
	w.useServer()
	const columns = " (id int, items array<int>, name string, at timestamp) "
	for table, c := range map[string]struct {
		storage string
		want    []string
	}{
		"lines":   {"CLUSTERED BY (id) INTO 1 BUCKETS", []string{"2 values in column name held a delimiter or a line break"}},
		"records": {"STORED AS SEQUENCEFILE", []string{"1 value in column name held a delimiter"}},
		"stripes": {"STORED AS ORC", []string{"1 value in column at fell between 1582-10-05", "1 value in column at fell within the last second"}},
		"millis":  {"CLUSTERED BY (id) INTO 1 BUCKETS STORED AS AVRO", []string{"1 value in column at lost microseconds"}},
	} {
		w.hql("CREATE TABLE " + table + columns + c.storage)
		allowed := ""
		if table == "millis" {
			allowed = " --allow hive-moved-time"
		}
		testenv.WantText(t, w.fails(w.byName(table)+"-m 1 --strict"+allowed, "--strict stops"), c.want...)
		w.wantRows(table, "id")
	}
	_, log := w.ok(w.byName("records") + "-m 1 --hive-delims-replacement _")
	testenv.WantText(t, log, "1 value in column name had the same text as the table's NULL")
	if strings.Contains(log, "held a delimiter") {
		t.Error(log)
	}
	w.wantRows("records", "id size(items) name", "1|-1|a_b", "2|-1|c_d", "3|-1|∅")
}

// Hive's Parquet has no padding in a CHAR, and files that were loaded before the column became one may have it.
func TestAMergeMatchesAPaddedKey(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL("CREATE TABLE t (code char(4) PRIMARY KEY, v text); INSERT INTO t VALUES ('a', 'old'), ('b', 'old')")
	load := w.into("t") + "-m 1 --as-parquetfile "
	w.ok(load)
	w.hql("ALTER TABLE t CHANGE code code char(4)")
	w.ok("sqoop verify " + strings.TrimPrefix(load, "sqoop import "))
	w.SQL("UPDATE t SET v = 'new' WHERE code = 'a'")
	w.ok(load + `--merge-key code --where "code = 'a'"`)
	w.wantRows("t", "code v", "a|new", "b|old")
}

func TestHiveShowsTimestampsWhateverTheLocalZoneIsCalled(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL("CREATE TABLE t (at timestamp); INSERT INTO t VALUES ('2024-01-01 12:00'), ('2024-07-01 12:00')")
	load := w.into("t") + "-m 1 --as-parquetfile --exact-types --hive-overwrite --strict"
	// The first is /etc/localtime as a copy, and the second a copy from another edition of the rules.
	w.ok("cp /usr/share/zoneinfo/Europe/Berlin copied && (cat copied; echo) >other")
	for _, zone := range []string{"$PWD/copied", "EST"} {
		w.ok("TZ=" + zone + " " + load)
		w.wantRows("t", "at", "2024-01-01 12:00:00", "2024-07-01 12:00:00")
	}
	w.fails("TZ=$PWD/other "+load, "1 value in column at had another offset", "unknown-zone")
}

func TestNullsThatHiveReadsAsValuesAreCounted(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL("CREATE TABLE t (id int PRIMARY KEY, day date, bytes bytea, name text, ok boolean); INSERT INTO t VALUES (1)")
	_, log := w.ok(w.into("t") + `-m 1 --null-string '\\N'`)
	testenv.WantText(t, log, "1 value in column day were NULL", "1 value in column bytes were NULL")
	w.wantRows("t", "day hex(bytes) name ok", "null|9EE965|∅|∅")

	w.hql("ALTER TABLE t SET SERDEPROPERTIES ('serialization.null.format' = 'null')")
	w.ok(w.into("t") + "-m 1 --hive-overwrite --strict")
	w.wantRows("t", "day hex(bytes) name ok", "∅|∅|∅|∅")

	w.SQL("UPDATE t SET name = ''")
	spread := "-m 1 --create-hcatalog-table --hcatalog-partition-keys ok,name --strict"
	for range 2 {
		log = w.fails(w.byName("spread")+spread, "--strict stops")
		testenv.WantText(t, log, "1 value in column ok were NULL", "1 value in column name were empty")
		w.useServer()
	}
}

func TestACommandThatStrictStoppedCanStillCreateItsTable(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL(`CREATE TABLE t (id int PRIMARY KEY, name text); INSERT INTO t VALUES (1, E'a\001b')`)
	w.useServer()
	load := w.byName("t") + "-m 1 --create-hcatalog-table --hcatalog-storage-stanza 'stored as sequencefile' --strict "
	w.fails(load, "held a delimiter")
	w.fails(load, "held a delimiter") // and not that the table exists
	if !testenv.Exhaustive() {
		return
	}
	w.ok(load + "--hive-drop-import-delims")
	w.wantRows("t", "name", "ab")
	w.fails(load, "already exists")
}

func TestTextThatHiveMisreadsInSpiteOfEscapesIsCounted(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL(`CREATE TABLE t (name text, at timestamp, clock time); INSERT INTO t VALUES (E'\ufeffa:b', '2024-02-29 12:00', '12:00')`)
	_, log := w.ok(w.into("t") + "-m 1 --exact-types --fields-terminated-by :")
	testenv.WantText(t, log, "1 value in column at held the delimiter", "1 value in column name began a file with a byte order mark")
	w.wantRows("t", "name at clock", "a:b|∅|12:00:00")
}
