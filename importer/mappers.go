package importer

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"sqoop/internal/db"
	"sqoop/internal/storage"
	"sqoop/internal/warning"
)

// pauseAfter grows with each attempt, to outlast a server's restart: 1, 4, 16, 30, 30… seconds.
func pauseAfter(attempt int) time.Duration {
	return min(time.Second<<min(2*(attempt-1), 6), 30*time.Second)
}

// isRetryable reports whether another attempt may succeed.
func isRetryable(err error) bool {
	return errors.Is(err, db.ErrConnectionLost) || errors.Is(err, storage.ErrUnavailable)
}

// writeParts runs the mappers on the run's engine. counters are the cluster's, if it has any.
func (r *run) writeParts(ctx context.Context, p *plan, readers *readers, d delivery) (parts []*part, counters []string, err error) {
	if r.cluster != nil {
		return r.runTasks(ctx, p, readers, d)
	}
	outlet, err := d.outlet(ctx)
	if err != nil {
		return nil, nil, err
	}
	parts, err = r.writeInOneMoment(ctx, p, readers, outlet)
	return parts, nil, err
}

// writeInOneMoment starts all parts again in a new snapshot, if they lost theirs and can't do without.
func (r *run) writeInOneMoment(ctx context.Context, p *plan, readers *readers, outlet outlet) ([]*part, error) {
	// A mapper removes the files of its earlier attempts, so each round gets the same ones.
	mappers := r.newMappers(p)
	write := func(ctx context.Context, m *mapper, reader *reader) error {
		m.outlet = outlet
		return r.writePart(ctx, m, reader)
	}
	parts, err := runEach(ctx, mappers, readers, write)
	if readers.renew == nil || !errors.Is(err, db.ErrSnapshotLost) {
		return parts, err
	}
	for attempt := 1; attempt < r.settings.attempts && ctx.Err() == nil; attempt++ {
		r.log.Warnf(warning.Retried, "All parts start again in a new snapshot, after attempt %d of %d. "+
			"The old one went with the lost connection, and an update could have moved a row from one part to another.", attempt, r.settings.attempts)
		err = readers.renew(ctx)
		if err == nil && p.count != "" {
			p.countedRows, err = count(ctx, readers.spare, p.count)
		}
		if isRetryable(err) {
			_ = db.Sleep(ctx, pauseAfter(attempt+1)) // the loop sees an end of ctx
			continue
		}
		if err != nil {
			return nil, err
		}
		parts, err = runEach(ctx, mappers, readers, write)
		if !errors.Is(err, db.ErrSnapshotLost) {
			break
		}
	}
	return parts, err
}

// runMappers works on all parts, in order, through as many connections as may read. The first failure stops them all.
func (r *run) runMappers(ctx context.Context, p *plan, readers *readers, work func(context.Context, *mapper, *reader) error) ([]*part, error) {
	return runEach(ctx, r.newMappers(p), readers, work)
}

func runEach(ctx context.Context, mappers []*mapper, readers *readers, work func(context.Context, *mapper, *reader) error) ([]*part, error) {
	parts := make([]*part, len(mappers))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(readers.limit, len(parts)) {
		group.Go(func() (err error) {
			// Closed at once: DDL that waits for this connection's locks may be holding up the other mappers.
			reader := &reader{readers: readers}
			defer reader.close()
			for i := int(taken.Add(1)) - 1; i < len(parts) && err == nil; i = int(taken.Add(1)) - 1 {
				m := mappers[i]
				started := time.Now()
				if err = work(ctx, m, reader); err == nil {
					parts[i], m.part.took = m.part, time.Since(started)
				}
			}
			return err
		})
	}
	return parts, group.Wait()
}

func (r *run) newMappers(p *plan) []*mapper {
	mappers := make([]*mapper, len(p.predicates))
	for i := range mappers {
		mappers[i] = r.newMapper(p, i)
	}
	return mappers
}

func (r *run) newMapper(p *plan, index int) *mapper {
	progress := func(rows int64, done bool) {
		if r.Progress != nil {
			parts := len(p.predicates)
			r.Progress(Progress{Part: index, Parts: parts, Rows: rows, ExpectedRows: p.estimatedRows / int64(parts), Done: done})
		}
	}
	return &mapper{plan: p, index: index, progress: progress, throttle: r.throttle}
}

// writePart starts again after a fault that may pass.
func (r *run) writePart(ctx context.Context, m *mapper, reader *reader) error {
	name := m.fileName(m.index)
	r.log.Debugf("%s: %s", name, m.sql())
	for attempt := 1; ctx.Err() == nil; attempt++ {
		conn, err := reader.connection(ctx)
		if err == nil {
			err = m.attempt(ctx, conn)
		}
		switch {
		case err == nil:
			return nil
		case !isRetryable(err), ctx.Err() != nil:
			return fmt.Errorf("%s failed: %w", name, err)
		case attempt == r.settings.attempts:
			return fmt.Errorf("%s failed on attempt %d of %[2]d: %w", name, attempt, err)
		}
		r.log.Warnf(warning.Retried, "%s starts again in %v, after attempt %d of %d: %v", name, pauseAfter(attempt), attempt, r.settings.attempts, err)
		select {
		case <-ctx.Done():
		case <-time.After(pauseAfter(attempt)):
		}
	}
	return context.Cause(ctx)
}
