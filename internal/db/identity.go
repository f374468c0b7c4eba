package db

import (
	"context"
	"slices"
)

// Identity tells one source of rows from another. Jobs store its JSON.
type Identity struct {
	// Database includes the schema, on a server that has both. Table is empty for a query.
	Database string `json:"database"`
	Table    string `json:"table,omitempty"`
	// Names are the server's, and any of them recognises it. The first is for people.
	Names []string `json:"names"`
	// Origin is the name that the server gives its transactions. Upstream lists the servers whose transactions it has applied.
	Origin   string   `json:"origin,omitempty"`
	Upstream []string `json:"upstream,omitempty"`
}

// Identifier says who a server is: if the server can tell, by whichever address it is reached.
type Identifier interface {
	// Identify takes one of the database's connections. table is nil for a query.
	// It sets Table if one table can be written in several ways.
	Identify(ctx context.Context, conn Conn, table *Table) (Identity, error)
}

func overlap(some, others []string) bool {
	return slices.ContainsFunc(some, func(name string) bool { return slices.Contains(others, name) })
}

// IsSameServer reports whether both are one server, or copies that it can't tell apart.
func (i Identity) IsSameServer(other Identity) bool { return overlap(i.Names, other.Names) }

// SharesHistory reports whether one server has replicated from the other, or both from a third.
func (i Identity) SharesHistory(other Identity) bool {
	return slices.Contains(i.Upstream, other.Origin) || slices.Contains(other.Upstream, i.Origin) || overlap(i.Upstream, other.Upstream)
}
