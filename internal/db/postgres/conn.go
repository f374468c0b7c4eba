package postgres

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// conn lives in one transaction, with settings local to it, so that it works through a transaction pooler.
type conn struct {
	*source
	pg  *pgconn.PgConn
	tap *rowTap
	// isJoined is set inside an exported snapshot.
	isJoined bool

	socket net.Conn
	watch  db.Watch
	// greetedPID is the process id from the handshake.
	greetedPID string
	// backend is nil until the first transaction has begun. The watch reads it too.
	backend          atomic.Pointer[backend]
	isLost, isClosed bool
}

// READ COMMITTED matters: under a stricter default, a query that waited for a TRUNCATE would see no rows.
const beginUnshared = "BEGIN ISOLATION LEVEL READ COMMITTED"

func (s *source) Connect(ctx context.Context) (db.Conn, error) {
	c, err := s.connect(ctx, beginUnshared)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (s *source) connect(ctx context.Context, begin string) (*conn, error) {
	c := &conn{source: s}
	config := s.config.Copy()
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		// The socket itself is not watched, since the driver may leave a read of its own waiting there while we are idle.
		c.tap = newRowTap(c.watch.Reader(r))
		return pgproto3.NewFrontend(c.tap, c.watch.Writer(w))
	}
	var err error
	if c.pg, err = pgconn.ConnectConfig(ctx, config); err != nil {
		return nil, s.explainConnect(err)
	}
	c.startWatch()
	if err := c.begin(ctx, begin); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// begin pins the text forms that the values are parsed from.
func (c *conn) begin(ctx context.Context, statement string) error {
	set := func(name, value string) string {
		return fmt.Sprintf("pg_catalog.set_config('%s', %s, true)", name, c.Literal(record.String, value))
	}
	settings := []string{
		set("DateStyle", "ISO"), set("IntervalStyle", "postgres"), set("bytea_output", "hex"), set("extra_float_digits", "3"),
		// Under other values, an array's NULL becomes a word, and a GIN index returns only some of its rows.
		set("array_nulls", "on"), set("gin_fuzzy_search_limit", "0"),
		// A snapshot's holder idles, and a mapper's statement lasts, for the whole import.
		`(SELECT count(pg_catalog.set_config(name, '0', true)) FROM pg_catalog.pg_settings
			WHERE name IN ('statement_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout'))`,
	}
	if c.searchPath != "" {
		settings = append(settings, set("search_path", c.searchPath))
	}
	results, err := c.pg.Exec(ctx, statement+"; SELECT "+backendColumns+", "+strings.Join(settings, ", ")).ReadAll()
	if err != nil {
		return c.explain(ctx, err)
	}
	c.noteBackend(results[len(results)-1].Rows[0])
	if c.zone == nil {
		return nil
	}
	// As with JDBC, the user's own SQL reads times in the client's zone. Values are converted from any offset.
	if _, err := time.LoadLocation(c.zone.String()); err == nil && c.zone != time.Local {
		if err := c.attempt(ctx, "SELECT "+set("TimeZone", c.zone.String())); err == nil || !c.Alive() {
			return err
		}
	}
	_, offset := time.Now().In(c.zone).Zone()
	return c.exec(ctx, fmt.Sprintf("SET LOCAL TIME ZONE %g", float64(offset)/3600))
}

func (c *conn) exec(ctx context.Context, sql string) error {
	return c.explain(ctx, c.pg.Exec(ctx, sql).Close())
}

// attempt runs a statement whose failure must not end the transaction.
func (c *conn) attempt(ctx context.Context, sql string) error {
	err := c.exec(ctx, "SAVEPOINT attempt; "+sql+"; RELEASE attempt")
	if err != nil && !c.pg.IsClosed() {
		_ = c.exec(ctx, "ROLLBACK TO attempt; RELEASE attempt") // Alive tells whether it worked
	}
	return err
}

func (c *conn) Describe(ctx context.Context, sql string) ([]record.Column, error) {
	statement, err := c.pg.Prepare(ctx, "", sql, nil)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return describe(statement.Fields), nil
}

func (c *conn) Alive() bool {
	return !c.pg.IsClosed() && c.pg.TxStatus() == 'T' && c.watch.Err() == nil
}

// Close makes sure that the session's locks go, which a closed socket does not if the network has stalled.
// It waits for the request that cancels an abandoned query, which the driver sends in the background.
func (c *conn) Close() {
	if c.isClosed {
		return
	}
	c.isClosed = true
	c.watch.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), db.CloseTimeout)
	defer cancel()
	if !c.pg.IsClosed() && c.isInTransaction() {
		_ = c.pg.Exec(ctx, "ROLLBACK").Close() // or the server logs a broken transaction
	}
	_ = c.pg.Close(ctx)
	select {
	case <-c.pg.CleanupDone():
	case <-ctx.Done():
	}
	if (c.isLost || ctx.Err() != nil) && c.watch.Err() == nil {
		c.Drop()
	}
}

func (c *conn) HasRows(ctx context.Context, from string) (bool, error) {
	return db.HasRowsByLimit(ctx, c, from)
}
