package importer

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"sqoop/internal/db"
	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

// readers hands the mappers their connections, inside the snapshot if there is one.
type readers struct {
	source db.Database
	log    logline.Logger
	// limit is the number that may read at once.
	limit int
	// required forbids going on without the snapshot.
	required bool
	// mayMove is set if an update can move a row from one part to another, so that parts read at different moments lose or double it.
	mayMove bool
	// renew, if set, opens a new snapshot from spare. All parts can then start again, when the last one was lost.
	renew func(context.Context) error
	// outer is set for one of several tables, and holds any snapshot of them all. lender, if set, has its only connection.
	outer  *readers
	lender *reader

	mu sync.Mutex
	// spare described the source and planned the parts, and goes to the first mapper that asks.
	spare db.Conn
	// holder keeps the snapshot open.
	holder   db.Conn
	snapshot db.Snapshot
	lost     bool
}

// lent is a connection that its borrower does not close.
type lent struct{ db.Conn }

func (lent) Close() {}

// open returns the first connection.
func (r *readers) open(ctx context.Context, run *run) (_ db.Conn, err error) {
	r.source = run.source
	r.log = run.log
	r.spare, err = r.take(ctx)
	return r.spare, err
}

// take returns a connection that nobody is using.
func (r *readers) take(ctx context.Context) (db.Conn, error) {
	r.mu.Lock()
	conn := r.spare
	r.spare = nil
	r.mu.Unlock()
	if conn != nil {
		return conn, nil
	}
	if r.snapshot != nil {
		conn, err := r.snapshot.Join(ctx)
		if !errors.Is(err, db.ErrSnapshotLost) {
			return conn, err
		}
		if err := r.loseSnapshot(); err != nil {
			return nil, err
		}
	}
	switch {
	case r.lender != nil:
		conn, err := r.lender.connection(ctx)
		if err != nil {
			return nil, err
		}
		return lent{conn}, nil
	case r.outer != nil:
		return r.outer.take(ctx)
	}
	return r.source.Connect(ctx)
}

func (r *readers) loseSnapshot() error {
	if r.required || r.renew != nil {
		return fmt.Errorf("%w with the lost connection, and this import needs one; run it again", db.ErrSnapshotLost)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.lost {
		r.lost = true
		r.log.Warnf(warning.SnapshotLost, "The snapshot went with the lost connection, so the part that starts again is read at a later moment than the others%s. "+
			"--consistency required fails instead.", r.risk())
	}
	return nil
}

// close ends the snapshot and its locks. It may be called twice.
func (r *readers) close() {
	if r.snapshot != nil {
		r.snapshot.Close()
	}
	r.closeSpare()
	if r.holder != nil {
		r.holder.Close()
	}
	r.snapshot = nil
	r.holder = nil
}

func (r *readers) closeSpare() {
	if r.spare != nil {
		r.spare.Close()
	}
	r.spare = nil
}

// reader is the connection of one mapper after another.
type reader struct {
	readers *readers
	conn    db.Conn
}

// connection replaces one that has died.
func (r *reader) connection(ctx context.Context) (_ db.Conn, err error) {
	if r.conn == nil || !r.conn.Alive() {
		r.close()
		r.conn, err = r.readers.take(ctx)
	}
	return r.conn, err
}

func (r *reader) close() {
	if r.conn != nil {
		r.conn.Close()
	}
}
