package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"sqoop/internal/commit"
	"sqoop/internal/db"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
	"sqoop/internal/warning"
)

// retryWindow tells a retry of a job that is not incremental from its next regular run.
const retryWindow = 30 * time.Minute

// memo is a stored format, which docs/internals/stored-formats.md describes.
type memo struct {
	Done    outcome  `json:"done"`
	Pending *pending `json:"pending,omitempty"`
}

// outcome is what a run leaves for the next.
type outcome struct {
	Reached mark `json:"reached,omitzero"`
	// Path is the target as the command gave it, and Target the URI that it resolved to.
	Path   string `json:"path,omitempty"`
	Target string `json:"target,omitempty"`
	Rows   int64  `json:"rows"`
	// Source is where Reached came from, and Fills are the Hive partitions that the job has filled, oldest first.
	Source *db.Identity `json:"source,omitempty"`
	Fills  []fill       `json:"fills,omitempty"`
}

// pending is saved before a run publishes. The file system's commit then decides whether it holds.
type pending struct {
	outcome
	Columns json.RawMessage `json:"columns,omitempty"`
	Receipt commit.Receipt  `json:"receipt"`
	// From is the job's last value at the time. If that has changed, the outcome was adopted, or a user overruled it.
	From string `json:"from"`
	// Command is a digest of what was read.
	Command string    `json:"command"`
	At      time.Time `json:"at"`
}

// journal keeps a job's checkpoint in step with its target. Without a job, it stores nothing.
type journal struct {
	*run
	destination commit.Options
	checkpoint  Checkpoint
	memo        memo
	// next is this run's own. recovered is an interrupted run's that turned out to have committed.
	next      pending
	recovered *pending
	span      span
	// addedColumns are those that the job's earlier files lack.
	addedColumns []string
	// whole is an incremental run's selection without its bounds.
	whole *selection
}

// openJournal settles what an interrupted run left.
func (r *run) openJournal(ctx context.Context, locator *locate.Locator) (*journal, error) {
	j := &journal{run: r}
	if files, ok := r.sink.(fileSink); ok {
		j.destination = files.destination()
	}
	j.next.Path = r.sink.path()
	j.next.Target = r.sink.uri()
	j.next.Command = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{r.URL, r.Table, r.Where, r.Query, j.next.Target, r.partitionName()})))
	if r.Job == nil {
		return j, nil
	}
	if err := j.load(); err != nil {
		return nil, err
	}
	if p := j.memo.Pending; p != nil && r.DryRun == nil {
		if err := j.settle(ctx, locator, p); err != nil {
			return nil, fmt.Errorf("cannot tell whether the job's interrupted run committed: %w", err)
		}
	}
	j.next.Fills = j.memo.Done.Fills
	return j, j.checkTarget()
}

func (j *journal) load() error {
	j.checkpoint = j.Job.Checkpoint
	if len(j.checkpoint.Memo) > 0 {
		if err := json.Unmarshal(j.checkpoint.Memo, &j.memo); err != nil {
			return fmt.Errorf("the state of the job %s is damaged: %w", j.Job.Name, err)
		}
	}
	return nil
}

func (j *journal) settle(ctx context.Context, locator *locate.Locator, p *pending) (err error) {
	options := commit.Options{TempRoot: j.destination.TempRoot, Log: j.destination.Log}
	isUndecided := p.From == j.checkpoint.LastValue
	options.Target, err = locator.Locate(p.Target)
	committed := false
	if err == nil && isUndecided {
		committed, err = p.Receipt.Committed(ctx, options)
	}
	if err != nil && isUndecided {
		return err
	}
	if committed {
		j.log.Warnf(warning.Recovered, "The job's last run was interrupted after it had published its %d rows, so they are not imported again.", p.Rows)
		j.recovered = p
		if err := j.adopt(p); err != nil {
			return err
		}
	}
	return j.forget(options)
}

// isRetry reports whether this run only repeats one that was interrupted after its commit.
func (j *journal) isRetry() bool {
	p := j.recovered
	if p == nil || j.Incremental != "" || p.Command != j.next.Command || time.Since(p.At) > retryWindow {
		return false
	}
	j.log.As(jobSource).Infof("Retrieved %d records.", p.Rows)
	return true
}

// checkTarget catches cron's other environment or directory, which would put some nights' rows elsewhere for good.
func (j *journal) checkTarget() error {
	done := j.memo.Done
	if j.Incremental == "" || done.Path != j.next.Path || done.Target == j.next.Target {
		return nil
	}
	if exists, err := storage.Exists(j.destination.Target.FS, j.destination.Target.Path); exists || err != nil {
		return err
	}
	return fmt.Errorf("the job last wrote to %s, but here its target means %s; check HADOOP_CONF_DIR, HADOOP_USER_NAME and the working directory, "+
		"or create the new target if the move is meant", done.Target, j.next.Target)
}

// start is the last value that the run was given, or else the job's.
func (j *journal) start() mark { return j.markOf(cmp.Or(j.LastValue, j.checkpoint.LastValue)) }

// ownStart is the job's last value.
func (j *journal) ownStart() mark { return j.markOf(j.checkpoint.LastValue) }

func (j *journal) markOf(shown string) mark {
	if reached := j.memo.Done.Reached; reached.Shown == shown {
		return reached
	}
	return mark{Shown: shown}
}

func (j *journal) checkColumns(s *selection) (err error) {
	if j.Job == nil || !j.Append && !j.merges && j.Incremental == "" {
		return nil
	}
	if j.isTrial() {
		return nil // a trial's files don't join the job's
	}
	if j.HBase != nil {
		j.next.Columns, j.addedColumns, err = compareCells(j.checkpoint.Columns, s.columns)
		return err
	}
	j.next.Columns, j.addedColumns, err = j.compareColumns(j.checkpoint.Columns, s.output.format)
	return err
}

// findRows finds the increment of the chosen span, and warns of whatever the job's past says against it.
func (j *journal) findRows(ctx context.Context, conn db.Conn, s *selection) (inc increment, err error) {
	j.whole = s
	if j.Job == nil {
		return j.findIncrement(ctx, conn, s, j.span.from)
	}
	if err := j.checkSource(ctx, conn, s); err != nil {
		return inc, err
	}
	if to := j.span.to; to != nil {
		inc.next = *to
		inc.rows, err = j.selectRange(ctx, conn, s, j.span.from, *to)
	} else {
		inc, err = j.findIncrement(ctx, conn, s, j.span.from)
	}
	if err == nil {
		err = j.countStaleRows(ctx, conn, s)
	}
	if err != nil || inc.rows == nil {
		return inc, err
	}
	if w := j.span.ifPublished; w != nil {
		j.log.Warn(*w)
	}
	return inc, j.reviewOverrides(ctx, conn, inc)
}

func (j *journal) warnIfPublished(format string, args ...any) {
	j.span.ifPublished = &warning.Warning{Kind: warning.RowsReplaced, Message: fmt.Sprintf(format, args...)}
}

// options has the commit store this run's outcome as pending.
func (j *journal) options() commit.Options {
	options := j.destination
	if j.Job != nil && !j.span.keepsCheckpoint {
		options.KeepReceipt = func(receipt commit.Receipt) error {
			j.next.Receipt = receipt
			j.next.From = j.checkpoint.LastValue
			j.next.At = time.Now()
			j.memo.Pending = &j.next
			return j.save()
		}
	}
	return options
}

// finish follows a commit, so nothing in it can fail the run.
func (j *journal) finish() {
	if j.Job == nil {
		return
	}
	err := j.advance()
	if err == nil && j.memo.Pending != nil {
		err = j.forget(j.destination)
	}
	if err != nil {
		j.log.Warnf(warning.JobStore, "The data is published, and the next run will bring the job up to date: %v", err)
	}
}

func (j *journal) advance() error {
	if j.span.keepsCheckpoint {
		return nil
	}
	return j.adopt(&j.next)
}

func (j *journal) adopt(p *pending) error {
	j.checkpoint.LastValue = cmp.Or(p.Reached.Shown, j.checkpoint.LastValue)
	j.checkpoint.Columns = p.Columns
	j.memo.Done = p.outcome
	return j.save()
}

// forget removes the marker before the record of it, so that no crash leaves one behind for good.
func (j *journal) forget(options commit.Options) error {
	if options.Target.FS != nil {
		if err := j.memo.Pending.Receipt.Discard(options); err != nil {
			j.log.Warnf(warning.Cleanup, "Could not remove the marker of a finished run: %v", err)
		}
	}
	j.memo.Pending = nil
	return j.save()
}

func (j *journal) save() (err error) {
	if j.Job == nil {
		return nil
	}
	if j.checkpoint.Memo, err = json.Marshal(j.memo); err != nil {
		return err
	}
	return j.Job.Save(j.checkpoint)
}
