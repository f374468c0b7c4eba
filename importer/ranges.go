package importer

import (
	"context"
	"errors"
	"fmt"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
	"sqoop/split"
)

// kinds lists the types whose ranges can be computed.
var kinds = map[record.Type]split.Kind{
	record.Boolean: split.Integer, record.TinyInt: split.Integer, record.Int: split.Integer, record.BigInt: split.Integer,
	record.UnsignedBigInt: split.Integer, record.Decimal: split.Decimal, record.Float: split.Float, record.Double: split.Float,
	record.Date: split.Date, record.Time: split.Time, record.Timestamp: split.Timestamp, record.Instant: split.Timestamp,
}

// cutter finds the ranges of one key.
type cutter struct {
	*run
	conn db.Conn
	*selection
	ranges split.Plan
}

// cut plans the parts. Unless the selection is divisible there is one, which keeps to any bounds that the user gave.
func (r *run) cut(ctx context.Context, conn db.Conn, s *selection, divisible bool) (split.Plan, error) {
	c := &cutter{
		run:       r,
		conn:      conn,
		selection: s,
		ranges:    split.Plan{Key: s.key.inner, NotNull: s.table != nil && s.key.column.NotNull},
	}
	if s.key.inner == "" || !divisible && r.BoundaryQuery == "" {
		return c.ranges, nil
	}
	if s.key.byPages {
		return c.byPages(), nil
	}
	low, high, err := c.bounds(ctx)
	if err != nil || !divisible {
		return c.ranges, err
	}
	if independent, err := s.hasRowsOutsideConditions(ctx, conn); err != nil {
		return c.ranges, err
	} else if independent {
		c.log.Warnf(warning.FewerMappers, "The query returns rows even when $CONDITIONS is false, so each mapper would write them. Using one mapper. For more, %s.", conditionsRemedy)
		return c.ranges, nil
	}
	cuts, err := c.cuts(ctx, low, high)
	if err == nil {
		cuts, err = conn.SafeCuts(ctx, c.key.column, cuts)
	}
	for _, cut := range cuts {
		c.ranges.Cuts = append(c.ranges.Cuts, c.source.Literal(c.key.column.Type, cut))
	}
	return c.ranges, err
}

func (c *cutter) byPages() split.Plan {
	pages := c.table.Pages
	c.ranges.NotNull = true
	for i, parts := int64(1), min(int64(c.Mappers), pages.Count); i < parts; i++ {
		c.ranges.Cuts = append(c.ranges.Cuts, pages.Literal(pages.Count*i/parts))
	}
	return c.ranges
}

// bounds returns NULLs where there are no rows, and where the cuts will be sampled so that no bounds are needed.
func (c *cutter) bounds(ctx context.Context) (low, high record.Value, err error) {
	sql := trimSQL(c.BoundaryQuery)
	if sql == "" {
		isUndeclared := c.key.column.SQLType == ""
		if !isUndeclared && (kinds[c.key.column.Type] == 0 || c.SplitStrategy == SplitBalanced) {
			return low, high, nil
		}
		sql = fmt.Sprintf("SELECT MIN(%[1]s), MAX(%[1]s) %s", c.key.outer, c.from(""))
	}
	c.log.As("db.DataDrivenDBInputFormat").Infof("BoundingValsQuery: %s", sql)
	var first []record.Value
	columns, err := c.conn.Read(ctx, db.Query{SQL: sql}, func(row []record.Value) error {
		if first != nil {
			return errors.New("it returned more than one row")
		}
		first = db.Keep(row)
		return nil
	})
	if err != nil {
		return low, high, fmt.Errorf("the boundary query failed: %w", err)
	}
	if len(first) < 2 {
		return low, high, errors.New("the boundary query must return one row, with the least and the greatest value")
	}
	if c.key.column.SQLType == "" {
		c.key.column = columns[0]
	}
	low, high = widened(first[0], columns[0]), widened(first[1], columns[1])
	if c.BoundaryQuery != "" {
		c.closeEnds(low, high)
	}
	return low, high, nil
}

// widened gives a 32-bit float all its digits, since the server compares it with a literal as a double.
func widened(v record.Value, column record.Column) record.Value {
	if !v.IsNull() && column.Type == record.Float {
		if f, err := v.Float64(32); err == nil {
			v.SetFloat(f)
		}
	}
	return v
}

// closeEnds leaves out the rows beyond a user's bounds. Two NULLs bound nothing, and leave only the NULL keys.
func (c *cutter) closeEnds(low, high record.Value) {
	if low.IsNull() && high.IsNull() {
		c.ranges.Low = "NULL"
		c.ranges.High = "NULL"
	}
	if !low.IsNull() {
		c.ranges.Low = c.source.Literal(c.key.column.Type, low.String())
	}
	if !high.IsNull() {
		c.ranges.High = c.source.Literal(c.key.column.Type, high.String())
	}
}

// cuts computes equal ranges where it can, and otherwise has the server order a sample.
func (c *cutter) cuts(ctx context.Context, low, high record.Value) ([]string, error) {
	kind := kinds[c.key.column.Type]
	if c.SplitLimit > 0 && (kind == 0 || kind == split.Decimal || kind == split.Float) {
		c.log.Warnf(warning.NoEffect, "--split-limit applies only to integers, dates and times, as in Sqoop, and %s is a %s.", c.key.inner, c.key.column.Type)
	}
	if kind != 0 && c.SplitStrategy == SplitEqual {
		if low.IsNull() && high.IsNull() {
			return nil, nil
		}
		cuts, err := split.Cuts(split.Config{
			Kind:   kind,
			Min:    low.String(),
			Max:    high.String(),
			Ranges: c.Mappers,
			Limit:  c.SplitLimit,
		})
		if !errors.Is(err, split.ErrNotFinite) {
			return cuts, err
		}
	}
	if c.key.outer == "" {
		c.log.Warnf(warning.FewerMappers, "The query does not return %s, so its values can't be sampled. Using one mapper.", c.key.inner)
		return nil, nil
	}
	c.ranges.Unordered = kind == 0
	return c.sampledCuts(ctx, kind)
}
