package main

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"sqoop/internal/testenv"
)

// readReport has the names that docs/reference/tools.md promises.
type readReport struct {
	Version                                      int
	Tool, Job, Outcome, Error, Target, LastValue string
	Rows, Bytes                                  int64
	Seconds                                      float64
	Warnings                                     []string
	Mappers, Tables                              []readReport
	Comparison                                   struct{ Extra struct{ Examples []string } }
}

func (s *shell) report() (r readReport) {
	s.t.Helper()
	text, _ := s.ok("cat r.json")
	testenv.Must(s.t, json.Unmarshal([]byte(text), &r))
	return r
}

func TestTheReportTellsEachOutcome(t *testing.T) {
	s := newShell(t)
	s.ok("sqoop job --create j -- " + strings.TrimPrefix(demo, "sqoop ") + "-m 2 --incremental append --check-column id --password hunter2 --report r.json; test ! -e r.json")
	s.ok("SQOOP_PASSWORD=hunter2 sqoop job --exec j -- --fields-terminated-by e && ! grep hunter2 r.json")
	size, _ := s.ok("cat orders/part* | wc -c")
	r := s.report()
	if bytes, _ := json.Marshal(r.Bytes); r.Version != 1 || r.Tool != "import" || r.Job != "j" || r.Outcome != "ok" || r.Rows != 9 || r.LastValue != "9" ||
		string(bytes)+"\n" != size || len(r.Mappers) != 2 || r.Mappers[0].Rows != 4 || r.Mappers[1].Rows != 5 || !strings.HasSuffix(r.Target, "/orders") {
		t.Errorf("%+v", r)
	}
	testenv.WantText(t, strings.Join(r.Warnings, "\n"), "held a delimiter")

	for flags, cause := range map[string]string{"--report r.json": "already exists", "--tabel x --report r.json": "--tabel"} {
		s.fails(demo + flags)
		if r := s.report(); r.Outcome != "failed" || !strings.Contains(r.Error, cause) {
			t.Errorf("%+v", r)
		}
	}
	s.fails(demo+"--target-dir other --report missing/r.json", "cannot write the report")
	s.ok("test ! -e other")
	s.differs(strings.Replace(demo, " import ", " verify ", 1) + "--fields-terminated-by e --where 'id > 1' --report r.json")
	if r := s.report(); len(r.Comparison.Extra.Examples) != 1 {
		t.Errorf("%+v", r)
	}

	p := s.start("exec " + demo + "--target-dir slow --max-rows-per-second 1 --report r.json")
	testenv.Await(t, "the report of the start", func() bool { return s.report().Outcome == "running" })
	testenv.Must(t, p.Process.Kill())
}

// Only a least time is checked, which a slow machine can't miss.
func TestTheRowLimitHoldsAndTheConnectionsAreNamed(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t SELECT n FROM " + d.Series(600) + "; CREATE TABLE copy (id INT)")
		s := connected(t, d)
		for _, command := range []string{"import $DB --table t", "export $DB --table copy --export-dir t"} {
			started := time.Now()
			s.ok("sqoop " + command + " --max-rows-per-second 500 --report r.json")
			if took, r := time.Since(started), s.report(); took < time.Second || r.Rows != 600 {
				t.Errorf("%s took %v: %+v", command, took, r)
			}
		}
		s.fails("sqoop import $DB --table t --max-rows-per-second 1k", "whole number")
		name := testenv.Pick(d, "SELECT info AS name FROM information_schema.processlist WHERE id = CONNECTION_ID()", "SELECT current_setting('application_name') AS name", "")
		stdout, _ := s.ok(`sqoop job --create nightly -- import $DB -m 1 --target-dir name --query "` + name + testenv.Pick(d, " AND", " WHERE", "") + ` \$CONDITIONS" &&
			sqoop job --exec nightly && cat name/part*`)
		testenv.WantText(t, stdout, "sqoop import: nightly")
	})
}
