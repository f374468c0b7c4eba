// Package testenv gives tests the real servers that `make servers` started, and the programs that read our files back.
package testenv

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// Need returns a variable from servers.env. Without it the test is skipped, or fails under `make test`.
func Need(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if os.Getenv("SQOOP_TEST_SERVERS") == "" {
		value = "" // a variable such as HADOOP_CONF_DIR may point at somebody's real cluster
	}
	if value != "" {
		return value
	}
	if os.Getenv("SQOOP_TEST_STRICT") != "" && !slices.Contains(strings.Fields(os.Getenv("SQOOP_TEST_MAY_SKIP")), variable) {
		t.Fatalf("%s is not set, and make test allows no skips", variable)
	}
	t.Skipf("needs %s: run make servers, and source build/servers.env", variable)
	return ""
}

// Exhaustive reports whether to run what `make test` leaves out for time. `make test-all` asks for that.
func Exhaustive() bool { return os.Getenv("SQOOP_TEST_EXHAUSTIVE") != "" }

// Path returns a path in the repository.
func Path(elements ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..", filepath.Join(elements...))
}

// Name returns an identifier that no other test uses.
func Name() string { return "t" + strings.ToLower(rand.Text()[:12]) }

// Output runs a command that must succeed, and returns what it printed.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%.300s: %v\n%s", command, err, &stderr)
	}
	return string(stdout)
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError fails the test unless err holds all the given texts.
func WantError(t testing.TB, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", texts)
	}
	WantText(t, err.Error(), texts...)
}

// WantText fails the test unless got holds all the given texts.
func WantText(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
}

// Await polls until a condition holds. Its bound only keeps a broken test from hanging.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	// Many conditions start a process, so a long wait asks less often.
	for start := time.Now(); !holds(); time.Sleep(min(10*time.Millisecond+time.Since(start)/10, time.Second/2)) {
		if time.Since(start) > 3*time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// WriteFile makes a file in a temporary directory, and returns its path.
func WriteFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Lines splits text at its newlines.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
