package query

import (
	"context"
	"slices"
	"sort"
	"strconv"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/source/selection"
	"sqoop/internal/source/splitplan"
)

const (
	// mostGatheredRows and mostGatheredBytes bound what is held in memory, and what may be read in vain.
	mostGatheredRows  = 1000
	mostGatheredBytes = 4 << 20
	// valueBytes is the size of a record.Value.
	valueBytes = 48
)

// gathering reads all splits of a tiny table by one statement, since a round trip for each would be most of the table's time.
// One goroutine uses it. A split that it does not hold is read by its own statement, at the same moment.
type gathering struct {
	// key is the index of the split key among the columns, and cuts are the first keys of all splits but the first.
	key  int
	cuts []int64

	hasRead bool
	held    map[int][][]record.Value
}

// newGathering returns nil unless one connection reads the splits, and their key is a unique integer with few values.
func (s *Source) newGathering(rows *selection.Selection, ranges splitplan.Ranges) *gathering {
	table := rows.Table
	isTiny := s.options.Readers.IsSmall && table != nil && table.Rows <= mostGatheredRows && ranges.SpansAtMost(mostGatheredRows)
	if !isTiny || len(table.PrimaryKey) != 1 || len(ranges.Cuts) == 0 || ranges.Low != "" || ranges.High != "" {
		return nil
	}
	key := slices.Index(record.Names(rows.Columns), table.PrimaryKey[0])
	if key < 0 || ranges.Key != s.database.Engine.Quote(table.PrimaryKey[0]) {
		return nil
	}
	if !slices.Contains([]record.Type{record.TinyInt, record.Int, record.BigInt}, rows.Columns[key].Type) {
		return nil
	}
	g := &gathering{key: key}
	for _, literal := range ranges.Cuts {
		cut, err := strconv.ParseInt(literal, 10, 64)
		if err != nil {
			return nil
		}
		g.cuts = append(g.cuts, cut)
	}
	return g
}

// readOnce holds no split unless all goes well. The splits' own statements then meet each error and changed value again,
// and report it as theirs. It returns an error only if the connection is no longer usable.
func (g *gathering) readOnce(ctx context.Context, conn db.Conn, query db.Query) error {
	if g.hasRead {
		return nil
	}
	g.hasRead = true
	var rows [][]record.Value
	size := 0
	query.LossCounter = &record.LossCounter{}
	_, err := conn.Read(ctx, query, func(row []record.Value) error {
		size += sizeOf(row)
		// To stop early would cost the connection.
		if size <= mostGatheredBytes {
			rows = append(rows, db.Keep(row))
		}
		return nil
	})
	if err != nil && (!conn.Alive() || ctx.Err() != nil) {
		return err
	}
	if err == nil && size <= mostGatheredBytes && len(query.LossCounter.Warnings()) == 0 {
		g.held = g.shareOut(rows)
	}
	return nil
}

func sizeOf(row []record.Value) int {
	size := len(row) * valueBytes
	for i := range row {
		size += len(row[i].Bytes)
	}
	return size
}

// shareOut leaves out a split whose rows did not come in the order of their keys.
// Its own statement may use the key's index, and would then give the file another order.
func (g *gathering) shareOut(rows [][]record.Value) map[int][][]record.Value {
	splits := make([][][]record.Value, len(g.cuts)+1)
	lastKeys := make([]int64, len(splits))
	isUnordered := make([]bool, len(splits))
	for _, row := range rows {
		key, err := row[g.key].Int64()
		if err != nil || row[g.key].IsNull() {
			return nil
		}
		split := sort.Search(len(g.cuts), func(i int) bool { return key < g.cuts[i] })
		if len(splits[split]) > 0 && key <= lastKeys[split] {
			isUnordered[split] = true
		}
		splits[split] = append(splits[split], row)
		lastKeys[split] = key
	}
	held := map[int][][]record.Value{}
	for split, rows := range splits {
		if !isUnordered[split] {
			held[split] = rows
		}
	}
	return held
}

// take gives a split's rows only once, since their receiver may change them.
func (g *gathering) take(split int) (rows [][]record.Value, isHeld bool) {
	rows, isHeld = g.held[split]
	delete(g.held, split)
	return rows, isHeld
}
