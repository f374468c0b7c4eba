package main

import (
	"fmt"
	"strings"
)

// yarn finds a job's fixed cost from nine rows, and its cost per row from the table and ten times the table.
func (b *bench) yarn() {
	e := b.engines[0]
	var got [3][]figures
	for i, size := range []struct {
		table, key   string
		rows, rounds int
	}{{"nine", "id", 9, 3}, {"lineitem", "id", lineitemRows, 3}, {"lineitem10", "orderkey", 10 * lineitemRows, 1}} {
		flags := "--split-by " + size.key
		got[i] = b.race(fmt.Sprintf("%d rows from %s to HDFS", size.rows, e.name), size.rows, size.rounds,
			toHDFS("local", b.sqoop, e, size.table, flags), toHDFS("YARN", b.sqoop, e, size.table, flags+" --engine yarn"))
	}
	for i, engine := range []string{"local", "YARN"} {
		fmt.Printf("  %s: %.2f s fixed, %.2f µs a row\n", engine, got[0][i].seconds, 1e6*(got[2][i].seconds-got[0][i].seconds)/(10*lineitemRows))
	}
	fmt.Printf("  the mappers' own processor time: %.2f µs a row\n", 1e6*got[2][0].cpuSeconds/(10*lineitemRows))
}

func (b *bench) jdbc() {
	const forced = " -Dsqoop.jdbc.force=true -libjars $JDBC_JARS/postgresql-*.jar"
	for _, size := range []struct {
		table string
		rows  int
	}{{"nine", 9}, {"lineitem", lineitemRows}} {
		helped := b.toLocal(b.engines[0], size.table, "--split-by id"+forced)
		helped.name = "through the helper"
		got := b.race(fmt.Sprintf("%d rows of text from PostgreSQL", size.rows), size.rows, 5, b.toLocal(b.engines[0], size.table, "--split-by id"), helped)
		if size.rows == lineitemRows {
			b.atMost("helper / native", got[1].seconds/got[0].seconds, 1.6)
		}
	}
}

// hbase gives its own client the rows as files, so only we pay for the database.
func (b *bench) hbase() {
	const rows, fresh, count = 500_000, "hbase-client create bench f 2 3 4", "hbase-client count bench"
	e := b.engines[0]
	where := fmt.Sprintf("--where 'id <= %d' ", rows)
	files := b.out + "-rows"
	output(b.sqoop + " " + e.importArguments("lineitem", "file://"+files, where+`--delete-target-dir --fields-terminated-by '\t'`))
	defer output("rm -r " + files)
	columns := strings.Fields(output(e.command("SELECT attname FROM pg_attribute WHERE attrelid = 'lineitem'::regclass AND attnum > 0 ORDER BY attnum")))
	got := b.race("Rows of 15 cells into HBase", rows, 3, contender{
		name:     "ours, from PostgreSQL",
		prepare:  fresh,
		count:    count,
		commands: []string{b.sqoop + " " + e.importArguments("lineitem", "unused", where+"--hbase-table bench --column-family f")},
	}, contender{
		name:     "four BufferedMutators",
		prepare:  fresh,
		count:    count,
		commands: []string{"env HBASE_CLIENT_OPTS= hbase-client put bench " + strings.Join(columns, ",") + " " + files + "/part*"},
	})
	fmt.Printf("  rows a second: %.0f, and HBase's own client %.0f\n", rows/got[0].seconds, rows/got[1].seconds)
}
