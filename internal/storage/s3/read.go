package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"sqoop/internal/storage"
)

func (f *FS) Load(name string) (content []byte, version string, err error) {
	err = f.call(f.ctx, "read", name, func(ctx context.Context) error {
		body, object, _, err := f.client.GetObject(ctx, f.bucket, key(name), minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		version = object.ETag
		content, err = io.ReadAll(body)
		return err
	})
	return content, version, err
}

func (f *FS) Open(ctx context.Context, name string) (storage.Reader, error) {
	object, err := f.head(name)
	if err != nil {
		return nil, err
	}
	if object.Metadata.Get("X-Amz-Meta-X-Amz-Key-V2")+object.Metadata.Get("X-Amz-Meta-X-Amz-Key") != "" {
		return nil, fmt.Errorf("%s has client-side encryption, which is not supported; have the program that wrote it make a copy with server-side encryption", f.URI(name))
	}
	return &reader{fs: f, ctx: ctx, name: name, version: object.ETag, end: object.Size}, nil
}

// reader asks for the rest of one version of an object, and asks again if the connection breaks.
type reader struct {
	fs            *FS
	ctx           context.Context
	name, version string
	offset, end   int64
	body          io.ReadCloser
	cancel        context.CancelFunc
}

// Stat leaves out the time, which a listing has to the millisecond and an object's header only to the second.
func (r *reader) Stat() (storage.Info, error) {
	return storage.Info{Name: path.Base(r.name), Size: r.end, ID: strings.Trim(r.version, `"`)}, nil
}

func (r *reader) Read(p []byte) (n int, err error) {
	const attempts = 3
	if r.offset >= r.end {
		return 0, io.EOF
	}
	for range attempts {
		n, err = r.readOnce(p)
		r.offset += int64(n)
		if err == nil {
			return n, nil
		}
		_ = r.Close()
		if n > 0 {
			return n, nil
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err = r.fs.explain("read", r.name, err); !errors.Is(err, storage.ErrUnavailable) {
			break
		}
	}
	return 0, err
}

func (r *reader) readOnce(p []byte) (int, error) {
	if r.body == nil {
		var options minio.GetObjectOptions
		ctx, cancel := context.WithCancel(r.ctx)
		r.cancel = cancel
		err := errors.Join(options.SetMatchETag(r.version), options.SetRange(r.offset, r.end-1))
		if err == nil {
			// The transport bounds the wait for a header, but not for the body of an error.
			watchdog := time.AfterFunc(timeoutsPerCall*r.fs.timeout, cancel)
			r.body, _, _, err = r.fs.client.GetObject(ctx, r.fs.bucket, key(r.name), options)
			watchdog.Stop()
		}
		if err != nil {
			return 0, err
		}
	}
	defer time.AfterFunc(r.fs.timeout, r.cancel).Stop()
	return r.body.Read(p)
}

func (r *reader) ReadAt(p []byte, offset int64) (int, error) {
	part := &reader{
		fs:      r.fs,
		ctx:     r.ctx,
		name:    r.name,
		version: r.version,
		offset:  offset,
		end:     min(offset+int64(len(p)), r.end),
	}
	defer part.Close()
	n, err := io.ReadFull(part, p[:max(part.end-offset, 0)])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (r *reader) Close() error {
	if r.body != nil {
		_ = r.body.Close()
	}
	r.body = nil
	if r.cancel != nil {
		r.cancel()
	}
	return nil
}
