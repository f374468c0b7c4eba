package jobstore

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"sqoop/internal/db"
)

// lockCheckInterval keeps the lock's connection from going silent, and bounds how long a run works on without its lock.
const lockCheckInterval = 2 * time.Second

// sharedLock is the server's, and so ends with its connection.
type sharedLock struct {
	store *shared
	name  string
	// holder is what we wrote into the job's row.
	holder string
	lost   func(error)
	// holding ends at the release, and watched once the watcher has gone.
	holding context.Context
	stop    context.CancelFunc
	watched chan struct{}

	mu      sync.Mutex
	conn    db.Conn
	failure error
}

func (s *shared) lock(name string, lost func(error)) (jobLock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	conn, err := s.source.Connect(ctx)
	if err != nil {
		return nil, explain(err)
	}
	host, _ := os.Hostname()
	l := &sharedLock{
		store:   s,
		name:    name,
		holder:  fmt.Sprintf("%s process %d on %s", rand.Text(), os.Getpid(), host),
		lost:    lost,
		watched: make(chan struct{}),
		conn:    conn,
	}
	if err := l.take(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	s.holders[name] = l.holder
	l.holding, l.stop = context.WithCancel(context.Background())
	go l.watch()
	return l, nil
}

func (l *sharedLock) take(ctx context.Context) error {
	isOurs, err := l.conn.TryAdvisoryLock(ctx, rowID(l.name), lockTimeout)
	if err != nil {
		return explain(err)
	}
	return l.store.withTable(" FOR UPDATE", func(t *transaction) error {
		_, holder, err := t.read(l.name)
		if err != nil {
			return err
		}
		if !isOurs {
			return errRunning(l.name, describe(holder))
		}
		return t.exec("UPDATE %s SET holder = %s WHERE id = '%s'", t.quoted(l.holder), rowID(l.name))
	})
}

func (l *sharedLock) watch() {
	defer close(l.watched)
	for db.Sleep(l.holding, lockCheckInterval) == nil {
		if l.check() != nil {
			return
		}
	}
}

// check asks on the lock's own connection. After an answer, the server keeps the lock for another lockTimeout.
func (l *sharedLock) check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure != nil {
		return l.failure
	}
	l.failure = l.ask()
	if l.failure != nil {
		l.lost(l.failure)
	}
	return l.failure
}

// ask reads the holder too, since a proxy may have replaced the session behind the connection.
func (l *sharedLock) ask() error {
	ctx, cancel := context.WithTimeoutCause(l.holding, callTimeout, fmt.Errorf("no answer in %v", callTimeout))
	defer cancel()
	holders, err := db.FirstColumn(db.Rows(ctx, l.conn, fmt.Sprintf("SELECT holder FROM %s WHERE id = '%s'", tableName, rowID(l.name))))
	switch {
	case err != nil:
		// Only the text is kept, or a tool would take this for a failure of its own connection, and try again.
		return fmt.Errorf("the lock of the job %s was lost with its connection to the job store (%s), so another run may have begun", l.name, err.Error())
	case len(holders) == 0:
		return fmt.Errorf("the job %s was deleted while it ran", l.name)
	case holders[0] != l.holder:
		return errTaken(l.name, holders[0])
	}
	return nil
}

func (l *sharedLock) release() {
	l.stop()
	<-l.watched
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conn.Close()
	delete(l.store.holders, l.name)
}

func errTaken(name, holder string) error {
	return fmt.Errorf("the lock of the job %s was lost with its connection, and %s has taken it", name, describe(holder))
}

// describe leaves out the random part of a holder.
func describe(holder string) string {
	if _, who, ok := strings.Cut(holder, " "); ok {
		return who
	}
	return "another process"
}
