package mysql

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"math"
	"strconv"

	"sqoop/internal/db"
	"sqoop/internal/fence"
	"sqoop/internal/record"
)

// Execute does not prepare the statement, since some kinds can't be.
func (c *conn) Execute(ctx context.Context, sql string, results db.Results) error {
	defer c.killQueryAtEndOf(ctx)()
	if err := c.exec(ctx, "SET autocommit = 0"); err != nil {
		return err
	}
	rows, err := c.wire.QueryContext(ctx, c.label+sql, nil)
	if err != nil {
		return c.explain(ctx, err)
	}
	hasRows := len(rows.Columns()) > 0
	for more := rows.(driver.RowsNextResultSet); hasRows && err == nil; err = more.NextResultSet() {
		if err := c.deliver(ctx, rows, results); err != nil {
			c.abandon(ctx, rows)
			return err
		}
	}
	if closeErr := rows.Close(); err == nil || errors.Is(err, io.EOF) {
		err = closeErr
	}
	if err := c.explain(ctx, err); err != nil {
		return err
	}
	if hasRows {
		err = c.logWarnings(ctx)
	} else {
		err = c.countUpdated(ctx, results)
	}
	if err != nil {
		return err
	}
	if err := fence.Check(ctx); err != nil {
		return err
	}
	return c.exec(ctx, "COMMIT")
}

// logWarnings tells of a result that the server may have cut. A strict run then commits nothing.
func (c *conn) logWarnings(ctx context.Context) error {
	var losses record.LossCounter
	if err := c.countWarnings(ctx, &losses); err != nil {
		return err
	}
	c.log.Warn(losses.Warnings()...)
	return c.log.CheckStrict()
}

func (c *conn) countUpdated(ctx context.Context, results db.Results) error {
	count, err := db.Row(ctx, c, "SELECT ROW_COUNT()")
	if err != nil {
		return err
	}
	return results.Updated(max(count[0].Int, 0))
}

func (c *conn) deliver(ctx context.Context, rows driver.Rows, results db.Results) error {
	const bytesPerCharacter = 4
	fields := c.describe(rows)
	headings := make([]db.Heading, len(fields))
	received := make([]driver.Value, len(fields))
	row := make([]record.Value, len(fields))
	for i, f := range fields {
		headings[i] = (db.Heading{Name: f.Name, Width: f.width})
		if f.Type == record.String {
			headings[i].Width /= bytesPerCharacter
		}
	}
	err := results.Begin(headings)
	for err == nil {
		if err := rows.Next(received); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return c.explain(ctx, err)
		}
		for i := range fields {
			fields[i].show(&row[i], received[i])
		}
		err = results.Row(row)
	}
	return err
}

// show restores the text of the numbers that the driver has parsed.
func (f *field) show(v *record.Value, received driver.Value) {
	var text []byte
	switch value := received.(type) {
	case nil:
		v.SetNull()
		return
	case int64:
		text = strconv.AppendInt(text, value, 10)
	case uint64:
		text = strconv.AppendUint(text, value, 10)
	case float32:
		text = f.floatText(float64(value))
	case float64:
		text = f.floatText(value)
	case []byte:
		text = value
		if f.SQLType == "bit" {
			var bits uint64
			for _, b := range value {
				bits = bits<<8 | uint64(b)
			}
			text = strconv.AppendUint(nil, bits, 10)
		} else if m, isMoment := record.ParseDateTime(value); isMoment && f.Type.IsDated() && f.Type != record.Date {
			text = m.AppendJava(nil)
		}
	}
	if f.zeroFill && f.Type.IsNumber() && len(text) < f.width {
		text = append(bytes.Repeat([]byte("0"), f.width-len(text)), text...)
	}
	v.SetBytes(text)
}

func (f *field) floatText(n float64) []byte {
	if size := math.Abs(n); f.decimals < 0 && (size >= 1e15 || size != 0 && size < 1e-15) {
		return bytes.Replace(strconv.AppendFloat(nil, n, 'e', -1, f.Type.FloatBits()), []byte("e+"), []byte("e"), 1)
	}
	return strconv.AppendFloat(nil, n, 'f', f.decimals, f.Type.FloatBits())
}
