package main

import (
	"testing"

	"sqoop/internal/testenv"
)

// The second run has another zone, in which the first row's time does not exist.
func TestAMergeLeavesTheOtherRowsAsHiveReadsThem(t *testing.T) {
	t.Parallel()
	const (
		columns = "code day born at note"
		kept    = "a|1500-02-28|2024-03-10 02:30:00|2020-01-01 12:00:00|first"
	)
	w := newWarehouse(t, testenv.Postgres)
	w.SQL(`CREATE TABLE t (code char(4), day date, born timestamp, at timestamp, note varchar(9), PRIMARY KEY (code, born));
		INSERT INTO t VALUES ('a', '1500-02-28', '2024-03-10 02:30', '2020-01-01 12:00', 'first'), ('b', '2000-01-01', '2024-07-01 12:00', '2020-01-01 12:00', 'old')`)
	formats := []string{"parquet"}
	if testenv.Exhaustive() {
		formats = append(formats, "avro")
	}
	merge := func(zone, table, flags string) {
		w.ok("TZ=" + zone + " " + w.byName(table) + "-m 1 --incremental lastmodified --check-column at --merge-key code,born " + flags)
	}
	for _, format := range formats {
		w.hql("CREATE TABLE in_" + format + " (code char(4), day date, born timestamp, `at` timestamp, note varchar(9)) STORED AS " + format)
		// Hive's own file has its own zone and calendar.
		w.hql("INSERT INTO in_" + format + " VALUES ('h', '1500-02-28', '1500-02-28 10:00:00', '2019-07-01 12:00:00', 'by Hive')")
		merge("Asia/Tokyo", "in_"+format, "")
	}
	w.SQL(`UPDATE t SET at = '2021-01-01 12:00', note = 'new' WHERE code = 'b'`)
	for _, format := range formats {
		merge("America/New_York", "in_"+format, "--last-value 2020-06-01")
		w.wantRows("in_"+format, columns, kept, "b|2000-01-01|2024-07-01 12:00:00|2021-01-01 12:00:00|new",
			"h|1500-02-28|1500-02-28 10:00:00|2019-07-01 12:00:00|by Hive")
	}
}

func TestAMergeFindsTheOldColumnsAsHiveDoes(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.SQLite)
	w.SQL("CREATE TABLE t (id INT PRIMARY KEY, note TEXT); INSERT INTO t VALUES (1, 'kept'), (2, 'new')")
	for table, c := range map[string]struct{ oldName, byPlace string }{
		"by_name":  {oldName: "NOTE", byPlace: "false"},
		"by_place": {oldName: "c1", byPlace: "true"},
	} {
		dir := testenv.SharedCluster(t).NewDir().Join(table).String()
		w.ok("sqoop import --connect " + w.URL + " -m 1 --as-parquetfile --target-dir " + dir +
			" --query 'SELECT id, note AS " + c.oldName + " FROM t WHERE id = 1 AND $CONDITIONS'")
		w.hql("CREATE EXTERNAL TABLE " + table + " (id bigint, note string) STORED AS parquet LOCATION '" + dir + "' " +
			"TBLPROPERTIES ('parquet.column.index.access' = '" + c.byPlace + "')")
		w.ok(w.byName(table) + "-m 1 --where 'id = 2' --merge-key id --strict")
		w.wantRows(table, "id note", "1|kept", "2|new")
	}
}
