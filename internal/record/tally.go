package record

import (
	"fmt"
	"strings"

	"sqoop/internal/warning"
	"sqoop/internal/wire"
)

// Loss is a way in which Sqoop's formats fail to keep a value.
type Loss struct {
	Kind warning.Kind
	// What completes "3 values in column c …", in a tense that also suits one value.
	What string
	// Remedy names the flag that avoids the loss.
	Remedy string
}

// Tally counts losses by column. One goroutine owns it, and its zero value is ready.
type Tally struct{ counts []*count }

type count struct {
	loss   Loss
	column string
	n      int64
}

// Counter returns the number for a row loop to increment. A nil Tally gives one that nobody reads.
func (t *Tally) Counter(column string, loss Loss) *int64 {
	if t == nil {
		return new(int64)
	}
	t.counts = append(t.counts, &count{loss: loss, column: column})
	return &t.counts[len(t.counts)-1].n
}

// Add takes over the losses that other counted.
func (t *Tally) Add(other *Tally) {
	for _, c := range other.counts {
		if c.n > 0 {
			t.counts = append(t.counts, c)
		}
	}
}

// portableCount is a count for another process.
type portableCount struct {
	Loss   Loss
	Column string
	N      int64
}

func (t Tally) GobEncode() ([]byte, error) {
	counts := make([]portableCount, len(t.counts))
	for i, c := range t.counts {
		counts[i] = portableCount{c.loss, c.column, c.n}
	}
	return wire.Pack(counts)
}

func (t *Tally) GobDecode(encoded []byte) error {
	counts, err := wire.Unpack[[]portableCount](encoded)
	for _, c := range counts {
		t.counts = append(t.counts, &count{c.Loss, c.Column, c.N})
	}
	return err
}

// Warnings returns one sentence for each kind of loss that occurred.
func (t *Tally) Warnings() []warning.Warning {
	var order []Loss
	totals, columns, seen := map[Loss]int64{}, map[Loss][]string{}, map[count]bool{}
	for _, c := range t.counts {
		if c.n == 0 {
			continue
		}
		if totals[c.loss] == 0 {
			order = append(order, c.loss)
		}
		totals[c.loss] += c.n
		if key := (count{loss: c.loss, column: c.column}); !seen[key] {
			seen[key] = true
			columns[c.loss] = append(columns[c.loss], c.column)
		}
	}
	warnings := make([]warning.Warning, len(order))
	for i, loss := range order {
		message := fmt.Sprintf("%d %s in %s %s %s; %s.", totals[loss], plural("value", totals[loss]),
			plural("column", int64(len(columns[loss]))), strings.Join(columns[loss], ", "), loss.What, loss.Remedy)
		warnings[i] = warning.Warning{Kind: loss.Kind, Message: message}
	}
	return warnings
}

func plural(noun string, n int64) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// WideBoolean is the loss that every format shares.
var WideBoolean = Loss{
	Kind:   warning.WideBoolean,
	What:   "held neither 0 nor 1, and became true",
	Remedy: "--exact-types, or tinyInt1isBit=false in the URL, keeps the number",
}
