package mysql

import (
	"context"
	"errors"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// IsOwnKey takes a refusal for no, since an account may select from a view whose plan it can't see.
func (c *conn) IsOwnKey(ctx context.Context, sql string, column int) (bool, error) {
	isKey, err := c.readsOneTable(ctx, sql)
	if isKey {
		isKey, err = c.isFlaggedAsKey(ctx, sql, column)
	}
	if _, isRefused := errors.AsType[serverError](err); isRefused && !errors.Is(err, db.ErrConnectionLost) {
		return false, nil
	}
	return isKey, err
}

// readsOneTable asks for the plan, which has a row for each table of a join, a union or a subquery.
func (c *conn) readsOneTable(ctx context.Context, sql string) (bool, error) {
	plan, headings, err := db.Rows(ctx, c, "EXPLAIN FORMAT=TRADITIONAL "+sql)
	if err != nil {
		return false, err
	}
	kind := record.Find(headings, "select_type")
	return len(plan) == 1 && kind >= 0 && plan[0][kind].String() == "SIMPLE", nil
}

func (c *conn) isFlaggedAsKey(ctx context.Context, sql string, column int) (bool, error) {
	defer c.killQueryAtEndOf(ctx)()
	rows, err := c.wire.QueryContext(ctx, c.label+"("+sql+"\n) LIMIT 0", nil)
	if err != nil {
		return false, c.explain(ctx, err)
	}
	isKey := c.describe(rows)[column].isKey
	return isKey, c.explain(ctx, rows.Close())
}
