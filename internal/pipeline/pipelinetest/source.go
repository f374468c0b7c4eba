package pipelinetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"sqoop/internal/env"
	"sqoop/internal/pipeline"
	"sqoop/internal/record"
	"sqoop/internal/sink/directory"
	"sqoop/internal/testenv"
)

// SourceUnderTest tells the suite how to reach one kind of source.
type SourceUnderTest struct {
	// NewTable makes a table that holds no rows. It returns any text by which Open can find it, and a function that adds
	// and commits the rows with the numbers from first to last.
	NewTable func(t *testing.T) (table string, insert func(first, last int))
	// Open opens the source as a new run of a saved job would, with more than one mapper. It is also called in other
	// processes, which have run only the calling test up to its call of Source.
	Open func(t *testing.T, table string) pipeline.Source
}

// Source checks the contract of pipeline.Source, and those of the abilities that the source has.
func Source(t *testing.T, source SourceUnderTest) {
	t.Helper()
	if orders := asVictim(t); orders != nil {
		source.runJob(t, *orders)
		return
	}
	caller := t.Name()
	t.Run("each row is in one split, which can be read again", source.testSplits)
	t.Run("tasks read the same rows", source.testTasks)
	t.Run("a job is killed at each step", func(t *testing.T) { source.testKills(t, caller) })
}

const tableRows = 50

func (s SourceUnderTest) firstBatch(t *testing.T) (pipeline.Source, pipeline.Batch) {
	t.Helper()
	table, insert := s.NewTable(t)
	insert(1, tableRows)
	source := s.Open(t, table)
	t.Cleanup(source.Close)
	schema, err := source.Describe(t.Context())
	testenv.Must(t, err)
	if names := fmt.Sprint(record.Names(schema.Delivered())); names != "[id v]" {
		t.Fatalf("the columns are %s", names)
	}
	if resumable, isResumable := source.(pipeline.Resumable); isResumable {
		_, err := resumable.Resume(t.Context(), pipeline.Resumption{})
		testenv.Must(t, err)
	}
	batch, err := source.Next(t.Context())
	testenv.Must(t, err)
	t.Cleanup(batch.Close)
	if len(batch.Info().Splits) < 2 {
		t.Fatalf("the batch has the splits %v", batch.Info().Splits)
	}
	return source, batch
}

// readFunc is Reader.Read, or Batch.Preread.
type readFunc func(ctx context.Context, split int, losses *record.LossCounter, each pipeline.RowFunc) error

// readAll returns the rows of all splits, each read by the given method.
func readAll(t *testing.T, batch pipeline.Batch, read readFunc) []string {
	t.Helper()
	var rows []string
	keep := func(row []record.Value) error {
		rows = append(rows, row[0].String()+","+row[1].String())
		return nil
	}
	for split := range batch.Info().Splits {
		testenv.Must(t, read(t.Context(), split, &record.LossCounter{}, keep))
	}
	return rows
}

func (s SourceUnderTest) testSplits(t *testing.T) {
	source, batch := s.firstBatch(t)
	wantRows(t, "ahead of the readers", readAll(t, batch, batch.Preread), Rows(1, tableRows))

	// As many readers as the batch allows are open at once, and each can read any split.
	var readers []pipeline.Reader
	for i := range batch.Info().Width {
		readers = append(readers, batch.NewReader())
		wantRows(t, fmt.Sprint("by the reader ", i), readAll(t, batch, readers[i].Read), Rows(1, tableRows))
	}
	errFull := errors.New("the target is full")
	err := readers[0].Read(t.Context(), 0, &record.LossCounter{}, func([]record.Value) error { return errFull })
	if !errors.Is(err, errFull) {
		t.Errorf("the writer's error became %v", err)
	}
	wantRows(t, "after an error", readAll(t, batch, readers[0].Read), Rows(1, tableRows))
	for _, reader := range readers {
		reader.Close()
	}

	testenv.Must(t, batch.Finish(tableRows))
	batch.Close()
	if _, err := source.Next(t.Context()); !errors.Is(err, pipeline.ErrCaughtUp) {
		t.Errorf("with no new rows, Next returned %v", err)
	}
	source.Close()
}

func (s SourceUnderTest) testTasks(t *testing.T) {
	_, batch := s.firstBatch(t)
	portable, isPortable := batch.(pipeline.PortableBatch)
	if !isPortable {
		return
	}
	exported, err := portable.Export()
	testenv.Must(t, err)
	reader, err := travel(t, exported.Readers).Open(t.Context(), exported.Secret, env.OrProcess(nil), Log())
	testenv.Must(t, err)
	defer reader.Close()
	wantRows(t, "in a task", readAll(t, batch, reader.Read), Rows(1, tableRows))
	report, err := reader.Report()
	testenv.Must(t, err)
	testenv.Must(t, portable.Adopt(report))
	testenv.Must(t, batch.Finish(tableRows))
}

// runJob adds a source's new rows to a local directory or, if it can't tell which are new, replaces that.
func (s SourceUnderTest) runJob(t *testing.T, night orders) {
	t.Helper()
	source := s.Open(t, night.Source)
	_, isResumable := source.(pipeline.Resumable)
	sink, err := directory.Open(directory.Options{
		Path:    night.Target,
		Append:  isResumable,
		Replace: !isResumable,
		Files:   TextFiles(t, NewLocator(t)),
	})
	testenv.Must(t, err)
	_, err = move(t.Context(), 1, source, sink, night.Job.load(t))
	testenv.Must(t, err)
}

// testKills adds two rows each night, and kills that night's run one step later than the last night's.
func (s SourceUnderTest) testKills(t *testing.T, caller string) {
	table, insert := s.NewTable(t)
	night := orders{Source: table, Target: filepath.Join(t.TempDir(), "out"), Job: newJobFile(t), Last: 2}
	insert(1, night.Last)
	s.runJob(t, night)
	killAtEachStep(t, func(step int) bool {
		insert(night.Last+1, night.Last+2)
		night.Last += 2
		night.KillAt = step
		wasKilled := night.runVictim(t, caller)
		s.runJob(t, night)
		wantRows(t, fmt.Sprint("after a kill at step ", step), readParts(t, night.Target), Rows(1, night.Last))
		return wasKilled
	})
}

func readParts(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "part-*"))
	testenv.Must(t, err)
	var rows []string
	for _, path := range paths {
		content, err := os.ReadFile(path)
		testenv.Must(t, err)
		rows = append(rows, testenv.Lines(string(content))...)
	}
	return rows
}
