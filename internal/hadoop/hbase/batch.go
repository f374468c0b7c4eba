package hbase

import (
	"encoding/binary"
	"math"

	"github.com/tsuna/gohbase/pb"
)

// batch is mutations whose cells are encoded as they will be sent.
type batch struct {
	cells     []byte
	mutations []mutation
}

// mutation puts or deletes cells of one row. The numbers are places in the batch's cells.
type mutation struct {
	kind          pb.MutationProto_MutationType
	start, end    int
	count, keyLen int
}

// keyOffset is where a cell has its row's key: after its own length, its key's, its value's and the row key's.
const keyOffset = 3*4 + 2

func (b *batch) key(m mutation) []byte { return b.cells[m.start+keyOffset:][:m.keyLen] }

// Cell is a column of a row. One whose Value is nil is deleted, in all its versions.
type Cell struct{ Qualifier, Value []byte }

// add appends one mutation of the cells that are of its kind, and reports whether there are any.
func (b *batch) add(kind pb.MutationProto_MutationType, key []byte, family string, cells []Cell) bool {
	const put, deleteColumn, serversTime = 4, 12, math.MaxInt64
	m := mutation{kind: kind, start: len(b.cells), keyLen: len(key)}
	cellType := byte(put)
	if kind == pb.MutationProto_DELETE {
		cellType = deleteColumn
	}
	for _, cell := range cells {
		if (cell.Value == nil) != (cellType == deleteColumn) {
			continue
		}
		fullKey := 2 + len(key) + 1 + len(family) + len(cell.Qualifier) + 8 + 1
		out := binary.BigEndian.AppendUint32(b.cells, uint32(8+fullKey+len(cell.Value)))
		out = binary.BigEndian.AppendUint32(out, uint32(fullKey))
		out = binary.BigEndian.AppendUint32(out, uint32(len(cell.Value)))
		out = binary.BigEndian.AppendUint16(out, uint16(len(key)))
		out = append(out, key...)
		out = append(out, byte(len(family)))
		out = append(out, family...)
		out = append(out, cell.Qualifier...)
		out = binary.BigEndian.AppendUint64(out, serversTime)
		out = append(out, cellType)
		out = append(out, cell.Value...)
		b.cells = out
		m.count++
	}
	m.end = len(b.cells)
	if m.count > 0 {
		b.mutations = append(b.mutations, m)
	}
	return m.count > 0
}
