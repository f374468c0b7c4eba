package main

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sqoop/internal/testenv"
	"sqoop/jobstore"
)

func TestTheRowsThatAnOverrideSkipsCanBeFetched(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, shop VARCHAR(5), at TIMESTAMP NULL);" +
			"INSERT INTO t VALUES (1, 'north', '2020-01-01'), (2, NULL, '2020-01-02'), (3, 'south', '2020-01-03'), (4, 'north', '2020-01-04')")
		s := connected(t, d)
		for job, mode := range map[string]string{"ids": "append --check-column id", "times": "lastmodified --check-column at --append"} {
			s.ok("sqoop job --create " + job + " -- import $DB --table t --columns id -m 1 --target-dir " + job + " --incremental " + mode)
			narrowed := "sqoop job --exec " + job + ` -- --where "shop = 'north'"`
			s.fails(narrowed+" --strict", "past 2 rows", "--set-last-value "+job+" null", "--allow rows-skipped")
			_, log := s.ok(narrowed)
			remedy := regexp.MustCompile("skipped rows, run `(.*)`").FindStringSubmatch(log)
			if remedy == nil {
				t.Fatal(log)
			}
			s.want(remedy[1]+" --strict && sqoop job --exec "+job+" --strict && sort "+job+"/* | xargs", "1 2 3 4\n")
		}

		if d.Engine != testenv.SQLite {
			s.ok("sqoop job --create spelt -- import $DB --table t -m 1 --target-dir spelt --incremental append --check-column id")
			s.ok("sqoop job --exec spelt --strict -- --table " + testenv.Pick(d, d.Name, "public", "") + ".t")
		}

		s.ok("sqoop job --create q -- import $DB -m 1 --target-dir q --incremental append --check-column id --query 'SELECT id FROM t WHERE $CONDITIONS'")
		s.fails("sqoop job --exec q --strict -- --query 'SELECT id FROM t WHERE id <> 2 AND $CONDITIONS'", "past 1 row ")
		s.fails("sqoop job --exec q --strict -- --last-value 3", "past 3 rows")
		s.want("sqoop job --exec q --strict -- --target-dir tonight --query 'SELECT id FROM t WHERE id > 0 AND $CONDITIONS' && sqoop job --show q | grep last.value",
			"incremental.last.value = 4\n")
	})
}

func TestKeepingTheLastValue(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.ok(demoJob + "--last-value 4")
	s.want("sqoop job --exec j --keep-last-value --strict -- --target-dir trial --columns id,item && cat trial/* | wc -l", "5\n")
	s.fails("sqoop job --exec j --keep-last-value --strict", "adds 5 rows beyond the last value", "rows-repeated")
	s.ok("sqoop job --exec j --keep-last-value --strict --report r -- --last-value 0 --where 'id <= 4' && grep '\"lastValue\": \"4\"' r")
	s.want("sqoop job --exec j --strict && cat orders/* | xargs; ls -A | xargs", "1 2 3 4 5 6 7 8 9\n.sqoop orders r trial\n")
	s.fails("sqoop job --exec j --strict -- --last-value 0 --where 'id <= 4'", "back from 9 to 4", "imports 5 rows again")
	s.fails("sqoop job --show j --keep-last-value", "applies to --exec")
	s.fails("sqoop job --exec j -- --keep-last-value", "goes before the --")

	history, _ := s.ok("sqoop job --history j | awk '{ $1 = $2 = $3 = \"\"; print }'")
	testenv.WantText(t, history, "FROM TO OUTCOME OVERRIDES\n", "5 4 4 ok --keep-last-value --columns id,item --target-dir trial\n",
		"4 0 4 ok --keep-last-value --last-value 0 --where 'id <= 4'\n", "5 4 9 ok -\n")
}

func TestATrialOfAMergeMissesNoEarlierData(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP); INSERT INTO t VALUES (1, '2020-01-01')")
	s := connected(t, d)
	s.ok("sqoop job --create j -- import $DB --table t -m 1 --incremental lastmodified --check-column at --merge-key id && sqoop job --exec j")
	s.ok("sqoop job --exec j --keep-last-value --strict -- --target-dir trial")
	s.fails("sqoop job --exec j --strict -- --target-dir moved", "no-earlier-data")
}

func TestNoSecretIsStoredWithAJobOrItsRuns(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const options = "-Dmapreduce.map.java.opts='-Xmx1g -Djavax.net.ssl.keyStorePassword=hush'"
	_, log := s.ok(strings.Replace(demoJob, "import ", "import "+options+" ", 1))
	testenv.WantText(t, log, "mapreduce.map.java.opts holds a secret")
	testenv.WantText(t, s.shown("j", "conf"), "mapreduce.map.java.opts = -Xmx1g")
	s.ok("sqoop job --exec j -- " + options + " -Dfs.s3a.secret.key=hush --password hush")
	s.fails("sqoop job --exec j -- --connect 'jdbc:mysql://etl:hush@" + testenv.ClosedAddress(t) + "/d?trustCertificateKeyStorePassword=hush' -- --password hush")
	s.fails(strings.Replace(demoJob, "create j", "create k", 1)+"--target-dir s3a://key:hush@bucket/dir", "--target-dir is a secret")
	history, _ := s.ok("sqoop job --history j; ! grep -r hush .sqoop")
	testenv.WantText(t, history, "keyStorePassword=********", "--password '********'")

	s.ok(strings.Replace(demoJob, "create j", "create partition", 1) + "--target-dir /data/token=1/day=2")
	s.want("sqoop job --show partition | grep -o /data.*", "/data/token=1/day=2\n")
}

func TestRunningANightAgainRefillsItsPartition(t *testing.T) {
	t.Parallel()
	w := newWarehouse(t, testenv.SQLite)
	w.SQL("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	const incremental = "-m 1 --incremental append --check-column id --hive-overwrite "
	w.ok("sqoop job --create j -- " + strings.TrimPrefix(w.into("nights"), "sqoop ") + incremental + "--hive-partition-key night --hive-partition-value none")
	night := func(name string) string { return "sqoop job --exec j --strict -- --hive-partition-value " + name }
	add := func(id string) { w.SQL("INSERT INTO t VALUES (" + id + ")") }

	w.ok(night("mon"))
	add("3")
	w.ok(night("mon") + " && " + night("mon"))
	add("4")
	w.ok(night("tue"))
	add("5")
	w.ok(night("mon") + " && " + night("wed"))
	w.wantRows("nights", "night id", "mon|1", "mon|2", "mon|3", "tue|4", "wed|5")

	// The first release kept no record of partitions.
	store := jobstore.At(filepath.Join(w.shell.dir, ".sqoop", "jobs.db"))
	forget := func(job *jobstore.Job) {
		var memo map[string]map[string]any
		testenv.Must(t, json.Unmarshal(job.Memo, &memo))
		delete(memo["done"], "fills")
		var err error
		job.Memo, err = json.Marshal(memo)
		testenv.Must(t, err)
	}
	testenv.Must(t, store.Update("j", forget))
	add("6")
	w.ok(night("tue") + " && " + night("tue") + " && " + night("wed"))
	w.fails(night("wed")+" --where 'id > 5'", "past 1 row ")
	w.SQL("DELETE FROM t WHERE id = 4")
	w.fails(night("tue"), "held 1 rows, and the source now has only 0", "rows-replaced")
	testenv.Must(t, store.Update("j", func(job *jobstore.Job) { job.History = nil }))
	add("7")
	w.fails(night("mon"), "rows that the job has no record of")
	w.wantRows("nights", "night id", "mon|1", "mon|2", "mon|3", "tue|4", "wed|5", "wed|6")

	_, log := w.ok("sqoop job --create k -- " + strings.TrimPrefix(w.into("whole"), "sqoop ") + incremental)
	testenv.WantText(t, log, "holds only the last run's rows")
	w.ok("sqoop job --exec k --strict")
	add("8")
	// The directory is only a stop on the way to the same table.
	w.fails("sqoop job --exec k --strict -- --target-dir tonight", "holds only the last run's rows", "rows-replaced")
}
