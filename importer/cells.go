package importer

import (
	"context"
	"slices"

	"sqoop/internal/db"
	"sqoop/internal/format/text"
	"sqoop/internal/hadoopconf"
	"sqoop/internal/hbase"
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
	layout, writer := m.cells, o.client.NewWriter(ctx, m.cells.Target)
	defer writer.Abort()
	printers, qualifiers := make([]record.Converter, len(m.mapped)), make([][]byte, len(m.mapped))
	for i, column := range m.mapped {
		if printers[i] = text.ToField(column, m.format.Text, m.format.Zone, &m.part.losses); layout.hasCell(i) {
			qualifiers[i] = []byte(column.Name)
		}
	}
	bare := m.part.losses.Counter(m.mapped[layout.Key[0]].Name, bareKey)
	var key []byte
	var cells []hbase.Cell
	err := m.read(ctx, conn, func(_ []byte, row []record.Value) error {
		hasValue := false
		key, cells = key[:0], cells[:0]
		for i := range row {
			if v := &row[i]; !v.IsNull() {
				if _ = printers[i](v); v.Bytes == nil {
					v.Bytes = []byte{}
				}
				if qualifiers[i] != nil {
					cells, hasValue = append(cells, hbase.Cell{Qualifier: qualifiers[i], Value: v.Bytes}), true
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
		return writer.Write(key[:len(key)-1], cells)
	})
	if err == nil {
		err = writer.Close()
	}
	m.part.cellBytes = writer.Bytes
	return err
}
