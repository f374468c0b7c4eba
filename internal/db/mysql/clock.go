package mysql

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

func (c *conn) Now(ctx context.Context) (time.Time, error) {
	return db.ReadTime(ctx, c, "SELECT CAST(UTC_TIMESTAMP(6) AS CHAR)")
}

func (c *conn) Offsets(ctx context.Context, at time.Time) ([]time.Duration, error) {
	return db.ReadOffsets(ctx, c, fmt.Sprintf(`SELECT TIMESTAMPDIFF(SECOND, '%[1]s', CONVERT_TZ('%[1]s', '+00:00', @@session.time_zone)),
		TIMESTAMPDIFF(SECOND, '%[1]s', CONVERT_TZ('%[1]s', '+00:00', @@global.time_zone))`, at.UTC().Format(time.DateTime)))
}

// CheckColumnSQL keeps a resolution of one second whatever the column's precision, since NOW() has no more.
func (s *source) CheckColumnSQL(column record.Column) db.CheckColumnSQL {
	checkSQL := db.PlainCheckColumnSQL(s, column)
	if column.SQLType != "timestamp" {
		return checkSQL
	}
	byWallClock := checkSQL.Compare
	checkSQL.IsInstant = true
	checkSQL.Greatest = func(column string) string {
		return "CONCAT(CAST('1970-01-01' AS DATETIME(6)) + INTERVAL MAX(UNIX_TIMESTAMP(" + column + ")) * 1000000 MICROSECOND, 'Z')"
	}
	checkSQL.Compare = func(column, operator string, m record.DateTime) string {
		if !m.Zoned {
			return byWallClock(column, operator, m)
		}
		return compareInstant(column, operator, m.In(time.UTC))
	}
	return checkSQL
}

// compareInstant goes by seconds since 1970, because a literal is ambiguous in the hour that the session's clock repeats.
// A looser condition beside it lets an index serve.
func compareInstant(column, operator string, t time.Time) string {
	const slack = 2 * 3600
	exact := fmt.Sprintf("IFNULL(UNIX_TIMESTAMP(%s), 0) %s %d.%06d", column, operator, t.Unix(), t.Nanosecond()/1000)
	loose := t.Unix() + slack
	if strings.HasPrefix(operator, ">") {
		loose = t.Unix() - slack
	}
	if loose < 0 || loose > math.MaxInt32 {
		return exact
	}
	return fmt.Sprintf("%s %s FROM_UNIXTIME(%d) AND %s", column, operator, loose, exact)
}
