package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"sqoop/internal/args"
	"sqoop/internal/sqoop1store"
	"sqoop/internal/suggest"
	"sqoop/internal/warning"
	"sqoop/jobstore"
)

func findTool(name string) (tool, error) {
	var names []string
	for _, t := range tools() {
		names = append(names, t.flags.Name)
		if t.flags.Name == name {
			return t, nil
		}
	}
	if slices.Contains(missingTools, name) {
		return tool{}, fmt.Errorf("the tool %s is not supported; see 'sqoop help' for those that are", name)
	}
	word, _, _ := strings.Cut(name, " ") // a whole command line in quotes may hold a password
	return tool{}, fmt.Errorf("%s is no tool that a job can run%s; use %s", word, suggest.Hint(name, names), strings.Join(names, ", "))
}

func (c *jobCommand) create(ctx context.Context) error {
	if len(c.Rest) == 0 || strings.HasPrefix(c.Rest[0], "-") {
		return errors.New("the tool's name must follow the --, with a space between, as in 'sqoop job --create NAME -- import --connect …'")
	}
	t, err := findTool(c.Rest[0])
	if err != nil {
		return err
	}
	own, err := t.flags.Parse(c.Rest[1:])
	if err != nil {
		return err
	}
	command := c.Inherited()
	command.Override(own)
	if command.Has("dry-run") {
		return errors.New("a job with --dry-run would never do anything; save it without, and try it with 'sqoop job --exec NAME --dry-run'")
	}
	in, err := c.invoke(t.flags, command)
	if err == nil && t.check != nil {
		err = t.check(ctx, in)
		in.logWarnings()
	}
	if err != nil {
		return err
	}
	job := newJob(c.name, t.flags.Name, command)
	if err := in.settlePassword(ctx, &job); err != nil {
		return err
	}
	if err := c.store.Create(job); errors.Is(err, jobstore.ErrExists) {
		return fmt.Errorf("%w; delete it first, or choose another name", err)
	} else if err != nil {
		return err
	}
	if job.NeedsPassword {
		c.log.Warnf(warning.Password, "The password is not stored. When the job runs, it asks on a terminal. Elsewhere, %s.", passwordRemedy)
	}
	return nil
}

func newJob(name, tool string, command *args.Parsed) jobstore.Job {
	job := jobstore.Job{
		Name:          name,
		Tool:          tool,
		Flags:         command.Flags(),
		ConnectorArgs: command.Rest,
		LastValue:     command.Value("last-value"),
	}
	delete(job.Flags, "last-value")
	return job
}

// settlePassword puts the password in the job if that was asked for, and otherwise takes every secret out.
func (in *invocation) settlePassword(ctx context.Context, job *jobstore.Job) error {
	records, err := in.conf.Bool(recordPassword, false)
	if err != nil {
		return err
	}
	delete(job.Flags, "P")
	isGiven := in.Has("connect") && !in.Has("password-file") && !in.Has("password-alias") && (in.Has("P") || in.Has("password") || os.Getenv("SQOOP_PASSWORD") != "")
	if !records {
		job.NeedsPassword = isGiven
		return withholdSecrets(job, in.log)
	}
	if isGiven {
		password, err := in.password(ctx)
		job.Flags["password"] = []string{password}
		if err != nil {
			return err
		}
	}
	return nil
}

// migrate never overwrites a job, whose last value may have moved on since an earlier migration.
func (c *jobCommand) migrate(context.Context) error {
	if isOwnStore(c.name) {
		return c.moveJobs(jobstore.At(c.name))
	}
	found, err := sqoop1store.ReadJobs(c.name)
	if err != nil {
		return err
	}
	existing, err := c.store.Names()
	if err != nil {
		return err
	}
	var jobs []jobstore.Job
	for _, old := range found {
		if slices.Contains(existing, old.Name) {
			c.log.Warnf(warning.JobStore, "The job %s exists already, and is left as it is.", old.Name)
			continue
		}
		job, err := c.convert(old)
		if err != nil {
			return err
		}
		jobs = append(jobs, job)
	}
	if err := c.store.Create(jobs...); err != nil {
		return err
	}
	printMigrated(jobs, len(found))
	return nil
}

func printMigrated(jobs []jobstore.Job, found int) {
	fmt.Printf("Migrated %d of %d jobs:\n", len(jobs), found)
	for _, job := range jobs {
		fmt.Println(strings.TrimSuffix(fmt.Sprintf("  %s (%s) last value %s", job.Name, job.Tool, job.LastValue), " last value "))
	}
}

// convert keeps a job that this release can't run, so that it is not lost.
func (c *jobCommand) convert(old sqoop1store.Job) (jobstore.Job, error) {
	job := newJob(old.Name, old.Tool, old.Command)
	job.NeedsPassword = old.NeedsPassword
	records, err := c.conf.Bool(recordPassword, false)
	if err != nil {
		return job, err
	}
	if !records && !slices.Contains(job.Flags["D"], recordPassword+"=true") {
		if err := withholdSecrets(&job, c.log); err != nil {
			return job, fmt.Errorf("the job %s: %w", job.Name, err)
		}
	}
	t, err := findTool(job.Tool)
	if err == nil {
		err = t.flags.Check(old.Command)
	}
	if err != nil {
		c.log.Warnf(warning.JobStore, "The job %s is kept, but can't run: %v.", job.Name, err)
	} else if job.NeedsPassword {
		c.log.Warnf(warning.Password, "The job %s has no stored password. Under cron, %s.", job.Name, passwordRemedy)
	}
	return job, nil
}
