package db

import "context"

// KeyTracer is a Conn whose server says where the columns of a query come from.
type KeyTracer interface {
	// IsOwnKey reports whether a query reads a single table, and a column of its result belongs to that table's primary key.
	// It reads no rows, and is false for whatever the server does not prove.
	IsOwnKey(ctx context.Context, sql string, column int) (bool, error)
}
