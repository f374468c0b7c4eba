package export

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sqoop/internal/db"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
	"sqoop/internal/suggest"
	"sqoop/internal/warning"
)

// plan says which columns are written, and from what.
type plan struct {
	db.LoadRequest
	// destination is set if Target is only the staging table.
	destination *db.Target
	// listed are the columns that a file without names has fields for, generated ones included.
	listed  []db.TargetColumn
	inputs  []input
	bytes   int64
	mappers int
	// writesEarly is set if rows may be committed before all have been read.
	writesEarly bool
}

func (r *run) plan(ctx context.Context, conn db.Conn, inputs []input) (p *plan, err error) {
	p = &plan{inputs: inputs, mappers: r.Mappers}
	if p.Target, err = conn.(db.BulkLoader).FindTarget(ctx, r.Table, r.Procedure); err != nil {
		return nil, err
	}
	if r.StagingTable != "" {
		p.destination = p.Target
		if p.Target, err = conn.(db.BulkLoader).FindTarget(ctx, r.StagingTable, ""); err != nil {
			return nil, err
		}
		if p.Target.ID == p.destination.ID {
			return nil, fmt.Errorf("--staging-table and --table are both %s", p.Target.SQL)
		}
		if p.Target.IsView {
			return nil, fmt.Errorf("--staging-table is emptied, and %s is a view, whose rows may be those of --table; name a table", p.Target.SQL)
		}
		for i, column := range p.destination.Columns {
			staged := findStaged(p.Target, column.Name)
			staged.IsGenerated = column.IsGenerated
			staged.Destination = &p.destination.Columns[i]
		}
	}
	if len(r.Columns) == 0 {
		p.listed = slices.DeleteFunc(slices.Clone(p.Target.Columns), func(c db.TargetColumn) bool { return c.IsInvisible })
	}
	for _, name := range r.Columns {
		i, err := findColumn(p.Target.Columns, "--columns", name)
		if err != nil {
			return nil, err
		}
		p.listed = append(p.listed, p.Target.Columns[i])
	}
	if err := r.chooseColumns(ctx, p); err != nil {
		return nil, err
	}
	if err := r.chooseKeys(p); err != nil {
		return nil, err
	}
	// Periodic commits hide the conflicts by which mappers would notice a repeated key.
	if p.Target.OneWriter || p.Target.NoTransactions != "" || r.commitEvery > 0 && len(p.Keys) > 0 {
		p.mappers = 1
	}
	p.writesEarly = r.commitEvery > 0 || p.Target.NoTransactions != "" || p.Target.IsProcedure
	if p.Target.NoTransactions != "" {
		r.log.Warnf(warning.NoRollback, "A failure can't be undone, since %s.", p.Target.NoTransactions)
	} else if p.destination != nil && p.destination.NoTransactions != "" {
		r.log.Warnf(warning.NoRollback, "A failure in the move from the staging table can't be undone, since %s.", p.destination.NoTransactions)
	}
	return p, nil
}

// findStaged overlooks letter case, as MySQL and SQLite do.
func findStaged(staging *db.Target, name string) *db.TargetColumn {
	if i := record.Find(plainColumns(staging.Columns), name); i >= 0 {
		return &staging.Columns[i]
	}
	return &db.TargetColumn{}
}

func plainColumns(columns []db.TargetColumn) []record.Column {
	plain := make([]record.Column, len(columns))
	for i, column := range columns {
		plain[i] = column.Column
	}
	return plain
}

func findColumn(columns []db.TargetColumn, flag, name string) (int, error) {
	i := record.Find(plainColumns(columns), name)
	if names := record.Names(plainColumns(columns)); i < 0 {
		return i, fmt.Errorf("%s names %s, which is not a column%s; the columns are %.300s", flag, name, suggest.Hint(name, names), strings.Join(names, ", "))
	}
	return i, nil
}

// chooseColumns leaves a column that no input has to its default.
func (r *run) chooseColumns(ctx context.Context, p *plan) error {
	isGiven := make([]bool, len(p.listed))
	for _, in := range p.inputs {
		fields, err := in.fields(ctx)
		if err != nil {
			return err
		}
		p.bytes += in.size()
		isUsed := make([]bool, len(fields))
		for i, column := range p.listed {
			found := field.Find(fields, column.Name)
			if p.Target.IsProcedure && len(fields) == len(p.listed) {
				found = i // parameters have names of their own
			}
			isGiven[i] = isGiven[i] || found >= 0 || fields == nil
			if found >= 0 {
				isUsed[found] = true
			}
		}
		if len(fields) > 0 && len(r.Columns) > 0 && len(p.inputs) > 1 && !slices.Contains(isUsed, true) {
			return fmt.Errorf("%s has no field for any of --columns, so every value of its rows would be NULL; move it out of the input", in)
		}
		if unused := slices.Index(isUsed, false); unused >= 0 && len(r.Columns) == 0 && !in.isConstant(fields[unused].Name) {
			return fmt.Errorf("%s has the field %s, and the table has no such column; name those to export with --columns", in, fields[unused].Name)
		}
	}
	for i, column := range p.listed {
		switch {
		case column.IsGenerated:
		case isGiven[i] || len(p.inputs) == 0:
			p.Columns = append(p.Columns, column)
		case len(r.Columns) > 0 || p.Target.IsProcedure:
			return fmt.Errorf("%s has no field for %s", p.inputs[0], column.Name)
		}
	}
	if len(p.Columns) == 0 {
		return fmt.Errorf("none of the columns of %s can be written", p.Target.SQL)
	}
	return nil
}

func (r *run) chooseKeys(p *plan) error {
	var names []string
	for _, name := range r.UpdateKey {
		i, err := findColumn(p.Columns, "--update-key", name)
		if err != nil {
			return err
		}
		if !p.IsKey(i) {
			p.Keys = append(p.Keys, i)
			names = append(names, p.Columns[i].Name)
		}
	}
	p.KeysAreUnique = slices.ContainsFunc(p.Target.UniqueKeys, func(key []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(key)), slices.Sorted(slices.Values(names)))
	})
	if len(p.Keys) > 0 && !r.AllowInsert {
		for i := range p.Columns {
			p.Columns[i].ReplacesZero = false // only an insert does
		}
	}
	switch p.InsertsUnmatched = r.AllowInsert && len(p.Keys) > 0; {
	case r.AllowInsert && len(p.Keys) == 0:
		r.log.Warnf(warning.NoEffect, "--update-mode has no effect without --update-key, as in Sqoop. Every row is inserted.")
	case len(p.Keys) == len(p.Columns) && !r.AllowInsert:
		return errors.New("every column is in --update-key, so there is nothing to update")
	case len(p.Keys) > 0 && p.Target.HasChildren:
		p.mappers = 1
		r.log.Warnf(warning.NoUniqueKey, "No unique index covers the tables that inherit from %s, so one connection writes.", p.Target.SQL)
	case len(p.Keys) > 0 && !p.KeysAreUnique && !p.Target.OneWriter:
		// Only an index keeps two mappers from both inserting one key.
		p.mappers = 1
		r.log.Warnf(warning.NoUniqueKey, "No unique index has exactly the columns of --update-key, so one connection writes. On MySQL, allowinsert matches by the table's own unique keys, if it has any.")
	}
	return nil
}
