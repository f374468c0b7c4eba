package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// dictionary numbers a column's distinct values. It is an open hash table, since a map takes three times as long.
type dictionary struct {
	width, mostBytes, mostEntries int
	// plain is the dictionary's page. indexed counts the bytes of all the values that it stands for.
	plain   []byte
	indexed int
	// An entry's key is its value if that is short, and otherwise a hash. starts are the entries' places in plain.
	keys   []uint64
	starts []uint32
	// slots hold an entry's number plus one. Their count is a power of two, and at most a quarter are taken.
	slots []uint16
	// shift turns a mixed key into a slot's number.
	shift uint
}

const (
	// keySlack is the room that values must have after their end, so that each key can be read as one word.
	keySlack = 8
	// hashed marks the key of a string that is not short. That of a short one has the length in its top byte.
	hashed = 1 << 63
	// Past these sizes, indexes save little over values, and the table no longer fits the processor's cache.
	mostDictionaryBytes, mostSlots = 1 << 20, 1 << 17
)

func newDictionary(width, budget int) dictionary {
	const entryOverhead = 20
	d := dictionary{
		width:       width,
		mostBytes:   min(budget/2, mostDictionaryBytes),
		mostEntries: min(budget/2/entryOverhead, mostSlots/4-1),
	}
	d.resize(256)
	return d
}

func (d *dictionary) reset() {
	d.plain = d.plain[:0]
	d.indexed = 0
	d.keys = d.keys[:0]
	d.starts = d.starts[:0]
	clear(d.slots)
}

// isWasted reports whether the values have been used less than twice each, on average.
func (d *dictionary) isWasted() bool { return d.indexed <= 2*len(d.plain) }

// index returns the number of each plain value, in the memory of indexes.
// If they don't all fit, none is added, and it must not be called again before reset.
func (d *dictionary) index(indexes []int32, values []byte) (_ []int32, fits bool) {
	entries := len(d.keys)
	size := len(d.plain)
	if d.width > 0 && d.width <= 8 {
		indexes, fits = d.indexWords(indexes[:0], values)
	} else {
		indexes, fits = d.indexStrings(indexes[:0], values)
	}
	if !fits {
		d.keys = d.keys[:entries]
		d.plain = d.plain[:size]
		return indexes, false
	}
	d.indexed += len(values)
	return indexes, true
}

// indexWords is for values that are their own keys.
func (d *dictionary) indexWords(indexes []int32, values []byte) ([]int32, bool) {
	width := d.width
	mask := uint64(1)<<(8*width) - 1
	indexes = slices.Grow(indexes, len(values)/width)[:len(values)/width]
	for i := range indexes {
		at := i * width
		key := binary.LittleEndian.Uint64(values[at:at+8]) & mask
		entry := d.atHome(key)
		if entry < 0 {
			entry = d.find(key, values[at:at+width], true)
			if entry < 0 {
				return indexes, false
			}
		}
		indexes[i] = int32(entry)
	}
	return indexes, true
}

var seed = maphash.MakeSeed()

// indexStrings is for values that have a length before them, or that are wider than a word.
func (d *dictionary) indexStrings(indexes []int32, values []byte) ([]int32, bool) {
	for at := 0; at < len(values); {
		start := at
		length := d.width
		if length == 0 {
			length = int(binary.LittleEndian.Uint32(values[at : at+4]))
			at += 4
		}
		var key uint64
		entry := -1
		isShort := length < 8
		if isShort {
			key = binary.LittleEndian.Uint64(values[at:at+8])&(1<<(8*uint(length))-1) | uint64(length)<<56
			entry = d.atHome(key)
		} else {
			key = maphash.Bytes(seed, values[at:at+length]) | hashed
		}
		at += length
		if entry < 0 {
			entry = d.find(key, values[start:at], isShort)
			if entry < 0 {
				return indexes, false
			}
		}
		indexes = append(indexes, int32(entry))
	}
	return indexes, true
}

func (d *dictionary) home(key uint64) int {
	const golden = 0x9e3779b97f4a7c15
	return int((key ^ key>>32) * golden >> (d.shift % 64))
}

// atHome returns the entry with this key if it is in the first slot that find would try, as most are, and otherwise -1.
func (d *dictionary) atHome(key uint64) int {
	entry := int(d.slots[d.home(key)]) - 1
	if entry >= 0 && d.keys[entry] == key {
		return entry
	}
	return -1
}

// find adds a value that is new, or returns -1 if there is no room for it. isExact says that the key is no hash.
func (d *dictionary) find(key uint64, value []byte, isExact bool) int {
	slot := d.home(key)
	for ; d.slots[slot] != 0; slot = (slot + 1) & (len(d.slots) - 1) {
		entry := int(d.slots[slot]) - 1
		if d.keys[entry] == key && (isExact || bytes.HasPrefix(d.plain[d.starts[entry]:], value)) {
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
	if 4*len(d.keys) > len(d.slots) {
		d.resize(min(4*len(d.slots), mostSlots))
	}
	return len(d.keys) - 1
}

func (d *dictionary) resize(slots int) {
	d.slots = make([]uint16, slots)
	// Large steps leave less garbage than append's small ones.
	room := max(min(slots/4, d.mostEntries)+1-len(d.keys), 0)
	d.keys = slices.Grow(d.keys, room)
	d.starts = slices.Grow(d.starts, room)
	d.plain = slices.Grow(d.plain, min(room*len(d.plain)/max(len(d.keys), 1), d.mostBytes-len(d.plain)))
	d.shift = uint(bits.LeadingZeros64(uint64(slots))) + 1
	for entry, key := range d.keys {
		slot := d.home(key)
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (slots - 1)
		}
		d.slots[slot] = uint16(entry + 1)
	}
}
