package pipelinetest

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
	"sqoop/internal/testenv"
)

// A kill is a real one. The test binary starts itself again as a victim, which runs only the test that called the suite.
// There the suite finds its orders, runs one job, and sends itself SIGKILL in place of the step that they name.
// A step is a change to a file system, the reading of a made-up row, or the moment before or after a save of the checkpoint.

const ordersVariable = "PIPELINETEST_VICTIM"

// orders tell a victim what to run.
type orders struct {
	Source, Target string
	Job            jobFile
	// Last is the last row of a source that makes them up.
	Last int
	// KillAt counts the steps from 1.
	KillAt int
}

// asVictim returns nil in the test's own process. In a victim, it also returns what counts one step.
func asVictim(t *testing.T) (*orders, func()) {
	t.Helper()
	encoded, isVictim := os.LookupEnv(ordersVariable)
	if !isVictim {
		return nil, nil
	}
	var given orders
	testenv.Must(t, json.Unmarshal([]byte(encoded), &given))
	kill := testenv.KillAt(given.KillAt)
	locate.Wrap = func(fsys storage.FS) storage.FS { return testenv.Hook(fsys, kill) }
	return &given, func() { _ = kill("", "") }
}

// runVictim takes the name of the test that called the suite, and reports whether the run got as far as the step.
func (o orders) runVictim(t *testing.T, test string) (wasKilled bool) {
	t.Helper()
	encoded, err := json.Marshal(o)
	testenv.Must(t, err)
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	victim := exec.Command(os.Args[0], "-test.run", only)
	victim.Env = append(os.Environ(), ordersVariable+"="+string(encoded))
	output, err := victim.CombinedOutput()
	if exit, hasEnded := errors.AsType[*exec.ExitError](err); hasEnded && !exit.Exited() {
		return true
	}
	if err != nil {
		t.Fatalf("step %d: %v\n%s", o.KillAt, err, output)
	}
	return false
}

// killAtEachStep calls try with the steps 1, 2 and so on, until it reports that the run has ended before that one.
func killAtEachStep(t *testing.T, try func(step int) (wasKilled bool)) {
	t.Helper()
	// Even a sink without a transaction has the reading of its rows, and a save.
	const fewestSteps = 4
	step := 1
	for try(step) {
		step++
	}
	if step <= fewestSteps {
		t.Fatalf("the run was killed at only %d steps", step-1)
	}
	t.Logf("killed at %d steps", step-1)
}
