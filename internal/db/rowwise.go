package db

import (
	"slices"
	"strings"

	"sqoop/internal/record"
)

// RowStatements write one row, with ? for its values. The columns are those values' indexes in the row.
type RowStatements struct {
	Update, Insert               string
	UpdateColumns, InsertColumns []int
}

// NewRowStatements calls a procedure in place of the insert.
func NewRowStatements(d Dialect, request LoadRequest) (s RowStatements) {
	all, keys, others := request.Names(d)
	for i := range all {
		s.InsertColumns = append(s.InsertColumns, i)
	}
	assignments := Each(others, "%s = ?", ", ")
	if len(others) == 0 && len(keys) > 0 {
		assignments = keys[0] + " = " + keys[0]
	}
	s.UpdateColumns = append(slices.DeleteFunc(slices.Clone(s.InsertColumns), request.IsKey), slices.Sorted(slices.Values(request.Keys))...)
	s.Update = "UPDATE " + request.Target.SQL + " SET " + assignments + " WHERE " + Each(keys, "%s = ?", " AND ")
	s.Insert = "INSERT INTO " + request.Target.SQL + " (" + strings.Join(all, ", ") + ") VALUES (" + Each(all, "?", ", ") + ")"
	if request.Target.IsProcedure {
		s.Insert = "CALL " + request.Target.SQL + "(" + Each(all, "?", ", ") + ")"
	}
	return s
}

// LoadRowwise runs a statement or two for each row. exec returns the number of rows that one found.
func LoadRowwise(
	d Dialect, request LoadRequest, rows Batch, exec func(sql string, columns []int, row []record.Value) (int64, error),
) (counts Counts, err error) {
	s := NewRowStatements(d, request)
	keys := request.Keys
	err = rows.EachRow(request.Columns, func(index int, row []record.Value) (err error) {
		var found int64
		if len(keys) > 0 {
			found, err = exec(s.Update, s.UpdateColumns, row)
		}
		switch {
		case err != nil, found > 0:
		case len(keys) > 0 && !request.InsertsUnmatched:
			counts.Unmatched++
		default:
			found, err = exec(s.Insert, s.InsertColumns, row)
			if found == 0 && !request.Target.IsProcedure {
				counts.Discarded++
			}
		}
		if err != nil {
			return &RowError{Row: index, Err: err}
		}
		return nil
	})
	return counts, err
}
