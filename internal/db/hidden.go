package db

import (
	"context"

	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

// RowHider is a Conn whose server can hide rows from an account without an error.
type RowHider interface {
	// HiddenRows runs nothing. It returns the server's words if a policy applies to the query, and otherwise "".
	HiddenRows(ctx context.Context, sql string) (string, error)
}

// WarnOfHiddenRows warns if the account may see only some of the rows that sql selects.
func WarnOfHiddenRows(ctx context.Context, conn Conn, sql string, log logline.Logger) error {
	hider, canHide := conn.(RowHider)
	if !canHide {
		return nil
	}
	policy, err := hider.HiddenRows(ctx, sql)
	if policy != "" {
		log.Warnf(warning.RowSecurity, "Row-level security may hide rows from this account, and those are not read (%s). "+
			"To read them all, use the table's owner, or an account with BYPASSRLS.", policy)
	}
	return err
}
