package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sqoop/internal/format"
	"sqoop/internal/merge"
	"sqoop/internal/storage"
	"sqoop/internal/warning"
)

// mergeWithTarget stages the target's rows with the imported ones, and returns the files to publish.
// There are none if the target is to stay as it is.
func (st *staging) mergeWithTarget(ctx context.Context, s *selection, imported *part) (_ staged, isMerged bool, err error) {
	dir, err := st.target.dataDir(ctx)
	if err != nil {
		return nil, false, err
	}
	job := st.newMerge(s, imported)
	if dir.FS != nil {
		if job.Old, err = st.listEarlier(ctx, dir, s); err != nil {
			return nil, false, err
		}
	}
	if len(job.Old) == 0 {
		files, err := st.dropDuplicates(ctx, s, job, imported)
		return files, false, err
	}
	if imported.rows == 0 {
		return nil, false, nil
	}
	st.log.Infof("Final destination exists, will run merge job.")
	merged, err := merge.Run(ctx, job)
	if err != nil {
		return nil, false, fmt.Errorf("cannot merge into %s: %w", dir, err)
	}
	if err := st.journal.reviewMergedColumns(ctx, merged.Added); err != nil {
		return nil, false, err
	}
	files, err := st.adoptMerged(job, merged)
	return files, true, err
}

func (st *staging) newMerge(s *selection, imported *part) merge.Job {
	job := merge.Job{
		Keys:           st.MergeKey,
		Newest:         s.check.column.Name,
		NewIsUnordered: true,
		NewRows:        imported.rows,
		Record:         st.record(s.output.format),
		Zone:           s.output.format.Zone,
		InHiveTable:    st.Hive != nil,
		Dir:            st.commit.Dir(),
		Codec:          &st.format.Codec,
		Properties:     st.Properties,
	}
	if s.table != nil {
		job.PrimaryKey = s.table.PrimaryKey
	}
	if t, isTable := st.target.(*table); isTable {
		job.ByPlace = t.load.ReadsByPlace()
	}
	for _, f := range s.output.format.Fields {
		if f.IsPadded {
			job.Padded = append(job.Padded, f.Name)
		}
	}
	for _, file := range imported.files.all() {
		job.New = append(job.New, storage.DataFile{Location: st.commit.Scratch().Join(file.Name), Size: file.Size})
	}
	return job
}

func (st *staging) listEarlier(ctx context.Context, dir storage.Location, s *selection) ([]storage.DataFile, error) {
	entries, err := st.commit.Inspect(ctx, dir.Path)
	if err != nil {
		return nil, err
	}
	files, err := storage.DataAmong(dir, entries)
	if err != nil {
		return nil, err
	}
	st.log.Warn(storage.Doubts(files)...)
	if len(files) == 0 && s.isPartial && st.Job != nil && !st.isTrial() {
		st.log.Warnf(warning.NoEarlierData, "%s holds no earlier data, and gets only the rows since the last value. For all rows, run 'sqoop job --set-last-value %s null'.",
			dir, st.Job.Name)
	}
	return files, nil
}

// dropDuplicates leaves one row for each key in a first run. If no key repeats, the mappers' files stay as they are.
func (st *staging) dropDuplicates(ctx context.Context, s *selection, job merge.Job, imported *part) (staged, error) {
	hasBareDelimiters := s.output.format.Kind == format.Text &&
		slices.ContainsFunc(imported.losses.Warnings(), func(w warning.Warning) bool { return w.Kind == warning.BareDelimiter })
	isUnique := len(job.PrimaryKey) > 0 && len(st.beyondMergeKey(s)) == 0
	if imported.rows == 0 || isUnique && !hasBareDelimiters {
		return imported.files, nil
	}
	// The next merge will have no count of these rows, so they get the check that it can make, as well as the count.
	job.LeavesUnique = true
	job.ChecksNew = hasBareDelimiters
	merged, err := merge.Run(ctx, job)
	if _, isUnmatchable := errors.AsType[merge.UnmatchableError](err); isUnmatchable {
		st.log.Warnf(warning.NotMerged, "The %d rows are imported as they are, with any keys that repeat, and a later merge may refuse them: %v.", imported.rows, err)
		return imported.files, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot merge the imported rows: %w", err)
	}
	if merged.Replaced == 0 {
		return imported.files, nil
	}
	return st.adoptMerged(job, merged)
}

// adoptMerged stages a merge's files in place of the mappers'.
func (st *staging) adoptMerged(job merge.Job, merged merge.Result) (staged, error) {
	for _, file := range job.New {
		if err := file.FS.Remove(file.Path); err != nil {
			return nil, err
		}
	}
	log := st.log.As("mapreduce.MergeJob")
	log.Infof("%s", merged)
	log.Warn(merged.Warnings...)
	return staged{"": merged.Files}, nil
}
