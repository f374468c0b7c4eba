package importer_test

import (
	"strings"
	"testing"
	"time"

	"sqoop/importer"
	"sqoop/internal/testenv"
)

// eachWay runs a test for ids and for stamps, with an account that may see everything and one that may only select.
func eachWay(t *testing.T, engines []string, test func(t *testing.T, d *testenv.Database, job importer.Config)) {
	t.Helper()
	for name, c := range map[string]importer.Config{"ids": byID(), "stamps": byTime()} {
		for _, isLimited := range []bool{false, true} {
			t.Run(name+map[bool]string{true: " with SELECT alone"}[isLimited], func(t *testing.T) {
				t.Parallel()
				testenv.Each(t, engines, func(t *testing.T, d *testenv.Database) {
					createStamped(d)
					job := asJob(t, c)
					job.Mappers, job.SettleTimeout = 1, 300*time.Millisecond
					if isLimited {
						job.Username = d.NewAccount("SELECT", testenv.Pick(d, d.Name+".*", "t", ""))
					}
					test(t, d, job)
				})
			})
		}
	}
}

// wantRefusal expects a run to give up on an open writer, and to leave the job where it was.
func wantRefusal(t *testing.T, d *testenv.Database, job importer.Config, texts ...string) {
	t.Helper()
	before := job.Job.Checkpoint.LastValue
	testenv.WantError(t, try(t, d, job).err, append(texts, "--settle-timeout")...)
	if job.Job.Checkpoint.LastValue != before {
		t.Errorf("the job went on to %s", job.Job.Checkpoint.LastValue)
	}
}

func TestALateCommit(t *testing.T) {
	eachWay(t, testenv.Servers, func(t *testing.T, d *testenv.Database, job importer.Config) {
		writer := d.Session()
		writer.Run("BEGIN; INSERT INTO t (v) VALUES ('late')")
		d.SQL("INSERT INTO t (v) VALUES ('b')")
		name := testenv.Pick(d, "connection ", "backend ", "")
		if job.Username != "" {
			name = testenv.Pick(d, "PROCESS", name, "")
		}
		wantRefusal(t, d, job, name)
		query := job
		query.Query, query.Columns = "SELECT id, v, at, NOW() AS loaded FROM t WHERE $CONDITIONS", nil
		wantRefusal(t, d, query)

		job.SettleTimeout = 0
		writer.Start(testenv.Pick(d, "DO SLEEP(1)", "SELECT pg_sleep(1)", "") + "; COMMIT")
		run(t, d, job).want(t, "1,late", "2,b")

		writer.Run("BEGIN; INSERT INTO t (v) VALUES ('never')")
		d.SQL("INSERT INTO t (v) VALUES ('d')")
		writer.Start(testenv.Pick(d, "DO SLEEP(1)", "SELECT pg_sleep(1)", "") + "; ROLLBACK")
		run(t, d, job).want(t, "1,late", "2,b", "4,d")
	})
}

func TestAPreparedTransaction(t *testing.T) {
	eachWay(t, testenv.Servers, func(t *testing.T, d *testenv.Database, job importer.Config) {
		id := "'" + testenv.Name() + "'"
		d.SQL(strings.ReplaceAll(testenv.Pick(d, "XA START ?; INSERT INTO t (v) VALUES ('late'); XA END ?; XA PREPARE ?",
			"BEGIN; INSERT INTO t (v) VALUES ('late'); PREPARE TRANSACTION ?", ""), "?", id))
		d.SQL("INSERT INTO t (v) VALUES ('b')")
		o := try(t, d, job)
		d.SQL(testenv.Pick(d, "XA COMMIT ", "COMMIT PREPARED ", "") + id)
		testenv.WantError(t, o.err, testenv.Pick(d, "--settle-timeout", id, ""))
		run(t, d, job).want(t, "1,late", "2,b")
	})
}

func TestAnUnrelatedTransactionFailsNothing(t *testing.T) {
	eachWay(t, testenv.Servers, func(t *testing.T, d *testenv.Database, job importer.Config) {
		d.SQL("CREATE TABLE other (id INT); INSERT INTO t (v) VALUES ('a')")
		d.Session().Run("BEGIN; SELECT COUNT(*) FROM t; INSERT INTO other VALUES (1)")
		o := run(t, d, job)
		o.want(t, "1,a")
		if job.Username != "" && (d.Engine != testenv.Postgres || job.CheckColumn == "at") {
			grant := map[string]string{testenv.MariaDB: "PROCESS", testenv.MySQL: "performance_schema", testenv.Postgres: "pg_read_all_stats"}[d.Engine]
			if strings.Count(o.log, grant) != 1 {
				t.Errorf("want one warning that names %s:\n%s", grant, o.log)
			}
		}
	})
}

// On PostgreSQL, now() is the time of BEGIN, and an id may be drawn before the table is touched.
func TestATransactionThatWritesLater(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	createStamped(d)
	appendedTimes, merged := byID(), byTime()
	appendedTimes.CheckColumn, merged.Append, merged.MergeKey = "at", false, []string{"id"}
	jobs := []importer.Config{asJob(t, byTime()), asJob(t, appendedTimes), asJob(t, merged)}
	writer := d.Session()
	writer.Run("BEGIN; SELECT pg_sleep(1.5)")
	d.SQL("INSERT INTO t (v) VALUES ('a')")
	for _, job := range jobs {
		o := run(t, d, job)
		testenv.WantText(t, o.log, "held back by", "backend")
		if (len(o.rows) == 1) != (job.MergeKey != nil) {
			t.Errorf("only a merge can take the rows beyond the bound: %q", o.rows)
		}
	}
	writer.Run("INSERT INTO t (v) VALUES ('late'); COMMIT")
	for _, job := range jobs {
		run(t, d, job).want(t, "1,a", "2,late")
	}

	job := asJob(t, byID())
	job.SettleTimeout = time.Millisecond
	writer.Run("BEGIN; SELECT nextval('t_id_seq')")
	d.SQL("INSERT INTO t (v) VALUES ('b')")
	wantRefusal(t, d, job)
	writer.Run("COMMIT; CREATE TABLE other (id int DEFAULT nextval('t_id_seq')); ALTER SEQUENCE t_id_seq CACHE 20; BEGIN; INSERT INTO other DEFAULT VALUES")
	testenv.WantText(t, run(t, d, job).log, "other tables share", "CACHE 1")
}

func TestAWriterOfAPartitionOrUnderAView(t *testing.T) {
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL(testenv.Pick(d, "CREATE TABLE base (id INT, v TEXT) PARTITION BY HASH (id) PARTITIONS 2",
			"CREATE TABLE base (id int, v text) PARTITION BY RANGE (id); CREATE TABLE slice PARTITION OF base DEFAULT", ""))
		d.SQL("CREATE VIEW t AS SELECT * FROM base; INSERT INTO base VALUES (2, 'b')")
		d.Session().Run("BEGIN; INSERT INTO " + testenv.Pick(d, "base", "slice", "") + " VALUES (1, 'late')")
		job := asJob(t, byID())
		job.Mappers, job.SettleTimeout = 1, time.Millisecond
		wantRefusal(t, d, job)
	})
}

// On MySQL, a statement has its stamp before it writes, and a row may be rewritten within its second.
func TestWritersThatChangeNoStamp(t *testing.T) {
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		createStamped(d)
		d.SQL("INSERT INTO t (v) VALUES ('a')")
		job := asJob(t, byTime())
		job.SettleTimeout = 2500 * time.Millisecond
		writer := d.Session()
		writer.Run("BEGIN; UPDATE t SET v = 'b', at = at")
		wantRefusal(t, d, job)
		writer.Run("COMMIT")

		blocker := d.Session()
		blocker.Run("DO GET_LOCK('" + d.Name + "', 0)")
		writer.Start("/* held up */ INSERT INTO `t` (v) VALUES (GET_LOCK('" + d.Name + "', 100))")
		testenv.Await(t, "the insert runs", func() bool { return len(d.Running("GET_LOCK")) > 0 })
		wantRefusal(t, d, job, "connection "+d.Running("GET_LOCK")[0])
		blocker.Run("DO RELEASE_ALL_LOCKS()")
		run(t, d, job).want(t, "1,b", "2,1")

		// This one does not say which table it writes to.
		d.SQL("CREATE TABLE other AS SELECT 1 AS id")
		blocker.Run("BEGIN; SELECT * FROM other FOR UPDATE")
		writer.Start("UPDATE other STRAIGHT_JOIN t ON t.id = other.id SET v = 'c'")
		testenv.Await(t, "the update runs", func() bool { return len(d.Running("STRAIGHT_JOIN")) > 0 })
		time.Sleep(time.Second)
		try(t, d, job)
		blocker.Run("COMMIT")
		writer.Run("DO 0")
		run(t, d, job).want(t, "1,b", "2,1", "1,c")
	})
}

// The server is private, since these statements would hold back the time of every other test's job.
func TestAnyStatementOnMariaDBHoldsTheTimeBack(t *testing.T) {
	t.Parallel()
	d := testenv.NewPrivateMariaDB(t)
	const wait = "GET_LOCK('gate', 600)"
	// The function takes several steps, and its row has the time at which its caller began.
	d.SQL("CREATE DATABASE plain; CREATE DATABASE audited; USE audited; CREATE TABLE other AS SELECT 1 AS id;\nDELIMITER //\n" +
		"CREATE FUNCTION stamp() RETURNS INT BEGIN DO SLEEP(2.5); DO " + wait + "; INSERT INTO " + d.Name + ".t (v) VALUES ('late'); RETURN 1; END//" +
		"CREATE TRIGGER audit BEFORE DELETE ON other FOR EACH ROW DO stamp()//")
	for _, c := range []struct {
		database, statement string
		holdsBack           bool
		want                []string
	}{
		{"audited", "SELECT stamp()", true, []string{"1,late"}},
		{"audited", "DELETE FROM other", true, []string{"1,late"}},
		{"plain", "DO SLEEP(2.5) + " + wait + " + LENGTH('" + strings.Repeat("x", 2000) + "') + (SELECT COUNT(*) FROM " + d.Name + ".t)", true, nil},
		{"plain", "DO SLEEP(2.5) + " + wait, false, nil},
	} {
		d.SQL("DROP TABLE IF EXISTS t")
		createStamped(d)
		elsewhere := d.Beside(c.database)
		blocker, writer := d.Session(), elsewhere.Session()
		blocker.Run("DO " + wait)
		writer.Start(c.statement)
		testenv.Await(t, "the statement waits", func() bool {
			return d.SQL("SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'") == "1"
		})

		job := asJob(t, byTime())
		job.Mappers, job.SettleTimeout = 1, time.Millisecond
		if log := run(t, d, job).log; strings.Contains(log, "held back by") != c.holdsBack {
			t.Errorf("%.40s in %s:\n%s", c.statement, c.database, log)
		}
		blocker.Run("DO RELEASE_ALL_LOCKS()")
		writer.Run("DO RELEASE_ALL_LOCKS()")
		run(t, d, job).want(t, c.want...)
	}
}

func TestAnIDFromASequenceThatTheTableDoesNotOwn(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id bigint PRIMARY KEY, v text); CREATE SEQUENCE ids; CREATE TABLE parent (id serial)")
	job := asJob(t, byID())
	job.Properties = map[string]string{"sqoop.strict": "true"}
	writer := d.Session()
	writer.Run("BEGIN; SELECT nextval('ids')")
	d.SQL("INSERT INTO t VALUES (nextval('ids'), 'b')")
	hasty := job
	hasty.SettleTimeout = time.Millisecond
	testenv.WantError(t, try(t, d, hasty).err, "belongs to none", "unseen-writers")

	// This outlasts the patience for a writer that may be unrelated.
	writer.Start("SELECT pg_sleep(6); INSERT INTO t VALUES (currval('ids'), 'late'); COMMIT")
	run(t, d, job).want(t, "1,late", "2,b")

	writer.Run("BEGIN; INSERT INTO parent DEFAULT VALUES")
	d.SQL("INSERT INTO t VALUES (3, 'c')")
	testenv.WantError(t, try(t, d, hasty).err, "other tables share")
	writer.Run("COMMIT; ALTER SEQUENCE ids INCREMENT 50")
	testenv.WantError(t, try(t, d, job).err, "hands out 50 ids at a time")
}

func TestAnIDFromOneOfMariaDBsSequences(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	d.SQL("CREATE SEQUENCE ids; CREATE TABLE t (id INT PRIMARY KEY, v TEXT); INSERT INTO t VALUES (NEXTVAL(ids), 'a')")
	c := byID()
	c.Properties = map[string]string{"sqoop.strict": "true"}
	testenv.WantError(t, try(t, d, c).err, "has no default", "such as ids")
	d.SQL("ALTER TABLE t ALTER id SET DEFAULT NEXTVAL(ids)")
	run(t, d, c).want(t, "1,a")
}
