package export

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"sqoop/internal/db"
	"sqoop/internal/logline"
	"sqoop/internal/record"
)

// attempt is one pass over the inputs.
type attempt struct {
	*run
	plan  *plan
	limit int
	// lockTimeout, if positive, bounds the wait for a lock of a mapper that is alone.
	lockTimeout time.Duration
	watchers    []watcher
	// rowsBefore is the count of a table that has no transactions.
	rowsBefore int64

	mu      sync.Mutex
	mappers []*mapper
	rows    int64
	db.Counts
	losses record.LossCounter
	logged time.Time
}

// mapper is one connection and its transaction.
type mapper struct {
	conn   db.Conn
	loader db.Loader
	// pending are the records since the last commit. inDoubt is set if the reply to a commit was lost.
	pending, committed spans
	statements, rows   int64
	inDoubt            bool
}

func (r *run) newAttempt(p *plan, limit int, lockTimeout time.Duration) *attempt {
	a := &attempt{run: r, plan: p, limit: limit, lockTimeout: lockTimeout, logged: time.Now()}
	a.watchers = a.newWatchers()
	return a
}

func (a *attempt) execute(ctx context.Context) error {
	defer a.close()
	if err := a.write(ctx); err != nil {
		// Rows that stay in the table may have lost something too.
		if !a.isUndone() && !errors.Is(err, logline.ErrStrict) {
			a.log.Warn(a.warnings()...)
		}
		return err
	}
	a.log.Warn(a.warnings()...)
	return a.commitAll(ctx)
}

// close ends all connections at once, since each that has stalled takes some seconds.
func (a *attempt) close() {
	var closing sync.WaitGroup
	for _, m := range a.mappers {
		closing.Go(m.conn.Close)
	}
	closing.Wait()
}

// write does everything up to the last commits.
func (a *attempt) write(ctx context.Context) (err error) {
	if a.plan.Target.NoTransactions != "" {
		if a.rowsBefore, err = a.countRows(ctx, a.plan.Target.SQL); err != nil {
			return err
		}
	}
	if err := a.transfer(ctx); err != nil {
		return err
	}
	if a.Validate && a.Discarded > 0 {
		return validationError(a.rows, a.rows-a.Discarded)
	}
	for _, m := range a.mappers {
		if err := db.Prepare(ctx, m.loader); err != nil {
			return err
		}
	}
	return nil
}

func validationError(sent, kept int64) error {
	return fmt.Errorf("validation failed: Row Count at Source: %d, Row Count at Target: %d", sent, kept)
}

// transfer shares each file between all mappers. For an update one reader keeps the order: two mappers that
// get the same key block each other, and one that gets it twice has the later row last.
func (a *attempt) transfer(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	full := make(chan *batch)
	spare := make(chan *batch, 2*a.limit)
	readerCount := min(a.limit, len(a.plan.inputs))
	if len(a.plan.Keys) > 0 {
		readerCount = min(readerCount, 1)
	}
	var reading sync.WaitGroup
	var taken atomic.Int64
	for range readerCount {
		reading.Add(1)
		group.Go(func() error {
			defer reading.Done()
			r := &reader{run: a.run, plan: a.plan, full: full, spare: spare}
			defer a.addLosses(&r.losses)
			for i := int(taken.Add(1)) - 1; i < len(a.plan.inputs); i = int(taken.Add(1)) - 1 {
				if err := r.read(ctx, a.plan.inputs[i]); err != nil {
					return err
				}
			}
			return r.send(ctx)
		})
	}
	go func() {
		reading.Wait()
		close(full)
	}()
	for range a.limit {
		group.Go(func() error { return a.runMapper(ctx, full, spare) })
	}
	return group.Wait()
}

func (a *attempt) addLosses(losses *record.LossCounter) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.losses.Add(losses)
}

// runMapper connects only once it has rows, so that a small export takes one connection.
func (a *attempt) runMapper(ctx context.Context, full <-chan *batch, spare chan<- *batch) (err error) {
	var m *mapper
	for b := range full {
		if m == nil {
			if m, err = a.newMapper(ctx); err != nil {
				return err
			}
		}
		if err := a.loadBatch(ctx, m, b); err != nil {
			return err
		}
		select {
		case spare <- b:
		default:
		}
	}
	return nil
}

func (a *attempt) newMapper(ctx context.Context) (m *mapper, err error) {
	m = &mapper{}
	if m.conn, err = a.database.Connect(ctx); err != nil {
		return nil, err
	}
	a.mu.Lock()
	a.mappers = append(a.mappers, m)
	a.mu.Unlock()
	request := a.plan.LoadRequest
	request.IsAlone = a.limit == 1 || a.commitEvery > 0
	request.CommitsOnce = a.commitEvery == 0
	request.LockTimeout = a.lockTimeout
	if !request.IsAlone {
		request.LockTimeout = db.LockConflictTimeout
	}
	m.loader, err = m.conn.(db.BulkLoader).BeginLoad(ctx, request)
	return m, err
}

func (a *attempt) loadBatch(ctx context.Context, m *mapper, b *batch) error {
	if err := a.throttle.Wait(ctx, int64(b.Len())); err != nil {
		return err
	}
	a.watch(b.Batch)
	if a.plan.writesEarly {
		if err := a.stopAtLoss(a.warnings()); err != nil {
			return err
		}
	}
	loading := ctx
	if a.plan.Target.NoTransactions != "" {
		// Each statement is a commit, and after one that is cut off nobody knows how far it got.
		if err := a.mayCommit(ctx); err != nil {
			return err
		}
		graced, cancel := withGrace(ctx)
		defer cancel()
		loading = graced
	}
	counts, err := m.loader.Load(loading, b.Batch)
	if refused, ok := errors.AsType[*db.RowError](err); ok && refused.Row < b.Len() {
		return fmt.Errorf("%s: %w", b.place(refused.Row), err)
	} else if err != nil {
		return fmt.Errorf("at or after %s: %w", b.place(0), err)
	}
	m.pending.add(b.spans)
	m.rows += int64(b.Len())
	a.count(int64(b.Len()), counts)
	m.statements++
	if a.commitEvery > 0 && m.statements%a.commitEvery == 0 {
		return a.commitPeriodically(ctx, m)
	}
	return nil
}

func (a *attempt) count(rows int64, counts db.Counts) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rows = a.rows + rows
	a.Unmatched = a.Unmatched + counts.Unmatched
	a.Discarded = a.Discarded + counts.Discarded
	for column, values := range counts.Adjusted {
		*a.losses.Counter(column, adjusted) += values
	}
	if time.Since(a.logged) > time.Minute {
		a.logged = time.Now()
		a.log.As("mapreduce.Job").Infof("%s rows so far.", humanize.Comma(a.rows))
	}
}
