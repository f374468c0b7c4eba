package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// WaitForWriters has no need to wait for ids: there is one writer at a time, and its ids are above the committed ones.
func (c *conn) WaitForWriters(ctx context.Context, request db.WaitRequest) (db.OldestOpenWrite, error) {
	if !request.IsStamped {
		return db.OldestOpenWrite{}, nil
	}
	unseen, err := c.awaitWriteLock(ctx, request)
	if len(unseen) > 0 {
		request.Log.Warnf(warning.UnseenWriters,
			"Another program keeps a write to %s open, and SQLite does not say to which table. Its rows may be missed.", c.path)
	}
	if err != nil && ctx.Err() == nil {
		request.Log.Warnf(warning.UnseenWriters,
			"Open writers can't be seen, so their rows may be missed: %v. Give this user write permission on %s.", err, c.path)
	}
	return db.OldestOpenWrite{}, context.Cause(ctx)
}

// awaitWriteLock takes the write lock for an instant, which is the only way to learn that nobody has it.
func (c *conn) awaitWriteLock(ctx context.Context, request db.WaitRequest) ([]db.Writer, error) {
	prober, err := c.open("mode=rw")
	if err != nil {
		return nil, err
	}
	defer prober.Close()
	return db.NewWaiter(ctx, request).Await(ctx, func() ([]db.Writer, error) {
		err := prober.exec(ctx, "BEGIN IMMEDIATE; ROLLBACK")
		if refusal, ok := errors.AsType[*sqlite.Error](err); ok && refusal.Code()&0xff == sqlite3.SQLITE_BUSY {
			return []db.Writer{{Description: "another program's transaction"}}, nil
		}
		return nil, err
	})
}

func (*conn) Now(context.Context) (time.Time, error) { return time.Now(), nil }

// Offsets covers CURRENT_TIMESTAMP, which is in UTC, and programs that write this machine's time.
func (c *conn) Offsets(_ context.Context, at time.Time) ([]time.Duration, error) {
	_, offset := at.In(c.zone).Zone()
	return []time.Duration{0, time.Duration(offset) * time.Second}, nil
}

// CheckColumnSQL brings times into one form, since they are stored as text in several.
func (s *source) CheckColumnSQL(column record.Column) db.CheckColumnSQL {
	checkSQL := db.PlainCheckColumnSQL(s, column)
	if !column.Type.IsDated() && column.Type != record.String {
		return checkSQL
	}
	uniform := func(value string) string { return "strftime('%Y-%m-%d %H:%M:%f', " + value + ", 'auto')" }
	if column.Type.IsDated() {
		checkSQL.Greatest = func(column string) string { return "MAX(" + uniform(column) + ")" }
	}
	// strftime also takes a time of day for one in 2000, "now" for the present, and 20240229 for seconds since 1970.
	checkSQL.Unreadable = func(column string) string {
		isMisread := fmt.Sprintf("%[1]s GLOB '[0-9][0-9]:*' OR %[1]s LIKE 'now' OR %[1]s GLOB '[12][0-9][0-9][0-9][01][0-9][0-3][0-9]'", column)
		return column + " IS NOT NULL AND (" + uniform(column) + " IS NULL OR " + isMisread + ")"
	}
	checkSQL.Compare = func(column, operator string, m record.DateTime) string {
		return uniform(column) + " " + operator + " " + uniform(s.Literal(record.String, string(m.Append(nil, record.Timestamp))))
	}
	return checkSQL
}
