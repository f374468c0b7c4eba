package main

import (
	"regexp"
	"strings"
	"testing"

	"sqoop/internal/testenv"
	"sqoop/jobstore"
)

func sharedStoreFlags(d *testenv.Database) string {
	return " --meta-connect " + d.URL + " --meta-username " + testenv.User + " --meta-password " + testenv.Password + " "
}

func TestTwoHostsShareAJob(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
		one, other, store := connected(t, d), connected(t, d), sharedStoreFlags(d)
		one.ok("sqoop job --create j -- import $DB --table t -m 1 --incremental append --check-column id --target-dir $PWD/out && sqoop job --exec j")
		one.want("sqoop job"+store+"--migrate ~/.sqoop/jobs.db; sqoop job --list", "Migrated 1 of 1 jobs:\n  j (import) last value 2\nAvailable jobs:\n")
		testenv.WantText(t, one.differs("sqoop job --create j -- version && sqoop job"+store+"--migrate ~/.sqoop/jobs.db"), "Migrated 0 of 1")

		d.SQL("INSERT INTO t SELECT n + 2 FROM " + d.Series(30))
		slow := one.start("exec sqoop job" + store + "--exec j --max-rows-per-second 1")
		testenv.Await(t, "the job runs", func() bool { return strings.Contains(slow.log(), "number of splits") })
		other.fails("sqoop job"+store+"--exec j", "already running, in process ", " on ")
		testenv.Must(t, slow.Process.Kill())
		_ = slow.Wait()

		other.ok(`mkdir conf; echo '<configuration><property><name>sqoop.metastore.client.autoconnect.url</name><value>` + d.URL + `</value></property>
			<property><name>sqoop.metastore.client.autoconnect.username</name><value>qt</value></property></configuration>' >conf/sqoop-site.xml`)
		other.env = append(other.env, "SQOOP_CONF_DIR=conf", "SQOOP_META_PASSWORD="+testenv.Password)
		other.agrees("sqoop job --exec j && sqoop verify j && test ! -e .sqoop")
		one.want("cat out/part* | wc -l; sqoop job"+store+"--history j | awk '{print $NF}'", "32\nOUTCOME\nok\nkilled\nok\n")
		if log := other.fails("sqoop job --list --meta-password hunter2", "shared job store"); strings.Contains(log, "hunter2") {
			t.Error(log)
		}
	})
}

func TestImportsThroughPgBouncer(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE SCHEMA other; CREATE TABLE other.t (id INT PRIMARY KEY, at TIMESTAMPTZ); INSERT INTO other.t SELECT n, now() FROM generate_series(1, 500) n; CREATE TABLE other.copy (LIKE other.t INCLUDING ALL)")
	pooled := *d
	pooled.URL = strings.Replace(d.URL, d.Port, testenv.Need(t, "PGBOUNCER_PORT"), 1)
	store := sharedStoreFlags(&pooled)
	pooled.URL += "?currentSchema=other"
	s := connected(t, &pooled, "TZ=Asia/Tokyo")
	_, log := s.ok("sqoop job" + store + "--create j -- import $DB --table t --consistency required --incremental append --check-column id 2>/dev/null && sqoop job" + store + "--exec j")
	if strings.Contains(log, " WARN ") {
		t.Error(log)
	}
	s.agrees("sqoop export $DB --table copy --export-dir t --update-key id --update-mode allowinsert && sqoop verify $DB --table copy --target-dir t")
}

func TestAnExportThatLostItsLockCommitsNothing(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY)")
		s := connected(t, d)
		job := "sqoop job" + sharedStoreFlags(d)
		s.ok("mkdir in; seq 3 >in/part; " + job + "--create j -- export $DB --table t --export-dir in -m 1")
		killLock := func(name string) {
			d.Kill(d.SQL(testenv.Pick(d, "SELECT IS_USED_LOCK(SHA2(CONCAT(DATABASE(), ' ', SHA2('"+name+"', 256)), 256))",
				"SELECT DISTINCT pid FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()", "")))
		}

		// The export can commit as soon as the rival has gone, long before the lock's next regular check.
		rival := d.Session()
		rival.Run("BEGIN; INSERT INTO t VALUES (3)")
		p := s.start("exec " + job + "--exec j")
		testenv.Await(t, "the export waits for its last row", func() bool { return len(d.Running(testenv.Pick(d, "INTO", "COPY", ""))) > 0 })
		killLock("j")
		rival.Run("ROLLBACK")
		p.wantFailure(t, "the lock of the job j was lost")

		s.ok(job + "--create e -- eval $DB --query 'INSERT INTO t VALUES (3)'")
		rival.Run("BEGIN; INSERT INTO t VALUES (3)")
		p = s.start("exec " + job + "--exec e >/dev/null")
		testenv.Await(t, "the statement waits", func() bool { return len(d.Running("INSERT INTO t")) > 0 })
		killLock("e")
		rival.Run("ROLLBACK")
		p.wantFailure(t, "the lock of the job e was lost")

		// This one would take ten minutes.
		p = s.start("seq 600 >in/part; exec " + job + "--exec j --max-rows-per-second 1")
		testenv.Await(t, "the export runs", func() bool { return strings.Contains(p.log(), "Beginning export") })
		killLock("j")
		p.wantFailure(t, "the lock of the job j was lost")
		if rows := d.SQL("SELECT COUNT(*) FROM t"); rows != "0" {
			t.Errorf("%s rows were committed", rows)
		}
	})
}

func TestASharedLockHoldsNoTimeBack(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	store, err := jobstore.In(jobstore.Database{URL: d.URL + "?ApplicationName=etl", Username: testenv.User, Password: testenv.Password})
	testenv.Must(t, err)
	defer store.Close()
	testenv.Must(t, store.Create(jobstore.Job{Name: "slow"}))
	release, err := store.Lock("slow")
	testenv.Must(t, err)
	defer release()
	store.Close() // which leaves only the lock's connection

	d.SQL("CREATE TABLE t (id int, at timestamptz DEFAULT now()); INSERT INTO t VALUES (1)")
	job := "sqoop job" + sharedStoreFlags(d)
	connected(t, d).want(job+"--create j -- import $DB --table t -m 1 --columns id --incremental lastmodified --check-column at --append && "+
		job+"--exec j --strict && cat t/*", "1\n")
}

func TestImportsFromAStandby(t *testing.T) {
	t.Parallel()
	primary, standby := testenv.NewReplicated(t, testenv.Postgres)
	s := connected(t, standby)
	primary.SQL("CREATE TABLE t AS SELECT n AS id, now() AS at FROM generate_series(1, 5000) n; ALTER TABLE t ADD PRIMARY KEY (id)")
	testenv.Await(t, "the standby has the table", func() bool { return standby.SQL("SELECT to_regclass('t_pkey')") == "t_pkey" })
	if _, log := s.ok("sqoop import $DB --table t --consistency required && sqoop import-all-tables $DB --warehouse-dir all"); strings.Contains(log, " WARN ") {
		t.Error(log)
	}
	s.agrees("sqoop verify $DB --table t")
	_, log := s.ok("sqoop import $DB --table t --target-dir new --incremental append --check-column id")
	testenv.WantText(t, log, "WARN", "replica", "Retrieved 5000 records")

	// The standby ends the snapshot's sessions in order to replay this.
	p := s.start("exec sqoop import $DB --table t --target-dir cut --consistency required --split-limit 100 --max-rows-per-second 100")
	testenv.Await(t, "the mappers begin", func() bool { return strings.Contains(p.log(), "number of splits") })
	primary.SQL("TRUNCATE t")
	p.wantFailure(t, "Import failed")
	// A mapper is between statements, is inside one, or is joining again, when the standby makes way.
	lines := testenv.Lines(p.log())
	if cause := lines[len(lines)-1]; !regexp.MustCompile(`snapshot.*run it again|conflict with recovery|waiting to alter or truncate`).MatchString(cause) {
		t.Errorf("the import failed for another cause: %s", cause)
	}
	s.ok("test ! -e cut")
}
