package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"sqoop/internal/db"
)

// HiddenRows lets the server decide, which also follows views, owners and FORCE ROW LEVEL SECURITY.
// With row_security off, it refuses a query to which a policy applies.
func (c *conn) HiddenRows(ctx context.Context, sql string, mayRun bool) (string, error) {
	if err := c.exec(ctx, "SAVEPOINT policies"); err != nil {
		return "", err
	}
	refusal := c.tryWithoutPolicies(ctx, sql, mayRun)
	if c.pg.IsClosed() {
		return "", c.explain(ctx, refusal)
	}
	if err := c.exec(ctx, "ROLLBACK TO policies; RELEASE policies"); err != nil {
		return "", err
	}
	// The routine's name is the same in every language, and the code is shared with missing grants.
	if server, ok := errors.AsType[*pgconn.PgError](refusal); ok && server.Routine == "check_enable_rls" {
		return server.Message, nil
	}
	return "", nil
}

// tryWithoutPolicies returns the first error. Before PostgreSQL 9.5, which has no policies, that is the setting's.
func (c *conn) tryWithoutPolicies(ctx context.Context, sql string, mayRun bool) error {
	if err := c.pg.Exec(ctx, "SET LOCAL row_security = off").Close(); err != nil {
		return err
	}
	// Prepare takes only one statement, so that nothing else can run with those below.
	if _, err := c.pg.Prepare(ctx, "", sql, nil); err != nil {
		return err
	}
	from := " FROM (" + sql + "\n) t1"
	// The planner looks into the simplest SQL functions.
	if err := c.pg.Exec(ctx, "EXPLAIN SELECT"+from+" WHERE false").Close(); err != nil || !mayRun {
		return err
	}
	// Any other function shows what it reads only by running. That is worth it only if some table hides rows from the account.
	guarded, _, err := db.Rows(ctx, c, "SELECT 1 FROM pg_catalog.pg_class WHERE relrowsecurity AND pg_catalog.row_security_active(oid) LIMIT 1")
	if len(guarded) == 0 {
		return err
	}
	if err := c.pg.Exec(ctx, "SET LOCAL transaction_read_only = on; SET LOCAL statement_timeout = '5s'").Close(); err != nil {
		return err
	}
	return c.pg.Exec(ctx, "SELECT *"+from+" LIMIT 1").Close()
}
