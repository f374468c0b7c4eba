package main

import (
	"fmt"
	"slices"
	"testing"

	"sqoop/internal/testenv"
)

// wantExported compares what an export of a table's files writes with what Hive reads.
func (w *warehouse) wantExported(table string, want ...string) {
	w.t.Helper()
	w.wantRows(table, "a b c", want...)
	w.SQL("DELETE FROM back")
	w.ok(w.exportOf(table) + "--strict")
	got := testenv.Lines(w.SQL("SELECT a || '|' || coalesce(b, '∅') || '|' || coalesce(c, '∅') FROM back ORDER BY a"))
	if !slices.Equal(got, want) {
		w.t.Errorf("%s:\ngot  %q\nwant %q", table, got, want)
	}
}

func (w *warehouse) exportOf(table string) string {
	return "sqoop " + exportTo(w.Database) + w.access + "--table back --hcatalog-database $DB --hcatalog-table " + table + " "
}

func TestParquetIsMatchedByPlaceWhereHiveDoesSo(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL("CREATE TABLE t (x INT PRIMARY KEY, y TEXT); INSERT INTO t VALUES (1, 'one'); CREATE TABLE back (a INT, b TEXT, c TEXT)")
	w.ok(w.into("files") + "-m 1 --as-parquetfile")
	over := " (a int, b string, c string) STORED AS PARQUET LOCATION '" + w.dir() + "/files'"
	w.hql("CREATE EXTERNAL TABLE placed" + over + " TBLPROPERTIES ('parquet.column.index.access' = 'TRUE')")
	w.wantExported("placed", "1|one|∅")
	w.hql("CREATE EXTERNAL TABLE named" + over)
	w.fails(w.exportOf("named"), "none of its fields (x, y) is a column")
	w.hql("CREATE EXTERNAL TABLE lines (a int, b string, c string) LOCATION '" + w.dir() + "/files'")
	w.fails(w.exportOf("lines"), "it holds Parquet, and Hive reads it as text")

	// An import must then leave no column out of the files.
	w.SQL("DROP TABLE t; CREATE TABLE t (a INT PRIMARY KEY, c TEXT); INSERT INTO t VALUES (2, 'two')")
	w.ok(w.byName("placed") + "-m 1")
	w.wantExported("placed", "1|one|∅", "2|∅|two")
}

func TestEachPartitionIsExportedByItsOwnDescription(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL("CREATE TABLE t (a INT PRIMARY KEY, b TEXT); INSERT INTO t VALUES (1, 'x'), (2, 'y'), (3, 'z'); CREATE TABLE back (a INT, b TEXT, c TEXT)")
	w.hql("CREATE TABLE t (a int, b string) PARTITIONED BY (k int)")
	for i, format := range []string{"TEXTFILE", "AVRO", "PARQUET"} {
		w.hql("ALTER TABLE t SET FILEFORMAT " + format)
		w.ok(fmt.Sprintf("%s -m 1 --where 'a = %d' --hcatalog-partition-keys k --hcatalog-partition-values %[2]d", w.byName("t"), i+1))
	}
	w.hql("ALTER TABLE t ADD COLUMNS (c string)")
	w.wantExported("t", "1|x|∅", "2|y|∅", "3|z|∅")
	w.hql("ALTER TABLE t REPLACE COLUMNS (a int, c string, b string)")
	w.fails(w.exportOf("t"), "names its columns otherwise than the table", "--hs2-url")
}

func TestATableThatWeWouldReadOtherwiseThanHiveIsNotExported(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.SQLite)
	w.SQL("CREATE TABLE t (a INT PRIMARY KEY); CREATE TABLE back (a INT, b TEXT, c TEXT)")
	const lazy = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' WITH SERDEPROPERTIES "
	const aliases = `{"type":"record","name":"r","fields":[{"name":"a","type":"int","aliases":["x"]}]}`
	for i, c := range []struct{ storage, want string }{
		{"TBLPROPERTIES ('skip.footer.line.count' = '1')", "skip.footer.line.count"},
		{"STORED AS PARQUET TBLPROPERTIES ('skip.header.line.count' = '1')", "skip.header.line.count=1"},
		{"TBLPROPERTIES ('textinputformat.record.delimiter' = '|')", "its rows end in"},
		{"TBLPROPERTIES ('hive.serialization.decode.binary.as.base64' = 'false')", "not in base64"},
		{"STORED AS AVRO TBLPROPERTIES ('avro.schema.literal' = '" + aliases + "')", "an Avro schema of its own"},
		{lazy + "('serialization.encoding' = 'GBK')", "serialization.encoding, which is not followed"},
		{lazy + "('timestamp.formats' = 'millis')", "timestamp.formats, which is not followed"},
		{lazy + "('some.new.setting' = '1')", "some.new.setting, which is not followed"},
		{"STORED AS PARQUET TBLPROPERTIES ('spark.sql.sources.provider' = 'hudi')", "in the format hudi"},
		{"STORED AS PARQUET TBLPROPERTIES ('metadata_location' = '/nowhere')", "in the format iceberg"},
	} {
		table := fmt.Sprint("t", i)
		w.hql("CREATE TABLE " + table + " (a int, b binary, c timestamp) " + c.storage)
		w.fails(w.exportOf(table)+"--strict", c.want)
	}

	// HiveServer2 would find no rows in it, and an import's would never be seen.
	w.hql("CREATE TABLE delta (a int) STORED AS SEQUENCEFILE TBLPROPERTIES ('spark.sql.sources.provider' = 'DELTA')")
	w.useServer()
	w.fails(w.exportOf("delta"), "in the format delta")
	w.fails(w.byName("delta"), "in the format delta")
}

func TestTextIsUnescapedAsHiveDoesIt(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL(`CREATE TABLE t (a INT PRIMARY KEY, b TEXT, c TEXT); INSERT INTO t VALUES (1, 'x\ny', '\\n\t'); CREATE TABLE back (LIKE t)`)
	w.ok(w.into("t") + "-m 1")
	w.hql(`ALTER TABLE t SET SERDEPROPERTIES ('escape.delim' = '\\')`)
	w.wantRows("t", "a b c", "1|x\ny|\\nt")
	w.ok(w.exportOf("t") + "--strict")
	if got := w.SQL(`SELECT count(*) FROM back WHERE b = E'x\ny' AND c = '\nt'`); got != "1" {
		t.Error(w.SQL("TABLE back"))
	}
}

func TestValuesThatDoNotFitTheHiveTableAreCounted(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.Postgres)
	w.SQL(`CREATE TABLE t (a INT, b TEXT, c NUMERIC(6,3)); CREATE TABLE back (LIKE t);
		INSERT INTO t VALUES (-128, 'é€é', 1.2), (300, 'abcd', 1.239)`)
	for _, format := range []string{"text", "parquet"} {
		w.ok(w.into(format) + "-m 1 --exact-types --as-" + format + "file")
		w.ok(w.exportOf(format) + "--strict")
		w.hql("CREATE EXTERNAL TABLE narrow_" + format + " (a tinyint, b varchar(3), c decimal(6,2)) STORED AS " + format + "file LOCATION '" + w.dir() + "/" + format + "'")
		w.wantRows("narrow_"+format, "a b c", "-128|é€é|1.20", "∅|abc|1.24")
		w.fails(w.exportOf("narrow_"+format)+"--strict", "3 values in columns a, b, c did not fit the Hive table's type")
	}
}
