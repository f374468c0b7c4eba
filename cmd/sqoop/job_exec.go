package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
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
	// keepsLastValue is set by --keep-last-value.
	keepsLastValue bool
	// saved is set if flags after the -- override the job's.
	saved *importer.SavedFlags
}

func (j *jobRun) forImporter() *importer.Job {
	job := &importer.Job{
		Name:          j.Name,
		Checkpoint:    importer.Checkpoint{LastValue: j.LastValue, Columns: j.Columns, Memo: j.Memo},
		KeepLastValue: j.keepsLastValue,
		Saved:         j.saved,
		Save: func(c importer.Checkpoint) error {
			return j.store.Update(j.Name, func(job *jobstore.Job) {
				job.LastValue = c.LastValue
				job.Columns = c.Columns
				job.Memo = c.Memo
			})
		},
	}
	before := ""
	for _, run := range j.History {
		// A run that repeats an older one, or keeps the last value, ends elsewhere than its To.
		hasMoved := run.To != before && run.To != run.From && !strings.HasPrefix(run.Overrides, keepLastValue)
		before = cmp.Or(run.To, before)
		if run.Outcome == succeeded && hasMoved {
			job.History = append(job.History, importer.PastRun{
				Started: run.Started,
				Took:    time.Duration(run.Seconds * float64(time.Second)),
				From:    run.From,
				To:      run.To,
				Rows:    run.Rows,
			})
		}
	}
	return job
}

func (c *jobCommand) exec(ctx context.Context) error {
	c.report.Job = c.name
	job, err := c.store.Get(c.name)
	if err != nil {
		return err
	}
	// A dry run takes no lock, and leaves no history.
	_, command, own, _ := c.savedCommand(job) // runSaved reports the error, for the history
	if c.Has("dry-run") || command != nil && command.Has("dry-run") {
		return c.runSaved(ctx, &jobRun{Job: job})
	}
	return c.lockedContext(ctx, func(ctx context.Context, job jobstore.Job) error {
		run := &jobRun{Job: job, store: c.store}
		started := time.Now()
		// A store that can't be written to stops the run here, before any work.
		if err := run.noteStart(started, c.describeOverrides(command, own)); err != nil {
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
		if slices.Contains(overrides, keepLastValue) {
			err = fmt.Errorf("%s goes before the --, as in 'sqoop job --exec NAME %[1]s -- FLAGS'", keepLastValue)
		}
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
	run.typedPassword = own.Has("password")
	c.failureSource = t.javaSource
	c.report.Tool = t.flags.Name
	run.keepsLastValue = c.Has("keep-last-value")
	if run.keepsLastValue && !command.Has("incremental") {
		c.log.Warnf(warning.NoEffect, "--keep-last-value has no effect, since the job %s is not incremental.", run.Name)
	}
	if len(c.Rest) > 0 {
		run.saved = savedFlags(run.Job, command, own)
	}
	return c.runTool(ctx, t, command, run)
}

func (j *jobRun) noteStart(started time.Time, overrides string) error {
	return j.store.Update(j.Name, func(job *jobstore.Job) {
		if last := len(job.History) - 1; last >= 0 && job.History[last].Outcome == unfinished {
			job.History[last].Outcome = killed
		}
		job.History = append(job.History, jobstore.Run{
			Started:   started,
			From:      job.LastValue,
			Outcome:   unfinished,
			Overrides: overrides,
		})
	})
}

func (j *jobRun) noteEnd(started time.Time, r *report, failure error) error {
	return j.store.Update(j.Name, func(job *jobstore.Job) {
		last := len(job.History) - 1
		if last < 0 {
			return
		}
		run := &job.History[last]
		run.Seconds = time.Since(started).Seconds()
		run.From = cmp.Or(r.FirstValue, run.From)
		run.Rows = r.Rows
		run.To = job.LastValue
		run.Outcome = succeeded
		if failure != nil {
			run.Outcome = fmt.Sprintf("failed: %.200s", strings.Join(strings.Fields(toolFailed.ReplaceAllString(failure.Error(), "")), " "))
		}
		for i := last - 1; i >= 0 && r.recovered != nil; i-- {
			if earlier := &job.History[i]; earlier.Started.Before(r.recovered.At) {
				if earlier.Outcome == killed {
					earlier.Outcome = killedLate
					earlier.Rows = r.recovered.Rows
					earlier.To = r.recovered.LastValue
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
	zone := c.localZone()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	// The last column is there only if it has something to say, so that other jobs' lines still end in their outcome.
	heading := "STARTED\tSECONDS\tROWS\tFROM\tTO\tOUTCOME"
	hasOverrides := slices.ContainsFunc(job.History, func(run jobstore.Run) bool { return run.Overrides != "" })
	if hasOverrides {
		heading += "\tOVERRIDES"
	}
	fmt.Fprintln(table, heading)
	for _, run := range job.History {
		line := fmt.Sprintf("%s\t%.2f\t%d\t%s\t%s\t%s",
			run.Started.In(zone).Format(time.DateTime), run.Seconds, run.Rows, cmp.Or(run.From, "-"), cmp.Or(run.To, "-"), run.Outcome)
		if hasOverrides {
			line += "\t" + cmp.Or(run.Overrides, "-")
		}
		fmt.Fprintln(table, line)
	}
	return table.Flush()
}
