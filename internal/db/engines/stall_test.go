package engines_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/db/engines"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

const stallTimeout = 400 * time.Millisecond

// watched is a connection with a short stall timeout, and its log.
type watched struct {
	db.Conn
	handler *logline.Handler
}

func connectWatched(t *testing.T, d *testenv.Database, url string, properties map[string]string) watched {
	t.Helper()
	w := watched{handler: &logline.Handler{}}
	w.handler.Redirect(io.Discard)
	options := db.Options{
		Login:      db.Login{URL: url, User: testenv.User, Password: testenv.Password},
		Env:        os.Environ(),
		Zone:       time.UTC,
		Writes:     true,
		Label:      "stall",
		Properties: map[string]string{hadoopconf.StallTimeoutKey: fmt.Sprint(stallTimeout.Milliseconds())},
		Log:        logline.From(slog.New(w.handler), "test"),
	}
	maps.Copy(options.Properties, d.Properties)
	maps.Copy(options.Properties, properties)
	source, err := engines.Open(options)
	testenv.Must(t, err)
	t.Cleanup(source.Close)
	w.Conn, err = source.Connect(t.Context())
	testenv.Must(t, err)
	t.Cleanup(w.Close)
	return w
}

func (w watched) warnings() string { return fmt.Sprint(w.handler.Warnings()) }

// wantLoss runs a query that must fail in a way that a retry may mend.
func (w watched) wantLoss(t *testing.T, sql string, texts ...string) {
	t.Helper()
	_, _, err := db.Rows(t.Context(), w, sql)
	testenv.WantError(t, err, texts...)
	if !errors.Is(err, db.ErrConnectionLost) || w.Alive() {
		t.Errorf("the connection is not lost after: %v", err)
	}
}

func eachAtOnce(t *testing.T, names []string, test func(t *testing.T, d *testenv.Database)) {
	t.Helper()
	t.Parallel()
	for _, engine := range names {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			test(t, testenv.NewDatabase(t, engine))
		})
	}
}

// lockTable waits for every transaction that has used t.
func lockTable(d *testenv.Database) string {
	return testenv.Pick(d, "SET lock_wait_timeout = 60; LOCK TABLES t WRITE", "SET lock_timeout = '60s'; BEGIN; LOCK TABLE t", "")
}

// wantWaitForLock checks that a connection waits for a lock for as long as it takes.
func wantWaitForLock(t *testing.T, d *testenv.Database, conn watched, verdict string) {
	t.Helper()
	holder := d.Session()
	holder.Run(lockTable(d))
	read := make(chan error, 1)
	go func() {
		_, _, err := db.Rows(t.Context(), conn, "SELECT * FROM t")
		read <- err
	}()
	// The third warning comes after four times the timeout.
	testenv.Await(t, "the server was asked several times", func() bool { return len(read) > 0 || strings.Count(conn.warnings(), verdict) >= 3 })
	holder.Run(testenv.Pick(d, "UNLOCK TABLES", "COMMIT", ""))
	testenv.Must(t, <-read)
}

func TestSlownessIsNoStall(t *testing.T) {
	eachAtOnce(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT)")
		conn := connectWatched(t, d, d.URL, nil)
		wantWaitForLock(t, d, conn, "still working")
		scalar(t, conn, testenv.Pick(d, "SELECT SLEEP(1)", "SELECT pg_sleep(1)", ""))

		// Our own pause leaves the server waiting to write, as a stall would.
		rows := 0
		_, err := conn.Read(t.Context(), db.Query{SQL: "SELECT REPEAT('x', 100000) FROM " + d.Series(300)}, func([]record.Value) error {
			rows++
			if rows == 1 {
				time.Sleep(3 * stallTimeout)
			}
			return nil
		})
		if err != nil || rows != 300 {
			t.Errorf("%d rows, %v", rows, err)
		}
	})
}

func TestAStalledWriteEndsTheSession(t *testing.T) {
	eachAtOnce(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT)")
		proxy := testenv.NewStaller(t, d, func(m testenv.Message) bool { return m.Carried > 1<<20 })
		conn := connectWatched(t, d, proxy.URL, nil)
		testenv.Must(t, db.BeginRepeatableRead(t.Context(), conn.Conn, &db.Table{SQL: "t"}))
		scalar(t, conn, "SELECT COUNT(*) FROM t")
		// It is more than the sockets' buffers take.
		conn.wantLoss(t, "SELECT '"+strings.Repeat("x", 15<<20)+"'", "has been silent", "has stalled")
		d.SQL(lockTable(d))
	})
}

func TestClosingAConnectionThatStalledWhileIdleEndsTheSession(t *testing.T) {
	eachAtOnce(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT)")
		var isArmed atomic.Bool
		proxy := testenv.NewStaller(t, d, func(testenv.Message) bool { return isArmed.Swap(false) })
		conn := connectWatched(t, d, proxy.URL, nil)
		testenv.Must(t, db.BeginRepeatableRead(t.Context(), conn.Conn, &db.Table{SQL: "t"}))
		scalar(t, conn, "SELECT COUNT(*) FROM t")
		isArmed.Store(true)
		conn.Close()
		d.SQL(lockTable(d))
	})
}

func TestAStallOfTheWholeNetworkEnds(t *testing.T) {
	eachAtOnce(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		var isDown atomic.Bool
		proxy := testenv.NewStaller(t, d, func(testenv.Message) bool { return isDown.Load() })
		conn := connectWatched(t, d, proxy.URL+testenv.Pick(d, "&connectTimeout=2000", "&connectTimeout=2", ""), nil)
		isDown.Store(true)
		conn.wantLoss(t, "SELECT 1", "a new connection fails too")
	})
}

func TestAStallBeforePgBouncerEndsOnlyOurSession(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id INT)")
	pooled := *d
	pooled.URL = strings.Replace(d.URL, ":"+d.Port, ":"+testenv.Need(t, "PGBOUNCER_PORT"), 1)
	proxy := testenv.NewStaller(t, &pooled, func(m testenv.Message) bool { return m.Answers("'stall here'") })
	conn, bystander := connectWatched(t, d, proxy.URL, nil), connectWatched(t, d, proxy.URL, nil)
	wantWaitForLock(t, d, conn, "still working")
	conn.wantLoss(t, "SELECT 'stall here' FROM t", "idle in transaction")
	d.SQL(lockTable(d))
	scalar(t, bystander, "SELECT 1")
}

// withOwnIDs is a Relay that, like ProxySQL, greets its client with another id than the session's.
func withOwnIDs(client, server net.Conn) {
	testenv.Forward(client, server, func(to io.Writer, from io.Reader) {
		const versionStart = 5
		greeting := make([]byte, 1024)
		n, err := from.Read(greeting)
		if err != nil {
			return
		}
		_, id, _ := bytes.Cut(greeting[versionStart:n], []byte{0})
		copy(id, "own!")
		_, _ = to.Write(greeting[:n])
		_, _ = io.Copy(to, from)
	})
}

func TestBehindAProxyOfMySQLOnlyTheLimitEndsAWait(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	d.SQL("CREATE TABLE t (id INT)")
	pooled := *d
	pooled.URL, _, _ = strings.Cut(d.Through(t, withOwnIDs), "?")
	proxy := testenv.NewStaller(t, &pooled, func(m testenv.Message) bool { return m.Answers("'stall here'") })
	wantWaitForLock(t, d, connectWatched(t, d, proxy.URL, nil), "a proxy hides")
	connectWatched(t, d, proxy.URL, map[string]string{hadoopconf.StallLimitKey: "1000"}).wantLoss(t, "SELECT 'stall here'", hadoopconf.StallLimitKey)
}

func TestJDBCWarnsOfSilenceAndGivesUpAtTheLimit(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Derby)
	proxy := testenv.NewStaller(t, d, func(m testenv.Message) bool { return m.Asks("stall here") })
	conn := connectWatched(t, d, proxy.URL, map[string]string{hadoopconf.StallTimeoutKey: "2000", hadoopconf.StallLimitKey: "4000"})
	conn.wantLoss(t, "VALUES 'stall here'", "JDBC has no way to ask", hadoopconf.StallLimitKey)
	testenv.WantText(t, conn.warnings(), "has been silent for 2s")
}

func TestAMalformedStallTimeoutIsRefused(t *testing.T) {
	for _, url := range []string{"jdbc:mysql://localhost/d", "jdbc:postgresql://localhost/d"} {
		_, err := open(t, url, map[string]string{hadoopconf.StallTimeoutKey: "soon"})
		testenv.WantError(t, err, hadoopconf.StallTimeoutKey, "soon")
	}
}

func TestMySQLGetsItsLockOnceWritersLeaveAGap(t *testing.T) {
	eachAtOnce(t, []string{testenv.MariaDB, testenv.MySQL}, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY)")
		writer := d.Session()
		writer.Run("BEGIN; INSERT INTO t VALUES (1)")
		var commit sync.Once
		proxy := testenv.NewStaller(t, d, func(m testenv.Message) bool {
			if m.Answers("LOCK TABLES") {
				commit.Do(func() { writer.Start("COMMIT") }) // the first request has timed out
			}
			return false
		})
		_, conn := connect(t, &testenv.Database{URL: proxy.URL}, "")
		snapshot, err := share(t, conn, 2)
		testenv.Must(t, err)
		snapshot.Close()
		if got := scalar(t, conn, "SELECT @@wait_timeout"); got == "2" {
			t.Error("the session keeps the lock's short timeout")
		}
	})
}
