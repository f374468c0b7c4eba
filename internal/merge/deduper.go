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
	// places finds a key's entry in winners.
	places  map[[2]uint64]int32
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
	return &deduper{inputs: inputs, places: map[[2]uint64]int32{}, displaced: map[sourceRow]struct{}{}}
}

// markReplaced reads one bucket of the spill.
func (d *deduper) markReplaced(spilled *spill.Spill, bucket int) error {
	rounds := spilled.Rounds(bucket, roundSize)
	for round := range rounds {
		clear(d.places)
		clear(d.displaced)
		d.winners = d.winners[:0]
		d.hasOld = d.hasOld[:0]
		err := spilled.Each(bucket, func(entries []byte) []byte {
			e, rest := readEntry(entries)
			if rounds == 1 || e.key[1]%rounds == round {
				d.add(e)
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

func (d *deduper) add(e entry) {
	isOld := !d.inputs[e.file].isNew
	place, taken := d.places[e.key]
	if !taken {
		d.places[e.key] = int32(len(d.winners))
		d.winners = append(d.winners, e)
		d.hasOld = append(d.hasOld, isOld)
		return
	}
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
