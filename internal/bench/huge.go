package main

import "fmt"

// hugeRows counts all of the process's memory against its mappers.
func (b *bench) hugeRows() {
	const rows, mappers, rowMegabytes = 8, 4, 100
	for _, e := range b.engines {
		// Five copies of a blob lie too far apart for a codec to notice.
		content := "content || content || content || content || content"
		if e.name == "MariaDB" {
			content = "CONCAT(content, content, content, content, content)"
		}
		output(e.command(fmt.Sprintf("CREATE TABLE IF NOT EXISTS few_blobs AS SELECT id, %s AS content FROM lineitem WHERE id <= %d; ", e.blob, rows) +
			fmt.Sprintf("CREATE OR REPLACE VIEW huge AS SELECT id, %s AS content FROM few_blobs", content)))
		// MariaDB shares no snapshot of a view, which one connection would otherwise read alone.
		flags := fmt.Sprintf("--split-by id --consistency none -m %d ", mappers)
		got := b.race("Rows of 100 MB from "+e.name, rows, 1,
			b.toLocal(e, "huge", flags),
			b.toFormat("Parquet", e, "huge", flags+"--as-parquetfile"),
			b.toFormat("Avro", e, "huge", flags+"--as-avrodatafile"),
			b.toFormat("Avro, Snappy", e, "huge", flags+"--as-avrodatafile --compression-codec snappy"))
		var peak float64
		for _, each := range got {
			peak = max(peak, each.megabytes)
		}
		b.atMost("peak for each mapper / row", peak/mappers/rowMegabytes, 3)
	}
}
