package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
)

// dictionary numbers a column's distinct values. It is an open hash table, since a map takes three times as long.
type dictionary struct {
	width, mostBytes, mostEntries int
	// plain is the dictionary's page.
	plain []byte
	// An entry's key is its value if that is short, and otherwise a hash. starts are the entries' places in plain.
	keys   []uint64
	starts []uint32
	// slots hold an entry's number plus one. Their count is a power of two, and at most half are taken.
	slots []uint16
}

func newDictionary(width, budget int) dictionary {
	// Past these sizes, indexes save little over values, and the table no longer fits the processor's cache.
	const mostBytes, mostEntries, entryOverhead = 1 << 20, 1<<15 - 1, 20
	return dictionary{
		width:       width,
		mostBytes:   min(budget/2, mostBytes),
		mostEntries: min(budget/2/entryOverhead, mostEntries),
		slots:       make([]uint16, 64),
	}
}

func (d *dictionary) reset() {
	d.plain = d.plain[:0]
	d.keys = d.keys[:0]
	d.starts = d.starts[:0]
	clear(d.slots)
}

var seed = maphash.MakeSeed()

// index appends the number of each plain value. If they don't all fit, none is added, and it must not be called again.
func (d *dictionary) index(indexes []int32, values []byte) ([]int32, bool) {
	entries := len(d.keys)
	size := len(d.plain)
	for len(values) > 0 {
		n := d.width
		if n == 0 {
			n = 4 + int(binary.LittleEndian.Uint32(values))
		}
		var key uint64
		if n > 8 {
			key = maphash.Bytes(seed, values[:n])
		} else {
			key = littleEndian(values) & (1<<(8*n) - 1)
		}
		entry := d.find(key, values[:n])
		if entry < 0 {
			d.keys = d.keys[:entries]
			d.plain = d.plain[:size]
			return indexes, false
		}
		indexes = append(indexes, int32(entry))
		values = values[n:]
	}
	return indexes, true
}

func (d *dictionary) home(key uint64) int {
	const golden = 0x9e3779b97f4a7c15
	return int((key ^ key>>32) * golden >> (bits.LeadingZeros64(uint64(len(d.slots))) + 1))
}

// find returns -1 for a new value that there is no room for.
func (d *dictionary) find(key uint64, value []byte) int {
	slot := d.home(key)
	for ; d.slots[slot] != 0; slot = (slot + 1) & (len(d.slots) - 1) {
		entry := int(d.slots[slot]) - 1
		if d.keys[entry] == key && (d.width > 0 && d.width <= 8 || bytes.HasPrefix(d.plain[d.starts[entry]:], value)) {
			return entry
		}
	}
	if len(d.keys) >= d.mostEntries || len(d.plain)+len(value) > d.mostBytes {
		return -1
	}
	d.keys = append(d.keys, key)
	d.starts = append(d.starts, uint32(len(d.plain)))
	d.plain = append(d.plain, value...)
	d.slots[slot] = uint16(len(d.keys))
	if 2*len(d.keys) > len(d.slots) {
		d.grow()
	}
	return len(d.keys) - 1
}

func (d *dictionary) grow() {
	d.slots = make([]uint16, 2*len(d.slots))
	for entry, key := range d.keys {
		slot := d.home(key)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		d.slots[slot] = uint16(entry + 1)
	}
}
