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
	source db.Source
	log    logline.Logger
	// limit is the number that may read at once.
	limit int
	// required forbids going on without the snapshot.
	required bool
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
	r.source, r.log = run.source, run.log
	r.spare, err = r.take(ctx)
	return r.spare, err
}

// openSnapshot decides how many connections read, and whether the rows may be divided between statements.
func (r *run) openSnapshot(ctx context.Context, s *selection, readers *readers) (divisible bool, err error) {
	readers.limit = r.Mappers
	if s.key.inner == "" || readers.lender != nil {
		readers.limit = 1
	}
	if readers.lender != nil || readers.outer != nil && readers.outer.snapshot != nil {
		return r.pin(ctx, s, readers)
	}
	// A single statement sees one moment by itself, also when it has to start again.
	isOneStatement := s.key.inner == "" && r.Validate == "" && !s.isReadTwice
	if r.Consistency == ConsistencyNone || isOneStatement || r.DryRun != nil {
		return true, nil
	}
	readers.required = r.Consistency == ConsistencyRequired || s.key.byPages
	request := db.SnapshotRequest{SQL: s.statement.with(everything), Table: s.table, Readers: readers.limit}
	snapshot, err := r.share(ctx, readers.spare, request)
	refusal, refused := errors.AsType[*db.NoSnapshotError](err)
	switch {
	case !refused:
	case !readers.required:
		r.log.Warnf(warning.NoSnapshot, "The mappers can't share one snapshot, because %v. Rows that change during the import may be read at different moments. "+
			"--consistency required reads through one connection instead.", refusal)
		return true, nil
	case refusal.PerStatement:
		r.log.Warnf(warning.FewerMappers, "Reading everything in one statement, because %v.", refusal)
		readers.limit = 1
		return false, nil
	default:
		r.log.Warnf(warning.FewerMappers, "Reading through one connection, because %v.", refusal)
		readers.limit, request.Readers = 1, 1
		snapshot, err = readers.spare.Share(ctx, request)
	}
	if err != nil {
		return false, err
	}
	readers.snapshot, readers.holder = snapshot, readers.spare
	readers.spare, err = snapshot.Join(ctx)
	return true, err
}

// share opens no connection for a task, which joins by the snapshot's name.
func (r *run) share(ctx context.Context, conn db.Conn, request db.SnapshotRequest) (db.Snapshot, error) {
	if r.cluster != nil {
		if _, exports := r.source.(db.Exporter); !exports && request.Readers > 1 {
			return nil, &db.NoSnapshotError{Reason: "this server lets no other process, such as a task, join one"}
		}
		request.Readers = 1
	}
	return conn.Share(ctx, request)
}

// snapshotName is "" unless other processes can join the readers' moment.
func (r *readers) snapshotName() string {
	switch {
	case r.snapshot != nil:
		return r.snapshot.Name()
	case r.outer != nil:
		return r.outer.snapshotName()
	}
	return ""
}

// pin is openSnapshot for one of several tables, which needs no other connection's help.
func (r *run) pin(ctx context.Context, s *selection, readers *readers) (divisible bool, err error) {
	readers.required = r.Consistency == ConsistencyRequired || s.key.byPages
	err = readers.spare.Pin(ctx, s.table)
	if refusal, refused := errors.AsType[*db.NoSnapshotError](err); refused {
		if r.Consistency != ConsistencyNone && s.key.inner != "" {
			r.log.Infof("Reading everything in one statement, because %v.", refusal)
		}
		return r.Consistency == ConsistencyNone, nil
	}
	if readers.outer.snapshot == nil && r.Consistency != ConsistencyNone && s.key.inner != "" {
		readers.snapshot = &db.Readers[db.Conn]{} // which no later connection can join
	}
	return true, err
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
	if r.required {
		return fmt.Errorf("%w with the lost connection, and this import needs one; run it again", db.ErrSnapshotLost)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.lost {
		r.lost = true
		r.log.Warnf(warning.SnapshotLost, "The snapshot went with the lost connection, so the part that starts again is read at a later moment than the others. "+
			"--consistency required fails instead.")
	}
	return nil
}

// close ends the snapshot and its locks. It may be called twice.
func (r *readers) close() {
	if r.snapshot != nil {
		r.snapshot.Close()
	}
	if r.closeSpare(); r.holder != nil {
		r.holder.Close()
	}
	r.snapshot, r.holder = nil, nil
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
