package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf16"

	"sqoop/internal/args"
	"sqoop/internal/db"
	"sqoop/internal/db/engines"
	"sqoop/internal/logline"
	"sqoop/internal/record"
)

var listDatabasesTool = tool{
	flags:      args.ListDatabases,
	javaSource: "tool.ListDatabasesTool",
	check:      checkConnect,
	short:      "List a server's databases",
	usage:      "sqoop list-databases --connect URL [FLAGS]",
	examples:   "  sqoop list-databases --connect jdbc:mysql://db/ --username etl -P",
	run: func(ctx context.Context, in *invocation) error {
		return in.withConnection(ctx, false, func(conn db.Conn) error {
			catalog, err := db.Need[db.Catalog](conn, "list its databases")
			if err != nil {
				return err
			}
			names, err := catalog.Databases(ctx)
			for _, name := range names {
				fmt.Println(name)
			}
			return err
		})
	},
}

var listTablesTool = tool{
	flags:      args.ListTables,
	javaSource: "tool.ListTablesTool",
	check:      checkConnect,
	short:      "List a database's tables",
	usage:      "sqoop list-tables --connect URL [FLAGS] [-- --schema NAME]",
	examples:   "  sqoop list-tables --connect jdbc:postgresql://db/shop --username etl -P -- --schema sales",
	run: func(ctx context.Context, in *invocation) error {
		return in.withConnection(ctx, false, func(conn db.Conn) error {
			catalog, err := db.Need[db.Catalog](conn, "list its tables")
			if err != nil {
				return err
			}
			tables, err := catalog.Tables(ctx)
			for _, table := range tables {
				fmt.Println(table.Name)
			}
			return err
		})
	},
}

var evalTool = tool{
	flags:      args.Eval,
	javaSource: "tool.EvalSqlTool",
	check:      checkEval,
	run:        runEval,
	short:      "Run one SQL statement, and print its result",
	usage:      "sqoop eval --connect URL --query SQL [FLAGS]",
	examples: `
  sqoop eval --connect jdbc:mysql://db/shop --username etl -P --query 'SELECT COUNT(*) FROM orders'
  sqoop eval --connect jdbc:mysql://db/shop --username etl -P --query 'TRUNCATE TABLE totals'`,
}

func checkConnect(_ context.Context, in *invocation) error {
	if !in.Has("connect") {
		return errors.New("--connect is required; give a JDBC URL such as jdbc:mysql://HOST/DATABASE")
	}
	return nil
}

func checkEval(ctx context.Context, in *invocation) error {
	if strings.TrimSpace(in.Value("query")) == "" {
		return errors.New("--query is required")
	}
	return checkConnect(ctx, in)
}

func (in *invocation) withConnection(ctx context.Context, writes bool, use func(db.Conn) error) error {
	params, err := in.urlParams()
	if err := cmp.Or(checkConnect(ctx, in), err); err != nil {
		return err
	}
	options := db.Options{
		Login:      db.Login{URL: in.Value("connect"), URLParams: params, User: in.Value("username"), ConnectorArgs: in.Rest},
		Env:        os.Environ(),
		Writes:     writes,
		Label:      in.flags.Name,
		Zone:       in.localZone(),
		Log:        in.log.As("manager.SqlManager"),
		Properties: in.conf,
	}
	if in.job != nil {
		options.Label += ": " + in.job.Name
	}
	if _, err := options.Login.ParseURL(); err != nil {
		return err
	}
	if options.Login.Password, err = in.password(ctx); err != nil {
		return err
	}
	source, err := engines.Open(options)
	if err != nil {
		return err
	}
	defer source.Close()
	conn, err := source.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

func runEval(ctx context.Context, in *invocation) error {
	if err := checkEval(ctx, in); err != nil {
		return err
	}
	return in.withConnection(ctx, true, func(conn db.Conn) error {
		const mayRun = false // the statement must run exactly once
		if err := db.WarnOfHiddenRows(ctx, conn, strings.TrimRight(in.Value("query"), "; \t\r\n"), mayRun, in.log); err != nil {
			return err
		}
		if err := in.log.CheckStrict(); err != nil {
			return err
		}
		table := &resultTable{out: bufio.NewWriter(os.Stdout), log: in.log.As("tool.EvalSqlTool")}
		executor, err := db.Need[db.Executor](conn, "run a statement")
		if err != nil {
			return err
		}
		if err := executor.Execute(ctx, in.Value("query"), table); err != nil {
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
