package hive

import (
	"context"
	"errors"
	"strings"

	"sqoop/internal/commit"
	"sqoop/internal/hadoop/hms"
	"sqoop/internal/storage"
	"sqoop/internal/warning"
)

func isTrue(value string) bool { return strings.EqualFold(value, "true") }

// skipsTrash also knows Hive 4's second name for auto.purge.
func skipsTrash(t *hms.Table) bool {
	return isTrue(t.Parameters["auto.purge"]) || isTrue(t.Parameters["skip.trash"])
}

// findTrash returns where Hive would keep the files that a table loses in dir, or "" if it would delete them.
func (l *Load) findTrash(table *hms.Table, dir storage.Location, d Delivery) (string, error) {
	if skipsTrash(table) {
		return "", nil
	}
	trash, err := d.Locator.Trash(dir)
	switch {
	case err == nil:
		return trash, nil
	case errors.Is(err, storage.ErrUnavailable):
		return "", err
	case errors.Is(err, errors.ErrUnsupported):
		l.Log.Warnf(warning.NoEffect, "fs.trash.interval has no effect on an object store, so the old files in %s are deleted. "+
			"The bucket's versioning can keep them.", dir)
	default:
		l.Log.Warnf(warning.HiveNoTrash, "The old files in %s are deleted for good, since the trash can't be used: %v. "+
			"Create the trash, or set auto.purge=true on the table.", dir, err)
	}
	return "", l.Log.CheckStrict()
}

// useTrash has the commit keep the files that it takes out of a table.
func (l *Load) useTrash(ctx context.Context, table *hms.Table, dir storage.Location, d Delivery) error {
	trash, err := l.findTrash(table, dir, d)
	trasher, canMove := d.Staging.(commit.Trasher)
	if trash == "" || !canMove {
		return err
	}
	l.Log.Infof("The files that are replaced will be moved to the trash at %s", dir.FS.URI(trash))
	return trasher.UseTrash(ctx, trash)
}
