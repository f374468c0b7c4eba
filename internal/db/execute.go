package db

import "sqoop/internal/record"

// Heading names a result's column. Width is what a JDBC driver gives as its display size.
type Heading struct {
	Name  string
	Width int
}

// AnyWidth is the width of a column that declares none.
const AnyWidth = 1 << 30

// Results receives what a user's statements yield. A result ends where the next begins.
type Results interface {
	Begin(headings []Heading) error
	// Row borrows values that are NULL, or whose plain text is what JDBC's getString gives.
	Row(row []record.Value) error
	Updated(rows int64) error
}
