package importer

import (
	"context"
	"fmt"

	"sqoop/internal/merge"
	"sqoop/internal/storage"
	"sqoop/internal/warning"
)

// mayMerge reports whether there may be something to merge with, so that the mappers' files must be read back.
func (st *staging) mayMerge(ctx context.Context) (bool, error) {
	if !st.merges {
		return false, nil
	}
	dir, err := st.target.dataDir(ctx)
	if err != nil || dir.FS == nil {
		return false, err
	}
	return storage.Exists(dir.FS, dir.Path)
}

// mergeWithTarget stages the target's rows with the imported ones, and returns the files to publish.
// There are none if the target is to stay as it is.
func (st *staging) mergeWithTarget(ctx context.Context, s *selection, imported *part) (_ staged, isMerged bool, err error) {
	dir, err := st.target.dataDir(ctx)
	if err != nil || dir.FS == nil {
		return imported.files, false, err
	}
	entries, err := st.commit.Inspect(ctx, dir.Path)
	if err != nil {
		return nil, false, err
	}
	job := merge.Job{
		Keys: st.MergeKey, NewIsUnordered: true, Newest: s.check.column.Name, Record: st.record(s.output.format),
		Dir: st.commit.Dir(), Codec: &st.format.Codec, Properties: st.Properties,
	}
	if job.Old, err = storage.DataAmong(dir, entries); err != nil {
		return nil, false, err
	}
	if len(job.Old) == 0 {
		if s.isPartial && st.Job != nil {
			st.log.Warnf(warning.NoEarlierData, "%s holds no earlier data, and gets only the rows since the last value. For all rows, run 'sqoop job --set-last-value %s null'.",
				dir, st.Job.Name)
		}
		return imported.files, false, nil
	}
	if imported.rows == 0 {
		return nil, false, nil
	}
	st.log.Infof("Final destination exists, will run merge job.")
	for _, file := range imported.files.all() {
		job.New = append(job.New, storage.DataFile{Location: st.commit.Scratch().Join(file.Name), Size: file.Size})
	}
	merged, err := merge.Run(ctx, job)
	if err != nil {
		return nil, false, fmt.Errorf("cannot merge into %s: %w", dir, err)
	}
	for _, file := range job.New {
		if err := file.FS.Remove(file.Path); err != nil {
			return nil, false, err
		}
	}
	st.log.As("mapreduce.MergeJob").Infof("%s", merged)
	return staged{"": merged.Files}, true, nil
}
