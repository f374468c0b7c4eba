package importer

import (
	"cmp"
	"context"
	"fmt"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
	"sqoop/split"
)

// plan is plain data. A mapper is a function of the plan and a part's number.
type plan struct {
	statement  statement
	predicates []string
	columns    []record.Column
	output
	baseName string
	// fileSize, if positive, divides the only part into files of about that many bytes of text.
	fileSize int64

	// isEqualSplit is set if the parts are equal ranges, which a skewed key fills unevenly.
	isEqualSplit bool
	// estimatedRows is the server's guess, or 0. countedRows is exact, and set only for validation.
	estimatedRows, countedRows int64
	// count is the SQL that gave countedRows.
	count string
}

// plan opens the snapshot first, so that the bounds and the count are those of the rows that will be read.
func (r *run) plan(ctx context.Context, s *selection, readers *readers) (_ *plan, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot plan the import of %s: %w", cmp.Or(r.Table, "the query"), err)
		}
	}()
	p := &plan{statement: s.statement, columns: s.columns, output: s.output, baseName: r.settings.baseName}
	if s.table != nil && s.where == everything {
		p.estimatedRows = s.table.Rows
	}
	divisible, err := r.openSnapshot(ctx, s, readers)
	if err != nil {
		return nil, err
	}
	conn := readers.spare
	ranges, err := r.cut(ctx, conn, s, divisible)
	if err != nil {
		return nil, err
	}
	p.predicates = ranges.Predicates()
	p.isEqualSplit = r.SplitStrategy == SplitEqual && !ranges.Unordered
	r.log.As("mapreduce.JobSubmitter").Infof("number of splits:%d", len(p.predicates))
	if r.direct != nil && r.direct.OneStream && len(p.predicates) == 1 {
		p.fileSize = r.DirectSplitSize
	}
	bounds := split.Plan{Key: ranges.Key, Low: ranges.Low, High: ranges.High}.Predicates()[0]
	countWhere := func(condition string) string {
		return "SELECT COUNT(*) FROM " + parenthesised(s.statement.with(condition)) + " t1"
	}
	if r.Incremental != "" && r.BoundaryQuery != "" {
		if outside, err := count(ctx, conn, countWhere("(NOT ("+bounds+"))")); err != nil {
			return nil, err
		} else if outside > 0 {
			r.log.Warnf(warning.OutsideBoundary, "--boundary-query leaves out %d of the new rows, and no later run will import them.", outside)
		}
	}
	if r.Validate != "" && r.DryRun == nil {
		p.count = countWhere(bounds)
		p.countedRows, err = count(ctx, conn, p.count)
	}
	return p, err
}

func count(ctx context.Context, conn db.Conn, sql string) (int64, error) {
	rows, _, err := db.Rows(ctx, conn, sql)
	if err != nil {
		return 0, fmt.Errorf("cannot count the rows: %w", err)
	}
	return rows[0][0].Int64()
}
