package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"sqoop/internal/storage"
)

// exchangePrefix starts the name of a note in the claim, exchange-NEW-OLD, which has the fingerprints of the two directories
// that are about to be exchanged. It is a stored format.
const exchangePrefix = "exchange-"

// swapIn makes the staged directory the target. old describes the existing target, and is nil if there is none.
func (r *renamer) swapIn(claimDir string, old *storage.Info) error {
	if old != nil && old.IsDir {
		if err := r.exchange(claimDir); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if old != nil {
		if err := r.fs.Rename(r.target, path.Join(claimDir, oldDir)); err != nil {
			return err
		}
		if err := r.fs.Sync(claimDir); err != nil {
			return err
		}
	}
	err := r.fs.Rename(path.Join(claimDir, dataDir), r.target)
	if errors.Is(err, fs.ErrExist) {
		return r.errExists()
	}
	if err != nil {
		return err
	}
	return r.fs.Sync(path.Dir(r.target))
}

// exchange replaces the target with no moment at which it is missing. That leaves the old data under the new data's name,
// so it first notes how a recovery can tell the two apart.
func (r *renamer) exchange(claimDir string) error {
	staged := path.Join(claimDir, dataDir)
	newPrint, oldPrint, err := r.home.fingerprints(claimDir)
	if errors.Is(err, fs.ErrPermission) || err == nil && newPrint == oldPrint {
		return errors.ErrUnsupported
	}
	if err != nil {
		return err
	}
	note := path.Join(claimDir, exchangePrefix+newPrint+"-"+oldPrint)
	if err := r.fs.Mkdir(note); err != nil {
		return err
	}
	if err := r.fs.Sync(claimDir); err != nil {
		return err
	}
	if err := r.fs.Exchange(staged, r.target); err != nil {
		return err
	}
	return r.home.finishExchange(claimDir)
}

// finishExchange flushes an exchange, and renames the old data in the claim from data to old, where two renames would have
// left it.
func (w workspace) finishExchange(claimDir string) error {
	if err := w.fs.Sync(path.Dir(w.target)); err != nil {
		return err
	}
	return w.fs.Rename(path.Join(claimDir, dataDir), path.Join(claimDir, oldDir))
}

// wasExchanged reports whether the exchange in a note was made. It looks at both directories, since someone may have changed
// the target after the crash.
func (w workspace) wasExchanged(claimDir, note string) (bool, error) {
	newPrint, oldPrint, _ := strings.Cut(strings.TrimPrefix(note, exchangePrefix), "-")
	inClaim, inTarget, err := w.fingerprints(claimDir)
	switch {
	case err != nil:
		return false, err
	case inClaim == newPrint:
		return false, nil
	case inClaim == oldPrint, inTarget == newPrint:
		return true, nil
	case inTarget == oldPrint:
		return false, nil
	}
	return false, fmt.Errorf("one of %s and %s has the old data and the other the new, and both have since been changed; keep one as the target, and delete %s",
		w.fs.URI(path.Join(claimDir, dataDir)), w.fs.URI(w.target), w.fs.URI(claimDir))
}

func (w workspace) fingerprints(claimDir string) (inClaim, inTarget string, err error) {
	if inClaim, err = fingerprint(w.fs, path.Join(claimDir, dataDir)); err != nil {
		return "", "", err
	}
	inTarget, err = fingerprint(w.fs, w.target)
	return inClaim, inTarget, err
}

// fingerprint returns a digest of the names, sizes and times of a directory's entries, which a rename and a restart both
// keep.
func fingerprint(fsys storage.FS, dir string) (string, error) {
	entries, err := list(fsys, dir)
	var text strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&text, "%q %d %d\n", entry.Name, entry.Size, entry.ModTime.UnixNano())
	}
	return digest(text.String()), err
}
