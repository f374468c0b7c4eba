package sqlite

import (
	"context"
	"path/filepath"

	"sqoop/internal/db"
)

// Identify goes by the file's path, since SQLite gives a database no name of its own.
func (s *source) Identify(context.Context, db.Conn, *db.Table) (db.Identity, error) {
	resolved, err := filepath.EvalSymlinks(s.path)
	return db.Identity{Database: "main", Names: []string{s.path, resolved}}, err
}
