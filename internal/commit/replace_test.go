package commit

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
	"sqoop/internal/testenv"
)

func TestAReplacementKeepsHDFSsAccess(t *testing.T) {
	cluster := testenv.SharedCluster(t)
	out := cluster.NewDir().Join("out")
	testenv.Must(t, publish(Options{Target: out}, "old"))
	cluster.Run("dfs", "-setfacl", "--set", "user::rwx,user:bi:r-x,group::--x,mask::r-x,other::---,default:group:audit:r--", out.Path)
	dirAccess, err := out.FS.Access(out.Path)
	testenv.Must(t, err)
	dirAccess.Owner, dirAccess.Group = "etl", "finance"
	testenv.Must(t, out.FS.SetAccess(out.Path, dirAccess))
	testenv.Must(t, out.FS.SetAccess(out.Join("part-m-00000").Path, storage.Access{Mode: 0o640, Owner: "etl", Group: "finance"}))

	testenv.Must(t, publish(Options{Target: out, Mode: Replace}, "new 1", "new 2"))
	dir, file, _ := strings.Cut(cluster.Run("dfs", "-getfacl", "-R", out.Path), "\n\n")
	_, file, _ = strings.Cut(file, "part-m-00001")
	testenv.WantText(t, dir, "# owner: etl\n# group: finance\nuser::rwx\nuser:bi:r-x\ngroup::--x\nmask::r-x\nother::---\n", "default:group:audit:r--")
	testenv.WantText(t, file, "# owner: etl\n# group: finance\nuser::rw-\n", "group:audit:r--", "other::---")
}

func TestAReplacementKeepsLocalAccess(t *testing.T) {
	// This is how Linux stores user::rwx, user:1234:r-x, group::---, mask::r-x, other::---.
	const acl = "\x02\x00\x00\x00" + "\x01\x00\x07\x00\xff\xff\xff\xff" + "\x02\x00\x05\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x05\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	out := testenv.Locate(t, t.TempDir()).Join("out")
	testenv.Must(t, publish(Options{Target: out}, "old"))
	testenv.Must(t, os.Chmod(out.Join("part-m-00000").Path, 0o600))
	if os.Geteuid() == 0 {
		testenv.Must(t, os.Chown(out.Path, 1234, 5678))
	}
	testenv.Must(t, os.Chmod(out.Path, 0o750|os.ModeSetgid))
	if err := unix.Setxattr(out.Path, "system.posix_acl_access", []byte(acl), 0); err != nil {
		t.Logf("this file system has no ACLs, so only the rest is checked: %v", err)
	}
	before, err := out.FS.Access(out.Path)
	testenv.Must(t, err)

	testenv.Must(t, publish(Options{Target: out, Mode: Replace}, "new 1", "new 2"))
	if after, err := out.FS.Access(out.Path); err != nil || after != before || after.Mode != 0o750|os.ModeSetgid {
		t.Errorf("got %+v, %v; want %+v", after, err, before)
	}
	for _, name := range []string{"part-m-00001", successMarker} {
		if info, err := os.Stat(out.Join(name).Path); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: got %v, %v", name, info, err)
		}
	}
}

func TestAnExchangeIsRecoveredAfterTheTargetHasChanged(t *testing.T) {
	s := scenarios["replace"]
	dir := testenv.Locate(t, t.TempDir())
	outcomes := map[bool]int{}
	for step := 1; ; step++ {
		s.prepare(t, dir)
		if !s.runUntil(t, dir, step) {
			break
		}
		var claimDir, note string
		for name := range testenv.Tree(t, dir) {
			if strings.Contains(name, "/lock/") && strings.HasPrefix(path.Base(name), exchangePrefix) {
				claimDir, note = path.Split(dir.Join(name).Path)
			}
		}
		if isStaged, _ := storage.Exists(dir.FS, claimDir+dataDir); note == "" || !isStaged {
			continue
		}
		want := maps.Equal(visible(t, dir), s.after)
		testenv.Must(t, dir.FS.Remove(dir.Join("out", successMarker).Path))
		if got, err := newRenamer(s.options(dir)).beside().wasExchanged(claimDir, note); got != want || err != nil {
			t.Errorf("step %d: got %v, %v", step, got, err)
		}
		outcomes[want]++
	}
	if len(outcomes) != 2 {
		t.Errorf("the kills did not fall on both sides of the exchange: %v", outcomes)
	}
}

func TestASignalDoesNotCutACommitOff(t *testing.T) {
	defer func(grace time.Duration) { locate.CleanupGrace = grace }(locate.CleanupGrace)
	locate.CleanupGrace = time.Millisecond
	testenv.EachFileSystem(t, func(t *testing.T, dir storage.Location) {
		testenv.Must(t, publish(Options{Target: dir.Join("out")}, "old"))
		ctx, signal := context.WithCancel(t.Context())
		defer signal()
		locator := locate.New(ctx, hadoopconf.Client{Env: env.OrProcess(nil)})
		defer locator.Close()
		out, err := locator.Locate(dir.Join("out").String())
		testenv.Must(t, err)
		out = hooked(out, func(_, name string) error {
			if name == dir.Join("out/part-m-00001").Path {
				signal()
				time.Sleep(50 * locate.CleanupGrace)
			}
			return nil
		})
		run, files, err := stage(Options{Target: out, Mode: Append}, "new 1", "new 2")
		testenv.Must(t, err)
		defer run.Close()
		testenv.Must(t, run.Publish(ctx, files))
		if got := visible(t, dir); ctx.Err() == nil || !maps.Equal(got, dataSet("old", "new 1", "new 2")) {
			t.Errorf("got %q", got)
		}
	})
}

func TestACommitThatCannotBeUndoneSaysSo(t *testing.T) {
	dir := testenv.Locate(t, t.TempDir())
	out := dir.Join("out")
	testenv.Must(t, publish(Options{Target: out}, "old"))
	isLost := false
	lost := hooked(out, func(_, name string) error {
		isLost = isLost || name == out.Join("part-m-00002").Path
		if isLost {
			return storage.ErrUnavailable
		}
		return nil
	})
	if err := publish(Options{Target: lost, Mode: Append}, "new 1", "new 2"); !errors.Is(err, ErrUnfinished) {
		t.Errorf("got %v", err)
	}
}

func TestAReaderSeesACommitIntoItsPartition(t *testing.T) {
	defer func(timeout time.Duration) { readerTimeout = timeout }(readerTimeout)
	readerTimeout = 0
	testenv.EachFileSystem(t, func(t *testing.T, dir storage.Location) {
		table := dir.Join("table")
		testenv.Must(t, publish(Options{Target: table.Join("day=1")}, "other"))
		var busyErr, otherErr error
		watched := hooked(table, func(_, name string) error {
			if name == table.Join("day=2/part-m-00001").Path {
				_, busyErr = ListData(table.Join("day=2"))
				_, otherErr = ListData(table.Join("day=1"))
			}
			return nil
		})
		run, files, err := stage(Options{Target: watched, Mode: Append, IsUnplaced: true, NoSuccessMarker: true}, "new 1", "new 2")
		testenv.Must(t, err)
		defer run.Close()
		for i := range files {
			files[i].Dir = table.Join("day=2").Path
		}
		testenv.Must(t, run.Publish(t.Context(), files))
		testenv.WantError(t, busyErr, "in the middle of a commit")
		testenv.Must(t, otherErr)
	})
}

// staleListing gives the names from before a replacement with the sizes from after it, as a listing that it overtakes does.
type staleListing struct {
	storage.FS
	isPast *bool
}

func (s staleListing) List(dir string) ([]storage.Info, error) {
	entries, err := s.FS.List(dir)
	if path.Base(dir) == "out" && !*s.isPast {
		*s.isPast = true
		entries = entries[:len(entries)-1]
	}
	return entries, err
}

func TestAListingThatACommitOvertakesIsRepeated(t *testing.T) {
	out := testenv.Locate(t, t.TempDir()).Join("out")
	testenv.Must(t, publish(Options{Target: out}, "new 1", "new 2"))
	out.FS = staleListing{FS: out.FS, isPast: new(bool)}
	if files, err := ListData(out); len(files) != 2 || err != nil {
		t.Errorf("got %v, %v", files, err)
	}
}
