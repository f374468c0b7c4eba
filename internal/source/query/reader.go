package query

import (
	"context"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/pipeline"
	"sqoop/internal/record"
	"sqoop/internal/source/readers"
	"sqoop/internal/source/selection"
)

// reading is all that decides which rows a split has, and in which types. It is plain data.
type reading struct {
	Statement selection.Statement
	// Conditions has one for each split.
	Conditions []string
	Columns    conversions
}

func (r reading) query(statement selection.Statement, split int, losses *record.LossCounter) db.Query {
	return db.Query{
		SQL:         statement.With(r.Conditions[split]),
		Columns:     r.Columns.From,
		AsText:      r.Columns.AsText,
		LossCounter: losses,
	}
}

// Reader is a pipeline.Reader.
type Reader struct {
	reading reading
	zone    *time.Location
	worker  *readers.WorkerConn
}

// Read implements pipeline.Reader. This is where a row leaves the database.
func (r *Reader) Read(ctx context.Context, split int, losses *record.LossCounter, each pipeline.RowFunc) error {
	return r.ReadAmong(ctx, r.reading.Statement, split, losses, each)
}

// ReadAmong reads those rows of a split that a narrower statement selects.
func (r *Reader) ReadAmong(
	ctx context.Context, among selection.Statement, split int, losses *record.LossCounter, each pipeline.RowFunc,
) error {
	conn, err := r.worker.Conn(ctx)
	if err != nil {
		return err
	}
	_, err = conn.Read(ctx, r.reading.query(among, split, losses), r.reading.Columns.before(each, r.zone, losses))
	return err
}

// Close implements pipeline.Reader.
func (r *Reader) Close() { r.worker.Close() }
