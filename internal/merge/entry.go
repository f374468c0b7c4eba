package merge

import "encoding/binary"

// entry stands for one row. Among 10 billion keys, two share their 128-bit hash with a chance of 1 in 10^18.
type entry struct {
	key            [2]uint64
	rank, row      int64
	file, checksum uint32
	// identity is a hash of the rest of the primary key.
	identity uint32
}

func (e entry) append(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, e.key[0]), e.key[1])
	for _, n := range [...]int64{e.rank, e.row, int64(e.file), int64(e.checksum), int64(e.identity)} {
		dst = binary.AppendVarint(dst, n)
	}
	return dst
}

func readEntry(data []byte) (e entry, rest []byte) {
	e.key = [2]uint64{binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])}
	rest = data[16:]
	var numbers [5]int64
	for i := range numbers {
		n, size := binary.Varint(rest)
		numbers[i] = n
		rest = rest[size:]
	}
	e.rank = numbers[0]
	e.row = numbers[1]
	e.file = uint32(numbers[2])
	e.checksum = uint32(numbers[3])
	e.identity = uint32(numbers[4])
	return e, rest
}
