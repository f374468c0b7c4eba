package testenv

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"sqoop/internal/storage"
)

// HookedFS calls Before ahead of each change to a real file system. An error takes the change's place.
type HookedFS struct {
	storage.FS
	Before func(op, name string) error
}

func (h HookedFS) do(op, name string, change func() error) error {
	if err := h.Before(op, name); err != nil {
		return err
	}
	return change()
}

func (h HookedFS) Create(ctx context.Context, name string) (storage.File, error) {
	if err := h.Before("create", name); err != nil {
		return nil, err
	}
	return h.FS.Create(ctx, name)
}

func (h HookedFS) Mkdir(dir string) error {
	return h.do("mkdir", dir, func() error { return h.FS.Mkdir(dir) })
}

func (h HookedFS) MkdirAll(dir string) error {
	return h.do("mkdir", dir, func() error { return h.FS.MkdirAll(dir) })
}

func (h HookedFS) Rename(from, to string) error {
	return h.do("rename", to, func() error { return h.FS.Rename(from, to) })
}

func (h HookedFS) Exchange(a, b string) error {
	return h.do("exchange", b, func() error { return h.FS.Exchange(a, b) })
}

func (h HookedFS) Remove(name string) error {
	return h.do("remove", name, func() error { return h.FS.Remove(name) })
}

func (h HookedFS) RemoveAll(name string) error {
	return h.do("remove", name, func() error { return h.FS.RemoveAll(name) })
}

// Hook keeps an object store one.
func Hook(fsys storage.FS, before func(op, name string) error) storage.FS {
	hooked := HookedFS{fsys, before}
	if store, ok := fsys.(storage.ObjectStore); ok {
		return hookedStore{store, hooked, new(sync.Mutex)}
	}
	return hooked
}

type hookedStore struct {
	storage.ObjectStore
	hooks HookedFS
	// completing keeps a kill from cutting another completion off, which has a test of its own.
	completing *sync.Mutex
}

func (h hookedStore) Remove(name string) error    { return h.hooks.Remove(name) }
func (h hookedStore) RemoveAll(name string) error { return h.hooks.RemoveAll(name) }

func (h hookedStore) Complete(upload *storage.Upload) error {
	h.completing.Lock()
	defer h.completing.Unlock()
	return h.hooks.do("complete", upload.Name, func() error { return h.ObjectStore.Complete(upload) })
}

func (h hookedStore) Abort(upload *storage.Upload) error {
	return h.hooks.do("abort", upload.Name, func() error { return h.ObjectStore.Abort(upload) })
}

func (h hookedStore) Swap(name string, content []byte, version string) (string, error) {
	if err := h.hooks.Before("swap", name); err != nil {
		return "", err
	}
	return h.ObjectStore.Swap(name, content, version)
}

// KillAt is a hook that ends the process, as kill -9 does, in place of its nth change.
func KillAt(step int) func(op, name string) error {
	var steps atomic.Int64
	return func(string, string) error {
		if steps.Add(1) == int64(step) {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
		return nil
	}
}

// FailAt is a hook that refuses the nth change.
func FailAt(step int) func(op, name string) error {
	var steps atomic.Int64
	return func(string, string) error {
		if steps.Add(1) == int64(step) {
			return errors.New("injected")
		}
		return nil
	}
}
