package commit

import (
	"encoding/json"
	"sync"
	"time"

	"sqoop/internal/storage"
)

const leaseVersion = 1

// leaseRecord is a stored format. A lock whose record has a plan is a commit.
type leaseRecord struct {
	Version int   `json:"version"`
	Owner   owner `json:"owner"`
	// Beat makes each version differ.
	Beat int         `json:"beat"`
	Plan *uploadPlan `json:"plan,omitempty"`
}

// lease is an object that its owner keeps rewriting, until someone else has changed or deleted it.
type lease struct {
	store storage.ObjectStore
	name  string
	stop  func()

	mu      sync.Mutex
	record  leaseRecord
	version string
}

// takeLease replaces a version of the object, or with "" makes it.
func takeLease(store storage.ObjectStore, name, version string, record leaseRecord) (*lease, error) {
	l := &lease{store: store, name: name, record: record, version: version}
	if err := l.update(nil); err != nil {
		return nil, err
	}
	quit := make(chan struct{})
	l.stop = sync.OnceFunc(func() { quit <- struct{}{} })
	go func(ticker *time.Ticker) {
		defer ticker.Stop()
		for {
			select {
			case <-quit:
				return
			case <-ticker.C:
				_ = l.update(nil) // a run that can't beat is taken over, and then fails by itself
			}
		}
	}(time.NewTicker(heartbeatInterval))
	return l, nil
}

// update keeps any earlier plan if it is given none.
func (l *lease) update(plan *uploadPlan) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record.Version = leaseVersion
	l.record.Beat++
	if plan != nil {
		l.record.Plan = plan
	}
	content, err := json.Marshal(l.record)
	if err != nil {
		return err
	}
	version, err := l.store.Swap(l.name, content, l.version)
	if err == nil {
		l.version = version
	}
	return err
}

func (l *lease) release() error {
	l.stop()
	if err := l.update(nil); err != nil {
		return err
	}
	return l.store.Remove(l.name)
}
