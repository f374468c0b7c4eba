package tools

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sqoop/internal/env"
	"sqoop/internal/testenv"
)

// site is an account with a home directory and a sqoop-site.xml, of which the test's process knows nothing.
type site struct {
	t    *testing.T
	home string
	env  Env
}

// newSite takes the site's properties as KEY=VALUE.
func newSite(t *testing.T, properties ...string) *site {
	t.Helper()
	home := t.TempDir()
	s := &site{t: t, home: home}
	s.env.Vars = env.Env{"HOME=" + home, "HADOOP_CONF_DIR=" + home, "SQOOP_CONF_DIR=" + home, "TZ=UTC"}
	xml := "<configuration>"
	for _, property := range properties {
		key, value, _ := strings.Cut(property, "=")
		xml += "<property><name>" + key + "</name><value>" + value + "</value></property>"
	}
	s.write("sqoop-site.xml", xml+"</configuration>")
	return s
}

func (s *site) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.home, name)
	testenv.Must(s.t, os.MkdirAll(filepath.Dir(path), 0o777))
	testenv.Must(s.t, os.WriteFile(path, []byte(content), 0o666))
}

// rows returns the sorted lines of a directory's part files.
func (s *site) rows(dir string) []string {
	s.t.Helper()
	parts, err := filepath.Glob(filepath.Join(s.home, dir, "part-*"))
	testenv.Must(s.t, err)
	var rows []string
	for _, part := range parts {
		content, err := os.ReadFile(part)
		testenv.Must(s.t, err)
		rows = append(rows, testenv.Lines(string(content))...)
	}
	slices.Sort(rows)
	return rows
}

// run runs a line that starts with a tool's name, and in which ~ is the home directory. Any further words follow the line's.
func (s *site) run(line string, more ...string) (report Report, stdout string, err error) {
	s.t.Helper()
	words := strings.Fields(line)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], "~", s.home)
	}
	tool := All()[slices.IndexFunc(All(), func(tool Tool) bool { return tool.Flags.Name == words[0] })]
	var out strings.Builder
	environment := s.env
	environment.Stdout = &out
	parsed, err := tool.Parse(slices.Concat(words[1:], more), environment)
	testenv.Must(s.t, err)
	report, err = tool.Run(s.t.Context(), parsed, environment)
	return report, out.String(), err
}

func (s *site) ok(line string, more ...string) (report Report, stdout string) {
	s.t.Helper()
	report, stdout, err := s.run(line, more...)
	if err != nil {
		s.t.Fatalf("%s: %v", line, err)
	}
	return report, stdout
}

const connect = " --connect jdbc:sqlite:~/shop.db "

// createOrders makes a table with the keys 1 and 2.
func (s *site) createOrders() {
	s.t.Helper()
	s.write("shop.db", "")
	s.ok("eval"+connect+"--query", "CREATE TABLE orders (id INTEGER PRIMARY KEY, item TEXT)")
	s.ok("eval"+connect+"--query", "INSERT INTO orders VALUES (1, 'a'), (2, 'b')")
}

func TestASavedJobGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createOrders()
	s.ok("job --create nightly -- import" + connect +
		"--table orders -m 1 --target-dir ~/out --outdir ~ --incremental append --check-column id")
	first, _ := s.ok("job --exec nightly")
	if first.Tool != "import" || first.Job != "nightly" || first.Outcome != "ok" || first.Rows != 2 || first.LastValue != "2" {
		t.Errorf("the first run reports %+v", first)
	}
	s.ok("eval"+connect+"--query", "INSERT INTO orders VALUES (3, 'c')")
	if second, _ := s.ok("job --exec nightly"); second.Rows != 1 || second.LastValue != "3" {
		t.Errorf("the second run reports %+v", second)
	}
	if rows := s.rows("out"); !slices.Equal(rows, []string{"1,a", "2,b", "3,c"}) {
		t.Errorf("the files hold %q", rows)
	}
	_, comparison := s.ok("verify nightly")
	testenv.WantText(t, comparison, "Rows in the database: 3\n", "No differences.")
	if _, history := s.ok("job --history nightly"); strings.Count(history, " ok\n") != 2 {
		t.Errorf("the history is\n%s", history)
	}

	_, err := os.Stat(filepath.Join(s.home, ".sqoop", "jobs.db"))
	testenv.Must(t, err)
	if _, list := newSite(t).ok("job --list"); list != "Available jobs:\n" {
		t.Errorf("another home has\n%s", list)
	}
}

func TestAJobTakesItsPasswordFromItsEnv(t *testing.T) {
	t.Setenv(passwordVariable, "the process's")
	s := newSite(t)
	s.createOrders()
	s.ok("job --create tables -- list-tables" + connect + "-P")
	_, _, err := s.run("job --exec tables")
	testenv.WantError(t, err, "has no stored password")

	prompts := 0
	s.env.IsInteractive = true
	s.env.AskPassword = func(context.Context) (string, error) {
		prompts++
		return "typed", nil
	}
	if _, tables := s.ok("job --exec tables"); tables != "orders\n" || prompts != 1 {
		t.Errorf("printed %q after %d prompts", tables, prompts)
	}
	s.env.Vars = append(s.env.Vars, passwordVariable+"=given")
	s.ok("job --exec tables")
	if prompts != 1 {
		t.Error("it asked although the variable is set")
	}
}

func TestMergeFollowsItsOwnSitesSettings(t *testing.T) {
	t.Parallel()
	const marksSuccess = "mapreduce.fileoutputcommitter.marksuccessfuljobs="
	for setting, wantsMarker := range map[string]bool{"true": true, "false": false} {
		s := newSite(t, marksSuccess+setting)
		s.write("old/part-m-00000", "1,a\n2,b\n")
		s.write("new/part-m-00000", "2,changed\n3,c\n")
		report, _ := s.ok("merge --new-data ~/new --onto ~/old --target-dir ~/merged --merge-key id --columns id,item")
		if report.Rows != 3 || !strings.HasSuffix(report.Target, "/merged") {
			t.Errorf("the report is %+v", report)
		}
		if rows := s.rows("merged"); !slices.Equal(rows, []string{"1,a", "2,changed", "3,c"}) {
			t.Errorf("the files hold %q", rows)
		}
		_, err := os.Stat(filepath.Join(s.home, "merged", "_SUCCESS"))
		if hasMarker := err == nil; hasMarker != wantsMarker {
			t.Errorf("with %s%s, _SUCCESS: %v", marksSuccess, setting, err)
		}
	}
}

func TestVerifyReportsTheDifferencesOfTwoDirectories(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.env.Vars = append(s.env.Vars, "TZ=No/Where")
	s.write("expected/part-m-00000", "1,a\n2,b\n")
	s.write("actual/part-m-00000", "2,changed\n3,c\n")
	report, stdout, err := s.run("verify --target-dir ~/actual --against ~/expected --columns id,item --key id")
	testenv.WantError(t, err, "the files differ", "in 3 rows")
	testenv.WantText(t, stdout, "Rows in the files: 2\n", "EXAMPLES (id)")
	found := report.Comparison
	if report.Outcome != "failed" || found.Missing.Rows != 1 || found.Extra.Rows != 1 || found.Changed.Rows != 1 {
		t.Errorf("the report is %+v, with %+v", report, found)
	}
	testenv.WantText(t, strings.Join(report.Warnings, "\n"), "No/Where")
}
