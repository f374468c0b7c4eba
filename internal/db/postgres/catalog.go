package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/suggest"
)

// relationQuery sums a table's rows over its partitions, and takes the size of the largest.
// to_regclass follows the search path, and returns NULL for a name that is missing.
const relationQuery = `
WITH RECURSIVE family(oid) AS (
	SELECT pg_catalog.to_regclass(%[1]s)::oid
	UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = family.oid
)
SELECT bool_or(c.relkind = 'v'), bool_and(c.relkind IN ('r', 'p', 'm')),
	sum(CASE WHEN c.relkind = 'p' THEN 0 ELSE greatest(c.reltuples, 0)::bigint END),
	max(pg_catalog.pg_relation_size(c.oid)) / current_setting('block_size')::int
FROM family JOIN pg_catalog.pg_class c ON c.oid = family.oid HAVING count(*) > 0`

// columnQuery lists the primary key's columns first, in the key's order.
const columnQuery = `
SELECT a.attname, a.attnotnull, k.place IS NOT NULL
FROM pg_catalog.pg_attribute a LEFT JOIN (
	SELECT u.attnum, u.place FROM pg_catalog.pg_constraint, unnest(conkey) WITH ORDINALITY u(attnum, place)
	WHERE conrelid = pg_catalog.to_regclass(%[1]s) AND contype = 'p'
) k ON k.attnum = a.attnum
WHERE a.attrelid = pg_catalog.to_regclass(%[1]s) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY k.place`

func (c *conn) Table(ctx context.Context, given string) (*db.Table, error) {
	names := db.TableNames(given)
	for _, name := range names {
		// SQL folds a name without quotes, and so did Sqoop when it was given --driver.
		names = append(names, db.TableName{Schema: strings.ToLower(name.Schema), Name: strings.ToLower(name.Name)})
	}
	for _, name := range names {
		name.Schema = cmp.Or(name.Schema, c.schema)
		literal := c.Literal(record.String, name.SQL(c))
		rows, _, err := db.Rows(ctx, c, fmt.Sprintf(relationQuery, literal))
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			continue
		}
		table := &db.Table{SQL: name.SQL(c), IsView: rows[0][0].Int == 1}
		table.Rows, _ = rows[0][2].Int64()
		isStored := rows[0][1].Int == 1
		if isStored {
			table.Pages = &db.Pages{Key: "ctid", Literal: func(page int64) string { return fmt.Sprintf("'(%d,0)'", page) }}
			table.Pages.Count, _ = rows[0][3].Int64()
		}
		return table, c.addColumns(ctx, table, literal, isStored)
	}
	return nil, c.missingTable(ctx, given)
}

// addColumns believes NOT NULL only of a stored table, since a foreign one does not enforce it.
func (c *conn) addColumns(ctx context.Context, table *db.Table, literal string, isStored bool) (err error) {
	if table.Columns, err = c.Describe(ctx, "SELECT * FROM "+table.SQL); err != nil {
		return err
	}
	rows, _, err := db.Rows(ctx, c, fmt.Sprintf(columnQuery, literal))
	for _, row := range rows {
		if i := slices.Index(record.Names(table.Columns), row[0].String()); i >= 0 {
			table.Columns[i].NotNull = isStored && row[1].Int == 1
		}
		if row[2].Int == 1 {
			table.PrimaryKey = append(table.PrimaryKey, row[0].String())
		}
	}
	return err
}

func (c *conn) missingTable(ctx context.Context, given string) error {
	rows, _, err := db.Rows(ctx, c, `
		SELECT relname, nspname FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'm', 'v', 'f') AND nspname !~ '^(pg_|information_schema$)' LIMIT 100000`)
	if err != nil {
		return err
	}
	var names []string
	for _, row := range rows {
		names = append(names, row[0].String())
	}
	remedy := "check its name, and give any schema as -- --schema NAME"
	if i := slices.Index(names, suggest.Closest(given, names)); i >= 0 {
		remedy = fmt.Sprintf("did you mean --table %s -- --schema %s?", names[i], rows[i][1].String())
	}
	return fmt.Errorf("table %s does not exist in the database %s; %s", given, c.config.Database, remedy)
}

// Tables leaves out views. It does not measure one whose lock it would wait for.
func (c *conn) Tables(ctx context.Context) ([]db.Listed, error) {
	schema := "current_schema()"
	if c.schema != "" {
		schema = c.Literal(record.String, c.schema)
		if found, _, err := db.Rows(ctx, c, "SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = "+schema); len(found) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("the schema %s does not exist in the database %s; check its letter case", c.schema, c.config.Database))
		}
	}
	tables, err := db.ListedTables(db.Rows(ctx, c, `SELECT relname, CASE WHEN relkind = 'r' AND c.oid NOT IN (
			SELECT relation FROM pg_catalog.pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL
		) THEN pg_catalog.pg_table_size(c.oid) END
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p') AND nspname = `+schema+" ORDER BY 1"))
	if err != nil {
		return nil, err
	}
	return tables, c.addAncestors(ctx, tables, schema)
}

func (c *conn) Databases(ctx context.Context) ([]string, error) {
	return db.FirstColumn(db.Rows(ctx, c, "SELECT datname FROM pg_catalog.pg_database ORDER BY 1"))
}
