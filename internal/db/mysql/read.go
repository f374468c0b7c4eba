package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// noSelectLimit also overrides a server's default, which would cut a result short with no error.
const noSelectLimit = "sql_select_limit = 18446744073709551615"

// Describe has to run the query, since the driver shows no columns before that.
func (c *conn) Describe(ctx context.Context, sql string) ([]record.Column, error) {
	if err := c.exec(ctx, "SET sql_select_limit = 0"); err != nil {
		return nil, err
	}
	columns, err := c.Read(ctx, db.Query{SQL: sql}, func([]record.Value) error { return nil })
	if resetErr := c.exec(ctx, "SET "+noSelectLimit); err == nil {
		err = resetErr
	}
	return columns, err
}

// Read prepares the statement. That gives a FLOAT's exact bits, and spares the server from printing numbers.
func (c *conn) Read(ctx context.Context, query db.Query, each func([]record.Value) error) ([]record.Column, error) {
	defer c.killQueryAtEndOf(ctx)()
	statement, err := c.wire.PrepareContext(ctx, c.label+query.SQL)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	defer statement.Close()
	if statement.NumInput() > 0 {
		return nil, errors.New("the SQL holds a ? placeholder; write its value out")
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, nil)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	fields := c.describe(rows)
	columns := make([]record.Column, len(fields))
	for i, f := range fields {
		columns[i] = f.Column
	}
	changes := c.newChangeCheck(query, fields)
	readErr, ownErr := c.readRows(rows, changes, columns, each)
	if ownErr != nil {
		c.abandon(ctx, rows)
		return nil, ownErr
	}
	if closeErr := rows.Close(); errors.Is(readErr, io.EOF) {
		readErr = closeErr
	}
	if readErr != nil {
		return columns, c.explain(ctx, readErr)
	}
	return columns, changes.finish(ctx)
}

// readRows returns either the driver's error, which is io.EOF at the end, or one from our side.
func (c *conn) readRows(rows driver.Rows, changes *changeCheck, columns []record.Column, each func([]record.Value) error) (readErr, ownErr error) {
	query := changes.query
	fields := changes.fields
	if err := query.CheckColumns(columns); err != nil {
		return nil, err
	}
	adjusters := make([]record.Converter, len(fields))
	for i, f := range fields {
		adjusters[i] = changes.watch(i, c.newAdjuster(f, query, i))
	}
	received := make([]driver.Value, len(fields))
	row := make([]record.Value, len(fields))
	for {
		if err := rows.Next(received); err != nil {
			return err, nil
		}
		for i, value := range received {
			v := &row[i]
			switch value := value.(type) {
			case []byte:
				v.SetBytes(value)
			case int64:
				v.SetInt(value)
			case float64:
				v.SetFloat(value)
			case float32:
				v.SetFloat(float64(value))
			case nil:
				v.SetNull()
				continue
			default:
				return nil, columns[i].Errorf("the driver returned a %T", value)
			}
			if adjust := adjusters[i]; adjust != nil {
				if err := adjust(v); err != nil {
					return nil, err
				}
			}
		}
		changes.see(row)
		if err := each(row); err != nil {
			return nil, err
		}
	}
}

// abandon ends a result early and keeps the session, whose snapshot could not be had again.
func (c *conn) abandon(ctx context.Context, rows driver.Rows) {
	if ctx.Err() == nil {
		c.killQuery()
	} else {
		_ = c.socket.Close()
	}
	// Close reads what is left, which is everything if the kill failed.
	defer time.AfterFunc(stopTimeout, func() { _ = c.socket.Close() }).Stop()
	_ = rows.Close()
}
