package postgres

import (
	"context"
	"errors"
	"fmt"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// lockTables plans the query, which takes a share lock on each table, partition and view behind it.
// Unlike LOCK TABLE, it works for a query, and needs no grant beyond those that the query needs.
func (c *conn) lockTables(ctx context.Context, sql string) error {
	if sql == "" {
		return nil
	}
	_, err := c.pg.ExecParams(ctx, "EXPLAIN "+sql, nil, nil, nil, nil).Close()
	return c.explain(ctx, err)
}

// OpenSnapshot locks before it exports, because a TRUNCATE after the snapshot would leave the readers no rows and no error.
func (c *conn) OpenSnapshot(ctx context.Context, request db.SnapshotRequest) (db.Snapshot, error) {
	if err := c.lockTables(ctx, request.SQL); err != nil {
		return nil, err
	}
	for _, name := range request.Listed {
		// A table that can't be locked fails when it is read, and must not stop the others.
		if err := c.attempt(ctx, lockStatement(db.TableName{Schema: c.schema, Name: name}.SQL(c))); !c.Alive() {
			return nil, err
		}
	}
	rows, _, err := db.Rows(ctx, c, "SELECT pg_catalog.pg_export_snapshot()")
	if err != nil {
		if c.pg.IsClosed() || c.begin(ctx, "ROLLBACK; "+beginUnshared) != nil {
			return nil, err
		}
		return nil, &db.NoSnapshotError{Reason: fmt.Sprintf("the server exports no snapshot: %v", err), PerStatement: true}
	}
	join := func(ctx context.Context) (*conn, error) { return c.join(ctx, rows[0][0].String(), request.SQL) }
	readers, err := db.OpenReaders(ctx, request.Readers, join)
	if errors.Is(err, db.ErrSnapshotLost) {
		return nil, &db.NoSnapshotError{Reason: "the connections can't join one snapshot, as when they reach different servers", PerStatement: true}
	}
	if err != nil {
		return nil, err
	}
	readers.Later = join
	readers.Exported = rows[0][0].String()
	return readers, nil
}

func lockStatement(table string) string { return "LOCK TABLE " + table + " IN ACCESS SHARE MODE" }

// BeginRepeatableRead gives locks back, since the server has room for only a few thousand.
func (c *conn) BeginRepeatableRead(ctx context.Context, table *db.Table) error {
	if c.isJoined {
		return c.exec(ctx, "ROLLBACK TO joined")
	}
	return c.begin(ctx, "ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; "+lockStatement(table.SQL))
}

func (s *source) Join(ctx context.Context, snapshot, sql string) (db.Conn, error) {
	c, err := s.join(ctx, snapshot, sql)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// join waits only briefly for its locks. DDL that is queued behind the exporter's would hold it up for ever.
func (s *source) join(ctx context.Context, snapshot, sql string) (*conn, error) {
	c, err := s.connect(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT "+
		s.Literal(record.String, snapshot)+"; SET LOCAL lock_timeout = '2s'")
	if hasCode(err, invalidParameter) || hasCode(err, undefinedObject) || hasCode(err, snapshotEnded) {
		return nil, db.ErrSnapshotLost
	}
	if err != nil {
		return nil, err
	}
	err = c.lockTables(ctx, sql)
	if err == nil {
		c.isJoined = true
		err = c.exec(ctx, "SAVEPOINT joined")
	}
	if err == nil {
		return c, nil
	}
	c.Close()
	if hasCode(err, lockNotAvailable) {
		err = errors.New("another session is waiting to alter or truncate a table of this import; run again when it has finished")
	}
	return nil, err
}
