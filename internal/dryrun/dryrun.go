// Package dryrun lays out the plan that a dry run prints.
package dryrun

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"sqoop/internal/format"
	"sqoop/internal/format/codec"
	"sqoop/internal/storage"
)

// Sheet collects a plan, so that it is printed in one piece.
type Sheet struct{ text strings.Builder }

// Factf adds a line such as "Target:  /data/orders".
func (s *Sheet) Factf(label, format string, args ...any) {
	fmt.Fprintf(&s.text, "%-9s %s\n", label+":", fmt.Sprintf(format, args...))
}

// Section adds indented text under a title.
func (s *Sheet) Section(title string, lines ...string) {
	fmt.Fprintf(&s.text, "\n%s:\n", title)
	for line := range strings.Lines(strings.Join(lines, "\n") + "\n") {
		s.text.WriteString("  " + line)
	}
}

// Table adds a section of aligned columns.
func (s *Sheet) Table(title string, rows [][]string) { s.Section(title, Align(rows)...) }

// Print ends the sheet with a blank line.
func (s *Sheet) Print(out io.Writer) error {
	_, err := fmt.Fprintln(out, s.text.String())
	return err
}

var control = regexp.MustCompile(`\p{Cc}`)

// Align returns a line for each row.
func Align(rows [][]string) (lines []string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		separator := ""
		for _, cell := range row {
			fmt.Fprint(table, separator, control.ReplaceAllStringFunc(cell, func(c string) string { return strings.Trim(strconv.Quote(c), `"`) }))
			separator = "\t"
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush()
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

// Format describes a kind of file.
func Format(spec format.Spec) string {
	facts := []string{string(spec.Kind)}
	if spec.Codec != codec.None {
		facts = append(facts, fmt.Sprintf("compressed with %s", spec.Codec))
	}
	if t := spec.Text; spec.Kind.Traits().IsDelimited {
		for _, mark := range [][2]string{{"fields end in", t.Field}, {"lines in", t.Line}, {"enclosed by", t.Quote}, {"escaped by", t.Escape}} {
			if mark[1] != "" {
				facts = append(facts, fmt.Sprintf("%s %q", mark[0], mark[1]))
			}
		}
		facts = append(facts, fmt.Sprintf("NULL is %q in strings and %q elsewhere", t.NullString, t.NullNonString))
	}
	return strings.Join(facts, ", ")
}

// Size gives the number of files and their bytes.
func Size(files int, bytes int64) string {
	return english.Plural(files, "file", "") + ", " + humanize.Bytes(uint64(bytes))
}

// SizeOf is the Size of a data set.
func SizeOf(files []storage.DataFile) string {
	var bytes int64
	for _, file := range files {
		bytes += file.Size
	}
	return Size(len(files), bytes)
}
