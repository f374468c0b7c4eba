package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"sqoop/internal/testenv"
)

// stallRows is how many rows a stalled run has to move, with the ids from 1 on.
const stallRows = 100

const impatient = "-Dsqoop.stall.timeout.ms=500"

// stalledTool is a command to stall.
type stalledTool struct {
	name, command string
	isExport      bool
	// landmarks are requests at which, and at whose replies, the sample always stalls.
	landmarks func(d *testenv.Database) []string
}

var stalledTools = []stalledTool{
	{
		name: "import", command: "import %s --target-dir out",
		landmarks: func(d *testenv.Database) []string {
			return testenv.Pick(d, []string{"LOCK TABLES `", "CONSISTENT SNAPSHOT"}, []string{"SET TRANSACTION SNAPSHOT"}, nil)
		},
	},
	{
		name: "incremental", command: "import %s --target-dir out --incremental append --check-column id",
		landmarks: func(*testenv.Database) []string { return nil },
	},
	{
		name: "export", command: "export -Dsqoop.export.records.per.statement=30 %s --export-dir in", isExport: true,
		// The byte beside it tells the statement from READ COMMITTED.
		landmarks: func(d *testenv.Database) []string { return []string{testenv.Pick(d, "\x03COMMIT", "COMMIT\x00", "")} },
	},
}

// stalledRun is one run of a tool on a table of its own, which an application writes to meanwhile.
type stalledRun struct {
	*shell
	stalledTool
	d     *testenv.Database
	proxy *testenv.Staller
	// started hands the process to freeze, and frozen tells finish that it is stopped.
	started chan *process
	frozen  chan struct{}
}

func newStalledRun(t *testing.T, engine string, tool stalledTool, stallsAt func(testenv.Message) bool) *stalledRun {
	t.Helper()
	r := &stalledRun{shell: newShell(t, "SQOOP_PASSWORD="+testenv.Password), stalledTool: tool, d: testenv.NewDatabase(t, engine)}
	r.started, r.frozen = make(chan *process, 1), make(chan struct{}, 1)
	stallsOnce := testenv.Once(stallsAt)
	r.proxy = testenv.NewStaller(t, r.d, func(m testenv.Message) bool {
		stalls := stallsOnce(m)
		if stalls {
			r.freeze()
		}
		return stalls
	})
	create := testenv.Pick(r.d, "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT)", "CREATE TABLE t (id serial PRIMARY KEY, v int)", "")
	if !tool.isExport {
		r.d.SQL(create + "; INSERT INTO t (v) SELECT n FROM " + r.d.Series(stallRows))
		return r
	}
	r.d.SQL(create)
	var rows strings.Builder
	for id := 1; id <= stallRows; id++ {
		fmt.Fprintf(&rows, "%d,%[1]d\n", id)
	}
	testenv.Must(t, os.Mkdir(filepath.Join(r.dir, "in"), 0o700))
	testenv.Must(t, os.WriteFile(filepath.Join(r.dir, "in", "part-m-00000"), []byte(rows.String()), 0o600))
	return r
}

func (r *stalledRun) begin(properties, params string) *process {
	arguments := fmt.Sprintf("%s --connect '%s%s' --username %s --table t -m 2", properties, r.proxy.URL, params, testenv.User)
	p := r.start("exec sqoop " + fmt.Sprintf(r.command, arguments))
	r.started <- p
	return p
}

// freeze stops the process until the application's next INSERT is done. So only the server can have freed that INSERT.
func (r *stalledRun) freeze() {
	victim := (<-r.started).Process
	_ = victim.Signal(syscall.SIGSTOP) // it may have ended
	// The signal takes effect only once some thread has been scheduled to take it. Until then the others go on.
	for hasLiveThread(victim.Pid) {
		time.Sleep(time.Millisecond)
	}
	r.frozen <- struct{}{}
}

// hasLiveThread reports whether any thread of a process is running or asleep, and so neither stopped nor ended.
func hasLiveThread(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
	return slices.ContainsFunc(threads, func(path string) bool {
		status, _ := os.ReadFile(path) // the thread may have ended
		return liveState.Match(status)
	})
}

var liveState = regexp.MustCompile(`(?m)^State:\s+[RSD]`)

// application is a session whose INSERT the server fails, and the test with it, if it waits for five seconds.
func (r *stalledRun) application() (insert func()) {
	session := r.d.Session()
	session.Run(testenv.Pick(r.d, "SET lock_wait_timeout = 5, innodb_lock_wait_timeout = 5", "SET lock_timeout = '5s'", ""))
	inserted := 0
	return func() {
		inserted++
		if r.isExport {
			session.Run(fmt.Sprintf("INSERT INTO t VALUES (-%d, 0)", inserted))
		} else {
			session.Run(fmt.Sprintf("INSERT INTO t (v) VALUES (%d)", stallRows+inserted))
		}
	}
}

// finish lets the application write until the run ends, and checks what that left.
func (r *stalledRun) finish(p *process, insert func()) (succeeded bool) {
	r.t.Helper()
	ended := make(chan error, 1)
	go func() { ended <- p.Wait() }()
	testenv.Await(r.t, "the run ends by itself", func() bool {
		select {
		case <-r.frozen:
			insert()
			_ = p.Process.Signal(syscall.SIGCONT)
		default:
			insert()
		}
		return len(ended) > 0
	})
	succeeded = <-ended == nil
	if !succeeded && (p.ProcessState.ExitCode() != 1 || !stallFailure.MatchString(p.log())) {
		r.t.Errorf("%v, with no word of the connection:\n%s", p.ProcessState, p.log())
	}
	// The proxy still holds the stalled connection open, so this gets its lock only if the run has ended that session.
	r.d.SQL(testenv.Pick(r.d, "SET lock_wait_timeout = 20; LOCK TABLES t WRITE", "SET lock_timeout = '20s'; BEGIN; LOCK TABLE t; COMMIT", ""))
	if r.isExport {
		r.checkTable(succeeded, p.log())
	} else {
		r.checkFiles(succeeded, p.log())
	}
	return succeeded
}

var stallFailure = regexp.MustCompile(` ERROR .*(lost the connection|no answer in)`)

func (r *stalledRun) checkTable(succeeded bool, log string) {
	r.t.Helper()
	got := r.d.SQL("SELECT COUNT(*) FROM t WHERE id = v")
	if succeeded && got != strconv.Itoa(stallRows) || !succeeded && got != "0" && !strings.Contains(log, "commit") {
		r.t.Errorf("the table has %s of the rows after:\n%s", got, log)
	}
}

// checkFiles wants the first rows of the table, and at least those that it had before the run.
func (r *stalledRun) checkFiles(succeeded bool, log string) {
	r.t.Helper()
	names, err := filepath.Glob(filepath.Join(r.dir, "out", "part-*"))
	testenv.Must(r.t, err)
	var got, want []string
	for _, name := range names {
		content, err := os.ReadFile(name)
		testenv.Must(r.t, err)
		got = append(got, testenv.Lines(string(content))...)
	}
	if succeeded {
		want = testenv.Lines(r.d.SQL(fmt.Sprintf("SELECT CONCAT(id, ',', v) FROM t ORDER BY id LIMIT %d", max(len(got), stallRows))))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		r.t.Errorf("the files have %q after:\n%s", got, log)
	}
}

// countSteps runs a tool without a stall, and returns the number of its messages, and its landmarks.
func countSteps(t *testing.T, engine string, tool stalledTool) (steps int, landmarks []string) {
	t.Helper()
	r := newStalledRun(t, engine, tool, func(testenv.Message) bool { return false })
	p := r.begin("", "")
	if !r.finish(p, r.application()) || strings.Contains(p.log(), "silent") {
		t.Fatalf("without a stall:\n%s", p.log())
	}
	steps, _ = r.proxy.Counts()
	return steps, tool.landmarks(r.d)
}

func TestAStallAtAnyStepBlocksNoWriterAndEnds(t *testing.T) {
	t.Parallel()
	// The runs mostly wait, so more of them fit at once than there are processors.
	slots := make(chan struct{}, 6)
	var running sync.WaitGroup
	defer running.Wait()
	for _, engine := range testenv.Servers {
		for _, tool := range stalledTools {
			stall := func(place string, mustStall bool, stallsAt func(testenv.Message) bool) {
				slots <- struct{}{}
				running.Go(func() {
					defer func() { <-slots }()
					t.Run(engine+"/"+tool.name+"/"+place, func(t *testing.T) {
						r := newStalledRun(t, engine, tool, stallsAt)
						insert := r.application()
						p := r.begin(impatient, testenv.Pick(r.d, "&connectTimeout=5000", "&connectTimeout=5", ""))
						succeeded := r.finish(p, insert)
						// The number of steps varies a little, so the last ones may not come.
						if _, stalls := r.proxy.Counts(); stalls == 0 && (mustStall || !succeeded) {
							t.Errorf("nothing stalled:\n%s", p.log())
						}
					})
				})
			}
			var steps int
			var landmarks []string
			t.Run(engine+"/"+tool.name+"/none", func(t *testing.T) { steps, landmarks = countSteps(t, engine, tool) })
			for _, text := range landmarks {
				stall("request "+text, true, func(m testenv.Message) bool { return m.Asks(text) })
				stall("reply "+text, true, func(m testenv.Message) bool { return m.Answers(text) })
			}
			for step := 1; step <= steps; step++ {
				if testenv.Exhaustive() || step == steps/2 || step == steps*3/4 {
					stall(strconv.Itoa(step), step <= steps/2, func(m testenv.Message) bool { return m.Step == step })
				}
			}
		}
	}
}

func TestAnImportWhoseReadLockLapsedTakesAnother(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{testenv.MariaDB, testenv.MySQL} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			var r *stalledRun
			var once sync.Once
			r = newStalledRun(t, engine, stalledTools[0], func(m testenv.Message) bool {
				// The request can also time out behind a slow INSERT, and then there is no lock to lapse.
				const headerBytes, okPacket = 4, 0
				if m.Answers("LOCK TABLES `") && len(m.Data) > headerBytes && m.Data[headerBytes] == okPacket {
					once.Do(r.freeze)
				}
				return false
			})
			insert := r.application()
			p := r.begin("", "")
			if !r.finish(p, insert) {
				t.Fatal(p.log())
			}
			testenv.WantText(t, p.log(), "ended before all mappers had begun")
		})
	}
}

// MariaDB keeps a table's AUTO_INCREMENT lock until the end of a LOAD DATA, and so while it waits for that statement's rows.
func TestAnExportNeverWaitsForTheNetworkWithTheCounterLocked(t *testing.T) {
	t.Parallel()
	r := newStalledRun(t, testenv.MariaDB, stalledTools[2], func(testenv.Message) bool { return false })
	r.proxy = &testenv.Staller{URL: r.d.Through(t, func(client, server net.Conn) {
		go func() { _, _ = io.Copy(client, server) }()
		// Requests pass packet by packet, up to an empty one, which ends the rows of a LOAD DATA.
		for header := make([]byte, 4); ; {
			if _, err := io.ReadFull(client, header); err != nil {
				return
			}
			size := int64(header[0]) | int64(header[1])<<8 | int64(header[2])<<16
			if size == 0 {
				break
			}
			_, _ = server.Write(header)
			_, _ = io.CopyN(server, client, size)
		}
		testenv.Silence(client, server)
	})}
	insert := r.application()
	p := r.begin("", "")
	if !r.finish(p, insert) {
		t.Error(p.log())
	}

	// Without a counter, the rows do go by LOAD DATA, and that stall is found.
	r.d.SQL("DROP TABLE t; CREATE TABLE t (id INT PRIMARY KEY, v INT)")
	<-r.started
	p = r.begin(impatient, "")
	if r.finish(p, insert) {
		t.Errorf("nothing stalled:\n%s", p.log())
	}
}
