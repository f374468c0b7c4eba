package main

import "fmt"

func (b *bench) export() {
	for _, e := range b.engines {
		dir, remove := b.kept()
		b.keep(e, "lineitem", dir+"/rows", `--null-string '\\N' --null-non-string '\\N' --fields-terminated-by '\t'`)
		output(e.command(e.emptyCopy))
		empty := e.command("TRUNCATE TABLE exported") + "; " + e.command(e.settle)
		count := e.command("SELECT COUNT(*) FROM exported")
		line := fmt.Sprintf(`%s export --connect "%s" --username qt --table exported --export-dir file://%s/rows --input-fields-terminated-by '\t' `+
			`--input-null-string '\\N' --input-null-non-string '\\N'`, b.sqoop, e.url, dir)
		peer := contender{name: "four of its own client", prepare: empty, count: count}
		for i := range 4 {
			peer.commands = append(peer.commands, e.command(fmt.Sprintf(e.bulkLoad, fmt.Sprintf("%s/rows/part-m-%05d", dir, i))))
		}
		// The upsert finds half of its keys there.
		upsert := contender{name: "ours, upsert", commands: []string{line + " --update-key id --update-mode allowinsert"}, count: count,
			prepare: empty + "; " + e.command(fmt.Sprintf("INSERT INTO exported (id) SELECT id FROM lineitem WHERE id <= %d", lineitemRows/2))}
		got := b.race("Export to "+e.name, lineitemRows, 3, contender{
			name:     "ours",
			commands: []string{line},
			prepare:  empty,
			count:    count,
		}, peer, upsert)
		b.atMost("export / client", got[0].seconds/got[1].seconds, 1.25)
		b.atMost("upsert / client", got[2].seconds/got[1].seconds, 3)
		b.atMost("peak MB", max(got[0].megabytes, got[2].megabytes), 200)
		output(e.command("DROP TABLE exported"))
		remove()
	}
}
