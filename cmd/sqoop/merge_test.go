package main

import (
	"strings"
	"testing"

	"sqoop/internal/format/formattest"
	"sqoop/internal/testenv"
)

const mergeOldAndNew = "sqoop merge --onto old --new-data new --target-dir merged --merge-key id "

// importBothSides leaves five old rows, and five new ones of which one has an old row's key.
func importBothSides(flags string) string {
	query := strings.Replace(demo, "--table orders", "-m 2 --split-by id --bindir . --class-name Row "+flags+" --query", 1)
	return query + "'SELECT id, item, price, placed FROM orders WHERE id <= 5 AND $CONDITIONS' --target-dir old && " +
		query + `"SELECT id, 'new' AS item, price, placed FROM orders WHERE id >= 5 AND \$CONDITIONS" --target-dir new && `
}

func TestOthersReadWhatWasMerged(t *testing.T) {
	t.Parallel()
	for reader, flags := range map[string]string{"pyarrow": "--as-parquetfile --exact-types", "fastavro": "--as-avrodatafile -z"} {
		s := newShell(t)
		s.ok(importBothSides(flags) + mergeOldAndNew + "--jar-file not-needed.jar")
		tables := formattest.ReadWith(t, reader, s.dir+"/old", s.dir+"/new", s.dir+"/merged")
		formattest.WantRows(t, reader, append(tables[2].Rows, tables[2].Types), append(append(tables[0].Rows[:4], tables[1].Rows...), tables[0].Types))
	}
	cluster := testenv.SharedCluster(t)
	for _, flags := range []string{"--as-sequencefile -z", "--compression-codec bzip2 --fields-terminated-by '|'"} {
		s := newShell(t, "HADOOP_CONF_DIR="+cluster.ConfDir, "JARS="+testenv.Need(t, "HADOOP_JARS"))
		dir := cluster.NewDir().Path
		line := strings.NewReplacer(" old ", " "+dir+"/old ", " new ", " "+dir+"/new ", " merged ", " "+dir+"/merged ").Replace(importBothSides(flags) + mergeOldAndNew)
		s.want(line+`--jar-file Row.jar --class-name Row && { [ ! -e Row.java ] || javac -cp "$JARS/*" Row.java; } &&
			HADOOP_CLASSPATH=. hdfs dfs -text `+dir+`/merged/part-r-00000* | grep -oE '[0-9][,|][a-z]{3}' | tr -d ',|' | cut -c1,2 | tail -n 6 | xargs`, "4c 5n 6n 7n 8n 9n\n")
	}
}

func TestMergingText(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.ok(importBothSides(`--fields-terminated-by '\t'`) + `printf 'PK\5\6%018d' 0 | tr 0 '\0' >sqoop.jar`)
	for flags, want := range map[string]string{
		"": "give --columns", "--jar-file sqoop.jar": "Apache Sqoop does; give --columns and any delimiter flags", "--jar-file none.jar": "no such file",
		"--jar-file Row.jar --class-name Other": "describes the class Row", "--jar-file Row.jar --escaped-by x": "drop --escaped-by",
		"--columns id,a,b,c": "check the delimiters", "--columns key,a,b,c": "--merge-key names id",
	} {
		s.fails(mergeOldAndNew+flags, want)
	}
	s.fails("mkdir old/day=1; "+mergeOldAndNew+"--jar-file Row.jar", "holds the directory day=1")
	s.want("rmdir old/day=1; sqoop job --create m -- "+mergeOldAndNew[len("sqoop "):]+`--jar-file sqoop.jar --columns id,a,b,c --fields-terminated-by '\t'
		sqoop job --exec m; ls -A merged; cut -f1,2 merged/* | grep -c new; wc -l <merged/part-r-00000`, "_SUCCESS\npart-r-00000\n5\n9\n")
	s.fails("sqoop job --exec m", "already exists; name a new directory")
	s.want("sqoop job --exec m -- --onto '{o,x}l?/*0' --target-dir some; cut -f1 some/* | xargs", "1 2 5 6 7 8 9\n")
}

func TestAPartialMergeKeyIsNamedWhenSavedAndWhenRun(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (order_id int, line_no int, at timestamp, PRIMARY KEY (order_id, line_no)); INSERT INTO t VALUES (1, 1, '2020-01-01')")
	s := newShell(t, "SQOOP_PASSWORD="+testenv.Password)
	job := " -- import --connect " + d.URL + " --username " + testenv.User + " --table t -m 1 --incremental lastmodified --check-column at --merge-key "
	for _, line := range []string{"sqoop job --create part" + job + "ORDER_ID", "sqoop job --exec part"} {
		_, log := s.ok(line)
		testenv.WantText(t, log, "lacks line_no", "--merge-key order_id,line_no", "partial-merge-key")
	}
	if _, log := s.ok("sqoop job --create whole" + job + "line_no,order_id"); strings.Contains(log, "partial-merge-key") {
		t.Error(log)
	}
}

func TestStrictToolsStopAtADoubtfulInput(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.ok(`mkdir old new; printf '1,a\n1,b\n' >old/part; printf '2,c\n' >new/part; ` + demo + "--target-dir orders -z")
	s.fails(mergeOldAndNew+"--columns id,v --strict", "dropped 1 row", "--allow collapsed-rows")
	s.want("ls -A", "new\nold\norders\n")

	verify := strings.Replace(demo, "import", "verify", 1) + "--target-dir orders --strict"
	_, log := s.ok(": >orders/cut.gz; " + strings.TrimSuffix(verify, "--strict"))
	testenv.WantText(t, log, "1 file cut to 0 bytes", "cut.gz")
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (id INTEGER, v TEXT)")
	export := "sqoop export --connect " + d.URL + " --table t --export-dir new"
	s.ok(": >new/cut.parquet")
	for _, line := range []string{verify, "sqoop verify --target-dir new --against new --strict", mergeOldAndNew + "--columns id,v --strict", export + " --strict"} {
		s.fails(line, "cut to 0 bytes", "--allow empty-file")
	}
	s.fails("mkdir new/_delta_log; "+export, "Delta Lake")
	s.want("sqoop import --connect "+d.URL+" --table t -m 1 --target-dir exported && cat exported/*", "")
}
