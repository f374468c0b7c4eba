package sqlite

import (
	"context"
	"database/sql/driver"
	"strconv"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

type loader struct {
	*conn
	request db.LoadRequest
}

func (c *conn) BeginLoad(ctx context.Context, request db.LoadRequest) (db.Loader, error) {
	return &loader{conn: c, request: request}, c.exec(ctx, "PRAGMA foreign_keys = ON; BEGIN IMMEDIATE")
}

func (l *loader) Exec(ctx context.Context, sql string) error { return l.exec(ctx, sql) }

func (l *loader) InsertFrom(ctx context.Context, table string, columns []string) (int64, error) {
	result, err := l.wire.ExecContext(ctx, l.request.InsertFromSQL(table, columns, ""), nil)
	if err != nil || l.request.Target.IsView { // whose triggers' rows are not counted
		return -1, err
	}
	return result.RowsAffected()
}

func (l *loader) Commit(ctx context.Context) error {
	if err := l.exec(ctx, "COMMIT"); err != nil || l.request.CommitsOnce {
		return err
	}
	return l.exec(ctx, "BEGIN")
}

func (l *loader) Load(ctx context.Context, rows db.Batch) (db.Counts, error) {
	prepared := statements{wire: l.wire, bySQL: map[string]driver.Stmt{}}
	defer prepared.close()
	triggers, _ := l.request.Target.Private.(hasTriggers)
	return db.LoadRowwise(l, l.request, rows, func(sql string, columns []int, row []record.Value) (int64, error) {
		values := make([]driver.Value, len(columns))
		for i, column := range columns {
			var err error
			if values[i], err = stored(l.request.Columns[column].Column, &row[column]); err != nil {
				return 0, err
			}
		}
		if triggers {
			return l.execWithTriggers(ctx, prepared, sql, values)
		}
		return prepared.exec(ctx, sql, values)
	})
}

// execWithTriggers counts the rows that an update matches, or that an insert and its triggers write.
func (l *loader) execWithTriggers(ctx context.Context, prepared statements, sql string, values []driver.Value) (int64, error) {
	if strings.HasPrefix(sql, "UPDATE") {
		_, keys, _ := l.request.Names(l)
		matching := "SELECT count(*) FROM " + l.request.Target.SQL + " WHERE " + db.Each(keys, "%s = ?", " AND ")
		found, err := prepared.number(ctx, matching, values[len(values)-len(keys):])
		if err == nil && found > 0 {
			_, err = prepared.exec(ctx, sql, values)
		}
		return found, err
	}
	if !l.request.Target.IsView {
		return prepared.exec(ctx, sql, values)
	}
	const changes = "SELECT total_changes()"
	before, err := prepared.number(ctx, changes, nil)
	if err != nil {
		return 0, err
	}
	if _, err := prepared.exec(ctx, sql, values); err != nil {
		return 0, err
	}
	after, err := prepared.number(ctx, changes, nil)
	return after - before, err
}

// stored refuses a number that SQLite would silently turn into a float with fewer digits.
func stored(column record.Column, v *record.Value) (driver.Value, error) {
	t := column.Type
	switch {
	case v.IsNull():
		return nil, nil
	case t == record.Binary:
		return append([]byte{}, v.Bytes...), nil
	case t.IsFloat():
		return v.Float64(64)
	case !t.IsNumber():
		return v.String(), nil
	}
	if n, err := v.Int64(); err == nil {
		return n, nil
	}
	f, _ := v.Float64(64)
	digits, _ := record.ParseDigits(v.Bytes)
	if column.Type != record.Decimal || strconv.FormatFloat(f, 'f', -1, 64) != string(digits.Trimmed().Append(nil, 0)) {
		return nil, column.Errorf("SQLite can't keep all digits of %s", v.Quoted())
	}
	return f, nil
}
