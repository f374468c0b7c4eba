package db

import (
	"time"

	"sqoop/internal/record"
)

// Dialect writes an engine's SQL. No method contacts the server, and several goroutines may call them.
type Dialect interface {
	// Quote makes an identifier of a name, whatever characters it holds.
	Quote(name string) string
	// Literal writes a value of the given type, from its text or, for Binary, its bytes.
	// The result means that value under any settings of the session.
	Literal(t record.Type, value string) string
	// SplitKey returns an expression that the server both sorts and compares in one way, and that expression's type.
	SplitKey(expression string, column record.Column) (string, record.Column)
	// CheckColumnSQL says how an incremental import's check column is read and compared.
	CheckColumnSQL(column record.Column) CheckColumnSQL
	// Sample picks about the given fraction of rows, or all of them on a server that can't pick.
	// The clause, which may be empty, follows FROM's table. The condition is never empty. table is nil for a query.
	Sample(table *Table, fraction float64) (clause, condition string)
	// Direct describes the text that Sqoop's --direct gets from this engine, or is nil if there is no such mode.
	Direct() *DirectForm
}

// DirectForm is how an engine's own dump tool writes rows.
type DirectForm struct {
	// CSV is set for the rules of PostgreSQL's COPY, and unset for those of mysqldump.
	CSV  bool
	Null string
	// True and False are empty where a boolean is written as its number.
	True, False string
	// OneStream says that Sqoop writes one file, whatever the number of mappers.
	OneStream bool
}

// CheckColumnSQL writes the SQL that measures a check column.
type CheckColumnSQL struct {
	// IsInstant is set if the values are moments in time, and not readings of some wall clock.
	IsInstant bool
	// Resolution is how long the server's clock gives the column one value.
	Resolution time.Duration
	// Greatest is the aggregate for the column's greatest value. An instant's text has an offset.
	Greatest func(column string) string
	// Compare is the condition "column operator moment", for a column of dates or times.
	Compare func(column, operator string, m record.DateTime) string
	// Unreadable, if set, is the condition for the values that are not NULL, and that Compare can't place in time.
	Unreadable func(column string) string
}

// PlainCheckColumnSQL serves a column that the server compares exactly with a literal.
func PlainCheckColumnSQL(d Dialect, column record.Column) CheckColumnSQL {
	r := CheckColumnSQL{Resolution: time.Second, Greatest: func(column string) string { return "MAX(" + column + ")" }}
	if column.Type == record.Date {
		r.Resolution = 24 * time.Hour
	}
	if column.Type == record.String {
		// Text is compared as text, which keeps the order of time only in this form.
		r.Unreadable = func(column string) string { return column + " NOT LIKE '____-__-__%'" }
	}
	r.Compare = func(column, operator string, m record.DateTime) string {
		as := record.Timestamp
		if m.Zoned {
			as = record.Instant
		}
		return column + " " + operator + " " + d.Literal(record.String, string(m.Append(nil, as)))
	}
	return r
}
