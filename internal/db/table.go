package db

import "sqoop/internal/record"

// Table describes a table or a view.
type Table struct {
	// SQL is the quoted and, where needed, qualified name.
	SQL     string
	Columns []record.Column
	// PrimaryKey is empty if there is none. It may name invisible columns, which Columns lacks.
	PrimaryKey []string
	IsView     bool
	// HidesNoRows is set if no policy hides any of the table's rows from the account, so that a RowHider need not be asked.
	HidesNoRows bool
	// Unversioned, if set, says why no transaction sees the table at one moment.
	Unversioned string
	// Rows is the server's estimate, or 0.
	Rows int64
	// Pages is set if the table can be split by where its rows are stored.
	Pages *Pages
}

// Pages describes a table's storage. A row keeps its place only within one snapshot.
type Pages struct {
	// Key is the expression for a row's place, and Literal gives the first place on a page.
	Key     string
	Literal func(page int64) string
	Count   int64
}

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

// ListedTables reads rows of a name and a size.
func ListedTables(rows [][]record.Value, _ []record.Column, err error) ([]Listed, error) {
	tables := make([]Listed, len(rows))
	for i, row := range rows {
		tables[i] = Listed{Name: row[0].String(), Bytes: -1}
		if !row[1].IsNull() {
			tables[i].Bytes, _ = row[1].Int64()
		}
	}
	return tables, err
}
