package main

import (
	"fmt"
	"strings"
)

const countRecords = "$READERS_PYTHON $REPO/testdata/bench/count.py out"

func (b *bench) toFormat(name string, e engine, table, flags string) contender {
	c := b.toLocal(e, table, flags)
	c.name = "ours, " + name
	c.count = countRecords
	return c
}

func (b *bench) formats() {
	python := output(". $REPO/scripts/lib.sh; need_python connectorx") + "/bin/python"
	for _, e := range b.engines {
		peer := contender{
			name:     "ConnectorX with pyarrow",
			count:    countRecords,
			commands: []string{fmt.Sprintf(`%s $REPO/testdata/bench/with_connectorx.py "%s" out`, python, e.peerURL)},
		}
		got := b.race("Formats from "+e.name, lineitemRows, 5, b.toFormat("Parquet", e, "lineitem", "--as-parquetfile"), peer,
			b.toFormat("Parquet, exact types", e, "lineitem", "--as-parquetfile --exact-types"),
			b.toFormat("Avro", e, "lineitem", "--as-avrodatafile"), b.toLocal(e, "lineitem", ""))
		b.atMost("Parquet / ConnectorX", got[0].seconds/got[1].seconds, 1/map[string]float64{"PostgreSQL": 1.5, "MariaDB": 1.2}[e.name])
		b.atMost("their files' sizes", got[0].fileBytes/got[1].fileBytes, 1.1)
		b.atMost("Parquet's peak MB", max(got[0].megabytes, got[2].megabytes), 300)
		b.atMost("Avro / text", got[3].seconds/got[4].seconds, 1.4)
	}
}

func (b *bench) spark() {
	jars := output(". $REPO/scripts/lib.sh; need_jars apache-sqoop")
	drivers := output("ls " + jars + "/postgresql-*.jar " + jars + "/mysql-connector-*.jar | paste -sd:")
	for _, e := range b.engines {
		peer := contender{name: "Spark JDBC", count: countRecords, commands: []string{fmt.Sprintf(
			`env PYSPARK_PYTHON=$READERS_PYTHON SPARK_LOCAL_IP=127.0.0.1 ${READERS_PYTHON%%/*}/spark-submit --master 'local[4]' `+
				`--driver-memory 4g --driver-class-path %s $REPO/testdata/bench/with_spark.py "%s" %d out`, drivers, e.url, lineitemRows)}}
		got := b.race("Parquet from "+e.name+", beside Spark", lineitemRows, 3, b.toFormat("Parquet", e, "lineitem", "--as-parquetfile"), peer)
		fmt.Printf("  Spark / ours: %.1f\n", got[1].seconds/got[0].seconds)
	}
}

// shapes reads each table at two sizes, to show that memory follows the row and not the number of rows.
func (b *bench) shapes() {
	const wideRows, blobRows = 400_000, 96
	for _, e := range b.engines {
		wide := []string{"id"}
		for i := 1; len(wide) < 300; i++ {
			wide = append(wide, fmt.Sprintf("%s AS c%d", []string{"comment", "partkey + id", "extendedprice", "updated", "weight", "shipmode"}[i%6], i))
		}
		output(e.command(fmt.Sprintf("CREATE OR REPLACE VIEW wide AS SELECT %s FROM lineitem; ", strings.Join(wide, ", ")) +
			fmt.Sprintf("CREATE TABLE IF NOT EXISTS blobs AS SELECT id, %s AS content FROM lineitem WHERE id <= %d", e.blob, blobRows)))
		for _, shape := range []struct {
			title, table string
			rows         int
		}{{"300 columns", "wide", wideRows}, {"a 20 MB blob", "blobs", blobRows}} {
			var peaks [2][]figures
			for i, rows := range []int{shape.rows / 3, shape.rows} {
				flags := fmt.Sprintf("--split-by id --where 'id <= %d' ", rows)
				peaks[i] = b.race(fmt.Sprintf("%d rows of %s from %s", rows, shape.title, e.name), rows, 1,
					b.toFormat("Parquet", e, shape.table, flags+"--as-parquetfile"), b.toFormat("Avro", e, shape.table, flags+"--as-avrodatafile"))
			}
			b.atMost("growth of the peak with three times the rows", max(peaks[1][0].megabytes/peaks[0][0].megabytes, peaks[1][1].megabytes/peaks[0][1].megabytes), 1.3)
		}
	}
}
