package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// span is consecutive records of one input, by their lines or, in a format without lines, their numbers.
type span struct {
	input string
	// start counts the input's records before the span.
	start, rows         int64
	firstLine, lastLine int64
}

type spans []span

func (s *spans) add(more spans) {
	for _, next := range more {
		if n := len(*s) - 1; n >= 0 && (*s)[n].input == next.input && (*s)[n].start+(*s)[n].rows == next.start {
			(*s)[n].rows = (*s)[n].rows + next.rows
			(*s)[n].lastLine = next.lastLine
		} else {
			*s = append(*s, next)
		}
	}
}

func (s spans) rows() (total int64) {
	for _, one := range s {
		total += one.rows
	}
	return total
}

// String lists them as FILE:FIRST-LAST,FIRST-LAST.
func (s spans) String() string {
	var joined spans
	joined.add(slices.SortedFunc(slices.Values(s), func(a, b span) int { return cmp.Or(strings.Compare(a.input, b.input), cmp.Compare(a.start, b.start)) }))
	var text strings.Builder
	for i, one := range joined {
		if i == 0 || one.input != joined[i-1].input {
			text.WriteString(" " + one.input + ":")
		} else {
			text.WriteString(",")
		}
		fmt.Fprintf(&text, "%d-%d", one.firstLine, one.lastLine)
	}
	return strings.TrimSpace(text.String())
}

func (a *attempt) written() (committed, inDoubt spans) {
	for _, m := range a.mappers {
		committed = append(committed, m.committed...)
		if a.plan.Target.NoTransactions != "" {
			committed = append(committed, m.pending...)
		} else if m.inDoubt {
			inDoubt = append(inDoubt, m.pending...)
		}
	}
	return committed, inDoubt
}

// isUndone reports whether a failed attempt has left the table as it was.
func (a *attempt) isUndone() bool {
	committed, inDoubt := a.written()
	return len(committed)+len(inDoubt) == 0 && a.plan.Target.NoTransactions == ""
}

// aftermath says exactly what a failed attempt wrote.
func (a *attempt) aftermath(ctx context.Context) string {
	if a.isUndone() {
		return "nothing was written"
	}
	committed, inDoubt := a.written()
	report := fmt.Sprintf("%d records were written to %s", committed.rows(), a.plan.Target.SQL)
	if len(committed) > 0 {
		report += " (" + committed.String() + ")"
	}
	if len(inDoubt) > 0 {
		report += fmt.Sprintf(", and %d more if the commit whose reply was lost took place (%s)", inDoubt.rows(), inDoubt)
	}
	if reason := a.plan.Target.NoTransactions; reason != "" {
		report += ", and perhaps some that follow them, since " + reason
		graced, cancel := withGrace(ctx)
		defer cancel()
		if now, err := a.countRows(graced, a.plan.Target.SQL); err == nil {
			report += fmt.Sprintf("; it had %d rows, and now has %d", a.rowsBefore, now)
		}
	}
	return report
}
