package importer_test

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sqoop/importer"
	"sqoop/internal/testenv"
)

func TestTheMappersLogInWhileTheTableIsDescribed(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		url, connections := counted(t, d)
		// The run ends before it would open a snapshot.
		testenv.WantError(t, try(t, d, importer.Config{URL: url}).err, "does not exist")
		if got := connections.Swap(0); got != 5 {
			t.Errorf("%d connections", got)
		}

		config := complete(t, d, importer.Config{URL: url})
		config.Password = "wrong"
		_, err := importer.Run(t.Context(), config)
		testenv.WantError(t, err, "password")
		if got := connections.Swap(0); got != 1 {
			t.Errorf("a wrong password was tried %d times", got)
		}
	})
}

func TestAnEarlyLoginThatIsRefusedMattersOnlyIfItIsNeeded(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	fillMovable(d, "t", "")
	d.SQL("CREATE VIEW seen AS SELECT id, k FROM t")
	limitedAccount := func() string {
		account := d.NewAccount("SELECT, LOCK TABLES", "*")
		d.SQL("ALTER USER " + account + "@localhost WITH MAX_USER_CONNECTIONS 2")
		return account
	}
	// One connection reads a view whose rows may move.
	run(t, d, importer.Config{Username: limitedAccount(), Table: "seen", SplitBy: "k"}).wantQuery(t, d, "SELECT id, k FROM t")
	testenv.WantError(t, try(t, d, importer.Config{Username: limitedAccount()}).err, "lower -m")
}

// afterEarlyLogins returns a URL that holds back the first request with this text. It calls act once the four mappers have
// connected, and then passes the request on.
func afterEarlyLogins(t *testing.T, d *testenv.Database, text string, act func()) string {
	t.Helper()
	var once sync.Once
	var logins atomic.Int64
	return d.Through(t, func(client, server net.Conn) {
		logins.Add(1)
		go func() {
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
		for request := make([]byte, 64<<10); ; {
			n, err := client.Read(request)
			if err != nil {
				return
			}
			if bytes.Contains(request[:n], []byte(text)) {
				once.Do(func() {
					testenv.Await(t, "the mappers' connections", func() bool { return logins.Load() >= 5 })
					act()
				})
			}
			_, _ = server.Write(request[:n])
		}
	})
}

func TestAnEarlyLoginThatWasRefusedIsTriedAgain(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	fillMovable(d, "t", "")
	account := d.NewAccount("SELECT, LOCK TABLES", "*")
	d.SQL("ALTER USER " + account + "@localhost WITH MAX_USER_CONNECTIONS 1")
	url := afterEarlyLogins(t, d, "information_schema.tables", func() {
		time.Sleep(200 * time.Millisecond) // for the refusals
		d.SQL("ALTER USER " + account + "@localhost WITH MAX_USER_CONNECTIONS 10")
	})
	run(t, d, importer.Config{URL: url, Username: account}).wantQuery(t, d, "SELECT id, k FROM t")
}

func TestMySQLReplacesAMapperThatIdledTooLong(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	fillMovable(d, "t", "")
	url := afterEarlyLogins(t, d, "information_schema.tables", func() {
		time.Sleep(time.Second)
		// The first connection is the oldest.
		for _, id := range testenv.Lines(d.SQL("SELECT id FROM information_schema.processlist " +
			"WHERE db = DATABASE() AND id <> CONNECTION_ID() ORDER BY id DESC LIMIT 4")) {
			d.Kill(id)
		}
	})
	o := run(t, d, importer.Config{URL: url, Consistency: importer.ConsistencyRequired})
	o.wantQuery(t, d, "SELECT id, k FROM t")
	if strings.Contains(o.log, "WARN") {
		t.Error(o.log)
	}
}

func TestATableThatMayHaveNoKeyTakesNoEarlyConnections(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	d.SQL("CREATE TABLE t (id INT); INSERT INTO t VALUES (1)")
	url, connections := counted(t, d)
	run(t, d, importer.Config{URL: url, AutoResetToOneMapper: true}).wantQuery(t, d, "SELECT id FROM t")
	if got := connections.Load(); got != 1 {
		t.Errorf("%d connections", got)
	}
}

func TestAKilledWaitForATableIsNotRepeated(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	fillMovable(d, "t", "")
	holder := d.Session()
	holder.Run("LOCK TABLES t WRITE")
	ended := make(chan error, 1)
	config := complete(t, d, importer.Config{})
	go func() {
		_, err := importer.Run(t.Context(), config)
		ended <- err
	}()
	const waiting = "SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for table%'"
	testenv.Await(t, "the import's wait", func() bool { return d.SQL(waiting) != "" })
	d.SQL("KILL QUERY " + d.SQL(waiting))
	testenv.Await(t, "the end of the wait", func() bool { return d.SQL(waiting) == "" })
	holder.Run("UNLOCK TABLES")
	testenv.WantError(t, <-ended, "1317")
}

func TestAMapperThatLoggedInEarlyAndWasEndedIsReplaced(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	fillMovable(d, "t", "")
	const idle = " FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle'"
	url := afterEarlyLogins(t, d, "pg_export_snapshot", func() {
		testenv.Await(t, "the mappers' logins", func() bool { return d.SQL("SELECT count(*)"+idle) == "4" })
		d.SQL("SELECT pg_terminate_backend(pid, 60000)" + idle)
	})
	o := run(t, d, importer.Config{URL: url, Consistency: importer.ConsistencyRequired})
	o.wantQuery(t, d, "SELECT id, k FROM t")
	if strings.Contains(o.log, "WARN") {
		t.Error(o.log)
	}
}
