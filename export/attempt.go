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
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// attempt is one pass over the inputs.
type attempt struct {
	*run
	plan  *plan
	limit int
	// rowsBefore is the count of a table that has no transactions.
	rowsBefore int64

	mu      sync.Mutex
	mappers []*mapper
	rows    int64
	db.Counts
	losses record.Tally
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

func (r *run) newAttempt(p *plan, limit int) *attempt {
	return &attempt{run: r, plan: p, limit: limit, logged: time.Now()}
}

func (a *attempt) execute(ctx context.Context) (err error) {
	defer func() {
		for _, m := range a.mappers {
			m.conn.Close()
		}
	}()
	if a.plan.Target.NoTransactions != "" {
		if a.rowsBefore, err = a.countRows(ctx, a.plan.Target.SQL); err != nil {
			return err
		}
	}
	if err := a.transfer(ctx); err != nil {
		return err
	}
	if a.Validate && a.Discarded > 0 {
		return fmt.Errorf("validation failed: Row Count at Source: %d, Row Count at Target: %d", a.rows, a.rows-a.Discarded)
	}
	for _, m := range a.mappers {
		if err := m.loader.Prepare(ctx); err != nil {
			return err
		}
	}
	a.warn()
	if err := a.log.CheckStrict(); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// From here a signal must not interrupt.
	for i, m := range a.mappers {
		if err := m.commit(context.WithoutCancel(ctx)); err != nil {
			return fmt.Errorf("the commit of mapper %d of %d failed: %w", i+1, len(a.mappers), err)
		}
	}
	return nil
}

// warn logs what the rows have lost.
func (a *attempt) warn() {
	a.log.Warn(a.losses.Warnings()...)
	if a.Discarded > 0 {
		a.log.Warnf(warning.RowsDiscarded, "The server kept %d fewer rows than it was sent, so a trigger or a rule has dropped or moved them.", a.Discarded)
	}
	if a.Unmatched > 0 {
		a.log.Warnf(warning.RowsUnmatched, "%d of the %d records matched no row, and changed nothing; --update-mode allowinsert inserts such records.", a.Unmatched, a.rows)
	}
}

// transfer shares each file between all mappers. For an update one reader keeps the order: two mappers that
// get the same key block each other, and one that gets it twice has the later row last.
func (a *attempt) transfer(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	full, spare := make(chan *batch), make(chan *batch, 2*a.limit)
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
			for i := int(taken.Add(1)) - 1; i < len(a.plan.inputs); i = int(taken.Add(1)) - 1 {
				if err := r.read(ctx, a.plan.inputs[i]); err != nil {
					return err
				}
			}
			a.mu.Lock()
			a.losses.Add(&r.losses)
			a.mu.Unlock()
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
	m.loader, err = m.conn.BeginLoad(ctx, request)
	return m, err
}

func (a *attempt) loadBatch(ctx context.Context, m *mapper, b *batch) error {
	if err := a.throttle.Wait(ctx, int64(b.Len())); err != nil {
		return err
	}
	if a.plan.Target.NoTransactions != "" {
		ctx = context.WithoutCancel(ctx) // or nobody would know how far it got
	}
	counts, err := m.loader.Load(ctx, b.Batch)
	if refused, ok := errors.AsType[*db.RowError](err); ok && refused.Row < b.Len() {
		return fmt.Errorf("%s: %w", b.place(refused.Row), err)
	} else if err != nil {
		return fmt.Errorf("at or after %s: %w", b.place(0), err)
	}
	m.pending.add(b.spans)
	m.rows += int64(b.Len())
	a.count(int64(b.Len()), counts)
	if m.statements++; a.commitEvery > 0 && m.statements%a.commitEvery == 0 {
		return m.commit(context.WithoutCancel(ctx))
	}
	return nil
}

func (a *attempt) count(rows int64, counts db.Counts) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rows, a.Unmatched, a.Discarded = a.rows+rows, a.Unmatched+counts.Unmatched, a.Discarded+counts.Discarded
	if time.Since(a.logged) > time.Minute {
		a.logged = time.Now()
		a.log.As("mapreduce.Job").Infof("%s rows so far.", humanize.Comma(a.rows))
	}
}

func (m *mapper) commit(ctx context.Context) error {
	if err := m.loader.Commit(ctx); err != nil {
		m.inDoubt = errors.Is(err, db.ErrConnectionLost)
		return err
	}
	m.committed.add(m.pending)
	m.pending = nil
	return nil
}
