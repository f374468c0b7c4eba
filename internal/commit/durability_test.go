package commit

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"sqoop/internal/storage"
	"sqoop/internal/storage/local"
	"sqoop/internal/testenv"
)

// disk is the real file system, and knows what a power failure could still take away.
type disk struct {
	storage.FS
	t      *testing.T
	target string
	// unflushed holds the files with new content, and the directories with new entries.
	unflushed map[string]bool
	// cannotExchange imitates a file system such as NFS.
	cannotExchange bool
	// refused is a name that no file can be given.
	refused string
	checks  int
}

func isWithin(name, dir string) bool { return name == dir || strings.HasPrefix(name, dir+"/") }

// wantFlushed fails for any unflushed path that matches.
func (d *disk) wantFlushed(when string, matches func(name string) bool) {
	d.checks++
	for _, name := range slices.Sorted(maps.Keys(d.unflushed)) {
		if matches(name) {
			d.t.Errorf("%s, %s is not flushed", when, name)
		}
	}
}

func (d *disk) Create(ctx context.Context, name string) (storage.File, error) {
	d.unflushed[name] = true
	d.unflushed[path.Dir(name)] = true
	return d.FS.Create(ctx, name)
}

func (d *disk) Mkdir(dir string) error {
	d.unflushed[path.Dir(dir)] = true
	return d.FS.Mkdir(dir)
}

func (d *disk) MkdirAll(dir string) error {
	for missing := dir; ; missing = path.Dir(missing) {
		if _, err := os.Stat(missing); err == nil {
			return d.FS.MkdirAll(dir)
		}
		d.unflushed[path.Dir(missing)] = true
	}
}

// beforeChange checks that the files which are about to show are whole, and that a recovery would find the claim.
func (d *disk) beforeChange(claimed string) {
	claimDir := claimed
	for path.Base(path.Dir(claimDir)) != lockName {
		claimDir = path.Dir(claimDir)
	}
	d.wantFlushed("when the target changes", func(name string) bool {
		return isWithin(claimDir, name) || isWithin(name, path.Join(claimDir, dataDir)) || name == path.Join(claimDir, appendFile)
	})
}

func (d *disk) Rename(from, to string) error {
	switch {
	case to == d.refused:
		return os.ErrPermission
	case isWithin(to, d.target):
		d.beforeChange(from)
	case isWithin(from, d.target):
		d.beforeChange(to)
	case path.Base(path.Dir(from)) == lockName:
		d.wantFlushed("when the lock is released and the old data deleted", func(name string) bool {
			return isWithin(d.target, name) || isWithin(name, d.target)
		})
	}
	if err := d.FS.Rename(from, to); err != nil {
		return err
	}
	for name := range maps.Clone(d.unflushed) {
		if isWithin(name, from) {
			delete(d.unflushed, name)
			d.unflushed[to+name[len(from):]] = true
		}
	}
	d.unflushed[path.Dir(to)] = true
	return nil
}

func (d *disk) Exchange(a, b string) error {
	if d.cannotExchange {
		return errors.ErrUnsupported
	}
	d.beforeChange(a)
	d.unflushed[path.Dir(b)] = true
	return d.FS.Exchange(a, b)
}

func TestACommitFlushesEachStepBeforeTheNext(t *testing.T) {
	defer func(interval time.Duration) { heartbeatInterval = interval }(heartbeatInterval)
	heartbeatInterval = time.Hour
	realFsync := local.Fsync
	defer func() { local.Fsync = realFsync }()
	for name, c := range map[string]struct {
		mode                   Mode
		hasOld, cannotExchange bool
		partition, refused     string
	}{
		"create below new directories": {mode: Create},
		"append":                       {mode: Append, hasOld: true},
		"append to a new partition":    {mode: Append, hasOld: true, partition: "year=1/day=2"},
		"an append that is undone":     {mode: Append, hasOld: true, refused: "part-m-00002"},
		"exchange":                     {mode: Replace, hasOld: true},
		"two renames":                  {mode: Replace, hasOld: true, cannotExchange: true},
	} {
		t.Run(name, func(t *testing.T) {
			out := testenv.Locate(t, t.TempDir()).Join("a/b/out")
			local.Fsync = realFsync
			if c.hasOld {
				testenv.Must(t, publish(Options{Target: out}, "old"))
			}
			d := &disk{FS: out.FS, t: t, target: out.Path, unflushed: map[string]bool{}, cannotExchange: c.cannotExchange}
			local.Fsync = func(f *os.File) error {
				delete(d.unflushed, f.Name())
				return realFsync(f)
			}
			out.FS = d
			keep := func(receipt Receipt) error {
				d.wantFlushed("when the job stores its receipt", func(name string) bool {
					_, err := os.Stat(path.Join(name, receipt.markerName()))
					return err == nil
				})
				return nil
			}
			run, files, err := stage(Options{Target: out, Mode: c.mode, KeepReceipt: keep}, "new 1", "new 2")
			testenv.Must(t, err)
			defer run.Close()
			if c.partition != "" {
				files[1].Dir = out.Join(c.partition).Path
			}
			if c.refused != "" {
				d.refused = out.Join(c.refused).Path
				testenv.WantError(t, run.Publish(t.Context(), files), "permission denied")
				d.wantFlushed("when the run has failed", func(name string) bool { return isWithin(name, d.target) })
				return
			}
			testenv.Must(t, run.Publish(t.Context(), files))
			d.wantFlushed("when the run succeeds", func(name string) bool {
				return isWithin(d.target, name) || isWithin(name, d.target) || name == besideTarget(d.target)
			})
			if d.checks < 3 {
				t.Errorf("only %d steps were seen", d.checks)
			}
		})
	}
}
