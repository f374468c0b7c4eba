package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"sqoop/internal/testenv"
)

// far imports small tables, whose time is nearly all round trips, from a database that is 20 ms away and back.
func (b *bench) far() {
	const tables, rows = 100, 5
	for _, near := range b.engines {
		e, stop := near.atDistance(10 * time.Millisecond)
		got := b.race("Nine rows from a distant "+e.name, 9, 5, b.toLocal(e, "nine", "--split-by id"))
		b.atMost("seconds", got[0].seconds, 0.3)

		var script strings.Builder
		for i := range tables {
			fmt.Fprintf(&script, "CREATE TABLE t%d (id INT PRIMARY KEY, name TEXT);\n", i)
			fmt.Fprintf(&script, "INSERT INTO t%d VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e');\n", i)
		}
		output(e.command("DROP DATABASE IF EXISTS distant") + "; " + e.command("CREATE DATABASE distant"))
		output(e.client + " distant <<'SQL'\n" + script.String() + "SQL")
		url := strings.Replace(e.url, "/bench", "/distant", 1)
		line := fmt.Sprintf(`%s import-all-tables --connect "%s" --username qt --warehouse-dir file://$PWD/out >/dev/null`,
			b.sqoop, url)
		got = b.race("100 tables of five rows from a distant "+e.name, tables*rows, 3,
			contender{name: "ours, local", commands: []string{line}, count: countLocalLines})
		b.atMost("seconds", got[0].seconds, 3)
		output(e.command("DROP DATABASE distant"))
		stop()
	}
}

// atDistance returns the engine with a URL that leads through a proxy on loopback. Its own client stays near.
func (e engine) atDistance(delay time.Duration) (_ engine, stop func()) {
	_, rest, _ := strings.Cut(e.url, "://")
	address, _, _ := strings.Cut(rest, "/")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	distance := &testenv.Distance{Delay: delay}
	go testenv.Serve(listener, os.ExpandEnv(address), distance.Relay)
	e.url = strings.Replace(e.url, address, listener.Addr().String(), 1)
	return e, func() { check(listener.Close()) }
}
