package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"sqoop/internal/retry"
	"sqoop/internal/storage"
)

// withClient gives a file a client of its own.
func (f *FS) withClient(ctx context.Context, op, name string, open func(c *client, isRepeat bool) error) (c *client, err error) {
	err = f.retry(ctx, func(isRepeat bool) (err error) {
		if c, err = connect(ctx, f.cluster); err != nil {
			return err
		}
		own := c
		err = c.askWithKey(op, name, func() error { return open(own, isRepeat) })
		if err == nil {
			err = c.refuseErasureCoding(name)
		}
		if err != nil {
			c.close()
		}
		return err
	})
	return c, err
}

func (f *FS) Create(ctx context.Context, name string) (_ storage.File, err error) {
	w := &writer{name: name}
	if w.client, err = f.withClient(ctx, "create", name, w.create); err != nil {
		return nil, err
	}
	return storage.Overlap(w), nil
}

// refuseErasureCoding exists because the library would read such a file as if it were replicated.
// A namenode that honours our request creates none.
func (c *client) refuseErasureCoding(name string) error {
	info, err := c.Stat(name)
	if err != nil {
		return c.cluster.explain("stat", name, err)
	}
	if status, ok := info.Sys().(*gohdfs.FileStatus); ok && status.GetEcPolicy() != nil {
		return fmt.Errorf("%s is erasure-coded, which can't be read here; "+
			"copy it into a directory with the replication policy (hdfs ec -setPolicy -replicate)",
			c.cluster.uri(name))
	}
	return nil
}

type writer struct {
	client *client
	file   *gohdfs.FileWriter
	name   string
}

func (w *writer) create(c *client, isRepeat bool) error {
	s := c.cluster.settings
	// An earlier try whose reply was lost has left an empty file.
	if isRepeat {
		if info, err := c.Stat(w.name); err == nil && info.Size() == 0 && !info.IsDir() {
			_ = c.Remove(w.name) // or the next call reports it
		}
	}
	defaults, err := c.ServerDefaults()
	if err != nil {
		return err
	}
	replication := cmp.Or(int(s.replication), defaults.Replication)
	blockSize := cmp.Or(s.blockSize, defaults.BlockSize)
	w.file, err = c.CreateFile(w.name, replication, blockSize, 0o666&^s.umask)
	return err
}

// transfer learns from a failure which datanodes the next file must avoid.
func (w *writer) transfer(op string, call func() error) error {
	c := w.client
	err := c.transfer(op, w.name, call)
	if errors.Is(err, errNoDatanode) {
		c.cluster.clearExcluded()
	} else if errors.Is(err, storage.ErrUnavailable) && !errors.Is(context.Cause(c.ctx), context.Canceled) {
		c.cluster.excludeUnreachable(c.lastBlock.Pipeline(c.cluster.useDatanodeHostname))
	}
	return err
}

func (w *writer) Write(p []byte) (n int, err error) {
	if len(p) == 0 {
		return 0, nil // the library would allocate a block
	}
	err = w.transfer("write", func() error {
		n, err = w.file.Write(p)
		return err
	})
	return n, err
}

var replicationBackoff = retry.Backoff{First: time.Millisecond, Longest: time.Second, Factor: 2}

// Close asks again until the datanodes have reported the last block. The watchdog bounds the wait.
func (w *writer) Close() error {
	defer w.client.close()
	return w.transfer("close", func() error {
		return retry.Do(w.client.ctx, func(int) error { return w.file.Close() }, func(attempt int, err error) retry.Verdict {
			if gohdfs.IsErrReplicating(err) {
				return retry.Again(replicationBackoff.After(attempt))
			}
			return retry.Stop(err)
		})
	})
}

func (w *writer) Abort() { w.client.close() }

func (f *FS) Open(ctx context.Context, name string) (storage.Reader, error) {
	r := &reader{fs: f, ctx: ctx, name: name}
	if err := r.open(); err != nil {
		return nil, err
	}
	return r, nil
}

type reader struct {
	fs     *FS
	ctx    context.Context
	client *client
	file   *gohdfs.FileReader
	name   string
	// offset is that of the next Read.
	offset int64
	// opened describes the file at first, and failure is set once another has been found in its place.
	opened  storage.Info
	failure error
	// hasBlocks is set once the library is known to have that file's blocks.
	hasBlocks bool
}

func (r *reader) open() error {
	var file *gohdfs.FileReader
	c, err := r.fs.withClient(r.ctx, "open", r.name, func(c *client, _ bool) (err error) {
		file, err = c.Open(r.name)
		return err
	})
	if err != nil {
		return err
	}
	if r.file == nil {
		r.opened = describe(file.Stat())
	}
	r.client = c
	r.file = file
	r.hasBlocks = false
	return r.checkSame(describe(file.Stat()))
}

func (r *reader) checkSame(found storage.Info) error {
	if found.ID != r.opened.ID || !found.ModTime.Equal(r.opened.ModTime) {
		r.failure = &fs.PathError{Op: "read", Path: r.fs.URI(r.name), Err: storage.ErrChanged}
	}
	return r.failure
}

func (r *reader) Stat() (storage.Info, error) { return r.opened, r.failure }

// read makes sure that the blocks are the opened file's, since the library asks for them by its name at the first read.
func (r *reader) read(call func() error) error {
	if r.failure != nil {
		return r.failure
	}
	readErr := r.transfer(call)
	if r.hasBlocks && (readErr == nil || errors.Is(readErr, io.EOF)) || errors.Is(readErr, storage.ErrUnavailable) {
		return readErr
	}
	found, err := r.fs.Stat(r.name)
	if err == nil {
		err = r.checkSame(found)
	}
	r.hasBlocks = err == nil && readErr == nil
	return cmp.Or(err, readErr)
}

// transfer opens the file again after a failure. The library has by then tried each replica that it knew of.
func (r *reader) transfer(call func() error) error {
	const attempts = 3
	work := func(int) error { return r.client.transfer("read", r.name, call) }
	return retry.Do(r.ctx, work, func(attempt int, err error) retry.Verdict {
		if attempt == attempts || !errors.Is(err, storage.ErrUnavailable) || r.ctx.Err() != nil {
			return retry.Stop(err)
		}
		r.client.close()
		if err := r.open(); err != nil {
			return retry.Stop(err)
		}
		return retry.Again(0)
	})
}

// checkEnd tells the end of the file from that of a server's connection, which the library also gives as io.EOF.
func (r *reader) checkEnd(reached int64, err error) error {
	if errors.Is(err, io.EOF) && reached < r.file.Stat().Size() {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *reader) Read(p []byte) (n int, err error) {
	err = r.read(func() error {
		if _, err := r.file.Seek(r.offset, io.SeekStart); err != nil {
			return err
		}
		n, err = r.file.Read(p)
		return r.checkEnd(r.offset+int64(n), err)
	})
	r.offset += int64(n)
	return n, err
}

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	err = r.read(func() error {
		n, err = r.file.ReadAt(p, offset)
		return r.checkEnd(offset+int64(n), err)
	})
	return n, err
}

func (r *reader) Close() error {
	defer r.client.close()
	return r.file.Close()
}
