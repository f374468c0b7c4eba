package merge

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"sqoop/internal/record"
	"sqoop/internal/spill"
)

// findReplaced is the first pass. It marks each row that another with its key replaces, and counts them.
func (m *merger) findReplaced(ctx context.Context) (counts, error) {
	spilled := &spill.Spill{}
	defer spilled.Close()
	if err := m.spillKeys(ctx, spilled); err != nil {
		return counts{}, err
	}
	if err := m.checkNewRows(); err != nil {
		return counts{}, err
	}
	var total counts
	var adding sync.Mutex
	err := spill.InParallel(ctx, spill.Buckets, func(_ context.Context, take func() (int, bool)) error {
		d := newDeduper(m.inputs)
		for bucket, ok := take(); ok; bucket, ok = take() {
			if err := d.markReplaced(spilled, bucket); err != nil {
				return err
			}
		}
		adding.Lock()
		defer adding.Unlock()
		total.add(d.counts)
		return nil
	})
	return total, err
}

// spillKeys writes an entry for each row of each input.
func (m *merger) spillKeys(ctx context.Context, spilled *spill.Spill) error {
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	return spill.InParallel(ctx, len(m.inputs), func(ctx context.Context, take func() (int, bool)) error {
		out := spilled.NewWriter()
		for i, ok := take(); ok; i, ok = take() {
			if err := m.spillKeysOf(ctx, i, seeds, out); err != nil {
				return err
			}
		}
		out.Finish()
		return nil
	})
}

func (m *merger) spillKeysOf(ctx context.Context, index int, seeds [2]maphash.Seed, out *spill.Writer) (err error) {
	in := m.inputs[index]
	// A count shows all that a look at the fields could.
	isCounted := in.isNew && m.job.NewRows > 0 && !m.job.ChecksNew
	fillers := m.fillers()
	var key, encoded []byte
	in.rows, err = m.eachRow(ctx, in, m.keyFormat, func(c cursor, row int64) error {
		if row == 0 {
			in.lacking = c.lacking()
		}
		if !isCounted && c.mayBePiece() {
			in.suspects.add(row)
		}
		key = key[:0]
		for _, column := range m.keys {
			v := c.value(column)
			if v.IsNull() {
				return errNullKey(in, row, m.spec.Fields[column].Source.Name)
			}
			key = appendKey(key, v, fillers[column])
		}
		e := entry{
			key:  [2]uint64{maphash.Bytes(seeds[0], key), maphash.Bytes(seeds[1], key)},
			file: uint32(index),
			row:  row,
		}
		if len(m.identity) > 0 {
			key = key[:0]
			for _, column := range m.identity {
				if v := c.value(column); !v.IsNull() {
					key = appendKey(key, v, fillers[column])
				}
			}
			e.identity = uint32(maphash.Bytes(seeds[0], key))
		}
		if in.isNew && m.job.NewIsUnordered {
			e.checksum = c.checksum()
		}
		if m.newest >= 0 {
			e.rank = rank(c.value(m.newest))
		}
		encoded = e.append(encoded[:0])
		return out.Add(int(e.key[0]%spill.Buckets), encoded)
	})
	in.replaced = make([]uint64, (in.rows+63)/64)
	return err
}

func errNullKey(in *input, row int64, column string) error {
	return UnmatchableError{fmt.Errorf("record %d of %s has NULL in the merge key %s, so it can't be matched; "+
		"choose a key that every row has", row+1, in, column)}
}

// filler is what may end a column's values without changing them.
type filler int

const (
	noFiller filler = iota
	decimalZeros
	spaces
)

func (m *merger) fillers() []filler {
	fillers := make([]filler, len(m.spec.Fields))
	for i, f := range m.spec.Fields {
		source := m.sourceOf(f)
		if f.Type == record.Decimal || source >= 0 && m.job.Record.Columns[source].Type == record.Decimal {
			fillers[i] = decimalZeros
		} else if f.IsPadded || slices.Contains(m.job.Padded, f.Name) {
			fillers[i] = spaces
		}
	}
	return fillers
}

// appendKey ends each value with its length, so that (1, 23) is not (12, 3).
func appendKey(key []byte, v *record.Value, f filler) []byte {
	start := len(key)
	key = v.Append(key, 64)
	switch {
	case f == decimalZeros && bytes.IndexByte(key[start:], '.') >= 0:
		key = bytes.TrimSuffix(bytes.TrimRight(key, "0"), []byte("."))
	case f == spaces:
		key = key[:start+len(bytes.TrimRight(key[start:], " "))]
	}
	return binary.LittleEndian.AppendUint32(key, uint32(len(key)-start))
}

// rank orders one column's times, whether they are stored as numbers or as text.
func rank(v *record.Value) int64 {
	if at, ok := record.ParseDateTime(v.Bytes); ok && v.Form == record.FormBytes {
		return (at.Wall-int64(at.Offset))*1e6 + int64(at.Nanos/1000)
	}
	if n, err := v.Int64(); err == nil && !v.IsNull() {
		return n
	}
	return 0
}
