package mysql

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// checkVersioned returns a *NoSnapshotError if a transaction may not see what sql reads at one moment. table is nil for a query.
func (c *conn) checkVersioned(ctx context.Context, table *db.Table, sql string) error {
	var reason string
	var err error
	isPlainTable := table != nil && !table.IsView
	if isPlainTable {
		reason = table.Unversioned
	} else {
		reason, err = c.findUnversioned(ctx, sql)
	}
	if err != nil && c.Alive() {
		reason = fmt.Sprintf("the tables' storage engines are not known: %v", err)
		err = nil
	}
	if reason != "" {
		return &db.NoSnapshotError{Reason: reason, PerStatement: true, IsPartial: !isPlainTable}
	}
	return err
}

// findUnversioned looks for a table without snapshots that sql names, or may read through a view that it names.
// A name that sql holds by chance costs only a warning.
func (c *conn) findUnversioned(ctx context.Context, sql string) (reason string, err error) {
	schemas, err := c.schemasOf(ctx, sql)
	if err != nil {
		return "", err
	}
	rows, _, err := db.Rows(ctx, c, "SELECT table_name, engine, table_schema FROM information_schema.tables WHERE table_schema IN ("+schemas+`)
		AND (engine IS NULL OR engine IN (SELECT engine FROM information_schema.engines WHERE transactions = 'NO')) ORDER BY table_name`)
	if err != nil {
		return "", err
	}
	isView := func(row []record.Value) bool { return row[1].IsNull() }
	hasHiddenView := false
	whole := sql
	for _, row := range rows {
		if !isView(row) || !holdsName(sql, row[0].String()) {
			continue
		}
		definition, err := c.viewDefinition(ctx, row[2].String(), row[0].String())
		if err != nil {
			return "", err
		}
		hasHiddenView = hasHiddenView || definition == ""
		if !strings.Contains(whole, definition) {
			whole += "\n" + definition
		}
	}
	if whole != sql {
		// The definitions may name further views and databases.
		return c.findUnversioned(ctx, whole)
	}
	for _, row := range rows {
		if !isView(row) && (hasHiddenView || holdsName(sql, row[0].String())) {
			return fmt.Sprintf("the rows may come from %s, whose storage engine %s has no snapshots", row[0].String(), row[1].String()), nil
		}
	}
	return "", nil
}

// viewDefinition returns "" to an account without the SHOW VIEW grant.
func (c *conn) viewDefinition(ctx context.Context, schema, name string) (string, error) {
	definitions, err := db.FirstColumn(db.Rows(ctx, c, "SELECT COALESCE(view_definition, '') FROM information_schema.views WHERE table_schema = "+
		c.Literal(record.String, schema)+" AND table_name = "+c.Literal(record.String, name)))
	return strings.Join(definitions, "\n"), err
}

// schemasOf lists, as SQL, the session's database and the others that sql may name.
func (c *conn) schemasOf(ctx context.Context, sql string) (string, error) {
	databases, err := c.Databases(ctx)
	return c.schemasAmong(databases, sql), err
}

// schemasAmong is schemasOf for a caller that has listed the server's databases.
func (c *conn) schemasAmong(databases []string, sql string) string {
	schemas := []string{c.Literal(record.String, c.config.DBName)}
	for _, name := range databases {
		if holdsName(sql, name) {
			schemas = append(schemas, c.Literal(record.String, name))
		}
	}
	return strings.Join(schemas, ", ")
}

// holdsName reports whether sql has a name anywhere, other than inside a longer word.
func holdsName(sql, name string) bool {
	if strings.ContainsAny(name, "`\"") {
		return true // it would be written in another way
	}
	pattern, err := regexp.Compile(`(?i)(^|[^a-z_])` + regexp.QuoteMeta(name) + `($|\W)`)
	return err != nil || pattern.MatchString(sql)
}
