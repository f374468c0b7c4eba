package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// kept returns a directory that outlasts the timed runs of one suite.
func (b *bench) kept() (dir string, remove func()) {
	dir = b.out + "-kept"
	check(os.RemoveAll(dir))
	check(os.MkdirAll(dir, 0o750))
	return dir, func() { check(os.RemoveAll(dir)) }
}

// keep imports a data set, and the jar that describes it.
func (b *bench) keep(e engine, table, dir, flags string) {
	output(b.sqoop + " " + e.importArguments(table, "file://"+dir, flags+" --class-name Row --bindir "+dir+"/.."))
}

func (b *bench) mergeTool(dir, key string) contender {
	return contender{name: "sqoop merge", count: countLocalLines, commands: []string{fmt.Sprintf(
		"%s merge --new-data file://%s/new --onto file://%[2]s/old --target-dir file://$PWD/out --jar-file %[2]s/Row.jar --merge-key %s", b.sqoop, dir, key)}}
}

// merge starts from one file, which is what an earlier merge leaves and the slowest case.
func (b *bench) merge() {
	const changed = "--where 'id % 100 = 0'"
	for _, e := range b.engines {
		dir, remove := b.kept()
		b.keep(e, "lineitem", dir+"/old", "-m 1")
		b.keep(e, "lineitem", dir+"/new", changed)
		whole := b.toLocal(e, "lineitem", fmt.Sprintf("--merge-key id --where 'id > %d'", lineitemRows/100*99))
		whole.name = "import --merge-key"
		whole.prepare = fmt.Sprintf("cp -al %s/old %s/out", dir, b.out)
		got := b.race("1% new rows from "+e.name, lineitemRows, 5, b.mergeTool(dir, "id"), whole, b.toLocal(e, "lineitem", ""))
		b.atMost("merge / import", max(got[0].seconds, got[1].seconds)/got[2].seconds, 1)
		remove()
	}
}

// parquetMerge changes 100 rows: the latest ones, which share a page, and then ones that lie in every row group.
func (b *bench) parquetMerge() {
	const changedRows, asParquet = 100, "--as-parquetfile --exact-types "
	var spread []string
	for i := 1; i <= changedRows; i++ {
		spread = append(spread, strconv.Itoa(i*lineitemRows/changedRows))
	}
	// The index finds either set, as that of a check column would.
	cases := []struct{ name, where string }{
		{name: "neighbouring", where: fmt.Sprintf("--where 'id > %d'", lineitemRows-changedRows)},
		{name: "scattered", where: "--where 'id IN (" + strings.Join(spread, ",") + ")'"},
	}
	for _, e := range b.engines {
		dir, remove := b.kept()
		b.keep(e, "lineitem", dir+"/old", asParquet+"-m 1")
		contenders := []contender{b.toFormat("the whole table", e, "lineitem", asParquet)}
		for _, c := range cases {
			b.keep(e, "lineitem", dir+"/"+c.name, asParquet+c.where)
			line := fmt.Sprintf("%s merge --new-data file://%s/%s --onto file://%[2]s/old ", b.sqoop, dir, c.name) +
				"--target-dir file://$PWD/out --merge-key id"
			tool := contender{name: "merge, " + c.name, count: countRecords, commands: []string{line}}
			inPlace := b.toFormat("", e, "lineitem", asParquet+"--merge-key id "+c.where)
			inPlace.name = "--merge-key, " + c.name
			inPlace.prepare = fmt.Sprintf("cp -al %s/old %s/out", dir, b.out)
			contenders = append(contenders, tool, inPlace)
		}
		got := b.race("100 changed rows into Parquet, from "+e.name, lineitemRows, 5, contenders...)
		for i := 1; i < len(contenders); i++ {
			b.atMost(contenders[i].name+" / import", got[i].seconds/got[0].seconds, 0.3)
		}
		remove()
	}
}

// largeMerge has half of each side's keys in the other.
func (b *bench) largeMerge() {
	const rows = 10 * lineitemRows
	dir, remove := b.kept()
	defer remove()
	e := b.engines[0]
	output(e.command(fmt.Sprintf("CREATE OR REPLACE VIEW shifted AS SELECT id + %d AS id, orderkey, comment FROM lineitem10", rows/2)))
	b.keep(e, "lineitem10", dir+"/old", "--split-by orderkey --columns id,orderkey,comment")
	b.keep(e, "shifted", dir+"/new", "--split-by orderkey")
	got := b.race("Merging 30,000,000 rows onto 30,000,000", rows*3/2, 1, b.mergeTool(dir, "id"))
	b.atMost("peak MB", got[0].megabytes, 512)
}

func (b *bench) idle() {
	for _, e := range b.engines {
		dir, remove := b.kept()
		output(e.command("CREATE TABLE IF NOT EXISTS stamped AS SELECT id, updated FROM lineitem; CREATE INDEX IF NOT EXISTS by_time ON stamped (updated)"))
		var contenders []contender
		for _, job := range [][3]string{
			{"append", "lineitem", "--columns id --incremental append --check-column id"},
			{"lastmodified", "stamped", "--split-by id --incremental lastmodified --check-column updated --merge-key id"},
		} {
			store := fmt.Sprintf("%s job --meta-connect %s/jobs.db ", b.sqoop, dir)
			target := hdfsOut + "/" + job[0]
			output(store + "--create " + job[0] + " -- " + e.importArguments(job[1], target, job[2]) + " && " + store + "--exec " + job[0])
			contenders = append(contenders, contender{name: job[0], commands: []string{store + "--exec " + job[0]}, count: "hdfs dfs -cat '" + target + "/*' | wc -l"})
		}
		got := b.race("A job with nothing new, from "+e.name+" to HDFS", lineitemRows, 5, contenders...)
		b.atMost("seconds", max(got[0].seconds, got[1].seconds), 0.25)
		output("hdfs dfs -rm -r " + hdfsOut)
		remove()
	}
}
