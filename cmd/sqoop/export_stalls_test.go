package main

import (
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"sqoop/internal/testenv"
)

const rowByRow = "--table t --export-dir rows.csv -Dsqoop.export.records.per.statement=1 "

func shellWithRows(t *testing.T, d *testenv.Database) *shell {
	t.Helper()
	d.SQL("CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
	s := newShell(t, "SQOOP_PASSWORD="+testenv.Password)
	s.ok("seq 60 | sed 's/$/,new/' >rows.csv")
	return s
}

// stallingAtCommit is the start of a command whose nth commit never reaches the server.
func stallingAtCommit(t *testing.T, d *testenv.Database, n int64, hasStalled *atomic.Bool) string {
	t.Helper()
	var commits atomic.Int64
	return throughProxy(t, d, func(server io.Writer) io.Writer {
		return commitWatcher{server, func() bool {
			if commits.Add(1) != n {
				return true
			}
			hasStalled.Store(true)
			<-t.Context().Done()
			return false
		}}
	})
}

func TestASignalEndsAnExportWhoseCommitHasStalled(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []string{testenv.MariaDB, testenv.Postgres}, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		var hasStalled atomic.Bool
		p := shellWithRows(t, d).start("exec sqoop " + stallingAtCommit(t, d, 2, &hasStalled) + rowByRow + "-m 3")
		testenv.Await(t, "the other two commits are logged", func() bool { return hasStalled.Load() && strings.Count(p.log(), ": Committed ") == 2 })
		testenv.Must(t, p.Process.Signal(syscall.SIGTERM))
		if p.Wait() == nil {
			t.Error("the export succeeded")
		}
		written := d.SQL("SELECT COUNT(*) FROM t")
		missing := d.SQL("SELECT 60 - COUNT(*) FROM t")
		testenv.WantText(t, p.log(), "Waiting for the commit of "+missing+" records", "stopped by a signal",
			fmt.Sprintf("; %s records were written", written), fmt.Sprintf("and %s more if the commit", missing))
	})
}

func TestACommitThatStallsIsGivenUp(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []string{testenv.MariaDB, testenv.Postgres}, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		const flags = "--table t --export-dir rows.csv -m 1 -Dsqoop.export.commit.timeout=1"
		s := shellWithRows(t, d)
		s.fails("sqoop "+stallingAtCommit(t, d, 1, new(atomic.Bool))+flags, "did not answer within 1s", "0 records were written", "and 60 more if the commit")
	})
}

func TestAnExportStartsAgainIfNothingWasCommitted(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []string{testenv.MariaDB, testenv.Postgres}, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		s := shellWithRows(t, d)
		// cutting ends the connection that sends the 30th row, that many times.
		cutting := func(times int64) string {
			var cuts atomic.Int64
			return "sqoop " + throughProxy(t, d, func(server io.Writer) io.Writer {
				return writerFunc(func(p []byte) (int, error) {
					if strings.Contains(string(p), "30\tnew") && cuts.Add(1) <= times {
						return 0, io.ErrClosedPipe
					}
					return server.Write(p)
				})
			}) + rowByRow
		}
		s.fails(cutting(99), "lost the connection", "nothing was written")
		_, log := s.ok(cutting(1))
		testenv.WantText(t, log, "Nothing was committed, so the export starts again", "Exported 60 records")
		if rows := d.SQL("SELECT COUNT(*) FROM t"); rows != "60" {
			t.Errorf("the table has %s rows", rows)
		}

		d.SQL("DELETE FROM t")
		log = s.fails(cutting(1)+"-m 1 -Dsqoop.export.statements.per.transaction=20", "20 records were written", "rows.csv:1-20)")
		if strings.Contains(log, "starts again") {
			t.Error(log)
		}
	})
}
