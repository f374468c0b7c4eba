package main

import (
	"fmt"
	"strings"
)

func (b *bench) export() {
	for _, e := range b.engines {
		dir, remove := b.kept()
		b.keep(e, "lineitem", dir+"/rows", `--null-string '\\N' --null-non-string '\\N' --fields-terminated-by '\t'`)
		output(e.command(e.emptyCopy))
		b.raceExports(e, dir+"/rows")
		output(e.command("DROP TABLE exported"))
		remove()
	}
}

func (b *bench) raceExports(e engine, dir string) {
	var files, bulkLoads []string
	for i := range 4 {
		files = append(files, fmt.Sprintf("%s/part-m-%05d", dir, i))
		bulkLoads = append(bulkLoads, e.command(fmt.Sprintf(e.bulkLoad, files[i])))
	}
	insert := fmt.Sprintf(`%s export --connect "%s" --username qt --table exported --export-dir file://%s `+
		`--input-fields-terminated-by '\t' --input-null-string '\\N' --input-null-non-string '\\N'`, b.sqoop, e.url, dir)
	upsert := insert + " --update-key id --update-mode allowinsert"

	empty := e.command("TRUNCATE TABLE exported") + "; " + e.command(e.settle)
	// An upsert finds half of its keys, in rows that hold nothing else.
	halfFull := empty + "; " + e.command(fmt.Sprintf("INSERT INTO exported (id) SELECT id FROM lineitem WHERE id <= %d", lineitemRows/2))
	count := e.command("SELECT COUNT(*) FROM exported")
	countEqual := e.command(countEqualSQL())

	got := b.race("Export to "+e.name, lineitemRows, 3,
		contender{name: "ours", commands: []string{insert}, prepare: empty, count: count},
		contender{name: "four of its own client", commands: bulkLoads, prepare: empty, count: count},
		contender{name: "ours, upsert", commands: []string{upsert}, prepare: halfFull, count: countEqual},
		contender{name: "upsert by hand", commands: []string{upsertByHand(e, files)}, prepare: halfFull, count: countEqual},
	)
	b.atMost("export / client", got[0].seconds/got[1].seconds, 1.25)
	b.atMost("upsert / client", got[2].seconds/got[1].seconds, 3)
	b.atMost("upsert / upsert by hand", got[2].seconds/got[3].seconds, 1.1)
	b.atMost("peak MB", max(got[0].megabytes, got[2].megabytes), 200)
}

// countEqualSQL counts the exported rows that have all of their original's values. It gives 0 if there is any other row.
func countEqualSQL() string {
	same := eachValueColumn("(e.%s = l.%s OR e.%s IS NULL AND l.%s IS NULL)", " AND ")
	return "SELECT CASE WHEN COUNT(l.id) = COUNT(*) THEN COUNT(*) ELSE 0 END " +
		"FROM exported e LEFT JOIN lineitem l ON e.id = l.id AND " + same
}

// upsertByHand is a shell line with one session of the engine's client. That loads all files into a temporary table
// without an index, and then runs one statement.
func upsertByHand(e engine, files []string) string {
	rows := " < <(cat " + strings.Join(files, " ") + ")"
	if e.name == "PostgreSQL" {
		return e.command("CREATE TEMPORARY TABLE incoming (LIKE exported); COPY incoming FROM STDIN; "+
			"INSERT INTO exported SELECT * FROM incoming ON CONFLICT (id) DO UPDATE SET "+eachValueColumn("%s = excluded.%s", ", ")) + rows
	}
	// MyISAM keeps no log, and is the quickest engine that takes a table of this size.
	return e.command("CREATE TEMPORARY TABLE incoming ENGINE = MyISAM SELECT * FROM exported LIMIT 0; "+
		"LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE incoming; "+
		"INSERT INTO exported SELECT * FROM incoming ON DUPLICATE KEY UPDATE "+eachValueColumn("%s = VALUES(%s)", ", ")) + rows
}

// eachValueColumn writes a pattern for each column of lineitem but its key. The name stands for every %s.
func eachValueColumn(pattern, separator string) string {
	var items []string
	for _, name := range valueColumns {
		items = append(items, strings.ReplaceAll(pattern, "%s", name))
	}
	return strings.Join(items, separator)
}
