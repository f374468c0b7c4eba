package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"sqoop/importer"
	"sqoop/internal/testenv"
)

// lagging is a copy of a primary's table t, which a test can hold up.
type lagging struct {
	primary, copy *testenv.Database
	// pause returns once no further change arrives.
	pause, resume func()
}

func (l lagging) awaitRows(t *testing.T, rows int) {
	t.Helper()
	testenv.Await(t, "the rows have arrived", func() bool { return l.copy.SQL("SELECT COUNT(*) FROM t") == fmt.Sprint(rows) })
}

// wantNoRowLost holds up one row that shares its second with a row that has arrived, and one that is later.
func (l lagging) wantNoRowLost(t *testing.T, accounts ...string) {
	t.Helper()
	merged := byTime()
	merged.Append, merged.MergeKey = false, []string{"id"}
	appended := byID()
	appended.CheckColumn = "at"
	var jobs []importer.Config
	for _, account := range accounts {
		for _, c := range []importer.Config{byTime(), merged, appended} {
			c.Username, c.Mappers = account, 1
			jobs = append(jobs, asJob(t, c))
		}
	}

	l.primary.SQL("INSERT INTO t VALUES (1, 'a', '2020-01-01 00:00:00'), (2, 'b', '2020-01-02 00:00:00')")
	l.awaitRows(t, 2)
	l.pause()
	l.primary.SQL("INSERT INTO t VALUES (3, 'c', '2020-01-02 00:00:00'), (4, 'd', '2020-01-03 00:00:00')")
	for _, job := range jobs {
		o := run(t, l.copy, job)
		testenv.WantText(t, o.log, "[replica]")
		testenv.WantText(t, strings.Join(o.rows, " "), "1,a")
	}

	l.resume()
	// This row lets the others through even where the source never counts as caught up.
	l.primary.SQL("INSERT INTO t VALUES (5, 'e', '2020-01-04 00:00:00')")
	l.awaitRows(t, 5)
	for _, job := range jobs {
		if rows := strings.Join(run(t, l.copy, job).rows, " "); strings.TrimSuffix(rows, " 5,e") != "1,a 2,b 3,c 4,d" {
			t.Errorf("%s as %q has %s", job.Incremental, job.Username, rows)
		}
	}
}

// wantFailover moves a strict job from a primary to its replica.
func wantFailover(t *testing.T, primary, replica *testenv.Database) {
	t.Helper()
	job := asJob(t, byID())
	job.Properties = map[string]string{"sqoop.strict": "true", "sqoop.allow": "replica"}
	run(t, primary, job)
	primary.SQL("INSERT INTO t VALUES (6, 'f', '2020-01-05 00:00:00')")
	lagging{copy: replica}.awaitRows(t, 6)
	run(t, replica, job).wantQuery(t, primary, "SELECT id, v FROM t")

	// A replica that has caught up holds back none of its rows.
	testenv.Await(t, "the newest row is imported", func() bool { return len(run(t, replica, byTime()).rows) == 6 })
}

func TestAReplicaOfMySQL(t *testing.T) {
	t.Parallel()
	engines := []string{testenv.MariaDB}
	if testenv.Exhaustive() {
		engines = mysqls
	}
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			primary, replica := testenv.NewReplicated(t, engine)
			primary.SQL("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9), at DATETIME NOT NULL)")
			testenv.Await(t, "the replica has the table", func() bool { return replica.SQL("SHOW TABLES") == "t" })
			replica.SQL("SET sql_log_bin = 0; CREATE USER reader@localhost IDENTIFIED BY '" + testenv.Password + "'; GRANT SELECT ON t TO reader@localhost")
			if engine == testenv.MySQL {
				replica.SQL("SET sql_log_bin = 0; GRANT SELECT ON performance_schema.* TO reader@localhost")
			}
			lagging{
				primary: primary,
				copy:    replica,
				pause:   func() { replica.SQL("STOP REPLICA") },
				resume:  func() { replica.SQL("START REPLICA") },
			}.wantNoRowLost(t, "", "reader")
			wantFailover(t, primary, replica)

			// The same names on a server that has nothing to do with these are another source.
			stranger := testenv.NewDatabase(t, engine)
			stranger.SQL("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(9)); INSERT INTO t VALUES (1, 'x'), (2, 'y')")
			primary.SQL("CREATE DATABASE " + stranger.Name + "; CREATE TABLE " + stranger.Name + ".t AS SELECT id, v FROM t WHERE id = 1")
			job := asJob(t, byID())
			job.Mappers = 1
			run(t, primary.Beside(stranger.Name), job)
			testenv.WantText(t, run(t, stranger, job).log, "[source-changed]")
		})
	}
}

func TestCopiesOnPostgreSQL(t *testing.T) {
	t.Parallel()
	const create = "CREATE TABLE t (id int PRIMARY KEY, v text, at timestamp(0) NOT NULL)"
	primary, standby := testenv.NewReplicated(t, testenv.Postgres)
	primary.SQL(create + "; CREATE USER reader PASSWORD '" + testenv.Password + "'; GRANT pg_read_all_data TO reader")
	testenv.Await(t, "the standby has the account", func() bool {
		return standby.SQL("SELECT count(*) FROM pg_auth_members WHERE member = to_regrole('reader')") == "1"
	})
	lagging{
		primary: primary,
		copy:    standby,
		pause: func() {
			standby.SQL("SELECT pg_wal_replay_pause()")
			testenv.Await(t, "the standby pauses", func() bool { return standby.SQL("SELECT pg_get_wal_replay_pause_state()") == "paused" })
		},
		resume: func() { standby.SQL("SELECT pg_wal_replay_resume()") },
	}.wantNoRowLost(t, "", "reader")
	wantFailover(t, primary, standby)

	// Within one server, a subscription can't make its own slot.
	primary.SQL("TRUNCATE t; CREATE PUBLICATION changes FOR TABLE t; CREATE DATABASE subscriber; SELECT pg_create_logical_replication_slot('changes', 'pgoutput')")
	subscriber := primary.Beside("subscriber")
	subscriber.SQL(fmt.Sprintf("%s; CREATE SUBSCRIPTION changes CONNECTION 'host=127.0.0.1 port=%s dbname=%s user=%s password=%s' PUBLICATION changes "+
		"WITH (create_slot = false, copy_data = false)", create, primary.Port, primary.Name, testenv.User, testenv.Password))
	lagging{
		primary: primary,
		copy:    subscriber,
		pause: func() {
			subscriber.SQL("ALTER SUBSCRIPTION changes DISABLE")
			testenv.Await(t, "the worker ends", func() bool { return subscriber.SQL("SELECT count(pid) FROM pg_stat_subscription") == "0" })
		},
		resume: func() { subscriber.SQL("ALTER SUBSCRIPTION changes ENABLE") },
	}.wantNoRowLost(t, "", "reader")
}

// A foreign table never says that it is behind.
func TestAMergeTakesACopysNewestSecondAgain(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(fmt.Sprintf(`CREATE TABLE base (id int, v text, at timestamp(0)); INSERT INTO base VALUES (1, 'a', '2020-01-01');
		CREATE EXTENSION postgres_fdw; CREATE SERVER own FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '%s', dbname '%s');
		CREATE USER MAPPING FOR PUBLIC SERVER own OPTIONS (user '%s', password '%s');
		CREATE FOREIGN TABLE t (id int, v text, at timestamp(0)) SERVER own OPTIONS (table_name 'base')`, d.Port, d.Name, testenv.User, testenv.Password))
	merged := byTime()
	merged.Append = false
	merged.MergeKey = []string{"id"}
	merged.Mappers = 1
	job := asJob(t, merged)
	run(t, d, job).want(t, "1,a")
	d.SQL("INSERT INTO base VALUES (2, 'b', '2020-01-01')")
	run(t, d, job).want(t, "1,a", "2,b")
}

func TestAMaterializedViewIsACopy(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE base (id int, v text, at timestamptz DEFAULT now()); CREATE MATERIALIZED VIEW t AS TABLE base; INSERT INTO base VALUES (1, 'a')")
	job := asJob(t, byTime())
	job.Mappers = 1
	testenv.WantText(t, run(t, d, job).log, "t is a materialized view")
	d.SQL("REFRESH MATERIALIZED VIEW t; INSERT INTO base VALUES (2, 'b')")
	run(t, d, job).want(t, "1,a")
	d.SQL("REFRESH MATERIALIZED VIEW t")
	run(t, d, job).want(t, "1,a", "2,b")

	// Scripts read the bounds of a run that finds no row too.
	d.SQL("TRUNCATE base; REFRESH MATERIALIZED VIEW t")
	testenv.WantText(t, run(t, d, job).log, "Lower bound value", "Upper bound value")
}
