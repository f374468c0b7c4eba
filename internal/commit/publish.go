package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"sqoop/internal/storage"
	"sqoop/internal/warning"
)

const successMarker = "_SUCCESS"

// Publish seals the staged files, takes the lock, and moves the files in. After a failure it finishes or undoes the change,
// as a recovery would.
func (r *renamer) Publish(ctx context.Context, files []File) error {
	if err := r.seal(ctx, files); err != nil {
		return err
	}
	if err := r.lock(ctx); err != nil {
		return err
	}
	// From here a signal must not interrupt: finishing is as quick as undoing.
	ctx = context.WithoutCancel(ctx)
	defer r.fs.Hold()()
	err := r.moveIn(ctx, files)
	if err == nil {
		return nil
	}
	committed, undoErr := r.home.finishOrUndo(ctx, r.claim.path())
	if errors.Is(undoErr, fs.ErrNotExist) && r.marker != "" {
		committed, _ = storage.Exists(r.fs, path.Join(r.home.dir, r.marker)) // the release was made, and its reply lost
	}
	switch {
	case committed:
		r.Log.Warnf(warning.AfterCommit, "The data is published, though a step after that failed: %v", err)
		return nil
	case errors.Is(undoErr, fs.ErrNotExist):
		return fmt.Errorf("%w in %s: another run took this one for dead, or the staging directory was deleted; "+
			"check the target, and run it again", ErrUnfinished, r.Target)
	case undoErr != nil:
		return fmt.Errorf("%w in %s: %w; the target may have the old data, the new data or a part of either, "+
			"until the next run settles that", ErrUnfinished, r.Target, err)
	}
	return err
}

func (r *renamer) Verify(files []File) error {
	_, err := r.verified(files)
	return err
}

// verified lists the staged files, and checks that they are exactly the given files.
func (r *renamer) verified(files []File) ([]storage.Info, error) {
	dir := r.Dir()
	entries, err := r.fs.List(dir.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errStagedChanged(dir)
	} else if err != nil {
		return nil, err
	}
	return entries, checkStaged(dir, entries, files)
}

// seal readies the staging directory for the commit. It verifies the files, writes _SUCCESS, flushes the directory and
// issues the receipt.
func (r *renamer) seal(ctx context.Context, files []File) error {
	dir := r.Dir()
	entries, err := r.verified(files)
	if err != nil {
		return err
	}
	if !r.NoSuccessMarker {
		if err := storage.WriteFile(ctx, r.fs, dir.Join(successMarker).Path, nil); err != nil {
			return err
		}
	}
	r.keepAccess(files)
	if err := r.fs.Sync(dir.Path); err != nil {
		return err
	}
	return r.issueReceipt(entries, dirsOf(files))
}

// lock takes the target's lock, and waits for it if need be. It renames the run's directory onto the lock, which succeeds
// only while the lock is missing or empty.
func (r *renamer) lock(ctx context.Context) error {
	runDir := r.staging.runDir(r.claim.owner)
	for ctx.Err() == nil {
		err := r.fs.Rename(runDir, r.home.lockDir())
		switch {
		case err == nil:
			r.claim.movedTo(path.Join(r.home.lockDir(), string(r.claim.owner)))
			return nil
		case errors.Is(err, fs.ErrExist):
			err = r.home.awaitLock(ctx)
		case errors.Is(err, fs.ErrNotExist):
			// With a TempRoot, our home is empty until now, and another run may have removed it.
			if _, err = r.fs.Stat(runDir); err == nil {
				err = makeDirs(r.fs, r.home.dir)
			}
		}
		if err != nil {
			return fmt.Errorf("cannot lock %s: %w", r.Target, err)
		}
	}
	return context.Cause(ctx)
}

// moveIn puts the staged files in the target, and frees the lock.
func (r *renamer) moveIn(ctx context.Context, files []File) error {
	if err := r.refuseRivalLock(); err != nil {
		return err
	}
	target, err := r.checkTarget()
	if err != nil {
		return err
	}
	if err := r.checkUnchanged(); err != nil {
		return err
	}
	claimDir := r.claim.path()
	if err := r.syncLock(); err != nil {
		return err
	}
	if r.movesFileByFile(target, files) {
		err = r.home.appendFiles(ctx, claimDir, r.byDir(files), r.cleared)
	} else {
		err = r.swapIn(claimDir, target)
	}
	if err != nil {
		return err
	}
	return r.home.release(claimDir, r.marker)
}

// movesFileByFile reports whether the files are moved one by one, rather than by renaming the staged directory to the target.
// Only an append does so. But a plain append of some files to a missing target is the same as creating it, which takes one rename.
func (r *renamer) movesFileByFile(target *storage.Info, files []File) bool {
	if r.Mode != Append {
		return false
	}
	namesDirs := len(r.cleared) > 0 || len(dirsOf(files)) > 0
	createsTarget := target == nil && len(files) > 0 && !namesDirs
	return !createsTarget
}

// syncLock flushes the claim and the new directories above the target, so that a recovery finds them after a power failure.
func (r *renamer) syncLock() error {
	dirs := []string{r.claim.path(), r.home.lockDir(), r.home.dir, path.Dir(r.home.dir)}
	for _, dir := range r.created {
		if strings.HasPrefix(r.target, dir+"/") {
			dirs = append(dirs, path.Dir(dir))
		}
	}
	return syncDirs(r.fs, dirs)
}

// syncDirs flushes directories. It passes over a directory that this user may write but not read, which can't be flushed.
func syncDirs(fsys storage.FS, dirs []string) error {
	for _, dir := range dirs {
		if err := fsys.Sync(dir); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

// refuseRivalLock fails if a run holds the lock in the target's other workspace. Two accounts use different locks if only
// one of them may write beside the target. Each looks at the other's lock after taking its own, so at most one goes on.
func (r *renamer) refuseRivalLock() error {
	rival := r.inside()
	if rival.dir == r.home.dir {
		rival = r.beside()
	}
	if other, _ := rival.lockOwner(); other != "" {
		return fmt.Errorf("%s is publishing to %s under another account; run again", other.describe(), r.Target)
	}
	return nil
}
