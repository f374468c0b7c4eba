package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/suggest"
)

const everything, nothing = "(1 = 1)", "(1 = 0)"

// statement is SQL, cut at the places where a condition goes.
type statement []string

func (s statement) with(condition string) string { return strings.Join(s, condition) }

// selection is the rows and columns to import.
type selection struct {
	statement statement
	// columns are those of the result, and available all that a split can use.
	columns, available []record.Column
	// table is nil for a query. where is a table's own condition.
	table  *db.Table
	where  string
	output output
	key    splitKey
	// check is an incremental import's column.
	check splitKey
	// checksOutside is set if its bounds go around the query, and not in place of $CONDITIONS.
	checksOutside bool
	// isPartial is set if an earlier run of the job took some of the rows.
	isPartial bool
	// isReadTwice is set if each mapper runs two statements.
	isReadTwice bool
}

// parenthesised ends a user's SQL on its own line if it may end in a comment.
func parenthesised(sql string) string {
	if strings.Contains(sql, "--") || strings.Contains(sql, "#") {
		sql += "\n"
	}
	return "(" + sql + ")"
}

func trimSQL(sql string) string { return strings.TrimSpace(strings.TrimRight(sql, "; \t\r\n")) }

// from is what follows a select list in a query over the selected rows. A further condition may follow it after AND.
func (s *selection) from(tableClause string) string {
	if s.table == nil {
		return "FROM " + parenthesised(s.statement.with(everything)) + " t1 WHERE " + everything
	}
	return "FROM " + s.table.SQL + tableClause + " WHERE " + s.where
}

// narrowed selects the rows that also meet a condition on the check column.
func (s *selection) narrowed(condition string) *selection {
	n := *s
	n.statement = slices.Clone(s.statement)
	if last := len(n.statement) - 1; s.checksOutside {
		n.statement[0] = "SELECT * FROM (" + n.statement[0]
		n.statement[last] += "\n) t0 WHERE " + condition
		return &n
	}
	for i := range len(n.statement) - 1 {
		n.statement[i], n.statement[i+1] = n.statement[i]+"("+condition+" AND ", ")"+n.statement[i+1]
	}
	n.where += " AND " + condition
	return &n
}

// hasRowsOutsideConditions catches a query such as "a OR b AND $CONDITIONS", some of whose rows no condition can leave out.
func (s *selection) hasRowsOutsideConditions(ctx context.Context, conn db.Conn) (bool, error) {
	if s.table != nil {
		return false, nil
	}
	return conn.HasRows(ctx, "FROM "+parenthesised(s.statement.with(nothing))+" t1")
}

const conditionsRemedy = "put parentheses around any OR, and $CONDITIONS in each part of a UNION"

// describe finds every mistake in the configuration that the server's catalogue can show.
func (r *run) describe(ctx context.Context, conn db.Conn) (s *selection, err error) {
	s, err = r.describeSource(ctx, conn)
	if err != nil {
		return nil, err
	}
	if len(s.columns) == 0 {
		return nil, errors.New("there are no columns to import")
	}
	if r.Incremental != "" {
		if err := r.findCheck(ctx, conn, s); err != nil {
			return nil, err
		}
	}
	if s.output, err = r.describeOutput(s.columns); err != nil {
		return nil, err
	}
	s.key, err = r.chooseKey(ctx, conn, s)
	for _, name := range r.MergeKey {
		if err == nil && r.merges && record.Find(s.columns, name) < 0 {
			err = errNoColumn("--merge-key", name, s.columns)
		}
	}
	return s, err
}

func (r *run) describeSource(ctx context.Context, conn db.Conn) (*selection, error) {
	if r.Table != "" {
		return r.describeTable(ctx, conn)
	}
	return r.describeQuery(ctx, conn)
}

func (r *run) describeQuery(ctx context.Context, conn db.Conn) (*selection, error) {
	// Between single quotes the shell leaves the backslash that double quotes need.
	query := strings.ReplaceAll(trimSQL(r.Query), `\`+conditions, conditions)
	s := &selection{statement: strings.Split(query, conditions)}
	var err error
	if s.columns, err = conn.Describe(ctx, s.statement.with(nothing)); err != nil {
		return nil, fmt.Errorf("the query failed: %w", err)
	}
	s.available = s.columns
	return s, nil
}

func (r *run) describeTable(ctx context.Context, conn db.Conn) (*selection, error) {
	table, err := conn.Table(ctx, r.Table)
	if err != nil {
		return nil, err
	}
	available, err := r.withInvisible(ctx, conn, table, r.Columns)
	if err != nil {
		return nil, err
	}
	s := &selection{table: table, available: available, where: everything}
	names := r.Columns
	if len(names) == 0 {
		names = record.Names(table.Columns)
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		found := record.Find(available, name)
		if found < 0 {
			return nil, errNoColumn("--columns", name, table.Columns)
		}
		s.columns = append(s.columns, available[found])
		quoted[i] = r.source.Quote(available[found].Name)
	}
	head := "SELECT " + strings.Join(quoted, ", ") + " FROM " + table.SQL + " WHERE "
	if where := trimSQL(r.Where); where != "" {
		s.where = parenthesised(where)
		head += s.where + " AND "
		if _, err := conn.Describe(ctx, head+nothing); err != nil {
			return nil, fmt.Errorf("--where failed on the table %s: %w", r.Table, err)
		}
	}
	s.statement = statement{head, ""}
	return s, nil
}

func errNoColumn(flag, name string, columns []record.Column) error {
	const mostListed = 20
	names := record.Names(columns)
	listed := strings.Join(names[:min(len(names), mostListed)], ", ")
	if len(names) > mostListed {
		listed += ", …"
	}
	return fmt.Errorf("%s names %s, which is not a column%s; the columns are %s", flag, name, suggest.Hint(name, names), listed)
}
