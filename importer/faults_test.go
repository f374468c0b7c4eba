package importer_test

import (
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sqoop/importer"
	"sqoop/internal/db"
	"sqoop/internal/testenv"
)

const wideRows = 40_000

// fillWide makes a table too large for the sockets' buffers, so that a mapper that pauses keeps its query running.
func fillWide(d *testenv.Database) {
	d.SQL("CREATE TABLE t (id INT PRIMARY KEY, n INT, pad TEXT); INSERT INTO t SELECT n, 0, REPEAT('x', 2000) FROM " + d.Series(wideRows))
}

// midway returns a Progress function that calls do once, while the first part is being read.
func midway(do func()) func(importer.Progress) {
	var once sync.Once
	return func(p importer.Progress) {
		if p.Part == 0 && p.Rows > 0 {
			once.Do(do)
		}
	}
}

// versions returns the values of n that were read, and checks that each row is there once.
func versions(t *testing.T, o outcome) string {
	t.Helper()
	ids, seen := map[string]bool{}, []string{}
	for _, row := range o.rows {
		fields := strings.Split(row, ",")
		ids[fields[0]], seen = true, append(seen, fields[1])
	}
	if len(ids) != wideRows || len(o.rows) != wideRows {
		t.Fatalf("%d rows with %d ids, %v\n%s", len(o.rows), len(ids), o.err, o.log)
	}
	slices.Sort(seen)
	return strings.Join(slices.Compact(seen), " ")
}

func TestAMapperWhoseConnectionIsKilledStartsAgain(t *testing.T) {
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		fillWide(d)
		attempt := func(consistency importer.Consistency, killHolder bool) outcome {
			d.SQL("UPDATE t SET n = 0 WHERE n = 1")
			return try(t, d, importer.Config{Mappers: 2, Consistency: consistency, Progress: midway(func() {
				d.SQL("UPDATE t SET n = 1 WHERE id = 1")
				if killHolder {
					d.Kill(d.SQL("SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT pg_catalog.pg_export%'"))
				}
				d.Kill(d.Running("< 20001")[0])
			})})
		}
		if d.Engine == testenv.Postgres {
			// The snapshot outlives a mapper's connection.
			o := attempt(importer.ConsistencyRequired, false)
			testenv.WantText(t, o.log, "WARN", "part-m-00000 starts again")
			if versions(t, o) != "0" {
				t.Error("the second attempt saw a later moment")
			}
		}
		o := attempt(importer.ConsistencyAuto, d.Engine == testenv.Postgres)
		testenv.Must(t, o.err)
		testenv.WantText(t, o.log, "starts again", "read at a later moment")
		if versions(t, o) != "0 1" {
			t.Errorf("got versions %s\n%s", versions(t, o), o.log)
		}
		// Schedulers search the log for these words, so a retry's warning must not quote the server's severity.
		if strings.Contains(o.log, "ERROR") || strings.Contains(o.log, "FATAL") {
			t.Errorf("a run that succeeded looks failed:\n%s", o.log)
		}
		testenv.WantError(t, attempt(importer.ConsistencyRequired, d.Engine == testenv.Postgres).err, db.ErrSnapshotLost.Error())
	})
}

func TestAttemptsAreBounded(t *testing.T) {
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		fillWide(d)
		var cuts atomic.Int32
		address := "127.0.0.1:" + d.Port
		proxy := testenv.Proxy(t, address, func(client, server net.Conn) {
			testenv.Forward(client, server, func(to io.Writer, from io.Reader) {
				if _, err := io.CopyN(to, from, 1<<20); err == nil {
					cuts.Add(1)
				}
			})
		})
		o := try(t, d, importer.Config{
			URL: strings.Replace(d.URL, address, proxy, 1), Mappers: 1, Properties: map[string]string{"mapreduce.map.maxattempts": "2"},
		})
		testenv.WantError(t, o.err, "attempt 2 of 2", "lost the connection")
		if cuts.Load() != 2 {
			t.Errorf("%d connections were cut", cuts.Load())
		}
	})
}

func TestAMapperOutlastsAStoppedDatanode(t *testing.T) {
	cluster := testenv.PrivateCluster(t, "hdfs")
	d := testenv.NewDatabase(t, testenv.MariaDB)
	fillWide(d)
	config := importer.Config{
		Mappers: 2, Consistency: importer.ConsistencyRequired, TargetDir: cluster.URL + "/data/out", DeleteTargetDir: true,
		Progress: midway(func() {
			cluster.Kill("datanode")
			d.SQL("UPDATE t SET n = 1 WHERE id = 1")
			cluster.Revive("datanode")
		}),
	}
	o := run(t, d, config)
	testenv.WantText(t, o.log, "starts again")
	if versions(t, o) != "0" {
		t.Error("the second attempt saw a later moment")
	}
	testenv.WantText(t, cluster.Run("fsck", "/data"), "is HEALTHY")

	before := cluster.Run("dfs", "-ls", "-R", "/data/out")
	config.Properties, config.Progress = map[string]string{"mapreduce.map.maxattempts": "2"}, midway(func() { cluster.Kill("datanode") })
	testenv.WantError(t, try(t, d, config).err, "attempt 2 of 2", "datanode")
	if after := cluster.Run("dfs", "-ls", "-R", "/data"); !strings.HasSuffix(after, before) || strings.Contains(after, ".sqoop") {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
}

func TestWithoutALockMySQLWarnsOrReadsThroughOneConnection(t *testing.T) {
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		fillWide(d)
		config := importer.Config{Username: d.NewAccount("SELECT", "t")}
		testenv.WantText(t, run(t, d, config).log, "WARN", "LOCK TABLES grant", "--consistency required")
		config.Consistency, config.Progress = importer.ConsistencyRequired, midway(func() { d.SQL("UPDATE t SET n = 1 WHERE id = 40000") })
		o := run(t, d, config)
		testenv.WantText(t, o.log, "through one connection")
		if versions(t, o) != "0" || len(o.parts) != 4 {
			t.Errorf("got versions %s in %d parts", versions(t, o), len(o.parts))
		}
		d.SQL("CREATE TABLE old (id INT PRIMARY KEY) ENGINE MyISAM; INSERT INTO old VALUES (1), (9)")
		testenv.WantText(t, run(t, d, importer.Config{Table: "old"}).log, "MyISAM has no snapshots")
		if o := run(t, d, importer.Config{Table: "old", Consistency: importer.ConsistencyRequired}); len(o.parts) != 1 || len(o.rows) != 2 {
			t.Errorf("got %q", o.parts)
		}
	})
}

func TestValidationCountsInTheSnapshot(t *testing.T) {
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		fillWide(d)
		config := importer.Config{Mappers: 1, SplitLimit: 10_000, Validate: importer.ValidateOrFail}
		config.Progress = midway(func() { d.SQL("DELETE FROM t WHERE id = 39000") })
		testenv.WantText(t, run(t, d, config).log, "Data successfully validated")
		config.Consistency, config.Progress = importer.ConsistencyNone, midway(func() { d.SQL("DELETE FROM t WHERE id = 39001") })
		testenv.WantError(t, try(t, d, config).err, "Source: 39999", "Target: 39998")
	})
}

func TestSplitLimitKeepsToTheMappersConnections(t *testing.T) {
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t SELECT n FROM " + d.Series(100))
		var connections atomic.Int32
		address := "127.0.0.1:" + d.Port
		proxy := testenv.Proxy(t, address, func(client, server net.Conn) {
			connections.Add(1)
			testenv.Forward(client, server, func(to io.Writer, from io.Reader) { _, _ = io.Copy(to, from) })
		})
		o := run(t, d, importer.Config{URL: strings.Replace(d.URL, address, proxy, 1), Mappers: 2, SplitLimit: 5})
		// One more holds the snapshot.
		o.wantQuery(t, d, "SELECT id FROM t")
		if len(o.parts) != 20 || connections.Load() != 3 {
			t.Errorf("%d parts over %d connections", len(o.parts), connections.Load())
		}
	})
}
