package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// serverWarning is a row of SHOW WARNINGS.
type serverWarning struct {
	isNote  bool
	number  int64
	message string
}

// lastWarnings returns those of the last statement. The server lists only max_error_count of them, which may be 0,
// and which MySQL lets no ordinary account change. unlisted is the number of the rest.
func (c *conn) lastWarnings(ctx context.Context) (warnings []serverWarning, unlisted int64, err error) {
	counted, err := c.show(ctx, "SHOW COUNT(*) WARNINGS")
	if err != nil || len(counted) == 0 || counted[0][0] == "0" {
		return nil, 0, err
	}
	total, _ := strconv.ParseInt(counted[0][0], 10, 64)
	rows, err := c.show(ctx, "SHOW WARNINGS")
	for _, row := range rows {
		number, _ := strconv.ParseInt(row[1], 10, 64)
		warnings = append(warnings, serverWarning{isNote: row[0] == "Note", number: number, message: row[2]})
	}
	return warnings, total - int64(len(warnings)), err
}

// show returns a small result as text. It does not prepare the statement, which would clear the warnings.
func (c *conn) show(ctx context.Context, sql string) ([][]string, error) {
	rows, err := c.wire.QueryContext(ctx, sql, nil)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	defer rows.Close()
	result, err := readShown(rows)
	return result, c.explain(ctx, err)
}

// readShown reads one result to its end, and returns the driver's own error.
func readShown(rows driver.Rows) ([][]string, error) {
	var result [][]string
	received := make([]driver.Value, len(rows.Columns()))
	for {
		err := rows.Next(received)
		if errors.Is(err, io.EOF) {
			return result, nil
		}
		if err != nil {
			return nil, err
		}
		row := make([]string, len(received))
		for i, value := range received {
			if text, isText := value.([]byte); isText {
				value = string(text)
			}
			row[i] = fmt.Sprint(value)
		}
		result = append(result, row)
	}
}
