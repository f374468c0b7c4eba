package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"sqoop/internal/args"
	"sqoop/internal/db"
	"sqoop/internal/warning"
)

// savedFlags are the Config's own if nothing is overridden.
func (r *run) savedFlags() SavedFlags {
	if r.Job.Saved != nil {
		return *r.Job.Saved
	}
	return SavedFlags{Table: r.Table, Where: r.Where, Query: r.Query, CheckColumn: r.CheckColumn}
}

// isTrial reports whether the run leaves both the job's last value and its target alone.
func (r *run) isTrial() bool {
	return r.Job != nil && r.Incremental != "" && r.Job.KeepLastValue && r.savedFlags().OverridesTarget
}

// addsRows reports whether a row that is imported twice is in the target twice.
func (r *run) addsRows() bool { return !r.merges && !r.overwrites() && r.HBase == nil }

// reviewOverrides warns of what this run's flags do to the job's later runs. It reads nothing unless they select other rows.
func (j *journal) reviewOverrides(ctx context.Context, conn db.Conn, inc increment) error {
	saved := j.savedFlags()
	own := j.ownStart()
	if j.span.refilled != nil {
		own = j.span.from
	}
	switch {
	case saved.CheckColumn == "":
		return nil
	case j.span.keepsCheckpoint:
		if saved.OverridesTarget || !j.addsRows() || saved.CheckColumn != j.CheckColumn {
			return nil
		}
		return j.countTakenEarly(ctx, conn, inc.rows, own)
	case saved.CheckColumn != j.CheckColumn:
		j.log.Warnf(warning.RowsSkipped, "This run moves the last value to %s, which is one of %s, and the job's next run compares %s with it. "+
			"To go back, run %s. --keep-last-value avoids this.", inc.next.describe(), j.CheckColumn, saved.CheckColumn, j.wayBack(own))
		return nil
	case saved.Table == j.Table && saved.Where == j.Where && saved.Query == j.Query && own.Shown == j.span.from.Shown:
		return nil
	}
	err := j.compareWithSaved(ctx, saved, own, inc)
	if err != nil && ctx.Err() == nil && !errors.Is(err, db.ErrConnectionLost) {
		// The job's own flags may be a placeholder that every run overrides.
		j.log.Warnf(warning.RowsSkipped, "This run moves the last value to %s, and the rows that the job's own flags select can't be counted, so it may skip some: %v.",
			inc.next.describe(), err)
		return nil
	}
	return err
}

func (j *journal) wayBack(to mark) string {
	return fmt.Sprintf("`sqoop job --set-last-value %s %s`", args.QuoteWord(j.Job.Name), args.QuoteWord(cmp.Or(to.Shown, noValue)))
}

// countTakenEarly is for a run that leaves the last value, and adds rows beyond it to the job's own target.
func (j *journal) countTakenEarly(ctx context.Context, conn db.Conn, rows *selection, own mark) error {
	b, err := j.newBounder(ctx, conn, rows, own)
	if err != nil {
		return err
	}
	early, err := count(ctx, conn, "SELECT COUNT(*) "+b.upTo(nil).from(""))
	if early > 0 {
		j.log.Warnf(warning.RowsRepeated, "This run adds %s beyond the last value, which it keeps, so the job's next run adds them to the same target again. "+
			"Give a trial its own target, and end a backfill at the last value with --where.", english.Plural(int(early), "row", ""))
	}
	return err
}

// compareWithSaved has its own connection, since the job's SQL may fail, and that ends a transaction on PostgreSQL.
func (j *journal) compareWithSaved(ctx context.Context, saved SavedFlags, own mark, inc increment) error {
	conn, err := j.source.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	usual := *j.run
	usual.Table = saved.Table
	usual.Where = saved.Where
	usual.Query = saved.Query
	usual.Columns = nil
	s, err := usual.describeSource(ctx, conn)
	if err != nil {
		return err
	}
	if err := usual.findCheck(ctx, conn, s); err != nil {
		return err
	}
	due, err := usual.selectRange(ctx, conn, s, own, inc.next)
	if err != nil {
		return err
	}
	if err := j.countSkipped(ctx, conn, due, own, inc); err != nil {
		return err
	}
	if !j.addsRows() || own.Shown == j.span.from.Shown {
		return nil
	}
	// A lower --last-value with a --where can move the last value back.
	again, err := usual.selectRange(ctx, conn, s, inc.next, own)
	if err != nil {
		return err
	}
	repeated, err := count(ctx, conn, "SELECT COUNT(*) "+again.from(""))
	if repeated > 0 {
		j.log.Warnf(warning.RowsRepeated, "This run moves the last value back from %s to %s, so the job's next run imports %s again. "+
			"To prevent that, run %s. --keep-last-value avoids this.", own.Shown, inc.next.describe(), english.Plural(int(repeated), "row", ""), j.wayBack(own))
	}
	return err
}

// countSkipped counts the rows that were due, and that the increment lacks.
func (j *journal) countSkipped(ctx context.Context, conn db.Conn, due *selection, own mark, inc increment) error {
	isOneTable, err := j.readsOwnTable(ctx, conn, due)
	if err != nil {
		return err
	}
	var skipped int64
	remedy := ""
	switch {
	case isOneTable:
		// NOT would miss the rows for which the condition is NULL.
		condition := due.where + " AND CASE WHEN " + inc.rows.where + " THEN 1 ELSE 0 END = 0"
		skipped, err = count(ctx, conn, "SELECT COUNT(*) FROM "+due.table.SQL+" WHERE "+condition)
		if !j.overwrites() {
			remedy = fmt.Sprintf(" To import only the skipped rows, run `sqoop job --exec %s --keep-last-value -- --last-value %s --where %s`.",
				args.QuoteWord(j.Job.Name), args.QuoteWord(cmp.Or(own.Shown, noValue)), args.QuoteWord(condition))
		}
	case due.table == nil && inc.rows.table == nil:
		skipped, err = countLacking(ctx, conn, due, inc.rows)
	default:
		skipped, err = count(ctx, conn, "SELECT COUNT(*) "+due.from(""))
	}
	if skipped > 0 {
		j.log.Warnf(warning.RowsSkipped, "This run moves the last value from %s to %s, past %s that the job would have imported, and that this run's flags leave out. "+
			"To go back, run %s; the next run then reads this run's rows again too.%s For a backfill or a trial, use --keep-last-value.",
			own.describe(), inc.next.describe(), english.Plural(int(skipped), "row", ""), j.wayBack(own), remedy)
	}
	return err
}

// readsOwnTable reports whether this run reads the table that the job's own flags name, in whichever spelling.
func (j *journal) readsOwnTable(ctx context.Context, conn db.Conn, own *selection) (bool, error) {
	if own.table == nil || j.whole.table == nil {
		return false, nil
	}
	saved, err := j.identify(ctx, conn, own)
	if err != nil {
		return false, err
	}
	given, err := j.identify(ctx, conn, j.whole)
	return saved.Database == given.Database && saved.Table == given.Table, err
}

// countLacking compares two queries, whose rows have no key, by the values of the check column and how often each occurs.
func countLacking(ctx context.Context, conn db.Conn, due, taken *selection) (int64, error) {
	losses := func(s *selection) string {
		return "(SELECT v, COUNT(*) AS n FROM (SELECT " + s.check.outer + " AS v " + s.from("") + ") t2 GROUP BY v)"
	}
	return count(ctx, conn, "SELECT CAST(COALESCE(SUM(d.n - COALESCE(t.n, 0)), 0) AS DECIMAL(18)) FROM "+losses(due)+" d LEFT JOIN "+losses(taken)+
		" t ON t.v = d.v WHERE d.n > COALESCE(t.n, 0)")
}
