// Package pipelinetest holds the conformance suites that every sink and every source must pass.
// A new one joins with one call of Sink or of Source.
//
// All their rows look alike: the row number 7 has the id 7, and the text v7 in the column v.
package pipelinetest

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"sqoop/internal/checkpoint"
	"sqoop/internal/pipeline"
	"sqoop/internal/record"
)

// Rows returns those with the numbers from first to last, each as "7,v7", sorted as text.
func Rows(first, last int) []string {
	var rows []string
	for id := first; id <= last; id++ {
		rows = append(rows, fmt.Sprintf("%d,v%[1]d", id))
	}
	slices.Sort(rows)
	return rows
}

// Numbers is a pipeline.Resumable that makes up its rows.
type Numbers struct {
	// Last is the number of the last row.
	Last int
	// BatchRows, if set, bounds those of one batch.
	BatchRows int
	// BeforeRow, if set, is called for each row, from the mappers' goroutines. Its error takes the row's place.
	BeforeRow func(id int) error

	// reached is the last row of the latest batch.
	reached int
}

// Describe implements pipeline.Source.
func (*Numbers) Describe(context.Context) (*pipeline.Schema, error) {
	id := record.Column{Name: "id", Type: record.Int, SQLType: "int"}
	v := record.Column{Name: "v", Type: record.String, SQLType: "text"}
	return &pipeline.Schema{
		Origin:       "made-up rows",
		Columns:      []pipeline.Column{{InSource: id, Delivered: id}, {InSource: v, Delivered: v}},
		PrimaryKey:   []string{"id"},
		TableColumns: []record.Column{id, v},
	}, nil
}

// Resume implements pipeline.Resumable.
func (n *Numbers) Resume(_ context.Context, from pipeline.Resumption) (movesCheckpoint bool, err error) {
	if saved := from.Checkpoint; saved != nil && saved.LastValue != "" {
		n.reached, err = strconv.Atoi(saved.LastValue)
	}
	return true, err
}

// Next implements pipeline.Source.
func (n *Numbers) Next(context.Context) (pipeline.Batch, error) {
	if n.reached >= n.Last {
		return nil, pipeline.ErrCaughtUp
	}
	batch := &numbersBatch{first: n.reached + 1, last: n.Last, beforeRow: n.BeforeRow}
	if n.BatchRows > 0 {
		batch.last = min(n.Last, n.reached+n.BatchRows)
	}
	batch.isLast = batch.last == n.Last
	n.reached = batch.last
	return batch, nil
}

// Reached implements pipeline.Resumable.
func (n *Numbers) Reached(int64) checkpoint.Position {
	return checkpoint.Position{Reached: checkpoint.LastValue{Shown: strconv.Itoa(n.reached)}}
}

// ReviewAddedColumns implements pipeline.Resumable. The columns never change.
func (*Numbers) ReviewAddedColumns(_ context.Context, names []string) error {
	return fmt.Errorf("the sink takes %v for new columns", names)
}

// Bounds implements pipeline.Resumable.
func (n *Numbers) Bounds() string { return fmt.Sprint("up to ", n.reached) }

// Close implements pipeline.Source.
func (*Numbers) Close() {}

// numbersBatch has a split of the even rows, one of the odd rows, and an empty one. It is its own reader.
type numbersBatch struct {
	first, last int
	isLast      bool
	beforeRow   func(id int) error
}

func (b *numbersBatch) Info() pipeline.BatchInfo {
	splits := []pipeline.Split{{Condition: "even"}, {Condition: "odd"}, {Condition: "none"}}
	return pipeline.BatchInfo{Splits: splits, Width: len(splits), IsLast: b.isLast}
}

func (b *numbersBatch) NewReader() pipeline.Reader { return b }

func (b *numbersBatch) Preread(ctx context.Context, split int, losses *record.LossCounter, each pipeline.RowFunc) error {
	return b.Read(ctx, split, losses, each)
}

// Read reuses one row and one buffer, so that a sink which keeps either gets wrong values.
func (b *numbersBatch) Read(_ context.Context, split int, _ *record.LossCounter, each pipeline.RowFunc) error {
	row := make([]record.Value, 2)
	var text []byte
	for id := b.first; id <= b.last; id++ {
		if id%2 != split {
			continue
		}
		if b.beforeRow != nil {
			if err := b.beforeRow(id); err != nil {
				return err
			}
		}
		text = fmt.Appendf(text[:0], "v%d", id)
		row[0].SetInt(int64(id))
		row[1].SetBytes(text)
		if err := each(row); err != nil {
			return err
		}
	}
	return nil
}

func (*numbersBatch) Finish(int64) error { return nil }

func (*numbersBatch) Close() {}
