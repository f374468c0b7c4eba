package jobstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"sqoop/internal/fence"
)

const formatVersion = 1

// Store keeps jobs. It holds nothing open for long, so any number of processes may use it at once.
type Store struct{ backend backend }

// backend is a file or a database. Its view and update are transactions, and return errNoStore before create.
type backend interface {
	create() error
	view(read func(records) error) error
	update(change func(records) error) error
	// lock calls lost, from any goroutine, if the lock ends before its release. Of ctx it uses only the clock.
	lock(ctx context.Context, name string, lost func(error)) (jobLock, error)
	close()
}

// jobLock is a lock that has been taken.
type jobLock interface {
	// check returns an error unless the lock still holds. Several goroutines may call it.
	check() error
	release()
}

type records interface {
	names() ([]string, error)
	get(name string) (Job, error)
	put(name string, content []byte, isNew bool) error
	remove(name string) error
}

var errNoStore = errors.New("there is no job store")

// Close ends any connection.
func (s *Store) Close() { s.backend.close() }

// Names lists the jobs, sorted.
func (s *Store) Names() (names []string, err error) {
	err = s.backend.view(func(jobs records) (err error) {
		names, err = jobs.names()
		return err
	})
	if errors.Is(err, errNoStore) {
		return nil, nil
	}
	return names, err
}

// Get returns a job.
func (s *Store) Get(name string) (job Job, err error) {
	err = s.backend.view(func(jobs records) (err error) {
		job, err = jobs.get(name)
		return err
	})
	return job, orNotFound(err, name)
}

// Create adds all the jobs, or none.
func (s *Store) Create(all ...Job) error {
	for _, job := range all {
		if err := job.validate(); err != nil {
			return err
		}
	}
	if err := s.backend.create(); err != nil {
		return err
	}
	return s.backend.update(func(jobs records) error {
		for _, job := range all {
			if _, err := jobs.get(job.Name); err == nil {
				return fmt.Errorf("Job %s %w", job.Name, ErrExists)
			} else if !errors.Is(err, ErrNotFound) {
				return err
			}
			if err := put(jobs, job.Name, job, true); err != nil {
				return err
			}
		}
		return nil
	})
}

// Update changes a job in one transaction, which is on disk when it returns.
func (s *Store) Update(name string, change func(*Job)) error {
	return orNotFound(s.backend.update(func(jobs records) error {
		job, err := jobs.get(name)
		if err != nil {
			return err
		}
		change(&job)
		return put(jobs, name, job, false)
	}), name)
}

// Delete removes a job.
func (s *Store) Delete(name string) error {
	return orNotFound(s.backend.update(func(jobs records) error {
		if _, err := jobs.get(name); err != nil {
			return err
		}
		return jobs.remove(name)
	}), name)
}

// Lock keeps everyone else from running or changing a job, until release is called or the process ends.
// If the job is taken, it fails at once and names the process that has it.
func (s *Store) Lock(name string) (release func(), err error) {
	_, release, err = s.LockContext(context.Background(), name)
	return release, err
}

// LockContext is Lock for work that must stop if the lock is lost, as a shared store's is with its connection.
// The context then ends, and an import or an export that runs in it commits nothing more.
func (s *Store) LockContext(ctx context.Context, name string) (_ context.Context, release func(), err error) {
	if _, err := s.Get(name); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	lock, err := s.backend.lock(ctx, name, cancel)
	if err != nil {
		cancel(err)
		return nil, nil, orNotFound(err, name)
	}
	release = func() {
		lock.release()
		cancel(nil)
	}
	return fence.With(ctx, lock.check), release, nil
}

func errRunning(name, who string) error {
	return fmt.Errorf("the job %s is already running, in %s; wait for it to end", name, who)
}

func orNotFound(err error, name string) error {
	if errors.Is(err, errNoStore) || errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%w: %s", ErrNotFound, name)
	}
	return err
}

func put(jobs records, name string, job Job, isNew bool) error {
	job.Name = name
	job.History = job.History[max(len(job.History)-historyLength, 0):]
	content, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return jobs.put(name, content, isNew)
}
