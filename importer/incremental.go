package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// increment is what an incremental run reads.
type increment struct {
	// rows is nil if there is nothing to do.
	rows *selection
	next mark
}

// bounder finds the bounds of one incremental run.
type bounder struct {
	*run
	conn db.Conn
	*selection
	checkSQL db.CheckColumnSQL
	// start is where the run begins, and lower its bound, which is nil for a first run.
	start mark
	lower *bound
}

func (r *run) newBounder(ctx context.Context, conn db.Conn, s *selection, start mark) (b *bounder, err error) {
	b = &bounder{run: r, conn: conn, selection: s, start: start}
	if err := b.checkSource(ctx); err != nil {
		return nil, err
	}
	b.checkSQL = r.source.CheckColumnSQL(b.check.column)
	b.lower, err = b.parseBound(ctx, cmp.Or(start.Exact, start.Shown))
	return b, err
}

// findIncrement returns only once every row in the increment has been committed, so a snapshot taken afterwards has them all.
func (r *run) findIncrement(ctx context.Context, conn db.Conn, s *selection, start mark) (inc increment, err error) {
	b, err := r.newBounder(ctx, conn, s, start)
	if err != nil {
		return inc, err
	}
	s.isPartial = start.Exact != ""
	if r.Incremental == IncrementalAppend {
		inc, err = b.appended(ctx)
	} else {
		inc, err = b.modified(ctx)
	}
	if err == nil {
		err = b.countNulls(ctx)
	}
	if err == nil {
		err = b.countUnreadable(ctx)
	}
	if err == nil {
		err = b.countHiddenByLimit(ctx)
	}
	return inc, err
}

// selectRange selects the rows that a run from one last value to another imports.
func (r *run) selectRange(ctx context.Context, conn db.Conn, s *selection, from, to mark) (*selection, error) {
	b, err := r.newBounder(ctx, conn, s, from)
	if err != nil {
		return nil, err
	}
	upper, err := b.parseBound(ctx, cmp.Or(to.Exact, to.Shown))
	if upper == nil {
		return s.narrowed(nothing), err
	}
	return b.upTo(upper), nil
}

func (b *bounder) checkSource(ctx context.Context) error {
	if outside, err := b.hasRowsOutsideConditions(ctx, b.conn); err != nil {
		return err
	} else if outside {
		return errors.New("the query returns rows even when $CONDITIONS is false, so every run would import them again; " + conditionsRemedy)
	}
	if b.check.column.SQLType == "" {
		// SQLite types an expression by its value.
		_, columns, err := db.Rows(ctx, b.conn, "SELECT MAX("+b.check.outer+") "+b.from(""))
		if err != nil {
			return err
		}
		b.check.column.Type = columns[0].Type
	}
	switch t := b.check.column.Type; {
	case b.Incremental == IncrementalLastModified && !t.IsDated() && t != record.String:
		return fmt.Errorf("the check column %s is neither a timestamp nor a date, but %s; use --incremental append for a growing number", b.CheckColumn, t)
	case b.Incremental == IncrementalAppend && t == record.String:
		//nolint:staticcheck // Sqoop's words
		return fmt.Errorf("Character column (%s) can not be used to determine which rows to incrementally import; choose a number or a time", b.CheckColumn)
	case t == record.Binary, t == record.Boolean:
		return fmt.Errorf("the check column %s is %s; choose a number or a time", b.CheckColumn, t)
	}
	return nil
}

// isStamped reports whether the check column is taken to hold the time of writing.
func (b *bounder) isStamped() bool {
	return b.check.column.Type.IsDated() || b.Incremental == IncrementalLastModified
}

// condition compares the check column with a bound. Every row meets a nil one.
func (b *bounder) condition(operator string, with *bound) string {
	switch {
	case with == nil:
		return everything
	case b.isStamped():
		return b.checkSQL.Compare(b.check.inner, operator, with.moment)
	default:
		return b.check.inner + " " + operator + " " + b.source.Literal(b.check.column.Type, with.text)
	}
}

// upTo selects the rows from the lower bound to an upper one, with Sqoop's ends: (last, upper] or [last, upper).
func (b *bounder) upTo(upper *bound) *selection {
	if b.Incremental == IncrementalAppend {
		return b.between("<=", upper)
	}
	return b.between("<", upper)
}

func (b *bounder) beyondLower() string {
	return b.condition(map[IncrementalMode]string{IncrementalAppend: ">", IncrementalLastModified: ">="}[b.Incremental], b.lower)
}

func (b *bounder) between(operator string, upper *bound) *selection {
	var conditions []string
	if b.lower != nil {
		conditions = append(conditions, b.beyondLower())
	}
	if upper != nil {
		conditions = append(conditions, b.condition(operator, upper))
	}
	if len(conditions) == 0 {
		return b.selection
	}
	return b.narrowed(strings.Join(conditions, " AND "))
}

func (b *bounder) greatestSQL(among *selection) string {
	return "SELECT " + b.checkSQL.Greatest(b.check.outer) + " " + among.from("")
}

// greatest returns nil if there are no rows.
func (b *bounder) greatest(ctx context.Context, among *selection) (*bound, error) {
	row, err := db.Row(ctx, b.conn, b.greatestSQL(among))
	if err != nil {
		return nil, fmt.Errorf("cannot read the greatest %s: %w", b.CheckColumn, err)
	}
	if row[0].IsNull() {
		return nil, nil
	}
	value := widened(row[0], b.check.column)
	found := &bound{text: value.String()}
	isBound := db.IsBareNumber(b.check.column.Type, found.text) || b.check.column.Type == record.Time
	if b.isStamped() {
		found.moment, isBound = record.ParseDateTime(value.Bytes)
	}
	if !isBound && b.Incremental == IncrementalLastModified {
		return nil, nil // MySQL's zero date, or text
	}
	if !isBound {
		return nil, fmt.Errorf("the greatest %s is %s, which no later row can pass; leave that row out with --where", b.CheckColumn, value.Quoted())
	}
	return found, nil
}

// appended reads up to the greatest value.
func (b *bounder) appended(ctx context.Context) (increment, error) {
	b.log.Infof("Maximal id query for free form incremental import: %s", b.greatestSQL(b.upTo(nil)))
	b.log.Infof("Incremental import based on column %s", b.check.inner)
	upper, err := b.greatest(ctx, b.upTo(nil))
	if err == nil && upper != nil {
		err = b.checkGreatest(ctx, upper)
	}
	switch {
	case err != nil:
	case upper == nil:
		return b.nothingAppended(ctx)
	case b.isStamped():
		upper, err = b.settleAppendedStamps(ctx, upper)
	default:
		_, err = b.settle(ctx, b.upTo(upper), "")
	}
	if err != nil || upper == nil {
		return increment{next: b.start}, err
	}
	return b.announce(ctx, upper, upper)
}

// checkGreatest is for a check column such as x.id, which bounds the rows inside the query, and is measured in its result.
// If the result has another column under that name, its greatest value would skip rows.
func (b *bounder) checkGreatest(ctx context.Context, greatest *bound) error {
	if b.check.inner == b.check.outer {
		return nil
	}
	// The second look is for a row that was deleted meanwhile.
	for range 2 {
		if reached, err := b.conn.HasRows(ctx, b.narrowed(b.condition(">=", greatest)).from("")); reached || err != nil {
			return err
		}
		var err error
		greatest, err = b.greatest(ctx, b.upTo(nil))
		if greatest == nil {
			return err
		}
	}
	return fmt.Errorf("the query's column %s reaches %s, and %s does not, so they are different columns; "+
		"select %[3]s under a name of its own, and give that name as --check-column", b.check.outer, b.show(greatest), b.check.inner)
}

// nothingAppended tells a quiet table from one whose check column has gone backwards.
func (b *bounder) nothingAppended(ctx context.Context) (increment, error) {
	empty := increment{b.narrowed(nothing), b.start}
	if b.lower == nil {
		return empty, nil
	}
	whole := *b.selection
	whole.where = everything // --where may select other rows each night
	if reached, err := b.conn.HasRows(ctx, whole.narrowed(b.condition(">=", b.lower)).from("")); reached || err != nil {
		return increment{next: b.start}, err
	}
	greatest, err := b.greatest(ctx, &whole)
	if err != nil {
		return increment{}, err
	}
	state := "there are no rows"
	if greatest != nil {
		state = "the greatest is " + b.show(greatest)
	}
	report := fmt.Sprintf("The check column %s went backwards: the last value is %s, and %s. If the table was emptied or restored, its new rows are being missed",
		b.CheckColumn, b.start.Shown, state)
	if isSafe, err := b.drawsHigherIDs(ctx); err != nil {
		return increment{}, err
	} else if isSafe {
		b.log.Warnf(warning.NewestDeleted, "The check column %s went backwards: the last value is %s, and %s. The newest rows were deleted, and new ones still get higher ids.",
			b.CheckColumn, b.start.Shown, state)
		return increment{next: b.start}, nil
	}
	// A query's own conditions may leave no rows, and a user may choose a value that the table has yet to reach.
	wasReached := b.start.Exact != ""
	if b.Job != nil && (greatest != nil && (wasReached || !b.isStamped()) || wasReached && b.table != nil) {
		return increment{}, fmt.Errorf("%s; choose where to go on with 'sqoop job --set-last-value %s VALUE'", report, b.Job.Name)
	}
	b.log.Warnf(warning.LastValueAhead, "%s; give a lower last value.", report)
	return empty, nil
}

func (b *bounder) drawsHigherIDs(ctx context.Context) (bool, error) {
	if b.table == nil || b.table.IsView || !b.check.column.Type.IsInteger() || record.Find(b.available, b.CheckColumn) < 0 {
		return false, nil
	}
	drawn, err := b.conn.LastID(ctx, b.table, b.check.column.Name)
	if drawn == "" {
		return false, err
	}
	return b.conn.HasRows(ctx, "FROM (SELECT "+drawn+" AS id) t1 WHERE id >= "+b.lower.text)
}

// settle waits for the writers that may still add rows to a range.
func (b *bounder) settle(ctx context.Context, rows *selection, recent string) (db.OldestOpenWrite, error) {
	if b.DryRun != nil {
		return db.OldestOpenWrite{}, nil
	}
	request := db.WaitRequest{
		SQL:       b.statement.with(everything),
		Table:     b.table,
		From:      rows.from(""),
		Check:     b.check.outer,
		CheckName: b.check.column.Name,
		IsStamped: b.isStamped(),
		Recent:    recent,
		Timeout:   b.SettleTimeout,
		Log:       b.log,
	}
	for _, name := range b.MergeKey {
		if i := record.Find(b.columns, name); i >= 0 {
			request.Keys = append(request.Keys, b.source.Quote(b.columns[i].Name))
		}
	}
	return b.conn.WaitForWriters(ctx, request)
}

// announce logs the bounds. The next run begins at next, which only a merge can have below upper.
func (b *bounder) announce(ctx context.Context, upper, next *bound) (increment, error) {
	quote := ""
	if !b.check.column.Type.IsNumber() {
		quote = "'"
	}
	if err := b.localise(ctx, upper, next); err != nil {
		return increment{}, err
	}
	if b.lower != nil {
		b.log.Infof("Lower bound value: %s", quote+strings.Trim(b.start.Shown, "'")+quote)
	}
	b.log.Infof("Upper bound value: %s", quote+b.show(upper)+quote)
	return increment{b.upTo(upper), mark{Shown: b.show(next), Exact: b.exact(next)}}, nil
}

func (b *bounder) countNulls(ctx context.Context) error {
	if b.table != nil && b.check.column.NotNull {
		return nil
	}
	nulls, err := count(ctx, b.conn, "SELECT COUNT(*) "+b.narrowed(parenthesised(b.check.inner)+" IS NULL").from(""))
	if nulls > 0 {
		b.log.Warnf(warning.NullCheckColumn, "%s NULL in the check column %s, and no incremental run imports those; fill the column, or import them with --where.",
			english.Plural(int(nulls), "row has", "rows have"), b.CheckColumn)
	}
	return err
}

// countUnreadable costs a scan, and so runs only for a column that can hold something other than a time.
func (b *bounder) countUnreadable(ctx context.Context) error {
	if !b.isStamped() || b.checkSQL.Unreadable == nil {
		return nil
	}
	condition := b.checkSQL.Unreadable(parenthesised(b.check.outer))
	row, err := db.Row(ctx, b.conn, "SELECT COUNT(*), MIN("+b.check.outer+") "+b.from("")+" AND "+condition)
	if err != nil {
		return fmt.Errorf("cannot check the values of %s: %w", b.CheckColumn, err)
	}
	rows, err := row[0].Int64()
	if rows > 0 {
		b.log.Warnf(warning.UnreadableTime, "%s a value in the check column %s that can't be compared as a time, such as %s, so incremental runs may never import those. "+
			"Store the times like '2024-02-29 23:59:59', or compute such a column in a --query.",
			english.Plural(int(rows), "row has", "rows have"), b.CheckColumn, row[1].Quoted())
	}
	return err
}
