// Package storage is the interface to file systems. Paths are absolute and separated by slashes.
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// ErrUnavailable marks a failure that may pass, such as a lost datanode. Writing the file again may succeed.
var ErrUnavailable = errors.New("the file system is unavailable")

// FS is a file system. Its methods may be called from several goroutines, and none waits for ever.
// Errors match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission where those apply.
// A directory that is not empty is an fs.ErrExist.
type FS interface {
	// Create makes a file that must not exist, in a directory that must. Ending ctx abandons the file.
	Create(ctx context.Context, name string) (File, error)
	Open(ctx context.Context, name string) (Reader, error)
	Stat(name string) (Info, error)
	// List returns a directory's entries, sorted by name.
	List(dir string) ([]Info, error)
	// Mkdir makes a directory in one that exists. It is no lock: racing calls may all succeed.
	Mkdir(dir string) error
	MkdirAll(dir string) error
	// Rename is atomic. It replaces a file or an empty directory, and never moves into a directory.
	Rename(from, to string) error
	// Exchange swaps two directories in one step. Where that can't be done, it returns errors.ErrUnsupported and changes nothing.
	Exchange(a, b string) error
	// Access and SetAccess return errors.ErrUnsupported where files have no owners. SetAccess sets all that it can, even if it fails.
	Access(name string) (Access, error)
	SetAccess(name string, access Access) error
	// Hold keeps the file system open until release is called, even if the run is cancelled meanwhile.
	Hold() (release func())
	// Remove deletes a file or an empty directory.
	Remove(name string) error
	// RemoveAll deletes a tree. A missing one is no error.
	RemoveAll(name string) error
	// Sync makes the changes to a directory's entries survive a power failure.
	Sync(dir string) error
	// URI is the path as a user would write it.
	URI(name string) string
	Close() error
}

// File is a file being written, by one goroutine. After a failed Write it can only be aborted.
type File interface {
	io.Writer
	// Close returns nil only once the whole file is stored.
	Close() error
	// Abort releases the file without completing or removing it. It does nothing after Close.
	Abort()
}

// Reader is a file being read, by one goroutine.
type Reader interface {
	io.Reader
	io.ReaderAt
	io.Closer
	// Stat describes the file that is being read, whatever has taken its name since.
	Stat() (Info, error)
}

// Info describes a file or a directory.
type Info struct {
	Name  string
	Size  int64
	IsDir bool
	// ModTime is by the file system's clock. A directory's changes with its entries.
	ModTime time.Time
	// Volume differs between paths that no rename can connect.
	Volume uint64
	// ID differs between a file and one that has replaced it.
	ID string
}

// Access says who may use a file or a directory. Its strings mean something only to the file system that gave them.
type Access struct {
	// Mode has the permissions, and the bits fs.ModeSetgid and fs.ModeSticky.
	Mode         fs.FileMode
	Owner, Group string
	// ACL is empty if Mode says all. DefaultACL is what a directory's new entries get.
	ACL, DefaultACL string
}

// AccessBits are those of an Access's Mode.
const AccessBits = fs.ModePerm | fs.ModeSetgid | fs.ModeSticky

// Location is a path on a file system.
type Location struct {
	FS   FS
	Path string
}

// Join returns a location below l.
func (l Location) Join(names ...string) Location {
	return Location{l.FS, path.Join(l.Path, path.Join(names...))}
}

func (l Location) String() string { return l.FS.URI(l.Path) }

// SameFS reports whether two file systems are one, under any of S3's schemes.
func SameFS(a, b FS) bool {
	plain := strings.NewReplacer("s3a://", "s3://", "s3n://", "s3://").Replace
	return plain(a.URI("/")) == plain(b.URI("/"))
}

// Exists reports whether there is anything at name.
func Exists(fsys FS, name string) (bool, error) {
	_, err := fsys.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// WriteFile creates a small file, whose name nobody else uses. It starts again after a fault that may pass.
func WriteFile(ctx context.Context, fsys FS, name string, content []byte) error {
	const retries = 3
	err := writeOnce(ctx, fsys, name, content)
	for try := 0; try < retries && errors.Is(err, ErrUnavailable) && fsys.RemoveAll(name) == nil; try++ {
		err = writeOnce(ctx, fsys, name, content)
	}
	return err
}

func writeOnce(ctx context.Context, fsys FS, name string, content []byte) error {
	file, err := fsys.Create(ctx, name)
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.Close()
}

// ReadFile returns the content of a small file.
func ReadFile(ctx context.Context, fsys FS, name string) ([]byte, error) {
	file, err := fsys.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
