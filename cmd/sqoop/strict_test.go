package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"sqoop/internal/testenv"
)

// newStrictShell has a database whose table t loses a value as text, and whose table clean does not.
func newStrictShell(t *testing.T) *shell {
	t.Helper()
	s := newShell(t, "DB=--connect jdbc:sqlite:shop.db")
	s.ok(`touch shop.db; for statement in 'CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT)' "INSERT INTO t VALUES (1, 'a,b')" \
		'CREATE TABLE clean (id INTEGER PRIMARY KEY, v TEXT)' "INSERT INTO clean VALUES (1, 'a')"; do sqoop eval $DB -e "$statement"; done`)
	return s
}

func TestAStrictImportPublishesNothing(t *testing.T) {
	t.Parallel()
	s := newStrictShell(t)
	s.ok("sqoop import $DB --table clean -m 1 --target-dir out --strict")
	for _, strict := range []string{"--strict", "-D sqoop.strict=true", "--strict --allow zero-date"} {
		log := s.fails("sqoop import "+strict+" $DB --table t -m 1 --target-dir out --delete-target-dir --report r.json", "1 value in column v", "--allow bare-delimiter")
		testenv.WantText(t, log, " [bare-delimiter]\n")
		s.want("cat out/part*", "1,a\n")
	}

	text, _ := s.ok("cat r.json")
	var written struct{ Warnings, WarningNames []string }
	testenv.Must(t, json.Unmarshal([]byte(text), &written))
	if !slices.Equal(written.WarningNames, []string{"bare-delimiter"}) || len(written.Warnings) != 1 {
		t.Errorf("the report is %s", text)
	}

	s.want("sqoop import $DB --table t -m 1 --target-dir out --delete-target-dir --strict --allow 'zero-date, bare-delimiter' && cat out/part*", "1,a,b\n")
	s.ok("sqoop import $DB --table t -m 1 --target-dir out --delete-target-dir --strict --allow zero-date --allow bare-delimiter")
	s.fails("sqoop import $DB --table t -m 1 --strict -Dsqoop.allow=zero-date", "add --allow bare-delimiter,zero-date")
	s.fails("sqoop import $DB --table t -m 1 --allow bare-delimeter", "no kind of warning", "bare-delimiter")
	s.fails("TZ=Nowhere/Town sqoop import $DB --table clean -m 1 --strict", "--allow unknown-zone")
}

func TestAStrictEvalCommitsNothing(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []string{testenv.MariaDB, testenv.MySQL}, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, '12abc')")
		s := connected(t, d)
		const cut = "sqoop eval $DB -e 'SELECT CAST(v AS SIGNED) FROM t' "
		_, log := s.ok(cut)
		testenv.WantText(t, log, "warning 1292", "[server-warning]")
		s.fails(cut+"--strict >/dev/null", "--allow server-warning")
		s.ok("sqoop eval $DB --strict -e 'SELECT * FROM t'")

		s.fails("TZ=Nowhere/Town sqoop eval $DB --strict -e 'DELETE FROM t' --report r.json", "--allow unknown-zone")
		s.want("grep -c '^ *\"unknown-zone\"' r.json", "1\n")
		if got := d.SQL("SELECT COUNT(*) FROM t"); got != "1" {
			t.Errorf("the table has %s rows", got)
		}
	})
}

func TestAStrictJobKeepsItsLastValue(t *testing.T) {
	t.Parallel()
	s := newStrictShell(t)
	s.ok("sqoop job --create j -- import $DB --table t -m 1 --target-dir out --incremental append --check-column id")
	s.fails("sqoop job --exec j --strict", "--allow bare-delimiter")
	s.want("sqoop job --exec j --strict --allow bare-delimiter && cat out/part*", "1,a,b\n")
}

func TestStrictJudgesEachOfAllTablesAlone(t *testing.T) {
	t.Parallel()
	s := newStrictShell(t)
	s.ok(`sqoop eval $DB -e 'CREATE TABLE z (id INTEGER PRIMARY KEY)'`)
	p := s.start("sqoop import-all-tables $DB -m 1 --warehouse-dir w --strict")
	if err := p.Wait(); err == nil || !strings.Contains(p.log(), "1 of 3 tables failed") {
		t.Fatalf("%v\n%s", err, p.log())
	}
	s.want("ls w", "clean\nz\n")
}

func TestAStrictExportCommitsNothing(t *testing.T) {
	t.Parallel()
	s := newStrictShell(t)
	s.ok(`printf '1,new\n2,unmatched\n' > rows`)
	export := "sqoop export $DB --table clean --export-dir rows --update-key id --strict"
	values := "sqoop import $DB --table clean -m 1 --target-dir out --delete-target-dir && cat out/part*"
	s.fails(export, "--allow rows-unmatched")
	s.want(values, "1,a\n")
	s.ok(export + " --allow rows-unmatched")
	s.want(values, "1,new\n")
}
