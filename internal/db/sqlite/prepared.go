package sqlite

import (
	"context"
	"database/sql/driver"
)

// statements prepares each statement once.
type statements struct {
	wire  driverConn
	bySQL map[string]driver.Stmt
}

func (s statements) prepare(ctx context.Context, sql string, values []driver.Value) (driver.Stmt, []driver.NamedValue, error) {
	if s.bySQL[sql] == nil {
		statement, err := s.wire.PrepareContext(ctx, sql)
		if err != nil {
			return nil, nil, err
		}
		s.bySQL[sql] = statement
	}
	arguments := make([]driver.NamedValue, len(values))
	for i, value := range values {
		arguments[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return s.bySQL[sql], arguments, nil
}

// exec returns the number of rows that the statement itself changed.
func (s statements) exec(ctx context.Context, sql string, values []driver.Value) (int64, error) {
	statement, arguments, err := s.prepare(ctx, sql, values)
	if err != nil {
		return 0, err
	}
	result, err := statement.(driver.StmtExecContext).ExecContext(context.WithoutCancel(ctx), arguments)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// number runs a query for one integer.
func (s statements) number(ctx context.Context, sql string, values []driver.Value) (int64, error) {
	statement, arguments, err := s.prepare(ctx, sql, values)
	if err != nil {
		return 0, err
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(context.WithoutCancel(ctx), arguments)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	err = rows.Next(row)
	number, _ := row[0].(int64)
	return number, err
}

func (s statements) close() {
	for _, statement := range s.bySQL {
		_ = statement.Close()
	}
}
