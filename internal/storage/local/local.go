// Package local is the machine's own file system.
package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"sqoop/internal/storage"
)

// FS implements [storage.FS].
type FS struct {
	// Umask is applied on top of the process's own.
	Umask fs.FileMode
}

// Resolve makes a path absolute and follows the links in the part that exists, so that a directory has one name.
func Resolve(name string) (string, error) {
	if real, err := filepath.EvalSymlinks(name); err == nil && filepath.IsAbs(real) {
		return real, nil
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	real, err := filepath.EvalSymlinks(name)
	if errors.Is(err, fs.ErrNotExist) {
		real, err = Resolve(filepath.Dir(name))
		real = filepath.Join(real, filepath.Base(name))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, explain(err))
	}
	return real, nil
}

func (f FS) Create(_ context.Context, name string) (storage.File, error) {
	created, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666&^f.Umask)
	if err != nil {
		return nil, explain(err)
	}
	return &file{file: created}, nil
}

func (FS) Open(_ context.Context, name string) (storage.Reader, error) {
	opened, err := os.Open(name)
	if err != nil {
		return nil, explain(err)
	}
	return reader{opened}, nil
}

func (FS) Stat(name string) (storage.Info, error) {
	info, err := os.Stat(name)
	if err != nil {
		return storage.Info{}, explain(err)
	}
	return describe(info), nil
}

func describe(info fs.FileInfo) storage.Info {
	described := storage.Info{Name: info.Name(), Size: info.Size(), IsDir: info.IsDir(), ModTime: info.ModTime()}
	if sys, ok := info.Sys().(*syscall.Stat_t); ok {
		described.Volume = uint64(sys.Dev) //nolint:unconvert // narrower on macOS
		described.ID = strconv.FormatUint(sys.Ino, 10)
	}
	return described
}

func (f FS) List(dir string) ([]storage.Info, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, explain(err)
	}
	infos := make([]storage.Info, 0, len(entries))
	for _, entry := range entries {
		info, err := f.Stat(filepath.Join(dir, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue // removed meanwhile
		}
		if err != nil {
			return nil, err
		}
		infos = append(infos, info)
	}
	return infos, nil
}

func (f FS) Mkdir(dir string) error    { return explain(os.Mkdir(dir, 0o777&^f.Umask)) }
func (f FS) MkdirAll(dir string) error { return explain(os.MkdirAll(dir, 0o777&^f.Umask)) }

// Rename goes to the system, because os.Rename refuses to replace an empty directory.
func (FS) Rename(from, to string) error {
	if err := syscall.Rename(from, to); err != nil {
		return explain(&os.LinkError{Op: "rename", Old: from, New: to, Err: err})
	}
	return nil
}

// Exchange takes more errors for a lack of support than say so: NFS gives EINVAL, overlayfs EXDEV, and a container's filter EPERM.
// If one has another cause, the renames that are made in its place report that.
func (FS) Exchange(a, b string) error {
	err := exchange(a, b)
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EXDEV) || errors.Is(err, syscall.EPERM) {
		err = errors.ErrUnsupported
	}
	if err != nil {
		return explain(&os.LinkError{Op: "exchange", Old: a, New: b, Err: err})
	}
	return nil
}

func (FS) Remove(name string) error    { return explain(os.Remove(name)) }
func (FS) RemoveAll(name string) error { return explain(os.RemoveAll(name)) }

func (FS) Sync(dir string) error {
	opened, err := os.Open(dir)
	if err != nil {
		return explain(err)
	}
	defer opened.Close()
	return syncFile(opened)
}

// Hold has nothing to do: no call is cut off.
func (FS) Hold() func() { return func() {} }

func (FS) URI(name string) string { return "file://" + name }
func (FS) Close() error           { return nil }

// Fsync lets a test see what is flushed to the disk, and when.
var Fsync = (*os.File).Sync

// syncFile overlooks file systems that have nothing to flush, as some FUSE mounts report.
func syncFile(f *os.File) error {
	if err := Fsync(f); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return explain(err)
	}
	return nil
}

// explain adds the remedy.
func explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return fmt.Errorf("%w; free some space, or write to another disk", err)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; give this user access, or choose another path", err)
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%w; part of the path is a file", err)
	}
	return err
}
