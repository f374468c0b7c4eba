package importer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"sqoop/hive"
	"sqoop/internal/storage"
	"sqoop/internal/warning"
)

// An incremental job that overwrites a Hive partition would replace a night's rows with the few that came since.
// So the job remembers the range that each partition holds, and reads that range again.

// mostFills covers a year of nights.
const mostFills = 400

// fill is the range of the check column that a Hive partition or table holds. It is a stored format.
type fill struct {
	Place string `json:"place"`
	From  mark   `json:"from,omitzero"`
	To    mark   `json:"to,omitzero"`
	Rows  int64  `json:"rows"`
}

// span is what an incremental run reads.
type span struct {
	from mark
	// to is set only if the run repeats an earlier one, whose rows later runs have followed.
	to *mark
	// refilled is set if the run reads again what its partition holds.
	refilled *fill
	// keepsCheckpoint is set if the run leaves the job where it is.
	keepsCheckpoint bool
	// ifPublished is a warning that holds only if the run finds something to publish.
	ifPublished *warning.Warning
}

// overwrites reports whether a run takes away what its Hive partition or table holds.
func (r *run) overwrites() bool {
	return r.Hive != nil && !r.merges && (r.Hive.Overwrite || r.Hive.Missing == hive.Recreate)
}

func (j *journal) place() string {
	return strings.TrimSuffix(strings.TrimPrefix(j.sink.path(), "hive:")+"/"+j.partitionName(), "/")
}

func (j *journal) findFill() int {
	place := j.place()
	return slices.IndexFunc(j.memo.Done.Fills, func(f fill) bool { return f.Place == place })
}

// chooseSpan needs the sink to have been shaped.
func (j *journal) chooseSpan(ctx context.Context) error {
	j.span = span{from: j.start()}
	if j.Job == nil || j.Incremental == "" {
		return nil
	}
	j.span.keepsCheckpoint = j.Job.KeepLastValue
	if !j.overwrites() {
		return nil
	}
	saved := j.savedFlags()
	if !saved.OverridesTarget && (!saved.NamesPartition || j.Hive.Missing == hive.Recreate) {
		j.explainFixedPlace()
		return nil
	}
	known, holdsRows, err := j.findHeld(ctx)
	if err != nil {
		return err
	}
	// A last value that the user gave or set is followed.
	isChosen := j.LastValue != "" || j.checkpoint.LastValue != j.memo.Done.Reached.Shown
	switch {
	case known != nil && !isChosen:
		j.refill(known)
	case !holdsRows, j.span.from.isBeginning(), j.LastValue != "" && (known == nil || j.Job.KeepLastValue):
	case known == nil:
		j.warnIfPublished("%s may hold rows that the job has no record of, and is overwritten with only the rows since %s. To import its earlier rows again, "+
			"find their FROM in 'sqoop job --history %s', and give that as --last-value after the --.", j.place(), j.span.from.Shown, j.Job.Name)
	case known.From.Shown != j.span.from.Shown:
		j.warnIfPublished("%s holds %d rows from %s to %s, and is overwritten with the rows since %s. To import those again, give --last-value '%s' after the --.",
			known.Place, known.Rows, known.From.describe(), known.To.describe(), j.span.from.Shown, cmp.Or(known.From.Shown, noValue))
	}
	return nil
}

func (j *journal) refill(known *fill) {
	j.span.from = known.From
	j.span.refilled = known
	if known.To.Shown == j.checkpoint.LastValue && !j.Job.KeepLastValue {
		j.log.Infof("The job's last run filled %s, so this run begins where that did, at %s.", known.Place, known.From.describe())
		return
	}
	j.span.to = &known.To
	j.span.keepsCheckpoint = true
	j.log.Infof("An earlier run filled %s from %s to %s, so this run reads that range again.", known.Place, known.From.describe(), known.To.describe())
}

const fixedPlace = "The job is incremental and overwrites %s in every run, so that holds only the last run's rows. " +
	"To keep all rows, use --merge-key in place of overwriting, or name a new partition after the -- of each run."

func (j *journal) explainFixedPlace() {
	if j.memo.Done.Path == j.next.Path && !j.span.from.isBeginning() {
		j.warnIfPublished(fixedPlace, j.place())
	} else {
		j.log.Warnf(warning.OverwritingJob, fixedPlace, j.place())
	}
}

// findHeld returns what the job knows of the rows that the run would overwrite, or nil.
func (j *journal) findHeld(ctx context.Context) (known *fill, holdsRows bool, err error) {
	if i := j.findFill(); i >= 0 {
		return new(j.memo.Done.Fills[i]), true, nil
	}
	files, isFiles := j.sink.(fileSink)
	if !isFiles {
		return nil, false, nil
	}
	entries, err := listHeld(ctx, files)
	if err != nil {
		// HiveServer2 can load a place that we can't read.
		j.log.Debugf("Cannot list the files of %s: %v", j.place(), err)
		return nil, true, context.Cause(ctx)
	}
	if len(entries) == 0 {
		return nil, false, nil
	}
	known = j.findInHistory(entries)
	if known == nil || j.DryRun != nil {
		return known, true, nil
	}
	// The files are about to be replaced, and their times with them.
	j.memo.Done.Fills = append(j.memo.Done.Fills, *known)
	return known, true, j.save()
}

func listHeld(ctx context.Context, files fileSink) ([]storage.Info, error) {
	dir, err := files.dataDir(ctx)
	if err != nil || dir.FS == nil {
		return nil, err
	}
	entries, err := dir.FS.List(dir.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	isHidden := func(entry storage.Info) bool {
		return strings.HasPrefix(entry.Name, ".") || strings.HasPrefix(entry.Name, "_")
	}
	return slices.DeleteFunc(entries, isHidden), err
}

// findInHistory is for a partition that an earlier release filled. It looks for the one run during which all its files were written.
func (j *journal) findInHistory(entries []storage.Info) *fill {
	for _, skew := range []time.Duration{0, clockSkew} {
		writers := slices.DeleteFunc(slices.Clone(j.Job.History), func(past PastRun) bool {
			filledAnother := slices.ContainsFunc(j.memo.Done.Fills, func(f fill) bool { return f.To.Shown == past.To })
			return filledAnother || slices.ContainsFunc(entries, func(entry storage.Info) bool {
				return entry.ModTime.Before(past.Started.Add(-skew)) || entry.ModTime.After(past.Started.Add(past.Took+skew))
			})
		})
		if len(writers) == 1 {
			return &fill{
				Place: j.place(),
				From:  mark{Shown: writers[0].From},
				To:    mark{Shown: writers[0].To},
				Rows:  writers[0].Rows,
			}
		}
	}
	return nil
}

// noteRows completes the run's outcome, before anything is published.
func (j *journal) noteRows(rows int64) {
	j.next.Rows = rows
	if j.Job == nil || j.Incremental == "" || j.Hive == nil {
		return
	}
	if earlier := j.span.refilled; earlier != nil && rows < earlier.Rows {
		j.log.Warnf(warning.RowsReplaced, "%s held %d rows, and the source now has only %d in that range. The others were deleted, have a later %s now, "+
			"or are left out by this run's flags.", earlier.Place, earlier.Rows, rows, j.CheckColumn)
	}
	filled := fill{Place: j.place(), From: j.span.from, To: j.next.Reached, Rows: rows}
	fills := slices.Clone(j.memo.Done.Fills)
	isOneRange := !j.merges
	if i := j.findFill(); i >= 0 {
		if !j.overwrites() {
			isOneRange = isOneRange && fills[i].To.Shown == filled.From.Shown
			filled.From = fills[i].From
			filled.Rows += fills[i].Rows
		}
		fills = slices.Delete(fills, i, i+1)
	}
	if isOneRange {
		fills = append(fills, filled)
	}
	j.next.Fills = fills[max(len(fills)-mostFills, 0):]
}
