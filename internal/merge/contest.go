package merge

import (
	"cmp"
	"sync/atomic"

	"sqoop/internal/spill"
)

// roundSize is about the most keys that one goroutine holds. A larger bucket is read in several rounds.
var roundSize int64 = 400_000

// contest finds the winner of each key in a bucket, and marks the others.
type contest struct {
	inputs []*input
	counts
	// places finds a key's entry in winners.
	places  map[[2]uint64]int32
	winners []entry
	// rivals holds each row of the source of which a version has lost to another row.
	rivals map[sourceRow]struct{}
	// hasOld is set for each of the winners whose key an old row has.
	hasOld []bool
	// refusal is set once a key is shared by what may be no row.
	refusal error
}

type sourceRow struct {
	place    int32
	identity uint32
}

func (c *contest) decide(spilled *spill.Spill, bucket int) error {
	if c.places == nil {
		c.places = map[[2]uint64]int32{}
		c.rivals = map[sourceRow]struct{}{}
	}
	rounds := spilled.Rounds(bucket, roundSize)
	for round := range rounds {
		clear(c.places)
		clear(c.rivals)
		c.winners = c.winners[:0]
		c.hasOld = c.hasOld[:0]
		err := spilled.Each(bucket, func(entries []byte) []byte {
			e, rest := readEntry(entries)
			if rounds == 1 || e.key[1]%rounds == round {
				c.enter(e)
			}
			return rest
		})
		if err := cmp.Or(err, c.refusal); err != nil {
			return err
		}
		for rival := range c.rivals {
			if rival.identity != c.winners[rival.place].identity {
				c.collapsed++
			}
		}
	}
	return nil
}

func (c *contest) enter(e entry) {
	isOld := !c.inputs[e.file].isNew
	place, taken := c.places[e.key]
	if !taken {
		c.places[e.key] = int32(len(c.winners))
		c.winners = append(c.winners, e)
		c.hasOld = append(c.hasOld, isOld)
		return
	}
	winner := &c.winners[place]
	if c.refusal == nil {
		c.refusal = cmp.Or(c.inputs[e.file].refuseSuspect(e.row), c.inputs[winner.file].refuseSuspect(winner.row))
	}
	switch {
	case isOld && c.hasOld[place]:
		c.repeatedOld++
	case isOld:
		c.hasOld[place] = true
	case c.inputs[winner.file].isNew:
		c.repeatedNew++
	}
	if c.supersedes(e, *winner) {
		*winner, e = e, *winner
	}
	if e.identity != winner.identity {
		c.rivals[sourceRow{place: place, identity: e.identity}] = struct{}{}
	}
	c.replaced++
	atomic.OrUint64(&c.inputs[e.file].replaced[e.row/64], 1<<(e.row%64))
}

func (c *contest) supersedes(a, b entry) bool {
	if isNew := c.inputs[a.file].isNew; isNew != c.inputs[b.file].isNew {
		return isNew
	}
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.checksum, b.checksum), cmp.Compare(a.file, b.file), cmp.Compare(a.row, b.row)) > 0
}
