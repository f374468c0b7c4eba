package tools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"sqoop/internal/args"
	"sqoop/internal/db"
	"sqoop/internal/logline"
	"sqoop/internal/record"
)

var evalTool = Tool{
	Flags:     args.Eval,
	LogSource: "tool.EvalSqlTool",
	Short:     "Run one SQL statement, and print its result",
	Usage:     "sqoop eval --connect URL --query SQL [FLAGS]",
	Examples: `
  sqoop eval --connect jdbc:mysql://db/shop --username etl -P --query 'SELECT COUNT(*) FROM orders'
  sqoop eval --connect jdbc:mysql://db/shop --username etl -P --query 'TRUNCATE TABLE totals'`,
	check: checkEval,
	run:   runEval,
}

func checkEval(_ context.Context, in *invocation) error {
	if strings.TrimSpace(in.flags.Value("query")) == "" {
		return errors.New("--query is required")
	}
	return requireConnect(in.flags)
}

func runEval(ctx context.Context, in *invocation) error {
	if err := checkEval(ctx, in); err != nil {
		return err
	}
	options, err := connectionOptions(ctx, in.flags, in.env, in.job)
	if err != nil {
		return err
	}
	options.Writes = true
	statement := in.flags.Value("query")
	return withConnection(ctx, options, func(conn db.Conn) error {
		const mayRun = false // The statement must run exactly once.
		if err := db.WarnOfHiddenRows(ctx, conn, strings.TrimRight(statement, "; \t\r\n"), mayRun, in.log); err != nil {
			return err
		}
		if err := in.log.CheckStrict(); err != nil {
			return err
		}
		executor, err := db.Need[db.Executor](conn, "run a statement")
		if err != nil {
			return err
		}
		table := &resultTable{out: bufio.NewWriter(in.env.Stdout), log: in.log.As("tool.EvalSqlTool")}
		if err := executor.Execute(ctx, statement, table); err != nil {
			_ = table.out.Flush()
			if errors.Is(err, logline.ErrStrict) {
				return err
			}
			return fmt.Errorf("SQL exception executing statement: %w", err)
		}
		in.report.Rows = table.rows
		return table.end()
	})
}

// resultTable prints results as Sqoop does, since scripts cut values out of it.
type resultTable struct {
	out    *bufio.Writer
	log    logline.Logger
	widths []int
	rule   string
	rows   int64
}

func (t *resultTable) Begin(headings []db.Heading) error {
	const widest = 20
	if err := t.end(); err != nil {
		return err
	}
	names := make([]record.Value, len(headings))
	for i, heading := range headings {
		width := min(heading.Width, widest)
		t.widths = append(t.widths, width)
		names[i] = record.Text(heading.Name)
		t.rule += strings.Repeat("-", width+len(" | "))
	}
	t.rule += "-\n"
	fmt.Fprint(t.out, t.rule)
	t.print(names)
	_, err := t.out.WriteString(t.rule)
	return err
}

func (t *resultTable) print(row []record.Value) {
	fmt.Fprint(t.out, "| ")
	for i := range row {
		text := row[i].String()
		if row[i].IsNull() {
			text = "(null)"
		}
		fmt.Fprint(t.out, text, strings.Repeat(" ", max(t.widths[i]-len(utf16.Encode([]rune(text))), 0)), " | ")
	}
	fmt.Fprintln(t.out)
}

// Row returns any error of the output so far, so that a closed pipe stops the query.
func (t *resultTable) Row(row []record.Value) error {
	t.rows++
	t.print(row)
	_, err := t.out.Write(nil)
	return err
}

func (t *resultTable) Updated(rows int64) error {
	err := t.end()
	t.rows += rows
	t.log.Infof("%d row(s) updated.", rows)
	return err
}

func (t *resultTable) end() error {
	fmt.Fprint(t.out, t.rule)
	t.widths = nil
	t.rule = ""
	return t.out.Flush()
}
