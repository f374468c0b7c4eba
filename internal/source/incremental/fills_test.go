package incremental

import (
	"context"
	"slices"
	"testing"

	"sqoop/internal/checkpoint"
	"sqoop/internal/logline"
	"sqoop/internal/pipeline"
	"sqoop/internal/storage"
)

func value(shown string) checkpoint.LastValue { return checkpoint.LastValue{Shown: shown} }

var (
	monday  = checkpoint.Fill{Place: "monday", To: value("10"), Rows: 10}
	tuesday = checkpoint.Fill{Place: "tuesday", From: value("10"), To: value("20"), Rows: 10}
)

// afterTuesday is a job that has filled two partitions, and now writes to the given one.
func afterTuesday(partition string, effect pipeline.Effect) *past {
	saved := &checkpoint.Checkpoint{LastValue: "20"}
	saved.Done.Position = checkpoint.Position{Reached: value("20"), Fills: []checkpoint.Fill{monday, tuesday}}
	isEmpty := func(context.Context) ([]storage.Info, error) { return nil, nil }
	return &past{
		job:        &Job{Saved: SavedFlags{NamesPartition: true}},
		checkpoint: saved,
		finder:     &finder{},
		plan:       pipeline.Plan{Effect: effect, Partition: &pipeline.Partition{Name: partition, List: isEmpty}},
		log:        logline.From(nil, "test"),
	}
}

func TestWhatARunThatOverwritesAPartitionReads(t *testing.T) {
	for name, c := range map[string]struct {
		partition, given string
		from, to         string
		keeps, warns     bool
	}{
		"a new night":                {partition: "wednesday", from: "20"},
		"the last night again":       {partition: "tuesday", from: "10"},
		"an earlier night again":     {partition: "monday", to: "10", keeps: true},
		"the night's own last value": {partition: "tuesday", given: "10", from: "10"},
		"a last value within it":     {partition: "tuesday", given: "15", from: "15", warns: true},
	} {
		got, err := afterTuesday(c.partition, pipeline.Overwrites).chooseSpan(t.Context(), c.given)
		to := ""
		if got.to != nil {
			to = got.to.Shown
		}
		if err != nil || got.from.Shown != c.from || to != c.to || got.keepsCheckpoint != c.keeps || (got.replacedRows != "") != c.warns {
			t.Errorf("%s: got %+v up to %q, %v", name, got, to, err)
		}
	}
}

func TestWhatAJobRemembersOfAPartition(t *testing.T) {
	for name, c := range map[string]struct {
		effect pipeline.Effect
		from   string
		want   []checkpoint.Fill
	}{
		"overwritten": {pipeline.Overwrites, "20", []checkpoint.Fill{monday, {Place: "tuesday", From: value("20"), To: value("30"), Rows: 5}}},
		"added to":    {pipeline.Adds, "20", []checkpoint.Fill{monday, {Place: "tuesday", From: value("10"), To: value("30"), Rows: 15}}},
		"with a gap":  {pipeline.Adds, "25", []checkpoint.Fill{monday}},
		"merged into": {pipeline.Merges, "20", []checkpoint.Fill{monday}},
	} {
		got := afterTuesday("tuesday", c.effect).fillsAfter(span{from: value(c.from)}, value("30"), 5)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
