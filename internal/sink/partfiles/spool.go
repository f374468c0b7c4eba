package partfiles

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"

	"sqoop/hive"
	"sqoop/internal/format/codec"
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
	// buffer holds the chunk that is being read back.
	buffer []byte
}

// spooled is one partition's rows: those in the file, and then those in memory.
type spooled struct {
	chunks  []chunk
	pending codec.Block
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
	before := p.pending.Len()
	appendRow(&p.pending, row)
	size := p.pending.Len() - before
	s.held += size
	var err error
	switch {
	case s.held >= spoolBytes:
		err = s.flush()
	case size >= codec.LargeValue: // the row may have lent a value
		err = s.flushPartition(p)
	}
	if err != nil {
		return fmt.Errorf("cannot sort the rows by partition: %w; set TMPDIR to a disk with room for them", err)
	}
	return nil
}

func (s *spool) flush() error {
	for _, p := range s.partitions {
		if err := s.flushPartition(p); err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) flushPartition(p *spooled) (err error) {
	size := p.pending.Len()
	if size == 0 {
		return nil
	}
	if s.file == nil {
		if s.file, err = storage.NewScratchFile(); err != nil {
			return err
		}
	}
	for _, piece := range p.pending.Pieces() {
		if _, err := s.file.Write(piece); err != nil {
			return err
		}
	}
	p.chunks = append(p.chunks, chunk{offset: s.size, size: int64(size)})
	p.pending = codec.Block{}
	s.size += int64(size)
	s.held -= size
	return nil
}

// replay calls write for each of a partition's rows, in their order. row is the space for one.
func (s *spool) replay(partition string, row []record.Value, write func([]record.Value) error) error {
	p := s.partitions[partition]
	for _, chunk := range p.chunks {
		s.buffer = slices.Grow(s.buffer[:0], int(chunk.size))
		buffer := s.buffer[:chunk.size]
		if _, err := s.file.ReadAt(buffer, chunk.offset); err != nil {
			return fmt.Errorf("cannot read the sorted rows back: %w", err)
		}
		if err := replayRows(buffer, row, write); err != nil {
			return err
		}
	}
	return replayRows(p.pending.Own, row, write)
}

// appendRow writes each value as its form and a number, which is the length of any bytes that follow.
func appendRow(data *codec.Block, row []record.Value) {
	for i := range row {
		v := &row[i]
		data.Own = append(data.Own, byte(v.Form))
		switch v.Form {
		case record.FormBytes:
			data.Own = binary.AppendUvarint(data.Own, uint64(len(v.Bytes)))
			data.Add(v.Bytes)
		case record.FormFloat:
			data.Own = binary.AppendUvarint(data.Own, math.Float64bits(v.Float))
		default:
			data.Own = binary.AppendUvarint(data.Own, uint64(v.Int))
		}
	}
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
