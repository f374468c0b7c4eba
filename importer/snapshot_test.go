package importer_test

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"sqoop/importer"
	"sqoop/internal/testenv"
)

const movableRows = 100

// fillMovable makes a table whose column k falls into one part for the first half of the ids, and into another for the rest.
func fillMovable(d *testenv.Database, name, options string) {
	d.SQL("CREATE TABLE " + name + " (id INT PRIMARY KEY, k INT) " + options + "; INSERT INTO " + name + " SELECT n, n FROM " + d.Series(movableRows))
}

// swapHalves moves every row of t into the other part.
const swapHalves = "UPDATE t SET k = 101 - k"

// swapBetweenParts returns a Progress function that lets the second part begin only after the first was read, and the rows have moved.
func swapBetweenParts(d *testenv.Database) func(importer.Progress) {
	swapped := make(chan struct{})
	var once sync.Once
	return func(p importer.Progress) {
		if p.Part == 0 && p.Done {
			once.Do(func() {
				defer close(swapped)
				d.SQL(swapHalves)
			})
		} else if p.Part > 0 {
			<-swapped
		}
	}
}

func TestWithoutASharedSnapshotOneConnectionReadsASplitThatMayChange(t *testing.T) {
	t.Parallel()
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		fillMovable(d, "t", "")
		fillMovable(d, "unrelated", "ENGINE MyISAM")
		d.SQL("CREATE VIEW below AS SELECT id, k FROM t; CREATE VIEW above AS SELECT id, k FROM below")
		account := d.NewAccount("SELECT", "t")
		for _, config := range []importer.Config{
			{Table: "above", SplitBy: "k"},
			{Username: account, SplitBy: "k"},
			{Username: account, SplitBy: "id * 0 + k"},
			{Query: "SELECT id, k FROM t WHERE $CONDITIONS", SplitBy: "k"},
		} {
			before := testenv.Lines(d.SQL("SELECT CONCAT(id, ',', k) FROM t"))
			config.Mappers, config.Progress = 2, swapBetweenParts(d)
			o := run(t, d, config)
			o.want(t, before...)
			testenv.WantText(t, o.log, "through one connection")
			if len(o.parts) != 2 || strings.Contains(o.log, "no-snapshot") {
				t.Errorf("%d parts after:\n%s", len(o.parts), o.log)
			}
		}

		// MyISAM has no snapshots, but the table whose rows move does.
		before := testenv.Lines(d.SQL("SELECT CONCAT(id, ',', k) FROM t"))
		joined := "SELECT id, k FROM t WHERE id IN (SELECT id FROM unrelated) AND $CONDITIONS"
		o := run(t, d, importer.Config{Query: joined, SplitBy: "k", Mappers: 2, Progress: swapBetweenParts(d)})
		o.want(t, before...)
		testenv.WantText(t, o.log, "may come from unrelated")

		log := run(t, d, importer.Config{Username: account, SplitBy: "ID"}).log
		testenv.WantText(t, log, "can't share one snapshot")
		if strings.Contains(log, "lost or doubled") {
			t.Errorf("a primary key is taken to change:\n%s", log)
		}
	})
}

func TestAQueryOfOneTableIsSplitByItsKeyInParallel(t *testing.T) {
	t.Parallel()
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		fillMovable(d, "t", "")
		fillMovable(d, "u", "")
		for query, isParallel := range map[string]bool{
			"SELECT k, id FROM t WHERE $CONDITIONS":                                                   true,
			"SELECT t.* FROM t WHERE k > 0 AND $CONDITIONS ORDER BY id -- all":                        true,
			"SELECT id + 0 AS id FROM t WHERE $CONDITIONS":                                            false,
			"SELECT k AS id FROM t WHERE $CONDITIONS":                                                 false,
			"SELECT id, u_id FROM t JOIN (SELECT id AS u_id, k FROM u) u USING (k) WHERE $CONDITIONS": false,
			"SELECT id FROM t WHERE $CONDITIONS UNION SELECT id FROM u WHERE $CONDITIONS":             false,
		} {
			o := run(t, d, importer.Config{Query: query, SplitBy: "id", Mappers: 2})
			if len(o.rows) != movableRows || strings.Contains(o.log, "[fewer-mappers]") == isParallel || strings.Contains(o.log, "lost or doubled") {
				t.Errorf("%s:\n%s", query, o.log)
			}
		}
	})
}

func TestWhereNoConnectionKeepsAMomentRowsMayBeLostOrDoubled(t *testing.T) {
	t.Parallel()
	testenv.Each(t, append([]string{testenv.Derby}, mysqls...), func(t *testing.T, d *testenv.Database) {
		fillMovable(d, "t", testenv.Pick(d, "ENGINE MyISAM", "", ""))
		d.SQL("CREATE VIEW seen AS SELECT id, k FROM t")
		configs := []importer.Config{{}, {Table: "seen"}, {Query: "SELECT id, k FROM t WHERE $CONDITIONS"}}
		if d.IsInJava() {
			configs = configs[:1] // each starts a JVM
		}
		for _, config := range configs {
			config.SplitBy, config.Properties = "k", d.Properties
			testenv.WantText(t, run(t, d, config).log, "can't share one snapshot", "lost or doubled")
		}
	})
}

// rewriting is a Relay that replaces a text, both ways, by another of its length.
func rewriting(old, replacement string) testenv.Relay {
	rewrite := func(to io.Writer, from io.Reader) {
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			_, _ = to.Write(bytes.ReplaceAll(buffer[:n], []byte(old), []byte(replacement)))
		}
	}
	return func(client, server net.Conn) {
		go func() {
			rewrite(server, client)
			_ = server.Close()
		}()
		rewrite(client, server)
	}
}

func TestAServerThatOnlySpeaksTheProtocolIsNotTrusted(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, engine, old, replacement, reason string }{
		{"ignores the lock", testenv.MySQL, "LOCK TABLES `t` READ", "DO 0                ", "holds no lock"},
		{"is TiDB", testenv.MariaDB, "-MariaDB", "-TiDB-v8", "TiDB has no read lock"},
		{"exports no snapshot", testenv.Postgres, "pg_export_snapshot", "pg_has_no_snapshot", "exports no snapshot"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := testenv.NewDatabase(t, c.engine)
			fillMovable(d, "t", "")
			url := d.Through(t, rewriting(c.old, c.replacement))
			testenv.WantText(t, run(t, d, importer.Config{URL: url}).log, "can't share one snapshot", c.reason)

			before := testenv.Lines(d.SQL("SELECT CONCAT(id, ',', k) FROM t"))
			o := run(t, d, importer.Config{URL: url, Mappers: 2, SplitBy: "k", Progress: swapBetweenParts(d)})
			o.want(t, before...)
			testenv.WantText(t, o.log, "through one connection", c.reason)
		})
	}
}

func TestAPostgresWithoutRowSecurityCanBeRead(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	// Greenplum 6 knows no such setting.
	o := run(t, d, importer.Config{URL: d.Through(t, rewriting("row_security", "no_such_name"))})
	o.want(t, "1")
}

func TestAllPartsStartAgainWhenASplitThatMayChangeLosesItsSnapshot(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		fillMovable(d, "t", "")
		swap := swapBetweenParts(d)
		var once sync.Once
		o := run(t, d, importer.Config{Mappers: 2, SplitBy: "k", Validate: importer.ValidateOrFail, Progress: func(p importer.Progress) {
			swap(p)
			if p.Part == 0 {
				return
			}
			once.Do(func() {
				d.SQL("DELETE FROM t WHERE id = 7")
				endSessions(d)
			})
		}})
		o.wantQuery(t, d, "SELECT id, k FROM t")
		testenv.WantText(t, o.log, "All parts start again", "Data successfully validated")
		if len(o.parts) != 2 || strings.Contains(o.log, "later moment") {
			t.Errorf("%d parts after:\n%s", len(o.parts), o.log)
		}
	})
}

// endSessions ends all on the database. Some may be ending by themselves.
func endSessions(d *testenv.Database) {
	if d.Engine == testenv.Postgres {
		d.SQL("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'")
		return
	}
	d.SQL("DELIMITER //\nCREATE PROCEDURE end_session(id BIGINT) BEGIN DECLARE CONTINUE HANDLER FOR 1094 BEGIN END; KILL id; END//")
	for _, id := range testenv.Lines(d.SQL("SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()")) {
		d.SQL("CALL end_session(" + id + ")")
	}
}

func TestAMapperWhoseConnectionStallsStartsAgain(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		fillWide(d)
		proxy := testenv.NewStaller(t, d, testenv.Once(func(m testenv.Message) bool { return m.Carried > 1<<20 }))
		o := run(t, d, importer.Config{
			URL: proxy.URL, Username: d.NewAccount("SELECT", "t"), Mappers: 1, Properties: map[string]string{"sqoop.stall.timeout.ms": "1000"},
		})
		testenv.WantText(t, o.log, "has been silent for 1s", "the network between has stalled", "part-m-00000 starts again")
		if versions(t, o) != "0" || len(d.Running("pad")) > 0 {
			t.Errorf("the stalled session is still there after:\n%s", o.log)
		}
	})
}
