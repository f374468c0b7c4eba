package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sqoop/internal/storage"
)

// Receipt lets a later run learn whether a publication committed. It is a stored format.
type Receipt struct {
	// Token identifies the run, and names its marker.
	Token string `json:"token"`
	// Files has the stamps of the published files that are not empty. They stand in for the marker if someone deletes the
	// workspace.
	Files []fileStamp `json:"files"`
	// Dirs lists the directories, other than the target, that the files went to.
	Dirs []string `json:"dirs,omitempty"`
	// Objects lists the published files on an object store, where Files and Dirs are not used.
	Objects []string `json:"objects,omitempty"`
}

// fileStamp is a file's size and modification time. A rename keeps both, so the stamp identifies the file under any name.
type fileStamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

func fileStampOf(file storage.Info) fileStamp {
	return fileStamp{Size: file.Size, Modified: file.ModTime.UnixNano()}
}

func (r Receipt) markerName() string { return receiptPrefix + path.Base(r.Token) }

// issueReceipt makes the run's receipt and has the caller store it, if the caller wants one. It first makes a directory in
// the claim with the marker's name, which the claim takes when it is released.
func (r *renamer) issueReceipt(staged []storage.Info, dirs []string) error {
	if r.KeepReceipt == nil {
		return nil
	}
	receipt := Receipt{Token: string(r.claim.owner), Dirs: slices.DeleteFunc(dirs, func(dir string) bool { return dir == r.target })}
	for _, file := range staged {
		if file.Size > 0 {
			receipt.Files = append(receipt.Files, fileStampOf(file))
		}
	}
	r.marker = receipt.markerName()
	if err := r.fs.Mkdir(path.Join(r.claim.path(), r.marker)); err != nil {
		return err
	}
	if err := r.fs.Sync(r.claim.path()); err != nil {
		return err
	}
	return r.KeepReceipt(receipt)
}

// Committed changes the workspace, and perhaps the target, to settle whether the receipt's run published its files, and
// reports whether it did. It discards what that run staged, and recovers what dead runs left. So if that run still lives, on
// a host that has lost the job's lock, it can't publish afterwards.
func (r Receipt) Committed(ctx context.Context, options Options) (bool, error) {
	if space, ok := objectSpaceOf(options); ok {
		return space.committed(ctx, r)
	}
	run := newRenamer(options)
	for _, w := range run.workspaces() {
		dir := w.runDir(owner(path.Base(r.Token)))
		if isStaged, _ := storage.Exists(w.fs, dir); isStaged {
			if err := w.discard(dir); err != nil {
				return false, err
			}
		}
	}
	if err := run.recover(ctx); err != nil {
		return false, err
	}
	for _, w := range run.homes() {
		if marked, err := storage.Exists(w.fs, path.Join(w.dir, r.markerName())); marked || err != nil {
			return marked, err
		}
	}
	var found []string
	for _, dir := range append([]string{run.target}, r.Dirs...) {
		entries, err := list(run.fs, dir)
		if err != nil {
			return false, err
		}
		for _, entry := range entries {
			if !entry.IsDir && slices.Contains(r.Files, fileStampOf(entry)) {
				found = append(found, strings.TrimPrefix(path.Join(dir, entry.Name), run.target+"/"))
			}
		}
	}
	return judgeByFiles(options.Target.String(), found, len(r.Files))
}

// judgeByFiles decides whether a run with no marker committed, by how many of its files were found. Finding only some is an
// error.
func judgeByFiles(target string, found []string, published int) (committed bool, err error) {
	if len(found) > 0 && len(found) < published {
		return false, fmt.Errorf("an interrupted run added only some of its files to %s, and its staging directory was deleted; delete %s there, and run again",
			target, strings.Join(found, ", "))
	}
	return len(found) > 0, nil
}

// Discard removes the marker of a run whose outcome has been stored.
func (r Receipt) Discard(options Options) error {
	if space, ok := objectSpaceOf(options); ok {
		return space.store.Remove(path.Join(space.dir, r.markerName()))
	}
	for _, w := range newRenamer(options).homes() {
		w.keepCleared(path.Join(w.dir, r.markerName()))
		if err := w.fs.RemoveAll(path.Join(w.dir, r.markerName())); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
		w.removeIfEmpty()
	}
	return nil
}
