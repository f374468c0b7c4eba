package db

import (
	"context"

	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

// RowHider is a Conn whose server can hide rows from an account without an error.
type RowHider interface {
	// HiddenRows returns the server's words if a policy applies to the query, and otherwise "".
	// Only with mayRun does it run the query, briefly and without writing, to see what its functions read.
	HiddenRows(ctx context.Context, sql string, mayRun bool) (string, error)
}

// WarnOfHiddenRows warns if the account may see only some of the rows that sql selects.
func WarnOfHiddenRows(ctx context.Context, conn Conn, sql string, mayRun bool, log logline.Logger) error {
	hider, canHide := conn.(RowHider)
	if !canHide {
		return nil
	}
	policy, err := hider.HiddenRows(ctx, sql, mayRun)
	if policy != "" {
		log.Warnf(warning.RowSecurity, "Row-level security may hide rows from this account, and those are not read (%s). "+
			"To read them all, use the table's owner, or an account with BYPASSRLS.", policy)
	}
	return err
}
