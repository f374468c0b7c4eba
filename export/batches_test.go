package export_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"sqoop/export"
	"sqoop/internal/testenv"
)

// requests records what clients send to a server.
type requests struct {
	mu   sync.Mutex
	sent bytes.Buffer
}

func (r *requests) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sent.Write(p)
}

func (r *requests) count(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return bytes.Count(r.sent.Bytes(), []byte(text))
}

// recorded returns the same database behind a proxy, without TLS.
func recorded(t *testing.T, d *testenv.Database) (*testenv.Database, *requests) {
	t.Helper()
	seen := &requests{}
	server := "127.0.0.1:" + d.Port
	proxy := testenv.Proxy(t, server, func(client, server net.Conn) {
		go func() {
			_, _ = io.Copy(server, io.TeeReader(client, seen))
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
	})
	behind := *d
	behind.URL = strings.Replace(d.URL, server, proxy, 1) + testenv.Pick(d, "?useSSL=false&allowPublicKeyRetrieval=true", "?sslmode=disable", "")
	return &behind, seen
}

func TestPostgresSortsAnUpsertUnlessItsKeysAscend(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	for _, c := range []struct {
		name, key, content, want string
		sorts                    int
	}{
		{name: "ascending", key: "int", content: "-1,a\n1,b\n10,c\n", want: "-1,a 1,b 10,c"},
		{name: "descending", key: "int", content: "2,a\n1,b\n", want: "1,b 2,a", sorts: 1},
		{name: "one key in two spellings", key: "int", content: "01,a\n1,b\n", want: "1,b", sorts: 1},
		{name: "zero with and without a sign", key: "int", content: "-0,a\n0,b\n", want: "0,b 1,old", sorts: 1},
		{name: "a NULL", key: "int", content: "1,a\nnull,b\n", want: "1,a NULL,b", sorts: 1},
		{name: "strings", key: "text", content: "1,a\n2,b\n", want: "1,a 2,b", sorts: 1},
	} {
		d.SQL("DROP TABLE IF EXISTS t; CREATE TABLE t (id " + c.key + " UNIQUE, v text); INSERT INTO t VALUES ('1', 'old')")
		behind, seen := recorded(t, d)
		run(t, behind, c.content, byID(true))
		want(t, d, "SELECT coalesce(id::text, 'NULL'), v FROM t ORDER BY id", c.want)
		if got := seen.count("DISTINCT ON"); got != c.sorts {
			t.Errorf("%s: the server sorted %d times, not %d", c.name, got, c.sorts)
		}
	}

	// Each batch ascends by itself, and repeats the keys of the one before.
	upsert := byID(true)
	upsert.Properties = rowsPerStatement("2")
	d.SQL("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, v text)")
	upsert.Mappers = 1
	run(t, d, "1,a\n2,a\n1,b\n2,b\n", upsert)
	want(t, d, "SELECT * FROM t ORDER BY id", "1,b 2,b")
}

func TestMySQLsSavepointsReplaceEachOther(t *testing.T) {
	testenv.Each(t, []string{testenv.MariaDB, testenv.MySQL}, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9))")
		c := export.Config{Mappers: 1, Properties: rowsPerStatement("2")}
		// Only the third batch is undone and traced, so the repeated key is still there to be found.
		refused(t, d, "1,a\n2,a\n3,a\n4,a\n5,a\n3,again\n", c, "rows.csv:6: ", "uplicate", "nothing was written")

		behind, seen := recorded(t, d)
		run(t, behind, "1,a\n2,a\n3,a\n4,a\n5,a\n", c)
		want(t, d, "SELECT COUNT(*) FROM t", "5")
		if got := seen.count("SAVEPOINT"); got != 3 {
			t.Errorf("three batches took %d statements for savepoints", got)
		}
	})
}

func TestAnUpdateOnMySQLTakesEachBatchOnce(t *testing.T) {
	testenv.Each(t, []string{testenv.MariaDB, testenv.MySQL}, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL(`CREATE TABLE t (id INT PRIMARY KEY, v INT CHECK (v < 9), updates INT DEFAULT 0);
			INSERT INTO t (id, v) VALUES (1, 0), (2, 0), (3, 0);
			CREATE TRIGGER counted BEFORE UPDATE ON t FOR EACH ROW SET NEW.updates = OLD.updates + 1`)
		c := export.Config{Columns: []string{"id", "v"}, UpdateKey: []string{"id"}, Mappers: 1, Properties: rowsPerStatement("2")}
		refused(t, d, "1,1\n2,1\n3,1\n2,9\n", c, "rows.csv:4: ", "nothing was written")

		behind, seen := recorded(t, d)
		testenv.WantText(t, run(t, behind, "1,1\n9,1\n2,2\nnull,2\n1,3\n9,3\n", c), "3 of the 6 records matched no row")
		want(t, d, "SELECT * FROM t ORDER BY id", "1,3,2 2,2,1 3,0,0")
		if got := seen.count("DELETE s FROM sqoop_rows s FORCE INDEX"); got != 3 {
			t.Errorf("%d of three batches were found by their index", got)
		}
	})
}

func TestLargeRowsArriveAmongSmallOnes(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id int PRIMARY KEY, v text)")
	// The tabs are escaped, and so outgrow the room that is first made for a row.
	const pairs = 2_200_000
	content := lines(7, func(i int) string {
		if i%2 == 0 {
			return fmt.Sprintf("%d,%s", i, strings.Repeat(fmt.Sprint(i, "\t"), pairs))
		}
		return fmt.Sprintf("%d,%d\t", i, i)
	})
	run(t, d, content, export.Config{Mappers: 2})
	want(t, d, fmt.Sprintf("SELECT count(*) FROM t WHERE v = repeat(id || chr(9), CASE id %% 2 WHEN 0 THEN %d ELSE 1 END)", pairs), "7")
	// The reader is waiting for a buffer when the only mapper fails.
	refused(t, d, content, export.Config{Mappers: 1}, "rows.csv:1: ", "duplicate")
}
