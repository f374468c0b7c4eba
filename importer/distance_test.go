package importer_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sqoop/importer"
	"sqoop/internal/logline"
	"sqoop/internal/testenv"
)

// everyTable is what an import of all tables left.
type everyTable struct {
	warehouse, log string
	results        []importer.TableResult
}

func runAll(t *testing.T, d *testenv.Database, c importer.Config) everyTable {
	t.Helper()
	var log bytes.Buffer
	handler := &logline.Handler{}
	handler.Redirect(&log)
	c.WarehouseDir = t.TempDir()
	c = complete(t, d, c)
	c.Table = ""
	c.Log = slog.New(handler)
	results, err := importer.RunAll(t.Context(), c, nil)
	testenv.Must(t, err)
	return everyTable{warehouse: c.WarehouseDir, log: log.String(), results: results}
}

func (e everyTable) files(t *testing.T, table string) map[string]string {
	t.Helper()
	return testenv.Tree(t, testenv.Locate(t, filepath.Join(e.warehouse, table)))
}

// watched returns a URL through which see gets each message, one at a time, before it is passed on.
func watched(t *testing.T, d *testenv.Database, see func(testenv.Message)) string {
	t.Helper()
	return testenv.NewStaller(t, d, func(m testenv.Message) bool {
		see(m)
		return false
	}).URL
}

// counted returns a URL through which the connections are counted.
func counted(t *testing.T, d *testenv.Database) (url string, connections *atomic.Int64) {
	t.Helper()
	connections = &atomic.Int64{}
	return d.Through(t, func(client, server net.Conn) {
		connections.Add(1)
		testenv.Forward(client, server, func(to io.Writer, from io.Reader) { _, _ = io.Copy(to, from) })
	}), connections
}

func TestASmallImportTakesFewRoundTrips(t *testing.T) {
	t.Parallel()
	// The first connection plans, and then holds the snapshot. MySQL's first login may take two more than a later one.
	most := map[string]struct{ first, reader int }{
		testenv.Postgres: {first: 7, reader: 7},
		testenv.MariaDB:  {first: 9, reader: 7},
		testenv.MySQL:    {first: 12, reader: 9},
	}
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		fillMovable(d, "t", "")
		counter := &testenv.Distance{}
		o := run(t, d, importer.Config{URL: d.Through(t, counter.Relay)})
		o.wantQuery(t, d, "SELECT id, k FROM t")
		trips := counter.RoundTrips()
		if len(trips) != 5 || trips[0] > most[d.Engine].first || slices.Max(trips[1:]) > most[d.Engine].reader {
			t.Errorf("the connections made %v round trips", trips)
		}
	})
}

func TestASmallTableAmongManyTakesFewRoundTrips(t *testing.T) {
	t.Parallel()
	const tables = 8
	most := map[string]int{testenv.Postgres: 3, testenv.MariaDB: 4, testenv.MySQL: 7}
	// This covers the logins, the list of tables and the ends of the transactions.
	overhead := map[string]int{testenv.Postgres: 29, testenv.MariaDB: 18, testenv.MySQL: 20}
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		var script strings.Builder
		for i := range tables {
			fmt.Fprintf(&script, "CREATE TABLE t%d (id INT PRIMARY KEY); INSERT INTO t%[1]d VALUES (1), (2), (3), (4), (5);", i)
		}
		d.SQL(script.String())
		counter := &testenv.Distance{}
		for _, result := range runAll(t, d, importer.Config{URL: d.Through(t, counter.Relay)}).results {
			if result.Err != nil || result.Rows != 5 || result.Files != 5 {
				t.Errorf("%+v", result)
			}
		}
		total := 0
		for _, trips := range counter.RoundTrips() {
			total += trips
		}
		if total > overhead[d.Engine]+tables*most[d.Engine] {
			t.Errorf("the connections made %v round trips", counter.RoundTrips())
		}
	})
}

func TestTinyTablesGetTheFilesOfTheirOwnImports(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		d.SQL(`CREATE TABLE plain (v VARCHAR(9), id INT PRIMARY KEY, day DATE, x DOUBLE PRECISION);
			INSERT INTO plain VALUES ('', -9, NULL, 0.1), (NULL, -1, '2024-02-29', NULL),
				('é?', 0, NULL, 2), ('d', 1, NULL, 3), ('e', 90, NULL, 4);
			CREATE TABLE shuffled (id INT PRIMARY KEY, k INT); CREATE INDEX by_k ON shuffled (k);
			INSERT INTO shuffled VALUES (2, 1), (1, 2), (4, 3), (5, 4), (8, 5), (7, 6), (9, 7), (12, 8);
			CREATE TABLE sparse (id BIGINT PRIMARY KEY); INSERT INTO sparse VALUES (-9223372036854775807), (0), (9223372036854775807);
			CREATE TABLE pair (a INT, b INT, PRIMARY KEY (b, a)); INSERT INTO pair VALUES (1, 9), (2, 9), (3, 1), (4, 5);
			CREATE TABLE vacant (id INT PRIMARY KEY)`)
		for _, format := range []importer.Format{importer.FormatText, importer.FormatParquet} {
			all := runAll(t, d, importer.Config{Format: format})
			for _, result := range all.results {
				testenv.Must(t, result.Err)
				alone := run(t, d, importer.Config{Table: result.Table, Format: format})
				want := testenv.Tree(t, testenv.Locate(t, alone.result.Target))
				if got := all.files(t, result.Table); !maps.Equal(got, want) {
					t.Errorf("%s has\n%q\nand alone\n%q", result.Table, got, want)
				}
			}
		}
	})
}

func TestATinyTableIsReadByOneStatementUnlessThatCouldChangeTheResult(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL(`CREATE TABLE plain (id INT PRIMARY KEY); INSERT INTO plain VALUES (1), (2), (3), (4), (5);
			CREATE TABLE wide (id INT PRIMARY KEY, v ` + testenv.Pick(d, "LONGTEXT", "TEXT", "") + `);
			INSERT INTO wide SELECT id, REPEAT('x', 1000000) FROM plain`)
		if d.Engine != testenv.Postgres {
			d.SQL(`SET sql_mode = ''; CREATE TABLE changed (id INT PRIMARY KEY, day DATE);
				INSERT INTO changed SELECT id, '0000-00-00' FROM plain`)
		}
		var mu sync.Mutex
		splitsRead := map[string]int{}
		url := watched(t, d, func(m testenv.Message) {
			mu.Lock()
			defer mu.Unlock()
			for _, table := range []string{"plain", "wide", "changed"} {
				if m.Asks(table+"` WHERE (`id`") || m.Asks(table+`" WHERE ("id"`) {
					splitsRead[table]++
				}
			}
		})
		all := runAll(t, d, importer.Config{URL: url})
		for _, result := range all.results {
			if result.Err != nil || result.Rows != 5 {
				t.Errorf("%+v", result)
			}
		}
		want := map[string]int{"wide": 5}
		if d.Engine != testenv.Postgres {
			want["changed"] = 5
			testenv.WantText(t, all.log, "5 values", "zero date")
		}
		mu.Lock()
		defer mu.Unlock()
		if !maps.Equal(splitsRead, want) {
			t.Errorf("the splits with statements of their own are %v", splitsRead)
		}
	})
}

func TestATinyTableWhoseConnectionIsLostStartsAgain(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []string{testenv.MariaDB, testenv.Postgres}, func(t *testing.T, d *testenv.Database) {
		fillMovable(d, "t", "")
		whole := testenv.Pick(d, "`k` FROM `t` WHERE (1 = 1)", `"k" FROM "t" WHERE (1 = 1)`, "")
		proxy := testenv.NewStaller(t, d, testenv.Once(func(m testenv.Message) bool { return m.Answers(whole) }))
		all := runAll(t, d, importer.Config{URL: proxy.URL, Properties: map[string]string{"sqoop.stall.timeout.ms": "500"}})
		testenv.WantText(t, all.log, "part-m-00000 starts again")
		if result := all.results[0]; result.Err != nil || result.Rows != movableRows {
			t.Errorf("%+v", result)
		}
	})
}

func TestBehindAPoolerAMapperLearnsItsSessionBeforeItLocks(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	fillMovable(d, "t", "")
	pooled := *d
	pooled.URL = strings.Replace(d.URL, ":"+d.Port, ":"+testenv.Need(t, "PGBOUNCER_PORT"), 1)
	var joins atomic.Int64
	url := watched(t, &pooled, func(m testenv.Message) {
		if m.Asks("SET TRANSACTION SNAPSHOT") && !m.Asks("EXPLAIN") {
			joins.Add(1)
		}
	})
	run(t, d, importer.Config{URL: url}).wantQuery(t, d, "SELECT id, k FROM t")
	if joins.Load() != 4 {
		t.Errorf("%d mappers joined without a lock", joins.Load())
	}
	if result := runAll(t, d, importer.Config{URL: pooled.URL}).results[0]; result.Err != nil || result.Rows != movableRows {
		t.Errorf("%+v", result)
	}
}

func TestATableThatChangesBeforeItsTurnIsDescribedAsItIsThen(t *testing.T) {
	t.Parallel()
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b (id INT PRIMARY KEY); INSERT INTO b VALUES (1)")
		var once sync.Once
		url := watched(t, d, func(m testenv.Message) {
			if m.Asks("FROM `a`") {
				once.Do(func() { d.SQL("ALTER TABLE b ADD v INT DEFAULT 2") })
			}
		})
		if got := runAll(t, d, importer.Config{URL: url, Mappers: 1}).files(t, "b")["part-m-00000"]; got != "1,2\n" {
			t.Errorf("the file has %q", got)
		}
	})
}

func TestAllTablesAreLockedPastThoseThatCannotBe(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	for _, table := range []string{"a_denied", "b", "c_denied", "d_denied", "e", "f_denied"} {
		d.SQL("CREATE TABLE " + table + " (id INT PRIMARY KEY)")
	}
	var locked atomic.Value
	url := watched(t, d, func(m testenv.Message) {
		if m.Asks("pg_export_snapshot") {
			locked.Store(d.SQL(`SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_locks JOIN pg_class c ON c.oid = relation
				WHERE relnamespace = 'public'::regnamespace
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`))
		}
	})
	for _, result := range runAll(t, d, importer.Config{URL: url, Username: d.NewAccount("SELECT", "b, e")}).results {
		if (result.Err != nil) != strings.HasSuffix(result.Table, "denied") {
			t.Errorf("%+v", result)
		}
	}
	if locked.Load() != "b e" {
		t.Errorf("the locked tables were %q", locked.Load())
	}
}

func TestAZoneThatPostgresDoesNotKnowIsSetByItsOffset(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	fillMovable(d, "t", "")
	zone, err := time.LoadLocation("Asia/Tokyo")
	testenv.Must(t, err)
	url := d.Through(t, rewriting("Asia/Tokyo", "Asia/Nokyo"))
	o := run(t, d, importer.Config{URL: url, Zone: zone, Where: "extract(timezone_hour FROM now()) = 9"})
	o.wantQuery(t, d, "SELECT id, k FROM t")
}
