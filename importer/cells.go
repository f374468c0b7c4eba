package importer

import (
	"context"
	"fmt"
	"slices"

	"sqoop/internal/db"
	"sqoop/internal/format/text"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/hbase"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// cellLayout says how a row becomes HBase's cells, and where. It is plain data.
type cellLayout struct {
	Target hbase.Target
	// Key holds the indexes of the row key's columns, which get cells of their own only with AddsKey.
	Key                   []int
	AddsKey, DeletesNulls bool
	Properties            hadoopconf.Conf
	User                  string
}

func (l *cellLayout) hasCell(column int) bool { return l.AddsKey || !slices.Contains(l.Key, column) }

var bareKey = record.Loss{
	Kind:   warning.EmptyRow,
	What:   "named a row that had no other value, and HBase keeps no row without a cell",
	Remedy: "-D sqoop.hbase.add.row.key=true gives it one",
}

// cellOutlet puts each value as the text that a file would hold.
type cellOutlet struct{ client *hbase.Client }

func (o cellOutlet) write(ctx context.Context, m *mapper, conn db.Conn) error {
	writer := o.client.NewWriter(ctx, m.cells.Target)
	defer writer.Abort()
	err := m.readCells(ctx, conn, writer.Write)
	if err == nil {
		err = writer.Close()
	}
	m.part.cellBytes = writer.Bytes
	return err
}

// checkCells fails a strict run at the values that it would lose, by reading all rows once without writing them.
// HBase shows each row as it arrives, so afterwards is too late.
func (r *run) checkCells(ctx context.Context, p *plan, conn db.Conn) error {
	policy := r.log.Policy()
	if p.cells == nil || !policy.IsStrict() {
		return nil
	}
	r.log.Infof("HBase can't take rows back, so --strict checks them all before it writes any.")
	trial := &part{}
	for index := range p.predicates {
		m := &mapper{plan: p, index: index, part: trial, progress: func(int64, bool) {}, throttle: r.throttle}
		trial.rows = 0
		if err := m.readCells(ctx, conn, func([]byte, []hbase.Cell) error { return nil }); err != nil {
			return fmt.Errorf("cannot check the rows: %w", err)
		}
	}
	for _, w := range trial.losses.Warnings() {
		// The run itself counts the others.
		if policy.Forbids(w.Kind) {
			r.log.Warn(w)
		}
	}
	return r.log.CheckStrict()
}

// readCells hands each row's key and cells to put.
func (m *mapper) readCells(ctx context.Context, conn db.Conn, put func(key []byte, cells []hbase.Cell) error) error {
	layout := m.cells
	printers := make([]record.Converter, len(m.mapped))
	qualifiers := make([][]byte, len(m.mapped))
	for i, column := range m.mapped {
		printers[i] = text.ToField(column, m.format.Text, m.format.Zone, &m.part.losses)
		if layout.hasCell(i) {
			qualifiers[i] = []byte(column.Name)
		}
	}
	bare := m.part.losses.Counter(m.mapped[layout.Key[0]].Name, bareKey)
	var key []byte
	var cells []hbase.Cell
	return m.read(ctx, conn, func(_ []byte, row []record.Value) error {
		hasValue := false
		key = key[:0]
		cells = cells[:0]
		for i := range row {
			if v := &row[i]; !v.IsNull() {
				_ = printers[i](v)
				if v.Bytes == nil {
					v.Bytes = []byte{}
				}
				if qualifiers[i] != nil {
					cells = append(cells, hbase.Cell{Qualifier: qualifiers[i], Value: v.Bytes})
					hasValue = true
				}
			} else if layout.DeletesNulls {
				cells = append(cells, hbase.Cell{Qualifier: qualifiers[i]})
			}
		}
		for _, i := range layout.Key {
			if row[i].IsNull() {
				return m.mapped[i].Errorf("a NULL can't be a row key; leave such rows out with --where, or choose another --hbase-row-key")
			}
			key = append(append(key, row[i].Bytes...), '_')
		}
		if !hasValue {
			*bare++
		}
		return put(key[:len(key)-1], cells)
	})
}
