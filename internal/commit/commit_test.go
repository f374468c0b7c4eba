package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sqoop/internal/storage"
	"sqoop/internal/testenv"
)

// stage begins a run with one part for each of the given contents.
func stage(options Options, contents ...string) (Run, []File, error) {
	run, err := Begin(context.Background(), options)
	if err != nil {
		return nil, nil, err
	}
	var files []File
	for i, content := range contents {
		files = append(files, File{Name: fmt.Sprintf("part-m-%05d", i), Size: int64(len(content))})
		if err := storage.WriteFile(context.Background(), run.Dir().FS, run.Dir().Join(files[i].Name).Path, []byte(content)); err != nil {
			run.Close()
			return nil, nil, err
		}
	}
	return run, files, nil
}

func publish(options Options, contents ...string) error {
	run, files, err := stage(options, contents...)
	if err != nil {
		return err
	}
	defer run.Close()
	return run.Publish(context.Background(), files)
}

// dataSet is the tree of a directory that holds only a finished target named "out".
func dataSet(contents ...string) map[string]string {
	tree := map[string]string{"out": "/", "out/_SUCCESS": ""}
	for i, content := range contents {
		tree[fmt.Sprintf("out/part-m-%05d", i)] = content
	}
	return tree
}

func wantTree(t *testing.T, dir storage.Location, want map[string]string) {
	t.Helper()
	if got := testenv.Tree(t, dir); !maps.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func hooked(at storage.Location, before func(op, name string) error) storage.Location {
	return storage.Location{FS: testenv.Hook(at.FS, before), Path: at.Path}
}

func TestModes(t *testing.T) {
	testenv.EachFileSystem(t, func(t *testing.T, dir storage.Location) {
		out := dir.Join("out")
		testenv.Must(t, publish(Options{Target: out, Mode: Append}, "a", "b"))
		testenv.WantError(t, publish(Options{Target: out}, "refused"), "already exists")
		testenv.Must(t, out.FS.Remove(out.Join(successMarker).Path))
		testenv.Must(t, publish(Options{Target: out, Mode: Append, TempRoot: dir.Join("temp/deep")}, "c"))
		wantTree(t, dir, dataSet("a", "b", "c"))
		testenv.Must(t, publish(Options{Target: out, Mode: Replace, TempRoot: out.Join("temp")}, "d"))
		wantTree(t, dir, dataSet("d"))
	})
}

func TestAnAbandonedRunLeavesNoParents(t *testing.T) {
	testenv.EachFileSystem(t, func(t *testing.T, dir storage.Location) {
		run, _, err := stage(Options{Target: dir.Join("year=2026/day=1", strings.Repeat("n", 250))}, "a")
		testenv.Must(t, err)
		run.Close()
		wantTree(t, dir, map[string]string{})
	})
}

func TestMissingStagedFilesAreNotPublished(t *testing.T) {
	testenv.EachWithRename(t, func(t *testing.T, dir storage.Location) {
		run, files, err := stage(Options{Target: dir.Join("out")}, "a", "b")
		testenv.Must(t, err)
		testenv.Must(t, dir.FS.Remove(run.Dir().Join(files[1].Name).Path))
		testenv.WantError(t, run.Publish(t.Context(), files), "deleted or changed")
		run.Close()
		wantTree(t, dir, map[string]string{})
	})
}

func TestAppendContinuesOtherProgramsNumbering(t *testing.T) {
	for existing, want := range map[string]string{
		"part-r-00007.gz": "data-m-00008.gz", "part-00003-5f2c-12345.c000.parquet": "data-m-00004.gz",
		"data-m-99999": "data-m-100000.gz", "000005_0": "data-m-00000.gz",
	} {
		if moves, err := planAppend([]storage.Info{{Name: existing}}, []File{{Name: "data-m-00000.gz"}}); err != nil || moves[0].Published != want {
			t.Errorf("after %s: got %+v, %v", existing, moves, err)
		}
	}
}

func TestRacingRuns(t *testing.T) {
	const runs = 6
	testenv.EachWithRename(t, func(t *testing.T, dir storage.Location) {
		race := func(mode Mode) (errs [runs]error) {
			var group sync.WaitGroup
			for i := range runs {
				out := testenv.Locate(t, dir.Join("out").String())
				group.Go(func() { errs[i] = publish(Options{Target: out, Mode: mode}, fmt.Sprint(mode, i), fmt.Sprint(mode, i)) })
			}
			group.Wait()
			return errs
		}
		want := []string{"/", ""}
		for i, err := range race(Create) {
			if err == nil {
				want = append(want, fmt.Sprint(Create, i), fmt.Sprint(Create, i))
			} else {
				testenv.WantError(t, err, "already exists")
			}
		}
		if len(want) != 4 {
			t.Fatalf("the winners wrote %q", want[2:])
		}
		for i, err := range race(Append) {
			testenv.Must(t, err)
			want = append(want, fmt.Sprint(Append, i), fmt.Sprint(Append, i))
		}
		slices.Sort(want)
		if got := slices.Sorted(maps.Values(testenv.Tree(t, dir))); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAFailureAtAnyStepLeavesTheOldDataOrTheNew(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario, dir storage.Location) {
		for step, reached := 1, true; reached; step++ {
			s.prepare(t, dir)
			count := 0
			err := s.run(hooked(dir, func(string, string) error {
				count++
				if count == step {
					return errors.New("injected")
				}
				return nil
			}))
			reached = count >= step
			want := s.after
			if err != nil {
				want = s.before
			}
			if got := visible(t, dir); !maps.Equal(got, want) {
				t.Fatalf("step %d: after %v, got %q", step, err, got)
			}
		}
	})
}

func TestAStalledOwnerIsTakenOverAndFails(t *testing.T) {
	defer func(timeout, interval time.Duration) { lockTimeout, heartbeatInterval = timeout, interval }(lockTimeout, heartbeatInterval)
	lockTimeout, heartbeatInterval = 200*time.Millisecond, time.Hour
	testenv.EachWithRename(t, func(t *testing.T, dir storage.Location) {
		out := dir.Join("out")
		testenv.Must(t, publish(Options{Target: out}, "old"))
		stalled := hooked(out, func(op, name string) error {
			if op == "rename" && name == out.Join("part-m-00002").Path {
				testenv.Must(t, publish(Options{Target: out, Mode: Append}, "rival 1", "rival 2"))
			}
			return nil
		})
		testenv.WantError(t, publish(Options{Target: stalled, Mode: Append}, "slow 1", "slow 2"), "took this one for dead")
		wantTree(t, dir, dataSet("old", "rival 1", "rival 2"))
	})
}

func TestABeatingOwnerIsWaitedFor(t *testing.T) {
	defer func(timeout, interval time.Duration) { lockTimeout, heartbeatInterval = timeout, interval }(lockTimeout, heartbeatInterval)
	lockTimeout, heartbeatInterval = 2*time.Second, 20*time.Millisecond
	dir := testenv.Locate(t, t.TempDir())
	out := dir.Join("out")
	testenv.Must(t, publish(Options{Target: out}, "old"))
	slow := hooked(out, func(op, name string) error {
		if op == "rename" && name == out.Join("part-m-00001").Path {
			ctx, cancel := context.WithTimeout(t.Context(), 2*lockTimeout)
			defer cancel()
			if _, err := Begin(ctx, Options{Target: out, Mode: Append}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the rival did not wait: %v", err)
			}
		}
		return nil
	})
	testenv.Must(t, publish(Options{Target: slow, Mode: Append}, "slow"))
	wantTree(t, dir, dataSet("old", "slow"))
}

func TestAppendStagesInsideATargetWhoseParentIsClosed(t *testing.T) {
	testenv.EachWithRename(t, func(t *testing.T, dir storage.Location) {
		out := dir.Join("out")
		testenv.Must(t, publish(Options{Target: out}, "old"))
		confined := hooked(out, func(_, name string) error {
			if !strings.HasPrefix(name, out.Path+"/") {
				return fs.ErrPermission
			}
			return nil
		})
		testenv.Must(t, publish(Options{Target: confined, Mode: Append}, "new"))
		wantTree(t, dir, dataSet("old", "new"))
	})
}

// Each sample is what a killed run of that format version left: half an append, and half a replacement.
func TestStoredFormatsAreRecovered(t *testing.T) {
	defer func(timeout time.Duration) { lockTimeout = timeout }(lockTimeout)
	lockTimeout = 0
	for _, sample := range []string{"v1/append", "v1/replace"} {
		dir := testenv.Locate(t, t.TempDir())
		testenv.Must(t, os.CopyFS(dir.Path, os.DirFS(testenv.Path("testdata", "commit", sample))))
		testenv.Must(t, publish(Options{Target: dir.Join("out"), Mode: Append}, "next"))
		wantTree(t, dir, dataSet("old", "next"))
	}
}

func TestAMergeRefusesATargetThatChanged(t *testing.T) {
	testenv.EachFileSystem(t, func(t *testing.T, dir storage.Location) {
		out := dir.Join("out")
		testenv.Must(t, publish(Options{Target: out}, "old"))
		run, files, err := stage(Options{Target: out, Mode: Replace}, "merged")
		testenv.Must(t, err)
		_, err = run.Inspect(t.Context(), out.Path)
		testenv.Must(t, err)
		testenv.Must(t, publish(Options{Target: out, Mode: Append}, "other"))
		testenv.WantError(t, run.Publish(t.Context(), files), "changed", "during the merge")
		run.Close()
		wantTree(t, dir, dataSet("old", "other"))
	})
}

// lostReplies makes each rename, and reports one of them as failed.
type lostReplies struct {
	storage.FS
	countdown *int
}

func (l lostReplies) Rename(from, to string) error {
	err := l.FS.Rename(from, to)
	*l.countdown--
	if *l.countdown == 0 {
		return storage.ErrUnavailable
	}
	return err
}

func TestAReceiptTellsTheTruthWhenAReplyIsLost(t *testing.T) {
	defer func(timeout time.Duration) { lockTimeout = timeout }(lockTimeout)
	lockTimeout = 0
	eachScenario(t, func(t *testing.T, s scenario, dir storage.Location) {
		for step, countdown := 1, 0; countdown <= 0; step++ {
			s.prepare(t, dir)
			countdown = step
			var receipt Receipt
			options := s.options(storage.Location{FS: lostReplies{dir.FS, &countdown}, Path: dir.Path})
			options.KeepReceipt = func(kept Receipt) error {
				receipt = Receipt{Token: kept.Token} // only the marker may tell
				return nil
			}
			failure := publish(options, "new 1", "new 2")
			committed, err := receipt.Committed(t.Context(), s.options(dir))
			testenv.Must(t, errors.Join(err, receipt.Discard(s.options(dir))))
			if committed != (failure == nil) {
				t.Errorf("step %d: committed is %v, after %v", step, committed, failure)
			}
			wantTree(t, dir, s.tree(committed))
		}
	})
}
