package load

import (
	"context"
	"fmt"
	"io"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/export/input"
	"sqoop/internal/record"
)

// batchBytes keeps an INSERT of a batch under MySQL's smallest usual packet limit.
const batchBytes = 1 << 20

// batch is rows with where they came from.
type batch struct {
	db.Batch
	spans spans
	lines []int64
	// isLarge is set while Text is one of the largeBuffers.
	isLarge bool
}

// place names one of the rows as FILE:LINE.
func (b *batch) place(row int) string {
	before := int64(0)
	for _, s := range b.spans {
		before += s.rows
		if int64(row) < before {
			return fmt.Sprintf("%s:%d", s.input, b.lines[row])
		}
	}
	return ""
}

// reader fills batches from one input after another.
type reader struct {
	target input.Target
	// zone is the one of times that have none.
	zone *time.Location
	// batchRows, if positive, bounds a batch's rows.
	batchRows int64
	// writesEarly is set if the server would not wait for the last commit, so that guard must see each batch's losses first.
	writesEarly bool
	guard       *lossGuard
	// full takes batches to the mappers, and spare brings them back to be filled again.
	full  chan<- *batch
	spare <-chan *batch
	large largeBuffers

	batch  *batch
	losses record.LossCounter
}

// readAll takes inputs until there are none left. A batch may hold rows of several.
func (r *reader) readAll(ctx context.Context, inputs <-chan input.Input) error {
	for in := range inputs {
		if err := r.read(ctx, in); err != nil {
			return err
		}
	}
	return r.send(ctx)
}

// read is the row loop.
func (r *reader) read(ctx context.Context, in input.Input) error {
	rows, err := in.Open(ctx, r.target, &r.losses)
	if err != nil {
		return err
	}
	defer rows.Close()
	name := in.String()
	encoder := &encoder{rows: rows, columns: r.target.Written, zone: r.zone, losses: &r.losses}
	for count := int64(0); ; count++ {
		err := encoder.next()
		if err == io.EOF { //nolint:errorlint // a wrapped one is no clean end
			return nil
		}
		if err != nil {
			return rows.Explain(name, err)
		}
		b := r.current(name, count, rows.Line())
		if size := encoder.rowBytes(); size >= largeRow {
			if err := r.large.lend(ctx, b, size); err != nil {
				return err
			}
		}
		b.Text, err = encoder.appendRow(b.Text)
		if err != nil {
			return rows.Explain(name, err)
		}
		b.Ends = append(b.Ends, len(b.Text))
		if b.isLarge || len(b.Text) >= batchBytes || int64(b.Len()) == r.batchRows {
			if err := r.send(ctx); err != nil {
				return err
			}
		}
	}
}

// current returns the batch that the next row goes into, and notes that row's place.
func (r *reader) current(name string, count, line int64) *batch {
	if r.batch == nil {
		select {
		case b := <-r.spare:
			b.Text = b.Text[:0]
			b.Ends = b.Ends[:0]
			b.spans = b.spans[:0]
			b.lines = b.lines[:0]
			r.batch = b
		default:
			r.batch = &batch{}
		}
	}
	b := r.batch
	if len(b.spans) == 0 || count == 0 {
		b.spans = append(b.spans, span{input: name, start: count, firstLine: line})
	}
	last := &b.spans[len(b.spans)-1]
	last.rows++
	last.lastLine = line
	b.lines = append(b.lines, line)
	return b
}

// send hands the batch that is being filled, if there is one, to a mapper.
func (r *reader) send(ctx context.Context) error {
	if r.batch == nil {
		return nil
	}
	if r.writesEarly {
		if err := r.guard.check(r.losses.Warnings()); err != nil {
			return err
		}
	}
	select {
	case r.full <- r.batch:
		r.batch = nil
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
