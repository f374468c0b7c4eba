package commit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sqoop/internal/storage"
)

const appendRecordVersion = 1

// appendRecord is the list of an append's moves, which is written before the first move so that a recovery can undo them. It
// is a stored format.
type appendRecord struct {
	Version int    `json:"version"`
	Moves   []move `json:"moves"`
}

// move is one rename of an append, between the claim and a published path. That path is absolute, or relative to the target.
type move struct {
	Staged    string `json:"staged"`
	Published string `json:"published"`
	Size      int64  `json:"size"`
	// IsClearing is set for a move out of the target.
	IsClearing bool `json:"clearing,omitempty"`
}

func (w workspace) publishedPath(m move) string {
	if path.IsAbs(m.Published) {
		return m.Published
	}
	return path.Join(w.target, m.Published)
}

// ends returns the paths that a move renames from and to.
func (w workspace) ends(claimDir string, m move) (from, to string) {
	published := w.publishedPath(m)
	if m.IsClearing {
		return published, path.Join(claimDir, clearedDir, path.Base(m.Staged))
	}
	return path.Join(claimDir, dataDir, path.Base(m.Staged)), published
}

// partName matches the name of a numbered data file: ours, Hadoop's, and Spark's part-00000-… too.
var partName = regexp.MustCompile(`^(part-|.*-[mr]-)(\d{5,9})(\D.*|)$`)

// nextNumber returns the part number after the highest among the existing files.
func nextNumber(existing []storage.Info) (next int) {
	for _, entry := range existing {
		if match := partName.FindStringSubmatch(entry.Name); match != nil {
			number, _ := strconv.Atoi(match[2])
			next = max(next, number+1)
		}
	}
	return next
}

// planAppend returns a move for each new file, which numbers it after the existing files.
func planAppend(existing []storage.Info, files []File) ([]move, error) {
	moves := make([]move, len(files))
	next := nextNumber(existing)
	for i, file := range files {
		match := partName.FindStringSubmatch(file.Name)
		if match == nil {
			return nil, fmt.Errorf("cannot append %s, which has no part number", file.Name)
		}
		moves[i] = move{Staged: file.Name, Published: fmt.Sprintf("%s%05d%s", match[1], next+i, match[3]), Size: file.Size}
	}
	return moves, nil
}

// dirsOf returns the distinct values of the files' Dir, sorted and without "".
func dirsOf(files []File) (dirs []string) {
	for _, file := range files {
		if file.Dir != "" {
			dirs = append(dirs, file.Dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// planDir adds to moves those for one directory: first its entries out, if it is cleared, and then the files in. It makes
// the directory if that is missing.
func (w workspace) planDir(moves []move, dir string, files []File, clears bool) ([]move, error) {
	existing, err := list(w.fs, dir)
	if err == nil && len(existing) == 0 {
		err = makeLastingDirs(w.fs, dir)
	}
	if err != nil {
		return nil, err
	}
	within := func(name string) string { return strings.TrimPrefix(path.Join(dir, name), w.target+"/") }
	if clears {
		for _, entry := range existing {
			moves = append(moves, move{Staged: strconv.Itoa(len(moves)), Published: within(entry.Name), IsClearing: true})
		}
		existing = nil
	}
	added, err := planAppend(existing, files)
	for _, m := range added {
		m.Published = within(m.Published)
		moves = append(moves, m)
	}
	return moves, err
}

// appendFiles plans an append's moves, records them, and makes them. The append does not stand until the lock is released.
func (w workspace) appendFiles(ctx context.Context, claimDir string, byDir map[string][]File, cleared []string) (err error) {
	var moves []move
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		if moves, err = w.planDir(moves, dir, byDir[dir], slices.Contains(cleared, dir)); err != nil {
			return err
		}
	}
	isStaged, stagedErr := storage.Exists(w.fs, path.Join(claimDir, dataDir, successMarker))
	isThere, thereErr := storage.Exists(w.fs, path.Join(w.target, successMarker))
	if isStaged && !isThere {
		moves = append(moves, move{Staged: successMarker, Published: successMarker})
	}
	if err = cmp.Or(stagedErr, thereErr); err == nil && len(cleared) > 0 {
		err = w.fs.Mkdir(path.Join(claimDir, clearedDir))
	}
	if err == nil {
		err = w.writeAppendRecord(ctx, claimDir, moves)
	}
	for i := 0; i < len(moves) && err == nil; i++ {
		err = w.fs.Rename(w.ends(claimDir, moves[i]))
	}
	for dir := range byDir {
		if err == nil {
			err = w.fs.Sync(dir)
		}
	}
	return err
}

// writeAppendRecord stores the moves in the claim. It renames the record into place, so that the record is whole or absent.
func (w workspace) writeAppendRecord(ctx context.Context, claimDir string, moves []move) error {
	content, err := json.Marshal(appendRecord{appendRecordVersion, moves})
	if err != nil {
		return err
	}
	final := path.Join(claimDir, appendFile)
	if err := storage.WriteFile(ctx, w.fs, final+".tmp", content); err != nil {
		return err
	}
	if err := w.fs.Rename(final+".tmp", final); err != nil {
		return err
	}
	return w.fs.Sync(claimDir)
}

func (w workspace) readAppendRecord(ctx context.Context, claimDir string) (appendRecord, error) {
	name := path.Join(claimDir, appendFile)
	content, err := storage.ReadFile(ctx, w.fs, name)
	if err != nil {
		return appendRecord{}, err
	}
	var record appendRecord
	if err := json.Unmarshal(content, &record); err != nil || record.Version != appendRecordVersion {
		return appendRecord{}, fmt.Errorf("%s is damaged, or a newer release wrote it; run that release once", w.fs.URI(name))
	}
	return record, nil
}

// undoAppend reverses the recorded moves of an append, last first. It leaves alone a file of the same name that someone else
// wrote.
func (w workspace) undoAppend(ctx context.Context, claimDir string) error {
	record, err := w.readAppendRecord(ctx, claimDir)
	if err != nil {
		return err
	}
	dirs := map[string]bool{}
	for _, m := range slices.Backward(record.Moves) {
		from, to := w.ends(claimDir, m)
		if err := w.undoMove(m, from, to); err != nil {
			return err
		}
		dirs[path.Dir(from)], dirs[path.Dir(to)] = true, true
	}
	for dir := range dirs {
		if err := w.fs.Sync(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// undoMove reverses one move, if it was made.
func (w workspace) undoMove(m move, from, to string) error {
	unmoved, err := storage.Exists(w.fs, from)
	if err != nil {
		return err
	}
	info, err := w.fs.Stat(to)
	switch {
	case unmoved, errors.Is(err, fs.ErrNotExist), err == nil && !m.IsClearing && info.Size != m.Size:
		return nil
	case err != nil:
		return err
	}
	if err := w.fs.Rename(to, from); !m.IsClearing || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil // the directory has since been deleted, with all that it held
}
