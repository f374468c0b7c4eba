package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"sqoop/internal/hadoop/hms"
	"sqoop/internal/testenv"
)

// killAfterCalls runs a line through a proxy for the metastore, and kills it once that has served a number of calls.
// The last one's reply is lost.
func (w *warehouse) killAfterCalls(line string, calls int) (killed bool, log string) {
	w.t.Helper()
	started := make(chan *process, 1)
	proxy := testenv.Proxy(w.t, strings.TrimPrefix(testenv.Need(w.t, "METASTORE_URI"), "thrift://"),
		testenv.CutAtReply(calls, func() { _ = (<-started).Process.Kill() }))
	p := w.start("exec " + line + " -Dhive.metastore.uris=thrift://" + proxy)
	started <- p
	return w.awaitVictim(p)
}

func (w *warehouse) awaitVictim(p *process) (killed bool, log string) {
	w.t.Helper()
	if err := p.Wait(); err != nil && p.ProcessState.Exited() {
		w.t.Fatalf("%v\n%s", err, p.log())
	}
	return !p.ProcessState.Exited(), p.log()
}

func TestKillAtEachStepOfALoadIntoHive(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// The job runs once on the rows with ids below 3 if it has a past.
		flags   string
		hasPast bool
		want    []string
	}{
		"a new table":    {"--hive-import --hive-table $DB.$T --create-hive-table --hive-partition-key k --hive-partition-value 1", false, []string{"1|a", "2|c", "3|b"}},
		"new partitions": {"--hcatalog-table $DB.$T --incremental append --check-column id", true, []string{"1|a", "2|b", "3|b"}},
		"an overwrite":   {"--hive-import --hive-table $DB.$T --hive-overwrite", true, []string{"1|a", "2|c", "3|b"}},
		"a merge":        {"--hive-import --hive-table $DB.$T --merge-key id --where 'id > 1'", true, []string{"1|a", "2|c", "3|b"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWarehouse(t, testenv.SQLite)
			w.SQL("CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'c'), (3, 'b'); CREATE TABLE past AS SELECT id, replace(v, 'c', 'b') AS v FROM t WHERE id < 3")
			kills := map[string]func(job string, step int) (bool, string){
				"call": func(job string, step int) (bool, string) {
					return w.killAfterCalls("sqoop job --exec "+job+" --", step)
				},
				"step": func(job string, step int) (bool, string) {
					return w.awaitVictim(w.start(fmt.Sprintf("KILL_AT=%d exec %s job --exec %s", step, os.Args[0], job)))
				},
			}
			if !testenv.Exhaustive() && name != "an overwrite" {
				// The sink's conformance suite kills a load at each change to its files.
				delete(kills, "step")
			}
			for kind, kill := range kills {
				for step := 1; ; step++ {
					table := fmt.Sprint(kind, step)
					if strings.Contains(c.flags, "hcatalog") {
						w.hql("CREATE TABLE " + table + " (id int) PARTITIONED BY (v string)")
					}
					w.ok("T=" + table + "; sqoop job --create $T -- " + w.arguments() + "-m 1 " + c.flags)
					if c.hasPast {
						w.ok("sqoop job --exec " + table + " -- --table past --where '1 = 1'")
					}
					killed, log := kill(table, step)
					if !killed || strings.Contains(log, "Retrieved") {
						w.wantRows(table, "id v", c.want...)
						if step < 6 {
							t.Errorf("only %d of each %s were tried", step, kind)
						}
						break
					}
					w.ok("sqoop job --exec " + table)
					w.wantRows(table, "id v", c.want...)
					w.wantNoTrustedStatistics(table)
				}
			}
		})
	}
}

func (w *warehouse) wantNoTrustedStatistics(name string) {
	w.t.Helper()
	table, err := w.session.Table(w.t.Context(), hms.Name{Database: w.database(), Table: name})
	if err != nil || strings.Contains(table.Parameters["COLUMN_STATS_ACCURATE"], "true") {
		w.t.Errorf("%s: %v: %v", name, err, table)
	}
}

// Hive trusts the count of a table that it has just made, so a kill just after the commit must not leave that.
func TestStatisticsAreForgottenBeforeTheCommit(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.SQLite)
	w.SQL(threeRows)
	w.hql("CREATE TABLE t (id int, name string, n int)")
	for calls := 1; len(w.hql("SELECT name FROM t")) == 0; calls++ {
		if killed, _ := w.killAfterCalls(w.into("t"), calls); !killed {
			t.Fatal("no call follows the commit")
		}
	}
	w.wantCount("t", "3")
}
