package hive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sqoop/internal/commit"
	"sqoop/internal/hadoop/hms"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
	"sqoop/internal/warning"
)

// MaxPartitions is the most partitions that one import may write to. It is ten times Hive's own default.
const MaxPartitions = 10_000

// CheckMissing fails if the command must create the table and the table exists. It accepts a table that an interrupted run
// of this command made and left empty. Dead runs must have been recovered first.
func (l *Load) CheckMissing(locator *locate.Locator) error {
	if l.Missing != MustBeMissing || l.existing == nil {
		return nil
	}
	if dir, err := locator.Locate(l.existing.Location); err != nil || !holdsData(dir) {
		return err
	}
	return l.errExists()
}

func (l *Load) errExists() error {
	return fmt.Errorf("the Hive table %s already exists; drop it, or leave out the flag that creates it", l.name)
}

// holdsData reports whether there is a file in or below dir, apart from names that start with a dot.
func holdsData(dir storage.Location) bool {
	entries, _ := dir.FS.List(dir.Path) // what can't be listed can't be loaded either
	return slices.ContainsFunc(entries, func(entry storage.Info) bool {
		return !strings.HasPrefix(entry.Name, ".") && (!entry.IsDir || holdsData(dir.Join(entry.Name)))
	})
}

// DataDir returns the directory of the partition that the command names, or of the table if it names none. It returns "" for
// a partition that does not exist yet.
func (l *Load) DataDir(ctx context.Context) (string, error) {
	if len(l.staticValues) == 0 {
		return l.dir, nil
	}
	if l.isNew() {
		return "", nil
	}
	if err := l.refresh(ctx); err != nil {
		return "", err
	}
	partition, err := l.catalog.Partition(ctx, l.table, l.staticValues)
	if partition == nil {
		return "", err
	}
	return partition.Location, nil
}

// Create makes the planned table, with no rows.
func (l *Load) Create(ctx context.Context) error {
	if l.existing != nil && l.Missing == MustBeMissing {
		return l.errExists()
	}
	if !l.isNew() {
		return nil
	}
	return l.catalog.Create(ctx, l.table)
}

// Delivery is an import's staged files.
type Delivery struct {
	Staging commit.Run
	// Files lists the staged files of each partition, under the name that Arrange returned for the partition.
	Files map[string][]commit.File
	// Replaces is set if the files take the place of what their directories hold, even without Overwrite.
	Replaces bool
	Locator  *locate.Locator
}

// Publish puts the staged rows in the table, and creates the table and its partitions as needed. Each step before the commit
// can be repeated, and no step after it is needed for right answers.
func (l *Load) Publish(ctx context.Context, d Delivery) error {
	l.Log.Infof("Loading uploaded data into Hive")
	if err := l.refresh(ctx); err != nil {
		return err
	}
	if l.usesInsert() && l.server == nil {
		return fmt.Errorf("HiveServer2 is needed to load %s, and can no longer be reached; run again", l.name)
	}
	if l.Missing == Recreate {
		return l.recreate(ctx, d)
	}
	return l.createAndLoad(ctx, d)
}

// createAndLoad creates the table if it is new, loads the rows, and removes the table's mark as unfinished.
func (l *Load) createAndLoad(ctx context.Context, d Delivery) error {
	actual, err := l.ensureTable(ctx)
	if err != nil {
		return err
	}
	if err := l.loadRows(ctx, actual, d); err != nil {
		l.markUnfinished(ctx, err)
		return err
	}
	if actual.Parameters[unfinished] != "" {
		l.warnOfLateFailure(l.catalog.SetParameters(context.WithoutCancel(ctx), l.name, map[string]string{unfinished: ""}))
	}
	return nil
}

// markUnfinished marks a new table as unfinished after a failed load, so that the same command can run again. Only a table
// with a storage stanza needs this, since any other is created with the mark.
func (l *Load) markUnfinished(ctx context.Context, failure error) {
	if l.Missing != MustBeMissing || l.table.Stanza == "" || errors.Is(failure, ErrUnknownOutcome) {
		return
	}
	mark := map[string]string{unfinished: l.table.Parameters[unfinished]}
	if err := l.catalog.SetParameters(ctx, l.name, mark); err != nil {
		l.Log.Warnf(warning.Cleanup, "The new Hive table %s has no rows. Drop it before you run again.", l.name)
	}
}

// loadRows puts the rows in the table, by an INSERT or by moving the files. actual is the table as Hive now describes it,
// which may not be as it was planned.
func (l *Load) loadRows(ctx context.Context, actual *hms.Table, d Delivery) error {
	if l.usesInsert() {
		return l.insert(ctx, actual, d)
	}
	if reason := reasonToInsert(actual); reason != "" {
		if l.server == nil || l.IsJournaled || l.Merges || l.layout.IsSpread() {
			return fmt.Errorf("Hive has made %s a table that %s, so it can't take our files; "+ //nolint:staticcheck // a name
				"run again, or make it external", l.name, reason)
		}
		return l.insert(ctx, actual, d)
	}
	differences := storageDifferences(l.readerTable, &actual.Storage, "it now")
	if len(differences) > 0 || !slices.Equal(l.readerTable.PartitionKeys, actual.PartitionKeys) {
		return l.errMisread(append(differences, "it was changed during the import"))
	}
	return l.moveFiles(ctx, actual, d)
}

// warnOfLateFailure turns an error after the commit into a warning, since the rows are in the table.
func (l *Load) warnOfLateFailure(err error) {
	if err != nil {
		l.Log.Warnf(warning.AfterCommit, "The rows are in %s, but its description could not be brought up to date: %v", l.name, err)
	}
}

// ensureTable creates the table if it is new, and returns it as Hive now describes it.
func (l *Load) ensureTable(ctx context.Context) (*hms.Table, error) {
	if l.isNew() {
		if l.Missing == MustBeMissing {
			l.table.Parameters[unfinished] = rand.Text()
		}
		if err := l.catalog.Create(ctx, l.table); err != nil {
			return nil, fmt.Errorf("cannot create the Hive table %s: %w", l.name, err)
		}
	}
	actual, err := l.catalog.Table(ctx, l.name)
	switch {
	case err != nil:
		return nil, err
	case actual == nil:
		return nil, fmt.Errorf("the Hive table %s was dropped during the import; run again", l.name)
	case l.Missing == MustBeMissing && l.table.Stanza == "" && actual.Parameters[unfinished] != l.table.Parameters[unfinished]:
		return nil, l.errExists()
	}
	return actual, nil
}

// discardsOldRows reports whether the command throws away the table's earlier rows. Only then do the old files go to the trash.
func (l *Load) discardsOldRows() bool { return l.Overwrite || l.Missing == Recreate }

// replacesFiles reports whether the new files take the place of the old files. That is also so for a delivery that is made
// from the old files, as a merge is. Such a delivery discards no rows, and so uses no trash.
func (l *Load) replacesFiles(d Delivery) bool { return l.discardsOldRows() || d.Replaces }

// moveFiles moves the staged files into the directories of the table or its partitions, in one commit.
//
// Hive may answer a query from its statistics, so they are forgotten twice. preparePartitions does so before the commit,
// so that a crash can't leave stale statistics. Doing so again after the commit has the new files counted.
func (l *Load) moveFiles(ctx context.Context, table *hms.Table, d Delivery) error {
	moves, err := l.preparePartitions(ctx, table, d)
	if err != nil {
		return err
	}
	if moves.oldData.FS != nil && l.discardsOldRows() {
		if err := l.useTrash(ctx, table, moves.oldData, d); err != nil {
			return err
		}
	}
	if err := d.Staging.Publish(ctx, moves.files); err != nil {
		return err
	}
	for _, values := range moves.partitions {
		if err := l.catalog.ForgetStatistics(ctx, table, values); err != nil {
			l.warnOfLateFailure(err)
			break
		}
	}
	return nil
}

// fileMoves is what a commit will do to a table.
type fileMoves struct {
	// files are the staged files, each with the directory that it goes to.
	files []commit.File
	// partitions has the values of each partition that changes. A table without partitions has one nil entry.
	partitions [][]string
	// oldData is the first directory that will lose data. Its FS is nil if there is none.
	oldData storage.Location
}

// preparePartitions readies each partition of a delivery for the commit. It adds a missing partition, forgets the statistics,
// and tells the commit to clear the directory if its files are replaced. No file moves yet.
func (l *Load) preparePartitions(ctx context.Context, table *hms.Table, d Delivery) (fileMoves, error) {
	if !l.layout.IsSpread() {
		// The only partition is prepared even if the import has no files.
		d.Files = map[string][]commit.File{"": d.Files[""]}
	}
	var moves fileMoves
	for _, partition := range slices.Sorted(maps.Keys(d.Files)) {
		values := slices.Concat(l.staticValues, partitionValues(partition))
		if len(values) == 0 {
			values = nil
		}
		dir, err := l.ensurePartition(ctx, table, values, d)
		if err != nil {
			return fileMoves{}, err
		}
		if err := l.catalog.ForgetStatistics(ctx, table, values); err != nil {
			return fileMoves{}, err
		}
		if l.replacesFiles(d) {
			if err := d.Locator.CheckReplaceable(dir); err != nil {
				return fileMoves{}, err
			}
			d.Staging.Clear(dir.Path)
			if moves.oldData.FS == nil && holdsData(dir) {
				moves.oldData = dir
			}
		}
		for _, file := range d.Files[partition] {
			file.Dir = dir.Path
			moves.files = append(moves.files, file)
		}
		moves.partitions = append(moves.partitions, values)
		l.committedDirs = append(l.committedDirs, dir.Path)
	}
	return moves, nil
}

// ensurePartition returns the directory of the partition with the given values, and adds the partition if it is missing.
// For nil values it returns the table's directory. It refuses a directory that can't take the staged files.
func (l *Load) ensurePartition(ctx context.Context, table *hms.Table, values []string, d Delivery) (storage.Location, error) {
	stored := &table.Storage
	if values != nil {
		var err error
		stored, err = l.catalog.Partition(ctx, table, values)
		if stored == nil && err == nil {
			stored, err = l.catalog.AddPartition(ctx, table, values)
		}
		if err != nil {
			return storage.Location{}, fmt.Errorf("cannot add the partition %.200q to %s: %w", values, l.name, err)
		}
		if differences := storageDifferences(table, stored, fmt.Sprintf("its partition %q", values)); len(differences) > 0 {
			return storage.Location{}, l.errMisread(differences)
		}
	}
	dir, err := d.Locator.Locate(stored.Location)
	if err != nil {
		return storage.Location{}, err
	}
	if staged := d.Staging.Dir(); !storage.SameFS(dir.FS, staged.FS) {
		return storage.Location{}, fmt.Errorf("the files are staged in %s, and can't be moved to %s on another file system",
			staged, dir)
	}
	return dir, nil
}
