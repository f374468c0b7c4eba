package tables

import (
	"slices"
	"strings"
	"testing"

	"sqoop/internal/db"
	"sqoop/internal/logline"
)

func TestChoose(t *testing.T) {
	listed := []db.Listed{
		{Name: "big", Bytes: 1 << 30},
		{Name: "Orders"},
		{Name: "orders"},
		{Name: "part", Ancestors: []db.Ancestor{{Name: "big", HasAllColumns: true}}},
		{Name: "unknown", Bytes: -1},
		{Name: "wider", Ancestors: []db.Ancestor{{Name: "big"}}},
	}
	for name, c := range map[string]struct {
		options Options
		order   string
		small   int
	}{
		"small tables first":       {Options{}, "Orders orders part wider big unknown", 4},
		"two names for one target": {Options{TargetOf: strings.ToLower}, "Orders part wider big unknown", 3},
		"one target for all":       {Options{TargetOf: strings.ToLower, IsOneTarget: true}, "big Orders orders part unknown wider", 0},
		"skipped partitions":       {Options{SkipPartitions: true}, "Orders orders wider big unknown", 3},
		"an excluded parent":       {Options{SkipPartitions: true, Excluded: []string{"BIG", "none"}}, "Orders orders part wider unknown", 4},
	} {
		options := c.options
		options.Log = logline.From(nil, "test")
		if options.TargetOf == nil {
			options.TargetOf = strings.Clone
		}
		choice := Choose(listed, options)
		if !slices.Equal(choice.Names(), strings.Fields(c.order)) || choice.Small != c.small {
			t.Errorf("%s: got %q, of which %d are small", name, choice.Names(), choice.Small)
		}
	}
}
