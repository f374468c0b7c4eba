package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"sqoop/internal/args"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/warning"
)

// tool is a command that takes Sqoop's arguments.
type tool struct {
	flags                args.Tool
	short, usage         string
	examples, javaSource string
	// check, if set, finds what mistakes it can before a command is saved as a job.
	check func(context.Context, *invocation) error
	run   func(context.Context, *invocation) error
	// isQuiet leaves out the log's first line.
	isQuiet bool
}

// tools lists those that can be saved as jobs.
func tools() []tool {
	return []tool{
		importTool, importAllTablesTool, exportTool, verifyTool, mergeTool, createHiveTableTool, codegenTool, evalTool, listDatabasesTool, listTablesTool, versionTool,
	}
}

func allTools() []tool { return append(tools(), jobTool, metastoreTool) }

// invocation is a parsed command line with the configuration that it selects.
type invocation struct {
	*app
	*args.Parsed
	flags args.Tool
	conf  hadoopconf.Conf
	// job is set when a saved job runs.
	job *jobRun
}

// command leaves dispatch, help and completion to cobra. Its parser would misread Sqoop's syntax.
func (a *app) command(t tool) *cobra.Command {
	command := &cobra.Command{
		Use:                t.flags.Name,
		Short:              t.short,
		DisableFlagParsing: true,
		ValidArgsFunction: func(_ *cobra.Command, words []string, typed string) ([]string, cobra.ShellCompDirective) {
			previous := ""
			if len(words) > 0 {
				previous = words[len(words)-1]
			}
			if candidates, known := t.flags.Complete(previous, typed); known {
				return candidates, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(command *cobra.Command, arguments []string) error {
			a.failureSource = t.javaSource
			a.report.Tool = t.flags.Name
			parsed, err := t.flags.Parse(arguments)
			if err != nil {
				a.report.path = strings.TrimPrefix(t.flags.Peek(arguments, "report"), "file://")
				return err
			}
			if parsed.Has("help") {
				return command.Help()
			}
			if !t.isQuiet {
				a.log.As("sqoop.Sqoop").Infof("Running Sqoop version: 1.4.7 (Go implementation %s)", version())
			}
			return a.runTool(command.Context(), t, parsed, nil)
		},
	}
	command.SetHelpFunc(func(command *cobra.Command, _ []string) {
		fmt.Fprintf(command.OutOrStdout(), "%s.\n\nUsage:\n  %s\n\nExamples:\n%s\n%s\n%s\n",
			t.short, t.usage, strings.Trim(t.examples, "\n"), t.flags.Help(), exitStatus)
	})
	return command
}

// runTool runs a command line, or a saved job's.
func (a *app) runTool(ctx context.Context, t tool, parsed *args.Parsed, job *jobRun) error {
	// Beside --create, the flag is part of what is saved.
	if parsed.Has("report") && !parsed.Has("dry-run") && !parsed.Has("create") {
		if err := a.report.begin(parsed.Value("report")); err != nil {
			return err
		}
	}
	in, err := a.invoke(t.flags, parsed)
	if err != nil {
		return err
	}
	in.job = job
	err = t.run(ctx, in)
	if idle := t.flags.Idle(parsed); err == nil && parsed.Has("dry-run") && !parsed.Has("exec") {
		if len(idle) > 0 {
			fmt.Printf("Flags with no effect:\n  %s\n\n", strings.Join(idle, "\n  "))
		}
		fmt.Println("Dry run: nothing was changed.")
	}
	return err
}

// dryRun returns where the plan goes, or nil for a real run.
func (in *invocation) dryRun() io.Writer {
	if in.Has("dry-run") {
		return os.Stdout
	}
	return nil
}

// rowLimit returns 0 for none.
func (in *invocation) rowLimit() (int64, error) {
	text := strings.TrimSpace(in.setting("max-rows-per-second"))
	limit, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err != nil || limit < 0 {
		return 0, fmt.Errorf("--max-rows-per-second must be a whole number such as 50000, or 0 for no limit, not %q", text)
	}
	return limit, nil
}

func (a *app) invoke(flags args.Tool, parsed *args.Parsed) (in *invocation, err error) {
	in = &invocation{app: a, Parsed: parsed, flags: flags}
	if parsed.Has("verbose") {
		a.handler.Level.Set(slog.LevelDebug)
	}
	in.logWarnings()
	in.conf, err = in.loadConfiguration()
	if err != nil {
		return in, err
	}
	return in, in.log.Enforce(in.conf)
}

// logWarnings logs those that have arisen since the last call.
func (in *invocation) logWarnings() {
	for _, message := range in.Warnings {
		in.log.Warnf(warning.Argument, "%s", message)
	}
	in.Warnings = nil
}

// checkWarnings logs the command line's warnings, and fails a strict run at them before it begins.
func (in *invocation) checkWarnings() error {
	in.logWarnings()
	if err := in.checkProperties(); err != nil {
		return err
	}
	return in.log.CheckStrict()
}

// setting returns a flag's value, or else that of the property behind it.
func (in *invocation) setting(name string) string {
	if in.Has(name) {
		return in.Value(name)
	}
	return in.conf.String(in.flags.Property(name), "")
}

// switchedOn reports whether a switch was given, or the property behind it is true.
func (in *invocation) switchedOn(name string) (bool, error) {
	byDefault, err := in.conf.Bool(in.flags.Property(name), false)
	return byDefault || in.Has(name), err
}
