package merge

import (
	"cmp"
	"sync/atomic"

	"sqoop/internal/spill"
)

// roundSize is about the most keys that one goroutine holds. A larger bucket is read in several rounds.
var roundSize int64 = 400_000

// deduper finds the row to keep for each key in a bucket, and marks the others as replaced. One goroutine owns it.
type deduper struct {
	inputs []*input
	counts counts
	// slots is an open hash table of the places in winners, plus one. The keys are hashes already, which a map would
	// hash again. Its size is a power of two, and at most a quarter is taken.
	slots   []int32
	winners []entry
	// displaced holds the source's rows of which a version has lost to a row with another primary key.
	displaced map[sourceRow]struct{}
	// hasOld is set for each of the winners whose key an old row has.
	hasOld []bool
	// refusal is set once a key is shared by what may be no row.
	refusal error
}

// sourceRow is a row of the source table: the place of its key in winners, and the rest of its primary key.
type sourceRow struct {
	place    int32
	identity uint32
}

func newDeduper(inputs []*input) *deduper {
	return &deduper{inputs: inputs, slots: make([]int32, 4), displaced: map[sourceRow]struct{}{}}
}

// markReplaced reads one bucket of the spill.
func (d *deduper) markReplaced(spilled *spill.Spill, bucket int) error {
	rounds := spilled.Rounds(bucket, roundSize)
	for round := range rounds {
		clear(d.slots)
		clear(d.displaced)
		d.winners = d.winners[:0]
		d.hasOld = d.hasOld[:0]
		err := spilled.Each(bucket, func(entries []byte) []byte {
			var e entry
			rest := e.read(entries)
			if rounds == 1 || e.key[1]%rounds == round {
				d.add(&e)
			}
			return rest
		})
		if err := cmp.Or(err, d.refusal); err != nil {
			return err
		}
		for loser := range d.displaced {
			if loser.identity != d.winners[loser.place].identity {
				d.counts.collapsed++
			}
		}
	}
	return nil
}

// slotOf returns the slot that has the key, or the empty one where it belongs.
func (d *deduper) slotOf(key *[2]uint64) *int32 {
	mask := uint64(len(d.slots) - 1)
	for i := key[0] / spill.Buckets; ; i++ { // the remainder is the same throughout a bucket
		slot := &d.slots[i&mask]
		if *slot == 0 || d.winners[*slot-1].key == *key {
			return slot
		}
	}
}

func (d *deduper) grow() {
	d.slots = make([]int32, 2*len(d.slots))
	for place := range d.winners {
		*d.slotOf(&d.winners[place].key) = int32(place + 1)
	}
}

func (d *deduper) add(e *entry) {
	slot := d.slotOf(&e.key)
	if *slot != 0 {
		d.resolve(*slot-1, *e)
		return
	}
	d.winners = append(d.winners, *e)
	d.hasOld = append(d.hasOld, !d.inputs[e.file].isNew)
	*slot = int32(len(d.winners))
	if 4*len(d.winners) > len(d.slots) {
		d.grow()
	}
}

// resolve marks either the entry or the winner at that place as replaced.
func (d *deduper) resolve(place int32, e entry) {
	isOld := !d.inputs[e.file].isNew
	winner := &d.winners[place]
	if d.refusal == nil {
		d.refusal = cmp.Or(d.inputs[e.file].refuseSuspect(e.row), d.inputs[winner.file].refuseSuspect(winner.row))
	}
	switch {
	case isOld && d.hasOld[place]:
		d.counts.repeatedOld++
	case isOld:
		d.hasOld[place] = true
	case d.inputs[winner.file].isNew:
		d.counts.repeatedNew++
	}
	if d.supersedes(e, *winner) {
		*winner, e = e, *winner
	}
	if e.identity != winner.identity {
		d.displaced[sourceRow{place: place, identity: e.identity}] = struct{}{}
	}
	d.counts.replaced++
	atomic.OrUint64(&d.inputs[e.file].replaced[e.row/64], 1<<(e.row%64))
}

// supersedes reports whether a replaces b. A new row replaces an old one, and otherwise the greater or the later one wins.
func (d *deduper) supersedes(a, b entry) bool {
	if isNew := d.inputs[a.file].isNew; isNew != d.inputs[b.file].isNew {
		return isNew
	}
	order := cmp.Or(
		cmp.Compare(a.rank, b.rank),
		cmp.Compare(a.checksum, b.checksum),
		cmp.Compare(a.file, b.file),
		cmp.Compare(a.row, b.row),
	)
	return order > 0
}
