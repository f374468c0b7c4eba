package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sqoop/internal/storage"
	"sqoop/internal/testenv"
	"sqoop/jobstore"
)

// rowsIn fails the test if dir holds anything but the finished target "out".
func rowsIn(t *testing.T, dir storage.Location) (rows []string) {
	t.Helper()
	for name, content := range testenv.Tree(t, dir) {
		if strings.HasPrefix(name, "out/part-") {
			rows = append(rows, testenv.Lines(content)...)
		} else if name != "out" && name != "out/_SUCCESS" {
			t.Errorf("%s was left behind", name)
		}
	}
	return slices.Sorted(slices.Values(rows))
}

// crashRig is a job that has two new rows to add to a target.
type crashRig struct {
	*shell
	dir   storage.Location
	store *jobstore.Store
	// storeFlags name it, and saved is the job before its run.
	storeFlags string
	saved      jobstore.Job
	want       []string
}

func (r *crashRig) exec() string { return "sqoop job" + r.storeFlags + " --exec j" }

func (r *crashRig) reset() {
	out := r.dir.Join("out")
	testenv.Must(r.t, r.dir.FS.RemoveAll(r.dir.Path))
	testenv.Must(r.t, r.dir.FS.MkdirAll(out.Path))
	testenv.Must(r.t, storage.WriteFile(r.t.Context(), out.FS, out.Join("part-m-00000").Path, []byte("1,old\n2,old\n")))
	testenv.Must(r.t, r.store.Update("j", func(job *jobstore.Job) { *job = r.saved }))
}

// runUntil reports whether the run got as far as the step.
func (r *crashRig) runUntil(step int) (killed bool, log string) {
	r.t.Helper()
	p := r.start(fmt.Sprintf("KILL_AT=%d exec %s job%s --exec j", step, os.Args[0], r.storeFlags))
	if err := p.Wait(); err != nil && p.ProcessState.Exited() {
		r.t.Fatalf("step %d: %v\n%s", step, err, p.log())
	}
	return !p.ProcessState.Exited(), p.log()
}

func (r *crashRig) isPending() bool {
	job, err := r.store.Get("j")
	testenv.Must(r.t, err)
	return strings.Contains(string(job.Memo), `"pending"`)
}

func (r *crashRig) wantDone(after string) {
	r.t.Helper()
	if got := rowsIn(r.t, r.dir); !slices.Equal(got, r.want) || r.isPending() {
		r.t.Fatalf("after %s: %q, want %q", after, got, r.want)
	}
}

// rigPlace is a file system, and the engine of a shared job store if that is to be used.
type rigPlace struct{ files, store string }

var usualPlaces = []rigPlace{{files: "local"}, {files: "hdfs"}}

func (p rigPlace) newRig(t *testing.T) (r *crashRig) {
	t.Helper()
	r = &crashRig{shell: newShell(t), dir: testenv.NewDirOn(t, p.files)}
	r.store = jobstore.At(filepath.Join(r.shell.dir, ".sqoop", "jobs.db"))
	if p.store != "" {
		d := testenv.NewDatabase(t, p.store)
		d.URL += testenv.Pick(d, "?useSSL=false", "?sslmode=disable", "")
		var err error
		r.storeFlags = sharedStoreFlags(d)
		r.store, err = jobstore.In(jobstore.Database{URL: d.URL, Username: testenv.User, Password: testenv.Password})
		testenv.Must(t, err)
	}
	return r
}

func eachRig(t *testing.T, modes []string, places []rigPlace, test func(*testing.T, *crashRig)) {
	t.Helper()
	jobs := map[string]struct{ flags, want string }{
		"append":       {"--incremental append --check-column id --last-value 2", "1,old 2,old 3,new 4,new"},
		"merge":        {"--incremental lastmodified --check-column at --last-value 2021-01-01 --merge-key id", "1,old 2,new 3,new 4,new"},
		"plain append": {"--append --where 'id > 2'", "1,old 2,old 3,new 4,new"},
	}
	for _, name := range modes {
		c := jobs[name]
		for _, place := range places {
			t.Run(name+"/"+place.files+place.store, func(t *testing.T) {
				t.Parallel()
				d := testenv.NewDatabase(t, testenv.SQLite)
				d.SQL("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, at TIMESTAMP);" +
					"INSERT INTO t VALUES (1, 'old', '2020-01-01'), (2, 'new', '2021-01-01'), (3, 'new', '2021-01-01'), (4, 'new', '2021-01-01')")
				r := place.newRig(t)
				r.want = strings.Fields(c.want)
				r.ok("sqoop job" + r.storeFlags + " --create j -- import --connect " + d.URL + " --table t --columns id,v -m 2 --target-dir " + r.dir.Join("out").String() + " " + c.flags)
				var err error
				r.saved, err = r.store.Get("j")
				testenv.Must(t, err)
				r.reset()
				test(t, r)
			})
		}
	}
}

// Each write to the store lies between two changes to the file system, so these kills surround those too.
func TestKillAtEachStepOfAJobAndOfItsRecovery(t *testing.T) {
	t.Parallel()
	once := func(_ *testing.T, r *crashRig) { r.killAtEachStep(testenv.Exhaustive()) }
	eachRig(t, []string{"append"}, []rigPlace{{files: "local"}}, killAtEachStep)
	eachRig(t, []string{"append"}, []rigPlace{{"local", testenv.MariaDB}, {"local", testenv.Postgres}}, once)
	if !testenv.Exhaustive() {
		// The sinks' conformance suite kills an append at each step on HDFS and on S3, and a merge on the local disk.
		eachRig(t, []string{"plain append"}, []rigPlace{{files: "local"}}, once)
		eachRig(t, []string{"merge"}, []rigPlace{{files: "hdfs"}, {files: "s3"}}, once)
		return
	}
	// The recovery's steps depend on the protocol or on the mode, so one of each has them all.
	eachRig(t, []string{"append"}, []rigPlace{{files: "s3"}}, killAtEachStep)
	eachRig(t, []string{"merge", "plain append"}, []rigPlace{{files: "local"}}, killAtEachStep)
	eachRig(t, []string{"append"}, []rigPlace{{files: "hdfs"}}, once)
	eachRig(t, []string{"merge", "plain append"}, []rigPlace{{files: "hdfs"}, {files: "s3"}}, once)
}

func killAtEachStep(t *testing.T, r *crashRig) {
	if recoveries := r.killAtEachStep(true); recoveries < 20 {
		t.Errorf("only %d recoveries were interrupted", recoveries)
	}
}

func (r *crashRig) killAtEachStep(alsoInRecovery bool) (recoveries int) {
	for first := 1; ; first++ {
		r.reset()
		killed, log := r.runUntil(first)
		// Such a run has said that it succeeded, and only its empty workspace is left to remove.
		if !killed || strings.Contains(log, "Retrieved") {
			// Staging, locking, publishing and releasing take more changes than this in every protocol.
			const fewestSteps = 6
			if first <= fewestSteps {
				r.t.Fatalf("the run was killed at only %d steps\n%s", first-1, log)
			}
			break
		}
		wasPending := alsoInRecovery && r.isPending()
		r.ok(r.exec())
		r.wantDone(fmt.Sprint("a kill at step ", first))
		for second := 1; wasPending; second++ {
			r.reset()
			r.runUntil(first)
			killed, log := r.runUntil(second)
			if killed && !strings.Contains(log, "Retrieved") {
				r.ok(r.exec())
				r.wantDone(fmt.Sprint("kills at the steps ", first, " and ", second))
				recoveries++
			}
			wasPending = killed && r.wasRecovering(log)
		}
	}
	return recoveries
}

func (*crashRig) wasRecovering(log string) bool {
	return !strings.Contains(log, "Beginning import") && !strings.Contains(log, "No new rows") && !strings.Contains(log, "Retrieved")
}

// namesBelow lists a tree without reading its files, since a kill can leave one on HDFS whose block never arrived.
func namesBelow(t *testing.T, dir storage.Location, prefix string) (names []string) {
	t.Helper()
	entries, err := dir.FS.List(dir.Path)
	testenv.Must(t, err)
	for _, entry := range entries {
		names = append(names, prefix+entry.Name)
		if entry.IsDir {
			names = append(names, namesBelow(t, dir.Join(entry.Name), prefix+entry.Name+"/")...)
		}
	}
	return names
}

// killWhen kills a run at the first step after which the tree meets a condition.
func (r *crashRig) killWhen(holds func(names string) bool) {
	r.t.Helper()
	for step := 1; ; step++ {
		r.reset()
		if killed, _ := r.runUntil(step); !killed {
			r.t.Fatal("no step leaves that state")
		}
		if holds(strings.Join(namesBelow(r.t, r.dir, ""), " ")) {
			return
		}
	}
}

func TestWhatOthersDoAfterACrash(t *testing.T) {
	t.Parallel()
	eachRig(t, []string{"append"}, usualPlaces, func(t *testing.T, r *crashRig) {
		isCommitted := func(names string) bool { return strings.Contains(names, ".out.sqoop/receipt-") }
		forgetWorkspace := func() { testenv.Must(t, r.dir.FS.RemoveAll(r.dir.Join(".out.sqoop").Path)) }

		r.killWhen(isCommitted)
		forgetWorkspace()
		r.ok(r.exec())
		r.wantDone("the marker was deleted")

		r.killWhen(func(names string) bool { return strings.Contains(names, "out/part-m-00001") })
		forgetWorkspace()
		r.fails("sqoop job --exec j", "only some of its files", "delete part-m-00001")
		testenv.Must(t, r.dir.FS.Remove(r.dir.Join("out/part-m-00001").Path))
		r.ok(r.exec())
		r.wantDone("half a commit was deleted")

		r.killWhen(isCommitted)
		testenv.Must(t, r.dir.FS.RemoveAll(r.dir.Join("out").Path))
		_, log := r.ok(r.exec())
		testenv.WantText(t, log, "interrupted after it had published its 2 rows", "No new rows")
	})
}

// TestSoak runs an append and a merge from one store, and kills them at random while writers commit late.
func TestSoak(t *testing.T) {
	t.Parallel()
	const writers, appendKills, mergeKills = 4, 100, 30
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		s, cluster := newShell(t, "SQOOP_PASSWORD="+testenv.Password), testenv.SharedCluster(t)
		d.SQL(testenv.Pick(d, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT DEFAULT 0, at TIMESTAMP DEFAULT NOW() ON UPDATE NOW())",
			"CREATE TABLE t (id serial PRIMARY KEY, n int DEFAULT 0, at timestamptz DEFAULT now())", ""))
		jobs := []struct {
			name, flags, query string
			dir                storage.Location
			kills              int
		}{
			{"append", "--columns id --incremental append --check-column id", "SELECT id FROM t", cluster.NewDir(), appendKills},
			{"merge", "--columns id,n --incremental lastmodified --check-column at --merge-key id", "SELECT id, n FROM t", testenv.Locate(t, t.TempDir()), mergeKills},
		}
		var writing, killing sync.WaitGroup
		var isOver atomic.Bool
		for i := range writers {
			session, random := d.Session(), rand.New(rand.NewPCG(147, uint64(i)))
			session.Run(testenv.Pick(d, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "", ""))
			writing.Go(func() {
				for round := 1; !isOver.Load(); round++ {
					for _, statement := range []string{
						"BEGIN", fmt.Sprintf("UPDATE t SET n = n + 1, at = NOW() WHERE id = %d", 1+random.IntN(round*writers/2)),
						"INSERT INTO t (n) VALUES (0)", []string{"COMMIT", "COMMIT", "COMMIT", "ROLLBACK"}[random.IntN(4)],
					} {
						session.Run(statement)
						time.Sleep(time.Duration(random.ExpFloat64() * float64(40*time.Millisecond)))
					}
				}
			})
		}
		for i, job := range jobs {
			s.ok(fmt.Sprintf("sqoop job --create %s -- import --connect %s --username %s --table t -m 2 --consistency none --target-dir %s %s",
				job.name, d.URL, testenv.User, job.dir.Join("out"), job.flags))
			killing.Go(func() { killRepeatedly(s, job.name, job.kills, rand.New(rand.NewPCG(741, uint64(i)))) })
		}
		killing.Wait()
		isOver.Store(true)
		writing.Wait()
		for _, job := range jobs {
			s.ok("sqoop job --exec " + job.name)
			want := slices.Sorted(slices.Values(testenv.Lines(strings.ReplaceAll(d.SQL(job.query), "\t", ","))))
			if got := rowsIn(t, job.dir); !slices.Equal(got, want) || len(want) < 100 {
				t.Errorf("%s: the target's %d rows differ from the table's %d", job.name, len(got), len(want))
			}
		}
	})
}

// killRepeatedly aims most kills at the time after planning, which it adjusts so that about one run in five gets through.
func killRepeatedly(s *shell, job string, kills int, random *rand.Rand) {
	finished, window := 0, float64(40*time.Millisecond)
	for killed := 0; killed < kills; {
		p, ended := s.start("exec sqoop job --exec "+job), make(chan error, 1)
		go func() { ended <- p.Wait() }()
		for isAimed := random.IntN(5) > 0; isAimed && len(ended) == 0 && !strings.Contains(p.log(), "number of splits"); {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(random.Float64() * window))
		_ = p.Process.Kill()
		switch err := <-ended; {
		case !p.ProcessState.Exited():
			killed, window = killed+1, window*1.05
		case err != nil:
			s.t.Errorf("%s: %v\n%s", job, err, p.log())
			return
		case strings.Contains(p.log(), "Retrieved"):
			finished, window = finished+1, window*0.8
		}
	}
	history, _ := s.ok("sqoop job --history " + job)
	s.t.Logf("%s: %d kills and %d whole runs; of the last 100, %d were killed after their commit", job, kills, finished, strings.Count(history, killedLate))
}
