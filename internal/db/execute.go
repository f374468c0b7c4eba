package db

import "sqoop/internal/record"

// Listed is a table as a database lists it.
type Listed struct {
	Name string
	// Bytes is the server's estimate, or -1 if it has none, as for a view.
	Bytes int64
	// Ancestors are the listed tables whose rows include this one's.
	Ancestors []Ancestor
}

// Ancestor is a table that another is a partition of, or inherits from.
type Ancestor struct {
	Name string
	// HasAllColumns is false if the other table has more.
	HasAllColumns bool
}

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

// ListedTables reads rows of a name and a size.
func ListedTables(rows [][]record.Value, _ []record.Column, err error) ([]Listed, error) {
	tables := make([]Listed, len(rows))
	for i, row := range rows {
		tables[i] = (Listed{Name: row[0].String(), Bytes: -1})
		if !row[1].IsNull() {
			tables[i].Bytes, _ = row[1].Int64()
		}
	}
	return tables, err
}

// FirstColumn returns the text of each row's first value.
func FirstColumn(rows [][]record.Value, _ []record.Column, err error) ([]string, error) {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row[0].String()
	}
	return texts, err
}
