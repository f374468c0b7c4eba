package yarn

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"sqoop/internal/env"
)

func dirWithMapred(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mapred"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestCommandsAreFoundOnlyByTheOptions(t *testing.T) {
	t.Setenv("PATH", dirWithMapred(t))
	onPath := dirWithMapred(t)
	named := dirWithMapred(t)
	path := env.Env{"PATH=" + t.TempDir() + ":" + onPath}
	for want, options := range map[string]Options{
		"":                 {BinDirs: []string{""}},
		onPath + "/mapred": {Env: path},
		named + "/mapred":  {Env: path, BinDirs: []string{named}},
	} {
		c := &Cluster{Options: options}
		got, err := c.findCommand("mapred")
		if got != want || (err != nil) != (want == "") {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestACommandGetsOnlyTheOptionsEnvironment(t *testing.T) {
	given := env.Env{"SQOOP_PASSWORD=hush", "JAVA_HOME=/java"}
	c := &Cluster{Options: Options{Env: slices.Clone(given), User: "etl"}}
	got := c.command(t.Context(), []string{"/bin/mapred"}).Env
	if want := []string{"JAVA_HOME=/java", "HADOOP_ROOT_LOGGER=INFO,console", "HADOOP_USER_NAME=etl"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.Equal(c.Env, given) {
		t.Errorf("the caller's environment has become %q", c.Env)
	}
}
