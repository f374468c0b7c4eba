package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/warning"
	"sqoop/jobstore"
)

// The outcomes in a job's history, beside "failed: CAUSE". A run that is killed stays unfinished.
const (
	succeeded, unfinished = "ok", "running, or killed"
	killed, killedLate    = "killed", "killed after its commit"
)

var toolFailed = regexp.MustCompile(`^\w+ failed: `)

// jobRun is a saved job while its tool runs.
type jobRun struct {
	jobstore.Job
	store *jobstore.Store
	// typedPassword is set if --password is on this command line, and not only in the store.
	typedPassword bool
}

func (j *jobRun) forImporter() *importer.Job {
	return &importer.Job{
		Name: j.Name, Checkpoint: importer.Checkpoint{LastValue: j.LastValue, Columns: j.Columns, Memo: j.Memo},
		Save: func(c importer.Checkpoint) error {
			return j.store.Update(j.Name, func(job *jobstore.Job) { job.LastValue, job.Columns, job.Memo = c.LastValue, c.Columns, c.Memo })
		},
	}
}

func (c *jobCommand) exec(ctx context.Context) error {
	c.report.Job = c.name
	job, err := c.store.Get(c.name)
	if err != nil {
		return err
	}
	// A dry run takes no lock, and leaves no history.
	if _, command, _, _ := c.savedCommand(job); c.Has("dry-run") || command != nil && command.Has("dry-run") {
		return c.runSaved(ctx, &jobRun{Job: job})
	}
	return c.locked(func(job jobstore.Job) error {
		run, started := &jobRun{Job: job, store: c.store}, time.Now()
		// A store that can't be written to stops the run here, before any work.
		if err := run.noteStart(started); err != nil {
			return err
		}
		err := c.runSaved(ctx, run)
		if err := run.noteEnd(started, &c.report, err); err != nil {
			c.log.Warnf(warning.SideFile, "Could not add this run to the job's history: %v", err)
		}
		return err
	})
}

// savedCommand returns the job's flags with the overrides applied, and those that followed the --.
func (c *jobCommand) savedCommand(job jobstore.Job) (t tool, command, own *args.Parsed, err error) {
	if t, err = findTool(job.Tool); err != nil {
		return t, nil, nil, err
	}
	overrides := c.Rest
	if len(overrides) > 0 && overrides[0] == job.Tool {
		overrides = overrides[1:]
	}
	if own, err = t.flags.Parse(overrides); err != nil {
		return t, nil, nil, err
	}
	command = args.FromFlags(job.Flags, job.ConnectorArgs)
	command.Override(c.Inherited())
	command.Override(own)
	return t, command, own, t.flags.Check(command)
}

func (c *jobCommand) runSaved(ctx context.Context, run *jobRun) error {
	t, command, own, err := c.savedCommand(run.Job)
	if err != nil {
		return err
	}
	run.typedPassword, c.failureSource, c.report.Tool = own.Has("password"), t.javaSource, t.flags.Name
	return c.runTool(ctx, t, command, run)
}

func (j *jobRun) noteStart(started time.Time) error {
	return j.store.Update(j.Name, func(job *jobstore.Job) {
		if last := len(job.History) - 1; last >= 0 && job.History[last].Outcome == unfinished {
			job.History[last].Outcome = killed
		}
		job.History = append(job.History, jobstore.Run{Started: started, From: job.LastValue, Outcome: unfinished})
	})
}

func (j *jobRun) noteEnd(started time.Time, r *report, failure error) error {
	return j.store.Update(j.Name, func(job *jobstore.Job) {
		last := len(job.History) - 1
		if last < 0 {
			return
		}
		run := &job.History[last]
		run.Seconds, run.From = time.Since(started).Seconds(), cmp.Or(r.FirstValue, run.From)
		run.Rows, run.To, run.Outcome = r.Rows, job.LastValue, succeeded
		if failure != nil {
			run.Outcome = fmt.Sprintf("failed: %.200s", strings.Join(strings.Fields(toolFailed.ReplaceAllString(failure.Error(), "")), " "))
		}
		for i := last - 1; i >= 0 && r.recovered != nil; i-- {
			if earlier := &job.History[i]; earlier.Started.Before(r.recovered.At) {
				if earlier.Outcome == killed {
					earlier.Outcome, earlier.Rows, earlier.To = killedLate, r.recovered.Rows, r.recovered.LastValue
				}
				break
			}
		}
	})
}

func (c *jobCommand) history(context.Context) error {
	job, err := c.store.Get(c.name)
	if err != nil {
		return err
	}
	zone, table := c.localZone(), tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STARTED\tSECONDS\tROWS\tFROM\tTO\tOUTCOME")
	for _, run := range job.History {
		fmt.Fprintf(table, "%s\t%.2f\t%d\t%s\t%s\t%s\n",
			run.Started.In(zone).Format(time.DateTime), run.Seconds, run.Rows, cmp.Or(run.From, "-"), cmp.Or(run.To, "-"), run.Outcome)
	}
	return table.Flush()
}
