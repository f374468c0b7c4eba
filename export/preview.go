package export

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sqoop/internal/dryrun"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
)

// printPlan is a dry run. It reads no row.
func (r *run) printPlan(ctx context.Context, p *plan) (err error) {
	var sheet dryrun.Sheet
	var fields []field.Field
	source := r.Dir
	if r.Hive != nil {
		source = "the Hive table " + strings.TrimPrefix(r.Hive.Database+"."+r.Hive.Table, ".")
	}
	sheet.Factf("Source", "%s: %s", source, dryrun.Size(len(p.inputs), p.bytes))
	if len(p.inputs) > 0 {
		if fields, err = p.inputs[0].fields(ctx); err != nil {
			return err
		}
		if first, isFile := p.inputs[0].(*file); isFile {
			reader, content, err := first.openAs(ctx, format.Spec{})
			if err != nil {
				return err
			}
			_ = content.Close()
			sheet.Factf("Format", "%s", dryrun.Format(reader.Spec))
		}
	}
	sheet.Factf("Target", "%s", r.describeWrites(p))
	commits := "once all have succeeded"
	if p.Target.NoTransactions != "" {
		commits = "each row at once, since " + p.Target.NoTransactions
	} else if r.commitEvery > 0 {
		commits = fmt.Sprintf("every %d rows", r.commitEvery*r.batchRows)
	}
	sheet.Factf("Mappers", "up to %d, which commit %s", p.mappers, commits)
	sheet.Table("Columns", p.columnRows(fields))
	if err = sheet.Print(r.DryRun); err == nil && p.destination != nil && !r.ClearStagingTable {
		err = r.checkStaging(ctx, p)
	}
	return err
}

func (r *run) describeWrites(p *plan) string {
	switch {
	case p.Target.IsProcedure:
		return "a call of " + p.Target.SQL + " for each row"
	case p.destination != nil:
		return p.destination.SQL + ", which gets the rows through " + p.Target.SQL
	case p.InsertsUnmatched:
		return p.Target.SQL + ", whose rows are updated or inserted by " + strings.Join(r.UpdateKey, ", ")
	case len(p.Keys) > 0:
		return p.Target.SQL + ", whose rows are updated by " + strings.Join(r.UpdateKey, ", ")
	default:
		return p.Target.SQL + ", into which the rows are inserted"
	}
}

// columnRows takes no fields for files that have only places.
func (p *plan) columnRows(fields []field.Field) [][]string {
	rows := [][]string{{"COLUMN", "IN THE DATABASE", "IN THE FILES"}}
	for place, column := range p.listed {
		from := fmt.Sprintf("field %d", place+1)
		switch i := field.Find(fields, column.Name); {
		case column.IsGenerated:
			from = "not written, since it is generated"
		case fields == nil, p.Target.IsProcedure && len(fields) == len(p.listed):
		case i < 0:
			from = "absent, so it gets its default"
		default:
			from = fields[i].Name + " " + fields[i].TypeName()
		}
		rows = append(rows, []string{column.Name, cmp.Or(column.SQLType, column.TypeName()), from})
	}
	return rows
}
