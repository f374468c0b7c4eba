package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sqoop/internal/testenv"
	"sqoop/jobstore"
)

// killedLate is the outcome, in a job's history, of a run whose commit a later run found.
const killedLate = "killed after its commit"

var demoJob = "sqoop job --create j -- " + strings.TrimPrefix(demo, "sqoop ") + "-m 1 --columns id --incremental append --check-column id "

// shown returns the lines of job --show that match.
func (s *shell) shown(job, pattern string) string {
	s.t.Helper()
	stdout, _ := s.ok("sqoop job --show " + job)
	return strings.Join(regexp.MustCompile(`(?m)^(`+pattern+`).*$`).FindAllString(stdout, -1), "\n")
}

func TestAJobFromTheCommandLine(t *testing.T) {
	s := newShell(t)
	s.want("sqoop job --list; ls -A", "Available jobs:\n")
	s.ok(demoJob + "--last-value 2 --settle-timeout 90")
	s.want("sqoop job -exec j -- --where 'id < 6' && sqoop job --exec j && sqoop job --exec j && cat orders/* | xargs", "3 4 5 6 7 8 9\n")
	s.want("sqoop job --set-last-value j -1 && sqoop job --exec j -- --target-dir again && cat again/* | wc -l", "9\n")
	s.want("sqoop job --exec j -- --last-value 8 --target-dir ninth && cat ninth/*", "9\n")
	s.fails("sqoop job --exec j -- --columns id,item --last-value 8 --as-avrodatafile", "the format was text")
	s.fails("sqoop job --exec j -- --fields-terminated-by '|'", "the delimiters were")
	s.ok("sqoop job --accept-columns j && sqoop job --exec j -- --last-value 8 --as-avrodatafile")
	s.want("sqoop job --history j | awk 'NR > 1 { print $4, $5, $6, $7 }'", "3 2 5 ok\n4 5 9 ok\n0 9 9 ok\n9 -1 9 ok\n1 8 9 ok\n0 9 9 failed:\n0 9 9 failed:\n1 8 9 ok\n")
	if got := s.shown("j", "incremental|db.where|flag"); got != "flag.settle-timeout = 90\nincremental.col = id\nincremental.last.value = 9\nincremental.mode = AppendRows" {
		t.Error(got)
	}
	s.fails("mkdir elsewhere; cd elsewhere; sqoop job --exec j", "last wrote to", "working directory")
	s.want("stat -c %a .sqoop .sqoop/jobs.db; sqoop job --delete j; sqoop job --delete j; sqoop job --list", "700\n600\nAvailable jobs:\n")
	s.want("sqoop job --create v -- version; sqoop job --exec v | head -n 1", "Sqoop 1.4.7\n")
}

func TestJobRefusals(t *testing.T) {
	s := newShell(t)
	s.ok(demoJob)
	for line, want := range map[string]string{
		demoJob: "Job j already exists", "sqoop job --exec jj": "No such job: jj", "sqoop job": "no job operation",
		"sqoop job --list --show j": "together", "sqoop job --create k --import --table t": "unknown flag", "sqoop job --create k": "must follow the --",
		"sqoop job --create k -- imprt": "did you mean import", "sqoop job --create k -- import --table t": "--connect is required",
		"sqoop job --create k -- merge --onto a": "--new-data is required", "sqoop job --set-last-value j": "two values",
		"sqoop job --exec j -- --tabel x": "did you mean --table", "sqoop job --exec j -- --settle-timeout soon": "such as 90s",
		strings.Replace(demoJob, "create j", "create k", 1) + `--where $'\xe9'`:                "not UTF-8",
		"sqoop job --list --meta-connect jdbc:hsqldb:hsql://127.0.0.1:1/sqoop":                 "shared metastore (jdbc:hsqldb:hsql",
		"sqoop job -Dsqoop.metastore.client.autoconnect.url=jdbc:mysql://127.0.0.1:1/m --list": "cannot open the shared job store",
		"echo junk >junk; sqoop job --meta-connect junk --create k -- version":                 "left untouched",
	} {
		s.fails(line, want)
	}
	s.want("sqoop job --list; cat junk; ls", "Available jobs:\n  j\njunk\njunk\n")
	s.want(`for store in a/b.db c/ "jdbc:hsqldb:file:$PWD/d/meta;shutdown=true"; do sqoop job --meta-connect "$store" --create k -- version; done; ls -d [acd]/*`,
		"a/b.db\nc/jobs.db\nd/meta.jobs.db\n")
}

func TestPasswordsInJobs(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id int)")
	const records = "-Dsqoop.metastore.client.record.password=true"
	for _, given := range []string{"--password secret", "-P <<<secret", "?password=secret"} {
		for _, generic := range []string{"", records} {
			s, separator := newShell(t), map[bool]string{false: " "}[given[0] == '?']
			_, log := s.ok(fmt.Sprintf("sqoop job %s --create j -- import -m 1 --table t --append --username qt --connect %s%s%s", generic, d.URL, separator, given))
			if generic == "" {
				testenv.WantText(t, log, "password is not stored", "SQOOP_PASSWORD", "--password-file")
				s.fails("sqoop job --exec j", "no terminal", "SQOOP_PASSWORD")
				s.ok("SQOOP_PASSWORD=secret sqoop job --exec j; printf secret >p; sqoop job --exec j -- --password-file p")
			} else {
				s.ok("sqoop job --exec j")
			}
			stdout, log := s.ok("sqoop job --show j; sqoop job --history j")
			store, err := os.ReadFile(filepath.Join(s.dir, ".sqoop", "jobs.db"))
			if err != nil || strings.Contains(stdout+log, "secret") || bytes.Contains(store, []byte("secret")) != (generic == records) {
				t.Errorf("%s %s: %v\n%s", generic, given, err, stdout)
			}
		}
	}
	s := newShell(t)
	s.want("sqoop job --create k -- import --table t --connect 'jdbc:mysql://db/d?password=a&hidden&useSSL=true'; sqoop job --show k | grep jdbc",
		"db.connect.string = jdbc:mysql://db/d?useSSL=true\n")
	s.fails("sqoop job -D fs.s3a.secret.key=hidden --create j -- version", "fs.s3a.secret.key is a secret")
	s.ok("sqoop job -D fs.s3a.secret.key=hidden " + records + " --create j -- import --table t --connect 'jdbc:postgresql://u:hidden@db/d?sslpassword=hidden'")
	s.want("sqoop job --show j | grep -c hidden; true", "0\n")
}

func TestJobsRunSideBySideButNotTwice(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (2)")
	writer := d.Session()
	writer.Run("BEGIN; INSERT INTO t VALUES (1)")
	s := newShell(t, "SQOOP_PASSWORD="+testenv.Password)
	s.ok(demoJob + "; sqoop job --create slow -- import --connect " + d.URL + " --username qt --table t --incremental append --check-column id")
	first := s.start("exec sqoop job --exec slow")
	testenv.Await(t, "the job waits", func() bool { return strings.Contains(first.log(), "Waiting for the transaction") })
	for _, operation := range []string{"--exec slow", "--delete slow", "--set-last-value slow 0"} {
		s.fails("sqoop job "+operation, fmt.Sprintf("already running, in process %d;", first.Process.Pid))
	}
	s.ok("sqoop job --exec j; sqoop job --show slow")
	writer.Run("COMMIT")
	testenv.Must(t, first.Wait())
	s.want("cat t/*", "1\n2\n")
}

// Sqoop 1.4.7 wrote the sample. Its server was killed, so the log holds a deletion, a new job and that job's first run.
func TestMigratingSqoopsJobs(t *testing.T) {
	s := newShell(t)
	s.ok("mkdir .sqoop; cp " + testenv.Path("testdata", "jobs", "sqoop-1.4.7") + "/* .sqoop")
	s.fails("sqoop job --exec orders", "--migrate "+s.dir+"/.sqoop/metastore.db.script")
	const all = "Migrated 2 of 2 jobs:\n  days (import) last value 7\n  orders (import) last value 4\n"
	s.want("sqoop job --migrate .sqoop/metastore.db.script", all)
	original, err := os.ReadFile(filepath.Join(s.dir, ".sqoop", "metastore.db.script"))
	testenv.Must(t, err)
	const name = "orders"
	for _, line := range testenv.Lines(s.shown(name, `\S+ = `)) {
		key, value, _ := strings.Cut(line, " = ")
		if !bytes.Contains(original, fmt.Appendf(nil, "('%s','%s','%s',", name, key, value)) &&
			!regexp.MustCompile(`^(db.where.clause|db.connect.string|null.string|conf\..*)$`).MatchString(key) {
			t.Errorf("Sqoop did not store %s for %s", line, name)
		}
	}
	s.want(`sqoop job --exec orders -- --connect jdbc:sqlite:`+testenv.Path("testdata", "demo", "shop.db")+` --password '' --columns id,price &&
		cut -f1 orders/* | xargs; sqoop job --show orders | grep -A1 -E 'db.where|useSSL|queuename' | grep -v '^[d-]'`,
		"5 6 7 8 9\nconf.mapreduce.job.queuename = etl\nand 1=1\n")
	testenv.WantText(t, s.shown("orders", "db|null"), `item <> 'l''été\u0041 😀'`, "shop?useSSL=false", `null.string = \\N`)
	s.want("sqoop job --migrate .sqoop/metastore.db.script; sqoop job --show orders | grep last.value", "Migrated 0 of 2 jobs:\nincremental.last.value = 9\n")

	migrate := "sqoop job --meta-connect $RANDOM.db --migrate m.script"
	s.want(`(printf '\xef\xbb\xbf'; sed 's/$/\r/' .sqoop/*.script) >m.script; cp .sqoop/*.log m.log; `+migrate, all)
	s.want("head -n -3 .sqoop/*.log >m.log; "+migrate+" | grep days", "  days (import)\n")
	s.want(`rm m.log; sed "s/'import'/'import-mainframe'/" .sqoop/*.script >m.script; `+migrate+" 2>&1 | grep -c 'is kept, but'", "2\n")
	s.fails("echo \"UPDATE SQOOP_SESSIONS SET PROPVAL='9'\" >m.log; "+migrate, "line 1 of m.log", "can't be followed")
	s.fails("rm m.log; head -n 20 .sqoop/*.script >m.script; "+migrate, "cut short")
	s.fails("echo hello >m.script; "+migrate, "holds no table")
}

// The sample is of a job that was killed just after its second commit.
func TestFormatVersion1Opens(t *testing.T) {
	s := newShell(t)
	s.ok("cp -a " + testenv.Path("testdata", "jobs", "v1") + "/. " + testenv.Path("testdata", "demo", "shop.db") + " .")
	testenv.Must(t, jobstore.At(filepath.Join(s.dir, "jobs.db")).Update("orders", func(job *jobstore.Job) {
		job.Memo = regexp.MustCompile(`file://[^"]*`).ReplaceAll(job.Memo, []byte("file://"+s.dir+"/out"))
	}))
	s.want("sqoop job --meta-connect . --exec orders; cut -d, -f1 out/* | xargs; ls -d .out* 2>/dev/null; sqoop job --meta-connect . --history orders | cut -c31-",
		"1 2 3 4 5 6 7 8 9\nROWS  FROM  TO  OUTCOME\n4     -     4   ok\n5     4     9   killed after its commit\n0     9     9   ok\n")
}
