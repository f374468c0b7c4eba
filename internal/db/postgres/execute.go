package postgres

import (
	"context"
	"errors"
	"regexp"

	"github.com/jackc/pgx/v5/pgconn"

	"sqoop/internal/db"
	"sqoop/internal/fence"
	"sqoop/internal/record"
)

const refusesTransaction, procedureCommits = "25001", "2D000"

var copiesWithClient = regexp.MustCompile(`(?is)(^|;|\*/|\n)\s*copy\b[^;]*\b(from\s+stdin|to\s+stdout)\b`)

// Execute takes a statement that can't run in a transaction, such as VACUUM, outside of ours.
func (c *conn) Execute(ctx context.Context, sql string, results db.Results) error {
	if copiesWithClient.MatchString(sql) {
		return errors.New("eval has no rows for COPY FROM STDIN, and prints none of COPY TO STDOUT; use sqoop export, or a SELECT")
	}
	yielded, err := c.execute(ctx, sql, results)
	if yielded == 0 && (hasCode(err, refusesTransaction) || hasCode(err, procedureCommits)) {
		err = c.exec(ctx, "ROLLBACK")
		if err == nil && c.searchPath != "" {
			err = c.exec(ctx, "SELECT pg_catalog.set_config('search_path', "+c.Literal(record.String, c.searchPath)+", false)")
		}
		if err == nil {
			_, err = c.execute(ctx, sql, results)
		}
	}
	if err != nil || !c.Alive() {
		return err
	}
	if err := fence.Check(ctx); err != nil {
		return err
	}
	return c.exec(ctx, "COMMIT")
}

func (c *conn) execute(ctx context.Context, sql string, results db.Results) (yielded int, err error) {
	running, abandon := context.WithCancel(ctx)
	defer abandon()
	all := c.pg.Exec(running, sql)
	for ; all.NextResult(); yielded++ {
		if err := deliver(all.ResultReader(), results); err != nil {
			abandon()
			_ = all.Close()
			return yielded, err
		}
	}
	return yielded, c.explain(ctx, all.Close())
}

// deliver returns only the errors of results. The server's come when all results are closed.
func deliver(result *pgconn.ResultReader, results db.Results) error {
	fields := result.FieldDescriptions()
	if len(fields) == 0 {
		if tag, failure := result.Close(); failure == nil {
			return results.Updated(tag.RowsAffected())
		}
		return nil
	}
	headings := make([]db.Heading, len(fields))
	row := make([]record.Value, len(fields))
	for i, field := range fields {
		headings[i] = db.Heading{Name: field.Name, Width: displaySize(field)}
	}
	err := results.Begin(headings)
	for err == nil && result.NextRow() {
		for i, value := range result.Values() {
			row[i].SetBytes(value)
			if value == nil {
				row[i].SetNull()
			}
		}
		err = results.Row(row)
	}
	if err == nil {
		_, _ = result.Close()
	}
	return err
}

var displaySizes = map[string]int{"boolean": 1, "bit": 1, "smallint": 6, "integer": 11, "oid": 10, "real": 15, "date": 13}

// displaySize is exact only up to the width at which Sqoop stops padding.
func displaySize(field pgconn.FieldDescription) int {
	const headerSize = 4
	c := describe([]pgconn.FieldDescription{field})[0]
	switch {
	case displaySizes[c.SQLType] > 0:
		return displaySizes[c.SQLType]
	case (c.SQLType == "char" || c.SQLType == "varchar") && field.TypeModifier > headerSize:
		return int(field.TypeModifier) - headerSize
	case c.Precision > 0:
		return len("-") + c.Precision + min(c.Scale, 1)
	case c.Type == record.Time:
		return len("23:59:59") + []int{0, 3, c.Scale + 1}[min(c.Scale, 2)]
	default:
		return db.AnyWidth
	}
}
