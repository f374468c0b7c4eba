package mysql

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// writingStatement captures the schema and the table, where they directly follow the verb.
var writingStatement = regexp.MustCompile(`(?is)^(?:\s|/\*.*?\*/|(?:--|#)[^\n]*|set\s+statement\b.*?\bfor\b|with\b.*?\))*` +
	`(?:insert|replace|update|load|call|execute)\b` +
	"(?:\\s+(?:low_priority|high_priority|delayed|ignore|into)\\b|\\s+data\\b.*?\\binto\\s+table\\b)*" +
	"\\s*(?:(`[^`]+`|[\\pL\\pN_$]+)\\.)?(`[^`]+`|[\\pL\\pN_$]+)?")

// awaitStatements waits for statements that have drawn an id or read the clock, and have yet to write their rows.
// It returns those that are still running, and may have nothing to do with the source.
func (c *conn) awaitStatements(ctx context.Context, waiter *db.Waiter, isMariaDB bool) ([]db.Writer, error) {
	// The process list silently leaves out other accounts, so this table's refusal shows that the grant is missing.
	if _, _, err := db.Rows(ctx, c, "SELECT 1 FROM information_schema.innodb_trx LIMIT 1"); err != nil {
		if !c.Alive() {
			return nil, err
		}
		grant := "SELECT on performance_schema.*"
		if isMariaDB {
			grant = "PROCESS"
		}
		waiter.Log.Warnf(warning.UnseenWriters, "The account sees other sessions' uncommitted rows, but not their running statements, "+
			"so a row whose statement is held up may be missed. Grant the account %s.", grant)
	}
	queryID := "0"
	if isMariaDB {
		queryID = "query_id"
	}
	var firstListed time.Time
	return waiter.Await(ctx, func() (writers []db.Writer, err error) {
		// A later statement with the same text is younger than our wait.
		age := 0
		if firstListed.IsZero() {
			defer func() { firstListed = time.Now() }()
		} else {
			age = int(time.Since(firstListed).Seconds()) - 1
		}
		rows, _, err := db.Rows(ctx, c, fmt.Sprintf(`SELECT id, %s, CONCAT(user, '@', host), db, LEFT(info, 1000),
			CAST(UTC_TIMESTAMP() - INTERVAL time + 1 SECOND AS CHAR)
			FROM information_schema.processlist WHERE info IS NOT NULL AND time >= %d`, queryID, age))
		for _, row := range rows {
			match := writingStatement.FindStringSubmatch(row[4].String())
			if match == nil || !c.sharesDatabase(waiter.SQL, row[3].String(), row[4].String(), record.Unquote(match[1])) {
				continue
			}
			started, _ := db.ParseTime(row[5])
			writers = append(writers, db.Writer{
				Started:     started,
				ID:          row[0].String() + " " + row[1].String() + " " + row[4].String(),
				Description: fmt.Sprintf("the statement of connection %s (%s)", row[0].String(), row[2].String()),
				IsProven:    c.isSource(waiter.SettleRequest, row[3].String(), record.Unquote(match[1]), record.Unquote(match[2])),
			})
		}
		return writers, err
	})
}

// sharesDatabase reports whether a statement, in a session with the given default database, names one that our SQL reads.
func (c *conn) sharesDatabase(sql, database, statement, schema string) bool {
	return database == c.config.DBName || strings.Contains(statement, c.config.DBName) ||
		database != "" && strings.Contains(sql, database) || schema != "" && strings.Contains(sql, schema)
}

// isSource reports whether a name, in a session with the given default database, means a table that is read.
func (c *conn) isSource(request db.SettleRequest, database, schema, name string) bool {
	schema, table := cmp.Or(schema, database), request.Table
	if table == nil {
		isRead, _ := regexp.MatchString("(?i)\\b(from|join)\\s+`?"+regexp.QuoteMeta(name)+"`?(\\s|,|$)", request.SQL)
		return isRead && name != "" && schema == c.config.DBName
	}
	return strings.EqualFold(table.SQL, db.TableName{Schema: schema, Name: name}.SQL(c)) ||
		schema == c.config.DBName && strings.EqualFold(table.SQL, c.Quote(name))
}
