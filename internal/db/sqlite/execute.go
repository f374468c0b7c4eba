package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// Execute leaves each statement to commit by itself, since VACUUM and most pragmas refuse a transaction.
func (c *conn) Execute(ctx context.Context, sql string, results db.Results) error {
	query := sql
	columns, notQuery := c.Describe(ctx, sql)
	if notQuery == nil {
		query = withoutDeclarations(sql, len(columns))
	}
	rows, err := c.wire.QueryContext(ctx, query, nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	names := record.Names(columns)
	if notQuery != nil {
		names = rows.Columns()
	}
	if len(names) > 0 {
		return deliver(names, rows, results)
	}
	count, err := db.Row(ctx, c, "SELECT total_changes()")
	if err != nil {
		return err
	}
	return results.Updated(count[0].Int)
}

func deliver(names []string, rows driver.Rows, results db.Results) error {
	headings := make([]db.Heading, len(names))
	received := make([]driver.Value, len(names))
	row := make([]record.Value, len(names))
	for i, name := range names {
		headings[i] = db.Heading{Name: name, Width: db.AnyWidth}
	}
	err := results.Begin(headings)
	for err == nil {
		err = rows.Next(received)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, value := range received {
			switch v := &row[i]; value := value.(type) {
			case int64:
				v.SetInt(value)
			case float64:
				v.SetFloat(value)
			case []byte:
				v.SetBytes(value)
			case string:
				*v = record.Text(value)
			case time.Time:
				*v = record.Text(value.Format("2006-01-02 15:04:05.999999999"))
			default:
				v.SetNull()
			}
		}
		err = results.Row(row)
	}
	return err
}
