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

// findReplaced marks each row that another with its key replaces, and counts them.
func (m *merger) findReplaced(ctx context.Context) (counts, error) {
	spilled := &spill.Spill{}
	defer spilled.Close()
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	err := spill.InParallel(ctx, len(m.inputs), func(ctx context.Context, take func() (int, bool)) error {
		k := &keyReader{merger: m, seeds: seeds, out: spilled.NewWriter()}
		for i, ok := take(); ok; i, ok = take() {
			if err := k.readFile(ctx, i); err != nil {
				return err
			}
		}
		k.out.Finish()
		return nil
	})
	if err == nil {
		err = m.checkNewRows()
	}
	if err != nil {
		return counts{}, err
	}
	var total counts
	var adding sync.Mutex
	err = spill.InParallel(ctx, spill.Buckets, func(_ context.Context, take func() (int, bool)) error {
		c := &contest{inputs: m.inputs}
		for bucket, ok := take(); ok; bucket, ok = take() {
			if err := c.decide(spilled, bucket); err != nil {
				return err
			}
		}
		adding.Lock()
		defer adding.Unlock()
		total.add(c.counts)
		return nil
	})
	return total, err
}

// keyReader turns rows into entries.
type keyReader struct {
	*merger
	seeds      [2]maphash.Seed
	out        *spill.Writer
	key, entry []byte
}

func (k *keyReader) readFile(ctx context.Context, index int) (err error) {
	in := k.inputs[index]
	// A count shows all that a look at the fields could.
	isCounted := in.isNew && k.NewRows > 0 && !k.ChecksNew
	fillers := k.fillers()
	in.rows, err = k.eachRow(ctx, in, k.layout, func(c cursor, row int64) error {
		if row == 0 {
			in.lacking = c.lacking()
		}
		if !isCounted && c.mayBePiece() {
			in.suspects.add(row)
		}
		k.key = k.key[:0]
		for _, column := range k.keys {
			v := c.value(column)
			if v.IsNull() {
				return UnmatchableError{fmt.Errorf("record %d of %s has NULL in the merge key %s, so it can't be matched; choose a key that every row has",
					row+1, in, k.spec.Fields[column].Source.Name)}
			}
			k.key = appendKey(k.key, v, fillers[column])
		}
		e := entry{key: [2]uint64{maphash.Bytes(k.seeds[0], k.key), maphash.Bytes(k.seeds[1], k.key)}, file: uint32(index), row: row}
		if len(k.identity) > 0 {
			k.key = k.key[:0]
			for _, column := range k.identity {
				if v := c.value(column); !v.IsNull() {
					k.key = appendKey(k.key, v, fillers[column])
				}
			}
			e.identity = uint32(maphash.Bytes(k.seeds[0], k.key))
		}
		if in.isNew && k.NewIsUnordered {
			e.checksum = c.checksum()
		}
		if k.newest >= 0 {
			e.rank = rank(c.value(k.newest))
		}
		k.entry = e.append(k.entry[:0])
		return k.out.Add(int(e.key[0]%spill.Buckets), k.entry)
	})
	in.replaced = make([]uint64, (in.rows+63)/64)
	return err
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
		if f.Type == record.Decimal || source >= 0 && m.Record.Columns[source].Type == record.Decimal {
			fillers[i] = decimalZeros
		} else if f.IsPadded || slices.Contains(m.Padded, f.Name) {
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
	if m, ok := record.ParseDateTime(v.Bytes); ok && v.Form == record.FormBytes {
		return (m.Wall-int64(m.Offset))*1e6 + int64(m.Nanos/1000)
	}
	if n, err := v.Int64(); err == nil && !v.IsNull() {
		return n
	}
	return 0
}
