// Sqoop moves tables from databases into HDFS, Hive, HBase, S3 or local files, and back, with Apache Sqoop's command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"sqoop/internal/args"
	"sqoop/internal/logline"
	"sqoop/internal/suggest"
	"sqoop/internal/warning"
)

func main() { os.Exit(exitCode()) }

func exitCode() int {
	boundGarbage()
	a := newApp()
	err := a.run(interruptible(), os.Args)
	// The work is done either way, and a scheduler that saw a failure would do it again.
	if err := a.report.finish(err, a.handler.Warnings()); err != nil {
		a.log.Warnf(warning.SideFile, "%v.", err)
	}
	if err != nil {
		a.log.As(a.failureSource).Errorf("%s", oneLine(err))
		return 1
	}
	return 0
}

// interruptible ends at the first SIGINT, SIGTERM or SIGHUP. A second one kills the process.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A log piped into head or grep -q must not end the run half way.
	signal.Ignore(syscall.SIGPIPE)
	go func() {
		received := <-signals
		signal.Stop(signals)
		cancel(fmt.Errorf("stopped by a signal (%v)", received))
	}()
	return ctx
}

// app is what all commands share.
type app struct {
	handler *logline.Handler
	logger  *slog.Logger
	log     logline.Logger
	// failureSource is the class under which Sqoop would log the running tool's failure.
	failureSource string
	report        report
}

func newApp() *app {
	a := &app{handler: &logline.Handler{}, failureSource: "sqoop.Sqoop"}
	a.report = report{
		Version:      reportVersion,
		Started:      time.Now().Truncate(time.Millisecond),
		Warnings:     []string{},
		WarningNames: []string{},
	}
	a.handler.Redirect(os.Stderr)
	a.logger = slog.New(a.handler)
	a.log = logline.From(a.logger, "tool.BaseSqoopTool")
	return a
}

// missingTools are Sqoop's, and are refused by name.
var missingTools = []string{"import-mainframe"}

func (a *app) run(ctx context.Context, commandLine []string) (err error) {
	root := a.newRoot()
	arguments := commandLine[1:]
	// The program is also installed as sqoop-import and so on.
	if tool, ok := strings.CutPrefix(filepath.Base(commandLine[0]), "sqoop-"); ok && isTool(root, tool) {
		arguments = append([]string{tool}, arguments...)
	}
	if len(arguments) == 0 || !strings.HasPrefix(arguments[0], cobra.ShellCompRequestCmd) {
		if arguments, err = args.ExpandOptionsFiles(arguments); err != nil {
			return err
		}
		if err := checkTool(root, arguments); err != nil {
			return err
		}
	}
	root.SetArgs(arguments)
	return root.ExecuteContext(ctx)
}

const summary = "Move tables from databases into HDFS, Hive, HBase, S3 or local files, and back"

func (a *app) newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "sqoop",
		Short:         summary,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate(versionText())
	for _, t := range allTools() {
		root.AddCommand(a.command(t))
	}
	root.AddCommand(manCommand, a.taskCommand())
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, name := range missingTools {
		root.AddCommand(&cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("the tool %s is not supported; see 'sqoop help' for those that are", name)
		}})
	}
	return root
}

func isTool(root *cobra.Command, name string) bool {
	command, _, err := root.Find([]string{name})
	return err == nil && command != root
}

// checkTool looks only at the first word. Cobra would search the others, and quote a password as an unknown command.
func checkTool(root *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return errors.New("no tool was named; try 'sqoop help' for usage")
	}
	switch name := arguments[0]; {
	case isTool(root, name), len(arguments) == 1 && (name == "--help" || name == "-h" || name == "--version"):
		return nil
	case strings.HasPrefix(name, "-"):
		return errors.New("the tool's name must come first, as in 'sqoop import --connect …'")
	default:
		var names []string
		for _, command := range root.Commands() {
			names = append(names, command.Name())
		}
		word, _, _ := strings.Cut(name, " ") // a whole command line in quotes may hold a password
		//nolint:staticcheck // Sqoop's words
		return fmt.Errorf("No such sqoop tool: %s%s; see 'sqoop help'", word, suggest.Hint(name, names))
	}
}
