package jobstore

import (
	"encoding/binary"
	"os"

	"go.etcd.io/bbolt"
)

// The parts of bbolt's file format that lead from one page to another.
const (
	headerSize, elementSize            = 16, 16
	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
	bucketElement                      = 0x01
	freelistInMeta                     = headerSize + 32
	countFollows                       = 0xffff
)

var order = binary.NativeEndian

// pageWalk checks that no page is reached twice or lies outside the file. On such a file, bbolt and its own
// check would loop or allocate without end. It panics at a fault, as an index out of range does.
type pageWalk struct {
	file     []byte
	pageSize uint64
	claimed  []bool
}

func checkPages(tx *bbolt.Tx) error {
	file, err := os.ReadFile(tx.DB().Path())
	if err != nil {
		return err
	}
	w := &pageWalk{file: file[:tx.Size():len(file)], pageSize: uint64(tx.DB().Info().PageSize)}
	w.claimed = make([]bool, uint64(len(w.file))/w.pageSize)
	w.claim(0)
	w.claim(1)
	w.tree(w.page(uint64(tx.Cursor().Bucket().Root())))
	w.freelist(w.page(order.Uint64(w.file[uint64(tx.ID())%2*w.pageSize+freelistInMeta:])))
	return nil
}

func require(holds bool) {
	if !holds {
		panic(errDamaged)
	}
}

func (w *pageWalk) claim(id uint64) {
	require(!w.claimed[id])
	w.claimed[id] = true
}

func (w *pageWalk) page(id uint64) []byte {
	w.claim(id)
	page := w.file[id*w.pageSize:]
	require(order.Uint64(page) == id)
	overflow := uint64(order.Uint32(page[12:]))
	for i := range overflow {
		w.claim(id + 1 + i)
	}
	size := (1 + overflow) * w.pageSize
	return page[:size:size]
}

func (w *pageWalk) tree(page []byte) {
	kind := order.Uint16(page[8:])
	require(kind == branchPage || kind == leafPage)
	for i := range int(order.Uint16(page[10:])) {
		element := page[headerSize+i*elementSize:]
		word := func(index int) uint64 { return uint64(order.Uint32(element[4*index:])) }
		if kind == branchPage {
			require(word(0)+word(1) <= uint64(len(element)))
			w.tree(w.page(order.Uint64(element[8:])))
			continue
		}
		value := element[word(1)+word(2):][:word(3)]
		if word(0)&bucketElement == 0 {
			continue
		}
		if root := order.Uint64(value); root != 0 {
			w.tree(w.page(root))
		} else {
			require(order.Uint16(value[headerSize+8:]) == leafPage)
			w.tree(value[headerSize:])
		}
	}
}

func (w *pageWalk) freelist(page []byte) {
	require(order.Uint16(page[8:]) == freelistPage)
	count := uint64(order.Uint16(page[10:]))
	ids := page[headerSize:]
	if count == countFollows {
		count = order.Uint64(ids)
		ids = ids[8:]
	}
	for i := range count {
		w.claim(order.Uint64(ids[8*i:]))
	}
}
