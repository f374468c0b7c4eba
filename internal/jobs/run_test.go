package jobs

import (
	"context"
	"path/filepath"
	"testing"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/env"
	"sqoop/internal/testenv"
)

// toolFunc is a Tools whose every tool has an import's flags, and is the function.
type toolFunc func(*Run) (Result, error)

func (toolFunc) Flags(string) (args.Tool, error) { return args.Import, nil }

func (f toolFunc) Run(_ context.Context, run *Run) (Result, error) { return f(run) }

// storeWithJob returns a store that has the job j, whose last value is 4.
func storeWithJob(t *testing.T) *Store {
	t.Helper()
	store, err := Open(Options{Location: t.TempDir()})
	testenv.Must(t, err)
	t.Cleanup(store.Close)
	testenv.Must(t, store.Create(Definition{Name: "j", Tool: "import", Flags: map[string][]string{
		"incremental": {"append"},
		"last-value":  {"4"},
		"password":    {"hush"},
	}}))
	return store
}

func TestARunHoldsTheLockAndSavesItsPosition(t *testing.T) {
	t.Parallel()
	store := storeWithJob(t)
	testenv.Must(t, store.Run(t.Context(), Request{Name: "j"}, toolFunc(func(run *Run) (Result, error) {
		if run.Import.Checkpoint.LastValue != "4" || !run.NeedsPassword || run.Command.Has("password") {
			t.Errorf("the tool got %+v", run)
		}
		testenv.WantError(t, store.SetLastValue("j", "0"), "already running")
		return Result{Rows: 5}, run.Import.Save(importer.Checkpoint{LastValue: "9"})
	})))
	job, err := store.Get("j")
	testenv.Must(t, err)
	if job.LastValue != "9" || len(job.History) != 1 || job.History[0].Rows != 5 || job.History[0].Outcome != succeeded {
		t.Errorf("the job is %+v", job)
	}
	testenv.Must(t, store.SetLastValue("j", "0"))
}

func TestADryRunCannotChangeTheJob(t *testing.T) {
	t.Parallel()
	store := storeWithJob(t)
	save := toolFunc(func(run *Run) (Result, error) { return Result{}, run.Import.Save(importer.Checkpoint{LastValue: "9"}) })
	for _, request := range []Request{
		{Name: "j", Overrides: []string{"--dry-run"}},
		{Name: "j", Flags: map[string][]string{"dry-run": {""}}},
	} {
		testenv.WantError(t, store.Run(t.Context(), request, save), "only a real run")
	}
	job, err := store.Get("j")
	testenv.Must(t, err)
	if job.LastValue != "4" || len(job.History) != 0 {
		t.Errorf("the job is %+v", job)
	}
}

func TestWhereALocalStoreIs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for location, want := range map[string]string{
		"":                                    "/home/etl/.sqoop/jobs.db",
		"~/own.db":                            "/home/etl/own.db",
		"file:///srv/own.db":                  "/srv/own.db",
		"/srv/new/":                           "/srv/new/jobs.db",
		dir:                                   filepath.Join(dir, "jobs.db"),
		"jdbc:hsqldb:file:/srv/metastore.db":  "/srv/jobs.db",
		"jdbc:hsqldb:file:/srv/own;create=no": "/srv/own.jobs.db",
	} {
		got, err := storePath(location, "--meta-connect", env.Env{"HOME=/home/etl"})
		if got != want || err != nil {
			t.Errorf("%q gave %q, %v; want %q", location, got, err, want)
		}
	}
}
