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

// MaxPartitions bounds those of one import, at ten times Hive's own default.
const MaxPartitions = 10_000

// CheckMissing refuses a table that was to be created, unless an interrupted run of this command made it and left it empty.
// Dead runs must have been recovered first.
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

func holdsData(dir storage.Location) bool {
	entries, _ := dir.FS.List(dir.Path) // what can't be listed can't be loaded either
	return slices.ContainsFunc(entries, func(entry storage.Info) bool {
		return !strings.HasPrefix(entry.Name, ".") && (!entry.IsDir || holdsData(dir.Join(entry.Name)))
	})
}

// DataDir returns the directory of the one partition, or of the table, or "" if there is none yet.
func (l *Load) DataDir(ctx context.Context) (string, error) {
	if len(l.static) == 0 {
		return l.dir, nil
	}
	if l.table != l.existing {
		return "", nil
	}
	if err := l.refresh(ctx); err != nil {
		return "", err
	}
	partition, err := l.catalog.Partition(ctx, l.table, l.static)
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
	if l.table == l.existing {
		return nil
	}
	return l.catalog.Create(ctx, l.table)
}

// Delivery is an import's staged files.
type Delivery struct {
	Staging commit.Run
	// Files are by partition, as the Arranger named them.
	Files map[string][]commit.File
	// Replaces takes away what the directories hold, even without Overwrite.
	Replaces bool
	Locator  *locate.Locator
}

// Publish puts the files in the table. Each step before the commit can be repeated, and none after it is needed for right answers.
func (l *Load) Publish(ctx context.Context, d Delivery) error {
	l.Log.Infof("Loading uploaded data into Hive")
	if err := l.refresh(ctx); err != nil {
		return err
	}
	if l.indirect != "" && l.server == nil {
		return fmt.Errorf("HiveServer2 is needed to load %s, and can no longer be reached; run again", l.name)
	}
	if l.Missing == Recreate {
		return l.recreate(ctx, d)
	}
	return l.createAndFill(ctx, d)
}

func (l *Load) createAndFill(ctx context.Context, d Delivery) error {
	actual, err := l.ensureTable(ctx)
	if err != nil {
		return err
	}
	if err := l.fill(ctx, actual, d); err != nil {
		l.markUnfinished(ctx, err)
		return err
	}
	if actual.Parameters[unfinished] != "" {
		l.warnOfLateFailure(l.catalog.SetParameters(context.WithoutCancel(ctx), l.name, map[string]string{unfinished: ""}))
	}
	return nil
}

// markUnfinished lets the same command run again after a failure. A table with a stanza could not be created with the mark.
func (l *Load) markUnfinished(ctx context.Context, failure error) {
	if l.Missing != MustBeMissing || l.table.Stanza == "" || errors.Is(failure, ErrUnknownOutcome) {
		return
	}
	mark := map[string]string{unfinished: l.table.Parameters[unfinished]}
	if err := l.catalog.SetParameters(ctx, l.name, mark); err != nil {
		l.Log.Warnf(warning.Cleanup, "The new Hive table %s has no rows. Drop it before you run again.", l.name)
	}
}

// fill puts the rows in the table as Hive now describes it, which may not be as it was planned.
func (l *Load) fill(ctx context.Context, actual *hms.Table, d Delivery) error {
	if l.indirect != "" {
		return l.insert(ctx, actual, d)
	}
	if reason := indirection(actual); reason != "" {
		if l.server == nil || l.IsJournaled || l.Merges || l.layout.IsSpread() {
			return fmt.Errorf("Hive has made %s a table that %s, so it can't take our files; "+ //nolint:staticcheck // a name
				"run again, or make it external", l.name, reason)
		}
		return l.insert(ctx, actual, d)
	}
	differences := storageDifferences(l.files, &actual.Storage, "it now")
	if len(differences) > 0 || !slices.Equal(l.files.PartitionKeys, actual.PartitionKeys) {
		return l.errMisread(append(differences, "it was changed during the import"))
	}
	return l.move(ctx, actual, d)
}

func (l *Load) warnOfLateFailure(err error) {
	if err != nil {
		l.Log.Warnf(warning.AfterCommit, "The rows are in %s, but its description could not be brought up to date: %v", l.name, err)
	}
}

func (l *Load) ensureTable(ctx context.Context) (*hms.Table, error) {
	if l.table != l.existing {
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

// move forgets the statistics before the commit, for a crash's sake, and again after it, so that the files are counted.
func (l *Load) move(ctx context.Context, table *hms.Table, d Delivery) error {
	if !l.layout.IsSpread() {
		d.Files = map[string][]commit.File{"": d.Files[""]}
	}
	var files []commit.File
	var partitions [][]string
	var cleared storage.Location
	for _, partition := range slices.Sorted(maps.Keys(d.Files)) {
		values := slices.Concat(l.static, partitionValues(partition))
		if len(values) == 0 {
			values = nil
		}
		dir, err := l.prepareDir(ctx, table, values, d)
		if err != nil {
			return err
		}
		if l.Overwrite || d.Replaces || l.Missing == Recreate {
			if err := d.Locator.CheckReplaceable(dir); err != nil {
				return err
			}
			d.Staging.Clear(dir.Path)
			if cleared.FS == nil && holdsData(dir) {
				cleared = dir
			}
		}
		for _, file := range d.Files[partition] {
			file.Dir = dir.Path
			files = append(files, file)
		}
		partitions = append(partitions, values)
		l.filled = append(l.filled, dir.Path)
	}
	if cleared.FS != nil && (l.Overwrite || l.Missing == Recreate) {
		if err := l.useTrash(ctx, table, cleared, d); err != nil {
			return err
		}
	}
	if err := d.Staging.Publish(ctx, files); err != nil {
		return err
	}
	for _, values := range partitions {
		if err := l.catalog.ForgetStatistics(ctx, table, values); err != nil {
			l.warnOfLateFailure(err)
			break
		}
	}
	return nil
}

func (l *Load) prepareDir(ctx context.Context, table *hms.Table, values []string, d Delivery) (dir storage.Location, err error) {
	place := &table.Storage
	if values != nil {
		if place, err = l.catalog.Partition(ctx, table, values); place == nil && err == nil {
			place, err = l.catalog.AddPartition(ctx, table, values)
		}
		if err != nil {
			return dir, fmt.Errorf("cannot add the partition %.200q to %s: %w", values, l.name, err)
		}
		if differences := storageDifferences(table, place, fmt.Sprintf("its partition %q", values)); len(differences) > 0 {
			return dir, l.errMisread(differences)
		}
	}
	if dir, err = d.Locator.Locate(place.Location); err != nil {
		return dir, err
	}
	if staged := d.Staging.Dir(); !storage.SameFS(dir.FS, staged.FS) {
		return dir, fmt.Errorf("the files are staged in %s, and can't be moved to %s on another file system", staged, dir)
	}
	return dir, l.catalog.ForgetStatistics(ctx, table, values)
}
