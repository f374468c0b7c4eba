package jdbc

import (
	"context"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/secret"
)

// Identify knows a server only by its URL. The mask hides all that follows a password, so the driver names the database.
func (s *source) Identify(context.Context, db.Conn, *db.Table) (db.Identity, error) {
	address, _, _ := strings.Cut(s.url.Text, "?")
	server := s.known()
	return db.Identity{
		Database: strings.Trim(server.catalog+"."+server.schema, "."),
		Names:    []string{secret.Mask(address)},
	}, nil
}
