package commit

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"

	"sqoop/internal/storage"
	"sqoop/internal/warning"
)

// trashFile, in OWNER, holds the path of Hadoop's trash. Whoever finishes the run moves the cleared entries there.
// It is a stored format.
const trashFile = "trash-path"

// Trasher is a Run that can keep what it clears.
type Trasher interface {
	// UseTrash has the entries that Clear takes away moved below trash once the run has committed, and not deleted.
	UseTrash(ctx context.Context, trash string) error
}

func (r *renamer) UseTrash(ctx context.Context, trash string) error {
	return storage.WriteFile(ctx, r.fs, path.Join(r.claim.path(), trashFile), []byte(trash))
}

// keepCleared comes before the deletion of a run's released directory. Two runs may call it at once.
func (w workspace) keepCleared(released string) {
	if err := w.moveClearedToTrash(released); err != nil {
		w.log.Warnf(warning.AfterCommit, "The files that were replaced in %s could not be moved to the trash, so they are deleted: %v", w.fs.URI(w.target), err)
	}
}

func (w workspace) moveClearedToTrash(released string) error {
	remaining, err := list(w.fs, path.Join(released, clearedDir))
	if err != nil || len(remaining) == 0 {
		return nil //nolint:nilerr // what can't be listed can't be deleted either
	}
	// The commit is over, so no signal may stop this.
	ctx := context.Background()
	trash, err := storage.ReadFile(ctx, w.fs, path.Join(released, trashFile))
	if err != nil {
		return unlessMissing(err)
	}
	content, err := storage.ReadFile(ctx, w.fs, path.Join(released, appendFile))
	if err != nil {
		return unlessMissing(err)
	}
	var record appendRecord
	if err := json.Unmarshal(content, &record); err != nil {
		return err
	}
	for _, m := range record.Moves {
		if !m.IsClearing {
			continue
		}
		published, cleared := w.ends(released, m)
		if err := unlessMissing(storage.MoveToTrash(w.fs, cleared, string(trash), published)); err != nil {
			return err
		}
	}
	return nil
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
