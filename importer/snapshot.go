package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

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
	if readers.mayMove, err = r.splitMayChange(ctx, readers.spare, s); err != nil {
		return false, err
	}
	request := db.SnapshotRequest{SQL: s.statement.with(everything), Table: s.table, Readers: readers.limit}
	refusal, err := r.shareOrNarrow(ctx, readers, request)
	switch {
	case err != nil:
		return false, err
	case refusal == nil:
		if readers.mayMove && !readers.required && r.cluster == nil {
			readers.renew = func(ctx context.Context) error { return r.renewSnapshot(ctx, readers, request) }
		}
		return true, nil
	case readers.required:
		r.log.Warnf(warning.FewerMappers, "Reading everything in one statement, because %v.", refusal)
		readers.limit = 1
		return false, nil
	}
	r.log.Warnf(warning.NoSnapshot, "The mappers can't share one snapshot, because %v. Rows that change during the import may be read at different moments%s. "+
		"--consistency required reads through one connection instead.", refusal, readers.risk())
	return true, nil
}

// splitMayChange trusts only a table's primary key to stay as it is.
func (r *run) splitMayChange(ctx context.Context, conn db.Conn, s *selection) (bool, error) {
	if s.key.inner == "" {
		return false, nil
	}
	if s.key.byPages {
		return true, nil
	}
	if s.table == nil {
		isKey, err := r.splitsQueryByOwnKey(ctx, conn, s)
		return !isKey, err
	}
	if r.SplitBy == "" {
		return false, nil
	}
	i := record.Find(s.available, r.SplitBy)
	return i < 0 || !slices.Contains(s.table.PrimaryKey, s.available[i].Name), nil
}

// splitsQueryByOwnKey is false for a join, whose row can pass from one primary key to another.
func (r *run) splitsQueryByOwnKey(ctx context.Context, conn db.Conn, s *selection) (bool, error) {
	tracer, canTrace := conn.(db.KeyTracer)
	column := record.Find(s.available, unqualified(r.SplitBy))
	if !canTrace || column < 0 {
		return false, nil
	}
	return tracer.IsOwnKey(ctx, s.statement.with(everything), column)
}

// risk ends a sentence about parts that are read at different moments.
func (r *readers) risk() string {
	if r.mayMove {
		return ", and a row whose --split-by value is updated meanwhile may be lost or doubled"
	}
	return ""
}

// shareOrNarrow puts the readers in one snapshot. If they can't share one and must, a single connection reads all parts in its own.
// It returns a refusal if they are left without.
func (r *run) shareOrNarrow(ctx context.Context, readers *readers, request db.SnapshotRequest) (*db.NoSnapshotError, error) {
	snapshot, err := r.share(ctx, readers.spare, request)
	refusal, refused := errors.AsType[*db.NoSnapshotError](err)
	if !refused {
		return nil, readers.enter(ctx, snapshot, err)
	}
	switch needsOne := readers.required || readers.mayMove && r.cluster == nil; {
	case needsOne && refusal.IsPartial && !readers.required:
		// The tables that do have snapshots, which may be all, still keep each row once.
		request.Readers = 1
		request.MayBePartial = true
		readers.limit = 1
		snapshot, err = readers.spare.OpenSnapshot(ctx, request)
		return refusal, readers.enter(ctx, snapshot, err)
	case !needsOne, refusal.PerStatement && (readers.required || request.Table == nil):
		return refusal, nil
	case refusal.PerStatement:
		// A server that exports no snapshot may still keep one connection at one moment.
		err = readers.spare.BeginRepeatableRead(ctx, request.Table)
		if err == nil {
			readers.snapshot = &db.Readers[db.Conn]{} // which no later connection can join
		}
	default:
		request.Readers = 1
		snapshot, err = readers.spare.OpenSnapshot(ctx, request)
		err = readers.enter(ctx, snapshot, err)
	}
	if _, refused := errors.AsType[*db.NoSnapshotError](err); refused {
		return refusal, nil
	}
	if err != nil {
		return nil, err
	}
	readers.limit = 1
	if readers.required {
		r.log.Warnf(warning.FewerMappers, "Reading through one connection, because %v.", refusal)
	} else {
		r.log.Warnf(warning.FewerMappers, "Reading through one connection, because %v. Several would miss or repeat a row whose --split-by value is updated meanwhile. "+
			"If that value never changes, --consistency none reads in parallel.", refusal)
	}
	return nil, nil
}

// enter takes the results of spare's Share.
func (r *readers) enter(ctx context.Context, snapshot db.Snapshot, err error) error {
	if err != nil {
		return err
	}
	r.snapshot = snapshot
	r.holder = r.spare
	r.spare, err = snapshot.Join(ctx)
	return err
}

// renewSnapshot replaces a snapshot that was lost. No mapper may be running.
func (r *run) renewSnapshot(ctx context.Context, readers *readers, request db.SnapshotRequest) (err error) {
	readers.close()
	if readers.spare, err = readers.source.Connect(ctx); err != nil {
		return err
	}
	request.Readers = readers.limit
	refusal, err := r.shareOrNarrow(ctx, readers, request)
	if refusal != nil {
		return fmt.Errorf("%w, and there is no new one, because %w; run it again", db.ErrSnapshotLost, refusal)
	}
	return err
}

// share opens no connection for a task, which joins by the snapshot's name.
func (r *run) share(ctx context.Context, conn db.Conn, request db.SnapshotRequest) (db.Snapshot, error) {
	if r.cluster != nil {
		if _, exports := r.source.(db.SnapshotJoiner); !exports && request.Readers > 1 {
			return nil, &db.NoSnapshotError{Reason: "this server lets no other process, such as a task, join one"}
		}
		request.Readers = 1
	}
	return conn.OpenSnapshot(ctx, request)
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
	err = readers.spare.BeginRepeatableRead(ctx, s.table)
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
