package mysql

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sqoop/internal/db"
)

// buckets divide a range's rows, so that each part can come to rest by itself while others keep changing.
const buckets = 1024

// uncommitted finds the rows of a range that a dirty read shows and a committed one, just after it, does not.
type uncommitted struct {
	*conn
	db.WaitRequest
	// digest is an expression that differs between rows, and between a row's versions.
	digest string
	// differing lists the buckets that have differed in every round.
	differing []string
}

// awaitUncommitted needs no grant but SELECT.
func (c *conn) awaitUncommitted(ctx context.Context, waiter *db.Waiter) error {
	u := &uncommitted{conn: c, WaitRequest: waiter.WaitRequest, digest: c.rowDigest(waiter.WaitRequest)}
	// One sum over the whole range is the cheapest proof that nothing is open.
	if differing, err := u.compare(ctx, "0", ""); len(differing) == 0 {
		return err
	}
	_, err := waiter.Await(ctx, func() (writers []db.Writer, err error) {
		bucket := fmt.Sprintf("%s %% %d", u.digest, buckets)
		filter := ""
		if len(u.differing) > 0 {
			filter = " AND " + bucket + " IN (" + strings.Join(u.differing, ", ") + ")"
		}
		u.differing, err = u.compare(ctx, bucket, filter)
		if len(u.differing) == 0 {
			return nil, err
		}
		who := u.suspects(ctx)
		for _, id := range u.differing {
			writers = append(writers, db.Writer{ID: id, Description: who, IsProven: true})
		}
		return writers, nil
	})
	return err
}

// rowDigest leaves out the other columns of a view or a query, which may differ in every read, as NOW() does.
func (c *conn) rowDigest(request db.WaitRequest) string {
	sums := func(columns []string) string {
		return "CONCAT_WS(',', CRC32(" + strings.Join(columns, "), CRC32(") + "))"
	}
	keys := append([]string{request.Check}, request.Keys...)
	content := "''"
	if table := request.Table; table != nil && !table.IsView {
		for _, name := range table.PrimaryKey {
			keys = append(keys, c.Quote(name))
		}
		all := []string{request.Check}
		for _, column := range table.Columns {
			if column.SQLType != "vector" && column.SQLType != "geometry" {
				all = append(all, c.Quote(column.Name))
			}
		}
		if request.Recent != "" {
			content = "IF(" + request.Recent + ", " + sums(all) + ", '')"
		}
	}
	return "CRC32(CONCAT(" + sums(keys) + ", " + content + "))"
}

// compare returns the groups whose dirty rows are not all committed.
func (u *uncommitted) compare(ctx context.Context, group, filter string) ([]string, error) {
	var sums [2]map[string]string
	for i, level := range []string{"READ UNCOMMITTED", "READ COMMITTED"} {
		// A level applies from the next transaction, so this relies on the session's autocommit.
		if err := u.isolate(ctx, level); err != nil {
			return nil, err
		}
		sql := fmt.Sprintf("SELECT %s, COUNT(*), SUM(%s) %s%s", group, u.digest, u.From, filter)
		if group != "0" {
			sql += " GROUP BY 1"
		}
		rows, _, err := db.Rows(ctx, u.conn, sql)
		if err != nil {
			return nil, err
		}
		sums[i] = map[string]string{}
		for _, row := range rows {
			if count := row[1].String(); count != "0" {
				sums[i][row[0].String()] = count + " " + row[2].String()
			}
		}
	}
	maps.DeleteFunc(sums[0], func(id, dirty string) bool { return dirty == sums[1][id] })
	return slices.Collect(maps.Keys(sums[0])), nil
}

// suspects names the oldest transactions that have changed rows. The server does not say in which table.
func (u *uncommitted) suspects(ctx context.Context) string {
	const who = "a transaction with uncommitted rows in the range"
	rows, _, err := db.Rows(ctx, u.conn, `SELECT CONCAT('connection ', trx_mysql_thread_id, IFNULL(CONCAT(' of ', user, '@', host), ''), ', open since ', trx_started)
		FROM information_schema.innodb_trx LEFT JOIN information_schema.processlist ON id = trx_mysql_thread_id
		WHERE trx_rows_modified > 0 ORDER BY db <=> DATABASE() DESC, trx_started LIMIT 3`)
	if err != nil || len(rows) == 0 {
		return who + " (information_schema.innodb_trx shows it to an account with PROCESS)"
	}
	var names []string
	for _, row := range rows {
		names = append(names, row[0].String())
	}
	return who + " (" + strings.Join(names, "; or ") + ")"
}
