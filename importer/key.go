package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// splitKey is what the rows are shared out by. Its zero value reads them all as one part.
type splitKey struct {
	// inner stands in the mappers' conditions. outer is the same key in a query over the selection,
	// and is empty if a user's query does not return it.
	inner, outer string
	// column has no Type if only the bounds will tell.
	column  record.Column
	byPages bool
}

const identifier = "(?:[\\pL_][\\pL\\pN_$]*|`[^`]+`|\"[^\"]+\")"

var (
	plainName = regexp.MustCompile(`^` + identifier + `$`)
	qualifier = regexp.MustCompile(`'[^']*'|` + identifier + `\.`)
)

// unqualified drops the table names from an expression, since they mean nothing outside the user's query.
func unqualified(expression string) string {
	return qualifier.ReplaceAllStringFunc(expression, func(match string) string {
		if match[0] == '\'' {
			return match
		}
		return ""
	})
}

func (r *run) chooseKey(ctx context.Context, conn db.Conn, s *selection) (splitKey, error) {
	if r.direct != nil && r.direct.OneStream && r.BoundaryQuery == "" {
		r.log.Infof("With --direct this database gives one file, as it does in Sqoop. Without --direct the mappers work in parallel.")
		return splitKey{}, nil
	}
	if r.Mappers == 1 && r.BoundaryQuery == "" && r.SplitLimit <= 0 {
		return splitKey{}, nil
	}
	switch {
	case r.SplitBy != "":
		return r.namedKey(ctx, conn, s, r.SplitBy)
	case s.table != nil && len(s.table.PrimaryKey) > 0:
		if len(s.table.PrimaryKey) > 1 {
			r.log.Infof("The primary key of %s has several columns. Splitting by the first, %s.", r.Table, s.table.PrimaryKey[0])
		}
		return r.namedKey(ctx, conn, s, r.source.Quote(s.table.PrimaryKey[0]))
	case r.BoundaryQuery != "":
		return splitKey{}, errors.New("--boundary-query has no column to bound; name it with --split-by")
	case r.Mappers == 1:
		return splitKey{}, nil
	case s.table != nil && s.table.Pages != nil && r.SplitStrategy == SplitBalanced:
		if r.Consistency == ConsistencyNone {
			return splitKey{}, errors.New("a table with no key is split by its pages, which needs one snapshot; drop --consistency none, or use --split-by")
		}
		return splitKey{inner: s.table.Pages.Key, byPages: true}, nil
	case r.AutoResetToOneMapper:
		r.log.Warnf(warning.FewerMappers, "Split by column not provided or can't be inferred.  Resetting to one mapper")
		return splitKey{}, nil
	}
	remedy := "name a column with --split-by, or use -m 1"
	if s.table.Pages != nil {
		remedy += " or --split-strategy balanced"
	}
	//nolint:staticcheck // scripts match Sqoop's words
	return splitKey{}, fmt.Errorf("No primary key could be found for table %s; %s", r.Table, remedy)
}

// namedKey makes a split key of what a user gave.
func (r *run) namedKey(ctx context.Context, conn db.Conn, s *selection, given string) (splitKey, error) {
	if s.table == nil && r.BoundaryQuery != "" && record.Find(s.available, given) < 0 && record.Find(s.available, unqualified(given)) < 0 {
		return splitKey{inner: given}, nil
	}
	key, err := r.findKey(ctx, conn, s, "--split-by", given)
	if err != nil {
		if s.table == nil && !errors.Is(err, db.ErrConnectionLost) {
			err = fmt.Errorf("%w, or give --boundary-query", err)
		}
		return key, err
	}
	key.outer, _ = r.source.SplitKey(key.outer, key.column)
	key.inner, key.column = r.source.SplitKey(key.inner, key.column)
	return key, nil
}

const aliasEnd = `\s*(?:,|\bfrom\b)`

// aliasOf returns the name under which a query returns a qualified column, or "".
func aliasOf(column, query string, columns []record.Column) string {
	pattern, err := regexp.Compile(`(?i)(?:\bselect|\bdistinct|,)\s*` + regexp.QuoteMeta(column) + `\s+(?:as\s+)?(` + identifier + `)` + aliasEnd)
	if err != nil || unqualified(column) == column {
		return ""
	}
	if match := pattern.FindStringSubmatch(query); match != nil && record.Find(columns, match[1]) >= 0 {
		return match[1]
	}
	return ""
}

// findKey quotes a flag's value if it names a column, and takes anything else as SQL.
func (r *run) findKey(ctx context.Context, conn db.Conn, s *selection, flag, given string) (key splitKey, err error) {
	key.inner = given
	key.outer = given
	if s.table == nil {
		key.outer = cmp.Or(aliasOf(given, r.Query, s.available), unqualified(given))
	}
	if i := record.Find(s.available, given); i >= 0 {
		key.column = s.available[i]
		key.inner, key.outer = r.source.Quote(key.column.Name), r.source.Quote(key.column.Name)
	} else if i := record.Find(s.available, key.outer); i >= 0 {
		key.column = s.available[i]
		key.outer = r.source.Quote(s.available[i].Name)
	} else {
		key.column, err = describeKey(ctx, conn, s, flag, key.outer)
	}
	return key, err
}

func describeKey(ctx context.Context, conn db.Conn, s *selection, flag, expression string) (record.Column, error) {
	columns, err := conn.Describe(ctx, "SELECT "+expression+" "+s.from("")+" AND "+nothing)
	switch {
	case err == nil && len(columns) == 1:
		return columns[0], nil
	case err == nil:
		return record.Column{}, fmt.Errorf("%s takes one column, not %s", flag, expression)
	case errors.Is(err, db.ErrConnectionLost):
		return record.Column{}, err
	case plainName.MatchString(expression):
		err = errNoColumn(flag, expression, s.available)
	default:
		err = fmt.Errorf("%s %s failed: %w", flag, expression, err)
	}
	if s.table == nil {
		err = fmt.Errorf("%w; select it in the query", err)
	}
	return record.Column{}, err
}
