// Package rowsize counts the rows that a writer stores and that our own readers would refuse.
package rowsize

import (
	"fmt"

	"sqoop/internal/format/codec"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// The most bytes that a row may take in a file.
const (
	TextLimit = codec.MaxBlock
	// BlockLimit leaves room for the rows that share the block, and for data that a codec makes larger.
	BlockLimit = codec.MaxBlock - codec.MaxBlock/64
)

var (
	// InText is the loss of a text file, where bytes take up to three characters each.
	InText = record.Loss{
		Kind:   warning.HugeRow,
		What:   fmt.Sprintf("made a row of more than %d MB, which our verify, merge and export can't read", TextLimit>>20),
		Remedy: "bytes take less room with --as-parquetfile, and --columns can leave the column out",
	}
	// InBlock is the loss of the other formats.
	InBlock = record.Loss{
		Kind:   warning.HugeRow,
		What:   fmt.Sprintf("made a row of more than %d MB, which our verify, merge and export may refuse", BlockLimit>>20),
		Remedy: "--columns can leave the column out, and a --query can cut the value into several rows",
	}
)

// Counter counts such rows under the column with the longest value.
type Counter struct {
	Loss        record.Loss
	Names       []string
	LossCounter *record.LossCounter
}

// Count counts a row that is past its limit.
func (c Counter) Count(row []record.Value) {
	column := 0
	longest := 0
	for i := range c.Names {
		if v := &row[i]; v.Form == record.FormBytes && len(v.Bytes) > longest {
			column = i
			longest = len(v.Bytes)
		}
	}
	*c.LossCounter.Counter(c.Names[column], c.Loss)++
}
