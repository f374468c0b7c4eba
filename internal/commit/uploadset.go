package commit

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"sync"

	"sqoop/internal/storage"
)

// uploadSet begins uploads, and leaves a note of each, so that another process can abort it.
type uploadSet struct {
	store           storage.ObjectStore
	tag, notePrefix string

	mu sync.Mutex
	// uploads has the uploads by their staged names.
	uploads map[string]*storage.Upload
	begun   int
}

// newUploadSet takes a name that no other set of the run has.
func newUploadSet(store storage.ObjectStore, o owner, runDir, name string) *uploadSet {
	return &uploadSet{
		store:      store,
		tag:        string(o),
		notePrefix: path.Join(runDir, uploadPrefix+name),
		uploads:    map[string]*storage.Upload{},
	}
}

// begin starts the upload of a staged file to its final path.
func (u *uploadSet) begin(staged, final string) (*storage.Upload, error) {
	upload, err := u.store.BeginUpload(final, u.tag)
	if err != nil {
		return nil, err
	}
	u.mu.Lock()
	u.uploads[staged] = upload
	u.begun++
	name := u.notePrefix + strconv.Itoa(u.begun)
	u.mu.Unlock()
	note, err := json.Marshal(upload)
	if err != nil {
		return nil, err
	}
	_, err = u.store.Swap(name, note, "")
	return upload, err
}

// uploadFS turns the files of a staging directory into uploads to dir.
type uploadFS struct {
	storage.FS
	*uploadSet
	dir string
	// firstNumber is added to each part's.
	firstNumber int
}

func (u uploadFS) Close() error { return nil }

func (u uploadFS) Create(ctx context.Context, name string) (storage.File, error) {
	staged := path.Base(name)
	final := staged
	if match := partName.FindStringSubmatch(staged); match != nil {
		number, _ := strconv.Atoi(match[2])
		final = fmt.Sprintf("%s%05d%s", match[1], u.firstNumber+number, match[3])
	}
	upload, err := u.begin(staged, path.Join(u.dir, final))
	if err != nil {
		return nil, err
	}
	return u.store.Fill(ctx, upload), nil
}

func (u uploadFS) RemoveAll(name string) error {
	u.mu.Lock()
	upload := u.uploads[path.Base(name)]
	delete(u.uploads, path.Base(name))
	u.mu.Unlock()
	if upload == nil {
		return nil
	}
	return u.store.Abort(upload)
}
