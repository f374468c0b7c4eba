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

// holder begins uploads, and leaves a note of each, so that another process can abort it.
type holder struct {
	store           storage.ObjectStore
	tag, notePrefix string

	mu sync.Mutex
	// held has the uploads by their staged names.
	held  map[string]*storage.Upload
	begun int
}

// newHolder takes a name that no other holder of the run has.
func newHolder(store storage.ObjectStore, o owner, runDir, name string) *holder {
	return &holder{
		store:      store,
		tag:        string(o),
		notePrefix: path.Join(runDir, uploadPrefix+name),
		held:       map[string]*storage.Upload{},
	}
}

func (h *holder) hold(staged, final string) (*storage.Upload, error) {
	upload, err := h.store.BeginUpload(final, h.tag)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	h.held[staged], h.begun = upload, h.begun+1
	name := h.notePrefix + strconv.Itoa(h.begun)
	h.mu.Unlock()
	note, err := json.Marshal(upload)
	if err == nil {
		_, err = h.store.Swap(name, note, "")
	}
	return upload, err
}

// holdingFS turns the files of a staging directory into uploads to dir.
type holdingFS struct {
	storage.FS
	*holder
	dir string
	// firstNumber is added to each part's.
	firstNumber int
}

func (h holdingFS) Close() error { return nil }

func (h holdingFS) Create(ctx context.Context, name string) (storage.File, error) {
	staged := path.Base(name)
	final := staged
	if match := partName.FindStringSubmatch(staged); match != nil {
		number, _ := strconv.Atoi(match[2])
		final = fmt.Sprintf("%s%05d%s", match[1], h.firstNumber+number, match[3])
	}
	upload, err := h.hold(staged, path.Join(h.dir, final))
	if err != nil {
		return nil, err
	}
	return h.store.Fill(ctx, upload), nil
}

func (h holdingFS) RemoveAll(name string) error {
	h.mu.Lock()
	upload := h.held[path.Base(name)]
	delete(h.held, path.Base(name))
	h.mu.Unlock()
	if upload == nil {
		return nil
	}
	return h.store.Abort(upload)
}
