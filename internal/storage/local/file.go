package local

import (
	"errors"
	"os"

	"sqoop/internal/storage"
)

// writeBackStep is how much is written before the disk is asked to start on it, so that Close has little to wait for.
const writeBackStep = 4 << 20

type file struct {
	file             *os.File
	written, started int64
}

func (f *file) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	f.written += int64(n)
	if f.written-f.started >= writeBackStep {
		startWriteBack(f.file, f.started, f.written-f.started)
		f.started = f.written
	}
	return n, explain(err)
}

func (f *file) Close() error { return errors.Join(syncFile(f.file), explain(f.file.Close())) }

func (f *file) Abort() { _ = f.file.Close() }

type reader struct{ *os.File }

func (r reader) Stat() (storage.Info, error) {
	info, err := r.File.Stat()
	if err != nil {
		return storage.Info{}, explain(err)
	}
	return describe(info), nil
}
