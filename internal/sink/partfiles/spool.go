package partfiles

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"

	"sqoop/hive"
	"sqoop/internal/record"
	"sqoop/internal/storage"
)

// spoolBytes is what one mapper holds in memory, over all partitions.
const spoolBytes = 8 << 20

// spool sorts a mapper's rows by partition on the local disk, so that it needs only one file open at a time.
type spool struct {
	partitions map[string]*spooled
	held       int
	file       *os.File
	size       int64
}

// spooled is one partition's rows: those in the file, and then those in memory.
type spooled struct {
	chunks  []chunk
	pending []byte
}

// chunk is a stretch of the file.
type chunk struct{ offset, size int64 }

func (s *spool) add(partition []byte, row []record.Value) error {
	p := s.partitions[string(partition)]
	if p == nil {
		if len(s.partitions) == hive.MaxPartitions {
			return fmt.Errorf("the rows fall into more than %d partitions; "+
				"check the table's partition keys, or import a range at a time", hive.MaxPartitions)
		}
		p = &spooled{}
		s.partitions[string(partition)] = p
	}
	before := len(p.pending)
	p.pending = appendRow(p.pending, row)
	s.held += len(p.pending) - before
	if s.held < spoolBytes {
		return nil
	}
	if err := s.flush(); err != nil {
		return fmt.Errorf("cannot sort the rows by partition: %w; set TMPDIR to a disk with room for them", err)
	}
	return nil
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = storage.NewScratchFile(); err != nil {
			return err
		}
	}
	for _, p := range s.partitions {
		if len(p.pending) == 0 {
			continue
		}
		if _, err := s.file.Write(p.pending); err != nil {
			return err
		}
		size := int64(len(p.pending))
		p.chunks = append(p.chunks, chunk{offset: s.size, size: size})
		p.pending = nil
		s.size += size
	}
	s.held = 0
	return nil
}

// replay calls write for each of a partition's rows, in their order. row is the space for one.
func (s *spool) replay(partition string, row []record.Value, write func([]record.Value) error) error {
	p := s.partitions[partition]
	var buffer []byte
	for _, chunk := range p.chunks {
		buffer = slices.Grow(buffer[:0], int(chunk.size))[:chunk.size]
		if _, err := s.file.ReadAt(buffer, chunk.offset); err != nil {
			return fmt.Errorf("cannot read the sorted rows back: %w", err)
		}
		if err := replayRows(buffer, row, write); err != nil {
			return err
		}
	}
	return replayRows(p.pending, row, write)
}

// appendRow writes each value as its form and a number, which is the length of any bytes that follow.
func appendRow(data []byte, row []record.Value) []byte {
	for i := range row {
		v := &row[i]
		data = append(data, byte(v.Form))
		switch v.Form {
		case record.FormBytes:
			data = binary.AppendUvarint(data, uint64(len(v.Bytes)))
			data = append(data, v.Bytes...)
		case record.FormFloat:
			data = binary.AppendUvarint(data, math.Float64bits(v.Float))
		default:
			data = binary.AppendUvarint(data, uint64(v.Int))
		}
	}
	return data
}

// replayRows reads what appendRow wrote.
func replayRows(data []byte, row []record.Value, write func([]record.Value) error) error {
	for len(data) > 0 {
		for i := range row {
			n, size := binary.Uvarint(data[1:])
			v := &row[i]
			v.Form = record.Form(data[0])
			v.Int = int64(n)
			v.Float = math.Float64frombits(n)
			data = data[1+size:]
			if v.Form == record.FormBytes {
				v.Bytes = data[:n:n]
				data = data[n:]
			}
		}
		if err := write(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
