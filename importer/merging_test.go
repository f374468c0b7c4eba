package importer_test

import (
	"path/filepath"
	"strings"
	"testing"

	"sqoop/importer"
	"sqoop/internal/storage"
	"sqoop/internal/testenv"
)

func mergeBy(key string) importer.Config {
	return importer.Config{Incremental: importer.IncrementalLastModified, CheckColumn: "at", MergeKey: []string{key}, Mappers: 1}
}

func TestTheFirstRunOfAMergeLeavesOneRowForEachKey(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (k INTEGER, v TEXT, at TIMESTAMP);" +
		"INSERT INTO t VALUES (1, 'new', '2021-01-01'), (1, 'old', '2020-01-01'), (2, 'only', '2020-01-01')")
	testenv.EachFileSystem(t, func(t *testing.T, dir storage.Location) {
		c := mergeBy("k")
		c.TargetDir = dir.Join("text").String()
		o := run(t, d, c)
		o.want(t, "1,new,2021-01-01 00:00:00.0", "2,only,2020-01-01 00:00:00.0")
		testenv.WantText(t, o.log, "dropped 1 row,", "collapsed-rows")

		c.TargetDir = dir.Join("parquet").String()
		c.Format = importer.FormatParquet
		run(t, d, c).want(t, "1,new,1609459200000", "2,only,1577836800000")

		c = mergeBy("v")
		c.TargetDir = dir.Join("unique").String()
		o = run(t, d, c)
		if _, isKept := testenv.Tree(t, dir)["unique/part-m-00000"]; !isKept || len(o.rows) != 3 || strings.Contains(o.log, " WARN ") {
			t.Errorf("a unique key changed the files, or gave a warning:\n%s", o.log)
		}
	})
}

func TestAFirstRunWhoseRowsCannotBeMatched(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (id INTEGER PRIMARY KEY, at TIMESTAMP, address TEXT);" +
		"INSERT INTO t VALUES (7, '2020-01-01', 'Flat B' || char(10) || '12, High Street, Leeds'), (12, '2020-01-01', 'the real twelve')")
	c := mergeBy("id")
	c.TargetDir = filepath.Join(t.TempDir(), "out")
	testenv.WantText(t, run(t, d, c).log, "not-merged")

	d.SQL("INSERT INTO t VALUES (13, '2021-01-01', 'x')")
	c.LastValue = "2020-06-01"
	testenv.WantError(t, try(t, d, c).err, "record 2 of", "may be a piece")

	// No later merge could tell this piece from a row.
	d.SQL("UPDATE t SET address = 'Flat B' || char(10) || '12,2030-01-01,Leeds' WHERE id = 7")
	testenv.WantError(t, try(t, d, mergeBy("id")).err, "4 records and not 3")
}

func TestAStrictMergeThatCollapsesRowsPublishesNothing(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (order_id INTEGER, line_no INTEGER, at TIMESTAMP, PRIMARY KEY (order_id, line_no));" +
		"INSERT INTO t VALUES (1, 1, '2021-01-01'), (1, 2, '2020-01-01'), (2, 1, '2020-01-01'), (2, 2, '2020-01-01')")
	c := mergeBy("order_id")
	c.TargetDir = filepath.Join(t.TempDir(), "out")
	c.LastValue = "2020-06-01"
	run(t, d, importer.Config{TargetDir: c.TargetDir, Mappers: 1})
	c.Properties = map[string]string{"sqoop.strict": "true", "sqoop.allow": "partial-merge-key"}
	testenv.WantError(t, try(t, d, c).err, "dropped 2 rows", "--merge-key order_id,line_no", "--allow collapsed-rows")
}

func TestAMergeWithoutAJobFindsANewColumn(t *testing.T) {
	t.Parallel()
	for _, format := range []importer.Format{importer.FormatText, importer.FormatParquet} {
		d := testenv.NewDatabase(t, testenv.SQLite)
		d.SQL("CREATE TABLE t (id INTEGER PRIMARY KEY, at TIMESTAMP); INSERT INTO t VALUES (1, '2020-01-01'), (2, '2020-01-01')")
		c := mergeBy("id")
		c.Format = format
		c.TargetDir = filepath.Join(t.TempDir(), "out")
		c.Properties = map[string]string{"sqoop.strict": "true"}
		run(t, d, c)

		c.LastValue = "2020-06-01"
		d.SQL("ALTER TABLE t ADD note INT; INSERT INTO t VALUES (3, '2021-01-01', 7)")
		run(t, d, c)
		d.SQL("ALTER TABLE t ADD tier INT DEFAULT 5")
		testenv.WantError(t, try(t, d, c).err, "2 rows have a value in the new column tier", "without --last-value", "old-rows-differ")
		c.LastValue = ""
		run(t, d, c)
	}
}

// try compares the target with what it held before.
func TestAFailedRunLeavesTheEarlierDataInEveryMode(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, at TIMESTAMP); INSERT INTO t VALUES (1, 'a', '2020-01-01')")
	target := filepath.Join(t.TempDir(), "out")
	run(t, d, importer.Config{TargetDir: target})
	// Only writing the row shows the bare delimiter, so each run fails with its files staged.
	d.SQL("INSERT INTO t VALUES (2, 'b,c', '2021-01-01')")
	for _, c := range []importer.Config{{Append: true}, {DeleteTargetDir: true}, byID(), byTime(), mergeBy("id")} {
		c.TargetDir = target
		c.Properties = map[string]string{"sqoop.strict": "true"}
		testenv.WantError(t, try(t, d, c).err, "--allow bare-delimiter")
	}
}
