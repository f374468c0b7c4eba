package importer

import (
	"context"
	"regexp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// findCheck finds the check column, and decides where its bounds go.
//
// A plain name means the query's result, so the bounds go around the query. They go in place of $CONDITIONS only where that
// is proven to mean the same, which keeps a LIMIT counting new rows. A name such as x.id exists only inside.
func (r *run) findCheck(ctx context.Context, conn db.Conn, s *selection) (err error) {
	s.check, err = r.findKey(ctx, conn, s, "--check-column", r.CheckColumn)
	if err != nil || s.table != nil || s.check.inner != s.check.outer {
		return err
	}
	if s.passesCheckThrough() {
		// The name may still be ambiguous between two tables.
		s.checksOutside, err = r.failsInside(ctx, conn, s)
	} else {
		s.checksOutside = true
	}
	if err != nil || !s.checksOutside {
		return err
	}
	// MySQL gives some columns of a derived table other types than it gives the query's own.
	columns, err := conn.Describe(ctx, s.narrowed(nothing).statement.with(nothing))
	for i := range min(len(columns), len(s.columns)) {
		columns[i].Name = s.columns[i].Name
		s.columns[i] = columns[i]
	}
	return err
}

// passesCheckThrough reports whether every column in the check column's expression comes unchanged from the query's tables.
func (s *selection) passesCheckThrough() bool {
	tokens, ok := tokenize(s.check.outer)
	query := s.statement.with(conditions)
	for _, column := range s.available {
		if slices.ContainsFunc(tokens, func(t token) bool { return t.spells(column.Name) }) && !passesThrough(query, column.Name) {
			return false
		}
	}
	return ok
}

// failsInside reports whether the server refuses the check column in place of $CONDITIONS.
func (r *run) failsInside(ctx context.Context, conn db.Conn, s *selection) (bool, error) {
	if !joinsTables(s.statement.with(conditions)) {
		return false, nil
	}
	// A refusal would end the transaction of conn on PostgreSQL.
	if !r.source.IsEmbedded() {
		spare, err := r.source.Connect(ctx)
		if err != nil {
			return false, err
		}
		defer spare.Close()
		conn = spare
	}
	_, refusal := conn.Describe(ctx, s.statement.with(parenthesised(s.check.inner)+" IS NULL"))
	return refusal != nil, context.Cause(ctx)
}

// joinsTables errs towards yes.
func joinsTables(query string) bool {
	tokens, _ := tokenize(query)
	from := slices.IndexFunc(tokens, func(t token) bool { return t.is("from") })
	return slices.ContainsFunc(tokens[from+1:], func(t token) bool { return t.is("join", "straight_join", "apply") || t.text == "," })
}

// mayLimit only decides whether rows are counted.
var mayLimit = regexp.MustCompile(`(?i)\b(limit|fetch|top|rownum)\b`)

// countHiddenByLimit is for a query that is bounded from outside, where its LIMIT picks among old rows too.
func (b *bounder) countHiddenByLimit(ctx context.Context) error {
	if !b.checksOutside || b.lower == nil || !mayLimit.MatchString(b.Query) {
		return nil
	}
	// The name may not exist inside, and a refusal would end the transaction of b.conn on PostgreSQL.
	conn, err := b.source.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	inside := *b.selection
	inside.checksOutside = false
	row, err := db.Row(ctx, conn, "SELECT COUNT(*) "+inside.narrowed(b.beyondLower()).from("")+" AND "+b.beyondLower())
	if err != nil {
		return context.Cause(ctx)
	}
	return b.warnOfLimit(ctx, row[0])
}

func (b *bounder) warnOfLimit(ctx context.Context, countedInside record.Value) error {
	inside, err := countedInside.Int64()
	if err != nil {
		return err
	}
	outside, err := count(ctx, b.conn, "SELECT COUNT(*) "+b.upTo(nil).from(""))
	if err == nil && inside > outside {
		b.log.Warnf(warning.LimitedQuery, "The query limits its rows before %s bounds them, which hides at least %s. "+
			"Drop the limit, or name the check column with its table, as in t.%[1]s, to bound the rows first.",
			b.CheckColumn, english.Plural(int(inside-outside), "new row", ""))
	}
	return err
}
