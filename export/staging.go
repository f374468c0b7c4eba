package export

import (
	"context"
	"fmt"

	"sqoop/internal/db"
)

// transact does work in one transaction, which what describes for the log. If it fails, inDoubt says that it may have been committed.
func (r *run) transact(ctx context.Context, target *db.Target, what string, work func(db.Loader) error) (inDoubt bool, err error) {
	conn, err := r.database.Connect(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	loader, err := conn.(db.BulkLoader).BeginLoad(ctx, db.LoadRequest{Target: target, IsAlone: true, CommitsOnce: true})
	if err != nil {
		return false, err
	}
	if err := work(loader); err != nil {
		return false, err
	}
	if err := r.mayCommit(ctx); err != nil {
		return false, err
	}
	graced, cancel := withGrace(ctx)
	defer cancel()
	return r.commit(ctx, graced, loader, what)
}

func (r *run) countRows(ctx context.Context, table string) (int64, error) {
	conn, err := r.database.Connect(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	row, err := db.Row(ctx, conn, "SELECT COUNT(*) FROM "+table)
	if err != nil {
		return 0, err
	}
	return row[0].Int64()
}

func (r *run) emptyStaging(ctx context.Context, p *plan) error {
	if r.ClearStagingTable {
		_, err := r.transact(ctx, p.Target, "the emptying of "+p.Target.SQL, func(loader db.Loader) error {
			return loader.Exec(ctx, "DELETE FROM "+p.Target.SQL)
		})
		return err
	}
	return r.checkStaging(ctx, p)
}

func (r *run) checkStaging(ctx context.Context, p *plan) error {
	rows, err := r.countRows(ctx, p.Target.SQL)
	if rows > 0 {
		err = fmt.Errorf("the staging table %s is not empty; add --clear-staging-table to delete its %d rows", r.StagingTable, rows)
	}
	return err
}

// migrate moves the staged rows to the table.
func (r *run) migrate(ctx context.Context, p *plan, staged int64) error {
	r.log.As(jobSource).Infof("Starting to migrate data from staging table to destination.")
	what := fmt.Sprintf("the move of %d records from %s to %s", staged, p.Target.SQL, p.destination.SQL)
	inDoubt, err := r.transact(ctx, p.destination, what, func(loader db.Loader) error { return r.move(ctx, loader, p, staged) })
	switch {
	case err == nil:
		r.log.As(jobSource).Infof("Committed %s.", what)
		return nil
	case p.destination.NoTransactions != "":
		return fmt.Errorf("cannot move the rows to %s: %w; %s, so some may be there, and all are still in %s", r.Table, err, p.destination.NoTransactions, r.StagingTable)
	case inDoubt:
		return fmt.Errorf("cannot move the rows to %s: %w; it has them only if the staging table %s is empty", r.Table, err, r.StagingTable)
	default:
		return fmt.Errorf("cannot move the rows to %s: %w; it has none of them, and they are still in %s", r.Table, err, r.StagingTable)
	}
}

func (r *run) move(ctx context.Context, loader db.Loader, p *plan, staged int64) error {
	columns, _, _ := p.Names(r.database)
	moved, err := loader.InsertFrom(ctx, p.Target.SQL, columns)
	if err != nil {
		return err
	}
	if moved >= 0 && moved < staged {
		if r.Validate {
			return validationError(staged, moved)
		}
		r.log.Warn(discarded(staged - moved))
	}
	if err := r.log.CheckStrict(); err != nil {
		return err
	}
	if err := loader.Exec(ctx, "DELETE FROM "+p.Target.SQL); err != nil {
		return err
	}
	return db.Prepare(ctx, loader)
}
