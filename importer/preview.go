package importer

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"sqoop/internal/dryrun"
	"sqoop/internal/record"
)

// rehearse is a dry run. It takes no lock or snapshot, and waits for no writer.
func (r *run) rehearse(ctx context.Context, s *selection, readers *readers, journal *journal, result Result) error {
	refusal := r.sink.check()
	rows, err := r.narrow(ctx, readers.spare, s, journal, &result)
	var p *plan
	if rows != nil {
		p, err = r.plan(ctx, rows, readers)
	}
	if err != nil {
		return err
	}
	return cmp.Or(r.printPlan(s, p, journal, result), refusal, r.log.CheckStrict())
}

// printPlan takes nil for a run that finds no new rows.
func (r *run) printPlan(s *selection, p *plan, journal *journal, result Result) error {
	var sheet dryrun.Sheet
	if s.table == nil {
		sheet.Factf("Source", "a query")
	} else {
		sheet.Factf("Source", "the table %s", s.table.SQL)
	}
	sheet.Factf("Target", "%s", r.sink.describe())
	if cells := s.output.cells; cells == nil {
		sheet.Factf("Format", "%s", dryrun.Format(s.output.format))
	} else {
		var names []string
		for _, i := range cells.Key {
			names = append(names, s.columns[i].Name)
		}
		sheet.Factf("Row key", "%s", strings.Join(names, ", "))
	}
	if r.cluster != nil {
		sheet.Factf("Engine", "%s", r.cluster.Describe())
	}
	if r.Incremental != "" {
		sheet.Factf("Bounds", "%s from %s to %s; a run first waits for open writers", r.CheckColumn, cmp.Or(result.FirstValue, "the beginning"), cmp.Or(result.LastValue, noValue))
	}
	if journal.memo.Pending != nil {
		sheet.Factf("Note", "the job's last run was interrupted; if it had committed, the next begins where it ended")
	}
	previewOutput(&sheet, s)
	mappers := []string{"none, since there are no new rows"}
	if p != nil {
		mappers = nil
		for i, predicate := range p.predicates {
			mappers = append(mappers, fmt.Sprintf("%s: %s", p.fileName(i), p.statement.with(predicate)))
		}
	}
	sheet.Section("Mappers", mappers...)
	return sheet.Print(r.DryRun)
}

func previewOutput(sheet *dryrun.Sheet, s *selection) {
	rows := [][]string{{"COLUMN", "IN THE DATABASE", "IN THE FILES"}}
	layout := s.output.layout
	if layout != nil {
		rows[0] = append(rows[0], "IN HIVE")
	}
	if s.output.cells != nil {
		rows[0][2] = "IN HBASE"
	}
	for i, column := range s.columns {
		row := []string{column.Name, sqlTypeName(column), "-"}
		place := i
		inHive := ""
		if layout != nil {
			place, inHive = layout.Place(i)
		}
		if cells := s.output.cells; cells != nil {
			if cells.hasCell(i) {
				row[2] = cells.Target.Family + ":" + column.Name
			}
		} else if place >= 0 {
			stored := s.output.format.Fields[place]
			row[2] = stored.TypeName()
			if stored.Name != column.Name {
				row[2] += " as " + stored.Name
			}
		}
		rows = append(rows, append(row, inHive))
	}
	sheet.Table("Columns", rows)
	if layout != nil && layout.DDL != "" {
		sheet.Section("Hive DDL", layout.DDL)
	}
}

func sqlTypeName(c record.Column) string {
	if c.Type == record.Decimal && c.Precision > 0 && c.SQLType != "" && !strings.Contains(c.SQLType, "(") {
		return fmt.Sprintf("%s(%d,%d)", c.SQLType, c.Precision, c.Scale)
	}
	return sqlName(c)
}
