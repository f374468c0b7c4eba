package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// HiddenRows lets the server decide, which also follows views, owners and FORCE ROW LEVEL SECURITY.
// With row_security off, it refuses to plan a query to which a policy applies.
func (c *conn) HiddenRows(ctx context.Context, sql string) (string, error) {
	if err := c.exec(ctx, "SAVEPOINT policies; SET LOCAL row_security = off"); err != nil {
		return "", err
	}
	// Prepare takes only one statement, so that nothing else can run with the EXPLAIN.
	_, refusal := c.pg.Prepare(ctx, "", sql, nil)
	if refusal == nil {
		// Only the planner looks into SQL functions.
		refusal = c.pg.Exec(ctx, "EXPLAIN SELECT FROM ("+sql+"\n) t1 WHERE false").Close()
	}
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
