package importer

import (
	"context"
	"slices"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// withInvisible adds the named columns that SELECT * leaves out, such as MySQL's invisible ones and SQLite's rowid.
func (r *run) withInvisible(ctx context.Context, conn db.Conn, table *db.Table, names []string) ([]record.Column, error) {
	columns := table.Columns
	for _, name := range names {
		if record.Find(columns, name) >= 0 {
			continue
		}
		// Bare, a word can be a constant or the table itself. After the table's name, it can be a function.
		quoted := r.source.Quote(record.Unquote(name))
		found, err := conn.Describe(ctx, "SELECT "+quoted+", "+table.SQL+"."+quoted+" FROM "+table.SQL+" WHERE "+nothing)
		// A name that the server refuses is left out. The caller reports it, and lists the columns.
		switch {
		case err == nil:
			found[0].Name = record.Unquote(name)
			columns = append(slices.Clip(columns), found[0])
		case ctx.Err() != nil || isRetryable(err):
			return nil, err
		}
	}
	return columns, nil
}

// warnOfHiddenRows warns if the account may see only some of the selected rows.
func (r *run) warnOfHiddenRows(ctx context.Context, conn db.Conn, s *selection) error {
	if borrowed, isLent := conn.(lent); isLent {
		conn = borrowed.Conn
	}
	mayCallFunctions := s.table == nil || s.table.IsView || s.where != everything
	err := db.WarnOfHiddenRows(ctx, conn, s.statement.with(everything), mayCallFunctions, r.log)
	if err != nil || r.BoundaryQuery == "" {
		return err
	}
	// Bounds that come from some of the rows leave the others out.
	return db.WarnOfHiddenRows(ctx, conn, trimSQL(r.BoundaryQuery), true, r.log)
}
