// Package splitplan shares a selection's rows out between the mappers. It chooses the key, and asks the server where
// to cut it. The arithmetic is in the package split.
package splitplan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sqoop/internal/db"
	"sqoop/internal/logline"
	"sqoop/internal/record"
	"sqoop/internal/source/selection"
	"sqoop/internal/warning"
)

// MaxMappers is above any server's usual limit on connections.
const MaxMappers = 1000

// Options are the flags that concern splits.
type Options struct {
	Mappers int
	// By is --split-by, and Limit is --split-limit.
	By    string
	Limit int64
	// IsBalanced asks for about the same number of rows in each split, and not for equal ranges of the key.
	IsBalanced           bool
	BoundaryQuery        string
	AutoResetToOneMapper bool
}

// Planner plans the splits of one import.
type Planner struct {
	Options
	Dialect db.Dialect
	// Table is the name that the user gave, or "" for a query.
	Table string
	// IsOneStream is set if --direct gives one file on this server. HasNoSnapshot is set if the user has turned those off.
	IsOneStream, HasNoSnapshot bool
	Log                        logline.Logger
}

// Key is what the rows are shared out by. With its zero value they are all one split.
//
// Outer is empty if a user's query does not return the key. Column has no Type if only the bounds will tell.
type Key struct {
	selection.Key
	// ByPages is set if the key is the place where a row is stored.
	ByPages bool
}

// IsSet reports whether there is a key.
func (k Key) IsSet() bool { return k.Inner != "" }

// ChooseKey follows Sqoop: --split-by, or else the primary key's first column.
func (p Planner) ChooseKey(ctx context.Context, conn db.Conn, rows *selection.Selection) (Key, error) {
	if p.IsOneStream && p.BoundaryQuery == "" {
		p.Log.Infof("With --direct this database gives one file, as it does in Sqoop. Without --direct the mappers work in parallel.")
		return Key{}, nil
	}
	if p.Mappers == 1 && p.BoundaryQuery == "" && p.Limit <= 0 {
		return Key{}, nil
	}
	table := rows.Table
	switch {
	case p.By != "":
		return p.namedKey(ctx, conn, rows, p.By)
	case table != nil && len(table.PrimaryKey) > 0:
		if len(table.PrimaryKey) > 1 {
			p.Log.Infof("The primary key of %s has several columns. Splitting by the first, %s.", p.Table, table.PrimaryKey[0])
		}
		return p.namedKey(ctx, conn, rows, p.Dialect.Quote(table.PrimaryKey[0]))
	case p.BoundaryQuery != "":
		return Key{}, errors.New("--boundary-query has no column to bound; name it with --split-by")
	case p.Mappers == 1:
		return Key{}, nil
	case table != nil && table.Pages != nil && p.IsBalanced:
		if p.HasNoSnapshot {
			return Key{}, errors.New("a table with no key is split by its pages, which needs one snapshot; " +
				"drop --consistency none, or use --split-by")
		}
		return Key{Key: selection.Key{Inner: table.Pages.Key}, ByPages: true}, nil
	case p.AutoResetToOneMapper:
		p.Log.Warnf(warning.FewerMappers, "Split by column not provided or can't be inferred.  Resetting to one mapper")
		return Key{}, nil
	}
	remedy := "name a column with --split-by, or use -m 1"
	if table != nil && table.Pages != nil {
		remedy += " or --split-strategy balanced"
	}
	//nolint:staticcheck // scripts match Sqoop's words
	return Key{}, fmt.Errorf("No primary key could be found for table %s; %s", p.Table, remedy)
}

// namedKey makes a split key of what a user gave.
func (p Planner) namedKey(ctx context.Context, conn db.Conn, rows *selection.Selection, given string) (Key, error) {
	isQuery := rows.Table == nil
	isReturned := record.Find(rows.Available, given) >= 0 || record.Find(rows.Available, selection.Unqualified(given)) >= 0
	if isQuery && p.BoundaryQuery != "" && !isReturned {
		return Key{Key: selection.Key{Inner: given}}, nil
	}
	key, err := rows.FindKey(ctx, conn, "--split-by", given)
	if err != nil {
		if isQuery && !errors.Is(err, db.ErrConnectionLost) {
			err = fmt.Errorf("%w, or give --boundary-query", err)
		}
		return Key{}, err
	}
	key.Outer, _ = p.Dialect.SplitKey(key.Outer, key.Column)
	key.Inner, key.Column = p.Dialect.SplitKey(key.Inner, key.Column)
	return Key{Key: key}, nil
}

// MayChange reports whether an update could move a row from one split to another.
// It trusts only a table's primary key to stay as it is.
func (p Planner) MayChange(ctx context.Context, conn db.Conn, rows *selection.Selection, key Key) (bool, error) {
	switch {
	case !key.IsSet():
		return false, nil
	case key.ByPages:
		return true, nil
	case rows.Table == nil:
		isOwnKey, err := p.splitsQueryByOwnKey(ctx, conn, rows)
		return !isOwnKey, err
	case p.By == "":
		return false, nil
	}
	i := record.Find(rows.Available, p.By)
	return i < 0 || !slices.Contains(rows.Table.PrimaryKey, rows.Available[i].Name), nil
}

// splitsQueryByOwnKey is false for a join, whose row can pass from one primary key to another.
func (p Planner) splitsQueryByOwnKey(ctx context.Context, conn db.Conn, rows *selection.Selection) (bool, error) {
	tracer, canTrace := conn.(db.KeyTracer)
	column := record.Find(rows.Available, selection.Unqualified(p.By))
	if !canTrace || column < 0 {
		return false, nil
	}
	return tracer.IsOwnKey(ctx, rows.Statement.With(selection.Everything), column)
}
